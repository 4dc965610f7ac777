//! Copies one function, with a test before each access. It may run inside `malloc` or a signal
//! handler, so it allocates nothing.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, InstructionInfoFactory};
use iced_x86::{Mnemonic, OpAccess, OpKind, Register};

use super::emit::{CALL, Emitter, Hole, JUMP, ROOM, Test, distance};
use super::stop::Why;
use super::{Checked, JUMP_BYTES, original_at};
use crate::tools::strict::calls::Call;
use crate::tools::strict::pairs::bytes;

const MAX_FUNCTION_BYTES: usize = 4 << 20;

/// What is added behind the function's body.
#[derive(Clone, Copy)]
enum Later {
    /// To an offset in the function.
    Jump(Hole, usize),
    Table(Hole),
    Marked {
        jump: Hole,
        test: Test,
        /// The end of the test, and the instruction after it.
        back: [usize; 2],
        original: (usize, usize),
    },
}

/// Made once, with room for the largest function. Only pages that are used cost memory.
pub struct Scratch {
    factory: InstructionInfoFactory,
    /// The function as it was before its entry was changed.
    code: Vec<u8>,
    /// For each of its bytes that starts an instruction, where that is in the copy.
    places: Vec<usize>,
    later: Vec<Later>,
}

impl Scratch {
    pub fn new() -> Self {
        // The decoder makes its tables at its first use.
        _ = Decoder::new(64, &[0x90], DecoderOptions::NONE).decode();
        Self {
            factory: InstructionInfoFactory::new(),
            code: Vec::with_capacity(MAX_FUNCTION_BYTES),
            places: Vec::with_capacity(MAX_FUNCTION_BYTES),
            later: Vec::with_capacity(MAX_FUNCTION_BYTES),
        }
    }
}

struct Copier<'a> {
    object: &'a Checked,
    function: Range<usize>,
    out: Emitter<'a>,
    factory: &'a mut InstructionInfoFactory,
    code: &'a [u8],
    later: &'a mut Vec<Later>,
    /// Whether it jumps to a part of itself that lies elsewhere, from which the original goes on.
    has_cold_part: bool,
    loops_into_entry: bool,
}

/// Returns the start of the copy. `None` if the function must run as it is.
pub fn copy(
    object: &Checked,
    function: Range<usize>,
    first_bytes: &[u8],
    out: Emitter,
    scratch: &mut Scratch,
) -> Option<usize> {
    let Scratch {
        factory,
        code,
        places,
        later,
    } = scratch;
    (function.len() < MAX_FUNCTION_BYTES).then_some(())?;
    code.clear();
    code.extend_from_slice(bytes(function.clone()));
    code[..JUMP_BYTES].copy_from_slice(&first_bytes[..JUMP_BYTES]);
    places.clear();
    places.resize(code.len(), 0);
    later.clear();
    let mut copier = Copier {
        object,
        function: function.clone(),
        out,
        factory,
        code,
        later,
        has_cold_part: false,
        loops_into_entry: false,
    };
    copier.out.align(16);
    let mut decoder = Decoder::with_ip(64, code, function.start as u64, DecoderOptions::NONE);
    while decoder.can_decode() {
        let offset = decoder.position();
        let instruction = decoder.decode();
        (!instruction.is_invalid() && copier.out.has_room(ROOM)).then_some(())?;
        places[offset] = copier.out.here();
        let displacement = decoder
            .get_constant_offsets(&instruction)
            .displacement_offset();
        copier.instruction(
            &instruction,
            &code[offset..decoder.position()],
            displacement,
        )?;
    }
    copier.out.to(&JUMP, function.end);
    copier.finish(places)?;
    (!(copier.has_cold_part && copier.loops_into_entry)).then_some(places[0])
}

impl Copier<'_> {
    fn instruction(
        &mut self,
        instruction: &Instruction,
        code: &[u8],
        displacement: usize,
    ) -> Option<()> {
        let target = instruction.near_branch_target() as usize;
        let call = self.library_call(instruction);
        // In a library `dlopen` needs its true caller, and anywhere `RTLD_NEXT` does.
        let wants_next = || {
            self.code
                .windows(7)
                .any(|it| it == [0x48, 0xc7, 0xc7, 0xff, 0xff, 0xff, 0xff])
        };
        if call == Some(Call::Load) && (!self.object.is_program || wants_next()) {
            return None;
        }
        if let Some(call) = call.filter(|call| call.matters_before()) {
            self.stop_here(Why::Before(call), instruction, code);
        }
        match instruction.flow_control() {
            FlowControl::Call if instruction.is_call_near() => {
                self.out
                    .to(&CALL, self.object.entry_of(target).unwrap_or(target));
            }
            FlowControl::UnconditionalBranch => self.jump(&JUMP, target),
            FlowControl::ConditionalBranch if instruction.is_jcc_short_or_near() => {
                let opcode = code[code.len() - if instruction.is_jcc_short() { 2 } else { 5 }];
                self.jump(&[0x0f, 0x80 | opcode & 0xf], target);
            }
            FlowControl::ConditionalBranch => {
                // `jrcxz` and `loop` have only a short form, which here skips the skip of a jump.
                self.out.put(&code[..code.len() - 1]);
                self.out.put(&[2, 0xeb, JUMP_BYTES as u8]);
                self.jump(&JUMP, target);
            }
            FlowControl::IndirectBranch if !instruction.is_ip_rel_memory_operand() => {
                (instruction.op0_kind() == OpKind::Register || is_plain(instruction))
                    .then_some(())?;
                let table = self.out.indirect_jump(instruction, &self.function)?;
                self.later.push(Later::Table(table));
            }
            FlowControl::XbeginXabortXend => return None,
            _ => {
                self.test(instruction, code)?;
                self.relocated(instruction, code, displacement)?;
            }
        }
        if instruction.is_call_near() || instruction.is_call_near_indirect() {
            self.out.marker(instruction.next_ip() as usize);
            if let Some(call) = call.filter(|call| call.matters_after()) {
                self.stop_here(Why::After(call), instruction, code);
            }
        }
        Some(())
    }

    fn stop_here(&mut self, why: Why, instruction: &Instruction, code: &[u8]) {
        let onward = self.out.stop(why, instruction.ip() as usize, code, None);
        self.out.fill(onward, self.out.here());
    }

    fn library_call(&self, instruction: &Instruction) -> Option<Call> {
        let mut jump = *instruction;
        if jump.is_call_near() || jump.is_jmp_near() {
            let target = jump.near_branch_target() as usize;
            (self.object.memory.contains(&target) && !self.function.contains(&target))
                .then_some(())?;
            jump = original_at(target);
            if jump.mnemonic() == Mnemonic::Endbr64 {
                jump = original_at(jump.next_ip() as usize);
            }
            jump.is_jmp_near_indirect().then_some(())?;
        }
        let is_through_slot = (jump.is_jmp_near_indirect() || jump.is_call_near_indirect())
            && jump.is_ip_rel_memory_operand();
        let slot = is_through_slot.then(|| jump.ip_rel_memory_address() as usize)?;
        self.object.calls.get(&slot).copied()
    }

    fn jump(&mut self, opcode: &[u8], target: usize) {
        if self.function.contains(&target) {
            let offset = target - self.function.start;
            self.loops_into_entry |= (1..JUMP_BYTES).contains(&offset);
            self.later.push(Later::Jump(self.out.open(opcode), offset));
        } else {
            let entry = self.object.entry_of(target);
            self.has_cold_part |= entry.is_none();
            self.out.to(opcode, entry.unwrap_or(target));
        }
    }

    fn relocated(
        &mut self,
        instruction: &Instruction,
        code: &[u8],
        displacement: usize,
    ) -> Option<()> {
        if !instruction.is_ip_rel_memory_operand() {
            self.out.put(code);
            return Some(());
        }
        let end = self.out.here() + code.len();
        let distance = distance(end, instruction.ip_rel_memory_address() as usize)?;
        self.out.put(&code[..displacement]);
        self.out.put(&distance.to_le_bytes());
        self.out.put(&code[displacement + 4..]);
        Some(())
    }

    fn test(&mut self, instruction: &Instruction, code: &[u8]) -> Option<()> {
        use Mnemonic::{Movsb, Movsd, Movsq, Movsw, Stosb, Stosd, Stosq, Stosw};
        if instruction.is_string_instruction() {
            let reads = matches!(instruction.mnemonic(), Movsb | Movsw | Movsd | Movsq);
            if reads || matches!(instruction.mnemonic(), Stosb | Stosw | Stosd | Stosq) {
                self.stop_here(
                    Why::Access {
                        reads,
                        writes: true,
                    },
                    instruction,
                    code,
                );
            }
            return Some(());
        }
        let operand =
            (0..instruction.op_count()).find(|&i| instruction.op_kind(i) == OpKind::Memory);
        let Some(operand) = operand.filter(|_| self.is_worth_a_test(instruction)) else {
            return Some(());
        };
        let (reads, writes) = match self.factory.info(instruction).op_access(operand) {
            OpAccess::Read => (true, false),
            OpAccess::Write => (false, true),
            OpAccess::ReadWrite | OpAccess::ReadCondWrite => (true, true),
            // Masked lanes may lie anywhere.
            _ => return Some(()),
        };
        let test = Test {
            bytes: match instruction.memory_size().size() {
                bytes @ (1 | 2 | 4 | 8 | 16 | 32 | 64) => bytes,
                10 => 8,
                _ => return Some(()),
            },
            reads,
            writes,
            keeps_flags: self.needs_flags(instruction),
        };
        let jump = self.out.test(instruction, test)?;
        let leaving = self.out.here();
        self.out.leave(test);
        self.later.push(Later::Marked {
            jump,
            test,
            back: [leaving, self.out.here()],
            original: (instruction.ip() as usize - self.function.start, code.len()),
        });
        Some(())
    }

    fn is_worth_a_test(&self, instruction: &Instruction) -> bool {
        let is_constant = instruction.is_ip_rel_memory_operand() && {
            let address = instruction.ip_rel_memory_address() as usize;
            !self.object.data.iter().any(|data| data.contains(&address))
        };
        // Nothing is mapped from a kernel's own frame, or from the runtime's.
        let is_private =
            self.object.code != super::Code::Program && instruction.memory_base() == Register::RSP;
        is_plain(instruction)
            && !is_constant
            && !is_private
            && instruction.flow_control() == FlowControl::Next
            && instruction.op_mask() == Register::None
            && instruction.mnemonic() != Mnemonic::Pop
    }

    /// Whether some flag is read before it is set again.
    fn needs_flags(&self, first: &Instruction) -> bool {
        use iced_x86::RflagsBits as Flag;
        const STATUS_FLAGS: u32 = Flag::CF | Flag::OF | Flag::PF | Flag::SF | Flag::ZF;
        let rest = |address: u64| {
            self.code
                .get((address as usize).checked_sub(self.function.start)?..)
        };
        let (mut unset, mut address) = (STATUS_FLAGS, first.ip());
        for _ in 0..64 {
            let Some(code) = rest(address) else { break };
            let instruction = Decoder::with_ip(64, code, address, DecoderOptions::NONE).decode();
            if instruction.rflags_read() & unset != 0 {
                break;
            }
            // A shift by a register may leave the flags as they are.
            let is_sure = instruction.op1_register() != Register::CL
                && instruction.op2_register() != Register::CL;
            if is_sure && !instruction.is_string_instruction() {
                unset &= !instruction.rflags_modified();
            }
            address = match instruction.flow_control() {
                _ if unset == 0 => return false,
                FlowControl::Call | FlowControl::IndirectCall | FlowControl::Return => {
                    return false;
                }
                FlowControl::Next => instruction.next_ip(),
                FlowControl::UnconditionalBranch => instruction.near_branch_target(),
                _ => break,
            };
        }
        true
    }

    fn finish(&mut self, places: &[usize]) -> Option<()> {
        let start = self.function.start;
        let place = |offset: usize| {
            if places[offset] == 0 {
                start + offset
            } else {
                places[offset]
            }
        };
        let mut table = None;
        for i in 0..self.later.len() {
            self.out.has_room(ROOM).then_some(())?;
            match self.later[i] {
                Later::Jump(hole, offset) => self.out.fill(hole, place(offset)),
                Later::Table(hole) => {
                    self.out.has_room(4 * places.len() + ROOM).then_some(())?;
                    let table = *table.get_or_insert_with(|| {
                        let table = self.out.here();
                        let distances =
                            (0..places.len()).map(|it| place(it).wrapping_sub(table) as i32);
                        distances.for_each(|distance| self.out.put(&distance.to_le_bytes()));
                        table
                    });
                    self.out.fill(hole, table);
                }
                Later::Marked {
                    mut jump,
                    test,
                    back,
                    original: (offset, length),
                } => {
                    if test.writes {
                        self.out.fill(jump, self.out.here());
                        jump = self.out.note_write(test, back[0]);
                    }
                    self.out.fill(jump, self.out.here());
                    self.out.leave(test);
                    let Test { reads, writes, .. } = test;
                    let code = &self.code[offset..offset + length];
                    let onward = self.out.stop(
                        Why::Access { reads, writes },
                        start + offset,
                        code,
                        Some(jump),
                    );
                    self.out.fill(onward, back[1]);
                }
            }
        }
        Some(())
    }
}

/// Whether `lea` gives the address of its memory operand.
fn is_plain(instruction: &Instruction) -> bool {
    let is_usual = |register: Register| register == Register::None || register.is_gpr64();
    !matches!(instruction.segment_prefix(), Register::FS | Register::GS)
        && is_usual(instruction.memory_index())
        && match instruction.memory_base() {
            Register::RIP => true,
            base => {
                is_usual(base) && i32::try_from(instruction.memory_displacement64() as i64).is_ok()
            }
        }
}
