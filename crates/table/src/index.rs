//! An ordered map from disjoint ranges.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::range::Range;

/// Where a value lies, so that the index need not store it a second time.
pub trait Extent<V> {
    fn of(value: &V) -> Range;
}

/// For values that carry their range beside them.
pub struct Paired;

impl<V> Extent<(Range, V)> for Paired {
    fn of(value: &(Range, V)) -> Range {
        value.0
    }
}

/// Keyed by last byte: one successor search tells contained, overlapping and absent apart.
pub struct Index<V, E = Paired> {
    by_last_byte: BTreeMap<usize, V>,
    extent: PhantomData<E>,
}

impl<V, E> Default for Index<V, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<V, E> Index<V, E> {
    pub const fn new() -> Self {
        Self {
            by_last_byte: BTreeMap::new(),
            extent: PhantomData,
        }
    }
}

impl<V, E: Extent<V>> Index<V, E> {
    pub fn is_empty(&self) -> bool {
        self.by_last_byte.is_empty()
    }

    pub fn len(&self) -> usize {
        self.by_last_byte.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &V> {
        self.by_last_byte.values()
    }

    /// The value that holds `address`, or else the next one above it.
    pub fn at_or_above(&self, address: usize) -> Option<&V> {
        self.by_last_byte
            .range(address..)
            .next()
            .map(|(_, value)| value)
    }

    pub fn at(&self, address: usize) -> Option<&V> {
        self.at_or_above(address)
            .filter(|value| E::of(value).holds(address))
    }

    pub fn at_mut(&mut self, address: usize) -> Option<&mut V> {
        let (_, value) = self.by_last_byte.range_mut(address..).next()?;
        E::of(value).holds(address).then_some(value)
    }

    pub fn overlapping(&self, range: Range) -> impl Iterator<Item = &V> {
        let above = self
            .by_last_byte
            .range(range.start()..)
            .map(|(_, value)| value);
        above.take_while(move |value| E::of(value).start() < range.end())
    }

    /// The value must overlap no other.
    pub fn insert(&mut self, value: V) {
        debug_assert!(self.overlapping(E::of(&value)).next().is_none());
        self.by_last_byte.insert(E::of(&value).last(), value);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut V) -> bool) {
        self.by_last_byte.retain(|_, value| keep(value));
    }

    pub fn remove(&mut self, range: Range) -> Option<V> {
        self.by_last_byte.remove(&range.last())
    }
}
