//! The `COPRESENT_*` variables. An empty variable counts as unset.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// How many CPU devices there are at most: as many as LLVM's host plugin has.
pub const CPU_DEVICES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Cuda,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
        })
    }
}

/// The library's settings. Each field comes from the variable of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// `None` takes the GPU if there is one.
    pub device: Option<DeviceKind>,
    pub device_num: Option<usize>,
    pub no_auto: bool,
    pub check: bool,
    pub summary: bool,
    /// Not yet expanded; see [`crate::expand_file_name`].
    pub report: Option<PathBuf>,
    /// Not yet expanded.
    pub trace: Option<PathBuf>,
    /// Bytes.
    pub pool_limit: Option<usize>,
    pub transfer_threads: Option<usize>,
    /// Leaves CUDA's context sleeping in waits, if LLVM or the program has set it so.
    pub blocking_sync: bool,
    /// Orders queued work by whole entries rather than by the bytes that it names.
    pub order_by_entry: bool,
    pub cpu_devices: Option<usize>,
    /// Bytes per CPU device.
    pub cpu_memory: Option<usize>,
}

impl Settings {
    /// The error names the first bad variable, its value, and what it takes.
    pub fn from_env() -> Result<Self, String> {
        Self::read(&ENVIRONMENT)
    }

    fn read(variables: &Variables) -> Result<Self, String> {
        Ok(Self {
            device: variables.parse("COPRESENT_DEVICE", device)?.flatten(),
            device_num: variables.parse("COPRESENT_DEVICE_NUM", number)?,
            no_auto: variables.is_on("COPRESENT_NO_AUTO")?,
            check: variables.is_on("COPRESENT_CHECK")?,
            summary: variables.is_on("COPRESENT_SUMMARY")?,
            report: variables.get("COPRESENT_REPORT").map(PathBuf::from),
            trace: variables.get("COPRESENT_TRACE").map(PathBuf::from),
            pool_limit: variables.parse("COPRESENT_POOL_LIMIT", bytes)?,
            transfer_threads: variables.parse("COPRESENT_TRANSFER_THREADS", number)?,
            blocking_sync: variables.is_on("COPRESENT_BLOCKING_SYNC")?,
            order_by_entry: variables.is_on("COPRESENT_ORDER_BY_ENTRY")?,
            cpu_devices: variables.cpu_devices()?,
            cpu_memory: variables.parse("COPRESENT_CPU_MEMORY", bytes)?,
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
    /// Fails as [`Settings::from_env`] does.
    pub fn from_env() -> Result<Self, String> {
        let delay_ms = ENVIRONMENT.parse("COPRESENT_CPU_DELAY_MS", number)?;
        Ok(Self {
            devices: ENVIRONMENT.cpu_devices()?.unwrap_or(CPU_DEVICES),
            delay: Duration::from_millis(delay_ms.unwrap_or(0) as u64),
            stats: ENVIRONMENT.is_on("COPRESENT_CPU_STATS")?,
        })
    }
}

/// The whole number in any variable. Fails as [`Settings::from_env`] does.
pub fn number_from_env(name: &str) -> Result<Option<usize>, String> {
    ENVIRONMENT.parse(name, number)
}

/// A value, or a description of the values that would have been accepted.
type Parsed<T> = Result<T, String>;

struct Variables<'a>(&'a dyn Fn(&str) -> Option<OsString>);

const ENVIRONMENT: Variables = Variables(&|name| std::env::var_os(name));

impl Variables<'_> {
    fn get(&self, name: &str) -> Option<OsString> {
        (self.0)(name).filter(|value| !value.is_empty())
    }

    fn parse<T>(&self, name: &str, parser: fn(&str) -> Parsed<T>) -> Result<Option<T>, String> {
        let Some(value) = self.get(name) else {
            return Ok(None);
        };
        let value = value.to_string_lossy();
        parser(&value.trim().to_ascii_lowercase())
            .map(Some)
            .map_err(|expected| format!("{name} is {value:?}, but must be {expected}"))
    }

    fn is_on(&self, name: &str) -> Result<bool, String> {
        Ok(self.parse(name, switch)?.unwrap_or(false))
    }

    fn cpu_devices(&self) -> Result<Option<usize>, String> {
        self.parse("COPRESENT_CPU_DEVICES", |text| match text.parse() {
            Ok(count @ 1..=CPU_DEVICES) => Ok(count),
            _ => Err(format!("a number from 1 to {CPU_DEVICES}")),
        })
    }
}

fn device(text: &str) -> Parsed<Option<DeviceKind>> {
    match text {
        "auto" => Ok(None),
        "cpu" => Ok(Some(DeviceKind::Cpu)),
        "cuda" => Ok(Some(DeviceKind::Cuda)),
        _ => Err("auto, cpu or cuda".into()),
    }
}

fn switch(text: &str) -> Parsed<bool> {
    match text {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("1 or 0".into()),
    }
}

fn number(text: &str) -> Parsed<usize> {
    text.parse().map_err(|_| "a whole number, 0 or more".into())
}

fn bytes(text: &str) -> Parsed<usize> {
    let (digits, unit) = [('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
        .unwrap_or((text, 1));
    let count = digits.parse::<usize>().ok();
    count
        .and_then(|count| count.checked_mul(unit))
        .ok_or_else(|| "a number of bytes, with an optional K, M or G".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> Result<Settings, String> {
        Settings::read(&Variables(&|name| {
            let (_, value) = pairs.iter().find(|(key, _)| *key == name)?;
            Some(value.into())
        }))
    }

    #[test]
    fn empty_and_neutral_values_give_the_defaults() {
        let settings = read(&[
            ("COPRESENT_DEVICE", "auto"),
            ("COPRESENT_CHECK", "0"),
            ("COPRESENT_REPORT", ""),
            ("COPRESENT_POOL_LIMIT", ""),
        ]);
        assert_eq!(settings, Ok(Settings::default()));
    }

    #[test]
    fn every_variable_reaches_its_field() {
        let settings = read(&[
            ("COPRESENT_DEVICE", "CUDA"),
            ("COPRESENT_DEVICE_NUM", "3"),
            ("COPRESENT_NO_AUTO", "1"),
            ("COPRESENT_CHECK", "true"),
            ("COPRESENT_SUMMARY", "on"),
            ("COPRESENT_REPORT", "Report %r.json"),
            ("COPRESENT_TRACE", "trace.json"),
            ("COPRESENT_POOL_LIMIT", "2G"),
            ("COPRESENT_TRANSFER_THREADS", "8"),
            ("COPRESENT_BLOCKING_SYNC", "yes"),
            ("COPRESENT_ORDER_BY_ENTRY", "1"),
            ("COPRESENT_CPU_DEVICES", "2"),
            ("COPRESENT_CPU_MEMORY", "64k"),
        ]);
        let expected = Settings {
            device: Some(DeviceKind::Cuda),
            device_num: Some(3),
            no_auto: true,
            check: true,
            summary: true,
            report: Some("Report %r.json".into()),
            trace: Some("trace.json".into()),
            pool_limit: Some(2 << 30),
            transfer_threads: Some(8),
            blocking_sync: true,
            order_by_entry: true,
            cpu_devices: Some(2),
            cpu_memory: Some(64 << 10),
        };
        assert_eq!(settings, Ok(expected));
    }

    #[test]
    fn a_bad_value_is_named_with_its_variable() {
        for (name, value) in [
            ("COPRESENT_DEVICE", "gpu"),
            ("COPRESENT_DEVICE_NUM", "-1"),
            ("COPRESENT_CHECK", "maybe"),
            ("COPRESENT_POOL_LIMIT", "M"),
            ("COPRESENT_POOL_LIMIT", "99999999999999G"),
            ("COPRESENT_CPU_DEVICES", "0"),
            ("COPRESENT_CPU_DEVICES", "5"),
        ] {
            let error = read(&[(name, value)]).unwrap_err();
            assert!(
                error.starts_with(&format!("{name} is \"{value}\"")),
                "{error}"
            );
        }
    }
}
