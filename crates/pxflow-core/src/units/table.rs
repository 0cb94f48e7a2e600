//! Every unit symbol that we know, and those that we refuse.

use num_rational::BigRational;

use super::parse::{Refusal, parse};
use super::{Dimension, Measure};

pub const TEMPERATURE: Dimension = [0, 0, 0, 0, 1, 0, 0, 0, 0];

/// In the order of a [`Dimension`].
const BASE: [&str; 9] = ["m", "kg", "s", "A", "K", "mol", "cd", "rad", "yr"];
const OFFSET_SCALES: [&str; 6] = ["degC", "°C", "℃", "degF", "°F", "℉"];

/// Symbols, then their size as a fraction of other units. `pi` is a factor of pi.
const DEFINED: &[(&str, &str, &str)] = &[
    ("meter meters metre metres", "1", "m"),
    ("millimeter millimeters millimetre millimetres", "1", "mm"),
    ("in inch inches", "254/10", "mm"),
    ("ft foot feet", "12", "in"),
    ("yd yard yards", "3", "ft"),
    ("mi mile miles", "5280", "ft"),
    ("ha", "10000", "m2"),
    ("acre acres", "43560", "ft2"),
    ("sqft sf", "1", "ft2"),
    ("L l liter litre", "1/1000", "m3"),
    ("cy", "1", "yd3"),
    ("g", "1/1000", "kg"),
    ("t tonne tonnes", "1000", "kg"),
    ("lbm", "45359237/100000000", "kg"),
    ("slug", "1", "lbf*s2/ft"),
    ("sec second seconds", "1", "s"),
    ("min minute minutes", "60", "s"),
    ("h hr hour hours", "60", "min"),
    ("d day days", "24", "h"),
    ("week weeks", "7", "d"),
    ("year years", "1", "yr"),
    ("Hz", "1", "1/s"),
    ("radian radians", "1", "rad"),
    ("deg ° degree degrees", "1/180", "pi*rad"),
    ("arcmin", "1/60", "deg"),
    ("arcsec", "1/60", "arcmin"),
    ("gon", "9/10", "deg"),
    ("rev turn", "360", "deg"),
    ("rpm", "1", "rev/min"),
    ("mph", "1", "mi/h"),
    ("kph", "1", "km/h"),
    ("fps", "1", "ft/s"),
    ("knot knots", "1852", "m/h"),
    ("cfs", "1", "ft3/s"),
    ("cfm", "1", "ft3/min"),
    ("N newton newtons", "1", "kg*m/s2"),
    ("Nm", "1", "N*m"),
    ("Ncm", "1", "N*cm"),
    ("Nmm", "1", "N*mm"),
    ("kgf", "980665/100000", "N"),
    ("tf tonnef", "1000", "kgf"),
    ("lbf", "980665/100000", "lbm*m/s2"),
    ("kip kips", "1000", "lbf"),
    ("plf", "1", "lbf/ft"),
    ("klf", "1", "kip/ft"),
    ("Pa", "1", "N/m2"),
    ("bar", "100000", "Pa"),
    ("atm", "101325", "Pa"),
    ("psi", "1", "lbf/in2"),
    ("ksi", "1", "kip/in2"),
    ("psf", "1", "lbf/ft2"),
    ("ksf", "1", "kip/ft2"),
    ("pcf", "1", "lbf/ft3"),
    ("kcf", "1", "kip/ft3"),
    ("pci", "1", "lbf/in3"),
    ("J", "1", "N*m"),
    ("W", "1", "J/s"),
    ("Wh", "1", "W*h"),
    ("Btu BTU", "105505585262/100000000", "J"),
    ("V", "1", "W/A"),
    ("VA", "1", "V*A"),
    ("Ah", "1", "A*h"),
    ("ohm Ω Ω", "1", "V/A"),
    ("lx", "1", "cd*rad2/m2"),
    ("degC °C ℃ delta_degC Δ°C kelvin", "1", "K"),
    ("degF °F ℉ delta_degF Δ°F degR °R", "5/9", "K"),
    ("% percent", "1/100", "1"),
    ("‰", "1/1000", "1"),
    ("ppm", "1/1000000", "1"),
];

/// Only the prefixes that engineers use with each unit, so that `mK` or `min` is never misread.
const PREFIXED: &[(&str, &str)] = &[
    ("m", "n u µ μ m c d k"),
    ("g", "u µ μ m M"),
    ("t", "k"),
    ("s", "n u µ μ m"),
    ("L l", "m"),
    ("rad", "u µ μ m"),
    ("mol", "m k"),
    ("bar", "m"),
    ("N Nm Ncm Nmm", "m da k M G"),
    ("Pa", "m h k M G"),
    ("Hz J W Wh V VA A Ah ohm Ω Ω", "u µ μ m k M G"),
];

const PREFIXES: [(&str, i32); 12] = [
    ("n", -9),
    ("u", -6),
    ("µ", -6),
    ("μ", -6),
    ("m", -3),
    ("c", -2),
    ("d", -1),
    ("da", 1),
    ("h", 2),
    ("k", 3),
    ("M", 6),
    ("G", 9),
];

/// Symbols with two readings, and what to write instead.
const AMBIGUOUS: &[(&str, &str)] = &[
    ("ton tons T", "write `t` for the tonne, `tf` for the tonne-force, or use `kip` or `kN`"),
    ("lb lbs pound pounds", "write `lbf` for a force or `lbm` for a mass"),
    ("oz", "use `lbf` for a force or `lbm` for a mass"),
    ("gal gallon gpm", "US and imperial gallons differ; use `L` or `ft3`"),
    ("hp", "metric and mechanical horsepower differ; use `kW`"),
    ("cal kcal", "there are several calories; use `J` or `kJ`"),
    ("C F", "write `degC` or `degF`"),
    ("mK", "write `m*K` for metre-kelvin"),
    ("k", "write `kip` for a force or `K` for kelvin"),
    ("mil", "write `mm`, or use `in`"),
];

const QUANTITIES: [(&str, &str); 12] = [
    ("1", "a ratio"),
    ("m", "a length"),
    ("m2", "an area"),
    ("m3", "a volume or section modulus"),
    ("m4", "a second moment of area"),
    ("kg", "a mass"),
    ("s", "a time"),
    ("rad", "an angle"),
    ("N", "a force"),
    ("N/m", "a force per length"),
    ("N*m", "a moment or energy"),
    ("Pa", "a stress or pressure"),
];

fn has(symbols: &str, symbol: &str) -> bool {
    symbols.split(' ').any(|known| known == symbol)
}

pub fn look_up(symbol: &str) -> Result<Measure, Refusal> {
    if let Some(position) = BASE.iter().position(|base| *base == symbol) {
        let mut measure = Measure::one();
        measure.dimension[position] = 1;
        return Ok(measure);
    }
    if let Some((_, size, units)) = DEFINED.iter().find(|(symbols, ..)| has(symbols, symbol)) {
        let (pi, units) = units.strip_prefix("pi*").map_or((0, *units), |units| (1, units));
        let size = Measure { ratio: size.parse().expect("the table holds fractions"), pi, ..Measure::one() };
        return Ok(size.times(&parse(units)?, 1));
    }
    for (prefix, power) in PREFIXES {
        if let Some(unit) = symbol.strip_prefix(prefix)
            && PREFIXED.iter().any(|(units, prefixes)| has(units, unit) && has(prefixes, prefix))
        {
            let ten = Measure { ratio: BigRational::from_integer(10.into()), ..Measure::one() };
            return Ok(look_up(unit)?.times(&ten, power));
        }
    }
    Err(match AMBIGUOUS.iter().find(|(symbols, _)| has(symbols, symbol)) {
        Some((_, help)) => Refusal::new(format!("`{symbol}` has more than one reading"), *help),
        None => Refusal::new(format!("`{symbol}` is not a known unit"), spelling_help(symbol)),
    })
}

/// Letter case carries meaning (`mN`, `MN`), so a near miss is pointed out and not accepted.
fn spelling_help(symbol: &str) -> String {
    let prefixed = PREFIXED.iter().flat_map(|(units, prefixes)| {
        units.split(' ').flat_map(|unit| prefixes.split(' ').map(move |prefix| format!("{prefix}{unit}")))
    });
    let plain = BASE.into_iter().chain(DEFINED.iter().flat_map(|(symbols, ..)| symbols.split(' ')));
    let near: Vec<_> =
        plain.map(String::from).chain(prefixed).filter(|known| known.eq_ignore_ascii_case(symbol)).collect();
    match near.is_empty() {
        true => "write units like `kN*m`, `N/mm2`, `mm^4` or `ksi`, and `1` for a ratio".into(),
        false => format!("letter case matters; did you mean `{}`?", near.join("` or `")),
    }
}

pub fn mentions_offset_scale(text: &str) -> bool {
    OFFSET_SCALES.iter().any(|scale| {
        text.match_indices(scale)
            .any(|(start, _)| !text[..start].ends_with("delta_") && !text[..start].ends_with('Δ'))
    })
}

pub fn quantity_name(dimension: &Dimension) -> &'static str {
    let named =
        QUANTITIES.iter().find(|(unit, _)| parse(unit).is_ok_and(|unit| unit.dimension == *dimension));
    named.map_or("a quantity", |(_, name)| name)
}
