//! What the library, the CPU device and the command must agree on: the `COPRESENT_*` variables,
//! the process's MPI rank, whether there is a GPU, where files lie, and a report's counters.

mod files;
mod gpu;
mod launcher;
mod process;
mod settings;
mod text;
mod totals;

pub use files::{RUN_START, expand_file_name, plugin_path, run_start};
pub use gpu::{Driver, gpu_present, require_gpu};
pub use launcher::{local_rank, rank};
pub use process::{PerProcess, forks};
pub use settings::{CPU_DEVICES, CpuDeviceSettings, DeviceKind, Settings, number_from_env};
pub use text::{printable, say, say_as};
pub use totals::Totals;
