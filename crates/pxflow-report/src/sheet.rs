//! All that is to be printed, worked out down to its words and digits.

use pxflow_core::BlockKey;
use pxflow_core::report::Paper;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::formula::Math;

#[derive(Serialize, JsonSchema)]
pub struct Sheet {
    pub(crate) title: String,
    pub(crate) description: String,
    pub(crate) organization: String,
    /// The cells of the title block.
    #[schemars(with = "Vec<Vec<Rich>>")]
    pub(crate) facts: Vec<(&'static str, Rich)>,
    #[schemars(with = "Vec<Vec<Rich>>")]
    pub(crate) sign_offs: Vec<(&'static str, Rich)>,
    /// On every page, while any result is stale or missing.
    pub(crate) alert: Option<String>,
    pub(crate) footer: String,
    pub(crate) has_contents: bool,
    pub(crate) paper: Paper,
    pub(crate) pieces: Vec<Piece>,
    #[serde(skip)]
    pub(crate) images: Vec<Image>,
}

pub struct Image {
    pub format: &'static str,
    pub bytes: Vec<u8>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SheetPiece")]
pub struct Piece {
    /// Of the block that begins with it.
    pub key: Option<BlockKey>,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[schemars(rename = "SheetKind")]
pub enum Kind {
    Heading {
        level: u8,
        number: String,
        text: Rich,
    },
    Paragraph {
        text: Rich,
    },
    /// Stays with what follows.
    Caption {
        text: Rich,
    },
    List {
        is_ordered: bool,
        items: Vec<Rich>,
    },
    Equation {
        math: Math,
        number: String,
    },
    Quantities {
        rows: Vec<Quantity>,
    },
    /// `sides` are all equal to `symbol`.
    Step {
        description: String,
        symbol: Math,
        sides: Vec<Math>,
        is_stale: bool,
    },
    Table(Table),
    Figure {
        image: usize,
        format: &'static str,
        caption: Rich,
    },
    Break,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SheetQuantity")]
pub struct Quantity {
    pub key: Option<BlockKey>,
    pub label: Rich,
    pub symbol: Rich,
    pub value: Rich,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Table {
    /// It is repeated on each page, with the header.
    pub caption: Rich,
    pub columns: Vec<Column>,
    pub is_dense: bool,
    /// It is kept on one page.
    pub is_short: bool,
    pub is_stale: bool,
    /// Row after row.
    pub cells: Vec<Rich>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "SheetColumn")]
pub struct Column {
    pub header: Rich,
    pub is_numeric: bool,
    /// Its share of the width, in characters.
    pub width: usize,
}

#[derive(Clone, Default)]
pub struct Rich(pub Vec<Span>);

#[derive(Clone, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "SheetSpan")]
pub enum Span {
    Plain(String),
    Styled { text: String, styles: Vec<Style> },
    Math { math: Math },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "SheetStyle")]
pub enum Style {
    Bold,
    Italic,
    Underline,
    Code,
    Sub,
    Sup,
    Muted,
    Struck,
    Pass,
    Fail,
    Warning,
}

impl Rich {
    pub fn styled(text: impl Into<String>, style: Style) -> Self {
        Self(vec![Span::Styled { text: text.into(), styles: vec![style] }])
    }

    /// With `between` them, unless either is empty.
    pub fn and(mut self, between: &str, next: impl Into<Self>) -> Self {
        let next = next.into();
        if !self.0.is_empty() && !next.0.is_empty() && !between.is_empty() {
            self.0.push(Span::Plain(between.into()));
        }
        self.0.extend(next.0);
        self
    }

    pub fn with(self, style: Style) -> Self {
        let restyle = |span| match span {
            Span::Plain(text) => Span::Styled { text, styles: vec![style] },
            // A verdict that is struck out must lose its colour too.
            Span::Styled { text, .. } if style == Style::Struck => Span::Styled { text, styles: vec![style] },
            Span::Styled { text, styles } => Span::Styled { text, styles: [styles, vec![style]].concat() },
            math @ Span::Math { .. } => math,
        };
        Self(self.0.into_iter().map(restyle).collect())
    }

    /// About how many it takes in a column of `width` characters.
    pub fn lines(&self, width: usize) -> usize {
        let breaks = self.0.iter().map(|span| match span {
            Span::Plain(text) | Span::Styled { text, .. } => text.matches('\n').count(),
            Span::Math { .. } => 0,
        });
        1 + breaks.sum::<usize>() + self.extent().0 / width
    }

    /// About how many characters wide it is, and its longest word.
    pub fn extent(&self) -> (usize, usize) {
        let width =
            |text: &str| text.chars().map(|letter| if letter >= '\u{2e80}' { 2 } else { 1 }).sum::<usize>();
        self.0.iter().fold((0, 0), |(all, longest), span| match span {
            Span::Plain(text) | Span::Styled { text, .. } => {
                let padding = if matches!(span, Span::Plain(_)) { 0 } else { 2 };
                (
                    all + width(text) + padding,
                    text.split([' ', '\n']).map(|word| width(word) + padding).fold(longest, usize::max),
                )
            }
            Span::Math { .. } => (all + 4, longest.max(4)),
        })
    }
}

impl From<String> for Rich {
    fn from(text: String) -> Self {
        Self(if text.is_empty() { Vec::new() } else { vec![Span::Plain(text)] })
    }
}

impl From<&str> for Rich {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Math> for Rich {
    fn from(math: Math) -> Self {
        Self(vec![Span::Math { math }])
    }
}

impl JsonSchema for Rich {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "SheetText".into()
    }

    fn json_schema(schemas: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [{"type": "string"}, schemas.subschema_for::<Vec<Span>>()]})
    }
}

/// Nearly every cell is one plain string, which Typst then takes as it is.
impl Serialize for Rich {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [] => "".serialize(serializer),
            [Span::Plain(text)] => text.serialize(serializer),
            spans => spans.serialize(serializer),
        }
    }
}
