//! The `flag, key = value` lists of attributes, and doc comments.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, Meta, ext::IdentExt};

/// What an attribute accepts.
pub struct Grammar {
    pub flags: &'static [&'static str],
    pub keys: &'static [&'static str],
}

pub struct Options {
    given: Vec<(String, Option<Expr>)>,
    doc: Option<String>,
}

impl Options {
    pub fn parse(
        list: TokenStream,
        attributes: &[Attribute],
        grammar: &Grammar,
    ) -> syn::Result<Self> {
        let mut given: Vec<(String, Option<Expr>)> = Vec::new();
        let parser = syn::meta::parser(|meta| {
            let name = meta.path.require_ident()?.to_string();
            let value = if given.iter().any(|(earlier, _)| *earlier == name) {
                return Err(meta.error(format!("`{name}` is given twice")));
            } else if grammar.flags.contains(&&*name) {
                None
            } else if grammar.keys.contains(&&*name) {
                Some(meta.value()?.parse()?)
            } else {
                let known = [grammar.flags, grammar.keys].concat().join(", ");
                return Err(meta.error(format!("unknown option; the options are: {known}")));
            };
            given.push((name, value));
            Ok(())
        });
        parser.parse2(list)?;
        let doc = doc_comment(attributes);
        Ok(Self { given, doc })
    }

    pub fn has(&self, name: &str) -> bool {
        self.given.iter().any(|(key, _)| key == name)
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.given.iter().find(|(key, _)| key == name)?.1.as_ref()
    }

    /// The `name` option, or else the identifier.
    pub fn name(&self, ident: &Ident) -> syn::Result<String> {
        match self.value("name") {
            None => Ok(ident.unraw().to_string()),
            Some(value) => string_literal(value)
                .ok_or_else(|| syn::Error::new_spanned(value, "`name` must be a string literal")),
        }
    }

    /// An expression for the `description` option, or else the doc comment, as a `String`.
    pub fn description(&self) -> Option<TokenStream> {
        let doc = || {
            self.doc
                .as_ref()
                .map(|doc| quote!(::std::string::String::from(#doc)))
        };
        self.text("description").or_else(doc)
    }

    /// An expression for the WIT's `label`.
    pub fn label(&self, name: &str) -> TokenStream {
        let title = optional(self.text("title"));
        let description = optional(self.description());
        let extra = optional(self.value("extra").map(|extra| quote!(#extra)));
        quote!(::notedock_sdk::__private::label(#name, #title, #description, #extra))
    }

    fn text(&self, name: &str) -> Option<TokenStream> {
        self.value(name)
            .map(|text| quote!(::std::string::String::from(#text)))
    }
}

pub fn optional(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::std::option::Option::Some(#value)),
        None => quote!(::std::option::Option::None),
    }
}

pub fn string_literal(value: &Expr) -> Option<String> {
    match value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

/// Undoes the wrapping of lines, and keeps paragraphs and list items apart.
fn doc_comment(attributes: &[Attribute]) -> Option<String> {
    let lines = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => string_literal(&pair.value),
            _ => None,
        });
    let mut text = String::new();
    for line in lines.collect::<Vec<_>>().join("\n").lines().map(str::trim) {
        if !text.is_empty() && !text.ends_with('\n') {
            let breaks = line.is_empty() || line.starts_with("- ");
            text.push(if breaks { '\n' } else { ' ' });
        }
        text.push_str(line);
    }
    Some(text.trim_end().to_owned()).filter(|text| !text.is_empty())
}
