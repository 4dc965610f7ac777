//! The map list of a `nowait` construct, found in its task before the task has run.
//!
//! clang and flang keep the list among the task's private words, as three adjacent arrays of bases,
//! first addresses and sizes. Only the task's code knows where, so this looks for the shape.

use std::ops::Range as Positions;

use copresent_table::Range;

use crate::list::MapList;

const MAX_ITEMS: usize = 1024;
const MAX_SIZE: usize = 1 << 40;
/// An item this small may be a pointer, or the rank of a strided section.
const POINTER_LIKE_BYTES: usize = 16;

/// What a task may touch. A word that is not understood counts as a pointer.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct TaskData {
    pub ranges: Vec<Range>,
    /// Host or device addresses, each of which stands for all that it points into.
    pub pointers: Vec<usize>,
    /// There is a mapper, or no list was found among addresses, so anything may be touched.
    pub is_unknown: bool,
}

struct Layout {
    start: usize,
    count: usize,
}

impl Layout {
    /// The fourth array, if there is one, holds the mappers.
    fn array(&self, number: usize) -> Positions<usize> {
        self.start + number * self.count..self.start + (number + 1) * self.count
    }

    fn items<'a>(&self, words: &'a [usize]) -> impl Iterator<Item = [usize; 3]> + use<'a> {
        let count = self.count;
        (self.array(0)).map(move |at| [words[at], words[at + count], words[at + 2 * count]])
    }
}

/// Values travel as both base and first address.
fn may_be_item([base, begin, size]: [usize; 3]) -> bool {
    let is_section = MapList::may_be_address(base) && MapList::may_be_address(begin);
    // A pointer member may be null, or an offset from that.
    let is_null_member = MapList::may_be_address(base) && begin < MAX_SIZE;
    size < MAX_SIZE && (base == begin || is_section || is_null_member)
}

/// The layouts with the most first addresses in real memory. Nearly always there is one.
fn best_layouts(words: &[usize], is_memory: &[bool]) -> Vec<Layout> {
    let mut memory_before = vec![0];
    for &is_memory in is_memory {
        memory_before.push(memory_before[memory_before.len() - 1] + usize::from(is_memory));
    }
    let score = |at: Positions<usize>| memory_before[at.end] - memory_before[at.start];
    let (mut best, mut best_score) = (Vec::new(), 1);
    for start in 0..words.len() {
        let most = MAX_ITEMS.min((words.len() - start) / 3);
        if score(start..start + 2 * most) < best_score {
            continue;
        }
        for layout in (1..=most).map(|count| Layout { start, count }) {
            let score = score(layout.array(1));
            if score >= best_score && layout.items(words).all(may_be_item) {
                if score > best_score {
                    best.clear();
                }
                best_score = score;
                best.push(layout);
            }
        }
    }
    best
}

impl TaskData {
    /// `is_memory` tells host memory from numbers; `is_code` knows the code of the task's object.
    pub fn find(
        privates: &[usize],
        shareds: &[usize],
        is_memory: impl Fn(usize) -> bool,
        is_code: impl Fn(usize) -> bool,
    ) -> Self {
        let is_memory: Vec<_> = (privates.iter())
            .map(|&word| MapList::may_be_address(word) && is_memory(word))
            .collect();
        let layouts = best_layouts(privates, &is_memory);
        let mut data = Self::default();
        let mut is_listed = vec![!layouts.is_empty(); privates.len()];
        for layout in &layouts {
            for [base, begin, size] in layout.items(privates) {
                data.add_item(base, begin, size);
            }
            is_listed[..layout.start].fill(false);
            is_listed[layout.array(2).end..].fill(false);
            let is_mapper = |&word: &usize| MapList::may_be_address(word) && is_code(word);
            let mappers = privates.get(layout.array(3)).unwrap_or_default();
            data.is_unknown |= mappers.iter().any(is_mapper);
        }
        let others = privates.iter().zip(is_listed).filter(|(_, listed)| !listed);
        data.pointers.extend(others.map(|(word, _)| word));
        // With a list, the shareds only repeat its bases.
        if layouts.is_empty() {
            data.pointers.extend(shareds);
            data.is_unknown = is_memory.contains(&true);
        }
        data.pointers.retain(|&word| MapList::may_be_address(word));
        data.pointers.sort_unstable();
        data.pointers.dedup();
        data
    }

    fn add_item(&mut self, base: usize, begin: usize, size: usize) {
        if MapList::may_be_address(begin) {
            self.ranges.extend(Range::between(begin, begin + size));
        }
        if size <= POINTER_LIKE_BYTES || !MapList::may_be_address(begin) {
            self.pointers.extend([base, begin]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As in a program that is not position-independent, where addresses look like sizes.
    const A: usize = 0x40_8000;
    const B: usize = 0x50_0000;
    const CODE: usize = 0x40_1000;
    const DEVICE: usize = 0x7f00_0000_0000;

    fn find(privates: &[usize]) -> TaskData {
        let is_memory = |word| (CODE..0x60_0000).contains(&word);
        TaskData::find(privates, &[A], is_memory, |word| word == CODE)
    }

    fn range(start: usize, bytes: usize) -> Range {
        Range::new(start, bytes).unwrap()
    }

    #[test]
    fn sections_have_their_extents_and_not_their_bases() {
        let data = find(&[A, B, A + 400, B, 8000, 40]);
        assert_eq!(data.ranges, [range(A + 400, 8000), range(B, 40)]);
        assert!(data.pointers.is_empty() && !data.is_unknown);
    }

    #[test]
    fn the_list_is_found_among_other_privates() {
        for filler in [0, 1, 5000, 1.5f64.to_bits() as usize] {
            let list = [A, 7, DEVICE, A, 7, DEVICE, 512, 4, 8];
            let data = find(&[&[filler; 50][..], &list, &[filler; 50]].concat());
            assert!(data.ranges.contains(&range(A, 512)), "{filler}: {data:?}");
            assert!(data.pointers.contains(&DEVICE) && !data.is_unknown);
        }
    }

    #[test]
    fn bare_pointers_and_firstprivate_ones_count() {
        assert_eq!(find(&[A, A, 0, DEVICE]).pointers, [A, DEVICE]);
        assert_eq!(find(&[DEVICE, DEVICE, 8]).pointers, [A, DEVICE]);
    }

    #[test]
    fn a_mapper_or_a_list_of_another_shape_may_touch_anything() {
        assert!(find(&[A, A, 24, CODE]).is_unknown);
        assert!(find(&[A, 24]).is_unknown);
        assert!(!find(&[3, 3, 4]).is_unknown);
    }
}
