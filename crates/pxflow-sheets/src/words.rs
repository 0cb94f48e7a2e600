//! People's text: trimmed, compared as they would compare it, and quoted in messages.

/// Without spaces of any width at its ends, including those that cannot be seen.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}'))
}

/// What `Case key`, `case-key` and `CASE_KEY` have in common.
pub fn folded(name: &str) -> String {
    let words = trimmed(name).split(|c: char| c.is_whitespace() || c == '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// On one line, and short enough for a message.
pub fn shown(text: &str) -> String {
    let mut rest = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = rest.by_ref().take(80).collect();
    if rest.next().is_some() { start + "…" } else { start }
}

/// The file name's extension, in lower case.
pub fn extension(name: &str) -> String {
    name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase()).unwrap_or_default()
}
