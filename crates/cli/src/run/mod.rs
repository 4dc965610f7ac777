//! `copresent run`: sets up the environment, then becomes the program.

mod checks;
mod device;
mod environment;
mod inheritance;
mod outputs;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use copresent_setup::{
    Check, DeviceKind, RUN_START, Settings, Variable, WARNED, output_file, printable, say,
    unix_microseconds, warn_of_unknown_variables,
};

use self::device::Device;
use self::environment::{Environment, inherited};
use crate::device::DeviceFlag;
use crate::inspect::{self, Fault, Process};
use crate::install::{AUTO_LIBRARY, CHECK_LIBRARY, Installation, LIBRARY};

// The statuses of `env` and `timeout`.
pub const SETUP_FAILED: u8 = 125;
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
#[command(after_help = "In a file name, %r is the MPI rank, %p the process id, and %% a %.")]
pub struct Arguments {
    #[command(flatten)]
    device: DeviceFlag,

    /// Which device of that kind [default: by local MPI rank] [env: COPRESENT_DEVICE_NUM]
    #[arg(long, value_name = "N")]
    device_num: Option<usize>,

    /// Set up the device, but interpose nothing [env: COPRESENT_NO_AUTO]
    #[arg(long)]
    no_auto: bool,

    /// Leave LLVM's directives to libomptarget, and bridge its table [env: COPRESENT_BRIDGE_LLVM]
    #[arg(long, conflicts_with = "no_auto")]
    bridge_llvm: bool,

    /// Print what was moved and where the time went, at exit [env: COPRESENT_SUMMARY]
    #[arg(long)]
    summary: bool,

    /// Write transfers and allocations as JSON [env: COPRESENT_REPORT]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Write a timeline that Perfetto opens [env: COPRESENT_TRACE]
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    checks: checks::Flags,
}

impl Arguments {
    /// The variables' settings, overridden by the flags.
    fn settings(&self) -> Result<Settings> {
        let variables = Settings::from_env_and(&self.checks.given())?;
        let file = |flag, value: &Option<PathBuf>, variable| match value {
            Some(value) => output_file(flag, value.as_os_str()),
            None => Ok(variable),
        };
        Ok(Settings {
            device: self.device.requested(&variables),
            no_auto: self.no_auto || variables.no_auto,
            bridge_llvm: self.bridge_llvm || variables.bridge_llvm,
            summary: self.summary || variables.summary,
            report: file("--report", &self.report, variables.report)?,
            trace: file("--trace", &self.trace, variables.trace)?,
            ..variables
        })
    }
}

/// Returns only if the program cannot be started.
pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut environment = Environment::default();
    if let Some(names) = warn_of_unknown_variables() {
        environment.set(WARNED, names);
    }
    let settings = arguments.settings()?;
    outputs::prepare(&settings)?;
    let installation = Installation::find()?;
    let mut device = Device::choose(checks::device(&settings)?)?;
    let (program, rest) = arguments.command.split_first().context("no program")?;
    // What cannot be examined, such as a script, runs as it is.
    let process = (which::which(program).ok()).and_then(|path| Process::of(&path).ok());
    if let Some(process) = &process {
        device.fit(process, &mut environment);
    }

    device.select(&mut environment);
    device.select_number(arguments.device_num, &mut environment)?;
    export(&settings, &mut environment)?;
    arguments.checks.export(&settings, &mut environment)?;
    for library in preloads(&settings, device.kind) {
        environment.preload(&installation.library(library)?)?;
    }
    // An outer `run` may have set up the other kind of device.
    for kind in [DeviceKind::Cpu, DeviceKind::Cuda] {
        if let Ok(folder) = installation.plugin_dir(kind) {
            environment.stop_searching(&folder);
        }
    }
    environment.search_first(&installation.plugin_dir(device.kind)?)?;

    if let Some(process) = &process
        && let Err(fault) = prepare_for(process, &device, &mut environment)
    {
        say(format_args!("error: {fault}"));
        return Ok(ExitCode::from(SETUP_FAILED));
    }
    let mut command = Command::new(program);
    environment.apply_to(command.args(rest));
    // SAFETY: `exec` does not fork, so the closure runs in this process as it is.
    unsafe { command.pre_exec(inheritance::restore) };
    let error = command.exec();
    say(format_args!(
        "error: cannot run {}: {error}",
        printable(&program.to_string_lossy())
    ));
    Ok(ExitCode::from(match error.kind() {
        ErrorKind::NotFound => NOT_FOUND,
        _ => CANNOT_EXECUTE,
    }))
}

/// Warns of link faults, and fails if GCC's code could not reach the device.
fn prepare_for(
    process: &Process,
    device: &Device,
    environment: &mut Environment,
) -> Result<(), Fault> {
    for fault in inspect::link_faults(process, device.kind) {
        say(format_args!("warning: {fault}"));
    }
    if device.serves_openacc()
        && let Some(fault) = inspect::plugin_fault(process, device.kind)
    {
        return Err(fault);
    }
    // AddressSanitizer would refuse to start behind a preloaded library.
    let mut needed = process.program().needed.iter();
    if needed.any(|name| name.as_bytes().starts_with(b"libasan.")) {
        environment.prepend("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
    }
    Ok(())
}

/// Each goes in front of those before it.
fn preloads(settings: &Settings, device: DeviceKind) -> impl Iterator<Item = &'static str> {
    let has_fast_paths = device == DeviceKind::Cuda && !settings.no_auto && !settings.no_fast_paths;
    let must_hear_of_free = settings.check != Check::Off || has_fast_paths;
    let table = match settings.no_auto {
        false => Some(AUTO_LIBRARY),
        true => settings.has_results().then_some(LIBRARY),
    };
    table
        .into_iter()
        .chain(must_hear_of_free.then_some(CHECK_LIBRARY))
}

fn export(settings: &Settings, environment: &mut Environment) -> Result<()> {
    for (variable, is_on) in [
        (Variable::NoAuto, settings.no_auto),
        (Variable::BridgeLlvm, settings.bridge_llvm),
        (Variable::Summary, settings.summary),
    ] {
        if is_on {
            environment.set(variable.name(), "1");
        }
    }
    for (variable, what, pattern) in [
        (Variable::Report, "report", &settings.report),
        (Variable::Trace, "trace", &settings.trace),
    ] {
        if let Some(pattern) = pattern {
            let absolute = outputs::absolute_pattern(pattern)
                .with_context(|| format!("cannot write the {what} to {}", pattern.display()))?;
            environment.set(variable.name(), absolute);
            environment.set(RUN_START, unix_microseconds().to_string());
        } else if inherited(variable.name()).is_some() {
            // The flag may have switched off what the variable asks for.
            environment.set(variable.name(), "0");
        }
    }
    Ok(())
}
