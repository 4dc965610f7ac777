//! What the C shims declare is what Rust defines. The linker compares only the names.

use std::collections::BTreeMap;

use copresent_ffi_tests::{SHIM_DECLARATIONS, files, pattern, read};
use heck::ToShoutySnakeCase;
use quote::ToTokens;
use syn::{Expr, FnArg, ForeignItem, Item, ItemEnum, ItemMacro, ReturnType, Signature, Type};

/// The items of one language that cross the border.
#[derive(Default)]
struct Side {
    functions: Vec<Signature>,
    aliases: BTreeMap<String, Type>,
    enums: BTreeMap<String, ItemEnum>,
    constants: Vec<(String, i64)>,
}

impl Side {
    fn c() -> Self {
        let mut side = Self::default();
        side.add(SHIM_DECLARATIONS);
        let is_ours = |function: &Signature| function.ident.to_string().starts_with("copresent_");
        side.functions.retain(is_ours);
        side
    }

    fn rust() -> Self {
        let mut side = Self::default();
        for folder in ["src", "crates/abi/src"] {
            for file in files(folder, &["rs"]) {
                side.add(&read(file));
            }
        }
        side
    }

    fn add(&mut self, source: &str) {
        let mut templates = BTreeMap::new();
        for item in syn::parse_file(source).expect("the file is Rust").items {
            match item {
                Item::Fn(function) if function.sig.abi.is_some() => {
                    self.functions.push(function.sig);
                }
                Item::ForeignMod(block) => {
                    for item in block.items {
                        if let ForeignItem::Fn(function) = item {
                            self.functions.push(function.sig);
                        }
                    }
                }
                Item::Type(alias) => drop(self.aliases.insert(alias.ident.to_string(), *alias.ty)),
                Item::Enum(item) if item.attrs.iter().any(|a| a.path().is_ident("repr")) => {
                    self.enums.insert(item.ident.to_string(), item);
                }
                Item::Const(constant) => {
                    let name = constant.ident.to_string();
                    self.constants
                        .extend(number(&constant.expr).map(|n| (name, n)));
                }
                Item::Macro(item) => self.add_macro(&item, &mut templates),
                _ => {}
            }
        }
    }

    /// Follows a macro that defines one entry point, whose name is the macro's first argument.
    fn add_macro(&mut self, item: &ItemMacro, templates: &mut BTreeMap<String, String>) {
        let tokens = item.mac.tokens.clone();
        if let Some(name) = &item.ident {
            let definition = pattern(r#"extern "C" fn \$ ?\w+([^{$]*)\{"#);
            if let Some(found) = definition.captures(&tokens.to_string()) {
                templates.insert(name.to_string(), found[1].to_string());
            }
        } else if let Some(template) = templates.get(&text(&item.mac.path)) {
            let name = tokens.into_iter().next().expect("the call has a name");
            let signature = syn::parse_str(&format!("fn {name}{template}"));
            self.functions.extend(signature);
        }
    }

    /// How a value travels. Addresses and sizes are all words, since Rust holds both as `usize`.
    fn class(&self, of: &Type) -> &'static str {
        let name = match of {
            Type::Never(_) => return "void",
            Type::Ptr(_) | Type::Reference(_) | Type::BareFn(_) => return "word",
            Type::Path(path) => path.path.segments.last().unwrap().ident.to_string(),
            other => panic!("{} cannot cross to C", text(other)),
        };
        match &*name {
            "usize" | "Option" | "NonNull" => "word",
            "u64" | "c_ulong" | "i64" | "c_long" => "64 bits",
            "u32" | "c_uint" | "i32" | "c_int" => "32 bits",
            "bool" => "bool",
            _ if self.enums.contains_key(&name) => "32 bits",
            _ => match self.aliases.get(&name) {
                Some(meaning) => self.class(meaning),
                None => panic!("this test does not know the type {name}"),
            },
        }
    }

    fn shape(&self, function: &Signature) -> (Vec<&'static str>, &'static str) {
        let result = match &function.output {
            ReturnType::Default => "void",
            ReturnType::Type(_, result) => self.class(result),
        };
        (
            parameters(function).map(|p| self.class(p)).collect(),
            result,
        )
    }

    fn function(&self, name: &syn::Ident) -> &Signature {
        let found = self.functions.iter().find(|other| other.ident == *name);
        found.unwrap_or_else(|| panic!("only one side has {name}"))
    }
}

fn text(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

fn number(value: &Expr) -> Option<i64> {
    text(value).replace(' ', "").parse().ok()
}

fn parameters(function: &Signature) -> impl Iterator<Item = &Type> {
    function.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(parameter) => Some(&*parameter.ty),
        FnArg::Receiver(_) => None,
    })
}

#[test]
fn prototypes_match() {
    let (c, rust) = (Side::c(), Side::rust());
    assert!(c.functions.len() > 40, "bindgen has missed the shims");
    for declared in &c.functions {
        let defined = rust.function(&declared.ident);
        assert_eq!(c.shape(declared), rust.shape(defined), "{}", defined.ident);
    }
}

#[test]
fn each_private_entry_point_has_a_shim() {
    let (c, private) = (Side::c(), pattern("^copresent_(auto|check)_"));
    for defined in Side::rust().functions {
        if private.is_match(&defined.ident.to_string()) {
            c.function(&defined.ident);
        }
    }
}

#[test]
fn enums_in_prototypes_match() {
    let (c, rust) = (Side::c(), Side::rust());
    let defined = c.functions.iter().map(|f| rust.function(&f.ident));
    let types = defined.flat_map(parameters);
    let enums: Vec<_> = types.filter_map(|of| rust.enums.get(&text(of))).collect();
    assert!(!enums.is_empty());
    for item in enums {
        let mut value = -1;
        for variant in &item.variants {
            let given = variant.discriminant.as_ref();
            value = given.map_or(value + 1, |(_, given)| number(given).unwrap());
            let constant = (variant.ident.to_string().to_shouty_snake_case(), value);
            assert!(c.constants.contains(&constant), "no shim has {constant:?}");
        }
    }
}

#[test]
fn constants_of_one_name_have_one_value() {
    let (c, rust) = (Side::c(), Side::rust());
    let mut compared = 0;
    for (name, value) in c.constants.iter().filter(|(name, _)| name.contains('_')) {
        for (_, defined) in rust.constants.iter().filter(|(other, _)| other == name) {
            assert_eq!(value, defined, "{name}");
            compared += 1;
        }
    }
    assert!(compared > 0);
}
