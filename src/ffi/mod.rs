//! The C ABI, a module for each kind of object. `include/copresent.h` documents every function,
//! and what it asks of its arguments is the safety contract of each.
//!
//! A function named `copresent_at_*` takes its caller's address first; `callers.c` supplies it.
#![allow(non_camel_case_types, clippy::missing_safety_doc)]

mod arguments;
mod array;
mod assertion;
mod copy;
pub(crate) mod device;
mod event;
mod guard;
mod host_call;
mod inspect;
mod kernel;
mod launch;
mod mapping;
mod memory;
mod queue;
mod runtime;
mod sharing;
mod structs;

pub use array::*;
pub use assertion::*;
pub use copy::*;
pub use device::*;
pub use event::*;
pub use guard::{copresent_last_error, copresent_status_name};
pub use host_call::*;
pub use inspect::*;
pub use kernel::*;
pub use launch::*;
pub use mapping::*;
pub use memory::*;
pub use queue::*;
pub use runtime::*;
pub use sharing::*;

pub use crate::runtime::copresent_runtime_info;
pub use crate::sys::error::constants::*;

pub type copresent_status = i32;
pub type copresent_region = u64;
pub type copresent_mapping = u64;
pub type copresent_runtime = u64;
pub type copresent_queue = u64;
pub type copresent_event = u64;
pub type copresent_kernel = u64;
pub type copresent_host_function = u64;
