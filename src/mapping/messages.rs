//! Errors that say what is wrong, where it came from, and what to try.

use std::fmt::Write;
use std::sync::Arc;

use super::{
    Absent, Clause, DeviceTable, Entry, Flags, Requester, SourceName, allocation, opened_tables,
    tool,
};
use crate::sys::error::{Error, Result, error};
use crate::sys::host::ProcessMemory;
use crate::sys::pages;
use crate::sys::site::{self, Site};
use crate::sys::variables::{self, Effort};
use copresent_abi::fortran::gfortran_array;
use copresent_table::Range;
use copresent_table::{Count, Counts, Owner};

const MAX_LISTED_ENTRIES: usize = 12;

/// A range with its name, if it has one.
pub fn label(name: Option<&str>, range: Range) -> String {
    let name = name.map(copresent_setup::printable);
    name.map_or_else(|| range.to_string(), |name| format!("'{name}' {range}"))
}

/// Locks the entry.
pub fn describe_entry(entry: &Entry) -> String {
    format!("{}, mapped by {}", entry_label(entry), entry.origin())
}

/// Locks the entry.
fn entry_label(entry: &Entry) -> String {
    let title = entry.state().payload.title();
    let title = title.or_else(|| title_now(entry.host, entry.origin().site));
    label(title.as_deref(), entry.host)
}

fn title_now(range: Range, site: Site) -> Option<Arc<str>> {
    variables::find(range, site, Effort::Thrifty).map(|variable| variable.to_string().into())
}

/// Whether the entry is a declared allocatable or pointer of gfortran's, and the range is its data.
fn is_descriptor_of(entry: &Entry, range: Range) -> bool {
    entry.owner == Owner::Image
        && gfortran_array(entry.host, &ProcessMemory).is_some_and(|it| it.holds(range.start()))
}

/// An entry for another section of the variable that holds the range.
fn other_section(range: Range, site: Site) -> Option<Arc<Entry>> {
    let variable = variables::find(range, site, Effort::Thrifty)?;
    let slowest = variable.dimensions.last()?;
    let bytes = (slowest.extent).map_or(variable.offset, |it| it.saturating_mul(slowest.stride));
    let whole = Range::new(range.start() - variable.offset, bytes).ok()?;
    (opened_tables().iter()).find_map(|env| env.table.overlapping(whole).into_iter().next())
}

fn why_absent(range: Range, site: Site) -> String {
    const PASS_AS_DEVICE_ADDRESS: &str = "try: name it in `deviceptr` or `is_device_ptr`, or pass \
        the host's address, outside `host_data` and `use_device_ptr`";
    let tables = || opened_tables().iter();
    let copy = tables().find_map(|env| env.table.on_device(range));
    if let Some(entry) = copy.filter(|entry| entry.host != entry.device) {
        let entry = describe_entry(&entry);
        return format!(
            "it is a device address, in the copy of {entry}\n  {PASS_AS_DEVICE_ADDRESS}"
        );
    }
    if allocation::is_device_only(range.start()) {
        return format!("it is a device address, which was allocated\n  {PASS_AS_DEVICE_ADDRESS}");
    }
    let mut entries = tables().flat_map(DeviceTable::global_entries);
    if let Some(global) = entries.find(|entry| is_descriptor_of(entry, range)) {
        return format!(
            "it was allocated for {}, which is in a `declare` directive, but GCC maps nothing at \
             `allocate`\n  try: add `enter data create` after the `allocate`, and `exit data \
             delete` before the `deallocate`",
            label(
                site::variable_at(global.host.start()).as_deref(),
                global.host
            )
        );
    }
    let advice =
        "try: map it first on this device, and check that nothing has unmapped or reallocated it";
    match tables().find(|env| env.visible(range).is_some()) {
        Some(env) => format!("it is present on device {}\n  {advice}", env.number()),
        None => other_section(range, site).map_or(advice.into(), |entry| {
            format!(
                "the device has only {}\n  try: map all that is used",
                describe_entry(&entry)
            )
        }),
    }
}

impl Requester {
    fn subject(&self, range: Range, name: Option<SourceName>) -> String {
        let name = name.and_then(SourceName::parse);
        let title = name.or_else(|| title_now(range, self.origin.site));
        label(title.as_deref(), range)
    }

    #[cold]
    pub(super) fn partial(
        &self,
        range: Range,
        name: Option<SourceName>,
        hits: &[Arc<Entry>],
    ) -> Error {
        let mut text = format!(
            "{} is partially present on device {}\n  asked for by {}",
            self.subject(range, name),
            self.env.number(),
            self.origin
        );
        for entry in hits.iter().take(MAX_LISTED_ENTRIES) {
            _ = write!(
                text,
                "\n  it hits {}: {}",
                describe_entry(entry),
                range.describe_overlap(entry.host)
            );
        }
        if let Some(more @ 1..) = hits.len().checked_sub(MAX_LISTED_ENTRIES) {
            _ = write!(text, "\n  and {more} more entries");
        }
        let advice = match hits {
            [entry] if entry.host.start() == range.start() && entry.owner == Owner::Table => {
                "check both sizes; if the entry is left from an earlier array at this address, \
                 delete it before that array goes"
            }
            [_] => "map the whole range first, or ask for no more than was mapped",
            _ => "map the whole range at once, or ask for each piece on its own",
        };
        error!(Partial, "{text}\n  try: {advice}").at(self.origin.site)
    }

    /// Whether the front end's own runtime would take a range for absent that hits these entries.
    pub(super) fn overlooks(&self, hits: &[Arc<Entry>]) -> bool {
        let is_own = |hit: &Arc<Entry>| hit.origin().front_end == self.origin.front_end;
        self.rules().overlooks_own_parts && hits.iter().all(is_own)
    }

    /// Fails unless an update or an exit may pass over a range that lies in no entry.
    pub(super) fn accept_absence(&self, clause: &Clause, hits: &[Arc<Entry>]) -> Result<()> {
        if hits.iter().all(|hit| hit.state().counts.only_carries()) {
            return match clause.if_absent == Absent::Fail {
                true => Err(self.absent(clause)),
                false => Ok(()),
            };
        }
        let partial = || self.partial(clause.range, clause.name, hits);
        if clause.if_absent == Absent::Fail || !self.overlooks(hits) {
            return Err(partial());
        }
        if clause.has(Flags::TO_DEVICE | Flags::TO_HOST) && tool::is_on() {
            tool::refused(&partial());
        }
        Ok(())
    }

    #[cold]
    pub(super) fn absent(&self, clause: &Clause) -> Error {
        error!(
            Absent,
            "{} is not present on device {}\n  asked for by {}\n  {}",
            self.subject(clause.range, clause.name),
            self.env.number(),
            self.origin,
            why_absent(clause.range, self.origin.site)
        )
        .at(self.origin.site)
    }

    /// Refuses a copy that would crash on the host's side.
    #[inline(always)]
    pub(super) fn check_host_memory(&self, range: Range, entry: Option<&Arc<Entry>>) -> Result<()> {
        match pages::unreadable_in(range) {
            Some(address) if self.env.device.is_host_only(range) => {
                let name = entry.and_then(|entry| entry.state().payload.name());
                let name = name.or_else(|| title_now(range, self.origin.site));
                Err(error!(
                    Invalid,
                    "{} runs into memory that the process does not have, at {address:#x}\n  \
                     asked for by {}\n  \
                     try: compare its length with its allocation's, and check that it was not freed",
                    label(name.as_deref(), range),
                    self.origin
                )
                .at(self.origin.site))
            }
            _ => Ok(()),
        }
    }

    /// Adds who asked, to a runtime's refusal.
    pub(super) fn blame(&self, refusal: Error) -> Error {
        let text = refusal.to_string();
        let (cause, details) = text.split_at(text.find('\n').unwrap_or(text.len()));
        Error::new(
            refusal.status,
            format_args!("{cause}\n  asked for by {}{details}", self.origin),
        )
        .at(self.origin.site)
    }

    /// Refuses to remove an entry while any of these counts is above zero. The entry must not be
    /// locked.
    pub(super) fn busy(entry: &Entry, counts: Counts, obstacles: &[Count]) -> Option<Error> {
        let obstacle = obstacles.iter().find(|&&count| counts.get(count) != 0)?;
        let (state, advice) = match obstacle {
            Count::Structured | Count::Region => (
                "in use by an open region or a running kernel",
                "let that end",
            ),
            Count::Dynamic | Count::Revocable => {
                ("in use by an enter or an open `target data`", "exit it")
            }
            Count::Share => ("shared", "call copresent_unshare"),
            Count::Hold => ("held", "call copresent_unhold"),
            Count::Carrier => ("holding attached pointers", "unmap their targets"),
        };
        Some(error!(
            Busy,
            "{}, is {state}\n  try: {advice} first",
            describe_entry(entry)
        ))
    }
}
