//! When libomptarget hears of a library.
//!
//! Registering needs the lock under which libomptarget loads images, and its CPU plugin loads them
//! with `dlopen`. So once it may be loading, a constructor only queues its library, and the next
//! call into libomptarget registers it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use copresent_setup::DeviceKind;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::device;
use crate::runtime::Libomptarget;
use crate::sys::loader;

/// LLVM 19 leaves its tables half made while it registers, and reads them as each call starts. A
/// call that is this old is past that, and may be a kernel that waits for us.
const START_OF_A_CALL: Duration = Duration::from_millis(200);

static QUEUE: Mutex<VecDeque<usize>> = Mutex::new(VecDeque::new());
/// Whether any call has been let in. Held while registering; a constructor never waits for it.
static IS_IN_USE: Mutex<bool> = Mutex::new(false);
/// In use, with nothing queued. Written under the queue's lock.
static IS_OPEN: AtomicBool = AtomicBool::new(false);
/// Read by calls that can load images.
static CALLS: RwLock<()> = RwLock::new(());

pub(super) fn submit(llvm: &Libomptarget, descriptor: usize) {
    let mut queue = QUEUE.lock();
    queue.push_back(descriptor);
    IS_OPEN.store(false, Ordering::SeqCst);
    drop(queue);
    if let Some(_unused) = IS_IN_USE.try_lock().filter(|is_in_use| !**is_in_use)
        && let Some(_idle) = (llvm.has_started_a_device.try_lock()).filter(|started| !started.get())
    {
        register(llvm, |_| true);
    }
}

pub(super) fn cancel(descriptor: usize) {
    QUEUE.lock().retain(|&queued| queued != descriptor);
}

fn register(llvm: &Libomptarget, is_due: impl Fn(usize) -> bool) {
    let next = || {
        let mut queue = QUEUE.lock();
        let first = queue.front().copied().filter(|&first| is_due(first));
        first.and_then(|_| queue.pop_front())
    };
    while let Some(descriptor) = next() {
        // SAFETY: what is queued is a whole descriptor, and lasts.
        unsafe { (llvm.functions.__tgt_register_lib)(descriptor) };
    }
}

/// Must be held for a launch, and for any other call that can load images. `load` loads them on
/// the caller's device, and is called if any are new.
#[inline]
pub fn enter_llvm(llvm: &Libomptarget, load: impl Fn()) -> RwLockReadGuard<'static, ()> {
    loop {
        let call = CALLS.read_recursive();
        if IS_OPEN.load(Ordering::SeqCst) {
            return call;
        }
        drop(call);
        catch_up(llvm, &load);
    }
}

#[cold]
fn catch_up(llvm: &Libomptarget, load: &dyn Fn()) {
    let mut due = Vec::from(QUEUE.lock().clone());
    due.sort_unstable();
    // A later constructor of the same library may run a construct, which could not get past our
    // load while that waits for the loader.
    if !due.is_empty() && device::chosen_kind().is_ok_and(|kind| kind == DeviceKind::Cpu) {
        loader::wait_until_idle();
    }
    let mut is_in_use = IS_IN_USE.lock();
    *is_in_use = true;
    let is_due = |descriptor| due.binary_search(&descriptor).is_ok();
    if QUEUE.lock().front().is_some_and(|&first| is_due(first)) {
        let calls = CALLS.try_write_for(START_OF_A_CALL);
        let starts = llvm.has_started_a_device.lock();
        register(llvm, is_due);
        drop((starts, calls));
        load();
    }
    let queue = QUEUE.lock();
    IS_OPEN.store(queue.is_empty(), Ordering::SeqCst);
}
