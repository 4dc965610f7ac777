//! Devices: memory, copies and streams, on NVIDIA GPUs or on the CPU device.

mod backend;
pub mod code;
mod cpu;
mod cuda;
pub mod event;
mod failures;
#[cfg(test)]
pub mod fake;
mod pool;
pub mod schedule;
mod work;

use std::sync::{Arc, LazyLock};

pub use backend::{ALIGNMENT, Backend, Description, Direction, HostWork, Stream, Timer, When};
use copresent_setup::{CPU_DEVICES, DeviceKind};
#[cfg(target_arch = "x86_64")]
pub use cpu::observer::{Observer, observe_cpu};
pub use cpu::{cpu_library_ends, cpu_library_starts, register_cpu_globals};
pub use cuda::{
    Arguments, Gpu, Launch, Observed, Occupancy, Piece, before_host_access,
    before_host_memory_goes, expect_independent_streams, has_pin,
};
use failures::Failures;
pub use pool::Usage;
pub use work::{Pending, Work};

use crate::device::event::{Event, Outcome};
use crate::sys::error::{Error, Result, error};
use crate::sys::loader::{self, Library};
use crate::sys::settings::settings;
use copresent_table::Range;

pub struct Device {
    pub number: usize,
    pub kind: DeviceKind,
    pub description: Description,
    pub backend: Box<dyn Backend>,
    pool: pool::Pool,
    failures: Failures,
}

/// The kind that the process uses: the one asked for, else a GPU if there is one.
pub fn chosen_kind() -> Result<DeviceKind> {
    static DETECTED: LazyLock<DeviceKind> =
        LazyLock::new(|| match copresent_setup::gpu_present() {
            true => DeviceKind::Cuda,
            false => DeviceKind::Cpu,
        });
    Ok(settings()?.device.unwrap_or_else(|| *DETECTED))
}

/// Every device of the chosen kind. There is at least one.
pub fn devices() -> Result<&'static [Device]> {
    static DEVICES: LazyLock<Result<Vec<Device>>> = LazyLock::new(open_devices);
    DEVICES.as_deref().map_err(Error::clone)
}

fn open_devices() -> Result<Vec<Device>> {
    let (settings, kind) = (settings()?, chosen_kind()?);
    let backends: Vec<Box<dyn Backend>> = match kind {
        DeviceKind::Cuda => cuda::Gpu::all()?
            .into_iter()
            .map(|gpu| Box::new(gpu) as _)
            .collect(),
        DeviceKind::Cpu => (0..settings.cpu_devices.unwrap_or(CPU_DEVICES))
            .map(|_| Box::new(cpu::Cpu::new(settings.cpu_memory)) as _)
            .collect(),
    };
    let open = |(number, backend)| Device::new(number, kind, backend, settings.pool_limit);
    backends.into_iter().enumerate().map(open).collect()
}

/// Loads our libgomp plugin for a kind of device, so that libgomp, which asks for it by its
/// soname, finds it even when the program was not started by `copresent run`.
pub fn load_plugin(kind: DeviceKind) -> Result<Library> {
    Library::open(&copresent_setup::plugin_path(&loader::own_folder(), kind)).map_err(|cause| {
        error!(
            NoDevice,
            "the {kind} device's libgomp plugin cannot be loaded: {cause}"
        )
    })
}

/// The GPU whose memory this is. Only asks the driver if there may be a GPU.
pub fn gpu_of(address: usize) -> Option<usize> {
    let driver = (chosen_kind().ok()? == DeviceKind::Cuda || copresent_setup::gpu_present())
        .then(cuda::Driver::get)?;
    driver.ok()?.facts(address).ok()?.device()
}

static MEMORY_OBSERVER: std::sync::OnceLock<fn(usize, u64)> = std::sync::OnceLock::new();

/// `observer` is given a device's number and its bytes in use, after each change.
pub fn observe_memory(observer: fn(usize, u64)) {
    MEMORY_OBSERVER.get_or_init(|| observer);
}

impl Device {
    fn new(
        number: usize,
        kind: DeviceKind,
        backend: Box<dyn Backend>,
        pool_limit: Option<usize>,
    ) -> Result<Self> {
        let description = backend.describe()?;
        let pool = pool::Pool::new(description.memory_bytes, pool_limit);
        Ok(Self {
            number,
            kind,
            description,
            backend,
            pool,
            failures: Failures::default(),
        })
    }

    #[inline]
    pub fn fast_paths(&self) -> Option<&Gpu> {
        (self.kind == DeviceKind::Cuda).then(|| self.backend.fast_paths())?
    }

    fn tell_memory_in_use(&self) {
        if let Some(observer) = MEMORY_OBSERVER.get() {
            observer(self.number, self.pool.bytes_in_use());
        }
    }

    /// Starts at a multiple of `ALIGNMENT`.
    pub fn allocate(&self, bytes: usize, stream: Option<Stream>) -> Result<Range> {
        let memory = self.allocate_aligned(bytes, ALIGNMENT, stream)?;
        // An upload to the block's last owner may be outstanding, and the program may get it.
        let caught_up = self.fast_paths().map_or(Ok(()), Gpu::send_uploads);
        caught_up
            .map(|()| memory)
            .inspect_err(|_| self.release(memory, Pending::default()))
    }

    /// Memory for a copy of `host`. It needs no more alignment than `host` has, which lets small
    /// blocks lie closer together.
    pub fn allocate_for(&self, host: Range, stream: Option<Stream>) -> Result<Range> {
        let alignment = 1 << (host.start() | ALIGNMENT).trailing_zeros();
        self.allocate_aligned(host.len(), alignment, stream)
    }

    fn allocate_aligned(
        &self,
        bytes: usize,
        alignment: usize,
        stream: Option<Stream>,
    ) -> Result<Range> {
        // An observed block is marked at once, so no queued work may still be using it.
        let observer = cpu::observer::observer();
        let stream = stream.filter(|_| observer.is_none());
        let memory = (self.pool).allocate(&*self.backend, bytes, alignment, stream)?;
        if let Some(observer) = observer {
            observer.reserved(self.pool.block_of(memory));
            observer.opened(memory);
        }
        self.tell_memory_in_use();
        Ok(memory)
    }

    /// The memory is reused only once `pending` has completed.
    pub fn release(&self, memory: Range, pending: Pending) {
        self.pool.release(&*self.backend, memory, pending);
        self.tell_memory_in_use();
    }

    pub fn allocate_managed(&self, bytes: usize) -> Result<Range> {
        let address = self
            .pool
            .retrying(&*self.backend, || self.backend.allocate_managed(bytes))?;
        let memory = Range::new(address, bytes)?;
        if let Some(observer) = cpu::observer::observer() {
            observer.writing(memory)();
        }
        Ok(memory)
    }

    /// Whether the memory is, as far as can be told, out of a kernel's reach.
    pub fn is_host_only(&self, memory: Range) -> bool {
        self.kind == DeviceKind::Cpu || self.backend.check_usable(memory).is_err()
    }

    pub fn trim_pool(&self, keep_bytes: usize) {
        self.pool.trim(&*self.backend, keep_bytes);
    }

    pub fn set_pool_limit(&self, bytes: usize) {
        self.pool.set_limit(&*self.backend, bytes);
    }

    pub fn usage(&self) -> Usage {
        self.pool.usage()
    }

    /// An event that completes with the work now on the stream.
    pub fn record(&self, stream: Stream) -> Result<Arc<Event>> {
        self.backend.record(stream, self.failures.verdict(stream))
    }

    /// What `release` must wait for when code that we do not see may have queued work.
    pub fn unseen_work(&self) -> Option<Work> {
        let event = self.backend.fence().ok()??;
        Some(Work {
            event,
            stream: Stream(0),
        })
    }

    /// Queues host work, whose failure fails later events until `synchronize` reports it.
    pub fn call(
        &self,
        stream: Stream,
        work: impl FnOnce() -> Outcome + Send + 'static,
    ) -> Result<()> {
        let call = self.failures.begin_call(stream);
        let run = move || work().unwrap_or_else(|error| call.fail(error));
        self.backend.call(stream, Box::new(run))
    }

    pub fn synchronize(&self, stream: Stream) -> Result<()> {
        self.backend.synchronize(stream)?;
        self.failures.report(stream)
    }

    pub fn destroy_stream(&self, stream: Stream) -> Result<()> {
        // A new stream may get this one's address, but not its failures.
        let forgotten = self.failures.may_have(stream).then(|| {
            let failures = self.failures.share();
            self.backend
                .call(stream, Box::new(move || drop(failures.report(stream))))
        });
        self.backend.destroy_stream(stream)?;
        forgotten.unwrap_or(Ok(()))
    }
}
