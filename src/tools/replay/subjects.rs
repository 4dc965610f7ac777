//! The arrays and scalars that kernels use, known by name however often they are mapped.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use copresent_formats::Wildcard;
use copresent_formats::recording::{Array, BLOCK_BYTES, Digest, digest};
use copresent_formats::variable::without_section;
use copresent_table::{Owner, Range};

use crate::mapping::{
    Absent, Contents, Entry, Flags, MapList, Mapped, Origin, Requester, Role, allocation,
};
use crate::sys::host;
use crate::sys::site::{Site, variable_at};
use crate::sys::variables::{self, Effort, Variable};

/// A complex number is the largest thing that a kernel reduces to.
pub const MAX_SCALAR_BYTES: usize = 16;

pub struct Subject {
    pub number: usize,
    pub array: Array,
    /// For messages.
    pub title: Option<Arc<str>>,
    digests: Vec<Digest>,
    /// What may have changed it since it was last read.
    touched_by: Option<Origin>,
}

impl Subject {
    pub fn is_as_last_seen(&self) -> bool {
        self.touched_by.is_none()
    }
}

/// A subject's contents at one moment.
pub struct View {
    pub contents: Contents,
    pub digests: Vec<Digest>,
}

/// Memory that a kernel may change.
pub enum Memory {
    Entry(Arc<Entry>),
    /// From `acc_malloc` and its like.
    Allocation(Range),
    /// A scalar in no entry, which the runtime copies to the device and back.
    Returned(Range, Option<Arc<str>>),
}

pub struct Use {
    memory: Memory,
    subject: usize,
}

impl Use {
    pub fn is_returned(&self) -> bool {
        matches!(self.memory, Memory::Returned(..))
    }

    /// Whether it can change with no event that says so.
    fn is_open_to_others(&self) -> bool {
        match &self.memory {
            Memory::Entry(entry) => entry.owner != Owner::Table || entry.address_is_exposed(),
            Memory::Allocation(_) | Memory::Returned(..) => true,
        }
    }

    fn view(&self, by: &Requester) -> Option<View> {
        let contents = match self.memory {
            Memory::Entry(ref entry) => by.env.contents_of(entry, entry.host)?,
            Memory::Allocation(memory) => by.env.contents_at(memory)?,
            Memory::Returned(range, _) => Contents::Copied(host::with_bytes(range, <[u8]>::to_vec)),
        };
        let digests = contents.chunks(BLOCK_BYTES).map(digest).collect();
        Some(View { contents, digests })
    }
}

pub fn reach(by: &Requester, list: &MapList, mapped: &Mapped) -> Vec<Memory> {
    let (mut entries, mut others): (Vec<_>, _) = (mapped.entries().cloned().collect(), Vec::new());
    for &address in &list.device_addresses {
        let entry = (Range::byte(address).ok()).and_then(|byte| by.env.table.on_device(byte));
        match (entry, allocation::around(address)) {
            (Some(entry), _) => entries.push(entry),
            (_, Some((_, memory))) => others.push(Memory::Allocation(memory)),
            _ => {}
        }
    }
    for (i, clause) in list.clauses.iter().enumerate() {
        if (clause.role, clause.if_absent) == (Role::Data, Absent::Skip)
            && clause.has(Flags::TO_HOST)
            && mapped.entry(i).is_none()
        {
            let name = clause.name.and_then(|name| name.parse());
            others.push(Memory::Returned(clause.range, name));
        }
    }
    let entries = by.env.with_targets(entries).into_iter();
    entries.map(Memory::Entry).chain(others).collect()
}

type Identity = (Option<String>, usize, usize);

/// The subjects that differ only in their ordinals.
#[derive(Default)]
struct Namesakes {
    all: Vec<usize>,
    idle: BTreeSet<usize>,
}

pub struct Subjects {
    all: Vec<Subject>,
    namesakes: HashMap<Identity, Namesakes>,
    /// By the entry's address. `None` for one that is not looked at.
    of_entries: HashMap<usize, Option<usize>>,
    unmapped: HashMap<(Option<Site>, usize, usize), Option<usize>>,
    /// Kernels use these without naming them.
    globals: Vec<(usize, Arc<Entry>)>,
    selection: Vec<Wildcard>,
}

fn key(entry: &Arc<Entry>) -> usize {
    Arc::as_ptr(entry) as usize
}

impl Subjects {
    pub fn new(selection: Vec<Wildcard>) -> Self {
        Self {
            all: Vec::new(),
            namesakes: HashMap::new(),
            of_entries: HashMap::new(),
            unmapped: HashMap::new(),
            globals: Vec::new(),
            selection,
        }
    }

    pub fn get(&self, used: &Use) -> &Subject {
        &self.all[used.subject]
    }

    /// `is_shared` takes the first of that name, whoever else has it.
    fn take(
        &mut self,
        (given, variable): (Option<Arc<str>>, Option<Arc<Variable>>),
        bytes: usize,
        is_shared: bool,
    ) -> Option<usize> {
        let path = variable.as_ref().map(|variable| &*variable.path);
        let names = [path, given.as_deref().map(without_section)];
        let is_selected = |pattern: &Wildcard| names.iter().flatten().any(|it| pattern.matches(it));
        // Reductions are small, and often have no name.
        if bytes > MAX_SCALAR_BYTES
            && !self.selection.is_empty()
            && !self.selection.iter().any(is_selected)
        {
            return None;
        }
        let name = names
            .iter()
            .flatten()
            .next()
            .map(|name| name.to_lowercase());
        let offset = variable.as_ref().map_or(0, |variable| variable.offset);
        let namesakes = self.namesakes.entry((name.clone(), offset, bytes));
        let namesakes = namesakes.or_default();
        let shared = namesakes.all.first().copied().filter(|_| is_shared);
        if let Some(known) = shared.or_else(|| namesakes.idle.pop_first()) {
            return Some(known);
        }
        let number = self.all.len();
        self.all.push(Subject {
            number,
            title: (variable.as_ref().map(|it| it.to_string().into())).or(given),
            array: Array {
                name,
                ordinal: namesakes.all.len(),
                offset,
                bytes,
                variable: variable.as_deref().cloned(),
            },
            digests: Vec::new(),
            touched_by: None,
        });
        namesakes.all.push(number);
        Some(number)
    }

    pub fn created(&mut self, by: &Requester, entry: &Arc<Entry>) {
        let state = entry.state();
        let (given, variable) = (state.payload.name(), state.payload.variable());
        drop(state);
        let symbol = || variable_at(entry.host.start()).filter(|_| variable.is_none());
        let given = given.or_else(|| Some(symbol()?.into()));
        let subject = self.take((given, variable), entry.host.len(), false);
        self.of_entries.insert(key(entry), subject);
        self.touch(entry, by.origin);
        if entry.owner == Owner::Image {
            self.globals.push((by.env.number(), entry.clone()));
        }
    }

    pub fn removed(&mut self, entry: &Arc<Entry>) {
        if let Some(Some(number)) = self.of_entries.remove(&key(entry)) {
            let Array {
                name,
                offset,
                bytes,
                ..
            } = &self.all[number].array;
            let namesakes = self.namesakes.entry((name.clone(), *offset, *bytes));
            namesakes.or_default().idle.insert(number);
        }
        if entry.owner == Owner::Image {
            self.globals.retain(|(_, other)| !Arc::ptr_eq(other, entry));
        }
    }

    fn of_entry(&self, entry: &Arc<Entry>) -> Option<usize> {
        *self.of_entries.get(&key(entry))?
    }

    pub fn touch(&mut self, entry: &Arc<Entry>, by: Origin) {
        if let Some(subject) = self.of_entry(entry) {
            self.all[subject].touched_by = Some(by);
        }
    }

    pub fn touch_all(&mut self, reach: &[Memory], by: Origin) {
        for memory in reach {
            if let Memory::Entry(entry) = memory {
                self.touch(entry, by);
            }
        }
    }

    pub fn lose_track(&mut self, used: &Use, by: Origin) {
        self.all[used.subject].touched_by = Some(by);
    }

    pub fn at(&self, entry: &Arc<Entry>) -> Option<&Subject> {
        Some(&self.all[self.of_entry(entry)?])
    }

    pub fn resolve(&mut self, by: &Requester, mut reach: Vec<Memory>) -> Vec<Use> {
        let globals = self.globals.iter().filter(|it| it.0 == by.env.number());
        reach.extend(globals.map(|(_, entry)| Memory::Entry(entry.clone())));
        let mut seen = BTreeSet::new();
        let resolve = |memory| {
            let subject = self.subject_of(&memory, by.origin.site)?;
            seen.insert(subject).then_some(Use { memory, subject })
        };
        reach.into_iter().filter_map(resolve).collect()
    }

    fn subject_of(&mut self, memory: &Memory, site: Site) -> Option<usize> {
        let (range, given, scope) = match memory {
            Memory::Entry(entry) => {
                // Without types, pointers cannot be told from results.
                let state = entry.state();
                let is_bookkeeping = state.counts.only_carries()
                    || !state.attachments.is_empty() && state.payload.variable().is_none();
                return self.of_entry(entry).filter(|_| !is_bookkeeping);
            }
            Memory::Allocation(range) => (*range, None, None),
            Memory::Returned(range, given) => (*range, given.clone(), Some(site)),
        };
        let key = (scope, range.start(), range.len());
        if let Some(&known) = self.unmapped.get(&key) {
            return known;
        }
        let variable = variables::find(range, site, Effort::Full);
        let is_shared = scope.is_some() && (given.is_some() || variable.is_some());
        let subject = self.take((given, variable), range.len(), is_shared);
        *self.unmapped.entry(key).or_insert(subject)
    }

    /// The contents before a kernel, and what made them, unless they are as they were last seen.
    pub fn input(&mut self, by: &Requester, used: &Use) -> Option<(View, Origin)> {
        let touched_by = self.all[used.subject].touched_by.take();
        let origin = touched_by.or(used.is_open_to_others().then_some(by.origin))?;
        let (view, is_new) = self.output(by, used)?;
        is_new.then_some((view, origin))
    }

    /// The contents, and whether they are other than they were last seen.
    pub fn output(&mut self, by: &Requester, used: &Use) -> Option<(View, bool)> {
        let (view, known) = (used.view(by)?, &mut self.all[used.subject].digests);
        let is_new = *known != view.digests;
        known.clone_from(&view.digests);
        Some((view, is_new))
    }
}
