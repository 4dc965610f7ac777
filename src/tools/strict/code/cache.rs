//! Memory for the copies of one object's functions, near enough for them to reach its data.

use std::ffi::c_void;
use std::ops::Range;

use super::stop;
use crate::sys::copied_code;
use crate::tools::strict::mode::{IN_KERNEL, Mode};

const GROWTH: usize = 48;
const LEAST_BYTES: usize = 1 << 20;
const MOST_BYTES: usize = 768 << 20;
const REACH: usize = (2 << 30) - (16 << 20);

/// At the start of a cache.
#[repr(C)]
pub struct Header {
    pub enter: usize,
    pub in_kernel: Mode,
    unwinding: [u8; 128],
}

pub struct Cache {
    pub memory: Range<usize>,
    pub next: usize,
}

unsafe extern "C" {
    fn __register_frame(tables: *const c_void);
}

impl Cache {
    pub fn near(object: &Range<usize>, code_bytes: usize) -> Option<Self> {
        let bytes = (GROWTH * code_bytes)
            .clamp(LEAST_BYTES, MOST_BYTES)
            .next_multiple_of(LEAST_BYTES);
        let lowest = object
            .end
            .saturating_sub(REACH)
            .next_multiple_of(LEAST_BYTES)
            .max(LEAST_BYTES);
        let highest = (object.start + REACH).checked_sub(bytes)? & !(LEAST_BYTES - 1);
        // From far to near, which leaves room for the heap that follows a program.
        let below = (lowest..object.start).step_by(LEAST_BYTES);
        let above = (object.end.next_multiple_of(LEAST_BYTES)..highest)
            .step_by(LEAST_BYTES)
            .rev();
        let start = below.chain(above).find(|&start| map_at(start, bytes))?;
        let memory = start..start + bytes;
        let header = Header {
            enter: stop::enter as *const () as usize,
            in_kernel: IN_KERNEL,
            unwinding: unwinding_tables(&memory),
        };
        let place = start as *mut Header;
        // SAFETY: the memory is new, and stays for as long as the process, as the unwinder needs.
        unsafe {
            place.write(header);
            __register_frame((&raw const (*place).unwinding).cast());
        }
        copied_code::add(memory.clone());
        Some(Self {
            next: start + size_of::<Header>(),
            memory,
        })
    }
}

fn map_at(start: usize, bytes: usize) -> bool {
    let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without MAP_FIXED a mapping disturbs nothing, and one in the wrong place is new.
    unsafe {
        let mapped = libc::mmap(
            start as *mut _,
            bytes,
            access,
            flags | libc::MAP_FIXED_NOREPLACE,
            -1,
            0,
        );
        if mapped != libc::MAP_FAILED && mapped as usize != start {
            libc::munmap(mapped, bytes);
        }
        mapped as usize == start
    }
}

/// To an unwinder, a copy is a frame of no size that was called from the original, at the place
/// that the marker after each call names. Exceptions and backtraces then use the original's tables.
fn unwinding_tables(memory: &Range<usize>) -> [u8; 128] {
    use addr2line::gimli::*;
    const RSP: u8 = 7;
    const RIP: u8 = 16;
    let [first, second, third] = copied_code::MARKER;
    let here = [DW_OP_breg16.0, 0];
    let original = [
        &[DW_OP_breg16.0, 3, DW_OP_deref_size.0, 4][..],
        &[
            DW_OP_const1u.0,
            32,
            DW_OP_shl.0,
            DW_OP_const1u.0,
            32,
            DW_OP_shra.0,
        ],
        &here,
        &[DW_OP_plus.0],
        // Times 0 where there is no marker, as after a signal, which ends the unwinding.
        &here,
        &[
            DW_OP_deref_size.0,
            4,
            DW_OP_const4u.0,
            0xff,
            0xff,
            0xff,
            0,
            DW_OP_and.0,
        ],
        &[
            DW_OP_const4u.0,
            first,
            second,
            third,
            0,
            DW_OP_eq.0,
            DW_OP_mul.0,
        ],
    ];
    let original = original.concat();
    // Frames are told apart by their addresses, so this one's is off by one.
    let rules = [
        &[DW_CFA_def_cfa.0, RSP, 1][..],
        &[DW_CFA_val_expression.0, RSP, 2, DW_OP_lit1.0, DW_OP_minus.0],
        &[DW_CFA_val_expression.0, RIP, original.len() as u8],
        &original,
    ];
    let record = |mut body: Vec<u8>| {
        body.resize((body.len() + 4).next_multiple_of(8) - 4, DW_CFA_nop.0);
        [&(body.len() as u32).to_le_bytes()[..], &body].concat()
    };
    // No id, version 1, no augmentation, both alignments 1.
    let common = record([&[0, 0, 0, 0, 1, 0, 1, 1, RIP][..], &rules.concat()].concat());
    let back = (common.len() as u32 + 4).to_le_bytes();
    let own = record(
        [
            &back[..],
            &memory.start.to_le_bytes(),
            &memory.len().to_le_bytes(),
        ]
        .concat(),
    );
    let mut tables = [0; 128];
    tables[..common.len() + own.len()].copy_from_slice(&[common, own].concat());
    tables
}
