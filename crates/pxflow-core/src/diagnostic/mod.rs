//! Diagnostics: what happened, where, and what to do next.

mod code;
mod path;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Deref, DerefMut};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::code::Code;
pub use self::path::Path;

/// Enough for any document that a person wrote. A table that is wrong in every row stops here.
const MAX_FAULTS: usize = 200;
const MAX_LISTED: usize = 12;

/// Boxed, so that a `Result` that may hold one stays small.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct Details {
    pub code: Code,
    /// A JSON Pointer into the document or command at fault.
    pub path: String,
    pub params: BTreeMap<String, serde_json::Value>,
    pub retryable: bool,
    pub message: String,
    /// The next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The place in the author's source, as `file:line`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            path: String::new(),
            params: BTreeMap::new(),
            retryable: code.is_retryable(),
            message: message.into(),
            help: None,
            location: None,
        }))
    }

    pub fn at(mut self, path: impl fmt::Display) -> Self {
        self.path = path.to_string();
        self
    }

    pub fn param(mut self, name: &str, value: impl Serialize) -> Self {
        self.params.insert(name.to_owned(), crate::json::to_value(&value));
        self
    }

    /// Of a refusal for overload, which passes.
    pub fn retry_after(mut self, seconds: u64) -> Self {
        self.0.retryable = true;
        self.param("retryAfterSeconds", seconds)
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// An empty location is none.
    pub fn located(mut self, location: &str) -> Self {
        self.location = (!location.is_empty()).then(|| location.to_owned());
        self
    }

    /// Offers the name that `wrong` most resembles, or else lists them.
    pub fn suggest<'a>(self, wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        let (names, wrong): (Vec<_>, _) = (names.into_iter().collect(), shortened(wrong).to_lowercase());
        let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&wrong, &name.to_lowercase());
        let best = names.iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
        match best {
            None => self,
            Some((likeness, name)) if likeness >= 0.6 => self.help(format!("did you mean `{name}`?")),
            Some(_) => self.help(format!("choose from {}", listed(names))),
        }
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// Every fault found, so that a person can mend them all at once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Faults(Vec<Diagnostic>);

impl Faults {
    pub fn push(&mut self, fault: Diagnostic) {
        match self.0.len() {
            ..MAX_FAULTS => self.0.push(fault),
            MAX_FAULTS => self.0.push(Diagnostic::new(
                fault.code,
                format!("there are more faults; only the first {MAX_FAULTS} are listed"),
            )),
            _ => {}
        }
    }

    /// Whether further faults would go unlisted, so that looking for them is wasted.
    pub fn is_full(&self) -> bool {
        self.0.len() > MAX_FAULTS
    }

    /// Keeps the faults of `result`, if any, and returns its value, if any.
    pub fn note<T>(&mut self, result: Result<T, impl Into<Faults>>) -> Option<T> {
        result.map_err(|faults| self.extend(faults.into())).ok()
    }

    /// `value`, unless there are faults.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }

    pub fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }

    /// The same faults, as found in a part that lies at `prefix` of a larger document.
    pub fn under(self, prefix: impl fmt::Display) -> Self {
        self.map(|fault| {
            let path = format!("{prefix}{}", fault.path);
            fault.at(path)
        })
    }
}

impl Deref for Faults {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Faults {
    fn from(fault: Diagnostic) -> Self {
        Self(vec![fault])
    }
}

impl Extend<Diagnostic> for Faults {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, faults: I) {
        faults.into_iter().for_each(|fault| self.push(fault));
    }
}

impl IntoIterator for Faults {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|fault| writeln!(formatter, "{}: {fault}", fault.code))
    }
}

impl std::error::Error for Faults {}

/// A user's text, cut to fit in a message.
pub(crate) fn shortened(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(140) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Names for a message, in backquotes.
pub(crate) fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(MAX_LISTED).map(|name| format!("`{}`", shortened(name))).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
