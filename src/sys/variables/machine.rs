//! Evaluates the expressions of the debug information. They may lead anywhere, since a variable
//! need not have been set, so the kernel does the reading.

use addr2line::gimli::{self, EvaluationResult as Needs, Location, Piece};
use rustc_hash::FxHashMap;

use super::objects::{Expression, Object};
use super::types::{Bound, Type};
use crate::sys::pages;
use crate::sys::unwind::Frame;

const LINE_BYTES: usize = 512;
const MAX_OPERATIONS: u32 = 256;

/// Copies of the lines that a search has read.
#[derive(Default)]
pub struct Memory(FxHashMap<usize, Option<Box<[u8; LINE_BYTES]>>>);

impl Memory {
    pub fn read(&mut self, address: usize, bytes: usize) -> Option<usize> {
        let start = address & !(LINE_BYTES - 1);
        let line = self.0.entry(start).or_insert_with(|| {
            let mut line = Box::new([0; LINE_BYTES]);
            pages::try_to_read(start, &mut *line).then_some(line)
        });
        let mut word = [0; size_of::<usize>()];
        let read = line.as_ref()?[address - start..].get(..bytes)?;
        word.get_mut(..bytes)?.copy_from_slice(read);
        Some(usize::from_le_bytes(word))
    }

    pub fn pointer(&mut self, address: usize) -> Option<usize> {
        self.read(address, size_of::<usize>())
    }

    pub fn lines(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    At(usize),
    /// In a register, or nowhere.
    Value(usize),
}

/// Where expressions are evaluated.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub object: &'a Object,
    pub frame: Option<&'a Frame>,
    pub frame_base: Option<Expression>,
}

impl Machine<'_> {
    /// `subject` is the address of the descriptor that the expression is about.
    pub fn place(
        &self,
        (unit, expression): (usize, Expression),
        subject: Option<usize>,
        memory: &mut Memory,
    ) -> Option<Place> {
        let unit_ref = self.object.unit(unit);
        let mut evaluation = expression.evaluation(unit_ref.encoding());
        evaluation.set_max_iterations(MAX_OPERATIONS);
        subject.inspect(|&address| evaluation.set_object_address(address as u64));
        let word = |word: usize| gimli::Value::Generic(word as u64);
        let loaded = |address: u64| address.wrapping_add(self.object.base as u64);
        let mut needs = evaluation.evaluate();
        loop {
            needs = match needs.ok()? {
                Needs::Complete => break,
                Needs::RequiresMemory { address, size, .. } => {
                    evaluation.resume_with_memory(word(memory.read(address as _, size.into())?))
                }
                Needs::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(word(self.frame?.register(register.0)?))
                }
                Needs::RequiresFrameBase => {
                    let outer = Self {
                        frame_base: None,
                        ..*self
                    };
                    let base = outer.word((unit, self.frame_base?), None, memory)?;
                    evaluation.resume_with_frame_base(base as u64)
                }
                Needs::RequiresCallFrameCfa => {
                    evaluation.resume_with_call_frame_cfa(self.frame?.top as u64)
                }
                Needs::RequiresRelocatedAddress(address) => {
                    evaluation.resume_with_relocated_address(loaded(address))
                }
                Needs::RequiresIndexedAddress { index, .. } => {
                    evaluation.resume_with_indexed_address(loaded(unit_ref.address(index).ok()?))
                }
                _ => return None,
            };
        }
        let [Piece { location, .. }] = evaluation.as_result() else {
            return None;
        };
        Some(match *location {
            Location::Address { address } => Place::At(address as usize),
            Location::Register { register } => Place::Value(self.frame?.register(register.0)?),
            Location::Value { value } => Place::Value(value.to_u64(u64::MAX).ok()? as usize),
            _ => return None,
        })
    }

    /// The result of an expression that computes a number.
    pub fn word(
        &self,
        expression: (usize, Expression),
        subject: Option<usize>,
        memory: &mut Memory,
    ) -> Option<usize> {
        let (Place::At(word) | Place::Value(word)) = self.place(expression, subject, memory)?;
        Some(word)
    }

    pub fn bound(
        &self,
        (unit, bound): (usize, Bound),
        subject: usize,
        memory: &mut Memory,
    ) -> Option<i64> {
        let variable = match bound {
            Bound::Constant(number) => return Some(number),
            Bound::Computed(expression) => {
                return Some(self.word((unit, expression), Some(subject), memory)? as i64);
            }
            Bound::InVariable(variable) => variable,
        };
        let object = self.object;
        let code = (self.frame?.address - object.base) as u64;
        let location = object.expression(variable, gimli::DW_AT_location, code)?;
        let Type::Number(_, bytes) = *object.type_at(object.type_id(variable)?) else {
            return None;
        };
        let word = match self.place((variable.unit, location), None, memory)? {
            Place::At(address) => memory.read(address, bytes)?,
            Place::Value(word) => word,
        };
        let unused_bits = 64 - 8 * bytes;
        Some((word as i64) << unused_bits >> unused_bits)
    }
}
