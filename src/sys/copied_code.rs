//! Under `--check=strict` the program runs in copies of its functions. A marker after each call
//! there names the return address of the original.

use std::ops::Range;

use once_cell::race::OnceBox;

/// The start of a `nop` whose last four bytes are the distance from it to that address.
pub const MARKER: [u8; 3] = [0x0f, 0x1f, 0x80];

/// A list that only grows, so that it can be read from anywhere.
struct Copies {
    memory: Range<usize>,
    next: OnceBox<Copies>,
}

static FIRST: OnceBox<Copies> = OnceBox::new();

/// The memory must stay. Callers take turns.
#[cfg(target_arch = "x86_64")]
pub fn add(memory: Range<usize>) {
    let slots = std::iter::successors(Some(&FIRST), |slot| Some(&slot.get()?.next));
    let next = OnceBox::new();
    (slots.last().unwrap_or(&FIRST)).get_or_init(|| Box::new(Copies { memory, next }));
}

pub fn holds(address: usize) -> bool {
    let mut all = std::iter::successors(FIRST.get(), |copies| copies.next.get());
    all.any(|copies| copies.memory.contains(&address))
}

/// The return address that one in a copy stands for. Any other stays as it is.
pub fn original(address: usize) -> usize {
    // SAFETY: copies stay readable, and none ends at the end of its memory.
    match holds(address).then(|| unsafe { (address as *const [u8; 7]).read() }) {
        Some([a, b, c, distance @ ..]) if [a, b, c] == MARKER => {
            address.wrapping_add_signed(i32::from_le_bytes(distance) as isize)
        }
        _ => address,
    }
}
