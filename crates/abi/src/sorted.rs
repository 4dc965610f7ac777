//! What a decoder gathers in one pass over a list, so that no item needs a pass of its own.

use copresent_table::Range;
use smallvec::SmallVec;

/// Values by address. Those of one address stay in the order that they came in.
pub(crate) struct ByAddress<T>(SmallVec<[(usize, T); 4]>);

impl<T> FromIterator<(usize, T)> for ByAddress<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = (usize, T)>>(pairs: I) -> Self {
        let mut pairs: SmallVec<_> = pairs.into_iter().collect();
        pairs.sort_by_key(|pair: &(usize, T)| pair.0);
        Self(pairs)
    }
}

impl<T> ByAddress<T> {
    #[inline]
    fn at_or_above(&self, address: usize) -> Option<&(usize, T)> {
        self.0.get(self.0.partition_point(|pair| pair.0 < address))
    }

    pub fn first_at(&self, address: usize) -> Option<&T> {
        let (found, value) = self.at_or_above(address)?;
        (*found == address).then_some(value)
    }

    #[inline]
    pub fn has_any_in(&self, range: Range) -> bool {
        self.at_or_above(range.start())
            .is_some_and(|pair| range.holds(pair.0))
    }
}

/// The union of some ranges: each one's start, and the furthest end of those up to it.
pub(crate) struct Cover(ByAddress<usize>);

impl FromIterator<Range> for Cover {
    fn from_iter<I: IntoIterator<Item = Range>>(ranges: I) -> Self {
        let ranges = ranges.into_iter().map(|range| (range.start(), range.end()));
        let mut ends: ByAddress<usize> = ranges.collect();
        let mut furthest = 0;
        for (_, end) in &mut ends.0 {
            furthest = furthest.max(*end);
            *end = furthest;
        }
        Self(ends)
    }
}

impl Cover {
    pub fn holds(&self, address: usize) -> bool {
        let ends = &self.0.0;
        let started = &ends[..ends.partition_point(|pair| pair.0 <= address)];
        started.last().is_some_and(|&(_, end)| address < end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_value_of_an_address_is_found() {
        let found: ByAddress<char> = [(30, 'a'), (10, 'b'), (30, 'c')].into_iter().collect();
        assert_eq!(found.first_at(30), Some(&'a'));
        assert_eq!(found.first_at(20), None);
        let has_any = |start, end| found.has_any_in(Range::between(start, end).unwrap());
        assert!(has_any(10, 11) && has_any(11, 31));
        assert!(!has_any(11, 30) && !has_any(31, 40));
    }

    #[test]
    fn a_range_inside_another_hides_none_of_it() {
        let ranges = [(8, 9), (3, 4), (2, 6)].map(|(start, end)| Range::between(start, end));
        let cover: Cover = ranges.into_iter().flatten().collect();
        let held: Vec<_> = (0..10).filter(|&address| cover.holds(address)).collect();
        assert_eq!(held, [2, 3, 4, 5, 8]);
    }
}
