//! Numbers as people write them, with either decimal mark and with marks between thousands.

use std::borrow::Cow;

use pxflow_core::{Code, Diagnostic};

use crate::sheet::Source;
use crate::words::shown;

const MARKS: [char; 2] = ['.', ','];

/// These can only stand between thousands.
fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '’')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The sign of `text` as a program writes it, and the rest.
fn signed(text: &str) -> (&'static str, &str) {
    match text.strip_prefix(['-', '−', '–']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

/// With ASCII for the full-width digits and marks that an East Asian keyboard types.
pub fn narrowed(text: &str) -> Cow<'_, str> {
    let narrow =
        |c: char| if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c };
    if text.is_ascii() { text.into() } else { text.chars().map(narrow).collect() }
}

/// `(5)` is negative to an accountant, but a provisional 5 to an engineer.
pub fn is_bracketed(text: &str) -> bool {
    text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).and_then(Written::of).is_some()
}

pub fn misplaced_sign(text: &str) -> Diagnostic {
    Diagnostic::new(Code::TypeIncompatible, format!("`{}` may or may not be negative", shown(text)))
        .help("write the number alone, with a minus sign in front if it has one")
}

/// A number in its parts, before it is known what its marks mean.
pub struct Written<'a> {
    sign: &'static str,
    body: &'a str,
    exponent: Option<(&'static str, &'a str)>,
    /// Whatever follows the number.
    pub unit: &'a str,
}

impl<'a> Written<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let (sign, text) = signed(text);
        let belongs = |&(at, c): &(usize, char)| {
            c.is_ascii_digit()
                || MARKS.contains(&c)
                || is_gap(c) && leading_digits(&text[at + c.len_utf8()..]) == 3
        };
        let (body, mut rest) =
            text.split_at(text.char_indices().find(|c| !belongs(c)).map_or(text.len(), |c| c.0));
        let exponent = rest.strip_prefix(['e', 'E']).map(signed).and_then(|(sign, after)| {
            let (digits, after) = after.split_at(Some(leading_digits(after)).filter(|count| *count > 0)?);
            rest = after;
            Some((sign, digits))
        });
        body.contains(|c: char| c.is_ascii_digit()).then(|| Self {
            sign,
            body,
            exponent,
            unit: rest.trim_start(),
        })
    }

    /// Its whole part and its fraction, if it can be read with `decimal` as the decimal mark.
    fn parts(&self, decimal: char) -> Option<(&'a str, &'a str)> {
        let (whole, fraction) = self.body.split_once(decimal).unwrap_or((self.body, ""));
        let is_grouped = |mark: char| {
            let mut groups = whole.split(mark);
            let first = groups.next().unwrap_or_default();
            self.exponent.is_none()
                && (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && groups.all(|group| group.len() == 3 && is_digits(group))
        };
        let is_whole = whole.chars().find(|c| !c.is_ascii_digit()).is_none_or(is_grouped);
        (is_whole && is_digits(fraction)).then_some((whole, fraction))
    }

    /// As a program writes it, such as `-1234.5e3`.
    pub fn plain(&self, decimal: char) -> Option<String> {
        let (whole, fraction) = self.parts(decimal)?;
        let mut plain = String::with_capacity(self.body.len() + 8);
        plain.extend([self.sign, if whole.is_empty() { "0" } else { "" }]);
        plain.extend(whole.chars().filter(char::is_ascii_digit));
        plain.extend([if fraction.is_empty() { "" } else { "." }, fraction]);
        plain.extend(self.exponent.into_iter().flat_map(|(sign, digits)| ["e", sign, digits]));
        Some(plain)
    }
}

/// What a sheet shows of its decimal mark, which settles numbers such as `1,234`.
pub struct DecimalMark {
    stated: Option<char>,
    /// The mark that usually goes with the file's separator.
    usual: Option<char>,
    /// For each of `MARKS`, whether some number can only be read with it as the decimal mark.
    is_decimal: [bool; 2],
    /// And whether some number can only be read with it between thousands.
    groups: [bool; 2],
}

impl DecimalMark {
    pub fn new(stated: Option<char>, source: &Source) -> Self {
        let usual = match source {
            Source::Delimited { separator: b',' } | Source::Frame => Some('.'),
            Source::Delimited { separator: b';' } => Some(','),
            _ => None,
        };
        Self { stated, usual, is_decimal: [false; 2], groups: [false; 2] }
    }

    pub fn observe(&mut self, text: &str) {
        let Some(number) = Written::of(text) else { return };
        let (mark, whole) = match MARKS.map(|mark| number.parts(mark)) {
            [Some((whole, _)), None] => (0, whole),
            [None, Some((whole, _))] => (1, whole),
            _ => return,
        };
        self.is_decimal[mark] = true;
        self.groups[1 - mark] |= whole.contains(MARKS[1 - mark]);
    }

    /// `text` is the cell that `number` is from.
    pub fn plain(&self, number: &Written<'_>, text: &str) -> Result<String, Diagnostic> {
        let unreadable = |how: String| {
            Diagnostic::new(Code::TypeIncompatible, format!("`{}` is not a number{how}", shown(text)))
                .help("write one decimal mark, and three digits after each mark between thousands")
        };
        if let Some(mark) = self.stated {
            return number
                .plain(mark)
                .ok_or_else(|| unreadable(format!(" with `{mark}` as its decimal mark")));
        }
        let mark = match MARKS.map(|mark| number.parts(mark).is_some()) {
            [true, true] if number.body.contains(MARKS) => self.settle(number, text)?,
            [true, _] => '.',
            [false, _] => ',',
        };
        number.plain(mark).ok_or_else(|| unreadable(String::new()))
    }

    /// The decimal mark for a number that has one mark, with three digits after it.
    fn settle(&self, number: &Written<'_>, text: &str) -> Result<char, Diagnostic> {
        let own = usize::from(number.body.contains(','));
        let is_usual = self.usual == Some(MARKS[own]);
        match (self.is_decimal[own], self.is_decimal[1 - own]) {
            (true, false) => Ok(MARKS[own]),
            // This is how every program writes 1.234, and how results are written.
            (false, false) if is_usual && MARKS[own] == '.' => Ok('.'),
            // One stray `2.5` among semicolons must not multiply every `1,234` by a thousand.
            (false, true) if !is_usual || self.groups[own] => Ok(MARKS[1 - own]),
            _ => {
                let [small, large] = [own, 1 - own].map(|mark| number.plain(MARKS[mark]).unwrap_or_default());
                let message = format!("`{}` could be {small} or {large}", shown(text));
                Err(Diagnostic::new(Code::TypeIncompatible, message)
                    .help("name the decimal mark with `--decimal .` or `--decimal ,` (`decimal=` in Python)"))
            }
        }
    }
}
