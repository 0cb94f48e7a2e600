//! Writes for a person at a terminal. A user's text never carries control codes to it.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use pxflow_core::{Diagnostic, Faults, json};
use serde::Serialize;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const HELP: Style = AnsiColor::Cyan.on_default().bold();
const QUIET: Style = Style::new().dimmed();

/// A closed pipe, as with `| head`, is the reader's choice and no fault. Any other failure loses data.
pub fn print(text: &str) -> Result<(), Diagnostic> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::protocol::broken("write the output", error))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<(), Diagnostic> {
    print(&json::compact(value))
}

/// To stderr, in colour only where that is wanted.
pub fn say(text: &str) {
    let mut stream = anstream::stderr();
    // The stream would make a write of each piece between two colour codes.
    let stripped = (stream.current_choice() == anstream::ColorChoice::Never)
        .then(|| anstream::adapter::strip_str(text).to_string());
    writeln!(stream, "{}", stripped.as_deref().unwrap_or(text)).ok();
}

pub fn note(text: &str) {
    say(&format!("{QUIET}{}{QUIET:#}", plain(text)));
}

/// Escapes every control character but the line feed and the tab.
pub fn plain(text: &str) -> String {
    text.chars().fold(String::new(), |mut plain, c| {
        match c.is_control() && c != '\n' && c != '\t' {
            true => plain.extend(c.escape_default()),
            false => plain.push(c),
        }
        plain
    })
}

/// What a guest printed, each line marked with who printed it.
pub fn show_log(who: &str, log: &str) {
    let lines: Vec<_> =
        log.lines().map(|line| format!("{QUIET}{} |{QUIET:#} {}", plain(who), plain(line))).collect();
    if !lines.is_empty() {
        say(&lines.join("\n"));
    }
}

pub fn show_faults(faults: &Faults) {
    for fault in faults.iter() {
        let mut lines = vec![format!("{ERROR}error[{}]{ERROR:#}: {}", fault.code, plain(&fault.message))];
        let place = match (&fault.location, fault.path.as_str()) {
            (Some(location), "") => location.clone(),
            (Some(location), path) => format!("{location} ({path})"),
            (None, path) => path.to_owned(),
        };
        if !place.is_empty() {
            lines.push(format!("  at {}", plain(&place)));
        }
        let traceback = fault.params.get("traceback").and_then(|traceback| traceback.as_str());
        lines.extend(traceback.unwrap_or_default().lines().map(|line| format!("  {}", plain(line))));
        lines.extend(fault.help.iter().map(|help| format!("  {HELP}help{HELP:#}: {}", plain(help))));
        say(&lines.join("\n"));
    }
}

/// Each line has the time, the level, a message and `key=value` fields.
pub fn log_from(level: tracing::Level) {
    use tracing_subscriber::filter::Targets;
    use tracing_subscriber::prelude::*;
    let targets = Targets::new().with_default(level.min(tracing::Level::WARN)).with_target("px", level);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(targets)
        .init();
}
