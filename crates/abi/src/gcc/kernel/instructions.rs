//! A kernel's text as instructions on numbered registers.

use std::collections::HashMap;

pub type Register = usize;

/// These get the first numbers.
const SPECIAL: [&str; 6] = [
    "%nctaid.x",
    "%ntid.y",
    "%ntid.x",
    "%ctaid.x",
    "%tid.y",
    "%tid.x",
];
pub const GANGS: Register = 0;
pub const WORKERS: Register = 1;
pub const LANES: Register = 2;
pub const INDICES: [Register; 3] = [3, 4, 5];

pub enum Operand {
    Register(Register),
    Number(i64),
    Address(Register, i64),
    Symbol(Box<str>),
    /// A list, or a form that we do not know, and the registers in it.
    Other(Vec<Register>),
}

pub struct Instruction {
    /// A predicate, and the value with which the instruction runs.
    pub guard: Option<(Register, bool)>,
    /// The name, and then each modifier.
    pub words: Vec<Box<str>>,
    pub operands: Vec<Operand>,
}

pub struct Program {
    pub instructions: Vec<Instruction>,
    pub registers: usize,
    labels: HashMap<Box<str>, usize>,
}

impl Operand {
    pub fn registers(&self) -> &[Register] {
        match self {
            Self::Register(register) | Self::Address(register, _) => std::slice::from_ref(register),
            Self::Other(registers) => registers,
            Self::Number(_) | Self::Symbol(_) => &[],
        }
    }
}

impl Instruction {
    pub fn name(&self) -> &str {
        &self.words[0]
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.words[1..].iter().any(|word| **word == *modifier)
    }

    /// The registers of the first operand, which most instructions write.
    pub fn first(&self) -> &[Register] {
        self.operands.first().map_or(&[], Operand::registers)
    }

    pub fn others(&self) -> impl Iterator<Item = Register> {
        let others = self.operands.iter().skip(1);
        others.flat_map(Operand::registers).copied()
    }
}

struct Numbering(HashMap<String, Register>);

impl Numbering {
    fn number(&mut self, name: &str) -> Register {
        let next = self.0.len();
        *self.0.entry(name.into()).or_insert(next)
    }

    fn operand(&mut self, text: &str) -> Operand {
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "%_.$".contains(letter);
        let is_register = |text: &str| text.starts_with('%') && text.chars().all(is_in_name);
        let inside = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let address = inside.map(|it| it.split_once('+').unwrap_or((it, "0")));
        if let Some((base, offset)) = address
            && let (true, Ok(offset)) = (is_register(base), offset.parse())
        {
            Operand::Address(self.number(base), offset)
        } else if is_register(text) {
            Operand::Register(self.number(text))
        } else if let Ok(number) = text.parse() {
            Operand::Number(number)
        } else if !text.contains('%') {
            Operand::Symbol(text.into())
        } else {
            let names = text.split(|letter| !is_in_name(letter));
            let registers = names.filter(|name| name.starts_with('%'));
            Operand::Other(registers.map(|name| self.number(name)).collect())
        }
    }

    fn instruction(&mut self, statement: &str) -> Instruction {
        let word = |text| str::split_once(text, char::is_whitespace).unwrap_or((text, ""));
        let (guard, statement) = match statement.strip_prefix('@') {
            Some(rest) => {
                let (predicate, statement) = word(rest.trim_start_matches([' ', '\t', '!']));
                let is_plain = !rest.trim_start().starts_with('!');
                (Some((self.number(predicate), is_plain)), statement.trim())
            }
            None => (None, statement),
        };
        let (name, operands) = word(statement);
        let mut depth = 0;
        let operands = operands.split(|letter| {
            depth += i32::from("({".contains(letter)) - i32::from(")}".contains(letter));
            letter == ',' && depth == 0
        });
        let operands = operands.map(str::trim).filter(|text| !text.is_empty());
        Instruction {
            guard,
            words: name.split('.').map(Box::from).collect(),
            operands: operands.map(|text| self.operand(text)).collect(),
        }
    }
}

impl Program {
    pub fn parse(body: &str) -> Self {
        let mut numbering = Numbering(SPECIAL.map(String::from).into_iter().zip(0..).collect());
        let (mut instructions, mut labels) = (Vec::new(), HashMap::new());
        let lines = body.lines().map(str::trim);
        // These two have no semicolon.
        let lines = lines.filter(|line| !line.starts_with(".loc ") && !line.starts_with(".file "));
        let code = lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        for mut statement in code.collect::<Vec<_>>().join(" ").split(';') {
            loop {
                statement = statement.trim_start_matches([' ', '\t', '{', '}', '\0']);
                let label = statement.split_once(':');
                let Some((label, rest)) = label.filter(|it| !it.0.contains([' ', '.'])) else {
                    break;
                };
                labels.insert(label.into(), instructions.len());
                statement = rest;
            }
            if !statement.is_empty() && !statement.starts_with('.') {
                instructions.push(numbering.instruction(statement));
            }
        }
        Self {
            instructions,
            registers: numbering.0.len(),
            labels,
        }
    }

    /// Where a branch goes.
    pub fn target(&self, instruction: &Instruction) -> Option<usize> {
        match (instruction.name(), &instruction.operands[..]) {
            ("bra", [Operand::Symbol(label)]) => self.labels.get(label).copied(),
            _ => None,
        }
    }

    /// The registers that are computed, in whatever order, from those that `is_source` writes.
    pub fn derived(&self, is_source: impl Fn(&Instruction) -> bool) -> Vec<bool> {
        let mut derived = vec![false; self.registers];
        loop {
            let mut has_grown = false;
            for instruction in &self.instructions {
                let computes = ["mov", "cvt", "add", "mul", "mad", "shl"];
                if is_source(instruction)
                    || computes.contains(&instruction.name())
                        && instruction.others().any(|it| derived[it])
                {
                    for &register in instruction.first() {
                        has_grown |= !std::mem::replace(&mut derived[register], true);
                    }
                }
            }
            if !has_grown {
                return derived;
            }
        }
    }

    /// The addresses in the buffer by which GCC copies one thread's registers to the others. Each
    /// value returns to the register that it came from.
    pub fn broadcast_addresses(&self) -> Vec<bool> {
        self.derived(|instruction| {
            matches!(&instruction.operands[..], [_, Operand::Symbol(it)] if **it == *"__oacc_bcast")
        })
    }
}
