//! Handles: a kind tag and a serial that is never reused, so stale ones are always detected.
#![forbid(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::sys::error::{Error, Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::FromRepr)]
pub enum Kind {
    #[strum(to_string = "a mapping")]
    Mapping = 1,
    #[strum(to_string = "a region")]
    Region,
    #[strum(to_string = "a runtime")]
    Runtime,
    #[strum(to_string = "a queue")]
    Queue,
    #[strum(to_string = "an event")]
    Event,
    #[strum(to_string = "a kernel")]
    Kernel,
}

const TAG_SHIFT: u32 = 56;

impl Kind {
    pub fn issue(self) -> u64 {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        (self as u64) << TAG_SHIFT | SERIAL.fetch_add(1, Ordering::Relaxed)
    }

    /// Says why `handle` names no live object of this kind.
    pub fn refuse(self, handle: u64) -> Error {
        match Self::from_repr((handle >> TAG_SHIFT) as usize) {
            _ if handle == 0 => error!(BadHandle, "the handle is null, and not {self}"),
            Some(kind) if kind == self => {
                error!(
                    BadHandle,
                    "handle {handle:#x} is stale: it named {self} that has gone"
                )
            }
            Some(kind) => error!(
                BadHandle,
                "handle {handle:#x} is of the wrong kind: it names {kind}, not {self}"
            ),
            None => error!(BadHandle, "{handle:#x} is not the handle of {self}"),
        }
    }
}

pub struct Handles<T> {
    kind: Kind,
    objects: LazyLock<DashMap<u64, T, FxBuildHasher>>,
}

impl<T: Clone> Handles<T> {
    pub const fn new(kind: Kind) -> Self {
        let objects = LazyLock::new((|| DashMap::with_hasher(FxBuildHasher)) as fn() -> _);
        Self { kind, objects }
    }

    pub fn insert(&self, object: T) -> u64 {
        let handle = self.kind.issue();
        self.objects.insert(handle, object);
        handle
    }

    pub fn get(&self, handle: u64) -> Result<T> {
        let object = self.objects.get(&handle).map(|object| object.clone());
        object.ok_or_else(|| self.kind.refuse(handle))
    }

    pub fn remove(&self, handle: u64) -> Result<T> {
        let object = self.objects.remove(&handle).map(|(_, object)| object);
        object.ok_or_else(|| self.kind.refuse(handle))
    }

    pub fn all(&self) -> Vec<T> {
        self.objects.iter().map(|object| object.clone()).collect()
    }
}
