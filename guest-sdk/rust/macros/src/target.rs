//! Expands a function into itself, its declaration, its caller and its registration.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Error, FnArg, ItemFn, Pat, Result, ReturnType, ext::IdentExt, parse::Parser, spanned::Spanned};

use crate::names;
use crate::options::{Kind, Options};
use crate::port::{Port, Role, refuse_collisions};

const MOST_SETTINGS: usize = 8;

pub fn expand(kind: Kind, arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(item)?;
    let ports = take_ports(kind, &mut function)?;
    let (signature, name) = (&function.sig, &function.sig.ident);
    if signature.asyncness.is_some() || signature.unsafety.is_some() || !signature.generics.params.is_empty()
    {
        return Err(Error::new_spanned(signature, "write a plain `fn`: not async, unsafe or generic"));
    }
    let ReturnType::Type(_, returns) = &signature.output else {
        return Err(Error::new(name.span(), "return a value, or a struct with `#[derive(Results)]`"));
    };
    let returned = success_type(returns);

    let mut result = Port::new(Role::Result, format_ident!("result"), returned.clone(), &[])?;
    let mut options = Options::default();
    syn::meta::parser(|option| options.set(kind, option, &mut result)).parse2(arguments)?;
    let Some(key) = &options.key else {
        let help =
            format!("add `key = \"{}\"`; Flows refer to it, so it must outlast a rename", name.unraw());
        return Err(Error::new(Span::call_site(), help));
    };
    let label = options.label.clone().unwrap_or_else(|| names::label(key));
    let description = names::description(&function.attrs).unwrap_or_else(|| label.clone());
    let members = options.members(kind, key);

    let described = |role| ports.iter().filter(move |port| port.role == role).map(Port::describe);
    let (inputs, settings) = (described(Role::Input), described(Role::Setting));
    let results = if result.is_bare() {
        quote_spanned!(returns.span()=> <#returned as ::pxflow_guest::Returns>::describe_results)
    } else {
        let port = result.describe();
        quote!((|records: &mut ::pxflow_guest::internal::Records| ::std::vec![#port]))
    };
    let assertions = ports.iter().chain([&result]).map(Port::assertions);
    let values = ports.iter().map(|port| {
        let (key, ty, default) = (&port.key, &port.ty, port.default());
        let take = format_ident!("{}", port.role.attribute());
        quote!(call.#take::<#ty>(#key, || #default)?)
    });
    let (is_function, result_key) = (kind == Kind::Function, &result.key);
    // Exported macros share the crate's root, which makes a repeated key a compile error.
    let unique = format_ident!("only_one_target_may_have_the_key_{key}");
    let location = quote_spanned!(name.span()=> concat!(file!(), ":", line!()));
    Ok(quote! {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #function

        #[doc(hidden)]
        #[macro_export]
        macro_rules! #unique { () => {}; }

        #(#assertions)*

        ::pxflow_guest::internal::submit! {
            ::pxflow_guest::internal::Target {
                key: #key,
                is_function: #is_function,
                location: #location,
                declare: |records| ::pxflow_guest::internal::Declaration {
                    members: ::pxflow_guest::internal::json!({
                        #members "label": #label, "description": #description
                    }),
                    inputs: ::std::vec![#(#inputs),*],
                    settings: ::std::vec![#(#settings),*],
                    results: #results(records),
                },
                run: |call| {
                    let returned = self::#name(#(#values),*);
                    ::pxflow_guest::Returns::write_results(returned, #result_key, &mut call.results)
                },
            }
        }
    })
}

/// The `T` of `Result<T, _>` and of aliases such as `io::Result<T>`. The error may be an `impl Display`,
/// which cannot be named again.
fn success_type(returns: &syn::Type) -> &syn::Type {
    if let syn::Type::Path(path) = returns
        && let Some(last) = path.path.segments.last().filter(|last| last.ident == "Result")
        && let syn::PathArguments::AngleBracketed(arguments) = &last.arguments
        && let Some(syn::GenericArgument::Type(success)) = arguments.args.first()
    {
        return success;
    }
    returns
}

/// Also strips our attributes and the doc comments, which Rust does not allow on parameters.
fn take_ports(kind: Kind, function: &mut ItemFn) -> Result<Vec<Port>> {
    let mut ports = Vec::new();
    for argument in &mut function.sig.inputs {
        let FnArg::Typed(parameter) = argument else {
            return Err(Error::new_spanned(argument, "write a free function, without `self`"));
        };
        let Pat::Ident(name) = &*parameter.pat else {
            return Err(Error::new_spanned(&parameter.pat, "give this parameter a name, for its port"));
        };
        let has = |word| parameter.attrs.iter().any(|attribute| attribute.path().is_ident(word));
        let role = if has("setting") { Role::Setting } else { Role::Input };
        if role == Role::Setting {
            let earlier = ports.iter().filter(|port: &&Port| port.role == Role::Setting).count();
            let fault = match kind {
                _ if has("input") => Some("keep either `#[input]` or `#[setting]`"),
                Kind::Function => {
                    Some("a Function has no settings; make this an input, or use `#[component]`")
                }
                _ if earlier == MOST_SETTINGS => {
                    Some("a Component has at most 8 settings; make this an input")
                }
                _ => None,
            };
            if let Some(fault) = fault {
                return Err(Error::new(name.ident.span(), fault));
            }
        }
        ports.push(Port::new(role, name.ident.clone(), (*parameter.ty).clone(), &parameter.attrs)?);
        parameter
            .attrs
            .retain(|each| !["doc", "input", "setting"].iter().any(|word| each.path().is_ident(word)));
    }
    refuse_collisions(&ports)?;
    Ok(ports)
}
