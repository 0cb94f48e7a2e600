//! Capabilities: what a target declares that it needs, and what a Project's administrator grants it.

use std::borrow::Cow;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::diagnostic::shortened;
use crate::key::check_key;
use crate::{Code, Diagnostic};

pub(crate) const CAPABILITY_PATTERN: &str = r"^(fs\.read|fs\.write|http|secret):.+$";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Capability {
    /// A folder, seen at `/mnt/NAME`.
    Read(String),
    Write(String),
    Http(Host),
    Secret(String),
}

/// A lowercase name or an address as URLs write it. With no port, it stands for every port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Host {
    pub name: String,
    pub port: Option<u16>,
}

impl Host {
    fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => {
                (name, Some(port.parse().ok().filter(|number: &u16| number.to_string() == port)?))
            }
            None => (text, None),
        };
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
        };
        // A URL reads a name that ends in a number as an address.
        let ends_in_a_word =
            name.rsplit('.').next().is_some_and(|last| last.starts_with(|c: char| c.is_ascii_lowercase()));
        let host = Self { name: name.to_owned(), port };
        (host.address().is_some() || name.len() <= 253 && name.split('.').all(is_label) && ends_in_a_word)
            .then_some(host)
    }

    /// Where the host is written as one.
    pub fn address(&self) -> Option<IpAddr> {
        match self.name.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            Some(name) => name.parse().ok().map(IpAddr::V6),
            None => self.name.parse().ok().map(IpAddr::V4),
        }
    }

    pub fn covers(&self, name: &str, port: u16) -> bool {
        self.name == name && self.port.is_none_or(|own| own == port)
    }
}

impl Capability {
    /// Whether it lets a target change the world.
    pub fn has_effects(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Http(_))
    }
}

impl FromStr for Capability {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let named = |name: &str| check_key(name).ok().map(|()| name.to_owned());
        let capability = match text.split_once(':') {
            Some(("fs.read", name)) => named(name).map(Self::Read),
            Some(("fs.write", name)) => named(name).map(Self::Write),
            Some(("secret", name)) => named(name).map(Self::Secret),
            Some(("http", host)) => Host::parse(host).map(Self::Http),
            _ => None,
        };
        capability.ok_or_else(|| {
            Diagnostic::new(Code::DeclarationInvalid, format!("`{}` is not a capability", shortened(text)))
                .help(
                    "write `fs.read:NAME`, `fs.write:NAME` or `secret:NAME` with a lower_snake_case name, or \
                 `http:HOST[:PORT]` with one lowercase host",
                )
        })
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(name) => write!(formatter, "fs.read:{name}"),
            Self::Write(name) => write!(formatter, "fs.write:{name}"),
            Self::Secret(name) => write!(formatter, "secret:{name}"),
            Self::Http(Host { name, port: None }) => write!(formatter, "http:{name}"),
            Self::Http(Host { name, port: Some(port) }) => write!(formatter, "http:{name}:{port}"),
        }
    }
}

impl JsonSchema for Capability {
    fn schema_name() -> Cow<'static, str> {
        "Capability".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": CAPABILITY_PATTERN})
    }
}

/// Who gets a grant: a Project Function or a package, by its key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub enum Grantee {
    /// `function:KEY`
    Function(String),
    /// `package:KEY`
    Package(String),
    /// `KEY` alone. It grants nothing while the Project has both a Function and a package of that key.
    Either(String),
}

impl Grantee {
    pub fn key(&self) -> &str {
        let (Self::Function(key) | Self::Package(key) | Self::Either(key)) = self;
        key
    }
}

impl FromStr for Grantee {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let grantee = match text.split_once(':') {
            Some(("function", key)) => Self::Function(key.into()),
            Some(("package", key)) => Self::Package(key.into()),
            _ => Self::Either(text.into()),
        };
        check_key(grantee.key()).map(|()| grantee)
    }
}

impl fmt::Display for Grantee {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(key) => write!(formatter, "function:{key}"),
            Self::Package(key) => write!(formatter, "package:{key}"),
            Self::Either(key) => formatter.write_str(key),
        }
    }
}

macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = Diagnostic;

            fn try_from(text: String) -> Result<Self, Diagnostic> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    )*};
}

as_text!(Capability, Grantee);

/// A capability bound to something real. A secret's value is never part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub capability: Capability,
    pub to: Grantee,
    /// For `fs.read:` and `fs.write:`: an absolute path on the supervisor's machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// For `http:`: whether the name may resolve to an address of a private network.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_private: bool,
}

/// Makes or replaces a grant.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetGrant {
    #[serde(flatten)]
    pub grant: Grant,
    /// For `secret:`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

impl Grant {
    /// The command that makes a grant of `capability`.
    pub fn command(capability: &Capability, to: &Grantee, project: &crate::Project) -> String {
        let folder =
            if matches!(capability, Capability::Read(_) | Capability::Write(_)) { " FOLDER" } else { "" };
        format!("pxlab grant {capability}{folder} --to {to}{}", project.option())
    }
}
