//! Dates and times as spreadsheets save them in text, rewritten in ISO 8601 for core to check.

use std::borrow::Cow;

use jiff::civil::{Date, Time};
use pxflow_core::{Code, Diagnostic};

/// What the dates of a column show of their order, which settles one such as `01/02/2026`.
#[derive(Default)]
pub struct DateOrder {
    day_first: bool,
    month_first: bool,
}

/// The date with its day first, and with its month first.
fn readings(text: &str) -> [Option<Date>; 2] {
    [["%d/%m/%Y", "%d-%m-%Y"], ["%m/%d/%Y", "%m-%d-%Y"]].map(|forms| parse(text, &forms))
}

/// A year of two digits has no one century.
fn parse(text: &str, forms: &[&str]) -> Option<Date> {
    forms.iter().find_map(|form| Date::strptime(form, text).ok().filter(|date| date.year() >= 1000))
}

/// pandas and spreadsheets write a date as its midnight.
fn without_midnight(text: &str) -> &str {
    let is_midnight = |time: &str| time.contains(':') && time.chars().all(|c| "0:.".contains(c));
    text.rsplit_once(['T', ' ']).filter(|(_, time)| is_midnight(time)).map_or(text, |(date, _)| date)
}

impl DateOrder {
    pub fn observe(&mut self, text: &str) {
        if text.parse::<Date>().is_err() {
            let [day_first, month_first] = readings(without_midnight(text)).map(|date| date.is_some());
            self.day_first |= day_first && !month_first;
            self.month_first |= month_first && !day_first;
        }
    }

    pub fn date<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Diagnostic> {
        let text = without_midnight(text);
        if text.parse::<Date>().is_ok() && text.contains('-') {
            return Ok(text.into());
        }
        let date = match readings(text) {
            [Some(one), Some(other)] if one != other && self.day_first == self.month_first => {
                let message = format!("`{text}` could be {one} or {other}");
                let fault = Diagnostic::new(Code::TypeIncompatible, message);
                return Err(fault.help("write the year first, as in 2026-08-02, or save the file as .xlsx"));
            }
            [_, Some(date)] if self.month_first => Some(date),
            [day_first, month_first] => day_first.or(month_first).or_else(|| {
                parse(
                    text,
                    &["%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y"],
                )
            }),
        };
        Ok(date.map_or(text.into(), |date| date.to_string().into()))
    }
}

/// Such as `9:30` or `9:30:00 PM`.
pub fn time(text: &str) -> Cow<'_, str> {
    let time = ["%I:%M:%S %p", "%I:%M %p"].iter().find_map(|form| Time::strptime(form, text).ok());
    match time {
        Some(time) => time.to_string().into(),
        None if text.find(':') == Some(1) => format!("0{text}").into(),
        None => text.into(),
    }
}

/// Such as `36:30:00`. With one colon it could be hours or minutes, and is left for core to refuse.
pub fn duration(text: &str) -> Cow<'_, str> {
    match text.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, seconds] if hours.parse::<u32>().is_ok() => {
            format!("PT{hours}H{minutes}M{seconds}S").into()
        }
        _ => text.into(),
    }
}
