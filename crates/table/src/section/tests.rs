use proptest::prelude::*;

use super::*;

const ARRAY: usize = 0x1000;

/// Each element's index in its array, in C order, found the slow way.
fn indices(volume: &[usize], offsets: &[usize], dimensions: &[usize]) -> Vec<usize> {
    (0..volume.len()).fold(vec![0], |outer, d| {
        let row =
            |index: usize| (0..volume[d]).map(move |i| index * dimensions[d] + offsets[d] + i);
        outer.into_iter().flat_map(row).collect()
    })
}

/// A block of bytes of rank 1 to 5, and the destination and source address of each.
pub fn rectangular_block() -> impl Strategy<Value = (StridedCopy, Vec<(usize, usize)>)> {
    // For each dimension: the count, and on each side the elements before and after the block.
    prop::collection::vec([1..4usize, 0..2, 0..2, 0..2, 0..2], 1..6).prop_map(|axes| {
        let column = |of: fn(&[usize; 5]) -> usize| axes.iter().map(of).collect::<Vec<_>>();
        let volume = column(|a| a[0]);
        let (to, to_size) = (column(|a| a[1]), column(|a| a[0] + a[1] + a[2]));
        let (from, from_size) = (column(|a| a[3]), column(|a| a[0] + a[3] + a[4]));
        let place = |offsets, dimensions| Placement {
            array: ARRAY,
            offsets,
            dimensions,
        };
        let block =
            StridedCopy::rectangular(1, &volume, place(&to, &to_size), place(&from, &from_size));
        let pairs = indices(&volume, &to, &to_size)
            .into_iter()
            .zip(indices(&volume, &from, &from_size));
        (
            block.unwrap().unwrap(),
            pairs.map(|(to, from)| (ARRAY + to, ARRAY + from)).collect(),
        )
    })
}

pub fn bytes_moved(block: &StridedCopy) -> Vec<(usize, usize)> {
    let mut moved = Vec::new();
    let row = |to, from| {
        let (to, from) = (block.destination + to, block.source + from);
        moved.extend((0..block.shape.row_bytes()).map(|i| (to + i, from + i)));
        Ok::<_, Invalid>(())
    };
    block.shape.for_each_offset(0, row).unwrap();
    moved
}

proptest! {
    #![proptest_config(crate::tests::seeded())]

    #[test]
    fn rows_cover_the_block((block, expected) in rectangular_block()) {
        prop_assert_eq!(block.shape.bytes(), expected.len());
        prop_assert_eq!(bytes_moved(&block), expected);
    }
}

#[test]
fn whole_planes_merge_into_one_axis() {
    let axes = [
        Axis::alike(64, 8),
        Axis::alike(256, 2048),
        Axis::alike(256, 2048 * 256),
    ];
    let shape = Shape::new(8, &axes).unwrap().unwrap();
    assert_eq!(shape.row_bytes(), 512);
    assert_eq!(shape.axes(), [Axis::alike(256 * 256, 2048)]);
}

#[test]
fn a_block_that_leaves_its_array_is_refused() {
    let place = Placement {
        array: ARRAY,
        offsets: &[0, 3],
        dimensions: &[4, 4],
    };
    let error = StridedCopy::rectangular(8, &[2, 2], place, place).unwrap_err();
    assert!(matches!(error, Invalid::OutOfBounds { .. }));
    assert!(error.to_string().contains("dimension 1 has 4 elements"));
}
