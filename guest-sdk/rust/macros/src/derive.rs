//! The derives for records, named results and enums.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, LitStr, Result, ext::IdentExt};

use crate::names;
use crate::port::{Port, Role, maybe, refuse_collisions};

fn ports(item: &DeriveInput, role: Role) -> Result<Vec<Port>> {
    let fields = match &item.data {
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. })
            if item.generics.params.is_empty() && !fields.named.is_empty() =>
        {
            &fields.named
        }
        _ => return Err(Error::new(item.ident.span(), "write a struct with named fields and no generics")),
    };
    let ports = fields
        .iter()
        .filter_map(|field| Some(Port::new(role, field.ident.clone()?, field.ty.clone(), &field.attrs)))
        .collect::<Result<Vec<_>>>()?;
    refuse_collisions(&ports)?;
    Ok(ports)
}

pub fn record(item: DeriveInput) -> Result<TokenStream> {
    let (name, fields) = (&item.ident, ports(&item, Role::Field)?);
    let mut key = names::key_of(&names::snake_case(&name.unraw().to_string()));
    let mut built_in = false;
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("record")) {
        attribute.parse_nested_meta(|option| {
            match option.path.get_ident() {
                Some(word) if word == "key" => key = Some(names::key(option.value()?.parse()?)?),
                // For the SDK's own `Trace` and `Evidence`, which are kinds of their own.
                Some(word) if word == "built_in" => built_in = true,
                _ => return Err(option.error("unknown option; use `key`")),
            }
            Ok(())
        })?;
    }
    let key = key.ok_or_else(|| Error::new(name.span(), "add `#[record(key = \"...\")]`"))?;
    let mut row_keys = fields.iter().filter(|field| field.row_key);
    let row_key = row_keys.next().map(|field| &field.key);
    if let Some(second) = row_keys.next() {
        return Err(Error::new(second.name.span(), "keep `row_key` on one field only"));
    }

    let names: Vec<_> = fields.iter().map(|field| &field.name).collect();
    let keys: Vec<_> = fields.iter().map(|field| &field.key).collect();
    let indices = (0..fields.len()).map(syn::Index::from);
    let (types, optional) = (fields.iter().map(|field| &field.ty), fields.iter().map(|field| field.optional));
    let (described, assertions) = (fields.iter().map(Port::describe), fields.iter().map(Port::assertions));
    let row = (!built_in).then(|| {
        quote! {
            impl px::Row for #name {
                const KEY: &'static str = #key;

                fn read_columns(mut table: internal::Columns) -> internal::Read<::std::vec::Vec<Self>> {
                    let mut columns = (#(table.take::<#types>(#keys)?,)*);
                    let mut rows = ::std::vec::Vec::with_capacity(table.rows);
                    for _ in 0..table.rows {
                        rows.push(Self { #(#names: columns.#indices.read_next()?),* });
                    }
                    Ok(rows)
                }

                fn write_columns(rows: &[Self], out: &mut internal::Writer) {
                    #(out.column(#keys, rows.iter().map(|row| &row.#names));)*
                }
            }
        }
    });
    let row_key = maybe(row_key);
    let describe = match built_in {
        true => quote!(let _ = records; internal::json!({"kind": #key})),
        false => quote!(records.define::<Self>(#key, #row_key, |records| ::std::vec![#(#described),*])),
    };
    Ok(quote! {
        const _: () = {
            use ::pxflow_guest::{self as px, internal};
            #(#assertions)*
            #row

            impl px::Value for #name {
                fn describe(records: &mut internal::Records) -> internal::Json {
                    #describe
                }

                fn read(json: internal::Json, data: &[u8]) -> internal::Read<Self> {
                    let mut members = internal::Members::new(json)?;
                    Ok(Self { #(#names: members.take(#keys, data, || None)?),* })
                }

                fn write(&self, out: &mut internal::Writer) {
                    out.object(|out| { #(out.field(#keys, &self.#names, #optional);)* });
                }
            }
        };
    })
}

pub fn results(item: DeriveInput) -> Result<TokenStream> {
    let (name, ports) = (&item.ident, ports(&item, Role::Result)?);
    let (names, keys) = (ports.iter().map(|port| &port.name), ports.iter().map(|port| &port.key));
    let (described, assertions) = (ports.iter().map(Port::describe), ports.iter().map(Port::assertions));
    Ok(quote! {
        const _: () = {
            use ::pxflow_guest::{self as px, internal};
            #(#assertions)*

            impl px::Returns for #name {
                fn describe_results(records: &mut internal::Records) -> ::std::vec::Vec<internal::Json> {
                    ::std::vec![#(#described),*]
                }

                fn write_results(self, _: &str, out: &mut internal::Writer) -> internal::Read<()> {
                    out.object(|out| { #(out.port(#keys, &self.#names);)* });
                    Ok(())
                }
            }
        };
    })
}

pub fn enumeration(item: DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let variants = match &item.data {
        Data::Enum(data) if !data.variants.is_empty() => &data.variants,
        _ => return Err(Error::new(name.span(), "write an enum with at least one variant")),
    };
    let mut values = Vec::new();
    for variant in variants {
        if !matches!(variant.fields, Fields::Unit) {
            return Err(Error::new_spanned(
                &variant.fields,
                "a variant holds no data; use a record for that",
            ));
        }
        let value = match variant.attrs.iter().find(|attribute| attribute.path().is_ident("value")) {
            Some(attribute) => attribute.parse_args::<LitStr>()?.value(),
            None => names::snake_case(&variant.ident.unraw().to_string()),
        };
        if values.contains(&value) {
            let help = format!("another variant is \"{value}\" too; add `#[value(\"...\")]`");
            return Err(Error::new(variant.ident.span(), help));
        }
        values.push(value);
    }
    let variants: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let expected = format!("one of {}", values.join(", "));
    Ok(quote! {
        const _: () = {
            use ::pxflow_guest::{self as px, internal};

            impl px::Value for #name {
                fn describe(_: &mut internal::Records) -> internal::Json {
                    internal::json!({"kind": "enum", "values": [#(#values),*]})
                }

                fn read(json: internal::Json, _: &[u8]) -> internal::Read<Self> {
                    match json.as_str() {
                        #(Some(#values) => Ok(Self::#variants),)*
                        _ => Err(internal::expected(#expected)),
                    }
                }

                fn write(&self, out: &mut internal::Writer) {
                    out.string(match self { #(Self::#variants => #values),* });
                }
            }
        };
    })
}
