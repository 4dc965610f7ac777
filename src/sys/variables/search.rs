//! Follows variables through their members, descriptors and pointers to a range of memory.

use copresent_formats::variable::{Dimension, Element, Language, Variable};
use copresent_table::Range;

use super::machine::{Machine, Memory, Place};
use super::objects::{Id, Roots};
use super::types::{Array, MAX_NESTING, Member, Type, member_suffix};

/// How many pointers may lie on the way. The shortest way wins.
const HOPS: [usize; 4] = [0, 1, 2, 4];
const MAX_STEPS: usize = 1 << 16;
/// Reading a line of memory costs as much.
const STEPS_PER_LINE: usize = 16;
/// An array of structs is searched on either side of the last hit first, and this far in all.
const MAX_ELEMENTS: usize = 4096;

pub struct Search {
    range: Range,
    memory: Memory,
    pub steps: usize,
    pub cursor: usize,
}

#[derive(Clone, Copy)]
struct Way<'a> {
    machine: Machine<'a>,
    language: Language,
    hops: usize,
    nesting: usize,
}

impl Way<'_> {
    fn hop(self) -> Option<Self> {
        let hops = self.hops.checked_sub(1)?;
        Some(Self { hops, ..self })
    }
}

/// An array, as it is now.
struct Elements {
    start: usize,
    of_type: Id,
    dimensions: Vec<Dimension>,
    /// `None` if the end is not known.
    bytes: Option<usize>,
}

/// The path of a result grows at its front, as the search returns.
fn behind(prefix: &str, mut variable: Variable) -> Variable {
    variable.path.insert_str(0, prefix);
    variable
}

impl Search {
    pub fn new(range: Range, cursor: usize) -> Self {
        Self {
            range,
            memory: Memory::default(),
            steps: 0,
            cursor,
        }
    }

    /// Prefers the variable that owns the data to the parameters that it was passed as.
    pub fn run(&mut self, all: &[Roots]) -> Option<Variable> {
        let mut parameter = None;
        for hops in HOPS {
            for roots in all {
                for declared in roots.variables.iter() {
                    if declared.is_parameter && parameter.is_some() {
                        continue;
                    }
                    let machine = Machine {
                        object: roots.object,
                        frame: roots.frame.as_ref(),
                        frame_base: declared.frame_base,
                    };
                    let way = Way {
                        machine,
                        language: declared.language,
                        hops,
                        nesting: 0,
                    };
                    let location = (declared.unit, declared.location);
                    let place = machine.place(location, None, &mut self.memory);
                    let found = place.and_then(|place| self.visit(way, declared.of_type, place));
                    match found.map(|found| tidied(behind(&declared.name, found))) {
                        Some(found) if declared.is_parameter => parameter = Some(found),
                        Some(found) => return Some(found),
                        None if self.is_exhausted() => return parameter,
                        None => {}
                    }
                }
            }
        }
        parameter
    }

    fn is_exhausted(&self) -> bool {
        self.steps + STEPS_PER_LINE * self.memory.lines() > MAX_STEPS
    }

    fn visit(&mut self, mut way: Way, id: Id, place: Place) -> Option<Variable> {
        self.steps += 1;
        way.nesting += 1;
        if way.nesting > MAX_NESTING || self.is_exhausted() {
            return None;
        }
        match (&*way.machine.object.type_at(id), place) {
            (&Type::Pointer(target), Place::Value(value)) => self.follow(way.hop()?, target, value),
            (_, Place::Value(_)) => None,
            (&Type::Pointer(target), Place::At(address)) => {
                self.as_scalar(way, id, address).or_else(|| {
                    let way = way.hop()?;
                    let value = self.memory.pointer(address)?;
                    self.follow(way, target, value)
                })
            }
            (Type::Struct(bytes, members), Place::At(address)) => {
                let is_all = (address, *bytes) == (self.range.start(), self.range.len());
                let member = (!is_all).then(|| self.in_members(way, members, address));
                (member.flatten()).or_else(|| self.as_scalar(way, id, address))
            }
            (Type::Array(array), Place::At(address)) => {
                let way = array.data.map_or(Some(way), |_| way.hop())?;
                let elements = self.elements(way, array, address)?;
                self.in_elements(way, elements)
            }
            (_, Place::At(address)) => self.as_scalar(way, id, address),
        }
    }

    fn as_scalar(&self, way: Way, id: Id, address: usize) -> Option<Variable> {
        let object = way.machine.object;
        let offset = self.range.start().checked_sub(address)?;
        let bytes = object.bytes_of(id, way.language)?;
        (offset.checked_add(self.range.len())? <= bytes).then_some(())?;
        Some(self.found(way, Vec::new(), object.element(id, way.language)?, offset))
    }

    fn found(
        &self,
        way: Way,
        dimensions: Vec<Dimension>,
        element: Element,
        offset: usize,
    ) -> Variable {
        Variable {
            path: String::new(),
            language: way.language,
            dimensions,
            element,
            offset,
            bytes: self.range.len(),
        }
    }

    fn in_members(&mut self, way: Way, members: &[Member], address: usize) -> Option<Variable> {
        members.iter().find_map(|member| {
            let start = address.wrapping_add(member.offset);
            let found = self.visit(way, member.of_type, Place::At(start))?;
            // A range over several members is named after their struct.
            let bytes = way.machine.object.bytes_of(member.of_type, way.language);
            let overhangs = bytes.is_some_and(|bytes| {
                let end = start.wrapping_add(bytes);
                (start..end).contains(&self.range.start()) && self.range.end() > end
            });
            (!overhangs).then(|| behind(&member_suffix(way.language, &member.name), found))
        })
    }

    fn follow(&mut self, way: Way, target: Option<Id>, value: usize) -> Option<Variable> {
        let object = way.machine.object;
        let sized = target.and_then(|id| Some((id, object.bytes_of(id, way.language)?)));
        let Some((of_type, stride)) = sized.filter(|_| value != 0) else {
            return match target.filter(|&id| matches!(*object.type_at(id), Type::Array(_))) {
                Some(array) => self.visit(way, array, Place::At(value)),
                None => (value == self.range.start()).then(|| self.untyped(way)),
            };
        };
        if way.language == Language::Fortran {
            return self.visit(way, of_type, Place::At(value));
        }
        if value > self.range.start() && !object.leads_on(of_type, 0) {
            return None;
        }
        let dimension = Dimension {
            lower: 0,
            extent: None,
            stride,
        };
        let elements = Elements {
            start: value,
            of_type,
            dimensions: vec![dimension],
            bytes: self.heap_block_bytes(value),
        };
        let is_single = elements.bytes.is_none_or(|bytes| bytes < 2 * stride);
        let mut found = self.in_elements(way, elements)?;
        if let Some(member) = found.path.strip_prefix("[0].").filter(|_| is_single) {
            found.path = format!("->{member}");
        }
        Some(found)
    }

    fn untyped(&self, way: Way) -> Variable {
        let element = Element {
            bytes: self.range.len(),
            fields: Vec::new(),
        };
        self.found(way, Vec::new(), element, 0)
    }

    /// If the word before an address looks like the size that `malloc` keeps there.
    fn heap_block_bytes(&mut self, address: usize) -> Option<usize> {
        const HEADER: usize = size_of::<usize>();
        const FOLLOWS_USED_BLOCK: usize = 1;
        const HAS_OWN_PAGES: usize = 2;
        let header = address
            .checked_sub(HEADER)
            .filter(|_| address.is_multiple_of(16))?;
        let word = self.memory.pointer(header)?;
        let bytes =
            Some(word & !7).filter(|bytes| bytes % 16 == 0 && (32..1 << 44).contains(bytes))?;
        let is_block = match word & HAS_OWN_PAGES {
            0 => self.memory.pointer(header + bytes)? & FOLLOWS_USED_BLOCK != 0,
            _ => bytes % 4096 == 0,
        };
        is_block.then_some(bytes - HEADER)
    }

    fn elements(&mut self, way: Way, array: &Array, address: usize) -> Option<Elements> {
        let (machine, memory) = (way.machine, &mut self.memory);
        let start = match array.data {
            Some(data) => machine.word((array.unit, data), Some(address), memory)?,
            None => address,
        };
        let may_lead_on = way.hops > 0 && machine.object.leads_on(array.element, 0);
        if start == 0 || start > self.range.start() && !may_lead_on {
            return None;
        }
        let mut subranges: Vec<_> = array.subranges.iter().collect();
        if way.language == Language::C {
            subranges.reverse();
        }
        let element_bytes = machine.object.bytes_of(array.element, way.language)?;
        let (mut dimensions, mut bytes) = (Vec::new(), Some(element_bytes));
        for subrange in subranges {
            self.steps += 4;
            let mut value = |bound| machine.bound((array.unit, bound), address, memory);
            let first = (way.language == Language::Fortran).into();
            // gfortran's own type for an array of unknown shape is `[0:]`.
            let has_end = subrange.upper.is_some() || subrange.count.is_some();
            let lower = subrange
                .lower
                .filter(|_| has_end || array.subranges.len() > 1);
            let lower = lower.map_or(Some(first), &mut value);
            let stride = match subrange.stride {
                Some(stride) => value(stride).and_then(|stride| stride.try_into().ok()),
                None => bytes,
            };
            // Without these bounds, which the optimiser may have dropped, elements are counted.
            let (Some(lower), Some(stride @ 1..)) = (lower, stride) else {
                let dimension = Dimension {
                    lower: first,
                    extent: None,
                    stride: element_bytes,
                };
                (dimensions, bytes) = (vec![dimension], None);
                break;
            };
            let extent = match subrange.count {
                Some(count) => value(count),
                None => (subrange.upper.and_then(value))
                    .and_then(|upper| upper.checked_sub(lower)?.checked_add(1)),
            };
            let extent = extent.map(|extent| extent.max(0) as usize);
            bytes = extent.and_then(|extent| extent.checked_mul(stride));
            dimensions.push(Dimension {
                lower,
                extent,
                stride,
            });
        }
        Some(Elements {
            start,
            of_type: array.element,
            dimensions,
            bytes,
        })
    }

    fn in_elements(&mut self, way: Way, mut elements: Elements) -> Option<Variable> {
        let object = way.machine.object;
        let stride = elements.dimensions.first()?.stride;
        let offset = self.range.start().wrapping_sub(elements.start);
        let enter = |search: &mut Self, position: usize| {
            let place = Place::At(elements.start.wrapping_add(position * stride));
            let found = search.visit(way, elements.of_type, place)?;
            let subscripts = (way.language).subscripts_at(&elements.dimensions, position * stride);
            Some(behind(&subscripts, found))
        };
        if offset < elements.bytes.unwrap_or(1) {
            let is_in_one = self.range.len() < stride - offset % stride
                || !offset.is_multiple_of(stride) && self.range.len() == stride - offset % stride;
            if let Some(found) = is_in_one.then(|| enter(self, offset / stride)).flatten() {
                return Some(found);
            }
            // The rows that a C pointer points at.
            if let Type::Array(row) = &*object.type_at(elements.of_type) {
                let start = self.range.start();
                let row = self.elements(way, row, start)?;
                elements.of_type = row.of_type;
                elements.dimensions.splice(..0, row.dimensions);
            }
            let element = object.element(elements.of_type, way.language)?;
            return offset
                .is_multiple_of(element.bytes)
                .then(|| self.found(way, elements.dimensions, element, offset));
        }
        if way.hops == 0 || !object.leads_on(elements.of_type, 0) {
            return None;
        }
        let (count, cursor) = (
            elements.bytes.map_or(1, |bytes| bytes / stride),
            self.cursor,
        );
        (0..count.min(MAX_ELEMENTS)).find_map(|i| {
            let position = match i % 2 {
                0 => (cursor + i / 2) % count,
                _ => (cursor + count - i.div_ceil(2)) % count,
            };
            let found = enter(self, position)?;
            self.cursor = if count > 1 { position } else { self.cursor };
            Some(found)
        })
    }
}

/// Leaves out the members that libraries and compilers put between a name and its data.
fn tidied(mut variable: Variable) -> Variable {
    for inner in ["._M_impl._M_start", "._M_elems", "%_data"] {
        variable.path = variable.path.replace(inner, "");
    }
    variable
}
