//! The library's Rust definitions match the header. An item that is missing does not compile.

use copresent_ffi_tests::{Field, Function, Interface, Layout, header, type_text};

fn library() -> Interface {
    use copresent::ffi as module;
    include!(concat!(env!("OUT_DIR"), "/describe_library.rs"))
}

#[test]
fn constants_match() {
    assert_eq!(library().constants, header().constants);
}

#[test]
fn struct_layouts_match() {
    let library = library();
    for (name, layout) in header().structs {
        assert_eq!(library.structs[&name], layout, "{name}");
    }
}

#[test]
fn signatures_match() {
    let library = library();
    for (name, function) in header().functions {
        assert_eq!(library.functions[&name], function, "{name}");
    }
}
