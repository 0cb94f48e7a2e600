use proptest::prelude::*;
use pxflow_core::units::Unit;

use crate::support::seeded;

fn convert(number: f64, from: &str, to: &str) -> Result<f64, String> {
    let [from, to] = [from, to].map(|unit| unit.parse::<Unit>().unwrap());
    Ok(from.scale_to(&to)?.map_or(number, |scale| scale.apply(number)))
}

#[test]
fn usual_spellings_mean_the_same_unit() {
    let spellings = [
        "kN*m, kN·m, kNm, kN m, kN.m, kN-m, m*kN, kJ, MN*mm",
        "MPa, N/mm2, N/mm^2, N/mm², N/mm**2, N mm-2, N*mm^-2, N·mm⁻², MN/m2, N / mm ** 2, N/mm/mm, N/(mm*mm)",
        "kip*ft, kip-ft, ft·kips",
        "degC, °C, ℃",
        "K, delta_degC, Δ°C",
        "1/K, 1/degC, K^-1",
        "µm, μm, um",
        "1, m/m",
    ];
    for same in spellings {
        let first = same.split(", ").next().unwrap();
        same.split(", ").for_each(|unit| assert_eq!(convert(3.5, unit, first), Ok(3.5), "{unit}"));
    }
}

#[test]
fn conversions_match_their_definitions() {
    let exact = [
        (24000.0, "mm", 24.0, "m"),
        (12.0, "in", 1.0, "ft"),
        (1.0, "ft", 0.3048, "m"),
        (1.0, "cm^4", 1e4, "mm^4"),
        (1.0, "ksi", 144.0, "ksf"),
        (5.0, "%", 0.05, "1"),
        (9.0, "delta_degF", 5.0, "delta_degC"),
        (1.0, "tf", 9.80665, "kN"),
        (60.0, "rpm", 360.0, "deg/s"),
        (180.0, "deg", std::f64::consts::PI, "rad"),
        (1.0, "kWh", 3.6, "MJ"),
    ];
    for (number, from, expected, to) in exact {
        assert_eq!(convert(number, from, to), Ok(expected), "{from}");
    }
    // The factors of NIST Special Publication 811, to their seven digits.
    let rounded = [
        ("ksi", 6.894757, "MPa"),
        ("kip", 4.448222, "kN"),
        ("lbf*ft", 1.355818, "N*m"),
        ("psf", 47.88026, "Pa"),
        ("plf", 14.59390, "N/m"),
        ("slug", 14.59390, "kg"),
        ("in4", 4.162314e-7, "m4"),
        ("Btu", 1055.056, "J"),
    ];
    for (from, expected, to) in rounded {
        assert!((convert(1.0, from, to).unwrap() / expected - 1.0).abs() < 5e-7, "{from}");
    }
}

#[test]
fn what_has_two_readings_never_converts() {
    let pairs = [
        ("rpm", "Hz"),
        ("rad", "1"),
        ("degC", "degF"),
        ("degC", "K"),
        ("K", "degF"),
        ("degC", "delta_degC"),
        ("yr", "d"),
        ("kg", "kN"),
    ];
    pairs.into_iter().for_each(|(from, to)| assert!(convert(1.0, from, to).is_err(), "{from} to {to}"));
}

#[test]
fn ambiguous_and_malformed_units_are_refused_with_a_next_step() {
    let refused = [
        ("ton", "tonne"),
        ("lb/ft", "lbf"),
        ("W/m*K", "W/(m*K)"),
        ("W/mK", "m*K"),
        ("KN", "`kN`"),
        ("mpa", "`MPa`"),
        ("", "`1`"),
        ("m^0.5", "mm^4"),
        ("m^1/2", "mm^4"),
        ("(m", "mm^4"),
        ("10 m", "mm^4"),
        ("((km^12)^12)^12", "mm^4"),
    ];
    for (unit, hint) in refused {
        let help = unit.parse::<Unit>().expect_err(unit).help.clone().unwrap();
        assert!(help.contains(hint), "{unit}: {help}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_text_makes_the_parser_panic(text in "(kN|m|in|deg|°C|1|[*/^() .·²⁻-]|[0-9]{1,12}|\\PC){0,12}") {
        if let Ok(unit) = text.parse::<Unit>() {
            prop_assert_eq!(unit.scale_to(&unit), Ok(None));
        }
    }

    #[test]
    fn converting_there_and_back_loses_only_rounding(
        number in -1e9..1e9f64,
        units in prop::collection::vec("(N|kN|kip|lbf|tf)\\*(rad|deg|rev)/(m|mm|in|ft)[1-4]", 2).prop_map(|mut units| {
            let power = units[0].chars().last().unwrap();
            units[1].pop();
            units[1].push(power);
            units
        }),
    ) {
        let back = convert(convert(number, &units[0], &units[1]).unwrap(), &units[1], &units[0]).unwrap();
        prop_assert!((back - number).abs() <= number.abs() * 1e-14);
    }
}
