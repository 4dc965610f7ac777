//! The flags that look for mistakes: `--check`, `--record`, `--compare` and what narrows them.

use std::ffi::OsString;
use std::path::absolute;

use anyhow::{Context, Result, ensure};
use copresent_formats::recording::{self, Reader};
use copresent_formats::suppressions::Suppressions;
use copresent_setup::{Check, DeviceKind, Flag, Settings, Variable, rank};

use super::environment::Environment;

#[derive(clap::Args)]
#[command(next_help_heading = "Finding mistakes")]
pub struct Flags {
    /// Look for mapping faults, and fail if there are any; `--check=strict` also follows every
    /// read and write, on the CPU device [env: COPRESENT_CHECK]
    #[arg(long, value_name = "strict", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    check: Option<OsString>,

    /// Leave out the findings that this file lists [env: COPRESENT_SUPPRESS]
    #[arg(long, value_name = "FILE")]
    suppress: Option<OsString>,

    /// Keep what each kernel leaves in its arrays [env: COPRESENT_RECORD]
    #[arg(long, value_name = "DIR", conflicts_with = "compare")]
    record: Option<OsString>,

    /// Name the first kernel whose results differ from a recording [env: COPRESENT_COMPARE]
    #[arg(long, value_name = "DIR")]
    compare: Option<OsString>,

    /// What still counts as equal, such as rel=1e-6,abs=1e-12,ulp=4 [env: COPRESENT_TOLERANCE]
    #[arg(long, value_name = "LIST")]
    tolerance: Option<OsString>,

    /// Record only these launches of each kernel, such as 1-10 [env: COPRESENT_STEPS]
    #[arg(long, value_name = "RANGE")]
    steps: Option<OsString>,

    /// Record only kernels at these places, such as 'advec*.f90' [env: COPRESENT_KERNELS]
    #[arg(long, value_name = "LIST")]
    kernels: Option<OsString>,

    /// Record or compare only these arrays, such as '*%density' [env: COPRESENT_ARRAYS]
    #[arg(long, value_name = "LIST")]
    arrays: Option<OsString>,

    /// Stop recording at this many bytes for each rank [env: COPRESENT_RECORD_LIMIT]
    #[arg(long, value_name = "SIZE")]
    record_limit: Option<OsString>,
}

impl Flags {
    pub fn given(&self) -> Vec<Flag> {
        let all = [
            ("--check", Variable::Check, &self.check),
            ("--suppress", Variable::Suppress, &self.suppress),
            ("--record", Variable::Record, &self.record),
            ("--compare", Variable::Compare, &self.compare),
            ("--tolerance", Variable::Tolerance, &self.tolerance),
            ("--steps", Variable::Steps, &self.steps),
            ("--kernels", Variable::Kernels, &self.kernels),
            ("--arrays", Variable::Arrays, &self.arrays),
            ("--record-limit", Variable::RecordLimit, &self.record_limit),
        ];
        let given = |(name, variable, value): (_, _, &Option<OsString>)| {
            let value = value.clone()?;
            Some(Flag {
                name,
                variable,
                value,
            })
        };
        all.into_iter().filter_map(given).collect()
    }

    /// Refuses now what would otherwise fail after hours of work.
    pub fn export(&self, settings: &Settings, environment: &mut Environment) -> Result<()> {
        let (records, compares) = (settings.record.is_some(), settings.compare.is_some());
        for flag in self.given() {
            let (applies, needed) = match flag.variable {
                Variable::Suppress => (
                    settings.check != Check::Off || compares,
                    "--check or --compare",
                ),
                Variable::Tolerance => (compares, "--compare"),
                Variable::Steps | Variable::Kernels | Variable::RecordLimit => {
                    (records, "--record")
                }
                Variable::Arrays => (records || compares, "--record or --compare"),
                _ => (true, ""),
            };
            ensure!(applies, "{} has no effect without {needed}", flag.name);
            environment.set(flag.variable.name(), flag.value);
        }
        let rank = rank().unwrap_or(0);
        if let Some(file) = &settings.suppress {
            Suppressions::read(file)?;
        }
        if let Some(folder) = &settings.record {
            recording::prepare(folder, rank)
                .with_context(|| format!("cannot record in {}", folder.display()))?;
        }
        if let Some(folder) = &settings.compare {
            Reader::open(folder, rank)?.verify()?;
        }
        // The program may change its folder.
        for (variable, path) in [
            (Variable::Suppress, &settings.suppress),
            (Variable::Record, &settings.record),
            (Variable::Compare, &settings.compare),
        ] {
            if let Some(path) = path {
                environment.set(variable.name(), absolute(path)?);
            }
        }
        Ok(())
    }
}

/// The strict check runs on the CPU device, whatever else the machine has.
pub fn device(settings: &Settings) -> Result<Option<DeviceKind>> {
    if settings.check != Check::Strict {
        return Ok(settings.device);
    }
    ensure!(
        cfg!(target_arch = "x86_64"),
        "--check=strict follows x86-64 code only; use --check, or --record and --compare"
    );
    ensure!(
        settings.device != Some(DeviceKind::Cuda),
        "--check=strict runs on the CPU device only; build for it, or use --check on the GPU"
    );
    ensure!(
        !settings.no_auto && !settings.bridge_llvm,
        "--check=strict must see every directive, so it cannot go with --no-auto or --bridge-llvm"
    );
    Ok(Some(DeviceKind::Cpu))
}
