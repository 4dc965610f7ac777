//! LLVM's images.
//!
//! libomptarget cannot forget one while it stays alive: it keeps reading the library's memory, and
//! keeps its globals mapped. So it is given a lasting copy, in which a stand-in takes the place of
//! every host address that may come to mean something else.

use std::collections::btree_map::Entry as Slot;
use std::collections::{BTreeMap, HashSet};
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use copresent_abi::llvm::{Descriptor, EntryKind, Image};
use copresent_table::{POINTER_BYTES, Range};
use parking_lot::{Mutex, RwLock};
use xxhash_rust::xxh3::xxh3_128;

use super::reach::Binary;
use super::{libraries, registration};
use crate::device::Device;
use crate::interpose::{is_switched_off, libomptarget, or_exit};
use crate::mapping::globals::{self, Code, Compiler, Departure, Variable};
use crate::runtime::{Libomptarget, Runtime};
use crate::sys::error::Result;
use crate::sys::host::{self, ProcessMemory};

static SHARES_MEMORY: AtomicBool = AtomicBool::new(false);

/// Whether LLVM code says `requires unified_shared_memory`, and so maps nothing.
pub fn llvm_shares_memory() -> bool {
    SHARES_MEMORY.load(Ordering::Relaxed)
}

struct Library {
    /// The address of our copy of its descriptor.
    copy: usize,
    /// Whether libomptarget keeps its data, and so must know the variables by their own addresses.
    passes_through: bool,
    /// For each variable, the address that libomptarget knows it by.
    variables: Vec<usize>,
    kernels: Vec<usize>,
    /// By the address that libomptarget knows each kernel by.
    kernel_names: BTreeMap<usize, &'static CStr>,
    /// Our copies of them.
    binaries: Vec<Range>,
    /// Read when a global first turns out to be another image's too.
    code: OnceLock<Vec<Option<Binary>>>,
}

/// One library's kernel.
struct Kernel {
    descriptor: usize,
    /// The address that libomptarget knows it by.
    id: usize,
}

/// By the address of the descriptor.
static LIBRARIES: Mutex<BTreeMap<usize, Arc<Library>>> = Mutex::new(BTreeMap::new());
/// Every host address that a kernel has had. Several libraries may share one, for a template.
static KERNELS: RwLock<BTreeMap<usize, Vec<Kernel>>> = RwLock::new(BTreeMap::new());
static ANY_KERNEL_STAND_IN: AtomicBool = AtomicBool::new(false);

/// The address that libomptarget knows a kernel by.
#[inline]
pub fn llvm_kernel(host: usize) -> usize {
    if !ANY_KERNEL_STAND_IN.load(Ordering::Acquire) {
        return host;
    }
    let kernels = KERNELS.read();
    (kernels.get(&host).and_then(|loaded| loaded.first())).map_or(host, |kernel| kernel.id)
}

/// Addresses that no memory has, and that are never used again.
fn stand_in(bytes: usize) -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1 << 60);
    NEXT.fetch_add(bytes + 1, Ordering::Relaxed)
}

fn add_kernel(descriptor: usize, host: usize) -> usize {
    let mut kernels = KERNELS.write();
    let id = match kernels.entry(host) {
        Slot::Vacant(_) => host,
        Slot::Occupied(_) => {
            ANY_KERNEL_STAND_IN.store(true, Ordering::Release);
            stand_in(1)
        }
    };
    let kernel = Kernel { descriptor, id };
    kernels.entry(host).or_default().push(kernel);
    id
}

/// In words, since libomptarget wants its tables and binaries aligned.
fn words_of(bytes: &[u8]) -> Vec<usize> {
    let mut words = vec![0; bytes.len() / POINTER_BYTES + 1];
    // SAFETY: the words have room for the bytes, and any bytes make a word.
    unsafe { (words.as_mut_ptr().cast::<u8>()).copy_from(bytes.as_ptr(), bytes.len()) };
    words
}

fn leak(words: Vec<usize>) -> usize {
    words.leak().as_ptr() as usize
}

/// A library that is loaded again gets the same copy.
fn lasting_binary(binary: Range) -> usize {
    static COPIES: Mutex<BTreeMap<u128, usize>> = Mutex::new(BTreeMap::new());
    host::with_bytes(binary, |bytes| {
        let mut copies = COPIES.lock();
        *(copies.entry(xxh3_128(bytes))).or_insert_with(|| leak(words_of(bytes)))
    })
}

impl Library {
    /// Also gives the declared variables.
    fn copy_of(address: usize, passes_through: bool) -> Result<(Self, Vec<Variable>)> {
        let descriptor = Descriptor::read(address, &ProcessMemory)?;
        let mut table = words_of(descriptor.table);
        let (mut declared, mut variables, mut kernels) = (Vec::new(), Vec::new(), Vec::new());
        let mut kernel_names = BTreeMap::new();
        for entry in &descriptor.entries {
            // SAFETY: every entry has a NUL-terminated name.
            let name = unsafe { CStr::from_ptr(entry.name as *const c_char) };
            let name = &*Box::leak(Box::<CStr>::from(name));
            table[entry.word + 1] = name.as_ptr() as usize;
            match entry.kind {
                EntryKind::Kernel(host) => {
                    table[entry.word] = add_kernel(address, host);
                    kernels.push(host);
                    kernel_names.insert(table[entry.word], name);
                }
                EntryKind::Variable(host) => {
                    if !passes_through {
                        table[entry.word] = stand_in(host.len());
                    }
                    variables.push(table[entry.word]);
                    declared.push(Variable {
                        host,
                        name: Some(name.to_string_lossy().into()),
                        is_link: false,
                    });
                }
                EntryKind::Other => {}
            }
        }
        let start = leak(table);
        let end = start + descriptor.table.len();
        let lasting = |&binary: &Range| Ok(Range::new(lasting_binary(binary), binary.len())?);
        let binaries: Vec<_> = (descriptor.binaries.iter().map(lasting)).collect::<Result<_>>()?;
        let records = (binaries.iter()).flat_map(|copy| [copy.start(), copy.end(), start, end]);
        let library = Self {
            copy: leak(vec![binaries.len(), leak(records.collect()), start, end]),
            passes_through,
            variables,
            kernels,
            kernel_names,
            binaries,
            code: OnceLock::new(),
        };
        Ok((library, declared))
    }

    /// Undoes what libomptarget would have undone by ending with its last library.
    fn withdraw(&self, llvm: &Libomptarget) {
        // SAFETY: libomptarget has this descriptor, which lasts.
        unsafe { (llvm.functions.__tgt_unregister_lib)(self.copy) };
        for number in 0..llvm.device_count() {
            for &host in &self.variables {
                if llvm.device_address(number, host).is_some() {
                    _ = llvm.disassociate(number, host);
                }
            }
        }
    }
}

impl Code for Library {
    fn locate(&self, device: &Device, _: &[Variable]) -> Result<Vec<Option<usize>>> {
        let llvm = libomptarget()?;
        let _inside = registration::enter_llvm(llvm, || drop(llvm.open(device)));
        let number = llvm.open(device)?;
        let locate = |&known_by| llvm.device_address(number?, known_by);
        Ok(self.variables.iter().map(locate).collect())
    }

    fn named_by(&self, device: &Device, kernel: usize, variables: &[Variable]) -> Vec<Range> {
        let Some(kernel) = self.kernel_names.get(&kernel) else {
            return Vec::new();
        };
        let read = |&binary: &Range| host::with_bytes(binary, Binary::read);
        let code = self
            .code
            .get_or_init(|| self.binaries.iter().map(read).collect());
        let unused: Vec<_> = (code.iter())
            .filter(|binary| binary.as_ref().is_none_or(|it| it.kind() == device.kind))
            .map(|binary| binary.as_ref()?.unused_by(kernel.to_str().ok()?))
            .collect();
        let is_unused = |name: &str| {
            let lacks_it =
                |set: &Option<HashSet<_>>| set.as_ref().is_some_and(|it| it.contains(name));
            !unused.is_empty() && unused.iter().all(lacks_it)
        };
        (variables.iter())
            .filter(|variable| !variable.name.as_deref().is_some_and(is_unused))
            .map(|variable| variable.host)
            .collect()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_register_lib(_caller: usize, descriptor: usize) {
    or_exit(|| {
        let llvm = libomptarget()?;
        let image = Image::read(descriptor, &ProcessMemory);
        if image.is_err() && is_switched_off()? {
            // SAFETY: the descriptor is the program's.
            unsafe { (llvm.functions.__tgt_register_lib)(descriptor) };
            return Ok(());
        }
        if image?.shares_memory {
            SHARES_MEMORY.store(true, Ordering::Relaxed);
        }
        let passes_through = is_switched_off()? || llvm_shares_memory();
        let (library, variables) = Library::copy_of(descriptor, passes_through)?;
        let library = Arc::new(library);
        LIBRARIES.lock().insert(descriptor, library.clone());
        if passes_through {
            // SAFETY: the copy is a whole descriptor, and lasts.
            unsafe { (llvm.functions.__tgt_register_lib)(library.copy) };
        } else {
            registration::submit(llvm, library.copy);
            globals::declare(descriptor, Compiler::Llvm, variables, library);
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_unregister_lib(_caller: usize, descriptor: usize) {
    or_exit(|| {
        let Some(library) = LIBRARIES.lock().remove(&descriptor) else {
            // SAFETY: libomptarget was given this very descriptor.
            unsafe { (libomptarget()?.functions.__tgt_unregister_lib)(descriptor) };
            return Ok(());
        };
        let departure = libraries::departure();
        globals::undeclare(descriptor, departure)?;
        if departure == Departure::Exit {
            return Ok(());
        }
        let mut kernels = KERNELS.write();
        for host in &library.kernels {
            let loaded = kernels.entry(*host).or_default();
            loaded.retain(|kernel| kernel.descriptor != descriptor);
        }
        drop(kernels);
        match library.passes_through {
            true => library.withdraw(libomptarget()?),
            false => registration::cancel(library.copy),
        }
        Ok(())
    });
}
