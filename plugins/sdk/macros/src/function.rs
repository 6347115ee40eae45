//! What tools and prompts share: a plain function whose parameters are named arguments.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Ident, ItemFn, Pat, PatType, Type};

use crate::options::{Grammar, Options, string_literal};

pub struct Function {
    /// The function, without the attributes of its parameters that only the macro understands.
    pub item: ItemFn,
    pub name: String,
    pub options: Options,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub options: Options,
}

/// The local that holds a call's arguments. Its span keeps it apart from the author's names.
pub fn arguments() -> Ident {
    Ident::new("arguments", Span::mixed_site())
}

impl Function {
    pub fn parse(
        options: TokenStream,
        item: TokenStream,
        grammar: &Grammar,
        parameter_grammar: &Grammar,
    ) -> syn::Result<Self> {
        let mut item: ItemFn = syn::parse2(item)?;
        if item.sig.asyncness.is_some() || !item.sig.generics.params.is_empty() {
            let message = "a tool or prompt can be neither async nor generic";
            return Err(syn::Error::new_spanned(&item.sig, message));
        }
        let options = Options::parse(options, &item.attrs, grammar)?;
        let name = options.name(&item.sig.ident)?;
        let portable = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        if !(1..=64).contains(&name.len()) || !name.chars().all(portable) {
            let message =
                "a name must be 1 to 64 of A-Z a-z 0-9 _ -; set one with `name = \"...\"`";
            return Err(syn::Error::new_spanned(&item.sig.ident, message));
        }
        let parameters = item.sig.inputs.iter_mut().map(|input| match input {
            FnArg::Typed(input) => Parameter::take(input, parameter_grammar),
            receiver => Err(syn::Error::new_spanned(receiver, "use a free function")),
        });
        let parameters = parameters.collect::<syn::Result<_>>()?;
        Ok(Self {
            item,
            name,
            options,
            parameters,
        })
    }

    /// An expression that calls the function with its arguments.
    pub fn call(&self) -> TokenStream {
        let ident = &self.item.sig.ident;
        let values = self.parameters.iter().map(Parameter::value);
        quote!(#ident(#(#values),*))
    }

    /// The function, and beside it a type of the same name that holds its `constant`. A type and a
    /// function do not clash, and one `use` or path names both.
    pub fn define(
        &self,
        constant: TokenStream,
        describe: TokenStream,
        run: TokenStream,
    ) -> TokenStream {
        let Self { item, name, .. } = self;
        let (visibility, ident) = (&item.vis, &item.sig.ident);
        let offered = self
            .options
            .value("when")
            .map_or(quote!(true), |when| quote!(#when));
        quote! {
            #[allow(clippy::too_many_arguments)]
            #item

            #[doc(hidden)]
            #[allow(non_camel_case_types)]
            #visibility enum #ident {}

            impl #ident {
                #[doc(hidden)]
                pub const #constant = ::notedock_sdk::__private::Function {
                    name: #name,
                    offered: || #offered,
                    describe: || #describe,
                    run: #run,
                };
            }
        }
    }
}

impl Parameter {
    fn take(input: &mut PatType, grammar: &Grammar) -> syn::Result<Self> {
        let Pat::Ident(pattern) = &*input.pat else {
            return Err(syn::Error::new_spanned(
                &input.pat,
                "give this parameter a plain name",
            ));
        };
        if let Type::Reference(_) = &*input.ty {
            return Err(syn::Error::new_spanned(
                &input.ty,
                "use an owned type, such as String",
            ));
        }
        let mut lists = Vec::new();
        for attribute in input.attrs.iter().filter(|one| one.path().is_ident("arg")) {
            lists.push(&attribute.meta.require_list()?.tokens);
        }
        let options = Options::parse(quote!(#(#lists),*), &input.attrs, grammar)?;
        input
            .attrs
            .retain(|one| !one.path().is_ident("arg") && !one.path().is_ident("doc"));
        Ok(Self {
            name: options.name(&pattern.ident)?,
            ty: (*input.ty).clone(),
            options,
        })
    }

    fn is_option(&self) -> bool {
        let Type::Path(ty) = &self.ty else {
            return false;
        };
        ty.path
            .segments
            .last()
            .is_some_and(|last| last.ident == "Option")
    }

    pub fn is_required(&self) -> bool {
        !self.is_option() && !self.options.has("default")
    }

    /// An expression of the parameter's type. A string literal may stand for a `String`.
    pub fn default(&self) -> Option<TokenStream> {
        let (value, ty) = (self.options.value("default")?, &self.ty);
        Some(match string_literal(value) {
            Some(_) => quote!(<#ty as ::std::convert::From<&str>>::from(#value)),
            None => quote!(::std::convert::identity::<#ty>(#value)),
        })
    }

    fn value(&self) -> TokenStream {
        let (name, arguments) = (&self.name, arguments());
        let span = self.ty.span();
        if self.options.has("flatten") {
            quote_spanned!(span=> #arguments.flattened()?)
        } else if let Some(default) = self.default() {
            quote!(#arguments.optional(#name)?.unwrap_or_else(|| #default))
        } else if self.is_option() {
            quote_spanned!(span=> #arguments.optional(#name)?)
        } else {
            quote_spanned!(span=> #arguments.required(#name)?)
        }
    }
}
