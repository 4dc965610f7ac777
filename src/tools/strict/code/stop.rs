//! The way from checked code to us and back, which keeps every register.

use std::arch::naked_asm;
use std::sync::atomic::{AtomicBool, Ordering};

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::Code;
use crate::tools::strict::calls::Call;

/// Leaf functions keep data in so many bytes below the stack pointer.
pub const RED_ZONE: i32 = 128;
/// From the return address of the call of `enter` to its `Stop`, which is then aligned.
pub const CODE_AFTER_CALL: usize = 13;
pub const MAX_INSTRUCTION_BYTES: usize = 15;
/// x87, SSE, AVX and AVX-512, and the bytes that `xsave` needs for them.
const SAVED_FEATURES: u32 = 0xe7;
const SAVED_BYTES: usize = 3072;
const LEGACY_BYTES: usize = 464;

#[derive(Clone, Copy)]
pub enum Why {
    /// The function has no copy yet.
    Entry,
    Access {
        reads: bool,
        writes: bool,
    },
    Before(Call),
    After(Call),
}

/// Lies in the copied code, behind each call of `enter`.
#[repr(C)]
pub struct Stop {
    /// Of the instruction in the program.
    pub original: usize,
    /// How far back the condition of the jump that leads here lies, or 0 if none does.
    pub condition: u32,
    pub is_settled: AtomicBool,
    pub why: Why,
    pub code: Code,
    /// As they were before the entry of a function was changed.
    pub bytes: [u8; MAX_INSTRUCTION_BYTES],
}

impl Stop {
    pub fn instruction(&self) -> Instruction {
        Decoder::with_ip(64, &self.bytes, self.original as u64, DecoderOptions::NONE).decode()
    }

    /// Nothing more is looked into here, since a loop may repeat a mistake millions of times.
    pub fn settle(&self) {
        /// A `test` never overflows.
        const NEVER: u8 = 0x80;
        self.is_settled.store(true, Ordering::Relaxed);
        if self.condition != 0 {
            let condition = std::ptr::from_ref(self).addr() - self.condition as usize;
            // SAFETY: caches are writable, and another thread runs either of two valid jumps.
            unsafe { (condition as *mut u8).write_volatile(NEVER) };
        }
    }
}

/// As `enter` pushes them.
#[repr(C)]
pub struct Registers {
    /// What `xsave` has written.
    vectors: *const u8,
    /// In the processor's order.
    general: [usize; 16],
    flags: usize,
}

const IN_CONTEXT: [libc::c_int; 16] = {
    use libc::*;
    [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

impl Registers {
    pub fn of(machine: &libc::mcontext_t) -> Self {
        Self {
            vectors: machine.fpregs.cast(),
            general: IN_CONTEXT.map(|number| machine.gregs[number as usize] as usize),
            flags: machine.gregs[libc::REG_EFL as usize] as usize,
        }
    }

    /// Makes a signal handler return to these. The upper halves of vectors are left as they are.
    pub fn restore_into(&self, machine: &mut libc::mcontext_t) {
        for (number, value) in IN_CONTEXT.into_iter().zip(self.general) {
            machine.gregs[number as usize] = value as i64;
        }
        machine.gregs[libc::REG_EFL as usize] = self.flags as i64;
        // SAFETY: both start with the same legacy area, and the kernel's own fields follow that.
        unsafe {
            (machine.fpregs.cast::<u8>()).copy_from_nonoverlapping(self.vectors, LEGACY_BYTES)
        };
    }

    /// All 64 bits of a general register.
    pub fn get(&self, register: Register) -> usize {
        self.general[register.full_register().number()]
    }

    pub fn address_in(&self, instruction: &Instruction) -> Option<usize> {
        let operand =
            (0..instruction.op_count()).find(|&i| instruction.op_kind(i) == OpKind::Memory)?;
        let address = instruction.virtual_address(operand, 0, |register, _, _| match register {
            Register::FS | Register::GS => None,
            _ if register.is_segment_register() => Some(0),
            _ => register.is_gpr().then(|| self.get(register) as u64),
        });
        address.map(|address| address as usize)
    }
}

extern "C" fn dispatch(stop: &Stop, registers: &Registers) {
    // SAFETY: the address is of this thread's `errno`.
    let errno = unsafe { *libc::__errno_location() };
    super::handle(stop, registers);
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

/// Called with the stack pointer below the red zone. To an unwinder it looks as if the program's
/// own instruction had called.
#[unsafe(naked)]
pub unsafe extern "C" fn enter() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        "pushfq",
        ".irp register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax",
        "push \\register",
        ".endr",
        "mov rbx, rsp",
        "lea rax, [rbx + 152 + {red_zone}]",
        "mov [rbx + 32], rax",
        "mov rdi, [rbx + 144]",
        "add rdi, {to_stop} + 7",
        "and rdi, -8",
        "mov rax, [rdi]",
        "inc rax",
        "mov [rbx + 136], rax",
        ".cfi_def_cfa rbx, 152 + {red_zone}",
        ".cfi_offset rip, -16 - {red_zone}",
        ".cfi_offset rbx, -128 - {red_zone}",
        "sub rsp, {saved_bytes} + 8",
        "and rsp, -64",
        "xor edx, edx",
        ".irp word, 0, 1, 2, 3, 4, 5, 6, 7",
        "mov [rsp + 512 + 8 * \\word], rdx",
        ".endr",
        "mov eax, {features}",
        "xsave64 [rsp]",
        // The program may have asked for traps on invalid arithmetic.
        "mov dword ptr [rbx - 8], 0x1f80",
        "ldmxcsr [rbx - 8]",
        "cld",
        "lea rsi, [rbx - 8]",
        "mov [rsi], rsp",
        "call {dispatch}",
        "xor edx, edx",
        "mov eax, {features}",
        "xrstor64 [rsp]",
        "mov rsp, rbx",
        ".cfi_undefined rip",
        ".irp register, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15",
        "pop \\register",
        ".endr",
        "popfq",
        "lea rsp, [rsp + 8]",
        "ret",
        ".cfi_endproc",
        red_zone = const RED_ZONE,
        to_stop = const CODE_AFTER_CALL,
        saved_bytes = const SAVED_BYTES,
        features = const SAVED_FEATURES,
        dispatch = sym dispatch,
    )
}
