//! Which of its scalars a kernel may change. One that it only reads needs no copy back, and its
//! copy can serve the next launch too. Any use of an address but a load counts as a write.

use std::collections::BTreeSet;

use copresent_table::POINTER_BYTES;

use super::instructions::{Operand, Program};

/// What a register may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Block,
    /// The word of an item, which for a scalar is the address of its copy.
    Word(usize),
    /// What lies at that address.
    Content(usize),
}

/// Whatever the kernel does more with than load through it.
pub struct Writes(BTreeSet<Holds>);

impl Writes {
    pub(super) fn of(program: &Program) -> Self {
        let is_broadcast = program.broadcast_addresses();
        let mut holds = vec![BTreeSet::new(); program.registers];
        let mut escaped = BTreeSet::new();
        let mut has_grown = true;
        let mut has_parameter = false;
        while std::mem::take(&mut has_grown) {
            for instruction in &program.instructions {
                let mut result = Vec::new();
                match (instruction.name(), &instruction.operands[..]) {
                    // The results of calls are parameters too, but come later.
                    ("ld", _) if instruction.has("param") => {
                        if !std::mem::replace(&mut has_parameter, true) {
                            result.push(Holds::Block);
                        }
                    }
                    ("ld", [Operand::Register(_), Operand::Address(base, offset)]) => {
                        result.extend(holds[*base].iter().filter_map(|held| match *held {
                            Holds::Block => Some(Holds::Word(*offset as usize / POINTER_BYTES)),
                            Holds::Word(item) => Some(Holds::Content(item)),
                            Holds::Content(_) => None,
                        }));
                    }
                    ("st", [Operand::Address(base, _), _]) if is_broadcast[*base] => {}
                    ("setp", _) => {}
                    ("mov" | "shfl", _) => {
                        result.extend(instruction.others().flat_map(|it| &holds[it]));
                    }
                    _ => {
                        let registers = instruction.operands.iter().flat_map(Operand::registers);
                        escaped.extend(registers.flat_map(|&it| &holds[it]));
                    }
                }
                for &register in instruction.first() {
                    for &held in &result {
                        has_grown |= holds[register].insert(held);
                    }
                }
            }
        }
        Self(escaped)
    }

    /// For an item whose word is the address of a copy.
    pub fn may_change(&self, item: usize) -> bool {
        self.0.contains(&Holds::Block) || self.0.contains(&Holds::Word(item))
    }

    /// For an item that is a pointer.
    pub fn may_change_target_of(&self, item: usize) -> bool {
        self.may_change(item) || self.0.contains(&Holds::Content(item))
    }
}
