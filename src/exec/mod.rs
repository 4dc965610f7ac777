//! Runs constructs and calls, in order with the tasks and queues that came before them.

pub mod calls;
mod construct;
pub mod host_calls;
pub mod kernels;
mod launch;
mod launch_cache;
mod privates;
pub mod queue;
pub mod region;
pub mod tasks;
mod translation;

pub use construct::Construct;
pub use launch::{DeviceAddresses, Launcher, launch};
pub use launch_cache::LaunchCache;
pub use translation::Translation;
