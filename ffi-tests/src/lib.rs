//! The C interface as data, so that the tests can compare its several definitions.

use std::any::type_name;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

#[allow(dead_code, non_camel_case_types)]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/header.rs"));
}

/// What bindgen reads in the C shims.
pub const SHIM_DECLARATIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/shims.rs"));

pub struct Interface {
    pub constants: BTreeMap<String, i64>,
    pub structs: BTreeMap<String, Layout>,
    pub functions: BTreeMap<String, Function>,
}

#[derive(Debug, PartialEq)]
pub struct Layout {
    pub size: usize,
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    pub offset: usize,
    pub type_text: String,
}

impl Field {
    pub fn new<S, T>(name: &'static str, offset: usize, _select: fn(&S) -> &T) -> Self {
        Self {
            name,
            offset,
            type_text: type_text::<T>(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Function {
    /// The name and the type of each.
    pub parameters: Vec<(&'static str, String)>,
    pub result: String,
}

/// A type's name without module paths, which differ between bindgen's structs and the library's.
pub fn type_text<T>() -> String {
    static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+::"));
    MODULE.replace_all(type_name::<T>(), "").into_owned()
}

/// What bindgen reads in `copresent.h`.
pub fn header() -> Interface {
    use bindings as module;
    include!(concat!(env!("OUT_DIR"), "/describe_header.rs"))
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The root of the repository.
pub fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().expect("the package is in the repository")
}

/// The paths, from the root, of the files below `folder` whose names end in one of `endings`.
pub fn files(folder: &str, endings: &[&str]) -> Vec<String> {
    let top = format!("{}/", root().display());
    let everything = format!("{}{folder}/**/*", glob::Pattern::escape(&top));
    glob::glob(&everything)
        .expect("the pattern is valid")
        .map(|path| path.expect("the tree is readable"))
        .filter(|path| path.is_file())
        .map(|path| path.display().to_string()[top.len()..].to_string())
        .filter(|path| endings.iter().any(|ending| path.ends_with(ending)))
        .collect()
}

/// Reads a file, given its path from the root of the repository.
pub fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
