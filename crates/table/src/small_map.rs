//! An ordered map by address that costs only its items while they are few, as most are.

use std::collections::BTreeMap;

const MAX_FEW: usize = 16;

#[derive(Debug)]
#[expect(clippy::box_collection, reason = "it keeps the map at three words")]
pub enum SmallMap<V> {
    Few(Vec<(usize, V)>),
    Many(Box<BTreeMap<usize, V>>),
}

impl<V> Default for SmallMap<V> {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl<V: Copy> SmallMap<V> {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Few(few) => few.is_empty(),
            Self::Many(many) => many.is_empty(),
        }
    }

    #[inline]
    pub fn get(&self, address: usize) -> Option<V> {
        match self {
            Self::Few(few) => Some(few.iter().find(|item| item.0 == address)?.1),
            Self::Many(many) => many.get(&address).copied(),
        }
    }

    /// The items at an address or above it.
    pub fn from(&self, address: usize) -> impl Iterator<Item = (usize, V)> {
        let (few, many) = match self {
            Self::Few(few) => (&few[few.partition_point(|item| item.0 < address)..], None),
            Self::Many(many) => (&[][..], Some(many.range(address..))),
        };
        let many = many
            .into_iter()
            .flatten()
            .map(|(&key, &value)| (key, value));
        few.iter().copied().chain(many)
    }

    /// Returns the former value.
    #[inline]
    pub fn insert(&mut self, address: usize, value: V) -> Option<V> {
        let few = match self {
            Self::Few(few) => few,
            Self::Many(many) => return many.insert(address, value),
        };
        match few.binary_search_by_key(&address, |item| item.0) {
            Ok(position) => return Some(std::mem::replace(&mut few[position].1, value)),
            Err(position) if few.len() < MAX_FEW => {
                few.reserve_exact(1);
                few.insert(position, (address, value));
            }
            Err(_) => {
                *self = Self::Many(Box::new(few.drain(..).chain([(address, value)]).collect()))
            }
        }
        None
    }

    #[inline]
    pub fn remove(&mut self, address: usize) -> Option<V> {
        match self {
            Self::Few(few) => Some(few.remove(few.iter().position(|item| item.0 == address)?).1),
            Self::Many(many) => many.remove(&address),
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn it_agrees_with_a_tree(steps in prop::collection::vec((0..40usize, 0..4u8), 0..120)) {
            let (mut small, mut tree) = (SmallMap::default(), BTreeMap::new());
            for (address, value) in steps {
                if value == 0 {
                    prop_assert_eq!(small.remove(address), tree.remove(&address));
                } else {
                    prop_assert_eq!(small.insert(address, value), tree.insert(address, value));
                }
                let above = tree.range(address / 2..).map(|(&key, &value)| (key, value));
                prop_assert!(small.from(address / 2).eq(above));
                prop_assert_eq!(small.is_empty(), tree.is_empty());
            }
        }
    }
}
