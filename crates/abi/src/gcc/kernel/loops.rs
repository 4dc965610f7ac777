//! How a kernel shares its outer loop among gangs.
//!
//! It starts by dividing the loop's length by the number of its threads. Run that far on the host,
//! as if there were one gang, it tells how many gangs would have work. Any number of gangs gives a
//! right result, so a mistake here costs only time.

use std::cmp::Ordering;

use super::instructions::{GANGS, INDICES, Instruction, LANES, Operand, Program, WORKERS};

const MAX_STEPS: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sharing {
    /// Gangs and workers divide one loop between them, so only their product matters.
    pub includes_workers: bool,
    /// Each gang ends by changing one word in a loop, and they can only take turns at that.
    pub reduces: bool,
    /// The instructions of an iteration, if it has no inner loop and no call.
    pub iteration_length: Option<usize>,
}

pub struct Loops {
    pub sharing: Sharing,
    /// Only the instructions that may come before the division.
    program: Program,
    is_broadcast: Vec<bool>,
    /// `None` unless there is exactly one.
    division: Option<usize>,
}

impl Loops {
    pub(super) fn of(mut program: Program) -> Self {
        let from = |source| program.derived(|it| it.others().any(|register| register == source));
        let (from_gangs, from_workers) = (from(GANGS), from(WORKERS));
        let numbered = || program.instructions.iter().enumerate();
        let divisions = numbered().filter_map(|(at, it)| match (it.name(), &it.operands[..]) {
            ("div", [_, _, Operand::Register(by)]) if from_gangs[*by] => Some((at, *by)),
            _ => None,
        });
        let divisions: Vec<_> = divisions.collect();
        let loops = numbered().filter_map(|(at, it)| Some(program.target(it)?..=at));
        let loops: Vec<_> = loops.filter(|span| !span.is_empty()).collect();
        let swaps = numbered().filter(|(_, it)| it.name() == "atom" && it.has("cas"));
        let swaps: Vec<_> = swaps.map(|(at, _)| at).collect();
        let depth = |at| loops.iter().filter(|span| span.contains(at)).count();
        let mut plain = (loops.iter()).filter(|span| !swaps.iter().any(|at| span.contains(at)));
        let has_calls = numbered().any(|(_, it)| it.name() == "call");
        let sharing = Sharing {
            includes_workers: !divisions.is_empty()
                && divisions.iter().all(|&(_, by)| from_workers[by]),
            reduces: !swaps.is_empty() && swaps.iter().all(|at| depth(at) <= 1),
            iteration_length: match (plain.next(), plain.next(), has_calls) {
                (Some(span), None, false) => Some(span.clone().count()),
                _ => None,
            },
        };
        let is_broadcast = program.broadcast_addresses();
        let division = (divisions.len() == 1).then(|| divisions[0].0);
        (program.instructions).truncate(division.map_or(0, |_| MAX_STEPS));
        Self {
            sharing,
            program,
            is_broadcast,
            division,
        }
    }

    /// How many gangs of this shape have work. `read` gives the memory that is known, from an
    /// address on, and the kernel's block is at `block`.
    pub fn gangs_with_work<'a>(
        &self,
        [workers, lanes]: [u32; 2],
        block: usize,
        read: impl Fn(usize) -> Option<&'a [u8]>,
    ) -> Option<u64> {
        let division = self.division?;
        let mut values = vec![None::<i64>; self.program.registers];
        (values[GANGS], values[WORKERS]) = (Some(1), Some(workers.into()));
        values[LANES] = Some(lanes.into());
        INDICES.iter().for_each(|&index| values[index] = Some(0));
        let (mut next, mut parameter) = (0, Some(block as i64));
        for _ in 0..MAX_STEPS {
            let (at, instruction) = (next, self.program.instructions.get(next)?);
            next += 1;
            if let Some((predicate, wanted)) = instruction.guard
                && (values[predicate]? != 0) != wanted
            {
                continue;
            }
            let result = match (instruction.name(), &instruction.operands[..]) {
                ("bra", _) => {
                    next = self.program.target(instruction)?;
                    continue;
                }
                // The loop is empty.
                ("ret" | "exit", _) => return Some(0),
                // Threads hand round what this one knows already, in halves for a wide register.
                ("st" | "shfl", _) | ("mov", [Operand::Other(_), _] | [_, Operand::Other(_)]) => {
                    continue;
                }
                ("ld", [_, Operand::Address(base, _)]) if self.is_broadcast[*base] => continue,
                ("ld", _) if instruction.has("param") => parameter.take(),
                ("ld", [_, Operand::Address(base, offset)]) => values[*base]
                    .and_then(|base| read(base.wrapping_add(*offset) as usize))
                    .and_then(|bytes| load(instruction, bytes)),
                _ => compute(instruction, &values),
            };
            if at == division {
                return result.map(|gangs| gangs.max(0) as u64);
            }
            (instruction.first().iter()).for_each(|&register| values[register] = result);
        }
        None
    }
}

#[derive(Clone, Copy)]
struct Integer {
    bits: u32,
    is_signed: bool,
}

impl Integer {
    /// The type in an instruction's last modifier, or in one so many before it.
    fn of(instruction: &Instruction, from_end: usize) -> Option<Self> {
        let word = instruction.words.iter().rev().nth(from_end)?;
        let (kind, bits) = match &**word {
            "pred" => ("u", "1"),
            word => word.split_at_checked(1)?,
        };
        let bits = bits.parse().ok().filter(|bits| (1..=64).contains(bits))?;
        let is_signed = kind == "s";
        (is_signed || kind == "u" || kind == "b").then_some(Self { bits, is_signed })
    }

    fn wrap(self, value: i64) -> i64 {
        let spare = 64 - self.bits;
        match self.is_signed {
            true => value << spare >> spare,
            false => ((value as u64) << spare >> spare) as i64,
        }
    }
}

fn load(instruction: &Instruction, bytes: &[u8]) -> Option<i64> {
    let integer = Integer::of(instruction, 0)?;
    let (mut word, length) = ([0; 8], integer.bits as usize / 8);
    word[..length].copy_from_slice(bytes.get(..length)?);
    Some(integer.wrap(i64::from_le_bytes(word)))
}

fn compute(instruction: &Instruction, values: &[Option<i64>]) -> Option<i64> {
    let integer = Integer::of(instruction, 0)?;
    let whole = |place: usize| match instruction.operands.get(place)? {
        Operand::Register(register) => values[*register],
        Operand::Number(number) => Some(*number),
        _ => None,
    };
    let (a, b) = (integer.wrap(whole(1)?), whole(2).map(|b| integer.wrap(b)));
    let order = |b: i64| match integer.is_signed {
        true => a.cmp(&b),
        false => (a as u64).cmp(&(b as u64)),
    };
    let holds = |order: Ordering| match &*instruction.words[1] {
        "eq" => Some(order.is_eq()),
        "ne" => Some(order.is_ne()),
        "lt" | "lo" => Some(order.is_lt()),
        "le" | "ls" => Some(order.is_le()),
        "gt" | "hi" => Some(order.is_gt()),
        "ge" | "hs" => Some(order.is_ge()),
        _ => None,
    };
    Some(match instruction.name() {
        "mov" => a,
        "cvt" => Integer::of(instruction, 1)?.wrap(a),
        "add" => a.wrapping_add(b?),
        "sub" => a.wrapping_sub(b?),
        "mul" if !instruction.has("hi") => a.wrapping_mul(b?),
        "mad" if !instruction.has("hi") => a.wrapping_mul(b?).wrapping_add(whole(3)?),
        "div" => a.checked_div(b?)?,
        "shl" => a.checked_shl(b? as u32)?,
        "shr" if integer.is_signed => a.checked_shr(b? as u32)?,
        "shr" => (a as u64).checked_shr(b? as u32)? as i64,
        "and" => a & b?,
        "or" => a | b?,
        "xor" => a ^ b?,
        "not" => integer.wrap(!a),
        "neg" => a.wrapping_neg(),
        "abs" => a.wrapping_abs(),
        "min" if order(b?).is_le() => a,
        "max" if order(b?).is_ge() => a,
        "selp" if whole(3)? != 0 => a,
        "min" | "max" | "selp" => b?,
        "setp" => holds(order(b?))?.into(),
        _ => return None,
    })
}
