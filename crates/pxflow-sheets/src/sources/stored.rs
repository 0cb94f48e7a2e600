//! What a workbook stores in a cell, as the text that it stands for.

use std::borrow::Cow;

use calamine::{DataRef, ExcelDateTime, Style};

use crate::sheet::Kind;
use crate::words;

/// The number formats that change what a person takes a cell to say.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Look {
    #[default]
    Plain,
    Percent,
    /// To so many digits, as `000` shows 7 as 007.
    Padded(usize),
}

impl Look {
    pub fn of(style: &Style) -> Self {
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        // A `%` that is quoted or escaped is only a label, and does not scale the number.
        let scales =
            |part: &str| part.match_indices('%').any(|(at, _)| !part[..at].ends_with(['\\', '_', '*']));
        match code.len() {
            _ if code.split('"').step_by(2).any(scales) => Self::Percent,
            digits @ 2..=32 if code.bytes().all(|byte| byte == b'0') => Self::Padded(digits),
            _ => Self::Plain,
        }
    }
}

pub fn cell<'a>(value: &'a DataRef<'_>, look: Look) -> Option<(Kind, Cow<'a, str>)> {
    let text = |text: &'a str| Some(words::trimmed(text)).filter(|text| !text.is_empty()).map(Cow::from);
    Some(match value {
        DataRef::Empty => return None,
        DataRef::String(string) => (Kind::Text, text(string)?),
        DataRef::SharedString(string) => (Kind::Text, text(string)?),
        DataRef::Bool(value) => (Kind::Text, if *value { "TRUE" } else { "FALSE" }.into()),
        DataRef::Int(number) => (Kind::Text, number.to_string().into()),
        DataRef::Float(number) => (Kind::Number, shown_number(*number, look).into()),
        DataRef::DateTime(moment) => temporal(moment),
        DataRef::DateTimeIso(iso) | DataRef::DurationIso(iso) => (Kind::Temporal, text(iso)?),
        DataRef::Error(error) => (Kind::Error, error.to_string().into()),
    })
}

/// The fewest digits that read back as `number`, with no `.0` after a whole one.
pub fn number_text(number: f64) -> String {
    match number == 0.0 || (1e-7..1e21).contains(&number.abs()) {
        true => number.to_string(),
        false => format!("{number:e}"),
    }
}

fn shown_number(number: f64, look: Look) -> String {
    match look {
        Look::Percent => as_percent(number).unwrap_or_else(|| number_text(number)),
        Look::Padded(digits) if number.fract() == 0.0 => format!("{number:0digits$}"),
        _ => number_text(number),
    }
}

/// By moving the point, since 0.07 times 100 is not 7.
fn as_percent(fraction: f64) -> Option<String> {
    let text = format!("{fraction:e}");
    let (digits, exponent) = text.split_once('e')?;
    let exact = format!("{digits}e{}", exponent.parse::<i32>().ok()? + 2);
    let percent: f64 = exact.parse().ok()?;
    Some(if format!("{percent:e}") == exact { number_text(percent) } else { exact } + "%")
}

fn temporal(moment: &ExcelDateTime) -> (Kind, Cow<'static, str>) {
    let days = moment.as_f64();
    if moment.is_duration() {
        let seconds = (days.abs() * 86_400_000.0).round() / 1000.0;
        return (Kind::Temporal, format!("{}PT{seconds}S", if days < 0.0 { "-" } else { "" }).into());
    }
    // calamine would give the nearest date, where a spreadsheet shows this.
    if !(0.0..2_958_466.0).contains(&days) {
        return (Kind::Error, "########".into());
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
    let time = format!("{hour:02}:{minute:02}:{second:02}{fraction}");
    let text = match time.as_str() {
        _ if days < 1.0 => time,
        "00:00:00" => date,
        _ => format!("{date}T{time}"),
    };
    (Kind::Temporal, text.into())
}
