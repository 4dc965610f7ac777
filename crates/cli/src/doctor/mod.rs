//! `copresent doctor`: describes the machine, or finds the faults in how a program was linked.

mod compilers;
mod machine;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use copresent_setup::{DeviceKind, Settings, printable, warn_of_unknown_variables};

use crate::device::{self, DeviceFlag};
use crate::inspect::{self, Fault, Object, Process, Producers};

pub const CANNOT_EXAMINE: u8 = 2;

/// No fault, since nothing shows whether the object declares any.
const NO_GNU_TABLES: &str = "  any global that it declares for the device is absent there: its GCC \
    has no offload target, or --gc-sections removed the list";

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    device: DeviceFlag,

    /// A program or shared library to examine; it is not run
    program: Option<PathBuf>,
}

/// What was found, as titled lists, and what is wrong with it.
#[derive(Default)]
struct Findings {
    sections: Vec<(&'static str, Vec<String>)>,
    faults: Vec<Fault>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    warn_of_unknown_variables();
    let settings = Settings::from_env()?;
    let requested = arguments.device.requested(&settings);
    let device = requested.unwrap_or_else(device::automatic);
    let findings = match &arguments.program {
        Some(program) => examine(program, device)
            .with_context(|| format!("cannot examine {}", program.display()))?,
        None => machine::examine(device)?,
    };
    findings.print(&mut std::io::stdout().lock())?;
    Ok(if findings.faults.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn examine(program: &Path, device: DeviceKind) -> Result<Findings> {
    let on_path = || which::which(program).ok().filter(|_| !program.exists());
    let process = Process::of(&on_path().unwrap_or_else(|| program.to_owned()))?;

    let runtimes = process
        .loaded
        .iter()
        .filter(|loaded| loaded.runtime.is_some());
    let runtimes = runtimes.map(|loaded| machine::describe_runtime(&loaded.object));
    let (mut code, mut faults) = (Vec::new(), inspect::link_faults(&process, device));
    for object in process.code() {
        if let Some(models) = models(object) {
            let producers = Producers::of(object);
            code.push(format!("{}: {models}", object.path.display()));
            code.push(format!("  {}", producers.describe()));
            if device == DeviceKind::Cpu && object.lacks_gnu_tables() {
                code.push(NO_GNU_TABLES.into());
            }
            faults.extend(producers.faults(object));
        }
    }
    let sections = vec![
        ("Device", vec![device.to_string()]),
        ("Code", code),
        ("Runtimes", runtimes.collect()),
    ];
    faults.extend(inspect::compile_faults(&process, device));
    faults.extend(inspect::plugin_fault(&process, device));
    faults.extend(inspect::late_interposer(&process));
    Ok(Findings { sections, faults })
}

fn models(object: &Object) -> Option<String> {
    let models = [
        (object.has_openacc(), "GCC", "OpenACC"),
        (object.has_other_openacc(), "another vendor's", "OpenACC"),
        (object.has_gnu_openmp(), "GCC", "OpenMP"),
        (object.has_llvm_openmp(), object.openmp_vendor(), "OpenMP"),
    ];
    let models: Vec<_> = models
        .iter()
        .filter(|(has, ..)| *has)
        .map(|(_, vendor, model)| format!("{vendor} {model}"))
        .collect();
    (!models.is_empty()).then(|| models.join(", "))
}

impl Findings {
    fn print(&self, output: &mut impl Write) -> std::io::Result<()> {
        for (title, lines) in &self.sections {
            writeln!(output, "{title}")?;
            if lines.is_empty() {
                writeln!(output, "  none")?;
            }
            for line in lines {
                writeln!(output, "  {}", printable(line))?;
            }
        }
        for fault in &self.faults {
            writeln!(output, "\nfault: {fault}")?;
        }
        match self.faults.len() {
            0 => writeln!(output, "\nNo faults found."),
            1 => writeln!(output, "\n1 fault found."),
            count => writeln!(output, "\n{count} faults found."),
        }
    }
}
