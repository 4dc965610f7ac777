//! The device images that are loaded in the process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use copresent_table::Range;
use parking_lot::RwLock;

use crate::device::Device;
use crate::mapping::FrontEnd;
use crate::sys::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    Gcc,
    Llvm,
}

#[derive(Clone)]
pub struct Variable {
    pub host: Range,
    pub name: Option<Arc<str>>,
    /// GCC's `link`: the image holds only a pointer, to wherever the variable gets mapped.
    pub is_link: bool,
}

/// A kernel, by an address that no other has had.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub compiler: Compiler,
    pub address: usize,
}

/// What only a compiler's front end knows of an image.
pub trait Code: Send + Sync {
    /// Loads the image on a device, and gives each variable's address there, if it has one.
    fn locate(&self, device: &Device, variables: &[Variable]) -> Result<Vec<Option<usize>>>;

    /// The variables whose copy in this image a kernel of the same compiler may use by name.
    fn named_by(&self, device: &Device, kernel: usize, variables: &[Variable]) -> Vec<Range>;
}

pub(super) struct Image {
    pub serial: u64,
    pub compiler: Compiler,
    pub variables: Vec<Variable>,
    pub code: Arc<dyn Code>,
    is_loaded: AtomicBool,
}

impl Image {
    pub fn is_loaded(&self) -> bool {
        self.is_loaded.load(Ordering::Acquire)
    }

    pub fn front_end(&self) -> FrontEnd {
        match self.compiler {
            Compiler::Gcc => FrontEnd::OpenAcc,
            Compiler::Llvm => FrontEnd::of_libomptarget(),
        }
    }
}

struct Images {
    by_serial: BTreeMap<u64, Arc<Image>>,
    /// By the address with which each is registered and unregistered.
    serials: BTreeMap<usize, u64>,
}

static IMAGES: RwLock<Images> = RwLock::new(Images {
    by_serial: BTreeMap::new(),
    serials: BTreeMap::new(),
});
static LATEST: AtomicU64 = AtomicU64::new(0);

/// Notes an image, whose variables each device imports at its next construct.
pub fn declare(key: usize, compiler: Compiler, variables: Vec<Variable>, code: Arc<dyn Code>) {
    if variables.is_empty() {
        return;
    }
    let mut images = IMAGES.write();
    // GCC registers one table for each kind of device that it was built for.
    if images.serials.contains_key(&key) {
        return;
    }
    let serial = latest() + 1;
    let image = Image {
        serial,
        compiler,
        variables,
        code,
        is_loaded: AtomicBool::new(true),
    };
    images.serials.insert(key, serial);
    images.by_serial.insert(serial, Arc::new(image));
    LATEST.store(serial, Ordering::Release);
}

pub(super) fn take(key: usize) -> Option<Arc<Image>> {
    let mut images = IMAGES.write();
    let serial = images.serials.remove(&key)?;
    let image = images.by_serial.remove(&serial)?;
    image.is_loaded.store(false, Ordering::Release);
    Some(image)
}

#[inline]
pub(super) fn latest() -> u64 {
    LATEST.load(Ordering::Acquire)
}

/// The images with serial numbers above `after`, up to `last`.
pub(super) fn between(after: u64, last: u64) -> Vec<Arc<Image>> {
    let images = IMAGES.read();
    let later = images.by_serial.range(after + 1..).map(|(_, image)| image);
    (later.take_while(|image| image.serial <= last))
        .cloned()
        .collect()
}

pub(super) fn keys_of(compiler: Compiler) -> Vec<usize> {
    let images = IMAGES.read();
    let is_wanted = |serial| images.by_serial[serial].compiler == compiler;
    (images.serials.iter())
        .filter_map(|(&key, serial)| is_wanted(serial).then_some(key))
        .collect()
}

/// What the kernels of a compiler can use without a clause.
pub fn variables_of(compiler: Compiler) -> Vec<Range> {
    let images = IMAGES.read();
    let own = (images.by_serial.values()).filter(|image| image.compiler == compiler);
    (own.flat_map(|image| &image.variables))
        .map(|variable| variable.host)
        .collect()
}
