//! Each folder and crate imports only what the table in CONTRIBUTING.md allows.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use copresent_ffi_tests::{files, read, root};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

/// The folders of `src/`. Each may import those before it, except as `APART` says.
const LAYERS: [&str; 9] = [
    "sys",
    "device",
    "runtime",
    "mapping",
    "exec",
    "tools",
    "interpose",
    "ffi",
    "init",
];
const APART: [(&str, &str); 2] = [("interpose", "tools"), ("ffi", "interpose")];

/// Identifiers that only some layers may name.
const RESERVED: [(&str, &[&str]); 3] = [
    ("no_mangle", &["interpose", "ffi", "init"]),
    ("export_name", &["interpose", "ffi", "init"]),
    ("Turn", &["mapping", "exec"]),
];

/// Each package, and those of ours that it may depend on, without the common prefix.
const CRATES: [(&str, &[&str]); 9] = [
    ("table", &[]),
    ("abi", &["table"]),
    ("abi-fuzz", &["abi", "table"]),
    ("formats", &[]),
    ("setup", &[]),
    ("cpu-device", &["setup", "abi"]),
    ("cli", &["setup", "formats", "abi"]),
    ("copresent", &["table", "abi", "formats", "setup"]),
    ("ffi-tests", &["copresent", "setup"]),
];

type ModulePath = Vec<String>;

/// What one file names, inside macros and attributes too.
#[derive(Default)]
struct Mentions {
    /// From the crate's root.
    paths: Vec<ModulePath>,
    identifiers: BTreeSet<String>,
}

impl Mentions {
    fn scan(&mut self, code: TokenStream, module: &[String]) {
        let tokens: Vec<_> = code.into_iter().collect();
        for (position, token) in tokens.iter().enumerate() {
            let before = &tokens[..position];
            match token {
                TokenTree::Group(group) => match before {
                    [.., TokenTree::Ident(keyword), name] if keyword == "mod" => {
                        self.scan(group.stream(), &[module, &[name.to_string()]].concat());
                    }
                    _ => self.scan(group.stream(), module),
                },
                TokenTree::Ident(name) => {
                    let starts_path = (name == "crate" || name == "super")
                        && after_separator(&tokens[position + 1..]).is_some()
                        && !matches!(before, [.., TokenTree::Ident(outer), _, _] if outer == "super");
                    if starts_path {
                        self.follow(&tokens[position..], module.to_vec());
                    }
                    self.identifiers.insert(name.to_string());
                }
                _ => {}
            }
        }
    }

    /// Records the path, or the tree of paths, at the start of `tokens`.
    fn follow(&mut self, tokens: &[TokenTree], mut path: ModulePath) {
        match tokens.first() {
            Some(TokenTree::Ident(name)) => {
                match &*name.to_string() {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    "self" => {}
                    other => path.push(other.into()),
                }
                match after_separator(&tokens[1..]) {
                    Some(rest) => self.follow(rest, path),
                    None => self.paths.push(path),
                }
            }
            Some(TokenTree::Group(tree)) if tree.delimiter() == Delimiter::Brace => {
                let branches: Vec<_> = tree.stream().into_iter().collect();
                for branch in branches.split(|token| is_mark(token, ',')) {
                    self.follow(branch, path.clone());
                }
            }
            Some(_) => self.paths.push(path),
            None => {}
        }
    }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}

fn after_separator(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (separator, rest) = tokens.split_at_checked(2)?;
    let is_separator = separator.iter().all(|token| is_mark(token, ':'));
    is_separator.then_some(rest)
}

fn rank(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|&known| known == layer)
}

fn may_import(layer: &str, other: &str) -> bool {
    rank(other).is_some() && rank(other) <= rank(layer) && !APART.contains(&(layer, other))
}

/// The tool that a path lies in. `output` and `findings` are none, but what tools speak through.
fn tool_of(path: &[String]) -> Option<&str> {
    let [layer, name, ..] = path else { return None };
    (layer == "tools" && name != "output" && name != "findings").then_some(name)
}

fn faults_of(file: &str, source: &str) -> BTreeSet<String> {
    let stem = Path::new(file).with_extension("");
    let names = stem.iter().skip(1).map(|name| name.display().to_string());
    let module: ModulePath = names.filter(|name| name != "mod").collect();
    let layer = &*module[0];
    if rank(layer).is_none() {
        return [format!("{file} is in no layer")].into();
    }

    let mut mentions = Mentions::default();
    let code = syn::parse_file(source).unwrap_or_else(|error| panic!("{file}: {error}"));
    mentions.scan(code.into_token_stream(), &module);

    let mut faults = BTreeSet::new();
    for path in &mentions.paths {
        let other = path.first().map_or("the whole crate", String::as_str);
        if !may_import(layer, other) {
            faults.insert(format!("{file} imports {other}"));
        }
        let is_below_tools = layer == "tools" && module.len() > 1;
        if let Some(tool) = tool_of(path).filter(|&tool| is_below_tools && tool != module[1]) {
            faults.insert(format!("{file} imports the tool {tool}"));
        }
    }
    for (name, layers) in RESERVED {
        if mentions.identifiers.contains(name) && !layers.contains(&layer) {
            faults.insert(format!("{file} names {name}"));
        }
    }
    faults
}

#[test]
fn folders_import_only_their_layers() {
    let sources = files("src", &["rs"]);
    let layered = sources.iter().filter(|&file| file != "src/lib.rs");
    let faults: BTreeSet<_> = layered
        .flat_map(|file| faults_of(file, &read(file)))
        .collect();
    assert!(faults.is_empty(), "against the layers: {faults:#?}");
}

#[test]
fn crates_depend_only_on_their_layers() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(root())
        .output()
        .expect("cargo runs");
    assert!(output.status.success(), "{output:?}");
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let name_of = |item: &serde_json::Value| {
        let name = item["name"].as_str().unwrap();
        name.trim_start_matches("copresent-").to_string()
    };

    for package in metadata["packages"].as_array().unwrap() {
        let name = name_of(package);
        let Some((_, allowed)) = CRATES.iter().find(|(known, _)| *known == name) else {
            panic!("the crate {name} is in no layer");
        };
        let dependencies = package["dependencies"].as_array().unwrap().iter();
        for other in dependencies.filter(|d| d["path"].is_string()).map(name_of) {
            assert!(
                other == name || allowed.contains(&&*other),
                "{name} depends on {other}"
            );
        }
    }
}

#[test]
fn each_way_to_write_a_fault_is_found() {
    let pool = "src/device/pool.rs";
    for (file, code, fault) in [
        (pool, "use crate::mapping::Flags;", "imports mapping"),
        (pool, "use crate::{sys::{a, b}, exec};", "imports exec"),
        (pool, "use super::super::tools;", "imports tools"),
        (pool, "use super::{super::ffi, a};", "imports ffi"),
        (pool, "use crate::*;", "imports the whole crate"),
        (pool, "fn f(a: crate::exec::A) {}", "imports exec"),
        (pool, "fn f() { m!(1, crate::ffi::g()) }", "imports ffi"),
        (
            pool,
            "macro_rules! m { () => { $crate::init::g() } }",
            "imports init",
        ),
        (pool, "#[unsafe(no_mangle)] fn f() {}", "names no_mangle"),
        ("src/device/mod.rs", "use super::exec;", "imports exec"),
        (
            "src/ffi/copy.rs",
            "use crate::interpose;",
            "imports interpose",
        ),
        ("src/ffi/copy.rs", "use crate::mapping::Turn;", "names Turn"),
        ("src/interpose/mod.rs", "use crate::tools;", "imports tools"),
        (
            "src/tools/check/mod.rs",
            "use super::trace::A;",
            "imports the tool trace",
        ),
        ("src/extra.rs", "", "is in no layer"),
    ] {
        assert_eq!(faults_of(file, code), [format!("{file} {fault}")].into());
    }

    let sound = r#"
        // crate::ffi
        pub(crate) const TEXT: &str = "crate::ffi";
        use crate::{sys, device::Backend};
        mod tests { use super::super::event; }"#;
    assert_eq!(faults_of(pool, sound), [].into());
    let shared = "use crate::tools::output;";
    assert_eq!(faults_of("src/tools/trace/mod.rs", shared), [].into());
}
