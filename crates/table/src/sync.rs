//! The primitives of the modules that loom checks; loom only sees its own.

#[cfg(not(loom))]
pub use std::sync::{
    Condvar, Mutex, MutexGuard, RwLock,
    atomic::{AtomicBool, AtomicU32, AtomicUsize},
};

#[cfg(loom)]
pub use loom::sync::{
    Condvar, Mutex, MutexGuard, RwLock,
    atomic::{AtomicBool, AtomicU32, AtomicUsize},
};

/// Why locking fails. The panic guard turns it into a status.
pub const POISONED: &str = "an earlier panic left this table half changed";
