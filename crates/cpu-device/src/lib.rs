//! The CPU device: a libgomp plugin whose devices run host code on memory of their own.
//!
//! It takes the place of the AMD plugin, because libgomp only tries the names it was built with.
//! [`plugin`] and [`openacc`] are what libgomp calls; [`native`] is what libcopresent calls.

mod exit;
mod globals;
mod libgomp;
mod memory;
mod native;
mod observer;
mod openacc;
mod plugin;
mod queue;
mod stack;
mod transfer;

use std::ffi::c_void;
use std::sync::LazyLock;

use copresent_setup::{CpuDeviceSettings, say};

/// With a bad variable there are no devices, which whoever asked for one then reports.
static SETTINGS: LazyLock<CpuDeviceSettings> = LazyLock::new(|| {
    CpuDeviceSettings::from_env().unwrap_or_else(|error| {
        say(format_args!("error: {error}"));
        CpuDeviceSettings::default()
    })
});

/// A kernel or a callback.
type Function = unsafe extern "C" fn(*mut c_void);
