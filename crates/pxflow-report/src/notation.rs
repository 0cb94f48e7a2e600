//! Numbers and units, as an engineer writes them by hand.

use std::collections::HashSet;

const RELIABLE_FIGURES: u8 = 12;
const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
/// Neither lets a line break.
pub const SPACE: &str = "\u{a0}";
const THIN_SPACE: char = '\u{202f}';

fn raised(exponent: &str) -> String {
    exponent
        .chars()
        .filter_map(|letter| {
            letter.to_digit(10).map(|it| RAISED[it as usize]).or((letter == '-').then_some('⁻'))
        })
        .collect()
}

/// The inverse, for one character.
pub fn lowered(letter: char) -> Option<char> {
    let digit = RAISED.iter().position(|&it| it == letter).and_then(|it| char::from_digit(it as u32, 10));
    digit.or((letter == '⁻').then_some('−'))
}

/// Plain decimal text, with a true minus sign and, from five digits, in groups of three.
pub fn grouped(decimal: &str) -> String {
    let digits = decimal.trim_start_matches('-');
    let whole = digits.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(digits.len());
    let mut text = String::from(if digits.len() < decimal.len() { "−" } else { "" });
    for (index, letter) in digits.chars().enumerate() {
        text.extend(
            (whole > 4 && (1..whole).contains(&index) && (whole - index) % 3 == 0).then_some(THIN_SPACE),
        );
        text.push(letter);
    }
    text
}

/// Its digits and the power of ten of the first: rounded to `figures`, unless fewer say it exactly.
fn digits(number: f64, figures: Option<u8>) -> (String, i32) {
    let shortest = format!("{:e}", number.abs());
    let (all, power) = shortest.split_once('e').unwrap_or((&shortest, "0"));
    let exact = (all.replace('.', ""), power.parse().unwrap_or(0));
    // A half goes up, as on a calculator.
    let rounded = |figures: usize| {
        let (kept, rest) = exact.0.split_at(figures);
        let kept = (kept.parse().unwrap_or(0u64) + u64::from(rest >= "5")).to_string();
        (kept[..figures].to_owned(), exact.1 + i32::from(kept.len() > figures))
    };
    // A ratio just over 1 has failed, and must not look as if it had passed.
    let hides_excess = |(digits, power): &(String, i32)| {
        number.abs() > 1.0 && *power == 0 && digits.trim_end_matches('0') == "1"
    };
    let shorter = figures
        .and_then(|least| (usize::from(least)..exact.0.len()).map(rounded).find(|it| !hides_excess(it)));
    shorter.unwrap_or(exact)
}

fn is_everyday(power: i32) -> bool {
    (-4..7).contains(&power)
}

/// With no `figures`, in full. Very large and very small numbers get a power of ten that is a multiple of three.
pub fn number(number: f64, figures: Option<u8>) -> String {
    let (digits, power) = digits(number, figures);
    let outer = if is_everyday(power) { 0 } else { power.div_euclid(3) * 3 };
    let (sign, point) = (if number < 0.0 { "-" } else { "" }, power - outer + 1);
    let plain = match usize::try_from(point) {
        Ok(0) | Err(_) => format!("0.{}{digits}", "0".repeat(point.unsigned_abs() as usize)),
        Ok(point) if point >= digits.len() => format!("{digits:0<point$}"),
        Ok(point) => format!("{}.{}", &digits[..point], &digits[point..]),
    };
    let scale = if outer == 0 {
        String::new()
    } else {
        format!("{THIN_SPACE}×{THIN_SPACE}10{}", raised(&outer.to_string()))
    };
    grouped(&format!("{sign}{plain}")) + &scale
}

/// How the numbers of one column are written: with their points in line, where that loses nothing.
pub struct Aligned {
    figures: Option<u8>,
    decimals: i32,
}

impl Aligned {
    pub fn new(numbers: impl Iterator<Item = f64>, figures: Option<u8>) -> Self {
        let (mut needed, mut highest) = (0, i32::MIN);
        for (digits, power) in numbers
            .filter(|it| *it != 0.0)
            .map(|it| digits(it, figures))
            .filter(|(_, power)| is_everyday(*power))
        {
            (needed, highest) = (needed.max(digits.len() as i32 - 1 - power), highest.max(power));
        }
        // So that the smallest has its figures, the largest may have two more.
        let most = figures.map_or(6, |figures| (i32::from(figures) + 1).saturating_sub(highest));
        Self { figures, decimals: needed.min(most).max(0) }
    }

    pub fn write(&self, value: f64) -> String {
        let power = digits(value, None).1;
        if !is_everyday(power) {
            return number(value, self.figures);
        }
        let in_line = u8::try_from(power + 1 + self.decimals).unwrap_or(0);
        let text = number(value, self.figures.map(|figures| figures.max(in_line)));
        let decimals = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        match (self.decimals as usize).saturating_sub(decimals) {
            0 => text,
            zeros => format!("{text}{}{}", if decimals == 0 { "." } else { "" }, "0".repeat(zeros)),
        }
    }
}

/// As many as are needed, from `figures` up, for numbers that differ in size not to look alike.
pub fn telling_apart(numbers: &[f64], figures: u8) -> u8 {
    let kinds = |figures| {
        numbers
            .iter()
            .map(|it| digits(*it, figures))
            .map(|(digits, power)| (digits.trim_end_matches('0').to_owned(), power))
            .collect::<HashSet<_>>()
            .len()
    };
    // Those that differ only by rounding error are alike.
    let all = kinds(Some(RELIABLE_FIGURES));
    (figures..RELIABLE_FIGURES)
        .find(|figures| kinds(Some(*figures)) >= all)
        .unwrap_or(figures.max(RELIABLE_FIGURES))
}

/// `kN*m` as kN·m, and `N/mm2` as N/mm². A ratio has none.
pub fn unit(unit: &str) -> String {
    let unit = unit.trim().replace("**", "^").replace(" * ", "*").replace(" / ", "/");
    let (mut rest, mut text) = (if unit == "1" { "" } else { &*unit }, String::new());
    while let Some(first) = rest.chars().next() {
        let end = |is_in: fn(char) -> bool, from: usize| {
            rest[from..].find(|letter| !is_in(letter)).map_or(rest.len(), |end| end + from)
        };
        let (word, exponent) = (
            end(|it| it.is_alphabetic() || it == '_', 0),
            end(|it| it.is_ascii_digit() || it == '-', usize::from(first == '^')),
        );
        let follows_unit = text.ends_with(|last: char| last.is_alphabetic() || last == ')');
        let is_exponent = exponent > usize::from(first == '^')
            && follows_unit
            && !rest[exponent..].starts_with(|next: char| next.is_alphabetic() || next == '.');
        let (length, piece) = match first {
            _ if word > 0 => (word, spelled(&rest[..word]).to_owned()),
            _ if is_exponent => (exponent, raised(&rest[..exponent])),
            '*' => (1, "·".into()),
            other => (other.len_utf8(), other.into()),
        };
        text.push_str(&piece);
        rest = &rest[length..];
    }
    text
}

fn spelled(word: &str) -> &str {
    match word {
        "deg" | "degree" => "°",
        "degC" => "°C",
        "degF" => "°F",
        "delta_degC" => "Δ°C",
        "delta_degF" => "Δ°F",
        "ohm" => "Ω",
        "percent" => "%",
        "um" => "µm",
        "us" => "µs",
        other => other,
    }
}

pub fn with_unit(number: String, given: Option<&str>) -> String {
    match given.map(unit).unwrap_or_default().as_str() {
        "" => number,
        "°" => number + "°",
        unit => [&number, SPACE, unit].concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: String) -> String {
        text.replace([THIN_SPACE, '\u{a0}'], " ")
    }

    #[test]
    fn numbers_have_their_figures_and_no_false_ones() {
        let cases = [
            (3812.704, "3813"),
            (2520.0, "2520"),
            (35.0, "35"),
            (0.0, "0"),
            (-0.85988, "−0.8599"),
            (0.99996, "1.000"),
            (1234.5, "1235"),
            (12345.0, "12 350"),
            (1.00004, "1.00004"),
            (525_121.7, "525 100"),
            (5.251217e9, "5.251 × 10⁹"),
            (1.2e-5, "12 × 10⁻⁶"),
            (0.00012346, "0.0001235"),
        ];
        cases.iter().for_each(|(value, text)| assert_eq!(plain(number(*value, Some(4))), *text));
        assert_eq!(plain(number(123_456.789_012, None)), "123 456.789012");
    }

    #[test]
    fn a_column_lines_up_without_hiding_a_small_number() {
        let write = |values: &[f64], figures| {
            let column = Aligned::new(values.iter().copied(), figures);
            values.iter().map(|value| plain(column.write(*value))).collect::<Vec<_>>()
        };
        assert_eq!(write(&[1.35, 1.5, -0.0], None), ["1.35", "1.50", "0.00"]);
        assert_eq!(
            write(&[812.34, 33.333, 0.0123456, 1.004], Some(4)),
            ["812.340", "33.333", "0.01235", "1.004"]
        );
        assert_eq!(write(&[12.5, 0.996, 2.0 / 3.0, 1e9], Some(3)), ["12.500", "0.996", "0.667", "1 × 10⁹"]);
    }

    #[test]
    fn numbers_that_differ_do_not_look_alike() {
        assert_eq!(telling_apart(&[-1000.04, 1000.0], 4), 6);
        assert_eq!(telling_apart(&[0.1 + 0.2, 0.3, 7.0], 4), 4);
    }

    #[test]
    fn units_are_typeset() {
        let cases = [
            ("kN*m", "kN·m"),
            ("N/mm2", "N/mm²"),
            ("mm^4", "mm⁴"),
            ("m*s**-2", "m·s⁻²"),
            ("degC", "°C"),
            ("mmH2O", "mmH2O"),
            ("1", ""),
            ("1/s", "1/s"),
        ];
        cases.iter().for_each(|(given, text)| assert_eq!(unit(given), *text));
    }
}
