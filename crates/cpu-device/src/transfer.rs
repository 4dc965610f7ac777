//! Copies between host and device memory, at once or in queue order.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};

use copresent_setup::{PerProcess, forks, say_as};
use iset::{Entry, IntervalMap};
use parking_lot::Mutex;

use crate::SETTINGS;
use crate::queue::Stream;
use crate::stack::Frames;

/// Sources up to this size are read when their upload is queued.
const SNAPSHOT_BYTES: usize = 4096;

static MOVED: PerProcess<Moved> = PerProcess::new();

#[derive(Default)]
struct Moved {
    to_device: AtomicU64,
    to_host: AtomicU64,
}

/// How many queued downloads will write each host range.
static AWAITED: PerProcess<Mutex<IntervalMap<usize, usize>>> = PerProcess::new();

#[derive(Clone, Copy)]
pub struct Transfer {
    to: usize,
    from: usize,
    bytes: usize,
}

impl Transfer {
    /// # Safety
    /// Both ranges must be valid, and stay so until the copy has run.
    pub unsafe fn new(to: *mut c_void, from: *const c_void, bytes: usize) -> Self {
        // A declared global is its own device copy, and may be read-only.
        let bytes = if to.cast_const() == from { 0 } else { bytes };
        Self {
            to: to as usize,
            from: from as usize,
            bytes,
        }
    }

    pub fn copy(self) {
        if self.bytes > 0 {
            // SAFETY: `new` asks for valid ranges.
            unsafe { std::ptr::copy(self.from as *const u8, self.to as *mut u8, self.bytes) };
        }
    }

    pub fn upload(self) {
        self.copy_counting(&MOVED.get().to_device);
    }

    pub fn download(self) {
        self.copy_counting(&MOVED.get().to_host);
    }

    /// The source is read when the upload runs, which exposes programs that change it too early.
    /// But programs written for CUDA rely on arguments and other temporaries being read at once,
    /// so these are, unless their value has yet to arrive from the device.
    pub fn queue_upload(self, stream: Stream) {
        let is_temporary = self.bytes <= SNAPSHOT_BYTES || Frames::holding(self.from).is_some();
        if !is_temporary || self.source_is_awaited() {
            return stream.submit(move || self.upload());
        }
        let mut snapshot: Box<[MaybeUninit<u8>]> = Box::new_uninit_slice(self.bytes);
        Self {
            to: snapshot.as_mut_ptr() as usize,
            ..self
        }
        .copy();
        stream.submit(move || {
            Self {
                from: snapshot.as_ptr() as usize,
                ..self
            }
            .upload()
        });
    }

    /// A download to the stack of a thread that has ended by then is dropped.
    pub fn queue_download(self, stream: Stream) {
        if self.bytes == 0 {
            return stream.submit(|| ());
        }
        let range = self.to..self.to + self.bytes;
        let frames = Frames::holding(self.to);
        *AWAITED.get().lock().entry(range.clone()).or_default() += 1;
        stream.submit(move || {
            match frames {
                Some(frames) => frames.if_alive(|| self.download()),
                None => self.download(),
            }
            if let Entry::Occupied(mut count) = AWAITED.get().lock().entry(range) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        });
    }

    fn source_is_awaited(self) -> bool {
        self.bytes != 0 && (AWAITED.get().lock()).has_overlap(self.from..self.from + self.bytes)
    }

    fn copy_counting(self, total: &AtomicU64) {
        self.copy();
        if SETTINGS.stats {
            total.fetch_add(self.bytes as u64, Ordering::Relaxed);
        }
    }
}

/// A destructor, so that it follows the copies of every exit handler.
#[used]
#[unsafe(link_section = ".fini_array")]
static PRINT_STATS: extern "C" fn() = print_stats;

extern "C" fn print_stats() {
    let Moved { to_device, to_host } = MOVED.get();
    let [to_device, to_host] = [to_device, to_host].map(|bytes| bytes.load(Ordering::Relaxed));
    let is_idle_child = forks() != 0 && to_device + to_host == 0;
    if !is_idle_child && SETTINGS.stats {
        say_as(
            "copresent cpu device",
            format_args!("{to_device} bytes to device, {to_host} bytes to host"),
        );
    }
}
