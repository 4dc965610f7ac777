//! The `--device` flag.

use copresent_setup::guesses::guessed_kind;
use copresent_setup::{DeviceKind, Settings, gpu_present};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Choice {
    /// The GPU if there is one, else the CPU device
    Auto,
    /// The CPU, with a memory of its own
    Cpu,
    /// An NVIDIA GPU
    Cuda,
}

#[derive(clap::Args)]
pub struct DeviceFlag {
    /// The kind of device [default: auto] [env: COPRESENT_DEVICE]
    #[arg(long, value_name = "KIND")]
    device: Option<Choice>,
}

impl DeviceFlag {
    /// The kind that the flag or else its variable insists on.
    pub fn requested(&self, settings: &Settings) -> Option<DeviceKind> {
        match self.device {
            None => (settings.device).filter(|&kind| Some(kind) != guessed_kind()),
            Some(Choice::Auto) => None,
            Some(Choice::Cpu) => Some(DeviceKind::Cpu),
            Some(Choice::Cuda) => Some(DeviceKind::Cuda),
        }
    }
}

pub fn automatic() -> DeviceKind {
    if gpu_present() {
        DeviceKind::Cuda
    } else {
        DeviceKind::Cpu
    }
}
