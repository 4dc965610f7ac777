//! LLVM's device code for the routines of an object that GCC compiled, carried inside that object.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectSection};

use super::build::{Build, joined};
use crate::inspect::map;

/// Holds a whole object, which has nothing but device code. Linkers leave it out.
const SECTION: &str = ".copresent.device";

/// Removes the host's code from an object of LLVM's.
pub fn keep_only(build: &Build, object: &Path) -> Result<()> {
    if !build.show {
        let data = map(object)?;
        let file = ElfFile64::<NativeEndian>::parse(&*data)?;
        // Each entry ties a global's device copy to the host's code that is about to go.
        let has_entries = file.sections().any(|section| {
            section.size() > 0 && section.name().is_ok_and(|name| name.ends_with("_entries"))
        });
        ensure!(
            !has_entries,
            "it declares variables for the device; give its routines a file of their own"
        );
    }
    let mut objcopy = Command::new("objcopy");
    objcopy.args([
        "--strip-all",
        "--only-section=.llvm.offloading",
        "--only-section=.note.GNU-stack",
    ]);
    build.run(objcopy.arg(object))
}

pub fn attach(build: &Build, part: &Path, object: &Path) -> Result<()> {
    let mut objcopy = Command::new("objcopy");
    objcopy.arg(joined(&format!("--add-section={SECTION}="), part));
    objcopy.arg(format!(
        "--set-section-flags={SECTION}=contents,readonly,exclude"
    ));
    build.run(objcopy.arg(object))
}

/// The object that [`attach`] has put into `object`.
pub fn of(object: &[u8]) -> Option<&[u8]> {
    let file = ElfFile64::<NativeEndian>::parse(object).ok()?;
    file.section_by_name(SECTION)?.data().ok()
}
