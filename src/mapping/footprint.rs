//! The memory that a construct uses besides its copies: what it must follow, and what it leaves.

use std::sync::Arc;

use copresent_abi::MAX_SCALAR_BYTES;
use copresent_table::{Effect, Marks, Range};
use smallvec::SmallVec;

use super::turn::Side;
use super::{Action, Clause, Entry, Flags, MapList, Mapped, Requester, Role, Turn, allocation};
use crate::sys::error::Result;

/// The device copy of the part of a host range that lies in the entry.
pub(super) fn on_device(entry: &Entry, range: Range) -> Range {
    let part = range.intersection(entry.host).unwrap_or(entry.host);
    Range::new(entry.device_address(part.start()), part.len()).unwrap_or(entry.device)
}

/// What the runtime does to a kernel's scalars that are in no entry, and which it copies itself.
fn scalars<'a>(list: &'a MapList, mapped: &'a Mapped) -> impl Iterator<Item = (Range, Effect)> {
    let absent =
        (list.clauses.iter().zip(&mapped.counted)).filter(|(_, counted)| counted.is_none());
    absent.filter_map(|(clause, _)| match clause {
        _ if clause.has(Flags::TO_HOST) => Some((clause.range, Effect::Write)),
        _ if clause.has(Flags::TO_DEVICE) => Some((clause.range, Effect::Read)),
        _ => None,
    })
}

impl Requester {
    #[inline]
    fn is_kernel(&self) -> bool {
        self.origin.action == Action::Kernel
    }

    /// A kernel counts as writing the section that it names, but `a[0:1]` is a way to name `a`.
    #[inline]
    fn part(&self, clause: &Clause, entry: &Entry) -> Range {
        let is_vague = clause.role != Role::Data || clause.has(Flags::IMPLICIT | Flags::ESCAPES);
        let may_stray = clause.range.len() <= MAX_SCALAR_BYTES || self.env.orders_by_entry;
        match is_vague || (may_stray && self.is_kernel()) {
            true => entry.device,
            false => on_device(entry, clause.range),
        }
    }

    /// Gives `visit` each piece of device memory that the construct names, with its entry and the
    /// most that a kernel may do to it.
    #[inline]
    fn for_each_part(
        &self,
        list: &MapList,
        mapped: &Mapped,
        mut visit: impl FnMut(Option<&Arc<Entry>>, Range, Effect),
    ) {
        for (clause, entry) in mapped.pairs(list) {
            let effect = match clause.has(Flags::READ_ONLY) && !entry.may_hold_pointers() {
                true => Effect::Read,
                false => Effect::WriteThrough,
            };
            visit(Some(entry), self.part(clause, entry), effect);
        }
        if !self.is_kernel() {
            return;
        }
        let mut visit = |entry: Option<&Arc<Entry>>, part| visit(entry, part, Effect::WriteThrough);
        if !list.links.is_empty() {
            let mut starts: SmallVec<[usize; 16]> =
                (list.clauses.iter().map(|clause| clause.range.start())).collect();
            starts.sort_unstable();
            let anchors = list.links.iter().map(|link| link.anchor);
            anchors
                .filter(|anchor| starts.binary_search(anchor).is_err())
                .filter_map(|anchor| self.env.visible_at(anchor))
                .for_each(|target| visit(Some(&target), target.device));
        }
        for &address in &list.device_addresses {
            let entry = (Range::byte(address).ok()).and_then(|byte| self.env.table.on_device(byte));
            match (entry, allocation::around(address)) {
                (entry, Some((_, memory))) => visit(entry.as_ref(), memory),
                (Some(entry), None) => visit(Some(&entry), entry.device),
                (None, None) => {}
            }
        }
    }

    /// Follows the work of others on what an enter or a kernel names.
    #[inline]
    pub(super) fn order_named(&self, list: &MapList, mapped: &Mapped) -> Result<()> {
        let awaited = self.awaited();
        let is_behind_all = || self.stream.is_some_and(|it| self.env.work.is_all_on(it.0));
        if self.env.work.may_have_work_of(awaited) && !is_behind_all() {
            self.order_on_device(list, mapped)?;
        }
        if self.is_kernel() && self.env.host_work.may_have_work_of(awaited) {
            // The runtime may read a scalar at once, even for a queued kernel.
            let on_host = Self::now(self.env, self.origin);
            let mut found = Marks::default();
            let conflicts =
                scalars(list, mapped).map(|(range, effect)| (range, effect.conflicts_from()));
            self.env.host_work.find(awaited, conflicts, &mut found);
            on_host.follow(&found)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn order_on_device(&self, list: &MapList, mapped: &Mapped) -> Result<()> {
        let (env, awaited) = (self.env, self.awaited());
        let (mut entries, mut parts) = (Vec::new(), SmallVec::<[_; 8]>::new());
        self.for_each_part(list, mapped, |entry, part, effect| {
            entries.extend(entry.cloned());
            parts.push((part, effect.conflicts_from()));
        });
        entries.sort_unstable_by_key(Arc::as_ptr);
        entries.dedup_by_key(|entry| Arc::as_ptr(entry));
        let mut found = Marks::default();
        env.work.find(awaited, parts, &mut found);
        match self.is_kernel() {
            true => env.find_work_in_reach(awaited, entries, &mut found),
            false => env.find_work_through_pointers(awaited, entries, &mut found),
        }
        self.follow(&found)
    }
}

impl Turn<'_> {
    /// Whatever the queue has been given so far may use what an asynchronous construct names.
    #[inline]
    pub(super) fn note_named(&mut self, list: &MapList, mapped: &Mapped, effect: Effect) {
        if self.stream.is_some() {
            let by = self.requester();
            by.for_each_part(list, mapped, |_, part, most| {
                self.note(Side::Device, part, effect.min(most))
            });
        }
    }

    /// After a launch, which also reads the block of its `privates`.
    #[inline]
    pub fn note_kernel(&mut self, list: &MapList, mapped: &Mapped, privates: Option<Range>) {
        if self.stream.is_none() {
            return;
        }
        self.note_named(list, mapped, Effect::WriteThrough);
        // A scalar that an earlier download has yet to bring is read only when the kernel runs.
        for (range, effect) in scalars(list, mapped) {
            self.note(Side::Host, range, effect);
        }
        if let Some(block) = privates {
            self.note(Side::Device, block, Effect::Read);
        }
    }
}
