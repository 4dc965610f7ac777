//! Runs bindgen on the header, and writes two expressions that list every item of the header: one
//! as bindgen declares it, and one as the library defines it. Runs it on the shims too.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ForeignItem, Item, ItemStruct, Signature};

const HEADER: &str = "../include/copresent.h";
const CALLERS: &str = "../src/ffi/callers.c";
const SHIMS: &str = "../src/interpose";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={HEADER}");
    println!("cargo::rerun-if-changed={CALLERS}");
    let bindings = bindgen::builder()
        .header(HEADER)
        .allowlist_item("(copresent|COPRESENT)_.*")
        .layout_tests(false)
        .generate()?
        .to_string();
    let items = syn::parse_file(&bindings)?.items;
    let callers = fs::read_to_string(CALLERS)?;

    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("header.rs"), bindings)?;
    let header = describe(&items, None).into_token_stream();
    fs::write(out.join("describe_header.rs"), header.to_string())?;
    let library = describe(&items, Some(&callers)).into_token_stream();
    fs::write(out.join("describe_library.rs"), library.to_string())?;
    fs::write(out.join("shims.rs"), shim_declarations()?)?;
    Ok(())
}

/// The constants of the shims, and the functions that they call in the library.
fn shim_declarations() -> Result<String, Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SHIMS}");
    let mut declarations = String::new();
    for file in glob::glob(&format!("{SHIMS}/**/*.c"))? {
        let bindings = bindgen::builder()
            .header(file?.display().to_string())
            .allowlist_file(format!("{SHIMS}/.*"))
            .generate()?;
        declarations += &bindings.to_string();
    }
    Ok(declarations)
}

/// An expression of type `Interface`, about the module that is in scope as `module`.
fn describe(items: &[Item], callers: Option<&str>) -> impl ToTokens {
    let mut constants = Vec::new();
    let mut structs = Vec::new();
    let mut functions = Vec::new();
    for item in items {
        match item {
            Item::Const(constant) => constants.push(&constant.ident),
            Item::Struct(definition) => structs.push(describe_struct(definition)),
            Item::ForeignMod(block) => {
                for item in &block.items {
                    if let ForeignItem::Fn(function) = item {
                        functions.push(describe_function(&function.sig, callers));
                    }
                }
            }
            _ => {}
        }
    }
    quote! {
        Interface {
            constants: [#((stringify!(#constants).into(), module::#constants as i64)),*].into(),
            structs: [#(#structs),*].into(),
            functions: [#(#functions),*].into(),
        }
    }
}

fn describe_struct(definition: &ItemStruct) -> impl ToTokens + use<> {
    let name = &definition.ident;
    let fields = definition.fields.iter().map(|field| &field.ident);
    quote! {
        (stringify!(#name).into(), Layout {
            size: size_of::<module::#name>(),
            fields: vec![#(Field::new(
                stringify!(#fields),
                std::mem::offset_of!(module::#name, #fields),
                |value: &module::#name| &value.#fields,
            )),*],
        })
    }
}

/// Where `callers` wraps a call, Rust defines `copresent_at_NAME`, with the call site first.
fn describe_function(signature: &Signature, callers: Option<&str>) -> impl ToTokens + use<> {
    let name = &signature.ident;
    let stem = name.to_string().replace("copresent_", "");
    let mentions = [
        format!("\nLOCATED({stem},"),
        format!("copresent_at_{stem}("),
    ];
    let is_wrapped = callers.is_some_and(|source| mentions.iter().any(|m| source.contains(m)));
    let (defined, call_site) = match is_wrapped {
        true => (format_ident!("copresent_at_{stem}"), quote!(usize,)),
        false => (name.clone(), quote!()),
    };
    let names = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(&parameter.pat),
        FnArg::Receiver(_) => None,
    });
    let types: Vec<_> = (0..signature.inputs.len())
        .map(|position| format_ident!("T{position}"))
        .collect();
    quote! {
        (stringify!(#name).into(), {
            // The closure is never called, so the function need not be linked.
            fn infer<#(#types,)* R>(
                _: impl Fn() -> unsafe extern "C" fn(#call_site #(#types),*) -> R,
            ) -> Function {
                Function {
                    parameters: vec![#((stringify!(#names), type_text::<#types>())),*],
                    result: type_text::<R>(),
                }
            }
            infer(|| module::#defined)
        })
    }
}
