//! `#[tool]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ReturnType;

use crate::function::{Function, Parameter, arguments};
use crate::options::{Grammar, optional};

const TOOL: Grammar = Grammar {
    flags: &["read_only", "destructive", "output_schema"],
    keys: &[
        "name",
        "title",
        "description",
        "when",
        "input_schema",
        "extra",
    ],
};
const ARG: Grammar = Grammar {
    flags: &["flatten"],
    keys: &["name", "description", "default", "min", "max", "extra"],
};

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let function = Function::parse(options, item, &TOOL, &ARG)?;
    let options = &function.options;
    let (read_only, destructive) = (options.has("read_only"), options.has("destructive"));
    let signature = &function.item.sig;
    if read_only && destructive {
        let message = "a tool cannot be both `read_only` and `destructive`";
        return Err(syn::Error::new_spanned(&signature.ident, message));
    }
    let ReturnType::Type(_, returned) = &signature.output else {
        let message = "a tool must return something, such as String or Result<Json<T>>";
        return Err(syn::Error::new_spanned(signature, message));
    };
    let output_schema = optional(options.has("output_schema").then(
        || quote!(<#returned as ::notedock_sdk::__private::OutputSchema>::schema().to_string()),
    ));
    let input_schema = input_schema(&function);
    let label = options.label(&function.name);
    let describe = quote! {
        ::notedock_sdk::__private::tools::Tool {
            label: #label,
            input_schema: ::notedock_sdk::serde_json::Value::to_string(&#input_schema),
            output_schema: #output_schema,
            read_only: #read_only,
            destructive: #destructive,
        }
    };
    let constant = quote!(TOOL: ::notedock_sdk::__private::Tool);
    Ok(function.define(constant, describe, run(&function)))
}

fn run(function: &Function) -> TokenStream {
    let call = function.call();
    let output = quote!(::notedock_sdk::IntoOutput::into_output(#call));
    // Some clients send a dummy argument to a tool that takes none.
    if function.parameters.is_empty() {
        return quote!(|_| #output);
    }
    let open = function.options.has("input_schema")
        || function
            .parameters
            .iter()
            .any(|one| one.options.has("flatten"));
    let names = function.parameters.iter().map(|one| &one.name);
    let known = optional((!open).then(|| quote!(&[#(#names),*])));
    let arguments = arguments();
    quote!(|#arguments| {
        let #arguments = ::notedock_sdk::__private::ToolArguments::parse(#arguments, #known)?;
        #output
    })
}

fn input_schema(function: &Function) -> TokenStream {
    if let Some(schema) = function.options.value("input_schema") {
        return quote!(#schema);
    }
    let additions = function.parameters.iter().map(addition);
    quote!(::notedock_sdk::__private::InputSchema::default()#(.#additions)*.finish())
}

fn addition(parameter: &Parameter) -> TokenStream {
    let Parameter { name, ty, options } = parameter;
    if options.has("flatten") {
        return quote!(flatten::<#ty>());
    }
    let bound = |key| options.value(key).map(|value| quote!(#value));
    let keywords = [
        ("description", options.description()),
        ("default", parameter.default()),
        ("minimum", bound("min")),
        ("maximum", bound("max")),
    ];
    let keywords = keywords.into_iter().filter_map(|(key, value)| {
        let value = value?;
        Some(quote!(::notedock_sdk::__private::keyword(#key, ::notedock_sdk::json!((#value)))))
    });
    let keywords = keywords.chain(bound("extra"));
    let required = parameter.is_required();
    quote!(argument::<#ty>(#name, #required, ::std::vec![#(#keywords),*]))
}
