//! Keeps a call's secrets out of all that is recorded of it.
//!
//! This stops accidents. A guest that means to leak a secret can always encode it first.

use std::ops::RangeInclusive;

use memchr::memmem;
use pxflow_core::json;

/// A shorter value would be found in innocent text.
pub const SECRET_BYTES: RangeInclusive<usize> = 4..=16 << 10;
/// Messages often quote only the start and the end of a long value, so pieces this long are hidden too.
const PIECE_BYTES: usize = 10;

#[derive(Clone, Default)]
pub struct Secrets(pub Vec<(String, String)>);

impl Secrets {
    pub fn add(&mut self, name: &str, value: String) {
        self.0.push((name.into(), value));
    }

    /// Each value as it is, and as it stands inside a JSON string.
    fn forms(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().flat_map(|(name, value)| {
            let quoted = json::compact(value);
            let escaped = Some(quoted[1..quoted.len() - 1].to_owned()).filter(|escaped| escaped != value);
            [value.clone()].into_iter().chain(escaped).map(move |form| (name.as_str(), form))
        })
    }

    /// The name of a secret that is in `bytes`.
    pub fn found_in(&self, bytes: &[u8]) -> Option<&str> {
        self.forms().find(|(_, form)| memmem::find(bytes, form.as_bytes()).is_some()).map(|(name, _)| name)
    }

    /// How much of one piece of a file must be kept to find a secret that runs on into the next.
    pub fn overlap(&self) -> usize {
        self.forms().map(|(_, form)| form.len()).max().unwrap_or(0)
    }

    pub fn redact(&self, text: &mut String) {
        if self.0.is_empty() {
            return;
        }
        let mut is_hidden = vec![false; text.len()];
        for (_, form) in self.forms() {
            for piece in form.as_bytes().windows(PIECE_BYTES.min(form.len())) {
                memmem::find_iter(text.as_bytes(), piece)
                    .for_each(|start| is_hidden[start..start + piece.len()].fill(true));
            }
        }
        let (mut shown, mut was_hidden) = (String::new(), false);
        for (start, character) in text.char_indices() {
            let hidden = is_hidden[start..start + character.len_utf8()].contains(&true);
            match (hidden, std::mem::replace(&mut was_hidden, hidden)) {
                (false, _) => shown.push(character),
                (true, false) => shown.push_str("[secret]"),
                (true, true) => {}
            }
        }
        *text = shown;
    }
}
