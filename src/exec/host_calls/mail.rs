//! The pinned memory through which kernels call the host, as `copresent_host_call.h` lays it out.
//!
//! A slot is the kernel's until it posts a request, and then ours until we post the same number as
//! the answer.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU32, Ordering};

pub const SLOTS: usize = 256;
pub const CHUNK_BYTES: usize = 4096;
/// No request has this number.
const CLOSED: u32 = 1 << 31;

#[repr(C)]
pub struct Message {
    /// Zero in all but a call's first message.
    pub function: u64,
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub result: i64,
    pub status: i64,
    pub data: [u8; CHUNK_BYTES],
}

#[repr(C, align(128))]
struct Slot {
    answer: AtomicU32,
    message: UnsafeCell<Message>,
}

#[repr(C)]
pub struct Mail {
    requests: [AtomicU32; SLOTS],
    slots: [Slot; SLOTS],
}

// SAFETY: only the one thread that serves reaches the messages.
unsafe impl Sync for Mail {}

impl Mail {
    /// # Safety
    /// The address must be that of unused memory for a `Mail`, which stays for good.
    pub unsafe fn at(address: usize) -> &'static Self {
        // SAFETY: zeros are valid for all its fields.
        unsafe {
            (address as *mut Self).write_bytes(0, 1);
            &*(address as *const Self)
        }
    }

    /// Has `serve` turn each new request into its answer. Returns whether there was any.
    ///
    /// # Safety
    /// Only one thread may call it. `answered` has each slot's last request.
    pub unsafe fn sweep(
        &self,
        answered: &mut [u32; SLOTS],
        mut serve: impl FnMut(usize, &mut Message),
    ) -> bool {
        let mut has_served = false;
        for (i, (request, answered)) in self.requests.iter().zip(answered).enumerate() {
            let request = request.load(Ordering::Acquire);
            if request != *answered {
                // SAFETY: the kernel's thread leaves the message alone until the answer.
                serve(i, unsafe { &mut *self.slots[i].message.get() });
                self.slots[i].answer.store(request, Ordering::Release);
                (*answered, has_served) = (request, true);
            }
        }
        has_served
    }

    /// Every call then fails, those that are waiting too.
    pub fn close(&self) {
        (self.slots.iter()).for_each(|slot| slot.answer.store(CLOSED, Ordering::Release));
    }
}
