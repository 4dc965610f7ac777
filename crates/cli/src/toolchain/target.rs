//! The device that kernels are compiled for.

use std::fmt;

use anyhow::{Context, Result};
use copresent_setup::{DeviceKind, Driver};

use super::variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Cpu,
    /// `sm_90`, or with `specific`, `sm_90a`.
    Gpu {
        capability: u32,
        specific: bool,
    },
}

impl Target {
    /// `COPRESENT_TARGET`, if it is set.
    pub fn requested() -> Result<Option<Self>> {
        let parse = |text: &str| {
            Self::parse(text).with_context(|| {
                format!("COPRESENT_TARGET is {text:?}; use cpu, or an architecture such as sm_90")
            })
        };
        let value = variable("COPRESENT_TARGET");
        (value.map(|value| parse(&value.to_string_lossy()))).transpose()
    }

    /// The one requested, else the first visible GPU's, for which this starts the driver.
    pub fn find() -> Result<Self> {
        if let Some(target) = Self::requested()? {
            return Ok(target);
        } else if crate::device::automatic() == DeviceKind::Cpu {
            return Ok(Self::Cpu);
        }
        let capability = Driver::open().and_then(|driver| driver.compute_capability());
        Ok(Self::Gpu {
            capability: capability.context("cannot ask the GPU its kind; set COPRESENT_TARGET")?,
            specific: false,
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        if text == "cpu" {
            return Some(Self::Cpu);
        }
        let number = text.strip_prefix("sm_")?;
        let capability = number.strip_suffix('a').unwrap_or(number).parse().ok();
        Some(Self::Gpu {
            capability: capability.filter(|number| (30..1000).contains(number))?,
            specific: number.ends_with('a'),
        })
    }

    pub fn kind(self) -> DeviceKind {
        match self {
            Self::Cpu => DeviceKind::Cpu,
            Self::Gpu { .. } => DeviceKind::Cuda,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cpu => formatter.write_str("cpu"),
            Self::Gpu {
                capability,
                specific,
            } => write!(
                formatter,
                "sm_{capability}{}",
                if specific { "a" } else { "" }
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_cpu_and_nvidias_architectures_are_targets() {
        let parsed = |text| Target::parse(text).map(|target| target.to_string());
        for (text, name) in [("CPU", "cpu"), (" sm_90\r", "sm_90"), ("SM_90a", "sm_90a")] {
            assert_eq!(parsed(text).as_deref(), Some(name));
        }
        for text in ["cuda", "sm_", "sm_9", "gfx90a", "sm_90 -x"] {
            assert_eq!(parsed(text), None);
        }
    }
}
