//! The CPU device: a libgomp plugin whose devices run host code on memory of their own.
//!
//! It takes the place of the AMD plugin, because libgomp only tries the names it was built with.
//! [`plugin`] and [`openacc`] are what libgomp calls; [`native`] is what libcopresent calls.

mod exit;
mod globals;
mod libgomp;
mod memory;
mod native;
mod openacc;
mod plugin;
mod queue;
mod stack;
mod transfer;

use std::ffi::c_void;
use std::io::Write;
use std::sync::LazyLock;

use copresent_setup::CpuDeviceSettings;

/// With a bad variable there are no devices, which whoever asked for one then reports.
static SETTINGS: LazyLock<CpuDeviceSettings> = LazyLock::new(|| {
    CpuDeviceSettings::from_env().unwrap_or_else(|error| {
        print_line(&format!("copresent: error: {error}"));
        CpuDeviceSettings::default()
    })
});

/// A kernel or a callback.
type Function = unsafe extern "C" fn(*mut c_void);

/// Writes to standard error in one piece, so that the lines of MPI ranks do not mix.
fn print_line(line: &str) {
    // There is nowhere left to report a failure.
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
