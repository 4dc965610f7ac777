//! Tests of separate memories read an old copy on purpose, and compare it with the value that they
//! expect. To tell those from mistakes, a copy of the process steps on from the read, and watches
//! what becomes of the value.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use iced_x86::{ConditionCode, FlowControl, Instruction, InstructionInfoFactory, Mnemonic};
use iced_x86::{OpAccess, OpKind, Register};

use super::calls::Call;
use super::code::{self, Code, Registers, Why};
use super::judge::Access;
use super::pairs::bytes;
use super::shadow;
use crate::sys::host;
use crate::sys::signals::set_of;

/// Enough for a short sum. A step takes about 20 µs.
const MAX_STEPS: usize = 4000;
const SECONDS: u32 = 5;
const TRAP_FLAG: i64 = 1 << 8;

/// What the program does with an old value. The child's exit status.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// Or unknown.
    Used,
    /// Found equal to another.
    Expected,
    /// Compared with another, for equality or within a tolerance, and found to differ.
    Tested,
    /// Stored elsewhere as it is, with its neighbours.
    Copied,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Following,
    /// The value has been compared with another, and the flags are yet to be used.
    Compared(Fate),
    /// Another has been subtracted, as for a tolerance.
    Subtracted(Fate),
}

/// In the child, which has one thread, and allocates nothing.
struct Walk<'a> {
    registers: &'a Registers,
    start: usize,
    marks: u8,
    factory: InstructionInfoFactory,
    phase: Phase,
    steps: usize,
    /// What depends on old bytes, by the number of the full register.
    old_registers: [bool; 256],
    old_memory: [Range<usize>; 16],
    stores: usize,
    stored_bytes: usize,
    has_computed: bool,
    /// Whether two old values have gone into one, as in a sum.
    has_combined: bool,
}

static mut WALK: *mut c_void = std::ptr::null_mut();

/// Of the accessed bytes that have these marks.
pub fn fate_of_value(access: &Access, marks: u8) -> Fate {
    match access.stop.why {
        _ if access.stop.code == Code::Runtime => return Fate::Used,
        Why::Before(Call::Compare) => return Fate::Tested,
        Why::Before(Call::Copy) => return Fate::Copied,
        Why::Access { .. } if access.is_copy => return Fate::Copied,
        Why::Access { .. } => {}
        _ => return Fate::Used,
    }
    let mut walk = Walk {
        registers: access.registers,
        start: access.stop.original,
        marks,
        factory: InstructionInfoFactory::new(),
        phase: Phase::Starting,
        steps: 0,
        old_registers: [false; 256],
        old_memory: Default::default(),
        stores: 0,
        stored_bytes: 0,
        has_computed: false,
        has_combined: false,
    };
    let mut stack = vec![0_u8; 256 << 10];
    let mut status = 0;
    // SAFETY: the child has its own copy of all memory, and ends in `step` or `give_up`. It sends
    // no signal when it ends, so only the wait here sees it.
    unsafe {
        let child = libc::syscall(libc::SYS_clone, 0, 0, 0, 0, 0) as libc::pid_t;
        if child == 0 {
            WALK = (&raw mut walk).cast();
            take_signals(&mut stack);
            std::arch::asm!("int3");
        }
        while child > 0 && libc::waitpid(child, &mut status, libc::__WALL) < 0 {
            if *libc::__errno_location() != libc::EINTR {
                return Fate::Used;
            }
        }
    }
    let is_it =
        |fate: &Fate| libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == *fate as c_int;
    ([Fate::Expected, Fate::Tested, Fate::Copied]
        .into_iter()
        .find(is_it))
    .unwrap_or(Fate::Used)
}

extern "C" fn give_up(_: c_int) -> ! {
    // SAFETY: no preconditions.
    unsafe { libc::_exit(0) }
}

/// # Safety
/// The stack must last as long as the process.
unsafe fn take_signals(stack: &mut [u8]) {
    const ENDINGS: [c_int; 5] = [
        libc::SIGSEGV,
        libc::SIGBUS,
        libc::SIGILL,
        libc::SIGFPE,
        libc::SIGALRM,
    ];
    let stack = libc::stack_t {
        ss_sp: stack.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: stack.len(),
    };
    // SAFETY: the records are valid when zeroed, and the handlers have the types that they say.
    unsafe {
        libc::sigaltstack(&stack, std::ptr::null_mut());
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (give_up as *const () as _, libc::SA_ONSTACK);
        (ENDINGS.iter()).for_each(|&it| _ = libc::sigaction(it, &action, std::ptr::null_mut()));
        action.sa_sigaction = step as *const () as _;
        action.sa_flags |= libc::SA_SIGINFO;
        libc::sigaction(libc::SIGTRAP, &action, std::ptr::null_mut());
        let others =
            (1..=libc::SIGRTMAX()).filter(|it| !ENDINGS.contains(it) && *it != libc::SIGTRAP);
        libc::sigprocmask(libc::SIG_SETMASK, &set_of(others), std::ptr::null_mut());
        libc::alarm(SECONDS);
    }
}

extern "C" fn step(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the thread's context, and the walk is further up the stack.
    let (context, walk) = unsafe {
        (
            &mut *context.cast::<libc::ucontext_t>(),
            &mut *WALK.cast::<Walk>(),
        )
    };
    let machine = &mut context.uc_mcontext;
    if walk.phase == Phase::Starting {
        walk.registers.restore_into(machine);
        machine.gregs[libc::REG_RIP as usize] = walk.start as i64;
        machine.gregs[libc::REG_EFL as usize] |= TRAP_FLAG;
        walk.phase = Phase::Following;
    }
    walk.pass_rounding(machine);
    let place = &mut machine.gregs[libc::REG_RIP as usize];
    // The program's own code is stepped through, not our copy of it.
    let next = code::revert_to_original(*place as usize);
    *place = next.unwrap_or(0) as i64;
    let fate = match next {
        Some(next) => walk.before(&code::original_at(next), machine),
        None => Some(walk.without_a_test()),
    };
    if let Some(fate) = fate {
        // SAFETY: no preconditions.
        unsafe { libc::_exit(fate as c_int) }
    }
}

fn reads(access: OpAccess) -> bool {
    !matches!(
        access,
        OpAccess::None | OpAccess::Write | OpAccess::NoMemAccess
    )
}

fn writes(access: OpAccess) -> bool {
    !matches!(
        access,
        OpAccess::None | OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess
    )
}

impl Walk<'_> {
    /// Does the work of Fortran's `nint`, since the walk ends at any other library function.
    fn pass_rounding(&mut self, machine: &mut libc::mcontext_t) {
        let jump = code::original_at(machine.gregs[libc::REG_RIP as usize] as usize);
        // SAFETY: the kernel has saved the vector registers there.
        let [low, high, ..] = unsafe { (*machine.fpregs)._xmm[0].element };
        let value = match code::call_through(&jump) {
            Some(Call::Round) => f64::from_bits(u64::from(high) << 32 | u64::from(low)),
            Some(Call::RoundSingle) => f32::from_bits(low).into(),
            _ => return,
        };
        let registers = &mut machine.gregs;
        registers[libc::REG_RAX as usize] = value.round() as i64;
        registers[libc::REG_RIP as usize] =
            host::read_pointer(registers[libc::REG_RSP as usize] as usize) as i64;
        registers[libc::REG_RSP as usize] += 8;
        self.old_registers[Register::RAX as usize] = self.old_registers[Register::ZMM0 as usize];
    }

    /// Looks at the instruction that is about to run, and returns the answer once it is known.
    fn before(&mut self, instruction: &Instruction, machine: &libc::mcontext_t) -> Option<Fate> {
        self.steps += 1;
        if self.steps > MAX_STEPS
            || instruction.flow_control() == FlowControl::Interrupt
            || instruction.mnemonic() == Mnemonic::Syscall
        {
            return Some(self.without_a_test());
        }
        if let Phase::Compared(fate) = self.phase {
            use ConditionCode::{None as Always, e, ne, np, p};
            return match instruction.condition_code() {
                Always => None,
                condition if [e, ne, p, np].contains(&condition) => Some(fate),
                _ => Some(Fate::Used),
            };
        }
        let registers = Registers::of(machine);
        let address = registers.address_in(instruction);
        let memory = address.map(|start| start..start + instruction.memory_size().size());
        let info = self.factory.info(instruction);
        let accesses: [_; 4] = std::array::from_fn(|i| match (i as u32) < instruction.op_count() {
            true => info.op_access(i as u32),
            false => OpAccess::None,
        });
        let mut sources = [(false, 0_u128); 4];
        let mut count = 0;
        for (i, _) in (0..).zip(accesses).filter(|&(_, access)| reads(access)) {
            sources[count] = self.operand(instruction, i, memory.clone(), &registers, machine);
            count += 1;
        }
        let is_old = sources.iter().any(|source| source.0);
        // `xor` of a register with itself clears it.
        let is_old = is_old && !(sources[0] == sources[1] && is_exclusive_or(instruction));
        if let Some(answer) = is_old
            .then(|| self.test(instruction, &sources[..count]))
            .flatten()
        {
            return Some(answer);
        }
        for (i, _) in (0..).zip(accesses).filter(|&(_, access)| writes(access)) {
            match (instruction.op_kind(i), memory.clone()) {
                (OpKind::Register, _) => {
                    self.old_registers[instruction.op_register(i).full_register() as usize] =
                        is_old;
                }
                (_, Some(range)) => {
                    let overwritten = self
                        .old_memory
                        .iter_mut()
                        .filter(|it| it.start == range.start);
                    overwritten.for_each(|it| *it = 0..0);
                    if is_old {
                        self.stores += 1;
                        self.stored_bytes += range.len();
                        self.old_memory[self.stores % self.old_memory.len()] = range;
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// Where the walk ends.
    fn without_a_test(&self) -> Fate {
        match !self.has_computed && self.stored_bytes > 8 {
            true => Fate::Copied,
            false => Fate::Used,
        }
    }

    /// Whether it depends on old bytes, and its value.
    fn operand(
        &self,
        instruction: &Instruction,
        i: u32,
        memory: Option<Range<usize>>,
        registers: &Registers,
        machine: &libc::mcontext_t,
    ) -> (bool, u128) {
        let as_number = |bytes: &[u8]| {
            let mut number = [0; 16];
            let length = bytes.len().min(16);
            number[..length].copy_from_slice(&bytes[..length]);
            u128::from_le_bytes(number)
        };
        match (instruction.op_kind(i), memory) {
            (OpKind::Register, _) => {
                let register = instruction.op_register(i);
                let value = match register.is_vector_register() && register.number() < 16 {
                    // SAFETY: the kernel has saved the vector registers there.
                    true => unsafe { (*machine.fpregs)._xmm[register.number()].element }
                        .iter()
                        .rfold(0, |value, &part| value << 32 | u128::from(part)),
                    false if register.is_gpr() => registers.get(register) as u128,
                    false => 0,
                };
                (
                    register != Register::None
                        && self.old_registers[register.full_register() as usize],
                    value,
                )
            }
            (OpKind::Memory, Some(range)) => {
                let is_stored = self
                    .old_memory
                    .iter()
                    .any(|it| it.start < range.end && range.start < it.end);
                let is_old = is_stored || shadow::first_with(range.clone(), self.marks).is_some();
                (is_old, as_number(bytes(range)))
            }
            _ => (false, instruction.try_immediate(i).unwrap_or(0).into()),
        }
    }

    /// For an instruction that takes an old value.
    fn test(&mut self, instruction: &Instruction, sources: &[(bool, u128)]) -> Option<Fate> {
        use Mnemonic::*;
        let is_move = sources.len() == 1 && sources[0].0;
        let is_own_operand = instruction.op0_register() == instruction.op1_register();
        self.has_computed |= !is_move && !is_own_operand;
        self.has_combined |= sources.iter().filter(|it| it.0).count() > 1 && !is_own_operand;
        let has_combined = self.has_combined;
        let fate = |is_equal| match is_equal {
            true => Fate::Expected,
            false if has_combined => Fate::Used,
            false => Fate::Tested,
        };
        let (is_difference, bytes) = match instruction.mnemonic() {
            Cmp | Test => (false, integer_bytes(instruction)),
            Comiss | Ucomiss | Vcomiss | Vucomiss => (false, 4),
            Comisd | Ucomisd | Vcomisd | Vucomisd => (false, 8),
            Sub | Xor => (true, integer_bytes(instruction)),
            Subss | Vsubss => (true, 4),
            Subsd | Vsubsd | Subps | Vsubps | Subpd | Vsubpd => (true, 8),
            Cmpss | Vcmpss => return Some(fate(sources[0].1 as u32 == sources[1].1 as u32)),
            Cmpsd | Vcmpsd | Cmpps | Vcmpps | Cmppd | Vcmppd | Pcmpeqb | Pcmpeqd | Vpcmpeqd
            | Pcmpeqq | Vpcmpeqq => return Some(fate(sources[0].1 as u64 == sources[1].1 as u64)),
            _ => return None,
        };
        let &[(one_is_old, one), (other_is_old, other), ..] = sources else {
            return None;
        };
        let mask = u128::MAX >> (128 - 8 * bytes);
        let is_equal = match instruction.mnemonic() {
            Test => one & other & mask == 0,
            _ => (one ^ other) & mask == 0 && one_is_old != other_is_old,
        };
        match (is_difference, self.phase) {
            (_, Phase::Subtracted(Fate::Expected)) => {
                return (!is_difference).then_some(Fate::Expected);
            }
            (false, Phase::Subtracted(_)) if !is_equal => return Some(fate(false)),
            (false, _) => self.phase = Phase::Compared(fate(is_equal)),
            (true, _) if is_own_operand => {}
            (true, _) => self.phase = Phase::Subtracted(fate(is_equal)),
        }
        None
    }
}

fn is_exclusive_or(instruction: &Instruction) -> bool {
    use Mnemonic::{Pxor, Vpxor, Vxorpd, Vxorps, Xor, Xorpd, Xorps};
    matches!(
        instruction.mnemonic(),
        Xor | Pxor | Xorps | Xorpd | Vpxor | Vxorps | Vxorpd
    )
}

fn integer_bytes(instruction: &Instruction) -> usize {
    match instruction.op0_kind() {
        OpKind::Register => instruction.op0_register().size(),
        _ => instruction.memory_size().size(),
    }
}
