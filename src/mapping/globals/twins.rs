//! Globals that both compilers' images have.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_table::Range;
use copresent_table::section::StridedCopy;
use parking_lot::{Mutex, RwLock};

use super::{Compiler, Global};
use crate::device::{Direction, When};
use crate::mapping::{DeviceTable, Entry, FrontEnd, Requester};
use crate::sys::error::Result;

#[derive(Clone)]
struct Twin {
    entry: Arc<Entry>,
    llvm_copy: usize,
}

#[derive(Default)]
pub(super) struct Twins {
    any: AtomicBool,
    by_host: RwLock<BTreeMap<usize, Twin>>,
    /// LLVM kernels that are running on the twins' other copies.
    llvm_kernels: Mutex<usize>,
}

impl Twins {
    pub fn note(&self, global: &Global) {
        let entry = global.entry.clone();
        let other = (global.holders.iter()).find(|holder| {
            holder.image.compiler == Compiler::Llvm && holder.device != entry.device.start()
        });
        let Some(llvm_copy) = other.map(|holder| holder.device) else {
            return self.forget(entry.host);
        };
        (self.by_host.write()).insert(entry.host.start(), Twin { entry, llvm_copy });
        self.any.store(true, Ordering::Release);
    }

    pub fn forget(&self, host: Range) {
        self.by_host.write().remove(&host.start());
    }
}

impl DeviceTable {
    /// Entries that any kernel may use without naming them, and that both models know.
    pub fn twin_entries(&self) -> Vec<Arc<Entry>> {
        self.twins().into_iter().map(|twin| twin.entry).collect()
    }

    #[inline]
    pub fn has_twins(&self) -> bool {
        self.imports.twins.any.load(Ordering::Acquire)
            && !self.imports.twins.by_host.read().is_empty()
    }

    #[inline]
    fn twins(&self) -> Vec<Twin> {
        if self.has_twins() {
            self.imports
                .twins
                .by_host
                .read()
                .values()
                .cloned()
                .collect()
        } else {
            Vec::new()
        }
    }
}

impl Requester {
    /// Runs an LLVM kernel with its image's copies of twin globals up to date, and takes over what
    /// it has written to them. `launch` is given the kernel's address for a host address.
    #[inline]
    pub fn with_llvm_twins<R>(
        &self,
        launch: impl FnOnce(&dyn Fn(&Entry, usize) -> usize) -> R,
    ) -> Result<R> {
        let twins = self.env.twins();
        if twins.is_empty() || self.origin.front_end != FrontEnd::LlvmOpenMp {
            return Ok(launch(&|entry, host| entry.device_address(host)));
        }
        let copy_all = |to_llvm: bool| {
            twins.iter().try_for_each(|Twin { entry, llvm_copy }| {
                let (ours, theirs) = (entry.device.start(), *llvm_copy);
                let (destination, source) = if to_llvm {
                    (theirs, ours)
                } else {
                    (ours, theirs)
                };
                let block = StridedCopy::contiguous(destination, source, entry.host.len());
                self.env
                    .device
                    .backend
                    .copy(&block, Direction::BetweenDevices, When::Now)
            })
        };
        let kernels = &self.env.imports.twins.llvm_kernels;
        {
            let mut running = kernels.lock();
            (*running == 0).then(|| copy_all(true)).transpose()?;
            *running += 1;
        }
        let result = launch(&|entry, host| match twins
            .iter()
            .find(|twin| twin.entry.host == entry.host)
        {
            Some(twin) => twin
                .llvm_copy
                .wrapping_add(host.wrapping_sub(entry.host.start())),
            None => entry.device_address(host),
        });
        let mut running = kernels.lock();
        *running -= 1;
        copy_all(false).map(|()| result)
    }
}
