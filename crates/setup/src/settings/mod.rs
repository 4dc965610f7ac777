//! The `COPRESENT_*` variables.

mod names;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

pub use names::{Variable, WARNED, warn_of_unknown_variables};
pub use values::{BadSetting, output_file};
use values::{ENVIRONMENT, Variables, bytes, bytes_or_off, cpu_devices, device, number};

/// How many CPU devices there are at most: as many as LLVM's host plugin has.
pub const CPU_DEVICES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum DeviceKind {
    Cpu,
    Cuda,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Check {
    #[default]
    Off,
    On,
    Strict,
}

/// What the user has given; the type of the numbers decides the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub relative: Option<f64>,
    pub absolute: Option<f64>,
    pub ulps: Option<u64>,
}

/// A flag of the command, which overrides a variable.
pub struct Flag {
    pub name: &'static str,
    pub variable: Variable,
    pub value: OsString,
}

/// The library's settings. Each field comes from the variable of the same name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// `None` takes the GPU if there is one.
    pub device: Option<DeviceKind>,
    pub device_num: Option<usize>,
    pub no_auto: bool,
    /// Leaves libomptarget its directives, and bridges it like another vendor's runtime.
    pub bridge_llvm: bool,
    pub check: Check,
    pub suppress: Option<PathBuf>,
    pub record: Option<PathBuf>,
    pub compare: Option<PathBuf>,
    pub tolerance: Tolerance,
    pub steps: Option<RangeInclusive<u64>>,
    /// Patterns. None stands for all.
    pub kernels: Vec<String>,
    pub arrays: Vec<String>,
    /// Bytes.
    pub record_limit: Option<usize>,
    pub summary: bool,
    /// Not yet expanded; see [`crate::expand_file_name`].
    pub report: Option<PathBuf>,
    /// Not yet expanded.
    pub trace: Option<PathBuf>,
    /// Bytes.
    pub pool_limit: Option<usize>,
    pub transfer_threads: Option<usize>,
    /// Bytes.
    pub pin_limit: Option<usize>,
    /// `COPRESENT_FAST_PATHS=0`.
    pub no_fast_paths: bool,
    /// Leaves CUDA's context sleeping in waits, if LLVM or the program has set it so.
    pub blocking_sync: bool,
    /// Orders queued work by whole entries rather than by the bytes that it names.
    pub order_by_entry: bool,
    pub cpu_devices: Option<usize>,
    /// Bytes per CPU device.
    pub cpu_memory: Option<usize>,
}

impl Settings {
    /// Fails at the first bad variable.
    pub fn from_env() -> Result<Self, BadSetting> {
        Self::read(&ENVIRONMENT)
    }

    pub fn from_env_and(flags: &[Flag]) -> Result<Self, BadSetting> {
        let flag = |name: &str| flags.iter().find(|flag| flag.variable.name() == name);
        let value = |name: &str| match flag(name) {
            Some(flag) => Some(flag.value.clone()),
            None => std::env::var_os(name),
        };
        Self::read(&Variables(&value)).map_err(|mut bad| {
            bad.name = flag(bad.name).map_or(bad.name, |flag| flag.name);
            bad
        })
    }

    /// Whether some tool has something to say or to write when the process ends.
    pub fn has_results(&self) -> bool {
        let files = [&self.report, &self.trace, &self.record, &self.compare];
        self.check != Check::Off || self.summary || files.iter().any(|file| file.is_some())
    }

    fn read(variables: &Variables) -> Result<Self, BadSetting> {
        let patterns = |variable| variables.parse(variable, values::patterns);
        let record = variables.path(Variable::Record)?;
        if record.is_some() && variables.path(Variable::Compare)?.is_some() {
            variables.parse::<()>(Variable::Compare, |_| Err("unset while a run is recorded"))?;
        }
        Ok(Self {
            device: variables.parse(Variable::Device, device)?.flatten(),
            device_num: variables.parse(Variable::DeviceNum, number)?,
            no_auto: variables.is_on(Variable::NoAuto)?,
            bridge_llvm: variables.is_on(Variable::BridgeLlvm)?,
            check: (variables.parse(Variable::Check, values::check)?).unwrap_or_default(),
            suppress: variables.path(Variable::Suppress)?,
            record,
            compare: variables.path(Variable::Compare)?,
            tolerance: (variables.parse(Variable::Tolerance, values::tolerance)?)
                .unwrap_or_default(),
            steps: variables.parse(Variable::Steps, values::steps)?,
            kernels: patterns(Variable::Kernels)?.unwrap_or_default(),
            arrays: patterns(Variable::Arrays)?.unwrap_or_default(),
            record_limit: variables.parse(Variable::RecordLimit, bytes)?,
            summary: variables.is_on(Variable::Summary)?,
            report: variables.file(Variable::Report)?,
            trace: variables.file(Variable::Trace)?,
            pool_limit: variables.parse(Variable::PoolLimit, bytes_or_off)?,
            transfer_threads: variables.parse(Variable::TransferThreads, number)?,
            pin_limit: variables.parse(Variable::PinLimit, bytes_or_off)?,
            no_fast_paths: variables.is_off(Variable::FastPaths)?,
            blocking_sync: variables.is_on(Variable::BlockingSync)?,
            order_by_entry: variables.is_on(Variable::OrderByEntry)?,
            cpu_devices: variables.parse(Variable::CpuDevices, cpu_devices)?,
            cpu_memory: variables.parse(Variable::CpuMemory, bytes)?,
        })
    }
}

/// The settings of the CPU device's libgomp plugin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuDeviceSettings {
    pub devices: usize,
    /// How long each queued operation waits before it starts.
    pub delay: Duration,
    /// Whether to print the bytes moved, at exit.
    pub stats: bool,
}

impl CpuDeviceSettings {
    pub fn from_env() -> Result<Self, BadSetting> {
        let delay_ms = ENVIRONMENT.parse(Variable::CpuDelayMs, number)?;
        Ok(Self {
            devices: ENVIRONMENT
                .parse(Variable::CpuDevices, cpu_devices)?
                .unwrap_or(CPU_DEVICES),
            delay: Duration::from_millis(delay_ms.unwrap_or(0) as u64),
            stats: ENVIRONMENT.is_on(Variable::CpuStats)?,
        })
    }
}

/// The whole number in any variable.
pub fn number_from_env(name: &'static str) -> Result<Option<usize>, BadSetting> {
    ENVIRONMENT.parse(name, number)
}
