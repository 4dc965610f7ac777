//! The header, the version script, the built library and the committed list agree.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use copresent_ffi_tests::{files, header, pattern, read};

/// Exported for the library's own shims, and free to change.
fn is_private(symbol: &str) -> bool {
    symbol.starts_with("copresent_auto_") || symbol.starts_with("copresent_check_")
}

/// The public symbols of the version script, with their versions.
fn scripted_symbols() -> BTreeMap<String, String> {
    let script = read("src/ffi/copresent.map");
    let symbol = pattern(r"(copresent_[\w*]+);");
    let mut symbols = BTreeMap::new();
    for node in pattern(r"([\w.]+) \{([^}]*)\}").captures_iter(&script) {
        for found in symbol.captures_iter(&node[2]) {
            symbols.insert(found[1].to_string(), node[1].to_string());
        }
    }
    symbols.retain(|name, _| !is_private(name));
    symbols
}

#[test]
fn version_script_names_the_functions_of_the_header() {
    let declared: Vec<_> = header().functions.into_keys().collect();
    assert_eq!(scripted_symbols().into_keys().collect::<Vec<_>>(), declared);
}

#[test]
fn library_exports_the_version_script_and_nothing_else() {
    let Some(prefix) = env::var_os("COPRESENT_PREFIX") else {
        let reason = "COPRESENT_PREFIX does not name an installed tree";
        assert_ne!(env::var("CI").as_deref(), Ok("true"), "{reason}");
        eprintln!("skipped: {reason}");
        return;
    };
    let listing = Command::new("nm")
        .args(["--dynamic", "--defined-only"])
        .arg(Path::new(&prefix).join("lib/libcopresent.so"))
        .output()
        .expect("nm runs");
    assert!(listing.status.success(), "{listing:?}");

    // Type A is the name of a version.
    let mut exported: BTreeMap<String, String> = pattern(r"(?m) [^A] (\w+)@*(.*)$")
        .captures_iter(&String::from_utf8_lossy(&listing.stdout))
        .map(|found| (found[1].into(), found[2].into()))
        .collect();
    assert!(exported.values().all(|version| !version.is_empty()));
    exported.retain(|name, _| !is_private(name));
    assert_eq!(exported, scripted_symbols());
}

fn abi_listing() -> Result<String, std::fmt::Error> {
    let header = header();
    let versions = scripted_symbols();
    let mut text = String::new();
    for (name, value) in &header.constants {
        writeln!(text, "{name} = {value}")?;
    }
    for (name, layout) in &header.structs {
        writeln!(text, "\n{name}: {} bytes", layout.size)?;
        for field in &layout.fields {
            writeln!(
                text,
                "{:7} {}: {}",
                field.offset, field.name, field.type_text
            )?;
        }
    }
    writeln!(text)?;
    for (name, function) in &header.functions {
        let types: Vec<_> = function.parameters.iter().map(|(_, t)| &**t).collect();
        let (version, types) = (&versions[name], types.join(", "));
        writeln!(text, "{name}@{version}({types}) -> {}", function.result)?;
    }
    // Whether char is signed depends on the processor.
    Ok(pattern(r"\b[iu]8\b").replace_all(&text, "c_char").into())
}

#[test]
fn abi_is_the_committed_one() {
    let current = abi_listing().expect("writes to a string");
    let saved = Path::new(env!("CARGO_TARGET_TMPDIR")).join("abi.txt");
    std::fs::write(&saved, &current).expect("the target folder is writable");
    assert!(
        current == read("ffi-tests/abi.txt"),
        "the ABI has changed; if that only adds to it, copy {} over ffi-tests/abi.txt",
        saved.display()
    );
}

/// The lines of a listing, with each field under its struct's name. A struct's size may grow.
fn promises(listing: &str) -> BTreeSet<String> {
    let mut owner = "";
    let mut promises = BTreeSet::new();
    for line in listing.lines() {
        match line.split_once(':') {
            Some((name, _)) if line.ends_with(" bytes") => owner = name,
            _ if line.starts_with(' ') => drop(promises.insert(format!("{owner}{line}"))),
            _ => drop(promises.insert(line.to_string())),
        }
    }
    promises
}

#[test]
fn abi_has_all_that_was_released() {
    let current = promises(&abi_listing().expect("writes to a string"));
    let releases = files("tests/compat", &["/abi.txt"]);
    assert!(!releases.is_empty());
    for release in releases {
        let released = promises(&read(&release));
        let lost: Vec<_> = released.difference(&current).collect();
        assert!(lost.is_empty(), "{release} has {lost:#?}");
    }
}
