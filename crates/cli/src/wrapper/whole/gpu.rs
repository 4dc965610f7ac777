//! Makes `program.cubin` of a whole program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::link::{Steps, optimise};
use super::loose_calls;
use super::module::Module;
use crate::toolchain::Target;

const KERNEL: &str = "copresent_program";

pub struct Image {
    /// Whether it has recursion or calls through pointers, so that CUDA cannot size its stack.
    pub has_unknown_depth: bool,
}

/// ptxas, and CUDA's mathematical functions.
fn cuda_tools(steps: &Steps) -> Result<[PathBuf; 2]> {
    let ptxas = steps.0.llvm()?.ptxas()?;
    let tree = ptxas.ancestors().nth(2).unwrap_or(&ptxas);
    let folders = ["nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"].into_iter();
    let libdevice = folders
        .map(|it| tree.join(it).join("libdevice.10.bc"))
        .find(|it| it.is_file());
    let missing = || {
        format!(
            "{} has no libdevice; set COPRESENT_CUDA_PATH",
            tree.display()
        )
    };
    Ok([ptxas.clone(), libdevice.with_context(missing)?])
}

/// The messages of a step that has succeeded. A failure gives only the line that has its cause.
fn quietly(steps: &Steps, name: &str, command: &mut Command) -> Result<(PathBuf, String)> {
    let (made, messages) = steps.0.holding_messages(|| steps.make(name, command));
    match (
        made,
        messages
            .lines()
            .find(|it| it.contains("error") || it.contains("ERROR")),
    ) {
        (Err(_), Some(cause)) => bail!("the program has something that a GPU cannot run: {cause}"),
        (Err(cause), None) => bail!("{cause}: {messages}"),
        (Ok(path), _) => Ok((path, messages)),
    }
}

/// Returns the bitcode that `opt` makes.
fn run_passes(steps: &Steps, name: &str, module: &Module, flags: &[&str]) -> Result<PathBuf> {
    let mut opt = Command::new(steps.0.llvm()?.tool("opt")?);
    opt.args(flags)
        .arg(steps.write(&format!("not-{name}.ll"), module)?);
    Ok(quietly(steps, &format!("{name}.bc"), &mut opt)?.0)
}

pub fn compile(steps: &Steps, mut whole: Module, target: Target) -> Result<Image> {
    let is_recent = matches!(
        target,
        Target::Gpu {
            capability: 70..,
            ..
        }
    );
    ensure!(
        is_recent,
        "{target} is too old for a whole program, which needs sm_70"
    );
    let [ptxas, libdevice] = cuda_tools(steps)?;
    if whole.has_computed_goto() {
        // LLVM makes it a switch for a processor that must not jump through a pointer.
        whole.forget_processor();
        let flags = [
            "-passes=indirectbr-expand",
            "-mtriple=x86_64",
            "-mattr=+retpoline-indirect-branches",
        ];
        let switched = run_passes(steps, "switched", &whole, &flags)?;
        whole = steps.read("switched.ll", &switched, &[])?;
    }
    whole.close(&[KERNEL]);
    whole.move_to_gpu(KERNEL);

    let for_gpu = format!("--target=nvptx64-nvidia-cuda -march={target} -ffp-contract=off");
    let for_gpu = for_gpu.split(' ').map(OsString::from);
    let maths = [
        "-Xclang".into(),
        "-mlink-builtin-bitcode".into(),
        "-Xclang".into(),
        libdevice.into(),
    ];
    let mut optimised = optimise(
        steps,
        &whole,
        for_gpu.clone().chain(maths).collect(),
        |_| false,
    )?;
    loose_calls::make_indirect(&mut optimised.0);
    optimised.ask_for_second_stack();

    let flags = [
        "-strip-debug",
        "-passes=function(safe-stack),forceattrs",
        "-safestack-use-pointer-address",
        // The code generator would otherwise run the pass again.
        "-force-remove-attribute=safestack",
    ];
    let stacked = run_passes(steps, "stacked", &optimised, &flags)?;

    let mut clang = steps.clang()?;
    clang
        .args(for_gpu)
        .args(["-S", "-O2", "-Xclang", "-disable-llvm-passes"]);
    // A fused multiply-add would round otherwise than the host.
    let (ptx, _) = quietly(
        steps,
        "program.ptx",
        clang.args(["-mllvm", "-nvptx-fma-level=0"]).arg(stacked),
    )?;
    let mut ptxas = Command::new(ptxas);
    let (_, messages) = quietly(
        steps,
        "program.cubin",
        ptxas.arg(format!("-arch={target}")).arg(ptx),
    )?;
    Ok(Image {
        has_unknown_depth: messages.contains("cannot be statically determined"),
    })
}
