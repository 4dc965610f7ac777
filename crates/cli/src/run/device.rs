//! Points copresent, libgomp and libomptarget at the same device.

use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, ensure};
use copresent_setup::{
    CpuDeviceSettings, DeviceKind, Driver, local_rank, number_from_env, require_gpu, say,
};

use super::environment::{Environment, inherited};

/// Each layer's own variable for the device number, in order of precedence.
const NUMBER_VARIABLES: [&str; 3] = ["COPRESENT_DEVICE_NUM", ACC_DEVICE_NUM, "OMP_DEFAULT_DEVICE"];
const ACC_DEVICE_NUM: &str = "ACC_DEVICE_NUM";

pub struct Device {
    pub kind: DeviceKind,
    is_requested: bool,
    cpu_devices: usize,
}

impl Device {
    pub fn choose(requested: Option<DeviceKind>) -> Result<Self> {
        if requested == Some(DeviceKind::Cuda) {
            require_gpu().context("cannot use the device cuda")?;
        }
        Ok(Self {
            kind: requested.unwrap_or_else(crate::device::automatic),
            is_requested: requested.is_some(),
            cpu_devices: CpuDeviceSettings::from_env()?.devices,
        })
    }

    /// False if the user keeps libgomp on the host.
    pub fn serves_openacc(&self) -> bool {
        let is_disabled = inherited("OMP_TARGET_OFFLOAD").is_some_and(|policy| {
            policy
                .as_bytes()
                .trim_ascii()
                .eq_ignore_ascii_case(b"disabled")
        });
        let wants_another = inherited("ACC_DEVICE_TYPE")
            .is_some_and(|name| !name.eq_ignore_ascii_case(self.openacc_name()));
        !is_disabled && (self.is_requested || !wants_another)
    }

    pub fn select(&self, environment: &mut Environment) {
        environment.set("COPRESENT_DEVICE", self.kind.to_string());
        // With a device type named, libgomp fails rather than fall back to the host.
        if self.serves_openacc() {
            environment.set("ACC_DEVICE_TYPE", self.openacc_name());
        }
        if self.is_requested {
            environment.set_unless_inherited("OMP_TARGET_OFFLOAD", "mandatory");
        }
        // OpenMP numbers GPUs first.
        if self.kind == DeviceKind::Cpu {
            environment.set("CUDA_VISIBLE_DEVICES", "");
        }
    }

    /// The flag overrides all three variables. Without it, those that the user has set stay.
    pub fn select_number(&self, flag: Option<usize>, environment: &mut Environment) -> Result<()> {
        let number = match flag {
            Some(number) => Some(self.checked(number, "--device-num")?),
            None => self.inherited_number()?,
        };
        let number = match (number, local_rank()) {
            (Some(number), _) => number,
            (None, Some(0)) => 0,
            (None, Some(rank)) => rank % self.count()?,
            (None, None) => return Ok(()),
        };
        for name in NUMBER_VARIABLES {
            let applies = name != ACC_DEVICE_NUM || self.serves_openacc();
            if applies && (flag.is_some() || inherited(name).is_none()) {
                environment.set(name, number.to_string());
            }
        }
        Ok(())
    }

    fn inherited_number(&self) -> Result<Option<usize>> {
        let mut first = None;
        for name in NUMBER_VARIABLES {
            let Some(number) = number_from_env(name)? else {
                continue;
            };
            let (first_name, first_number) =
                *first.get_or_insert((name, self.checked(number, name)?));
            if number != first_number {
                say(format_args!(
                    "warning: {first_name}={first_number} and {name}={number} name different \
                     devices, which share no data"
                ));
            }
        }
        Ok(first.map(|(_, number)| number))
    }

    fn checked(&self, number: usize, source: &str) -> Result<usize> {
        // There is always a device 0, and counting GPUs is slow.
        if number > 0 {
            let count = self.count()?;
            ensure!(
                number < count,
                "{source} asks for {} device {number}, but the last one is {}",
                self.kind,
                count - 1
            );
        }
        Ok(number)
    }

    /// At least one.
    fn count(&self) -> Result<usize> {
        if self.kind == DeviceKind::Cpu {
            return Ok(self.cpu_devices);
        }
        // Only the driver knows which GPUs a job's control group leaves it.
        let count = Driver::open().and_then(|driver| driver.device_count());
        count.context("cannot count the GPUs")
    }

    fn openacc_name(&self) -> &'static str {
        match self.kind {
            DeviceKind::Cpu => "radeon",
            DeviceKind::Cuda => "nvidia",
        }
    }
}
