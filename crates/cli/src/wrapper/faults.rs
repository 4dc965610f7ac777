//! The compilers' known faults: worked around, or else named. docs/wrappers.md lists them.

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use copresent_setup::DeviceKind;

use super::build::{Build, note};
use super::choice;
use super::line::{CommandLine, Input, Stage};
use crate::toolchain::{Target, gcc};

/// What a tool prints, and what the user should know then.
const EXPLANATIONS: &[(&str, &str)] = &[
    (
        "not yet implemented: Composite DISTRIBUTE",
        "this flang cannot compile `teams distribute parallel do`; write `target parallel do`",
    ),
    (
        "not yet implemented: Unhandled directive loop",
        "this flang cannot compile OpenMP's `loop`; write `target parallel do`",
    ),
    (
        "Nowait clause not yet supported",
        "this flang cannot compile `target nowait`; leave the clause out",
    ),
    (
        "Unhandled clause FIRSTPRIVATE in TARGET",
        "this flang cannot compile `firstprivate` here; leave the clause out for a scalar that the \
         kernel only reads",
    ),
    (
        "CYCLE to construct outside of TARGET",
        "this flang takes no `cycle` of a kernel's own loop; put the rest of its body under an `if`",
    ),
    (
        "'hlfir.designate' op using value defined outside the region",
        "flang 22 cannot index a `parameter` array in a kernel; make it a variable",
    ),
    (
        "If clause not yet supported",
        "this flang cannot compile `if` on a kernel; put the kernel in an `if` statement",
    ),
    (
        "Invalid indices for GEP pointer type",
        "flang 19 cannot map an array that has both constant and variable extents, as \
         `a(3, n)` has; give each extent by a variable",
    ),
    (
        "Parsing error near '.gomp_critical_user_",
        "flang 19 cannot compile a reduction for a GPU; leave that kernel in OpenACC, in a file \
         of its own",
    ),
    (
        "Label expected for argument 0 of instruction 'call'",
        "flang 19 cannot compile `nint` in a GPU's kernel; write `int(anint(x))`",
    ),
    (
        "Undefined reference to '_Fortran",
        "a kernel needs a part of flang's runtime that no GPU has, such as that for input and \
         output or for whole arrays; write loops over the elements, and print on the host",
    ),
    ("nvlink error   : Undefined reference", DEVICE_ROUTINE),
    ("clang-linker-wrapper: error", DEVICE_ROUTINE),
];

const DEVICE_ROUTINE: &str = "if a kernel calls a routine of another file, that file must mark it \
    with OpenMP's `declare target`";

/// Runs a step of LLVM's, and explains its failure if that is a known one.
pub fn explaining<T>(build: &Build, step: impl FnOnce() -> Result<T>) -> Result<T> {
    let (result, messages) = build.holding_messages(step);
    explain(result, &messages)
}

fn explain<T>(result: Result<T>, messages: &str) -> Result<T> {
    std::io::stderr().write_all(messages.as_bytes())?;
    let known = EXPLANATIONS
        .iter()
        .find(|(sign, _)| messages.contains(sign));
    if let Some((_, advice)) = known.filter(|_| result.is_err()) {
        note("note", advice);
    }
    result
}

/// Runs `compile`, which takes flang's flags, with those that it needs for a GPU.
pub fn with_flang(
    build: &Build,
    mut flags: Vec<OsString>,
    compile: impl Fn(&[OsString]) -> Result<()>,
) -> Result<()> {
    if build.llvm()?.target == Target::Cpu {
        return explaining(build, || compile(&flags));
    }
    // Unoptimised code keeps tables whose names ptxas cannot read, and constants that no GPU has.
    let level = flags
        .iter()
        .rfind(|flag| flag.as_encoded_bytes().starts_with(b"-O"));
    if level.is_none_or(|level| level == "-O0") {
        flags.push("-O1".into());
    }
    let (result, messages) = build.holding_messages(|| compile(&flags));
    let lacks_an_instruction = [
        "Cannot select",
        "no libcall available",
        "Undefined external symbol",
        "Label expected",
    ];
    if result.is_ok()
        || !lacks_an_instruction
            .iter()
            .any(|sign| messages.contains(sign))
    {
        return explain(result, &messages);
    }
    // Only now, since this makes calls of `sqrt` and `abs` too, which are otherwise instructions.
    flags.extend(["-mllvm", "-math-runtime=precise"].map(OsString::from));
    explaining(build, || compile(&flags))
}

pub fn has_both_models_for_gpu(line: &CommandLine) -> bool {
    let makes_code = matches!(line.stage(), Stage::Object | Stage::Link);
    let is_for_gpu = line.has(gcc::offload_flag(DeviceKind::Cuda));
    line.has_openacc() && line.has_openmp() && makes_code && is_for_gpu
}

/// GCC cannot link a GPU's image from an object that was compiled with both models' flags. So a
/// source with OpenACC, to which `-fopenmp` means nothing, is compiled without it.
pub fn must_lose_openmp(build: &Build, source: &Input) -> bool {
    if !has_both_models_for_gpu(&build.line) || source.language.is_none() {
        return false;
    }
    let found = choice::in_text(build, source).found;
    if found.openacc && found.openmp {
        let name = source.path.display();
        let text = format!(
            "{name} uses both OpenACC and OpenMP, from which GCC cannot link a GPU's image; split \
             the file, or compile it without -fopenmp"
        );
        note("warning", &text);
    }
    found.openacc && !found.openmp
}

/// flang 19 refers to a kind's name that stands in a kernel, as in `0.1_c_double`, and its own
/// modules have no object to define it. Nothing reads it: a scalar constant's value is in the code.
pub fn is_unread_constant(symbol: &str) -> bool {
    let modules = [
        "_QMiso_c_bindingEC",
        "_QMiso_fortran_envEC",
        "_QMiso_fortran_env_implEC",
    ];
    modules.iter().any(|start| symbol.starts_with(start)) && !symbol.ends_with("_kinds")
}
