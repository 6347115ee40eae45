//! `#[prompt]`.

use proc_macro2::TokenStream;
use quote::quote;

use crate::function::{Function, arguments};
use crate::options::Grammar;

const PROMPT: Grammar = Grammar {
    flags: &[],
    keys: &["name", "title", "description", "when", "extra"],
};
const ARG: Grammar = Grammar {
    flags: &[],
    keys: &["name", "title", "description", "default", "extra"],
};

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let function = Function::parse(options, item, &PROMPT, &ARG)?;
    let listed = function.parameters.iter().map(|parameter| {
        let (label, required) = (
            parameter.options.label(&parameter.name),
            parameter.is_required(),
        );
        quote!(::notedock_sdk::__private::prompts::Argument { label: #label, required: #required })
    });
    let label = function.options.label(&function.name);
    let describe = quote! {
        ::notedock_sdk::__private::prompts::Prompt {
            label: #label,
            arguments: ::std::vec![#(#listed),*],
        }
    };
    let (arguments, call) = (arguments(), function.call());
    let run = quote!(|#arguments| ::notedock_sdk::IntoMessages::into_messages(#call));
    let constant = quote!(PROMPT: ::notedock_sdk::__private::Prompt);
    Ok(function.define(constant, describe, run))
}
