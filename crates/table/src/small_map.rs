//! An ordered map by address that costs only its items while they are few, as most are.

use std::collections::BTreeMap;

const MAX_FEW: usize = 16;

#[derive(Debug)]
#[expect(clippy::box_collection, reason = "it keeps the map at two words")]
pub enum SmallMap<V> {
    Few(Box<[(usize, V)]>),
    Many(Box<BTreeMap<usize, V>>),
}

impl<V> Default for SmallMap<V> {
    fn default() -> Self {
        Self::Few(Box::default())
    }
}

impl<V: Copy + Default> SmallMap<V> {
    pub fn is_empty(&self) -> bool {
        self.from(0).next().is_none()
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

    pub fn get_mut(&mut self, address: usize) -> Option<&mut V> {
        match self {
            Self::Few(few) => Some(&mut few.iter_mut().find(|item| item.0 == address)?.1),
            Self::Many(many) => many.get_mut(&address),
        }
    }

    pub fn get_or_insert(&mut self, address: usize) -> &mut V {
        if let Self::Few(few) = self
            && let Err(position) = few.binary_search_by_key(&address, |item| item.0)
        {
            let items = [
                &few[..position],
                &[(address, V::default())],
                &few[position..],
            ]
            .concat();
            *self = match items.len() {
                ..=MAX_FEW => Self::Few(items.into()),
                _ => Self::Many(Box::new(items.into_iter().collect())),
            };
        } else if let Self::Many(many) = self {
            many.entry(address).or_default();
        }
        self.get_mut(address).expect("it was just inserted")
    }

    pub fn remove(&mut self, address: usize) {
        match self {
            Self::Few(few) => {
                *few = few
                    .iter()
                    .copied()
                    .filter(|item| item.0 != address)
                    .collect()
            }
            Self::Many(many) => drop(many.remove(&address)),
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
                    small.remove(address);
                    tree.remove(&address);
                } else {
                    *small.get_or_insert(address) = value;
                    tree.insert(address, value);
                }
                let above = tree.range(address / 2..).map(|(&key, &value)| (key, value));
                prop_assert!(small.from(address / 2).eq(above));
                prop_assert_eq!(small.is_empty(), tree.is_empty());
            }
        }
    }
}
