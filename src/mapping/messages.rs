//! Errors that say what is wrong, where it came from, and what to try.

use std::fmt::Write;
use std::sync::Arc;

use super::{Clause, Entry, Requester, SourceName};
use crate::sys::error::{Error, error};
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
    let name = entry.state().payload.name();
    format!(
        "{}, mapped by {}",
        label(name.as_deref(), entry.host),
        entry.origin()
    )
}

impl Requester {
    fn subject(&self, range: Range, name: Option<SourceName>) -> String {
        label(name.and_then(SourceName::parse).as_deref(), range)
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

    #[cold]
    pub(super) fn absent(&self, clause: &Clause) -> Error {
        error!(
            Absent,
            "{} is not present on device {}\n  asked for by {}\n  \
             try: map it first on this device, and check that nothing has unmapped or reallocated it",
            self.subject(clause.range, clause.name),
            self.env.number(),
            self.origin
        )
        .at(self.origin.site)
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
            Count::Structured => (
                "in use by an open region or a running kernel",
                "let that end",
            ),
            Count::Dynamic => ("in use by an enter or an open `target data`", "exit it"),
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
