//! What the instructions around an access say of its purpose.

use std::ops::Range;

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind};

use super::code::{self, Code, Stop, Why};
use crate::sys::site::{Site, extent_of_variable_at};
use crate::sys::{pages, tenants, unwind};

/// The instructions from the access on, up to the next branch.
fn following(stop: &Stop) -> impl Iterator<Item = Instruction> {
    let first = matches!(stop.why, Why::Access { .. }).then(|| stop.instruction());
    let next = |it: &Instruction| {
        (it.flow_control() == FlowControl::Next).then(|| code::original_at(it.next_ip() as usize))
    };
    std::iter::successors(first, next).take(12)
}

/// Whether a load only fetches a value for a store, as in the copy of a struct.
pub fn is_stored_next(stop: &Stop) -> bool {
    let mut instructions = following(stop);
    let load = instructions
        .next()
        .filter(|it| it.op0_kind() == OpKind::Register);
    load.is_some_and(|load| {
        let register = load.op0_register();
        let uses_it = |it: &Instruction| (0..it.op_count()).any(|i| it.op_register(i) == register);
        let user = instructions.find(uses_it);
        user.is_some_and(|it| it.op0_kind() == OpKind::Memory && name(&it).contains("mov"))
    })
}

fn name(instruction: &Instruction) -> String {
    format!("{:?}", instruction.mnemonic()).to_lowercase()
}

/// Whether a vector may be loaded for only some of its lanes.
pub fn drops_lanes(stop: &Stop) -> bool {
    const PICKERS: [&str; 7] = ["shuf", "unpck", "blend", "perm", "extr", "movlh", "andn"];
    following(stop).any(|it| PICKERS.iter().any(|part| name(&it).contains(part)))
}

pub fn is_atomic(stop: &Stop) -> bool {
    following(stop).any(|it| it.has_lock_prefix() || it.mnemonic() == Mnemonic::Xchg)
}

pub fn is_programs(call: Site) -> bool {
    code::kind_at(tenants::without_stamp(call.0)).is_some_and(|code| code != Code::Runtime)
}

/// The static variable at an address, if the running kernel's own code names it. It would then be
/// on a GPU too, or the program would not link.
pub fn static_named_by_kernel(address: usize) -> Option<Range<usize>> {
    /// Code may hold a Fortran array's address less its lower bounds.
    const SLACK: usize = 64;
    let variable = extent_of_variable_at(address).unwrap_or(address..address + 1);
    let near = variable.start.saturating_sub(SLACK)..variable.end + SLACK;
    let names_it = |instruction: Instruction| {
        let named = instruction.memory_displacement64() as usize;
        let mut slot = [0; size_of::<usize>()];
        let immediates =
            (0..instruction.op_count()).filter_map(|i| instruction.try_immediate(i).ok());
        let is_exact =
            instruction.is_ip_rel_memory_operand() && instruction.mnemonic() != Mnemonic::Lea;
        (if is_exact { &variable } else { &near }).contains(&named)
            || immediates
                .into_iter()
                .any(|it| near.contains(&(it as usize)))
            || is_exact
                && crate::sys::loader::is_constant(named)
                && pages::try_to_read(named, &mut slot)
                && variable.contains(&usize::from_ne_bytes(slot))
    };
    let functions = unwind::frames(256)
        .into_iter()
        .map(|it| code::function_at(it.address));
    let mut kernels = (functions.skip_while(Option::is_none)).map_while(|function| function);
    kernels
        .any(|function| code::original_in(function).any(names_it))
        .then_some(variable)
}
