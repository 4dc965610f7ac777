//! Points copresent, libgomp and libomptarget at the same device.

use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, ensure};
use copresent_abi::markers::INTEL_LIBOMPTARGET;
use copresent_setup::guesses::{
    ACC_DEVICE_NUM, GUESSED_DEVICE, GUESSED_NUMBER, NO_NUMBER, NUMBER_VARIABLES, guessed_kind,
    is_users_number,
};
use copresent_setup::{
    CpuDeviceSettings, DeviceKind, Driver, Variable, local_rank, number_from_env, require_gpu, say,
};

use super::environment::{Environment, inherited};
use crate::inspect::Process;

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

    /// Intel's runtime has one CPU device, so all ranks of its programs share one.
    pub fn fit(&mut self, process: &Process, environment: &mut Environment) {
        let variable = Variable::CpuDevices.name();
        let mut objects = process.loaded.iter().map(|loaded| &loaded.object);
        let has_intels = objects.any(|object| object.defines(INTEL_LIBOMPTARGET.name()));
        if has_intels && inherited(variable).is_none() {
            self.cpu_devices = 1;
            environment.set(variable, "1");
        }
    }

    /// False if the user keeps libgomp on the host.
    pub fn serves_openacc(&self) -> bool {
        let is_disabled = inherited("OMP_TARGET_OFFLOAD").is_some_and(|policy| {
            policy
                .as_bytes()
                .trim_ascii()
                .eq_ignore_ascii_case(b"disabled")
        });
        let wants_another = inherited("ACC_DEVICE_TYPE").is_some_and(|name| {
            let mut ours = [self.kind].into_iter().chain(guessed_kind());
            !ours.any(|kind| name.eq_ignore_ascii_case(openacc_name(kind)))
        });
        !is_disabled && (self.is_requested || !wants_another)
    }

    pub fn select(&self, environment: &mut Environment) {
        environment.set("COPRESENT_DEVICE", self.kind.to_string());
        // With a device type named, libgomp fails rather than fall back to the host.
        if self.serves_openacc() {
            environment.set("ACC_DEVICE_TYPE", openacc_name(self.kind));
        }
        if !self.is_requested {
            return environment.set(GUESSED_DEVICE, self.kind.to_string());
        }
        environment.remove(GUESSED_DEVICE);
        environment.set_unless_inherited("OMP_TARGET_OFFLOAD", "mandatory");
        // OpenMP numbers GPUs first.
        if self.kind == DeviceKind::Cpu {
            environment.set("CUDA_VISIBLE_DEVICES", "");
        }
    }

    /// The flag overrides all three variables. Without it, those that the user has set stay.
    pub fn select_number(&self, flag: Option<usize>, environment: &mut Environment) -> Result<()> {
        let named = match flag {
            Some(number) => Some(self.checked(number, "--device-num")?),
            None => self.users_number()?,
        };
        let number = match (named, local_rank()) {
            (Some(number), _) => Some(number.to_string()),
            (None, Some(0)) => Some(0.to_string()),
            (None, Some(rank)) => Some((rank % self.count()?).to_string()),
            (None, None) => None,
        };
        match named {
            Some(_) => environment.remove(GUESSED_NUMBER),
            None => environment.set(GUESSED_NUMBER, number.as_deref().unwrap_or(NO_NUMBER)),
        }
        for name in NUMBER_VARIABLES {
            let applies = name != ACC_DEVICE_NUM || self.serves_openacc();
            match &number {
                Some(number) if applies && (flag.is_some() || !is_users_number(name)) => {
                    environment.set(name, number);
                }
                _ if !is_users_number(name) => environment.remove(name),
                _ => {}
            }
        }
        Ok(())
    }

    fn users_number(&self) -> Result<Option<usize>> {
        let mut first = None;
        for name in NUMBER_VARIABLES {
            let Some(number) = number_from_env(name)?.filter(|_| is_users_number(name)) else {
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
}

fn openacc_name(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Cpu => "radeon",
        DeviceKind::Cuda => "nvidia",
    }
}
