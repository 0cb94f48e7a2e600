//! The attributes and derives that `pxflow-guest` re-exports.

mod derive;
mod names;
mod options;
mod port;
mod target;

use proc_macro::TokenStream;

fn finish(expanded: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Offers a function as a Component.
///
/// It takes `key`, `version`, `label`, `category`, `result(..)`, `limits(..)`, `capabilities = [..]`,
/// `side_effect` and `deterministic`. A parameter may have `#[input(..)]` or `#[setting(..)]`, with `unit`,
/// `default`, `allowed = [..]`, `symbol`, `key` and `description`.
#[proc_macro_attribute]
pub fn component(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(target::expand(options::Kind::Component, options.into(), item.into()))
}

/// Offers a function as a Function: like a Component, but its `version` is text and it has no settings.
#[proc_macro_attribute]
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(target::expand(options::Kind::Function, options.into(), item.into()))
}

/// Makes a struct a record. A field may have `#[field(unit, symbol, key, row_key, optional)]`.
#[proc_macro_derive(Record, attributes(record, field))]
pub fn record(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(derive::record))
}

/// Makes each field of a struct a result. A field may have `#[result(unit, symbol, key, description)]`.
#[proc_macro_derive(Results, attributes(result))]
pub fn results(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(derive::results))
}

/// Makes an enum a value. A variant is its name in snake case, or the text of its `#[value("..")]`.
#[proc_macro_derive(Enum, attributes(value))]
pub fn enumeration(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(derive::enumeration))
}
