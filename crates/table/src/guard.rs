//! Access to an entry for the length of one call, never across a kernel.
//!
//! An entry is copied only under a `Use` or a `Claim`. It is made, removed, lent or has a pointer
//! written only under a `Claim`. A thread that takes several guards takes them in address order.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::attachments::Attachment;
use crate::entry::{Entry, Payload, Settled, State};
use crate::table::Table;

/// Proof that an entry stays in its table, and that no other thread writes its pointers.
pub trait Guard<P: Payload> {
    fn entry(&self) -> &Arc<Entry<P>>;
}

/// Exclusive access. Dropping it leaves a published entry in the table, and takes out any other.
#[must_use]
pub struct Claim<'t, P: Payload> {
    /// `None` once a new entry has taken this one's place.
    pub(crate) table: Option<&'t Table<P>>,
    /// `None` only while the claim ends.
    pub(crate) entry: Option<Arc<Entry<P>>>,
}

impl<P: Payload> Table<P> {
    /// Waits for other claims and uses. `None` if the entry has gone.
    pub fn claim(&self, entry: &Arc<Entry<P>>) -> Option<Claim<'_, P>> {
        Some(self.claim_settled(entry, entry.settled()?))
    }

    /// Claims in the same step as whatever the caller has seen of, or done to, the entry's state.
    pub fn claim_settled(&self, entry: &Arc<Entry<P>>, state: Settled<'_, P>) -> Claim<'_, P> {
        entry.begin_claim(state);
        Claim {
            table: Some(self),
            entry: Some(entry.clone()),
        }
    }

    /// The same if `decide` says so.
    #[inline]
    pub fn claim_if(
        &self,
        entry: Arc<Entry<P>>,
        decide: impl FnOnce(&Entry<P>, &mut State<P>) -> bool,
    ) -> Option<Claim<'_, P>> {
        let mut state = entry.settled()?;
        decide(&entry, &mut state).then(|| entry.begin_claim(state))?;
        Some(Claim {
            table: Some(self),
            entry: Some(entry),
        })
    }
}

impl<P: Payload> Claim<'_, P> {
    /// Whether the entry has yet to be published.
    pub fn is_new(&self) -> bool {
        !self.is_visible()
    }

    pub fn publish(self) {
        self.set_visible(true);
    }

    /// Saves locking the state once more for a last change.
    #[inline]
    pub fn publish_with<R>(
        mut self,
        change: impl FnOnce(&mut State<P>) -> R,
    ) -> (Arc<Entry<P>>, R) {
        self.set_visible(true);
        self.end(change)
    }

    /// The only way to give an entry its first attachment.
    pub fn set_attachment(&self, slot: usize, attachment: Attachment) {
        self.expect_pointers();
        self.state().attachments.set(slot, attachment);
    }

    /// `take` gets the state of the entry, which nobody can find any more.
    #[inline]
    pub fn remove<R>(mut self, take: impl FnOnce(&mut State<P>) -> R) -> (Arc<Entry<P>>, R) {
        self.set_visible(false);
        self.end(take)
    }

    #[inline]
    fn end<R>(&mut self, last: impl FnOnce(&mut State<P>) -> R) -> (Arc<Entry<P>>, R) {
        let entry = self.entry.take().expect("a claim ends once");
        let stays = entry.is_visible();
        if let Some(table) = self.table.filter(|_| !stays) {
            table.unlink(&entry);
        }
        let result = entry.end_claim(stays, last);
        (entry, result)
    }
}

impl<P: Payload> Drop for Claim<'_, P> {
    #[inline]
    fn drop(&mut self) {
        if self.entry.is_some() {
            self.end(|_| ());
        }
    }
}

/// Shared access.
#[must_use]
pub struct Use<P: Payload>(Arc<Entry<P>>);

impl<P: Payload> Use<P> {
    /// Waits for a claim. `None` if the entry has gone.
    #[inline]
    pub fn of(entry: Arc<Entry<P>>) -> Option<Self> {
        entry.settled()?.begin_use();
        Some(Self(entry))
    }
}

impl<P: Payload> Drop for Use<P> {
    #[inline]
    fn drop(&mut self) {
        self.0.end_use();
    }
}

impl<P: Payload> Deref for Claim<'_, P> {
    type Target = Arc<Entry<P>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.entry.as_ref().expect("the claim has not ended")
    }
}

impl<P: Payload> Deref for Use<P> {
    type Target = Arc<Entry<P>>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<P: Payload> Guard<P> for Claim<'_, P> {
    fn entry(&self) -> &Arc<Entry<P>> {
        self
    }
}

impl<P: Payload> Guard<P> for Use<P> {
    fn entry(&self) -> &Arc<Entry<P>> {
        self
    }
}

/// One thread's guards on one table, in address order.
pub struct Guards<G>(SmallVec<[G; 4]>);

impl<G> Default for Guards<G> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<P: Payload, G: Deref<Target = Arc<Entry<P>>>> Guards<G> {
    /// Offers `take` each of the entries once, in address order.
    #[inline]
    pub fn take_each<'e>(
        entries: impl IntoIterator<Item = &'e Arc<Entry<P>>>,
        take: impl FnMut(&'e Arc<Entry<P>>) -> Option<G>,
    ) -> Self
    where
        P: 'e,
    {
        let mut entries: SmallVec<[_; 8]> = entries.into_iter().collect();
        entries.sort_unstable_by_key(|entry| (entry.host.start(), Arc::as_ptr(entry)));
        entries.dedup_by_key(|entry| Arc::as_ptr(entry));
        Self(entries.into_iter().filter_map(take).collect())
    }

    fn position(&self, entry: &Entry<P>) -> usize {
        self.0
            .partition_point(|guard| guard.host.start() < entry.host.start())
    }

    #[inline]
    pub fn on(&self, entry: &Arc<Entry<P>>) -> Option<&G> {
        self.0
            .get(self.position(entry))
            .filter(|guard| Arc::ptr_eq(guard, entry))
    }

    /// For a guard that was taken in order, or without waiting.
    #[inline]
    pub fn add(&mut self, guard: G) {
        self.0.insert(self.position(&guard), guard);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &G> {
        self.0.iter()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = G> {
        self.0.drain(..)
    }
}
