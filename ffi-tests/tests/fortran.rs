//! The Fortran module binds all of the header, with the same values, types and argument names.

use std::collections::BTreeMap;

use copresent_ffi_tests::{header, pattern, read};

/// The module's specification part, with one statement a line.
fn specification() -> String {
    let source = read("include/copresent.f90");
    let (specification, _) = source.split_once("\ncontains\n").expect("has procedures");
    pattern(r"&\n *").replace_all(specification, "").into()
}

/// The C type that a Fortran type stands for, in the terms of [`simplified`].
fn c_type(fortran: &str) -> &str {
    match fortran.rsplit_once('(').expect("has a kind").1 {
        "c_int" | "c_int32_t" | "copresent_status" => "32",
        "c_int64_t" | "copresent_event" | "copresent_queue" => "64",
        "copresent_region" | "copresent_mapping" | "copresent_runtime" => "64",
        "copresent_kernel" | "copresent_host_function" => "64",
        "c_double" => "f64",
        "c_size_t" | "c_intptr_t" => "size",
        "c_ptr" => "*c_void",
        "c_funptr" => "function",
        "kind=c_char" => "8",
        // These two are passed as descriptors.
        "*" | "kind=c_char, len=*" => "c_void",
        derived_type => derived_type,
    }
}

/// A type from bindgen without what Fortran cannot say: sign, constness and a callback's signature.
fn simplified(rust: &str) -> String {
    if rust.contains("fn(") {
        return "function".into();
    }
    let unqualified = pattern(r"const |mut |\b[iu](8|32|64|size)\b").replace_all(rust, "$1");
    unqualified.into()
}

/// The names that these statements declare, with their C types.
fn declarations(statements: &str, are_dummies: bool) -> Vec<(String, String)> {
    let statement = pattern(r"(?m)^ *(\w+\([^)]*)\)(.*) :: ([^=\n]*)");
    let entity = pattern(r"(\w+)(?:\((\d+|\*)\))?");
    let mut found = Vec::new();
    for (_, [fortran, attributes, names]) in
        statement.captures_iter(statements).map(|c| c.extract())
    {
        let element = c_type(fortran);
        for entity in entity.captures_iter(names) {
            let whole = match entity.get(2) {
                _ if are_dummies && !attributes.contains("value") => format!("*{element}"),
                Some(length) => format!("[{element}; {}]", length.as_str()),
                None => element.into(),
            };
            found.push((entity[1].into(), whole));
        }
    }
    found
}

#[derive(Debug, PartialEq)]
struct Binding {
    parameters: Vec<(String, String)>,
    result: String,
}

/// The bound functions, by C name.
fn bindings() -> BTreeMap<String, Binding> {
    let function = pattern(
        r#"(\w+\(\w+)\) function (\w+)\((.*)\) bind\(C(?:, name="(\w+)")?\)((?s).*?)end function"#,
    );
    let specification = specification();
    let mut bindings = BTreeMap::new();
    for found in function.captures_iter(&specification) {
        let types: BTreeMap<_, _> = declarations(&found[5], true).into_iter().collect();
        let parameters = found[3].split(", ").filter(|name| !name.is_empty());
        let binding = Binding {
            parameters: parameters
                .map(|name| (name.into(), types[name].clone()))
                .collect(),
            result: c_type(&found[1]).into(),
        };
        let label = found.get(4).map_or(&found[2], |label| label.as_str());
        assert!(bindings.insert(label.into(), binding).is_none(), "{label}");
    }
    bindings
}

#[test]
fn functions_match() {
    let mut bindings = bindings();
    for (name, function) in header().functions {
        let parameters = function.parameters.iter();
        let expected = Binding {
            parameters: parameters
                .map(|(name, rust)| (name.to_string(), simplified(rust)))
                .collect(),
            // A C string comes back as a type(c_ptr).
            result: simplified(&function.result).replace("*8", "*c_void"),
        };
        assert_eq!(bindings.remove(&name), Some(expected), "{name}");
    }
    assert_eq!(bindings, BTreeMap::new(), "not in the header");
}

#[test]
fn constants_match() {
    let constants: BTreeMap<String, i64> = pattern(r"parameter :: (COPRESENT_\w+) = (-?\d+)")
        .captures_iter(&specification())
        .map(|found| (found[1].into(), found[2].parse().expect("a number")))
        .collect();
    assert_eq!(constants, header().constants);
}

#[test]
fn types_match() {
    let specification = specification();
    for (name, layout) in header().structs {
        let definition = pattern(&format!(r"(?s)type, bind\(C\) :: {name}\n(.*?)end type"));
        let components = &definition.captures(&specification).expect(&name)[1];
        let expected: Vec<_> = layout
            .fields
            .iter()
            .map(|field| {
                let c_type = simplified(&field.type_text).replace("*8", "*c_void");
                (field.name.to_string(), c_type)
            })
            .collect();
        assert_eq!(declarations(components, false), expected, "{name}");
    }
}
