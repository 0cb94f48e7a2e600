//! Semantic keys: the stable names that people read and write. Each kind is its own type.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic};

pub(crate) const KEY_PATTERN: &str = "^[a-z][a-z0-9]*(?:_[a-z0-9]+)*$";
pub(crate) const MAX_KEY_LENGTH: usize = 128;

/// Input is never folded or normalized: it fits the grammar or is refused.
pub(crate) fn check_key(text: &str) -> Result<(), Diagnostic> {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    if text.len() <= MAX_KEY_LENGTH
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.split('_').all(is_word)
    {
        return Ok(());
    }
    let shown = crate::diagnostic::shortened(text);
    Err(Diagnostic::new(Code::KeyInvalid, format!("`{shown}` is not a valid key"))
        .param("key", &shown)
        .help("use lower_snake_case of at most 128 characters, such as `girder_check`"))
}

/// For what people name freely, such as the case `ULS-01`.
fn check_label(text: &str) -> Result<(), Diagnostic> {
    let fits = (1..=MAX_KEY_LENGTH).contains(&text.chars().count());
    if fits && text.trim() == text && !text.contains(char::is_control) {
        return Ok(());
    }
    let shown = crate::diagnostic::shortened(text);
    Err(Diagnostic::new(Code::KeyInvalid, format!("{shown:?} cannot name a case or a Batch"))
        .param("key", &shown)
        .help("use one line of 1 to 128 characters with no space at either end, such as `ULS-01`"))
}

/// No name has the form of a handle of ours, such as the owner's.
fn check_account_name(text: &str) -> Result<(), Diagnostic> {
    let is_plain =
        text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.bytes().all(|b| b.is_ascii_graphic());
    if is_plain && text.len() <= 300 && !text.starts_with("principal_") {
        return Ok(());
    }
    Err(Diagnostic::new(
        Code::KeyInvalid,
        format!("{:?} cannot name an account", crate::diagnostic::shortened(text)),
    )
    .help("use up to 300 ASCII characters with no space, and do not begin with `principal_`"))
}

fn check_node_path(text: &str) -> Result<(), Diagnostic> {
    text.split('.').try_for_each(check_key)
}

/// The keys of the Subflows that hold a Node, if any, and then its own: `beam.moment`.
impl NodePath {
    pub fn of<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self(keys.into_iter().collect::<Vec<_>>().join(".").into())
    }

    /// Where a diagnostic finds the Node.
    pub fn pointer(&self) -> String {
        match self.0.rsplit_once('.') {
            Some((subflows, key)) => format!("{}/nodes/{key}", Self(subflows.into()).subflow_pointer()),
            None => format!("/nodes/{self}"),
        }
    }

    /// The same, for a path that ends at a Subflow.
    pub fn subflow_pointer(&self) -> String {
        self.0.split('.').flat_map(|subflow| ["/externalSubflows/", subflow]).collect()
    }
}

fn check_place(text: &str) -> Result<(), Diagnostic> {
    let (block, key) = text.split_once('.').unwrap_or((text, ""));
    check_key(block)
        .and_then(|()| check_key(key))
        .map_err(|fault| fault.help("write a block's key, a dot and a field's, as `basis.span`"))
}

/// A block of a Report, and one of its values or slots: `design_basis.span`.
impl Place {
    pub(crate) fn of(block: &BlockKey, key: &str) -> Self {
        Self(format!("{block}.{key}").into())
    }

    pub fn last(&self) -> &str {
        self.0.rsplit('.').next().unwrap_or_default()
    }
}

macro_rules! keys {
    ($check:ident, $schema_name:literal, $schema:tt: $($name:ident),*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Diagnostic;

            fn from_str(text: &str) -> Result<Self, Diagnostic> {
                $check(text).map(|()| Self(text.into()))
            }
        }

        impl TryFrom<String> for $name {
            type Error = Diagnostic;

            fn try_from(text: String) -> Result<Self, Diagnostic> {
                text.parse()
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                $schema_name.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

keys!(
    check_label, "Label", {"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH}: BatchKey, CaseKey
);

keys!(
    check_account_name, "AccountName", {"type": "string", "pattern": "^[0-9A-Za-z][!-~]*$", "maxLength": 300}: AccountName
);

keys!(check_place, "Place", {"type": "string", "minLength": 3}: Place);

keys!(check_node_path, "NodePath", {"type": "string", "minLength": 1}: NodePath);

keys!(
    check_key, "SemanticKey", {"type": "string", "pattern": KEY_PATTERN, "maxLength": MAX_KEY_LENGTH}:
    AttachmentKey,
    BlockKey,
    ComponentKey,
    ConnectionKey,
    FieldKey,
    FlowKey,
    FunctionKey,
    GroupKey,
    MappingKey,
    NodeKey,
    PackageKey,
    PortKey,
    ProjectKey,
    PublisherKey,
    RecordKey,
    ReportKey,
    SlotKey,
    SubflowKey,
    SurfaceKey,
    TableKey,
    ViewerKey,
    WorkspaceKey
);
