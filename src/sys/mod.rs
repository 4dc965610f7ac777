//! What every layer needs of the process: errors, handles, settings, and reads of its memory.

pub mod allowance;
pub mod copied_code;
pub mod error;
pub mod guard;
pub mod handle;
pub mod host;
pub mod loader;
pub mod pages;
pub mod rect;
pub mod settings;
pub mod signals;
pub mod site;
pub mod slots;
mod source;
pub mod tenants;
pub mod unwind;
pub mod variables;
