//! Host addresses that reach a kernel, as arguments or as members of structs. The kernel may never
//! follow them, so most are warnings.
//!
//! Without debug information, a pointer is a word that points at the program's data.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::repointed::look_for_repointed_members;
use super::watch::{self, Watched};
use crate::exec::host_calls;
use crate::mapping::{
    Clause, Entry, Flags, MapList, Mapped, Origin, Requester, allocation, describe_entry, pinned,
};
use crate::sys::allowance::Allowance;
use crate::sys::host::{self, ProcessMemory, is_on_stack};
use crate::sys::loader;
use crate::tools::findings::{Kind, Severity, report, report_as};
use copresent_abi::fortran::is_empty_array;
use copresent_formats::variable::Scalar;
use copresent_setup::printable;
use copresent_table::Owner;
use copresent_table::{POINTER_BYTES, Range};

/// Only the start of an entry is searched; in an array of structs the first show the fault.
const SEARCHED_BYTES: usize = 4096;

/// Of a struct that a kernel names, when its pointers cannot all be followed.
const FIRST_POINTERS: usize = 32;

/// In entries and pointers.
static FOLLOWING: Allowance = Allowance::new();

struct Suspect {
    entry: Arc<Entry>,
    member: Range,
    value: usize,
}

/// Members of local variables. One that was never set holds leftover addresses, so these count
/// only if the kernel has not overwritten them.
pub struct Suspects {
    by: Requester,
    on_stack: Vec<Suspect>,
}

/// A kernel was given this entry's host address, in the way that the text says.
pub struct Unfollowable {
    kernel: Origin,
    how: String,
}

fn note_unfollowable(target: &Arc<Entry>, kernel: Origin, how: impl FnOnce() -> String) {
    if let Some(watched) = watch::get(target).filter(|it| it.notes.lock().unfollowable.is_none()) {
        let how = how();
        watched.notes.lock().unfollowable = Some(Unfollowable { kernel, how });
    }
}

/// Data that was mapped for kernels, and that none could reach but by its host address.
pub fn look_for_unreached_target(Watched { entry, notes }: &Watched) {
    let mut notes = notes.lock();
    let is_unreached = notes.kernels == 0 && !entry.address_is_exposed();
    let unfollowable = notes.unfollowable.take().filter(|_| is_unreached);
    drop(notes);
    if let Some(Unfollowable { kernel, how }) = unfollowable {
        report(Kind::HostPointer, kernel.site, || {
            format!(
                "no kernel could reach {}\n  the {kernel} got only its host address, {how}\n  \
                 try: attach the member, or name the array in a clause of the kernel",
                describe_entry(entry)
            )
        });
    }
}

/// GCC 12 passes a pointer that no clause names as it is.
pub fn look_for_host_arguments(
    by: &Requester,
    (list, mapped): (&MapList, &Mapped),
    reached: &[Arc<Entry>],
) {
    let is_copied_word = |&(i, clause): &(usize, &Clause)| {
        clause.range.len() == POINTER_BYTES
            && clause.has(Flags::TO_DEVICE)
            && mapped.entry(i).is_none()
    };
    let words = list.clauses.iter().enumerate().filter(is_copied_word);
    let words = words.map(|(_, clause)| host::read_pointer(clause.range.start()));
    for value in words.chain(list.device_addresses.iter().copied()) {
        let target = Range::byte(value)
            .ok()
            .and_then(|byte| by.env.visible(byte));
        let is_named = |target: &Arc<Entry>| reached.iter().any(|it| Arc::ptr_eq(it, target));
        let Some(target) = target.filter(|it| it.host != it.device && !is_named(it)) else {
            continue;
        };
        report_as(Severity::Warning, Kind::HostPointer, by.origin.site, || {
            format!(
                "{} is given the host address {value:#x} by value\n  it points at {}\n  \
                 try: name the array in a clause such as `present`, with its bounds",
                by.origin,
                describe_entry(&target)
            )
        });
    }
}

pub fn allow_for_new_entry() {
    FOLLOWING.earn();
}

/// The entries that a kernel can reach, after a look at the pointers that lead to them. Many
/// kernels on one large tree take turns at this, and otherwise see only the entries that they name.
pub fn follow(by: &Requester, list: &MapList, mapped: &Mapped) -> Vec<Arc<Entry>> {
    let on_device = |&address: &usize| by.env.table.on_device(Range::byte(address).ok()?);
    let by_address = list.device_addresses.iter().filter_map(on_device);
    let named = mapped.entries().cloned().chain(by_address).collect();
    let is_allowed = FOLLOWING.earn();
    let (entries, limit) = match is_allowed {
        true => (by.env.with_targets(named), usize::MAX),
        false => (named, FIRST_POINTERS),
    };
    for entry in &entries {
        let pointers = look_for_repointed_members(by, entry, limit);
        if is_allowed {
            FOLLOWING.spend(1 + pointers);
        }
    }
    entries
}

/// flang 19 maps the unset original of a private array, and says nothing of its type.
fn may_be_private(by: &Requester, entry: &Entry) -> bool {
    entry.origin() == by.origin
        && is_on_stack(entry.host.start())
        && entry.state().payload.variable().is_none()
        && by.origin.site.is_in_fortran()
}

pub fn look_for_host_pointers(by: &Requester, reached: Vec<Arc<Entry>>) -> Suspects {
    let mut on_stack = Vec::new();
    for entry in reached {
        let is_due = entry.owner == Owner::Table
            && watch::get(&entry).is_some_and(|watched| {
                let mut notes = watched.notes.lock();
                std::mem::take(&mut notes.has_new_contents) && !notes.is_gone
            });
        let searched = Range::between(
            entry.host.start(),
            entry.host.end().min(entry.host.start() + SEARCHED_BYTES),
        );
        let Some(searched) = searched.filter(|_| is_due) else {
            continue;
        };
        let unattached = entry.state().attachments.gaps(searched);
        let members = unattached.iter().flat_map(|gap| {
            let addresses =
                (gap.start().next_multiple_of(POINTER_BYTES)..gap.end()).step_by(POINTER_BYTES);
            addresses
                .filter_map(|address| Range::between(address, address + POINTER_BYTES))
                .filter(|&member| gap.contains(member))
        });
        let variable = entry.state().payload.variable();
        let may_be_pointer = |member: &Range| {
            let typed = variable.as_ref().filter(|it| !it.element.fields.is_empty());
            typed.is_none_or(|variable| {
                let field = variable.field_at(member.start() - entry.host.start());
                field.is_some_and(|field| field.scalar == Scalar::Address)
            })
        };
        for member in members.filter(may_be_pointer) {
            let value = host::read_pointer(member.start());
            let rest = Range::between(member.start(), entry.host.end()).unwrap_or(member);
            if is_host_data(by, value)
                && !is_empty_array(rest, &ProcessMemory)
                && !may_be_private(by, &entry)
            {
                let suspect = Suspect {
                    entry: entry.clone(),
                    member,
                    value,
                };
                match is_on_stack(member.start()) {
                    true => on_stack.push(suspect),
                    false => suspect.confirm(by),
                }
            }
        }
    }
    Suspects { by: *by, on_stack }
}

/// Whether the device could not follow a pointer with this value, although the host could.
fn is_host_data(by: &Requester, value: usize) -> bool {
    const USER_ADDRESSES: RangeInclusive<usize> = 1 << 16..=1 << 56;
    let Some(byte) =
        Range::between(value, value.wrapping_add(1)).filter(|_| USER_ADDRESSES.contains(&value))
    else {
        return false;
    };
    if by.env.table.on_device(byte).is_some()
        || allocation::is_ours(value)
        || pinned::is_ours(value)
        || host_calls::is_registered(value)
    {
        return false;
    }
    // Addresses in code, in constants and on the stack are too often there for other reasons.
    by.env.visible(byte).is_some()
        || (host::is_mapped(value)
            && !is_on_stack(value)
            && loader::segment_at(value).is_none()
            && by.env.device.is_host_only(byte))
}

impl Suspect {
    fn confirm(&self, by: &Requester) {
        let is_there = by.stream.is_some()
            || (by.env.contents_of(&self.entry, self.member))
                .is_some_and(|bytes| *bytes == self.value.to_ne_bytes());
        if !is_there {
            return;
        }
        let target = Range::byte(self.value)
            .ok()
            .and_then(|byte| by.env.visible(byte));
        let offset = self.member.start() - self.entry.host.start();
        let variable = self.entry.state().payload.variable();
        let name = variable.map(|it| printable(&it.element_at(offset as isize)).into_owned());
        if let Some((target, name)) = target.as_ref().zip(name.as_ref()) {
            note_unfollowable(target, by.origin, || format!("in '{name}'"));
        }
        report_as(Severity::Warning, Kind::HostPointer, by.origin.site, || {
            let (target, advice) = match target {
                Some(target) => (
                    describe_entry(&target),
                    "attach the member while the struct is mapped, or in OpenMP map `s.member[:0]`",
                ),
                None => (
                    "data that is not on the device".into(),
                    "map the member's array too, after the struct",
                ),
            };
            format!(
                "{} uses a struct whose member at offset {offset}{} still holds the host address {:#x}\n  \
                 the struct is {}\n  the member points at {target}\n  try: {advice}",
                by.origin,
                name.map(|name| format!(", '{name}',")).unwrap_or_default(),
                self.value,
                describe_entry(&self.entry)
            )
        });
    }
}

impl Drop for Suspects {
    fn drop(&mut self) {
        if self.by.stream.is_none() {
            self.on_stack
                .iter()
                .for_each(|suspect| suspect.confirm(&self.by));
        }
    }
}
