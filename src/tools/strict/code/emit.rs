//! The machine code that goes around the program's instructions. It uses `rax` and `rcx`, which it
//! keeps on the stack, so a signal handler may interrupt it anywhere.

use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

use iced_x86::{Instruction, Register};

use super::Code;
use super::cache::{Cache, Header};
use super::stop::{CODE_AFTER_CALL, MAX_INSTRUCTION_BYTES, RED_ZONE, Stop, Why};
use crate::sys::copied_code;
use crate::tools::strict::mode::{self, Mode};
use crate::tools::strict::shadow::{self, CHUNK_BITS, PAGE_BITS, STAMPS, STATE};

pub const JUMP: [u8; 1] = [0xe9];
pub const CALL: [u8; 1] = [0xe8];
const JUMP_IF_NOT_ZERO: [u8; 2] = [0x0f, 0x85];
/// More than is ever written for one instruction.
pub const ROOM: usize = 512;

/// The place of a 32-bit distance that is filled in later.
#[derive(Clone, Copy)]
pub struct Hole(usize);

/// The test before one access.
#[derive(Clone, Copy)]
pub struct Test {
    pub bytes: usize,
    pub reads: bool,
    pub writes: bool,
    pub keeps_flags: bool,
}

pub struct Emitter<'a> {
    pub cache: &'a mut Cache,
    pub code: Code,
}

pub fn distance(from_end: usize, to: usize) -> Option<i32> {
    (to.wrapping_sub(from_end) as isize).try_into().ok()
}

fn absolute<T>(place: &T) -> [u8; 4] {
    (std::ptr::from_ref(place).addr() as u32).to_le_bytes()
}

impl Emitter<'_> {
    pub fn here(&self) -> usize {
        self.cache.next
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        self.here() + bytes <= self.cache.memory.end
    }

    pub fn put(&mut self, bytes: &[u8]) {
        assert!(self.has_room(bytes.len()));
        // SAFETY: this part of the cache is not in use yet.
        unsafe { (self.here() as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.cache.next += bytes.len();
    }

    pub fn align(&mut self, to: usize) {
        self.cache.next = self.here().next_multiple_of(to);
    }

    /// An instruction that ends in a distance.
    pub fn open(&mut self, opcode: &[u8]) -> Hole {
        self.put(opcode);
        self.put(&[0; 4]);
        Hole(self.here() - 4)
    }

    /// Everything that a copy names is within reach of its cache.
    pub fn fill(&mut self, Hole(at): Hole, target: usize) {
        let distance = distance(at + 4, target).expect("the cache is near its object");
        // SAFETY: `open` has left these four bytes, in code that is not running yet.
        unsafe { (at as *mut i32).write_unaligned(distance) };
    }

    pub fn to(&mut self, opcode: &[u8], target: usize) {
        let hole = self.open(opcode);
        self.fill(hole, target);
    }

    /// After a call: names the return address of the original.
    pub fn marker(&mut self, original: usize) {
        let start = self.here();
        self.put(&copied_code::MARKER);
        self.put(&(original.wrapping_sub(start) as i32).to_le_bytes());
    }

    /// `lea rsp, [rsp + bytes]`, which leaves the flags alone.
    fn move_stack(&mut self, bytes: i32) {
        self.put(&[0x48, 0x8d, 0xa4, 0x24]);
        self.put(&bytes.to_le_bytes());
    }

    /// Calls us, and goes on at the hole. `jump` is the conditional one that leads here.
    pub fn stop(
        &mut self,
        why: Why,
        original: usize,
        instruction: &[u8],
        jump: Option<Hole>,
    ) -> Hole {
        self.move_stack(-RED_ZONE);
        self.to(
            &[0xff, 0x15],
            self.cache.memory.start + offset_of!(Header, enter),
        );
        let return_address = self.here();
        self.move_stack(RED_ZONE);
        let onward = self.open(&JUMP);
        debug_assert_eq!(self.here() - return_address, CODE_AFTER_CALL);
        self.align(align_of::<Stop>());
        let mut bytes = [0; MAX_INSTRUCTION_BYTES];
        let length = instruction.len().min(bytes.len());
        bytes[..length].copy_from_slice(&instruction[..length]);
        let stop = Stop {
            original,
            condition: jump.map_or(0, |Hole(at)| (self.here() - (at - 1)) as u32),
            is_settled: AtomicBool::new(false),
            why,
            code: self.code,
            bytes,
        };
        assert!(self.has_room(size_of::<Stop>()));
        // SAFETY: this part of the cache is aligned, and not in use yet.
        unsafe { (self.here() as *mut Stop).write(stop) };
        self.cache.next += size_of::<Stop>();
        onward
    }

    /// `opcode rcx, [operand]`, where the stack pointer is `lowered` below the program's.
    fn with_operand(&mut self, opcode: u8, instruction: &Instruction, lowered: i32) -> Option<()> {
        if instruction.is_ip_rel_memory_operand() {
            distance(self.here(), instruction.ip_rel_memory_address() as usize)?;
            self.to(
                &[0x48, opcode, 0x0d],
                instruction.ip_rel_memory_address() as usize,
            );
            return Some(());
        }
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let number = |register: Register, none| match register {
            Register::None => none,
            _ => register.number() as u8,
        };
        let (base_number, index_number) = (number(base, 5), number(index, 4));
        let displacement = i32::try_from(instruction.memory_displacement64() as i64).ok()?;
        let displacement =
            displacement.checked_add(if base == Register::RSP { lowered } else { 0 })?;
        let scale = instruction.memory_index_scale().ilog2() as u8;
        self.put(&[
            0x48 | (index_number >> 3) << 1 | base_number >> 3,
            opcode,
            if base == Register::None { 0x0c } else { 0x8c },
            scale << 6 | (index_number & 7) << 3 | base_number & 7,
        ]);
        self.put(&displacement.to_le_bytes());
        Some(())
    }

    /// `test rax, mask`, and a jump that is taken if they have a mark in common.
    fn jump_if_marked(&mut self, field: usize) -> Hole {
        if self.code == Code::Image {
            let masks = self.cache.memory.start + offset_of!(Header, in_kernel);
            self.to(&[0x48, 0x85, 0x05], masks + field);
        } else {
            self.put(&[0x64, 0x48, 0x85, 0x04, 0x25]);
            self.put(&(mode::offset() as i32 + field as i32).to_le_bytes());
        }
        self.open(&JUMP_IF_NOT_ZERO)
    }

    /// Leaves the address of the marks in `rcx` and the marks in `rax`. Returns the jump that is
    /// taken if they matter; `leave` must follow on both ways.
    pub fn test(&mut self, instruction: &Instruction, test: Test) -> Option<Hole> {
        self.put(&[0x48, 0x8d, 0x64, 0x24, -RED_ZONE as u8, 0x50, 0x51]); // lea rsp; push rax, rcx
        self.with_operand(0x8d, instruction, RED_ZONE + 16)?;
        if test.keeps_flags {
            self.put(&[0x0f, 0x90, 0xc0, 0x9f, 0x50]); // seto al; lahf; push rax
        }
        self.put(&[0x48, 0x89, 0xc8, 0x48, 0xc1, 0xe8, CHUNK_BITS as u8]); // mov rax, rcx; shr rax
        self.put(&[0x0f, 0xb7, 0xc0, 0x48, 0x03, 0x0c, 0xc5]); // movzx eax, ax; add rcx, [8 * rax + ..]
        self.put(&absolute(&shadow::tables().offsets));
        self.put(match test.bytes {
            1 => &[0x0f, 0xb6, 0x01],
            2 => &[0x0f, 0xb7, 0x01],
            4 => &[0x8b, 0x01],
            _ => &[0x48, 0x8b, 0x01],
        }); // mov rax, [rcx]
        for offset in (8..test.bytes as u8).step_by(8) {
            self.put(&[0x48, 0x0b, 0x41, offset]); // or rax, [rcx + offset]
        }
        Some(self.jump_if_marked(if test.writes {
            offset_of!(Mode, write)
        } else {
            offset_of!(Mode, read)
        }))
    }

    pub fn leave(&mut self, test: Test) {
        if test.keeps_flags {
            self.put(&[0x58, 0x04, 0x7f, 0x9e]); // pop rax; add al, 127; sahf
        }
        self.put(&[0x59, 0x58]); // pop rcx, rax
        self.move_stack(RED_ZONE);
    }

    /// Does what `shadow::note_write` does, and goes back. Returns the jump that is taken instead if
    /// the write must be looked into.
    pub fn note_write(&mut self, test: Test, back: usize) -> Hole {
        let field = if test.reads {
            offset_of!(Mode, read)
        } else {
            offset_of!(Mode, refused)
        };
        let refused = self.jump_if_marked(field);
        self.put(&[0x48, 0xb8]); // mov rax, ..
        self.put(&[!STATE; 8]);
        match test.bytes {
            1 => self.put(&[0x20, 0x01]),
            2 => self.put(&[0x66, 0x21, 0x01]),
            4 => self.put(&[0x21, 0x01]),
            bytes => (0..bytes as u8)
                .step_by(8)
                .for_each(|it| self.put(&[0x48, 0x21, 0x41, it])),
        } // and [rcx + offset], rax
        self.put(&[0x48, 0xc1, 0xe9, PAGE_BITS as u8, 0x81, 0xe1]); // shr rcx; and ecx, ..
        self.put(&(STAMPS as u32 - 1).to_le_bytes());
        self.put(&[0x8b, 0x04, 0x25]); // mov eax, [clock]
        self.put(&absolute(&shadow::tables().clock));
        self.put(&[0x89, 0x04, 0x8d]); // mov [4 * rcx + stamps], eax
        self.put(&absolute(&shadow::tables().stamps));
        self.to(&JUMP, back);
        refused
    }

    /// For a `switch`: a target inside the function is looked up in a table of distances, which
    /// goes in the hole.
    pub fn indirect_jump(
        &mut self,
        instruction: &Instruction,
        function: &std::ops::Range<usize>,
    ) -> Option<Hole> {
        self.move_stack(-RED_ZONE - 8);
        self.put(&[0x50, 0x51, 0x9c]); // push rax, rcx; pushfq
        match instruction.op0_register() {
            Register::None => self.with_operand(0x8b, instruction, RED_ZONE + 32)?,
            register => {
                let number = register.number() as u8;
                self.put(&[0x48 | number >> 3, 0x8b, 0xc8 | number & 7]); // mov rcx, register
            }
        }
        self.to(&[0x48, 0x8d, 0x05], function.start); // lea rax, [start]
        self.put(&[0x48, 0xf7, 0xd8, 0x48, 0x01, 0xc8, 0x48, 0x3d]); // neg rax; add rax, rcx; cmp rax, ..
        self.put(&(function.len() as u32).to_le_bytes());
        self.put(&[0x73, 14]); // jae past the next three
        let table = self.open(&[0x48, 0x8d, 0x0d]); // lea rcx, [table]
        self.put(&[0x48, 0x63, 0x04, 0x81, 0x48, 0x01, 0xc1]); // movsxd rax, [rcx + 4 * rax]; add rcx, rax
        self.put(&[0x48, 0x89, 0x4c, 0x24, 24]); // mov [rsp + 24], rcx
        self.put(&[0x9d, 0x59, 0x58, 0xc2, RED_ZONE as u8, 0]); // popfq; pop rcx, rax; ret 128
        Some(table)
    }
}
