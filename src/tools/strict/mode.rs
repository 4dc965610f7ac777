//! Whether a thread is running the host's code or a kernel, as the marks that stop its accesses.
//! GCC's kernels and their routines are the host's own functions, so the code cannot say.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::OnceLock;

use super::code::{self, Code};
use super::shadow::{self, CLOSED, DEVICE_OLD, HOST, HOST_OLD, PENDING, STATE, UNWRITTEN};
use crate::sys::host::is_on_stack;
use crate::sys::loader::Library;
use crate::sys::unwind::{self, Frame};

/// Each byte of a mask is the same.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mode {
    /// A read of a byte with any of these is looked into.
    pub read: u64,
    /// A write must clear marks, or is looked into.
    pub write: u64,
    /// A write is looked into.
    pub refused: u64,
    /// The number of the running launch, or 0.
    pub launch: u64,
}

/// As in `interpose/libc/threads.c`.
#[repr(C)]
struct Modes {
    own: Mode,
    /// For the threads that this one starts.
    heirs: Mode,
}

const fn mode(read: u8, refused: u8) -> Mode {
    const fn spread(marks: u8) -> u64 {
        u64::from_ne_bytes([marks; 8])
    }
    Mode {
        read: spread(read),
        write: spread(STATE | refused),
        refused: spread(refused),
        launch: 0,
    }
}

pub const ON_HOST: Mode = mode(HOST_OLD | PENDING, 0);
pub const IN_KERNEL: Mode = mode(
    DEVICE_OLD | UNWRITTEN | PENDING | HOST | CLOSED,
    PENDING | HOST | CLOSED,
);

/// From the thread pointer, the same on every thread.
static OFFSET: OnceLock<isize> = OnceLock::new();

fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: on x86-64 the thread pointer points at itself.
    unsafe { std::arch::asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly)) };
    pointer
}

/// `None` without the library that `copresent run` preloads.
pub fn start() -> Option<()> {
    // For a thread's variable, the loader gives the calling thread's.
    let modes = Library::global().address(c"copresent_check_modes")?;
    OFFSET
        .set(modes.wrapping_sub(thread_pointer()) as isize)
        .ok()?;
    set(ON_HOST, ON_HOST);
    Some(())
}

pub fn offset() -> isize {
    *OFFSET.get().expect("the strict check has started")
}

fn modes() -> *mut Modes {
    thread_pointer().wrapping_add_signed(offset()) as *mut Modes
}

pub fn current() -> Mode {
    // SAFETY: this is the thread's own variable.
    unsafe { modes().read_volatile().own }
}

/// The next kernel of GCC's on this thread gets these. Around it, libgomp may call the host's code.
pub fn prepare(own: Mode, heirs: Mode) {
    PREPARED.set(Some((own, heirs)));
}

pub fn switch(is_in_kernel: bool) {
    let (own, heirs) = PREPARED
        .take()
        .filter(|_| is_in_kernel)
        .unwrap_or((ON_HOST, ON_HOST));
    set(own, heirs);
}

fn set(own: Mode, heirs: Mode) {
    // SAFETY: as above.
    unsafe { modes().write_volatile(Modes { own, heirs }) };
}

/// The frames of this thread that are marked as the host's.
#[derive(Default)]
struct HostFrames(Range<usize>);

impl Drop for HostFrames {
    fn drop(&mut self) {
        shadow::change(self.0.clone(), !0, 0);
    }
}

thread_local! {
    static PREPARED: Cell<Option<(Mode, Mode)>> = const { Cell::new(None) };
    static HOST_FRAMES: RefCell<HostFrames> = RefCell::default();
    static LOWEST_HOST_FRAME: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Before a kernel: the callers' frames are the host's, and the kernel's own will lie below them.
pub fn mark_callers_frames() {
    let is_programs = |frame: &Frame| code::kind_at(frame.address) == Some(Code::Program);
    let caller = unwind::innermost(is_programs).map(|frame| frame.stack_pointer);
    let lowest = caller.filter(|&it| is_on_stack(it)).unwrap_or(usize::MAX);
    _ = HOST_FRAMES.try_with(|frames| {
        let HostFrames(marked) = &mut *frames.borrow_mut();
        if marked.end == 0 {
            // The thread's own variables lie above its outermost frame.
            let tops = unwind::frames(1 << 12).into_iter().map(|frame| frame.top);
            let top = tops.filter(|&top| is_on_stack(top)).max().unwrap_or(0);
            *marked = top..top;
        }
        let lowest = lowest.min(marked.end);
        shadow::change(marked.start..lowest, HOST, 0);
        shadow::change(lowest..marked.start, 0, HOST);
        marked.start = lowest;
        LOWEST_HOST_FRAME.set(lowest);
    });
}

/// Whether an address is in a frame of a kernel that runs on this thread.
pub fn is_in_kernels_frame(address: usize) -> bool {
    address < LOWEST_HOST_FRAME.get() && is_on_stack(address + 256)
}
