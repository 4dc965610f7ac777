//! What a kind of device must do.
//!
//! Addresses are plain numbers. Those that get here are the program's, which the C ABI and the
//! directives oblige it to keep valid, or the backend's own allocations.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::Gpu;
use crate::device::event::{Event, Outcome};
use crate::sys::error::Result;
use copresent_table::Range;
use copresent_table::section::StridedCopy;

/// Every allocation of a backend starts at a multiple of this.
pub const ALIGNMENT: usize = 256;

/// A CUDA stream, or a queue of the CPU device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream(pub usize);

/// `CU_STREAM_PER_THREAD`. Every other handle but the legacy stream's is an aligned address.
const PER_THREAD: usize = 2;
const TAG_BITS: u32 = 2;

impl Stream {
    /// Work on equal streams is taken to run in order. CUDA's per-thread default stream has one
    /// handle for all threads, so each thread gets a value of its own for it.
    pub fn on_this_thread(self) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        thread_local! {
            static THREAD: usize = NEXT.fetch_add(1, Ordering::Relaxed);
        }
        match self.0 {
            PER_THREAD => Self(THREAD.with(|thread| thread << TAG_BITS) | PER_THREAD),
            _ => self,
        }
    }

    /// The handle that the driver and the program know.
    pub fn native(self) -> usize {
        match self.0 % (1 << TAG_BITS) {
            PER_THREAD => PER_THREAD,
            _ => self.0,
        }
    }
}

/// When a copy runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// Now, beside all other work.
    Now,
    /// Now, but after CUDA's default stream, as libgomp's own copies do. OpenACC programs that
    /// lack a `wait` rely on it.
    AfterDefaultStream,
    /// In time for libgomp's next synchronous kernel.
    BeforeLaunch,
    Queued(Stream),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
    BetweenDevices,
    OnHost,
}

pub struct Description {
    pub name: String,
    pub memory_bytes: usize,
}

/// Work on a stream that runs on the host.
pub type HostWork = Box<dyn FnOnce() + Send>;

/// Asked, once the device has done an event's work, whether host work before it failed.
pub type Verdict = Box<dyn Fn() -> Outcome + Send + Sync>;

/// Stops a timer. Its argument is given the time once the stream has got that far.
pub type Timer = Box<dyn FnOnce(Box<dyn FnOnce(Duration) + Send>) -> Result<()>>;

/// The defaults are those of a device whose memory is the host's, and that has no contexts.
pub trait Backend: Send + Sync {
    fn describe(&self) -> Result<Description>;
    fn gpu(&self) -> Option<&Gpu> {
        None
    }
    /// The same, if its fast paths are switched on.
    fn fast_paths(&self) -> Option<&Gpu> {
        None
    }
    /// Readies the device, and makes it the calling thread's for the runtimes to adopt.
    fn activate(&self) -> Result<()> {
        Ok(())
    }
    /// The same while `work` runs, for runtimes that would change the thread's context.
    fn with_context(&self, work: &mut dyn FnMut()) -> Result<()> {
        work();
        Ok(())
    }
    /// Whether a runtime that allocated this address works in the same context as we do.
    fn shares_context(&self, _address: usize) -> Result<bool> {
        Ok(true)
    }

    /// Makes sure that what libgomp has uploaded, and will, is there for kernels on any stream.
    fn await_libgomp_uploads(&self) -> Result<()> {
        Ok(())
    }

    fn allocate(&self, bytes: usize) -> Result<usize>;
    fn allocate_managed(&self, bytes: usize) -> Result<usize> {
        self.allocate(bytes)
    }
    fn free(&self, memory: Range) -> Result<()>;
    /// What is left for any allocator in any process, where that can be known.
    fn free_bytes(&self) -> Option<usize> {
        None
    }
    /// Fails unless kernels on this device can use all of this memory.
    fn check_usable(&self, _memory: Range) -> Result<()> {
        Ok(())
    }

    fn copy(&self, block: &StridedCopy, direction: Direction, when: When) -> Result<()>;
    /// An upload whose source may go as soon as this returns.
    fn write(&self, destination: usize, bytes: &[u8], when: When) -> Result<()>;
    fn prefetch(&self, memory: Range, to_host: bool, when: When) -> Result<()>;

    fn allocate_pinned(&self, bytes: usize) -> Result<usize>;
    fn free_pinned(&self, host: usize) -> Result<()>;
    fn pin(&self, host: Range) -> Result<()>;
    fn unpin(&self, host: usize) -> Result<()>;
    fn pinned_device_address(&self, host: usize) -> Result<usize> {
        Ok(host)
    }

    fn create_stream(&self) -> Result<Stream>;
    fn destroy_stream(&self, stream: Stream) -> Result<()>;
    fn check_stream(&self, stream: Stream) -> Result<()>;
    fn synchronize(&self, stream: Stream) -> Result<()>;
    fn call(&self, stream: Stream, work: HostWork) -> Result<()>;
    fn record(&self, stream: Stream, verdict: Verdict) -> Result<Arc<Event>>;
    /// Holds back the stream, not the host.
    fn wait(&self, stream: Stream, event: &Arc<Event>) -> Result<()>;
    /// Times what is put on the stream from now on.
    fn start_timer(&'static self, stream: Stream) -> Result<Timer> {
        let (started, start) = mpsc::channel();
        self.call(stream, Box::new(move || _ = started.send(Instant::now())))?;
        Ok(Box::new(move |count| {
            let stop = move || _ = start.try_recv().map(|start| count(start.elapsed()));
            self.call(stream, Box::new(stop))
        }))
    }
    /// An event after the work that libraries have queued by default, if the device has such work.
    fn fence(&self) -> Result<Option<Arc<Event>>> {
        Ok(None)
    }
}

#[test]
fn each_threads_default_stream_is_another_stream_with_the_same_handle() {
    let own = || Stream(PER_THREAD).on_this_thread();
    let others = std::thread::spawn(own).join().unwrap();
    assert!(own() == own() && own() != others);
    assert_eq!([own().native(), others.native()], [PER_THREAD; 2]);
    for handle in [0, 1, 0x7000] {
        assert_eq!(Stream(handle).on_this_thread().native(), handle);
    }
}
