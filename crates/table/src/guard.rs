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
    pub(crate) entry: Arc<Entry<P>>,
    pub(crate) has_ended: bool,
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
            entry: entry.clone(),
            has_ended: false,
        }
    }
}

impl<P: Payload> Claim<'_, P> {
    /// Whether the entry has yet to be published.
    pub fn is_new(&self) -> bool {
        !self.entry.is_visible()
    }

    pub fn publish(self) {
        self.entry.set_visible(true);
    }

    /// Saves locking the state once more for a last change.
    #[inline]
    pub fn publish_with<R>(mut self, change: impl FnOnce(&mut State<P>) -> R) -> R {
        self.entry.set_visible(true);
        self.end(change)
    }

    /// The only way to give an entry its first attachment.
    pub fn set_attachment(&self, slot: usize, attachment: Attachment) {
        self.entry.expect_pointers();
        self.entry.state().attachments.set(slot, attachment);
    }

    /// `take` gets the state of the entry, which nobody can find any more, and `then` its result.
    #[inline]
    pub fn remove<T, R>(
        mut self,
        take: impl FnOnce(&mut State<P>) -> T,
        then: impl FnOnce(&Arc<Entry<P>>, T) -> R,
    ) -> R {
        self.entry.set_visible(false);
        let taken = self.end(take);
        then(&self.entry, taken)
    }

    #[inline]
    fn end<R>(&mut self, last: impl FnOnce(&mut State<P>) -> R) -> R {
        self.has_ended = true;
        let stays = self.entry.is_visible();
        if let Some(table) = self.table.filter(|_| !stays) {
            table.unlink(&self.entry);
        }
        self.entry.end_claim(stays, last)
    }
}

impl<P: Payload> Drop for Claim<'_, P> {
    #[inline]
    fn drop(&mut self) {
        if !self.has_ended {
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

macro_rules! guards_its_entry {
    ($guard:ty, $field:tt) => {
        impl<P: Payload> Guard<P> for $guard {
            fn entry(&self) -> &Arc<Entry<P>> {
                &self.$field
            }
        }

        impl<P: Payload> Deref for $guard {
            type Target = Arc<Entry<P>>;

            fn deref(&self) -> &Self::Target {
                &self.$field
            }
        }
    };
}

guards_its_entry!(Claim<'_, P>, entry);
guards_its_entry!(Use<P>, 0);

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
