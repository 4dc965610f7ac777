//! Declared globals, which live in device images and so are mapped before we are asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};

use super::entry_data::EntryData;
use super::{DeviceTable, Entry, Removal, Requester, Turn, opened_tables};
use crate::device::{Direction, When};
use crate::mapping::tool;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::runtime::{self, Runtime};
use crate::sys::error::Result;
use copresent_table::Range;
use copresent_table::section::StridedCopy;
use copresent_table::{Found, Owner};

#[derive(Clone)]
pub struct Declared {
    /// The address by which the image is registered and unregistered.
    pub image: usize,
    pub front_end: FrontEnd,
    pub host: Range,
    pub name: Option<Arc<str>>,
    /// GCC's `link`: the image holds only a pointer, to wherever the variable gets mapped.
    pub is_link: bool,
}

static DECLARED: Mutex<Vec<Declared>> = Mutex::new(Vec::new());
/// Changes with `DECLARED`.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// A global that both compilers' images have. The entry is GCC's copy.
#[derive(Clone)]
struct Twin {
    entry: Arc<Entry>,
    llvm_copy: usize,
}

#[derive(Default)]
pub struct Imports {
    generation: AtomicU64,
    importing: Mutex<()>,
    /// Whether either list below has anything.
    any_special: AtomicBool,
    twins: RwLock<Vec<Twin>>,
    /// Each `link` variable, and the device address of its pointer.
    links: RwLock<Vec<(Range, usize)>>,
    /// LLVM kernels that are running on the twins' other copies.
    llvm_kernels: Mutex<usize>,
}

pub fn declare(globals: Vec<Declared>) {
    if !globals.is_empty() {
        DECLARED.lock().extend(globals);
        GENERATION.fetch_add(1, Ordering::Release);
    }
}

/// Forgets the globals of an image that is being unloaded.
pub fn undeclare(image: usize) {
    let gone: Vec<_> = DECLARED
        .lock()
        .extract_if(.., |global| global.image == image)
        .collect();
    for env in opened_tables() {
        gone.iter()
            .for_each(|global| env.forget_globals(global.host));
    }
}

/// For when libgomp has unloaded its images, and will load them elsewhere.
pub fn reimport() {
    let declared = DECLARED.lock().clone();
    for env in opened_tables() {
        declared
            .iter()
            .for_each(|global| env.forget_globals(global.host));
    }
}

impl DeviceTable {
    fn forget_globals(&'static self, host: Range) {
        let by = Requester::now(self, Origin::new(FrontEnd::Api, Action::Declare, 0));
        for entry in self
            .table
            .overlapping(host)
            .iter()
            .filter(|entry| entry.owner == Owner::Image)
        {
            // A global that is in use at exit stays, harmlessly.
            drop(Turn::new(&by).remove_on_request(entry, Removal::Final));
        }
        self.imports
            .twins
            .write()
            .retain(|twin| !twin.entry.host.overlaps(host));
        self.imports
            .links
            .write()
            .retain(|(variable, _)| !variable.overlaps(host));
        GENERATION.fetch_add(1, Ordering::Release);
    }

    /// How many entries are declared globals.
    pub fn declared_globals(&self) -> usize {
        let mut starts: Vec<_> = DECLARED
            .lock()
            .iter()
            .map(|global| global.host.start())
            .collect();
        starts.sort_unstable();
        starts.dedup();
        let entries = starts.into_iter().filter_map(|start| {
            self.table
                .at_or_above(start)
                .filter(|entry| entry.host.start() == start)
        });
        entries.filter(|entry| entry.owner == Owner::Image).count()
    }

    /// Entries that any kernel may use without naming them, and that both models know.
    pub fn twin_entries(&self) -> Vec<Arc<Entry>> {
        self.twins().into_iter().map(|twin| twin.entry).collect()
    }

    #[inline]
    pub fn has_twins(&self) -> bool {
        self.imports.any_special.load(Ordering::Acquire) && !self.imports.twins.read().is_empty()
    }

    #[inline]
    fn twins(&self) -> Vec<Twin> {
        if self.has_twins() {
            self.imports.twins.read().clone()
        } else {
            Vec::new()
        }
    }
}

impl Requester {
    #[inline]
    pub fn import_globals(&self) -> Result<()> {
        match self.env.imports.generation.load(Ordering::Acquire)
            == GENERATION.load(Ordering::Acquire)
        {
            true => Ok(()),
            false => self.import_new_globals(),
        }
    }

    #[cold]
    fn import_new_globals(&self) -> Result<()> {
        let imports = &self.env.imports;
        let _importing = imports.importing.lock();
        // Starting a runtime can register more images, so this may take a second round.
        while let generation = GENERATION.load(Ordering::Acquire)
            && imports.generation.load(Ordering::Acquire) != generation
        {
            let declared = DECLARED.lock().clone();
            let (llvm, libgomp): (Vec<_>, Vec<_>) = declared
                .into_iter()
                .partition(|global| global.front_end == FrontEnd::LlvmOpenMp);
            if let Some(runtime) = runtime::libgomp()?.filter(|_| !libgomp.is_empty()) {
                self.import_from(&**runtime, &libgomp)?;
            }
            if let Some(runtime) = runtime::libomptarget()?.filter(|_| !llvm.is_empty()) {
                self.import_from(&**runtime, &llvm)?;
            }
            imports.generation.store(generation, Ordering::Release);
        }
        Ok(())
    }

    fn import_from(&self, runtime: &dyn Runtime, globals: &[Declared]) -> Result<()> {
        let Some(number) = runtime.open(self.env.device)? else {
            return Ok(());
        };
        for global in globals {
            if let Some(device) = runtime.device_address(number, global.host.start()) {
                self.import(global, device)?;
            }
        }
        Ok(())
    }

    fn import(&self, global: &Declared, device: usize) -> Result<()> {
        let imports = &self.env.imports;
        // On the CPU device GCC's kernels use the host's variable, with or without `link`.
        if global.is_link && device != global.host.start() {
            let mut links = imports.links.write();
            links.retain(|(variable, _)| *variable != global.host);
            links.push((global.host, device));
            imports.any_special.store(true, Ordering::Release);
            return Ok(());
        }
        let by = Requester::now(self.env, Origin::new(global.front_end, Action::Declare, 0));
        if let Found::Inside(entry) = self.env.find_settled(global.host) {
            let is_second = (entry.owner, entry.host) == (Owner::Image, global.host)
                && entry.device.start() != device;
            if !is_second {
                return Ok(());
            }
            if global.front_end == FrontEnd::LlvmOpenMp {
                let mut twins = imports.twins.write();
                twins.retain(|twin| twin.entry.host != global.host);
                twins.push(Twin {
                    entry,
                    llvm_copy: device,
                });
                imports.any_special.store(true, Ordering::Release);
                return Ok(());
            }
            // GCC's image came second: it takes over the entry, and the data that is on the device.
            let contents = StridedCopy::contiguous(device, entry.device.start(), entry.host.len());
            self.env
                .device
                .backend
                .copy(&contents, Direction::BetweenDevices, When::Now)?;
            Turn::new(&by).remove_on_request(&entry, Removal::Final)?;
        }
        let mut resources = EntryData::default();
        resources.extras_mut().name = global.name.clone();
        let device = Range::new(device, global.host.len())?;
        let entry = Entry::new(global.host, device, Owner::Image, by.origin, resources);
        if let Ok(claim) = self.env.table.insert(entry, &mut [], true) {
            tool::created(&by, &claim);
            let lent = self.env.lend(&claim);
            claim.publish();
            lent?;
        }
        Ok(())
    }

    /// Tells GCC's image where a `link` variable has been mapped.
    pub(super) fn fill_link_pointer(&self, entry: &Entry) -> Result<()> {
        if !self.env.imports.any_special.load(Ordering::Acquire) {
            return Ok(());
        }
        let links = self.env.imports.links.read().clone();
        links
            .into_iter()
            .filter(|(variable, _)| variable.overlaps(entry.host))
            .try_for_each(|(variable, pointer)| {
                let address = entry.device_address(variable.start());
                self.env
                    .device
                    .backend
                    .write(pointer, &address.to_ne_bytes(), self.when())
            })
    }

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
        let kernels = &self.env.imports.llvm_kernels;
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
