//! The variables that are in scope: those of each running routine, and each object's globals.

use std::collections::HashMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use addr2line::gimli::{self, AttributeValue, EndianSlice, NativeEndian, UnitOffset};
use copresent_formats::variable::Language;
use object::{Object as _, ObjectSection};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::types::Type;
use crate::sys::tenants::{self, Tenant};
use crate::sys::unwind::Frame;

pub type Bytes = EndianSlice<'static, NativeEndian>;
pub type Expression = gimli::Expression<Bytes>;
pub type Value = AttributeValue<Bytes>;

/// The debug information of a loaded object.
pub struct Object {
    dwarf: gimli::Dwarf<Bytes>,
    /// In the order of their offsets.
    units: Vec<gimli::Unit<Bytes>>,
    pub base: usize,
    pub types: Mutex<FxHashMap<Id, Arc<Type>>>,
    globals: OnceLock<Arc<[Declared]>>,
    locals: Mutex<FxHashMap<u64, Arc<[Declared]>>>,
}

/// An entry of the debug information.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Id {
    pub unit: usize,
    offset: UnitOffset,
}

pub struct Declared {
    pub name: String,
    pub language: Language,
    pub of_type: Id,
    pub unit: usize,
    pub location: Expression,
    pub frame_base: Option<Expression>,
    /// Another name for what some caller has.
    pub is_parameter: bool,
}

/// Variables from which a search starts.
pub struct Roots {
    pub object: &'static Object,
    pub frame: Option<Frame>,
    pub variables: Arc<[Declared]>,
}

#[derive(Default)]
pub struct Objects(HashMap<(PathBuf, usize), Option<&'static Object>>);

impl Objects {
    /// The innermost routine's first, and the globals last.
    pub fn roots(&mut self, frames: &[(Tenant, Frame)]) -> Vec<Roots> {
        let (mut locals, mut globals) = (Vec::new(), Vec::<Roots>::new());
        for (tenant, frame) in frames {
            let key = (tenant.file.clone(), tenants::stamp(tenant.memory.start()));
            let Some(object) = *self.0.entry(key).or_insert_with(|| Object::read(tenant)) else {
                continue;
            };
            let roots = |frame, variables| Roots {
                object,
                frame,
                variables,
            };
            let variables = object.locals_at((frame.address - object.base) as u64);
            locals.push(roots(Some(frame.clone()), variables));
            if !(globals.iter()).any(|known| std::ptr::eq(known.object, object)) {
                globals.push(roots(None, object.globals()));
            }
        }
        locals.extend(globals);
        locals
    }
}

impl Object {
    fn read(tenant: &Tenant) -> Option<&'static Self> {
        let file = File::open(&tenant.file).ok()?;
        // SAFETY: the loader has mapped the same file, so nobody may change it in place anyway.
        let contents = unsafe { memmap2::Mmap::map(&file) }.ok()?;
        (object::File::parse(&*contents).ok()?).section_by_name(".debug_info")?;
        let file = object::File::parse(&**Box::leak(Box::new(contents))).ok()?;
        let dwarf = gimli::Dwarf::load(|id| {
            let section = file.section_by_name(id.name());
            let bytes = section.and_then(|section| section.data().ok());
            Ok::<_, ()>(EndianSlice::new(bytes.unwrap_or_default(), NativeEndian))
        });
        let (dwarf, mut units) = (dwarf.ok()?, Vec::new());
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            units.extend(dwarf.unit(header));
        }
        Some(Box::leak(Box::new(Self {
            dwarf,
            units,
            base: tenant.base,
            types: Mutex::default(),
            globals: OnceLock::new(),
            locals: Mutex::default(),
        })))
    }

    pub fn unit(&self, number: usize) -> gimli::UnitRef<'_, Bytes> {
        self.units[number].unit_ref(&self.dwarf)
    }

    fn tops(&self) -> impl Iterator<Item = (Id, Language)> {
        (0..self.units.len()).filter_map(|unit| {
            let offset = self.units[unit].header.root_offset();
            let top = Id { unit, offset };
            Some((top, self.language(top)?))
        })
    }

    /// `None` for the languages of runtimes, ours among them.
    fn language(&self, top: Id) -> Option<Language> {
        let AttributeValue::Language(language) = self.own(top, gimli::DW_AT_language)? else {
            return None;
        };
        match language.static_string()?.strip_prefix("DW_LANG_")? {
            name if name.starts_with("Fortran") => Some(Language::Fortran),
            name => name.starts_with('C').then_some(Language::C),
        }
    }

    pub fn tag(&self, id: Id) -> Option<gimli::DwTag> {
        Some(self.units[id.unit].entry(id.offset).ok()?.tag())
    }

    pub fn own(&self, id: Id, name: gimli::DwAt) -> Option<Value> {
        self.units[id.unit].entry(id.offset).ok()?.attr_value(name)
    }

    /// Also of the declaration that an entry completes, with the unit that the value belongs to.
    fn inherited(&self, mut id: Id, name: gimli::DwAt) -> Option<(usize, Value)> {
        for _ in 0..4 {
            if let Some(value) = self.own(id, name) {
                return Some((id.unit, value));
            }
            let origin = (self.own(id, gimli::DW_AT_abstract_origin))
                .or_else(|| self.own(id, gimli::DW_AT_specification))?;
            id = self.referent(id.unit, &origin)?;
        }
        None
    }

    pub fn referent(&self, unit: usize, value: &Value) -> Option<Id> {
        match *value {
            AttributeValue::UnitRef(offset) => Some(Id { unit, offset }),
            AttributeValue::DebugInfoRef(offset) => {
                let mut units = self.units.iter().enumerate();
                units.find_map(|(unit, it)| {
                    let offset = offset.to_unit_offset(&it.header)?;
                    Some(Id { unit, offset })
                })
            }
            _ => None,
        }
    }

    pub fn name(&self, id: Id) -> Option<String> {
        let (unit, value) = self.inherited(id, gimli::DW_AT_name)?;
        let name = self.unit(unit).attr_string(value).ok()?;
        Some(name.to_string_lossy().into())
    }

    pub fn type_id(&self, id: Id) -> Option<Id> {
        let (unit, value) = self.inherited(id, gimli::DW_AT_type)?;
        self.referent(unit, &value)
    }

    pub fn children(&self, id: Id) -> Vec<(Id, gimli::DwTag)> {
        let mut children = Vec::new();
        if let Ok(mut tree) = self.units[id.unit].entries_tree(Some(id.offset))
            && let Ok(parent) = tree.root()
        {
            let mut nodes = parent.children();
            while let Ok(Some(node)) = nodes.next() {
                let offset = node.entry().offset();
                children.push((Id { offset, ..id }, node.entry().tag()));
            }
        }
        children
    }

    /// `code` is an address in the file.
    pub fn expression(&self, id: Id, name: gimli::DwAt, code: u64) -> Option<Expression> {
        let value = self.own(id, name)?;
        value.exprloc_value().or_else(|| {
            let mut list = self.unit(id.unit).attr_locations(value).ok()??;
            let mut entries = std::iter::from_fn(|| list.next().ok()?);
            let entry = entries.find(|it| (it.range.begin..it.range.end).contains(&code))?;
            Some(entry.data)
        })
    }

    fn covers(&self, id: Id, code: u64) -> bool {
        let unit = self.unit(id.unit);
        let ranges = unit.entry(id.offset).and_then(|it| unit.die_ranges(&it));
        ranges.is_ok_and(|mut ranges| {
            std::iter::from_fn(|| ranges.next().ok()?).any(|it| (it.begin..it.end).contains(&code))
        })
    }

    fn declared(&self, id: Id, language: Language, code: u64) -> Option<Declared> {
        let location = self.expression(id, gimli::DW_AT_location, code)?;
        // Compilers put a dot in the names of their own variables.
        let name = self.name(id).filter(|name| !name.contains('.'))?;
        Some(Declared {
            name,
            language,
            of_type: self.type_id(id)?,
            unit: id.unit,
            location,
            frame_base: None,
            is_parameter: self.tag(id)? == gimli::DW_TAG_formal_parameter,
        })
    }

    /// The innermost, and the last to be declared, come first.
    fn locals_at(&self, code: u64) -> Arc<[Declared]> {
        let find = || {
            let mut found = Vec::new();
            for (top, language) in self.tops().filter(|&(top, _)| self.covers(top, code)) {
                self.descend(top, (language, code), None, &mut found);
            }
            found.into_iter().rev().collect()
        };
        self.locals.lock().entry(code).or_insert_with(find).clone()
    }

    /// `frame_base` is given inside a scope that is running.
    fn descend(
        &self,
        scope: Id,
        at @ (language, code): (Language, u64),
        frame_base: Option<Expression>,
        found: &mut Vec<Declared>,
    ) {
        let children = self.children(scope);
        for &(id, tag) in children.iter().filter(|_| frame_base.is_some()) {
            if matches!(tag, gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter) {
                let declared = self.declared(id, language, code);
                found.extend(declared.map(|it| Declared { frame_base, ..it }));
            }
        }
        for (id, tag) in children {
            let frame_base = match tag {
                // One that is not running may contain one that is.
                gimli::DW_TAG_subprogram => (self.covers(id, code))
                    .then(|| self.expression(id, gimli::DW_AT_frame_base, code))
                    .flatten(),
                gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine => {
                    frame_base.filter(|_| self.covers(id, code))
                }
                gimli::DW_TAG_module | gimli::DW_TAG_namespace => None,
                _ => continue,
            };
            self.descend(id, at, frame_base, found);
        }
    }

    /// Every variable with a fixed address, in whatever scope.
    fn globals(&self) -> Arc<[Declared]> {
        let is_fixed = |declared: &Declared| {
            let first = declared.location.0.first().copied().map(gimli::DwOp);
            matches!(first, Some(gimli::DW_OP_addr | gimli::DW_OP_addrx))
        };
        let find = || {
            let mut found = Vec::new();
            for (top, language) in self.tops() {
                let mut entries = self.units[top.unit].entries();
                while let Ok(Some(entry)) = entries.next_dfs() {
                    if entry.tag() == gimli::DW_TAG_variable {
                        let offset = entry.offset();
                        let declared = self.declared(Id { offset, ..top }, language, 0);
                        found.extend(declared.filter(is_fixed));
                    }
                }
            }
            found.into()
        };
        self.globals.get_or_init(find).clone()
    }
}
