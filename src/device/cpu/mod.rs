//! The CPU device: heap memory apart from the program's arrays, and the plugin's queues.

mod function;
pub mod observer;

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use copresent_setup::DeviceKind;
use once_cell::race::OnceBox;

pub use self::function::Function;
use self::observer::{margin, observer};
use super::backend::{ALIGNMENT, Backend, Description, Direction, HostWork, Stream, Verdict, When};
use super::load_plugin;
use crate::device::event::Event;
use crate::sys::error::{Result, error, fail};
use crate::sys::host;
use crate::sys::loader::function_table;
use crate::sys::pages::physical_bytes;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

type Callback = unsafe extern "C" fn(*mut c_void);

function_table! {
    /// The queues live in the libgomp plugin, so that OpenACC's and ours are the same thing.
    Plugin {
        copresent_cpu_register_globals: unsafe extern "C" fn(),
        copresent_cpu_library_starts: unsafe extern "C" fn(usize),
        copresent_cpu_library_ends: unsafe extern "C" fn(usize),
        copresent_cpu_observe: unsafe extern "C" fn(extern "C" fn(usize, usize), extern "C" fn(bool)),
        copresent_cpu_queue_create: unsafe extern "C" fn() -> usize,
        copresent_cpu_queue_destroy: unsafe extern "C" fn(usize),
        copresent_cpu_queue_exists: unsafe extern "C" fn(usize) -> bool,
        copresent_cpu_queue_synchronize: unsafe extern "C" fn(usize),
        copresent_cpu_queue_call: unsafe extern "C" fn(usize, Callback, *mut c_void),
        copresent_cpu_queue_upload: unsafe extern "C" fn(usize, usize, usize, usize),
        copresent_cpu_queue_download: unsafe extern "C" fn(usize, usize, usize, usize),
    }
}

/// Takes no lock, since loading waits for the dynamic loader, inside which constructors call us.
fn plugin() -> Result<&'static Plugin> {
    static PLUGIN: OnceBox<Plugin> = OnceBox::new();
    PLUGIN.get_or_try_init(|| {
        let library = load_plugin(DeviceKind::Cpu)?;
        let plugin = Plugin::load(|name| library.address(name))
            .map_err(|name| error!(NoDevice, "the CPU device's plugin lacks {name}"))?;
        if observer().is_some() {
            // SAFETY: the plugin only keeps the functions, which live as long as the process.
            unsafe {
                (plugin.copresent_cpu_observe)(observer::tell_of_wait, observer::tell_of_kernel)
            };
        }
        Ok(Box::new(plugin))
    })
}

/// Has the plugin tell libgomp the declared globals of libraries that it has not seen yet.
pub fn register_cpu_globals() {
    if let Ok(plugin) = plugin() {
        // SAFETY: the caller is not inside libgomp.
        unsafe { (plugin.copresent_cpu_register_globals)() };
    }
}

/// The same for the library at an address, from inside the dynamic loader.
pub fn cpu_library_starts(address: usize) {
    if let Ok(plugin) = plugin() {
        // SAFETY: the loader has relocated the library, and keeps it meanwhile.
        unsafe { (plugin.copresent_cpu_library_starts)(address) };
    }
}

/// Has the plugin take those back.
pub fn cpu_library_ends(address: usize) {
    if let Ok(plugin) = plugin() {
        // SAFETY: the library's code has run for the last time.
        unsafe { (plugin.copresent_cpu_library_ends)(address) };
    }
}

/// The C callback and argument that run `work` once.
pub(super) fn as_callback(work: HostWork) -> (Callback, *mut c_void) {
    unsafe extern "C" fn run(work: *mut c_void) {
        // SAFETY: the argument is the box below, and a stream calls back at most once.
        let work = unsafe { Box::from_raw(work.cast::<HostWork>()) };
        drop(catch_unwind(AssertUnwindSafe(work)));
    }
    (run, Box::into_raw(Box::new(work)).cast())
}

pub(super) fn copy_in_host_memory(block: &StridedCopy) -> Result<()> {
    block.shape.for_each_offset(0, |to, from| {
        let (to, from) = (
            (block.destination + to) as *mut u8,
            (block.source + from) as *const u8,
        );
        // SAFETY: both sides of a block are valid (see `backend`), and `copy` allows overlap.
        unsafe { std::ptr::copy(from, to, block.shape.row_bytes()) };
        Ok(())
    })
}

fn allocate_aligned(bytes: usize) -> Result<usize> {
    let mut address = std::ptr::null_mut();
    // SAFETY: the output is a valid pointer and the alignment a power of two.
    match unsafe { libc::posix_memalign(&mut address, ALIGNMENT, bytes) } {
        0 => Ok(address as usize),
        _ => fail!(NoMemory, "the host is out of memory"),
    }
}

fn free_aligned(address: usize) {
    // SAFETY: callers free what `allocate_aligned` gave, once.
    unsafe { libc::free(address as *mut c_void) }
}

pub struct Cpu {
    /// `COPRESENT_CPU_MEMORY`.
    capacity: Option<usize>,
    allocated: AtomicUsize,
}

impl Cpu {
    pub fn new(capacity: Option<usize>) -> Self {
        let allocated = AtomicUsize::new(0);
        Self {
            capacity,
            allocated,
        }
    }

    fn at(&self, when: When, work: HostWork) -> Result<()> {
        match when {
            When::Queued(stream) => return self.call(stream, work),
            _ => work(),
        }
        Ok(())
    }

    fn copy_unobserved(&self, block: &StridedCopy, direction: Direction, when: When) -> Result<()> {
        let When::Queued(stream) = when else {
            return copy_in_host_memory(block);
        };
        let enqueue = match direction {
            // The plugin reads a local variable at once, as CUDA does: its routine may return.
            Direction::ToDevice if host::is_on_stack(block.source) => {
                plugin()?.copresent_cpu_queue_upload
            }
            Direction::ToHost => plugin()?.copresent_cpu_queue_download,
            _ => {
                let block = block.clone();
                return self.call(stream, Box::new(move || drop(copy_in_host_memory(&block))));
            }
        };
        // The plugin tracks these, to know which uploads may read their source early.
        block.shape.for_each_offset(0, |to, from| {
            // SAFETY: the queue is live, and both sides stay valid until the copy has run.
            unsafe {
                enqueue(
                    stream.0,
                    block.destination + to,
                    block.source + from,
                    block.shape.row_bytes(),
                )
            };
            Ok(())
        })
    }
}

impl Backend for Cpu {
    fn describe(&self) -> Result<Description> {
        Ok(Description {
            name: "CPU device".into(),
            memory_bytes: self.capacity.unwrap_or_else(physical_bytes),
        })
    }

    fn allocate(&self, bytes: usize) -> Result<usize> {
        let capacity = self.capacity.unwrap_or(usize::MAX);
        let grow = |allocated: usize| allocated.checked_add(bytes).filter(|&sum| sum <= capacity);
        if self
            .allocated
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow)
            .is_err()
        {
            fail!(NoMemory, "COPRESENT_CPU_MEMORY allows {capacity} bytes");
        }
        let with_margins = bytes.saturating_add(2 * margin(bytes));
        let start = allocate_aligned(with_margins).inspect_err(|_| {
            self.allocated.fetch_sub(bytes, Ordering::Relaxed);
        })?;
        if let Some(observer) = observer() {
            observer.reserved(Range::new(start, with_margins)?);
        }
        Ok(start + margin(bytes))
    }

    fn free(&self, memory: Range) -> Result<()> {
        free_aligned(memory.start() - margin(memory.len()));
        self.allocated.fetch_sub(memory.len(), Ordering::Relaxed);
        Ok(())
    }

    fn copy(&self, block: &StridedCopy, direction: Direction, when: When) -> Result<()> {
        self.copy_unobserved(block, direction, when)?;
        observer().map_or(Ok(()), |it| self.at(when, it.copying(block, direction)))
    }

    fn write(&self, destination: usize, bytes: &[u8], when: When) -> Result<()> {
        let store = move |bytes: &[u8]| {
            copy_in_host_memory(&StridedCopy::contiguous(
                destination,
                bytes.as_ptr() as usize,
                bytes.len(),
            ))
        };
        match when {
            When::Queued(stream) => {
                let bytes = bytes.to_vec();
                self.call(stream, Box::new(move || drop(store(&bytes))))?;
            }
            _ => store(bytes)?,
        }
        let observed = observer().zip(Range::new(destination, bytes.len()).ok());
        observed.map_or(Ok(()), |(it, memory)| self.at(when, it.writing(memory)))
    }

    fn prefetch(&self, _: Range, _: bool, _: When) -> Result<()> {
        Ok(())
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<usize> {
        allocate_aligned(bytes)
    }

    fn free_pinned(&self, host: usize) -> Result<()> {
        free_aligned(host);
        Ok(())
    }

    fn pin(&self, _: Range) -> Result<()> {
        Ok(())
    }

    fn unpin(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: no preconditions.
        match unsafe { (plugin()?.copresent_cpu_queue_create)() } {
            0 => fail!(DeviceError, "the CPU device cannot start another queue"),
            queue => Ok(Stream(queue)),
        }
    }

    fn destroy_stream(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream came from `create_stream`, and its one owner is giving it up.
        unsafe { (plugin()?.copresent_cpu_queue_destroy)(stream.0) };
        Ok(())
    }

    fn check_stream(&self, stream: Stream) -> Result<()> {
        // SAFETY: the plugin only compares the address.
        if !unsafe { (plugin()?.copresent_cpu_queue_exists)(stream.0) } {
            fail!(Invalid, "{:#x} is not a stream of the CPU device", stream.0);
        }
        Ok(())
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { (plugin()?.copresent_cpu_queue_synchronize)(stream.0) };
        Ok(())
    }

    fn call(&self, stream: Stream, work: HostWork) -> Result<()> {
        let enqueue = plugin()?.copresent_cpu_queue_call;
        let (callback, argument) = as_callback(work);
        // SAFETY: the queue is live, and the callback owns its argument.
        unsafe { enqueue(stream.0, callback, argument) };
        Ok(())
    }

    fn record(&self, stream: Stream, verdict: Verdict) -> Result<Arc<Event>> {
        let event = Event::manual();
        let reached = event.clone();
        self.call(stream, Box::new(move || _ = reached.complete(verdict())))?;
        Ok(event)
    }

    fn wait(&self, stream: Stream, event: &Arc<Event>) -> Result<()> {
        let event = event.clone();
        self.call(stream, Box::new(move || drop(event.wait())))
    }
}
