//! One input, setting, result or record field, as its author declared it.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Attribute, Error, Expr, ExprArray, ExprLit, Ident, Lit, LitStr, Result, Type};
use syn::{ext::IdentExt, meta::ParseNestedMeta, spanned::Spanned};

use crate::names;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Input,
    Setting,
    Result,
    Field,
}

impl Role {
    pub fn attribute(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Setting => "setting",
            Self::Result => "result",
            Self::Field => "field",
        }
    }

    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Input | Self::Setting => &["unit", "default", "allowed", "symbol", "key", "description"],
            Self::Result => &["unit", "symbol", "key", "description"],
            Self::Field => &["unit", "symbol", "key", "row_key", "optional"],
        }
    }
}

pub struct Port {
    pub role: Role,
    pub name: Ident,
    pub ty: Type,
    pub key: String,
    pub row_key: bool,
    pub optional: bool,
    symbol: Option<String>,
    unit: Option<String>,
    description: Option<String>,
    default: Option<Expr>,
    allowed: Vec<Expr>,
}

impl Port {
    pub fn new(role: Role, name: Ident, ty: Type, attributes: &[Attribute]) -> Result<Self> {
        if let Type::Reference(_) | Type::ImplTrait(_) = ty {
            return Err(Error::new_spanned(ty, "use an owned type, such as `String` or `Vec<f64>`"));
        }
        let written = name.unraw().to_string();
        let mut port = Self {
            role,
            name,
            ty,
            key: names::key_of(&written).unwrap_or_default(),
            row_key: false,
            optional: false,
            symbol: (!names::is_key(written.trim_matches('_'))).then_some(written),
            unit: None,
            description: names::description(attributes).filter(|_| role != Role::Field),
            default: None,
            allowed: Vec::new(),
        };
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(role.attribute())) {
            if !matches!(attribute.meta, syn::Meta::Path(_)) {
                attribute.parse_nested_meta(|option| port.set(option))?;
            }
        }
        if port.key.is_empty() {
            let help = format!("no key follows from this name; add `#[{}(key = \"...\")]`", role.attribute());
            return Err(Error::new(port.name.span(), help));
        }
        Ok(port)
    }

    pub fn set(&mut self, option: ParseNestedMeta) -> Result<()> {
        let known = self.role.options();
        let text = || option.value()?.parse::<LitStr>();
        match known.iter().copied().find(|name| option.path.is_ident(name)) {
            Some("unit") => self.unit = Some(text()?.value()),
            Some("symbol") => self.symbol = Some(text()?.value()),
            Some("description") => self.description = Some(text()?.value()),
            Some("key") => self.key = names::key(text()?)?,
            Some("default") => self.default = Some(option.value()?.parse()?),
            Some("row_key") => self.row_key = true,
            Some("optional") => self.optional = true,
            Some("allowed") => {
                self.allowed = option.value()?.parse::<ExprArray>()?.elems.into_iter().collect();
                if self.allowed.is_empty() {
                    return Err(option.error("list at least one allowed value"));
                }
            }
            _ => return Err(option.error(format!("unknown option; use one of: {}", known.join(", ")))),
        }
        Ok(())
    }

    /// Whether it is the result of a plain return type, with nothing said about it.
    pub fn is_bare(&self) -> bool {
        self.key == "result" && self.unit.is_none() && self.symbol.is_none() && self.description.is_none()
    }

    /// An expression for the default, as an `Option` of the port's type.
    pub fn default(&self) -> TokenStream {
        maybe(self.default.as_ref().map(owned))
    }

    /// An expression for the declaration, where `records` is in scope.
    pub fn describe(&self) -> TokenStream {
        let Self { key, ty, optional, .. } = self;
        let role = Ident::new(&names::label(self.role.attribute()), Span::call_site());
        let [symbol, unit, description] =
            [&self.symbol, &self.unit, &self.description].map(|text| maybe(text.as_ref()));
        let (default, allowed) = (self.default(), self.allowed.iter().map(owned));
        quote! {
            ::pxflow_guest::internal::Port::<#ty> {
                role: ::pxflow_guest::internal::Role::#role,
                key: #key,
                symbol: #symbol,
                unit: #unit,
                description: #description,
                optional: #optional,
                default: #default,
                allowed: ::std::vec![#(#allowed),*],
            }
            .describe(records)
        }
    }

    /// The rules that need the type's traits, as constants so that they fail the build.
    pub fn assertions(&self) -> TokenStream {
        let ty = &self.ty;
        let require = |fact: TokenStream, message: &str| quote_spanned!(ty.span()=> const _: () = assert!(<#ty as ::pxflow_guest::Value>::#fact, #message););
        let unit = self.unit.as_ref().map(|_| {
            require(quote!(NUMERIC), "only numbers have a unit; remove it, or put it on a record's field")
        });
        let optional = self.optional.then(|| require(quote!(NULLABLE), "make an optional field an `Option`"));
        quote!(#unit #optional)
    }
}

pub fn maybe(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

/// Lets `"S355"` stand for a `String`.
fn owned(value: &Expr) -> TokenStream {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => quote!(::core::convert::From::from(#value)),
        _ => quote!(#value),
    }
}

pub fn refuse_collisions(ports: &[Port]) -> Result<()> {
    for (index, port) in ports.iter().enumerate() {
        if let Some(other) = ports[..index].iter().find(|other| other.key == port.key) {
            let (first, key, attribute) = (&other.name, &port.key, port.role.attribute());
            let help = format!("`{first}` has the key `{key}` too; add `#[{attribute}(key = \"...\")]`");
            return Err(Error::new(port.name.span(), help));
        }
    }
    Ok(())
}
