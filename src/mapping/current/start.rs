//! The device that a process starts on, before the program chooses any.

use std::sync::{LazyLock, Once};

use copresent_setup::guesses::{ACC_DEVICE_NUM, deciding_rank, guessed_kind};
use copresent_setup::{DeviceKind, gpu_present, say};

use crate::mapping::device_tables;
use crate::sys::error::Result;
use crate::sys::settings::settings;

/// Where the runtimes start. `copresent run` tells them its choice.
pub fn of_runtimes() -> Result<usize> {
    static TOLD: LazyLock<bool> = LazyLock::new(|| std::env::var_os(ACC_DEVICE_NUM).is_some());
    Ok(settings()?.device_num.filter(|_| *TOLD).unwrap_or(0))
}

/// Where they belong. A `copresent run` outside the launcher could not know this rank. Only the
/// automatic mode can make up for that before the runtimes have put data elsewhere.
pub fn wanted() -> Result<Option<usize>> {
    static RANK: LazyLock<Option<usize>> = LazyLock::new(deciding_rank);
    static WARNING: Once = Once::new();
    let settings = settings()?;
    let Some(rank) = RANK.filter(|_| !settings.no_auto) else {
        return Ok(settings.device_num);
    };
    let tables = device_tables()?;
    WARNING.call_once(|| warn_of_unused_gpu(tables[0].device.kind));
    Ok(Some(rank % tables.len()))
}

/// It is too late to change the kind: libgomp's plugin has been chosen.
fn warn_of_unused_gpu(kind: DeviceKind) {
    if kind == DeviceKind::Cpu && guessed_kind() == Some(kind) && gpu_present() {
        say(format_args!(
            "warning: this rank has a GPU but uses the CPU device, since there was none where \
             `copresent run` ran; put `copresent run` after the launcher"
        ));
    }
}
