//! `copresent run`: sets up the environment, then becomes the program.

mod device;
mod environment;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Error, Result, bail, ensure};
use copresent_setup::{RUN_START, Settings, expand_file_name, say};

use self::device::Device;
use self::environment::Environment;
use crate::device::DeviceFlag;
use crate::inspect::{self, Process};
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

    /// Look for mapping faults, and fail if there are any [env: COPRESENT_CHECK]
    #[arg(long)]
    check: bool,

    /// Print what was moved, at exit [env: COPRESENT_SUMMARY]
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
}

impl Arguments {
    /// The variables' settings, overridden by the flags.
    fn settings(&self) -> Result<Settings> {
        let variables = Settings::from_env().map_err(Error::msg)?;
        Ok(Settings {
            device: self.device.requested(&variables),
            no_auto: self.no_auto || variables.no_auto,
            check: self.check || variables.check,
            summary: self.summary || variables.summary,
            report: self.report.clone().or(variables.report),
            trace: self.trace.clone().or(variables.trace),
            ..variables
        })
    }
}

/// Returns only if the program cannot be started.
pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let settings = arguments.settings()?;
    let installation = Installation::find()?;
    let device = Device::choose(settings.device)?;

    let mut environment = Environment::default();
    device.select(&mut environment);
    device.select_number(arguments.device_num, &mut environment)?;
    export(&settings, &mut environment)?;
    for library in preloads(&settings) {
        environment.preload(&installation.library(library)?)?;
    }
    environment.search_first(&installation.plugin_dir(device.kind)?)?;

    let (program, rest) = arguments.command.split_first().context("no program")?;
    // What cannot be examined, such as a script, runs as it is.
    if let Some(process) = which::which(program)
        .ok()
        .and_then(|path| Process::of(&path).ok())
    {
        prepare_for(&process, &device, &mut environment)?;
    }
    let error = Command::new(program).args(rest).envs(environment).exec();
    say(format_args!(
        "error: cannot run {}: {error}",
        program.display()
    ));
    Ok(ExitCode::from(match error.kind() {
        ErrorKind::NotFound => NOT_FOUND,
        _ => CANNOT_EXECUTE,
    }))
}

/// Warns of link faults, and fails if GCC's code could not reach the device.
fn prepare_for(process: &Process, device: &Device, environment: &mut Environment) -> Result<()> {
    for fault in inspect::link_faults(process, device.kind) {
        say(format_args!("warning: {fault}"));
    }
    if device.serves_openacc()
        && let Some(fault) = inspect::plugin_fault(process, device.kind)
    {
        bail!("{fault}");
    }
    // AddressSanitizer would refuse to start behind a preloaded library.
    let mut needed = process.program().needed.iter();
    if needed.any(|name| name.as_bytes().starts_with(b"libasan.")) {
        environment.prepend("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
    }
    Ok(())
}

/// Each goes in front of those before it.
fn preloads(settings: &Settings) -> impl Iterator<Item = &'static str> {
    let writes_files = settings.report.is_some() || settings.trace.is_some();
    let observes = writes_files || settings.summary || settings.check;
    let table = match settings.no_auto {
        false => Some(AUTO_LIBRARY),
        true => observes.then_some(LIBRARY),
    };
    table
        .into_iter()
        .chain(settings.check.then_some(CHECK_LIBRARY))
}

fn export(settings: &Settings, environment: &mut Environment) -> Result<()> {
    for (name, is_on) in [
        ("COPRESENT_NO_AUTO", settings.no_auto),
        ("COPRESENT_CHECK", settings.check),
        ("COPRESENT_SUMMARY", settings.summary),
    ] {
        if is_on {
            environment.set(name, "1");
        }
    }
    for (name, what, pattern) in [
        ("COPRESENT_REPORT", "report", &settings.report),
        ("COPRESENT_TRACE", "trace", &settings.trace),
    ] {
        if let Some(pattern) = pattern {
            let absolute = output_pattern(pattern)
                .with_context(|| format!("cannot write the {what} to {}", pattern.display()))?;
            environment.set(name, absolute);
            environment.set(RUN_START, UNIX_EPOCH.elapsed()?.as_micros().to_string());
        }
    }
    Ok(())
}

/// Makes a file name absolute, since the program may change its folder. The file is written at
/// exit, so a name that cannot work is refused now, before hours of work.
fn output_pattern(pattern: &Path) -> Result<PathBuf> {
    let absolute = if pattern.is_absolute() {
        pattern.to_owned()
    } else {
        escape_percent(&std::env::current_dir()?).join(pattern)
    };
    let file = expand_file_name(&absolute);
    let names_folder = file.is_dir() || file.as_os_str().as_bytes().ends_with(b"/");
    ensure!(!names_folder, "that names a folder");
    let folder = file.parent().unwrap_or(&file);
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    Ok(absolute)
}

fn escape_percent(path: &Path) -> PathBuf {
    let pieces: Vec<_> = path
        .as_os_str()
        .as_bytes()
        .split(|&byte| byte == b'%')
        .collect();
    OsString::from_vec(pieces.join(&b"%%"[..])).into()
}
