//! Declared globals, which live in device images and so are mapped before we are asked.
//!
//! Images come and go in constructors and destructors, under the dynamic loader's lock, and
//! runtimes take that lock too. So no runtime is called under any lock of this folder.

mod dual;
mod duals;
mod images;
mod import;
mod removal;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use copresent_table::Range;
use parking_lot::Mutex;

pub(super) use dual::Lease;
pub use duals::{KernelGlobals, Leases, Places};
use images::Image;
pub use images::{Code, Compiler, Kernel, Variable, declare, variables_of};
pub use removal::{Departure, reimport, undeclare, unmap_unloaded};

use super::{DeviceTable, Entry, Requester};
use crate::sys::error::Result;

/// An image's copy of a variable, or its pointer to a `link` variable.
#[derive(Clone)]
struct Holder {
    image: Arc<Image>,
    device: usize,
}

struct Global {
    entry: Arc<Entry>,
    holders: Vec<Holder>,
}

struct Link {
    variable: Range,
    pointers: Vec<Holder>,
}

/// Both by the variable's host address.
#[derive(Default)]
struct Known {
    globals: BTreeMap<usize, Global>,
    links: BTreeMap<usize, Link>,
}

/// What one device has of the images.
#[derive(Default)]
pub struct Imports {
    /// The serial number up to which images have been seen, and GCC's imported.
    seen: AtomicU64,
    /// The same for importing LLVM's.
    loaded: AtomicU64,
    any_link: AtomicBool,
    /// Lock order: before the table's.
    known: Mutex<Known>,
    duals: duals::Duals,
}

impl DeviceTable {
    pub(super) fn global_entries(&self) -> Vec<Arc<Entry>> {
        let known = self.imports.known.lock();
        known.globals.values().map(|it| it.entry.clone()).collect()
    }

    /// How many entries are declared globals.
    pub fn declared_globals(&self) -> usize {
        self.imports.known.lock().globals.len()
    }
}

impl Requester {
    /// Tells GCC's images where a `link` variable has been mapped.
    #[inline]
    pub(super) fn fill_link_pointer(&self, entry: &Entry) -> Result<()> {
        match self.env.imports.any_link.load(Ordering::Acquire) {
            true => self.fill_link_pointers(entry),
            false => Ok(()),
        }
    }

    #[cold]
    fn fill_link_pointers(&self, entry: &Entry) -> Result<()> {
        let known = self.env.imports.known.lock();
        let below = known.links.range(..entry.host.end()).rev();
        let pointers: Vec<_> = below
            .take_while(|(_, link)| link.variable.overlaps(entry.host))
            .flat_map(|(&host, link)| link.pointers.iter().map(move |at| (at.device, host)))
            .collect();
        drop(known);
        let backend = &self.env.device.backend;
        pointers.into_iter().try_for_each(|(pointer, host)| {
            let address = entry.device_address(host);
            backend.write(pointer, &address.to_ne_bytes(), self.when())
        })
    }
}
