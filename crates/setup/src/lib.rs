//! What the library, the CPU device and the command must agree on: the `COPRESENT_*` variables,
//! the process's MPI rank, whether there is a GPU, where files lie, and a report's counters.

mod files;
mod gpu;
pub mod guesses;
mod launcher;
mod loader;
mod objects;
pub mod open_files;
mod process;
mod settings;
mod stack;
mod symbols;
mod text;

pub use files::{
    RUN_START, expand_file_name, output_path, plugin_path, run_start, unix_microseconds,
    with_number,
};
pub use gpu::{Driver, GpuError, gpu_present, load_cuda_driver, require_gpu};
pub use launcher::{local_rank, rank};
pub use loader::{Library, LoadError};
pub use objects::{LoadedObject, file_of, find_in_objects, loaded_paths, map_objects, object_at};
pub use process::{PerProcess, forks};
pub use settings::{
    BadSetting, CPU_DEVICES, Check, CpuDeviceSettings, DeviceKind, Flag, Settings, Tolerance,
    Variable, WARNED, number_from_env, output_file, warn_of_unknown_variables,
};
pub use stack::is_on_stack;
pub use symbols::Reference;
pub use text::{printable, say, say_as};
