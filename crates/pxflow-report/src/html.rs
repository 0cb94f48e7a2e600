//! A sheet as one page that needs no script and no network.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};
use pxflow_core::json;

use crate::Sheet;
use crate::formula::Math;
use crate::sheet::{Kind, Piece, Rich, Span, Table};

/// Figures are `img` elements too, in which a browser runs no script.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

impl Sheet {
    pub fn html(&self) -> String {
        let facts = |facts: &[(&str, Rich)]| html! { dl { @for (name, value) in facts { div { dt { (name) } dd { (value) } } } } };
        let page = html! {
            (DOCTYPE)
            html {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    @if let Some(alert) = &self.alert { p.alert role="alert" { (alert) } }
                    header {
                        div.title {
                            @if !self.organization.is_empty() { p.organization { (self.organization) } }
                            h1 { (self.title) }
                            @if !self.description.is_empty() { p { (self.description) } }
                        }
                        (facts(&self.facts)) (facts(&self.sign_offs))
                    }
                    @if self.has_contents {
                        nav aria-label="Contents" {
                            @for piece in &self.pieces {
                                @if let Kind::Heading { level: level @ ..=2, number, text } = &piece.kind {
                                    a class={ "level" (level) } href={ "#s" (number) } { span.number { (number) } " " (text) }
                                }
                            }
                        }
                    }
                    main { @for piece in &self.pieces { (self.piece(piece)) } }
                    footer { (self.footer) }
                }
            }
        };
        page.into_string()
    }

    fn piece(&self, Piece { key, kind }: &Piece) -> Markup {
        html! {
            div id=[key.as_ref().map(|key| format!("block-{key}"))] {
                @match kind {
                    Kind::Heading { level, number, text } => {
                        (PreEscaped(format!("<h{} id=\"s{number}\">", level + 1))) span.number { (number) } " " (text) (PreEscaped(format!("</h{}>", level + 1)))
                    }
                    Kind::Paragraph { text } => p { (text) },
                    Kind::Caption { text } => p.caption { (text) },
                    Kind::List { is_ordered: true, items } => ol { @for item in items { li { (item) } } },
                    Kind::List { items, .. } => ul { @for item in items { li { (item) } } },
                    Kind::Equation { math, number } => div.equation { math displaystyle="true" { (math) } span { (number) } },
                    Kind::Quantities { rows } => table.quantities {
                        @for row in rows {
                            tr id=[row.key.as_ref().map(|key| format!("block-{key}"))] { td { (row.label) } td { (row.symbol) } td { (row.value) } }
                        }
                    },
                    Kind::Step { description, symbol, sides, is_stale } => div.step.stale[*is_stale] {
                        @if !description.is_empty() { p.muted { (description) } }
                        div {
                            math displaystyle="true" { (symbol) }
                            @for side in sides { math displaystyle="true" { mo { "=" } (side) } }
                        }
                    },
                    Kind::Table(table) => (table),
                    Kind::Figure { image, format, caption } => figure {
                        @let kind = match *format { "svg" => "svg+xml", "jpg" => "jpeg", other => other };
                        img alt="" src={ "data:image/" (kind) ";base64," (BASE64_STANDARD.encode(&self.images[*image].bytes)) };
                        figcaption { (caption) }
                    },
                    Kind::Break => div.break {},
                }
            }
        }
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        html! {
            table.grid.stale[self.is_stale].dense[self.is_dense] {
                caption { (self.caption) }
                @if self.columns.iter().any(|column| !column.header.0.is_empty()) {
                    thead { tr { @for column in &self.columns { th.numeric[column.is_numeric] { (column.header) } } } }
                }
                @for row in self.cells.chunks(self.columns.len()) {
                    tr { @for (cell, column) in row.iter().zip(&self.columns) { td class=[column.is_numeric.then_some("numeric")] { (cell) } } }
                }
            }
        }
    }
}

impl Render for Rich {
    fn render_to(&self, page: &mut String) {
        for span in &self.0 {
            match span {
                Span::Plain(text) => text.render_to(page),
                Span::Styled { text, styles } => {
                    let classes = json::compact(styles).replace(['[', ']', '"'], "").replace(',', " ");
                    html! { span class=(classes) { (text) } }.render_to(page)
                }
                Span::Math { math } => html! { math { (math) } }.render_to(page),
            }
        }
    }
}

impl Render for Math {
    fn render(&self) -> Markup {
        html! {
            @match self {
                Math::Letter(letter) => mi { (letter) },
                // Browsers take `mtext` for a space, and then leave none around an operator.
                Math::Text(text) => mn { (text) },
                Math::Operator(operator) => mo { (operator) },
                Math::Row(parts) => mrow { @for part in parts { (part) } },
                Math::Fraction(parts) => mfrac { (parts[0]) (parts[1]) },
                Math::Power(parts) => msup { (parts[0]) (parts[1]) },
                Math::Subscript(parts) => msub { (parts[0]) (parts[1]) },
                Math::Root(inner) => msqrt { (inner) },
                Math::Brackets(inner) => mrow { mo { "(" } (inner) mo { ")" } },
                Math::Absolute(inner) => mrow { mo { "|" } (inner) mo { "|" } },
            }
        }
    }
}
