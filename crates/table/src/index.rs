//! An ordered map from disjoint ranges.
//!
//! Values lie in short sorted leaves under a tree. Programs mostly go through their data in address
//! order, so the leaf that served last is tried first, and then nothing else is searched.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::range::Range;

const LEAF_ITEMS: usize = 32;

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

/// Leaves divide all addresses between them, and only the last may be empty.
struct Leaf<V> {
    lowest: usize,
    highest: usize,
    next: Option<usize>,
    /// Keyed by last byte: one successor search tells contained, overlapping and absent apart.
    items: Vec<(usize, V)>,
}

impl<V> Leaf<V> {
    #[inline]
    fn position(&self, key: usize) -> usize {
        match &self.items[..] {
            [(first, _), ..] if key <= *first => 0,
            [.., (last, _)] if key > *last => self.items.len(),
            // Counting has no step that waits for another, as bisecting does.
            items => {
                let passed = items.chunks_exact(4).filter(|four| four[3].0 < key).count() * 4;
                passed
                    + (items[passed..].iter().take(3))
                        .filter(|item| item.0 < key)
                        .count()
            }
        }
    }
}

pub struct Index<V, E = Paired> {
    leaves: Vec<Leaf<V>>,
    unused_leaves: Vec<usize>,
    by_highest: BTreeMap<usize, usize>,
    /// Only hints, so readers may race to set them.
    last_used: AtomicUsize,
    last_position: AtomicUsize,
    len: usize,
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
            leaves: Vec::new(),
            unused_leaves: Vec::new(),
            by_highest: BTreeMap::new(),
            last_used: AtomicUsize::new(0),
            last_position: AtomicUsize::new(0),
            len: 0,
            extent: PhantomData,
        }
    }

    /// `None` before the first insert.
    #[inline]
    fn leaf_for(&self, key: usize) -> Option<usize> {
        let hint = self.last_used.load(Ordering::Relaxed);
        let leaf = self.leaves.get(hint)?;
        match (leaf.lowest..=leaf.highest).contains(&key) {
            true => Some(hint),
            false => self.search_for_leaf(key),
        }
    }

    fn search_for_leaf(&self, key: usize) -> Option<usize> {
        let (_, &leaf) = self.by_highest.range(key..).next()?;
        self.last_used.store(leaf, Ordering::Relaxed);
        Some(leaf)
    }

    /// The leaf and position of the first key at or above `key`, if there is one.
    #[inline(always)]
    fn successor(&self, key: usize) -> Option<(usize, usize)> {
        let leaf = self.leaf_for(key)?;
        let last = self.last_position.load(Ordering::Relaxed);
        let position = match self.leaves[leaf].items.get(last.wrapping_sub(1)..) {
            Some([below, at, ..]) if below.0 < key && key <= at.0 => return Some((leaf, last)),
            Some([_, below, at, ..]) if below.0 < key && key <= at.0 => last + 1,
            _ => self.leaves[leaf].position(key),
        };
        self.last_position.store(position, Ordering::Relaxed);
        self.at_or_after((leaf, position))
    }

    #[inline]
    fn at_or_after(&self, (leaf, position): (usize, usize)) -> Option<(usize, usize)> {
        if position < self.leaves[leaf].items.len() {
            return Some((leaf, position));
        }
        let next = self.leaves[leaf].next?;
        (!self.leaves[next].items.is_empty()).then_some((next, 0))
    }

    #[inline]
    fn from(&self, key: usize) -> impl Iterator<Item = &V> {
        let next = |&(leaf, position): &(usize, usize)| self.at_or_after((leaf, position + 1));
        std::iter::successors(self.successor(key), next)
            .map(|(leaf, position)| &self.leaves[leaf].items[position].1)
    }

    fn add_leaf(&mut self, leaf: Leaf<V>) -> usize {
        let (highest, slot) = (leaf.highest, self.unused_leaves.pop());
        match slot {
            Some(slot) => self.leaves[slot] = leaf,
            None => self.leaves.push(leaf),
        }
        let slot = slot.unwrap_or(self.leaves.len() - 1);
        self.by_highest.insert(highest, slot);
        slot
    }

    /// Makes room for `key`. Keys that come in rising order leave full leaves behind.
    fn split(&mut self, slot: usize, key: usize) {
        let leaf = &mut self.leaves[slot];
        let kept = leaf.position(key).max(LEAF_ITEMS / 2);
        let boundary = leaf.items[kept - 1].0;
        let mut items = Vec::with_capacity(LEAF_ITEMS);
        items.extend(leaf.items.drain(kept..));
        let upper = Leaf {
            lowest: boundary + 1,
            highest: std::mem::replace(&mut leaf.highest, boundary),
            next: leaf.next,
            items,
        };
        let upper = self.add_leaf(upper);
        self.leaves[slot].next = Some(upper);
        self.by_highest.insert(boundary, slot);
        *self.last_used.get_mut() = upper;
    }

    /// The next leaf moves into an empty one's place, which spares leaves a link backwards.
    fn refill(&mut self, slot: usize, next: usize) {
        let no_addresses = Leaf {
            lowest: 1,
            highest: 0,
            next: None,
            items: Vec::new(),
        };
        let mut leaf = std::mem::replace(&mut self.leaves[next], no_addresses);
        leaf.lowest = self.leaves[slot].lowest;
        self.by_highest.remove(&self.leaves[slot].highest);
        self.by_highest.insert(leaf.highest, slot);
        self.leaves[slot] = leaf;
        self.unused_leaves.push(next);
    }
}

impl<V, E: Extent<V>> Index<V, E> {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &V> {
        self.from(0)
    }

    /// The value that holds `address`, or else the next one above it.
    #[inline]
    pub fn at_or_above(&self, address: usize) -> Option<&V> {
        let (leaf, position) = self.successor(address)?;
        Some(&self.leaves[leaf].items[position].1)
    }

    #[inline]
    pub fn at(&self, address: usize) -> Option<&V> {
        self.at_or_above(address)
            .filter(|value| E::of(value).holds(address))
    }

    #[inline]
    pub fn at_mut(&mut self, address: usize) -> Option<&mut V> {
        let (leaf, position) = self.successor(address)?;
        let value = &mut self.leaves[leaf].items[position].1;
        E::of(value).holds(address).then_some(value)
    }

    #[inline]
    pub fn overlapping(&self, range: Range) -> impl Iterator<Item = &V> {
        (self.from(range.start())).take_while(move |value| E::of(value).start() < range.end())
    }

    #[inline]
    pub fn has_any_in(&self, range: Range) -> bool {
        (self.at_or_above(range.start())).is_some_and(|value| E::of(value).start() < range.end())
    }

    /// The value must overlap no other.
    #[inline]
    pub fn insert(&mut self, value: V) {
        debug_assert!(self.overlapping(E::of(&value)).next().is_none());
        let key = E::of(&value).last();
        loop {
            match self.leaf_for(key) {
                Some(slot) if self.leaves[slot].items.len() == LEAF_ITEMS => self.split(slot, key),
                Some(slot) => {
                    let leaf = &mut self.leaves[slot];
                    self.len += 1;
                    return leaf.items.insert(leaf.position(key), (key, value));
                }
                None => {
                    self.add_leaf(Leaf {
                        lowest: 0,
                        highest: usize::MAX,
                        next: None,
                        items: Vec::new(),
                    });
                }
            }
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&mut V) -> bool) {
        let mut former = std::mem::take(self);
        for &slot in former.by_highest.values() {
            for (_, mut value) in former.leaves[slot].items.drain(..) {
                if keep(&mut value) {
                    self.insert(value);
                }
            }
        }
    }

    #[inline]
    pub fn remove(&mut self, range: Range) -> Option<V> {
        let slot = self.leaf_for(range.last())?;
        let leaf = &mut self.leaves[slot];
        let position = leaf.position(range.last());
        if leaf.items.get(position)?.0 != range.last() {
            return None;
        }
        let (_, value) = leaf.items.remove(position);
        if let Some(next) = leaf.next.filter(|_| leaf.items.is_empty()) {
            self.refill(slot, next);
        }
        self.len -= 1;
        Some(value)
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cell(number: usize) -> Range {
        Range::new(8 + number * 4, 3).unwrap()
    }

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn it_agrees_with_a_tree(
            runs in prop::collection::vec((0..600usize, 1..120usize, 0..5u8), 1..30)
        ) {
            let (mut index, mut tree) = (Index::<(Range, usize)>::new(), BTreeMap::new());
            for (first, count, step) in runs {
                let mut numbers: Vec<_> = (first..first + count).collect();
                if step % 2 == 1 {
                    numbers.reverse();
                }
                for number in numbers {
                    let value = (cell(number), number);
                    match step {
                        0 | 1 if tree.insert(number, value).is_none() => index.insert(value),
                        2 | 3 => prop_assert_eq!(index.remove(value.0), tree.remove(&number)),
                        _ => {}
                    }
                    let above = tree.range(number / 2..).map(|(_, value)| value).next();
                    prop_assert_eq!(index.at_or_above(cell(number / 2).start()), above);
                }
                if step == 4 {
                    index.retain(|value| value.1 % 3 != count % 3);
                    tree.retain(|number, _| number % 3 != count % 3);
                }
                let hits = index.overlapping(cell(first).hull(cell(first + count)));
                prop_assert!(hits.eq(tree.range(first..=first + count).map(|(_, value)| value)));
                prop_assert!(index.iter().eq(tree.values()));
                prop_assert_eq!(index.len(), tree.len());
            }
        }
    }
}
