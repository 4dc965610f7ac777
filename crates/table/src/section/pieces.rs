//! Cuts a block into pieces that each fit a buffer.

use smallvec::SmallVec;

use super::{Axis, Shape, StridedCopy};

pub struct Pieces<'a> {
    block: &'a StridedCopy,
    /// The block's axes, after one for the bytes of a row.
    axes: SmallVec<[Axis; 4]>,
    /// The axis that is cut. A piece has all of those before it, and one index of those after.
    cut: usize,
    per_piece: usize,
}

impl<'a> Pieces<'a> {
    pub fn new(block: &'a StridedCopy, max_bytes: usize) -> Self {
        let row = Axis::alike(block.shape.row_bytes(), 1);
        let axes: SmallVec<[Axis; 4]> = std::iter::once(row)
            .chain(block.shape.axes().iter().copied())
            .collect();
        let (mut cut, mut inner_bytes) = (0, 1);
        while cut + 1 < axes.len() && inner_bytes * axes[cut].count <= max_bytes {
            inner_bytes *= axes[cut].count;
            cut += 1;
        }
        Self {
            block,
            axes,
            cut,
            per_piece: max_bytes / inner_bytes,
        }
    }

    /// `None` after the last.
    pub fn get(&self, number: usize) -> Option<StridedCopy> {
        let cut = self.axes[self.cut];
        let pieces_along_cut = cut.count.div_ceil(self.per_piece);
        let first = number % pieces_along_cut * self.per_piece;
        let mut destination = self.block.destination + first * cut.destination_stride;
        let mut source = self.block.source + first * cut.source_stride;
        let mut outer = number / pieces_along_cut;
        for axis in &self.axes[self.cut + 1..] {
            destination += outer % axis.count * axis.destination_stride;
            source += outer % axis.count * axis.source_stride;
            outer /= axis.count;
        }
        let mut axes: SmallVec<[Axis; 4]> = SmallVec::from_slice(&self.axes[..=self.cut]);
        axes[self.cut].count = self.per_piece.min(cut.count - first);
        (outer == 0).then(|| StridedCopy {
            destination,
            source,
            shape: part_of_a_shape(1, &axes),
        })
    }
}

fn part_of_a_shape(element_bytes: usize, axes: &[Axis]) -> Shape {
    Shape::new(element_bytes, axes)
        .ok()
        .flatten()
        .expect("it is neither empty nor larger than the whole")
}

impl StridedCopy {
    /// The same copy in two steps, through a buffer in which the rows are packed.
    pub fn through(&self, buffer: usize) -> [Self; 2] {
        let mut packed_stride = self.shape.row_bytes();
        let (mut packing, mut unpacking): (SmallVec<[Axis; 4]>, SmallVec<[Axis; 4]>) =
            Default::default();
        for &axis in self.shape.axes() {
            packing.push(Axis {
                destination_stride: packed_stride,
                ..axis
            });
            unpacking.push(Axis {
                source_stride: packed_stride,
                ..axis
            });
            packed_stride *= axis.count;
        }
        let shape = |axes| part_of_a_shape(self.shape.row_bytes(), axes);
        [
            Self {
                destination: buffer,
                source: self.source,
                shape: shape(&packing),
            },
            Self {
                destination: self.destination,
                source: buffer,
                shape: shape(&unpacking),
            },
        ]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::super::tests::{bytes_moved, rectangular_block};
    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded())]

        #[test]
        fn pieces_through_a_buffer_move_what_the_block_does((block, _) in rectangular_block(), max_bytes in 1..40usize) {
            const BUFFER: usize = 1 << 30;
            let pieces = Pieces::new(&block, max_bytes);
            let mut moved = Vec::new();
            for piece in (0..).map_while(|number| pieces.get(number)) {
                let [pack, unpack] = piece.through(BUFFER);
                let buffer: HashMap<_, _> = bytes_moved(&pack).into_iter().collect();
                prop_assert!(buffer.keys().all(|address| (BUFFER..BUFFER + max_bytes).contains(address)));
                moved.extend(bytes_moved(&unpack).into_iter().map(|(to, from)| (to, buffer[&from])));
            }
            prop_assert_eq!(moved, bytes_moved(&block));
        }
    }
}
