//! The link of a program or a shared library with objects of both compilers.
//!
//! clang links LLVM's objects into one, which registers their kernels. GCC links that with the
//! rest. So the result is one file, and either half may call the other.

mod inputs;
mod llvm_half;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::inputs::{Contents, Holder, Member};
use super::build::{Build, joined};
use super::line::{Argument, CommandLine, Language};
use crate::toolchain::gcc::LIBGOMP_FIRST;

pub fn takes_llvm_objects(line: &CommandLine) -> bool {
    // A partial link keeps the device code for the last one.
    !line.has("-r")
        && inputs::spell_out(line)
            .is_ok_and(|line| inputs::holders(&line).iter().any(Holder::has_host_code))
}

/// `line` has objects in the place of its sources. `moved` are those that LLVM has just compiled.
pub fn link(build: &Build, line: CommandLine, moved: &[(PathBuf, Option<Language>)]) -> Result<()> {
    let mut gcc = build.gcc(build.driver)?;
    if line.has("-r") || (moved.is_empty() && !takes_llvm_objects(&line)) {
        return build.run(gcc.args(line.words()));
    }
    ensure!(
        !line.has("-static") && !line.has("-static-pie"),
        "-static cannot link LLVM's kernels, since libomptarget is only a shared library"
    );
    let line = inputs::spell_out(&line)?;
    let (objects, words) = separate(build, &line, moved)?;
    if objects.is_empty() {
        return build.run(gcc.args(line.words()));
    }
    let has_fortran = (moved.iter()).any(|(_, language)| *language == Some(Language::Fortran));
    // Ahead of the user's archives, which then supply what it calls.
    gcc.args(llvm_half::link(build, &objects, has_fortran)?);
    gcc.arg(LIBGOMP_FIRST).args(words);
    build.run(gcc.args(runtime_flags(build)?))
}

/// Parts the link's files into LLVM's objects, and the words for GCC without them.
fn separate(
    build: &Build,
    line: &CommandLine,
    moved: &[(PathBuf, Option<Language>)],
) -> Result<(Vec<PathBuf>, Vec<OsString>)> {
    let holders = inputs::holders(line);
    let has_archive = holders
        .iter()
        .any(|holder| matches!(holder.contents, Contents::Archive(_)));
    let taken = has_archive
        .then(|| taken_members(build, line))
        .transpose()?;
    let (mut objects, mut words) = (Vec::new(), Vec::new());
    let (mut seen, mut is_whole) = (BTreeSet::new(), false);
    for (position, argument) in line.arguments.iter().enumerate() {
        let holder = holders.iter().find(|holder| holder.position == position);
        match (
            argument,
            holder.map(|holder| (&holder.path, &holder.contents)),
        ) {
            // Under --show these do not exist.
            (Argument::Input(input), _) if moved.iter().any(|(file, _)| *file == input.path) => {
                objects.push(input.path.clone());
            }
            (_, Some((path, Contents::Object))) => objects.push(path.clone()),
            (_, Some((path, Contents::DevicePart(data)))) => {
                objects.push(inputs::write_member(&build.new_folder()?, 0, path, data)?);
                words.extend(argument.words());
            }
            (_, Some((archive, Contents::Archive(members)))) => {
                let folder = build.new_folder()?;
                if seen.insert(archive.canonicalize()?) {
                    let taken = taken
                        .as_ref()
                        .and_then(Option::as_ref)
                        .filter(|_| !is_whole);
                    objects.extend(extract(archive, members, taken, &folder)?);
                }
                // Otherwise the linker passes over LLVM's members, whose names are then defined.
                if is_whole {
                    let others = inputs::other_members(archive, &build.new_folder()?)?;
                    words.extend(others.into_iter().map(OsString::from));
                } else {
                    words.extend(argument.words());
                }
            }
            (Argument::Flag(flag), _) if flag.is_for_dependencies() => {}
            _ => words.extend(argument.words()),
        }
        if let Argument::Flag(flag) = argument {
            match flag.value.as_ref().and_then(|value| value.to_str()) {
                Some("--whole-archive" | "-whole-archive") => is_whole = true,
                Some("--no-whole-archive" | "-no-whole-archive" | "--pop-state") => {
                    is_whole = false
                }
                _ => {}
            }
        }
    }
    Ok((objects, words))
}

/// Each with its archive.
type Members = BTreeSet<(PathBuf, OsString)>;

fn extract(
    archive: &Path,
    members: &[Member],
    taken: Option<&Members>,
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let path = archive.canonicalize()?;
    let is_taken = |name: &OsString| {
        // The member of a thin archive may be listed as the file that it is.
        let file = archive
            .with_file_name(name)
            .canonicalize()
            .unwrap_or_default();
        let keys = [(path.clone(), name.clone()), (file, OsString::new())];
        taken.is_none_or(|taken| keys.iter().any(|key| taken.contains(key)))
    };
    let members = members.iter().filter(|member| is_taken(&member.name));
    (members.enumerate())
        .map(|(number, member)| {
            inputs::write_member(folder, number, member.name.as_ref(), &member.data)
        })
        .collect()
}

/// Asks the linker which members it takes, by a trial. `None` if that fails, as the link then will.
fn taken_members(build: &Build, line: &CommandLine) -> Result<Option<Members>> {
    let mut gcc = build.gcc(build.driver)?;
    for argument in &line.arguments {
        match argument {
            Argument::Flag(flag) if flag.name == "-o" || flag.name.starts_with("-foffload") => {}
            _ => drop(gcc.args(argument.words())),
        }
    }
    gcc.args([
        "-foffload=disable",
        "-Wl,-t,-t,--unresolved-symbols=ignore-all",
        "-o",
    ]);
    let output = build.ask(gcc.arg(build.scratch()?.join("trial")))?;
    let listing = String::from_utf8_lossy(&output.stdout);
    let members = listing.lines().filter_map(|line| {
        // GNU ld writes `(archive)member`, and the others `archive(member)`.
        let gnu = || line.strip_prefix('(')?.rsplit_once(')');
        let other = || line.strip_suffix(')')?.rsplit_once('(');
        let (file, member) = gnu().or_else(other).unwrap_or((line, ""));
        Some((Path::new(file).canonicalize().ok()?, member.into()))
    });
    Ok(output.status.success().then(|| members.collect()))
}

fn runtime_flags(build: &Build) -> Result<Vec<OsString>> {
    let llvm = build.llvm()?;
    let mut folders = llvm.runtime_dirs()?;
    // That file is libomp, so the real one's folder must come first.
    if folders
        .iter()
        .any(|folder| folder.join("libgomp.so.1").exists())
    {
        let libgomp = build.gcc_file("libgomp.so")?.canonicalize().ok();
        folders.splice(
            0..0,
            libgomp.and_then(|file| Some(file.parent()?.to_owned())),
        );
    }
    let mut flags = vec!["-Wl,--push-state,--no-as-needed".into()];
    flags.extend(llvm.runtimes()?.map(OsString::from));
    flags.extend(["-Wl,--pop-state", "-lm", "-ldl"].map(OsString::from));
    for folder in folders {
        flags.extend(["-Xlinker".into(), joined("-rpath=", folder)]);
    }
    Ok(flags)
}
