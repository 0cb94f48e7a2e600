//! What `#[component(..)]` and `#[function(..)]` say about the whole target.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, Lit, LitBool, LitInt, LitStr, Result, Token, meta::ParseNestedMeta, punctuated::Punctuated,
};

use crate::{names, port::Port};

const LIMITS: [(&str, &str); 6] = [
    ("seconds", "seconds"),
    ("memory_mb", "memoryMb"),
    ("fuel", "fuel"),
    ("scratch_mb", "scratchMb"),
    ("files", "files"),
    ("open_files", "openFiles"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Component,
    Function,
}

#[derive(Default)]
pub struct Options {
    pub key: Option<String>,
    pub label: Option<String>,
    version: Option<Lit>,
    category: Option<String>,
    capabilities: Vec<String>,
    side_effect: Option<String>,
    deterministic: Option<bool>,
    limits: Vec<TokenStream>,
}

impl Options {
    pub fn set(&mut self, kind: Kind, option: ParseNestedMeta, result: &mut Port) -> Result<()> {
        let text = || option.value()?.parse::<LitStr>();
        match option.path.get_ident().map(ToString::to_string).unwrap_or_default().as_str() {
            "key" => self.key = Some(names::key(text()?)?),
            "label" => self.label = Some(text()?.value()).filter(|label| !label.is_empty()),
            "category" if kind == Kind::Component => self.category = Some(text()?.value()),
            "deterministic" => self.deterministic = Some(option.value()?.parse::<LitBool>()?.value),
            "result" => option.parse_nested_meta(|inner| result.set(inner))?,
            "limits" => option.parse_nested_meta(|inner| self.limit(inner))?,
            "version" => {
                let version: Lit = option.value()?.parse()?;
                match (kind, &version) {
                    (Kind::Component, Lit::Int(number)) if number.base10_parse::<u32>()? > 0 => {}
                    (Kind::Function, Lit::Str(text)) if (1..=128).contains(&text.value().len()) => {}
                    (Kind::Component, _) => return Err(option.error("write a whole number: `version = 1`")),
                    (Kind::Function, _) => return Err(option.error("write text: `version = \"1.0.0\"`")),
                }
                self.version = Some(version);
            }
            "side_effect" => {
                let effect = text()?.value();
                if !["none", "idempotent", "external"].contains(&effect.as_str()) {
                    return Err(option.error("use \"none\", \"idempotent\" or \"external\""));
                }
                self.side_effect = Some(effect);
            }
            "capabilities" => {
                let (input, list);
                input = option.value()?;
                syn::bracketed!(list in input);
                for capability in Punctuated::<LitStr, Token![,]>::parse_terminated(&list)? {
                    let text = capability.value();
                    let Some(("fs.read" | "fs.write" | "http" | "secret", _)) =
                        text.split_once(':').filter(|(_, name)| !name.is_empty())
                    else {
                        let help = "write `fs.read:NAME`, `fs.write:NAME`, `http:HOST` or `secret:NAME`";
                        return Err(Error::new(capability.span(), help));
                    };
                    self.capabilities.push(text);
                }
                self.capabilities.sort();
                self.capabilities.dedup();
            }
            _ => {
                return Err(option.error(
                    "unknown option; use one of: key, version, label, result, limits, capabilities, \
                     side_effect, deterministic, and on a Component category",
                ));
            }
        }
        Ok(())
    }

    fn limit(&mut self, option: ParseNestedMeta) -> Result<()> {
        let Some((name, member)) = LIMITS.iter().find(|(name, _)| option.path.is_ident(name)) else {
            let known = LIMITS.map(|(name, _)| name).join(", ");
            return Err(option.error(format!("unknown limit; use one of: {known}")));
        };
        let input = option.value()?;
        let (positive, amount) = if *name == "seconds" && input.peek(syn::LitFloat) {
            let amount: f64 = input.parse::<syn::LitFloat>()?.base10_parse()?;
            (amount > 0.0, quote!(#amount))
        } else {
            let amount: u64 = input.parse::<LitInt>()?.base10_parse()?;
            (amount > 0, quote!(#amount))
        };
        if !positive {
            return Err(option.error("a limit must be above 0"));
        }
        self.limits.push(quote!(#member: #amount));
        Ok(())
    }

    /// The members of the declaration that these options decide, for `json!`.
    pub fn members(&self, kind: Kind, key: &str) -> TokenStream {
        let Self { capabilities, limits, .. } = self;
        let identity = match (kind, &self.version) {
            (Kind::Component, version) => {
                let version = version.as_ref().map_or(quote!(1), |version| quote!(#version));
                quote!("componentKey": #key, "componentContractVersion": #version, "classification": "flow-node",)
            }
            (Kind::Function, version) => {
                let version = version.iter();
                quote!("schemaVersion": 1, "functionKey": #key, #("version": #version,)*)
            }
        };
        let side_effect = self.side_effect.as_deref().unwrap_or("none");
        let deterministic = self.deterministic.unwrap_or(true);
        let limits = (!limits.is_empty()).then(|| quote!("limits": {#(#limits),*}));
        let category = self.category.iter();
        quote! {
            #identity
            #("category": #category,)*
            "capabilities": [#(#capabilities),*],
            "executionPolicy": {"deterministic": #deterministic, "sideEffect": #side_effect, #limits},
        }
    }
}
