//! Dates, times and durations in canonical form: ISO 8601, to the microsecond that Python keeps.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::diagnostic::shortened;
use crate::{Code, Diagnostic};

fn refusal(text: &str, kind: &str, example: &str) -> Diagnostic {
    Diagnostic::new(Code::TypeIncompatible, format!("{:?} is not a {kind}", shortened(text)))
        .help(format!("write it like {example}"))
}

fn is_pythonic_date(date: Date) -> bool {
    date.year() >= 1
}

/// jiff reads a leap second as :59, which would change the value.
fn is_pythonic_time(time: Time, text: &str) -> bool {
    time.subsec_nanosecond() % 1000 == 0 && !(time.second() == 59 && text.contains(":60"))
}

/// jiff would drop a time of day after the date, so only the date's own text is taken.
pub fn date(text: &str) -> Result<String, Diagnostic> {
    let date = text.parse().ok().filter(|date| is_pythonic_date(*date)).map(|date| date.to_string());
    date.filter(|date| date == text).ok_or_else(|| refusal(text, "date", "2026-08-02"))
}

pub fn time(text: &str) -> Result<String, Diagnostic> {
    let is_plain =
        text.contains(':') && text.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let time = text.parse().ok().filter(|time| is_plain && is_pythonic_time(*time, text));
    time.map(|time| time.to_string())
        .ok_or_else(|| refusal(text, "time of day", "09:30:00, with no time zone"))
}

/// The offset is kept, since the hour and the date that a Function sees depend on it.
pub fn datetime(text: &str) -> Result<String, Diagnostic> {
    let read = || {
        let pieces = Pieces::parse(text).ok()?;
        let (date, time, offset) = (pieces.date(), pieces.time()?, pieces.to_numeric_offset()?.seconds());
        let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
        let is_usable =
            is_pythonic_date(date) && is_pythonic_time(time, text) && offset % 60 == 0 && minutes < 24 * 60;
        let local = is_usable.then(|| DateTime::from_parts(date, time))?;
        Some(match offset {
            0 => format!("{local}Z"),
            _ => format!("{local}{sign}{:02}:{:02}", minutes / 60, minutes % 60),
        })
    };
    read().ok_or_else(|| {
        refusal(text, "datetime with a UTC offset", "2026-08-02T09:30:00+09:00 or 2026-08-02T00:30:00Z")
    })
}

/// Always in seconds. Months and years have no one length, and are refused.
pub fn duration(text: &str) -> Result<String, Diagnostic> {
    let is_iso = text.trim_start_matches(['+', '-']).starts_with(['P', 'p']);
    let span = text.parse::<Span>().ok().filter(|_| is_iso);
    let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    // Its parts may add up to more seconds than can be read back as one number.
    let fits = |duration: &SignedDuration| Span::new().try_seconds(duration.as_secs()).is_ok();
    let micros = duration
        .filter(|duration| duration.subsec_nanos() % 1000 == 0 && fits(duration))
        .map(|duration| duration.as_micros());
    let micros = micros.ok_or_else(|| refusal(text, "duration", "PT90S, PT1H30M or P2D"))?;
    let seconds = format!("{}.{:06}", micros.abs() / 1_000_000, micros.abs() % 1_000_000);
    Ok(format!(
        "{}PT{}S",
        if micros < 0 { "-" } else { "" },
        seconds.trim_end_matches('0').trim_end_matches('.')
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_duration_is_taken_only_if_its_canonical_form_reads_back() {
        assert!(super::duration("PT1H40000000060M").is_err());
        let long = super::duration("P7000000DT1H").unwrap();
        assert_eq!(super::duration(&long).unwrap(), long);
    }
}
