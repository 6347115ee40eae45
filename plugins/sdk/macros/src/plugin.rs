//! `plugin!`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, FieldValue, Member, Token};

use crate::options::optional;

const MANIFEST_KEYS: [&str; 6] = [
    "name",
    "description",
    "version",
    "needs",
    "uri_prefixes",
    "extra",
];
/// Each is also the name of its module of bindings.
const INTERFACES: [&str; 11] = [
    "tools",
    "prompts",
    "resources",
    "completions",
    "watcher",
    "note_source",
    "document_source",
    "file_parts",
    "change_feed",
    "page_images",
    "table_source",
];

struct Fields(Vec<(String, Expr)>);

pub fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let fields = Fields::parse(input)?;
    let mut parts = vec![manifest(&fields)?, export("manifest")];
    for interface in INTERFACES {
        if let Some(value) = fields.get(interface) {
            parts.extend([implement(interface, value)?, export(interface)]);
        }
    }
    // Natively nothing is exported. The constant keeps the author's functions from looking unused.
    Ok(quote! {
        struct NotedockPlugin;
        const _: NotedockPlugin = NotedockPlugin;
        #(#parts)*
    })
}

impl Fields {
    fn parse(input: TokenStream) -> syn::Result<Self> {
        let known = [&MANIFEST_KEYS[..], &INTERFACES].concat();
        let mut fields = Self(Vec::new());
        for field in Punctuated::<FieldValue, Token![,]>::parse_terminated.parse2(input)? {
            let key = match &field.member {
                Member::Named(key) if known.iter().any(|known| key == known) => key.to_string(),
                other => {
                    let message = format!("unknown key; the keys are: {}", known.join(", "));
                    return Err(syn::Error::new_spanned(other, message));
                }
            };
            if fields.get(&key).is_some() {
                return Err(syn::Error::new_spanned(
                    field.member,
                    "this key is given twice",
                ));
            }
            fields.0.push((key, field.expr));
        }
        Ok(fields)
    }

    fn get(&self, key: &str) -> Option<&Expr> {
        self.0
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    fn require(&self, key: &str) -> syn::Result<&Expr> {
        let missing = || syn::Error::new(Span::call_site(), format!("add `{key}: \"...\"`"));
        self.get(key).ok_or_else(missing)
    }
}

fn manifest(fields: &Fields) -> syn::Result<TokenStream> {
    let (name, description) = (fields.require("name")?, fields.require("description")?);
    let version = fields.get("version");
    let version = version.map_or(
        quote!(::std::env!("CARGO_PKG_VERSION")),
        |text| quote!(#text),
    );
    let list = |key| match fields.get(key) {
        Some(items) => quote!(#items.into_iter().map(::std::convert::Into::into).collect()),
        None => quote!(::std::vec::Vec::new()),
    };
    let (uri_prefixes, needs) = (list("uri_prefixes"), list("needs"));
    let extra = optional(fields.get("extra").map(|extra| quote!(#extra)));
    Ok(quote! {
        impl ::notedock_sdk::__private::HasManifest for NotedockPlugin {
            fn info() -> ::notedock_sdk::__private::Info {
                ::notedock_sdk::__private::Info {
                    name: ::std::string::String::from(#name),
                    version: ::std::string::String::from(#version),
                    description: ::std::string::String::from(#description),
                    uri_prefixes: #uri_prefixes,
                    needs: #needs,
                    extra: #extra,
                }
            }
        }
    })
}

fn implement(interface: &str, value: &Expr) -> syn::Result<TokenStream> {
    let sdk = quote!(::notedock_sdk);
    let (name, body) = match interface {
        "tools" => {
            let tools = paths(value)?;
            let body =
                quote!(const TOOLS: &'static [#sdk::__private::Tool] = &[#(#tools::TOOL),*];);
            (quote!(HasTools), body)
        }
        "prompts" => {
            let prompts = paths(value)?;
            let ty = quote!(&'static [#sdk::__private::Prompt]);
            (
                quote!(HasPrompts),
                quote!(const PROMPTS: #ty = &[#(#prompts::PROMPT),*];),
            )
        }
        "resources" => (quote!(HasResources), quote!(type Resources = #value;)),
        "document_source" => (quote!(HasDocumentSource), quote!(type Source = #value;)),
        "file_parts" => (quote!(HasFileParts), quote!(type Source = #value;)),
        "change_feed" => (quote!(HasChangeFeed), quote!(type Source = #value;)),
        "page_images" => (quote!(HasPageImages), quote!(type Source = #value;)),
        "table_source" => (quote!(HasTableSource), quote!(type Source = #value;)),
        "completions" => {
            let answer = quote!(::std::vec::Vec<::std::string::String>);
            let ty = quote!(fn(&#sdk::Completion<'_>) -> #sdk::Result<#answer>);
            (quote!(HasCompletions), quote!(const RUN: #ty = #value;))
        }
        "watcher" => {
            let ty = quote!(fn(&#sdk::Changed) -> #sdk::Result<#sdk::Effects>);
            (quote!(HasWatcher), quote!(const RUN: #ty = #value;))
        }
        _ => {
            let ty = quote!(fn(&#sdk::Search) -> #sdk::Result<::std::vec::Vec<#sdk::Hit>>);
            (quote!(HasNoteSource), quote!(const RUN: #ty = #value;))
        }
    };
    Ok(quote!(impl #sdk::__private::#name for NotedockPlugin { #body }))
}

fn paths(value: &Expr) -> syn::Result<Vec<&Expr>> {
    match value {
        Expr::Array(list) if list.elems.iter().all(|item| matches!(item, Expr::Path(_))) => {
            Ok(list.elems.iter().collect())
        }
        _ => Err(syn::Error::new_spanned(
            value,
            "expected functions, as in `[search, read]`",
        )),
    }
}

/// Export names hold `@` and `#`, which native linkers refuse.
fn export(interface: &str) -> TokenStream {
    let module = format_ident!("{interface}");
    let bindings = quote!(::notedock_sdk::__private::#module);
    quote! {
        #[cfg(target_family = "wasm")]
        #bindings::export!(NotedockPlugin with_types_in #bindings);
    }
}
