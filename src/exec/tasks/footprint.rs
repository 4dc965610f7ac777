//! What a task touches, and what a construct must not overtake. Host and device addresses share
//! one space, so neither says which it means.

use std::sync::Arc;

use copresent_table::Range;

use super::Team;
use crate::mapping::globals::{self, Compiler};
use crate::mapping::{Action, DeviceTable, Entry, FrontEnd, MapList, Requester};
use crate::mapping::{allocation, opened_tables};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Bytes(Range),
    /// Stands for the entry or allocation that it points into.
    Pointer(usize),
    /// A kernel can use the globals of its compiler's images without naming them.
    Globals(Team),
    Anything,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Wanted {
    pub ranges: Vec<Range>,
    /// Between an array's start and its mapped section: a pointer there stands for the section.
    pub lead_ins: Vec<Range>,
    pub is_everything: bool,
}

impl Wanted {
    pub fn of_list(by: &Requester, list: &MapList) -> Self {
        let mut wanted = Self::default();
        let ranges = list.clauses.iter().map(|clause| clause.range);
        wanted.ranges.extend(ranges);
        for link in &list.links {
            wanted.ranges.push(link.extent());
            wanted.ranges.extend(Range::byte(link.anchor));
        }
        for &address in &list.device_addresses {
            wanted.ranges.extend(Range::byte(address));
        }
        let mut variables = match (by.origin.action, by.origin.front_end) {
            (_, FrontEnd::Api) => Vec::new(),
            (Action::Kernel, FrontEnd::LlvmOpenMp | FrontEnd::IntelOpenMp) => {
                globals::variables_of(Compiler::Llvm)
            }
            (Action::Kernel, _) => globals::variables_of(Compiler::Gcc),
            _ => Vec::new(),
        };
        // Those that the kernel may use are among its device addresses.
        variables.retain(|&variable| !by.env.is_dual(variable));
        wanted.ranges.extend(variables);
        wanted.widened(std::slice::from_ref(by.env))
    }

    pub fn of_copy(host: &[Range], device: &[Range]) -> Self {
        let ranges = [host, device].concat();
        let wanted = Self {
            ranges,
            ..Self::default()
        };
        wanted.widened(opened_tables())
    }

    pub fn of_task(touches: &[Touch]) -> Self {
        let mut wanted = Self::default();
        for &touch in touches {
            match touch {
                Touch::Bytes(range) => wanted.ranges.push(range),
                Touch::Pointer(address) => wanted.ranges.extend(Range::byte(address)),
                Touch::Globals(team) => wanted.add_globals(team.compiler()),
                Touch::Anything => wanted.is_everything = true,
            }
        }
        wanted.widened(opened_tables())
    }

    fn add_globals(&mut self, compiler: Compiler) {
        self.ranges.extend(globals::variables_of(compiler));
    }

    /// Whether any of the data is a global that the team's kernels can use.
    pub fn has_global_of(&self, team: Team) -> bool {
        let mut variables = globals::variables_of(team.compiler());
        variables.sort_unstable_by_key(|variable| variable.end());
        self.ranges.iter().any(|&range| {
            let next = variables.partition_point(|variable| variable.end() <= range.start());
            (variables.get(next)).is_some_and(|variable| variable.overlaps(range))
        })
    }

    /// Adds both sides of whole entries, since a task on any part may remove one, and all that
    /// pointers link to them.
    fn widened(mut self, tables: &[DeviceTable]) -> Self {
        let named = self.ranges.clone();
        for env in tables {
            let entries = named.iter().flat_map(|&range| entries_in(env, range));
            match env.reachable(entries.collect()) {
                Some(entries) => entries.iter().for_each(|entry| self.add_entry(entry)),
                None => self.is_everything = true,
            }
        }
        let starts = self.ranges.iter().map(|range| range.start());
        let allocations: Vec<_> = starts
            .filter_map(allocation::around)
            .map(|at| at.1)
            .collect();
        self.ranges.extend(allocations);
        self.ranges
            .sort_unstable_by_key(|range| (range.start(), range.end()));
        self.ranges.dedup();
        self
    }

    fn add_entry(&mut self, entry: &Entry) {
        self.ranges.extend([entry.host, entry.device]);
        let base = entry.state().payload.extras().and_then(|more| more.base);
        (self.lead_ins).extend(base.and_then(|base| Range::between(base, entry.host.start())));
    }
}

/// The entries that have any of the range as host or device memory, or that it points to.
fn entries_in(env: &DeviceTable, range: Range) -> Vec<Arc<Entry>> {
    let mut entries = env.table.overlapping(range);
    if entries.is_empty() && range.len() == 1 {
        entries.extend(env.entry_for_pointer(range.start()));
    }
    let mut rest = Some(range);
    while let Some(entry) = rest.and_then(|rest| env.table.on_device(rest)) {
        rest = Range::between(entry.device.end(), range.end());
        entries.push(entry);
    }
    entries
}
