//! NVIDIA GPUs, through the driver API.

mod arguments;
mod backlog;
mod context;
mod copy;
mod driver;
mod gate;
mod late;
mod launch;
mod leftovers;
mod module;
mod parcels;
mod pins;
mod redirect;
mod staging;
mod timer;
mod watched;

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use copresent_setup::DeviceKind;
use cudarc::driver::sys::{self, CUmemAttach_flags};
use once_cell::race::OnceRef;

use super::backend::{Backend, Description, Direction, HostWork, Stream, Timer, Verdict, When};
use super::cpu::as_callback;
use super::load_plugin;
use crate::device::event::Event;
use crate::sys::error::{Result, error, fail};
use crate::sys::host::with_bytes;
use crate::sys::loader::function_table;
use crate::sys::settings::settings;
use context::{Context, DEFAULT_STREAM};
use copresent_table::Range;
use copresent_table::section::StridedCopy;
pub use driver::Driver;
use driver::{Code, cu, cu_get};
use gate::Gate;
use leftovers::{InUse, Leftovers, Memory};
use staging::Staging;
pub use {
    arguments::Arguments, launch::Launch, launch::Occupancy, module::Function, parcels::Piece,
    pins::has_pin, redirect::Observed,
};

/// `CU_DEVICE_CPU`.
const HOST_DEVICE: i32 = -1;
/// The driver takes this much ordinary memory with the call, but waits for a copy of pinned memory.
const BRIEF_UPLOAD_BYTES: usize = 16 << 10;

static INDEPENDENT_STREAMS: AtomicBool = AtomicBool::new(false);

/// From now on work may run on streams that do not wait for the default one: LLVM's, or ours. An
/// upload there, which the driver may leave in flight, must then be waited for.
pub fn expect_independent_streams() {
    INDEPENDENT_STREAMS.store(true, Ordering::Relaxed);
}

/// Before the host, or the driver on its behalf, reads or writes a range at once.
#[inline]
pub fn before_host_access(range: Range) {
    late::settle(range);
    pins::make_way_for_copy(range);
}

/// Before a range is freed, or gets other pages.
#[inline]
pub fn before_host_memory_goes(range: Range) {
    if watched::overlaps(range) {
        late::settle(range);
        pins::unpin(range);
    }
}

pub struct Gpu {
    driver: &'static Driver,
    ordinal: usize,
    device: i32,
    /// Retained at first use, so that no GPU is touched before the program has chosen one.
    context: OnceRef<'static, Context>,
    staging: Staging,
    leftovers: Leftovers,
    has_fast_paths: bool,
    rings: arguments::Rings,
    parcels: parcels::Parcels,
    backlog: backlog::Backlog,
    buffers: late::Buffers,
    /// Otherwise the driver has read ordinary memory by the time even a queued upload returns.
    reads_host_late: bool,
    awaits_libgomp_uploads: OnceLock<Result<()>>,
}

impl Gpu {
    pub fn all() -> Result<Vec<Self>> {
        let driver = Driver::get()?;
        // SAFETY: the driver is initialised.
        let count = unsafe { cu_get!(driver, cuDeviceGetCount()) }?;
        let open = |ordinal| {
            // SAFETY: the ordinal is below the count.
            let device = unsafe { cu_get!(driver, cuDeviceGet(ordinal)) }?;
            Ok(Self {
                driver,
                ordinal: ordinal as usize,
                device,
                leftovers: Leftovers::default(),
                has_fast_paths: !settings()?.no_fast_paths && driver.kernels().is_ok(),
                rings: Default::default(),
                parcels: Default::default(),
                backlog: Default::default(),
                buffers: Default::default(),
                reads_host_late: driver.walks_host_page_tables(device),
                context: OnceRef::new(),
                staging: Staging::default(),
                awaits_libgomp_uploads: OnceLock::new(),
            })
        };
        (0..count).map(open).collect()
    }

    fn context(&self) -> Result<&'static Context> {
        (self.context).get_or_try_init(|| Context::retain(self.driver, self.device))
    }

    fn in_context<T>(&self, work: impl FnOnce(&'static Context) -> Result<T>) -> Result<T> {
        let context = self.context()?;
        let _entered = context.enter()?;
        self.send_backlog(context)?;
        work(context)
    }

    fn register(&self, host: Range) -> Result<()> {
        let flags = sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the driver checks the range.
        self.in_context(|_| unsafe {
            cu!(
                self.driver,
                cuMemHostRegister_v2(host.start(), host.len(), flags)
            )
        })
    }

    /// The same for an allocation, which may need memory whose freeing has been put off.
    fn with_room<T>(&self, allocate: impl FnOnce() -> Result<T>) -> Result<T> {
        let _entered = self.context()?.enter()?;
        self.leftovers
            .free_what_is_due(self.driver)
            .and_then(|()| allocate())
    }

    fn keep_for(&self, stream: Stream, kept: InUse) -> Result<()> {
        self.in_context(|context| {
            let event = context.record(stream, Box::new(|| Ok(())))?;
            self.leftovers.keep_until(self.driver, event, kept)
        })
    }

    /// Runs what `enqueue` queues, at the time that `when` says.
    fn run_at(&self, when: When, enqueue: impl FnOnce(Stream) -> Result<()>) -> Result<()> {
        self.in_context(|context| match when {
            When::Queued(stream) => enqueue(stream),
            When::BeforeLaunch => enqueue(DEFAULT_STREAM),
            When::Now => context.run_now(enqueue),
            When::AfterDefaultStream => {
                enqueue(DEFAULT_STREAM).and(context.synchronize(DEFAULT_STREAM))
            }
        })
    }

    /// A synchronous copy between host and device.
    fn transfer(
        &self,
        context: &Context,
        block: &StridedCopy,
        direction: Direction,
        when: When,
    ) -> Result<()> {
        let (driver, bytes) = (self.driver, block.shape.bytes());
        let host = if direction == Direction::ToDevice {
            block.source
        } else {
            block.destination
        };
        if bytes >= staging::MIN_BYTES && !driver.facts(host)?.is_known() {
            if when == When::AfterDefaultStream {
                context.synchronize(DEFAULT_STREAM)?;
            }
            if let Some(outcome) = self.staging.copy(context, block, direction) {
                return outcome;
            }
        }
        if when == When::Now || !block.shape.axes().is_empty() {
            return self.run_at(when, |stream| {
                copy::enqueue(driver, block, direction, stream)
            });
        }
        if direction == Direction::ToHost {
            // SAFETY: both sides of a block are valid (see `backend`).
            return unsafe {
                cu!(
                    driver,
                    cuMemcpyDtoH_v2(block.destination, block.source, bytes)
                )
            };
        }
        let unpinned = (Range::new(host, bytes).ok())
            .filter(|&host| bytes <= BRIEF_UPLOAD_BYTES && pins::has_pin(host))
            .map(|host| with_bytes(host, <[u8]>::to_vec));
        let source = unpinned
            .as_ref()
            .map_or(block.source, |it| it.as_ptr().addr());
        // SAFETY: as above, and the driver has read the source when it returns.
        unsafe { cu!(driver, cuMemcpyHtoD_v2(block.destination, source, bytes)) }?;
        if INDEPENDENT_STREAMS.load(Ordering::Relaxed) {
            context.synchronize(DEFAULT_STREAM)?;
        }
        Ok(())
    }
}

impl Backend for Gpu {
    fn describe(&self) -> Result<Description> {
        let mut name = [0u8; 128];
        // SAFETY: the buffer has the stated size.
        let memory_bytes = unsafe {
            cu!(
                self.driver,
                cuDeviceGetName(name.as_mut_ptr().cast(), 127, self.device)
            )?;
            cu_get!(self.driver, cuDeviceTotalMem_v2(self.device))?
        };
        let name = CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Ok(Description { name, memory_bytes })
    }

    fn gpu(&self) -> Option<&Gpu> {
        Some(self)
    }

    fn fast_paths(&self) -> Option<&Gpu> {
        self.has_fast_paths.then_some(self)
    }

    fn activate(&self) -> Result<()> {
        self.context()?.make_current()
    }

    fn with_context(&self, work: &mut dyn FnMut()) -> Result<()> {
        let _entered = self.context()?.enter()?;
        work();
        Ok(())
    }

    fn await_libgomp_uploads(&self) -> Result<()> {
        type Synchronize = unsafe extern "C" fn(usize) -> Code;
        function_table! {
            Plugin {
                copresent_nvptx_await_uploads: unsafe extern "C" fn(Synchronize),
            }
        }
        self.awaits_libgomp_uploads
            .get_or_init(|| {
                let library = load_plugin(DeviceKind::Cuda)?;
                let plugin = Plugin::load(|name| library.address(name))
                    .map_err(|name| error!(NoDevice, "the CUDA plugin lacks {name}"))?;
                // SAFETY: the plugin only keeps the function, which lives as long as the process.
                unsafe { (plugin.copresent_nvptx_await_uploads)(self.driver.cuStreamSynchronize) };
                self.synchronize(DEFAULT_STREAM)
            })
            .clone()
    }

    fn allocate(&self, bytes: usize) -> Result<usize> {
        // SAFETY: the context is current.
        self.with_room(|| unsafe { cu_get!(self.driver, cuMemAlloc_v2(bytes)) })
    }

    fn allocate_managed(&self, bytes: usize) -> Result<usize> {
        let flags = CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32;
        // SAFETY: the context is current.
        self.with_room(|| unsafe { cu_get!(self.driver, cuMemAllocManaged(bytes, flags)) })
    }

    fn free(&self, memory: Range) -> Result<()> {
        self.in_context(|_| {
            self.leftovers
                .free(self.driver, Memory::Device(memory.start()))
        })
    }

    fn free_bytes(&self) -> Option<usize> {
        let mut total = 0;
        // SAFETY: both outputs are valid.
        self.in_context(|_| unsafe { cu_get!(self.driver, cuMemGetInfo_v2(&mut total)) })
            .ok()
    }

    fn check_usable(&self, memory: Range) -> Result<()> {
        let facts = self.driver.facts(memory.start())?;
        if !facts.is_known() {
            fail!(Invalid, "{memory} is not device, managed or pinned memory");
        }
        if let Some(other) = facts.device().filter(|&device| device != self.ordinal) {
            fail!(
                Invalid,
                "{memory} is memory of device {other}, not of device {}",
                self.ordinal
            );
        }
        match Range::new(facts.allocation_start, facts.allocation_bytes) {
            Ok(allocation) if facts.device().is_some() && !allocation.contains(memory) => {
                fail!(
                    Invalid,
                    "{memory} overruns its device allocation {allocation}"
                )
            }
            _ => Ok(()),
        }
    }

    fn shares_context(&self, address: usize) -> Result<bool> {
        Ok(self.driver.facts(address)?.context == self.context()?.handle)
    }

    fn copy(&self, block: &StridedCopy, direction: Direction, when: When) -> Result<()> {
        let (to, from) = (block.destination, block.source);
        let written = block.shape.destination_range(to).ok();
        let read = block.shape.source_range(from).ok();
        written.into_iter().chain(read).for_each(before_host_access);
        let crosses = matches!(direction, Direction::ToDevice | Direction::ToHost);
        if crosses && matches!(when, When::Now | When::AfterDefaultStream) {
            return self.in_context(|context| self.transfer(context, block, direction, when));
        }
        self.run_at(when, |stream| {
            copy::enqueue(self.driver, block, direction, stream)
        })
    }

    fn write(&self, destination: usize, bytes: &[u8], when: When) -> Result<()> {
        let upload = |bytes: &[u8]| {
            let block = StridedCopy::contiguous(destination, bytes.as_ptr() as usize, bytes.len());
            self.copy(&block, Direction::ToDevice, when)
        };
        let stream = match when {
            When::Queued(stream) if self.reads_host_late => stream,
            When::BeforeLaunch if self.reads_host_late => DEFAULT_STREAM,
            _ => return upload(bytes),
        };
        let kept = bytes.to_vec();
        upload(&kept)?;
        self.keep_for(stream, InUse::Bytes(kept))
    }

    fn prefetch(&self, memory: Range, to_host: bool, when: When) -> Result<()> {
        if self.driver.facts(memory.start())?.managed == 0 {
            fail!(Invalid, "{memory} is not managed memory");
        }
        let target = if to_host { HOST_DEVICE } else { self.device };
        // SAFETY: the driver checks the range, and the stream is live.
        self.run_at(when, |stream| unsafe {
            cu!(
                self.driver,
                cuMemPrefetchAsync(memory.start(), memory.len(), target, stream.native())
            )
        })
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<usize> {
        let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
        // SAFETY: the context is current.
        self.with_room(|| unsafe { cu_get!(self.driver, cuMemHostAlloc(bytes, flags)) })
    }

    fn free_pinned(&self, host: usize) -> Result<()> {
        self.in_context(|_| self.leftovers.free(self.driver, Memory::Pinned(host)))
    }

    fn pin(&self, host: Range) -> Result<()> {
        pins::unpin(host);
        self.register(host)
    }

    fn unpin(&self, host: usize) -> Result<()> {
        // SAFETY: the driver checks the address.
        self.in_context(|_| unsafe { cu!(self.driver, cuMemHostUnregister(host)) })
    }

    fn pinned_device_address(&self, host: usize) -> Result<usize> {
        // SAFETY: the driver checks the address.
        self.in_context(|_| unsafe { cu_get!(self.driver, cuMemHostGetDevicePointer_v2(host, 0)) })
    }

    fn create_stream(&self) -> Result<Stream> {
        self.in_context(Context::create_stream)
    }

    fn destroy_stream(&self, stream: Stream) -> Result<()> {
        self.keep_for(stream, InUse::Stream(stream))
    }

    fn check_stream(&self, stream: Stream) -> Result<()> {
        self.in_context(|context| {
            let mut owner = 0;
            // SAFETY: the program vouches that this is a stream.
            unsafe { cu!(self.driver, cuStreamGetCtx(stream.native(), &mut owner)) }?;
            (owner == context.handle).then_some(()).ok_or_else(|| {
                error!(
                    Invalid,
                    "stream {:#x} is not in the primary context of device {}",
                    stream.native(),
                    self.ordinal
                )
            })
        })
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        self.in_context(|context| context.synchronize(stream))
    }

    fn call(&self, stream: Stream, work: HostWork) -> Result<()> {
        let (callback, argument) = as_callback(work);
        // SAFETY: the stream is live, and the callback owns its argument.
        let queued = self.in_context(|_| unsafe {
            cu!(
                self.driver,
                cuLaunchHostFunc(stream.native(), callback, argument)
            )
        });
        // SAFETY: the argument is a boxed `HostWork`, which the driver has not taken.
        queued.inspect_err(|_| drop(unsafe { Box::from_raw(argument.cast::<HostWork>()) }))
    }

    fn record(&self, stream: Stream, verdict: Verdict) -> Result<Arc<Event>> {
        self.in_context(|context| context.record(stream, verdict))
    }

    fn wait(&self, stream: Stream, event: &Arc<Event>) -> Result<()> {
        self.in_context(|context| match event.native() {
            // SAFETY: the stream and the event are live.
            Some(native) => unsafe {
                cu!(self.driver, cuStreamWaitEvent(stream.native(), native, 0))
            },
            None => {
                event.keep_until_complete(Gate::close(context, stream)?);
                Ok(())
            }
        })
    }

    fn start_timer(&'static self, stream: Stream) -> Result<Timer> {
        self.in_context(|context| timer::start(context, stream))
    }

    fn fence(&self) -> Result<Option<Arc<Event>>> {
        self.record(DEFAULT_STREAM, Box::new(|| Ok(()))).map(Some)
    }
}
