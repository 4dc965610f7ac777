use proptest::prelude::*;

use super::*;

fn shape(text: &str, counts: &[i64]) -> Result<Shape> {
    let loops: Vec<_> = counts.iter().map(|&end| Loop { begin: 0, end }).collect();
    Schedule::parse(text)?.unwrap().shape(&loops, 1024)
}

fn sizes(text: &str, counts: &[i64]) -> [[u32; 3]; 2] {
    shape(text, counts)
        .map(|it| [it.blocks, it.threads])
        .unwrap()
}

#[test]
fn parallel_has_one_axis_of_gangs_and_kernels_has_three() {
    assert_eq!(sizes("g(2)w(4)v(64)", &[999]), [[2, 1, 1], [64, 4, 1]]);
    assert_eq!(
        sizes("g(19)/w(32)/v(32)", &[19, 999, 999]),
        [[19, 1, 1], [32, 32, 1]]
    );
    assert_eq!(
        sizes("g(19)/g(32)v(8)/v(32)", &[19, 999, 999]),
        [[32, 19, 1], [32, 8, 1]]
    );
    assert_eq!(
        sizes("v(64)/g(3)v(2)/g(5)", &[99, 99, 99]),
        [[3, 5, 1], [64, 2, 1]]
    );
    assert_eq!(
        sizes("kernels g(2)w(4)v(64)", &[999]),
        [[2, 1, 1], [64, 1, 1]]
    );
}

#[test]
fn open_sizes_follow_the_loops_within_cudas_limits() {
    assert_eq!(sizes("gv", &[1000]), [[4, 1, 1], [256, 1, 1]]);
    assert_eq!(sizes("gv/gv", &[1000, 3]), [[1, 16, 1], [4, 64, 1]]);
    assert_eq!(sizes("gv/gv/gv", &[999, 1, 1]), [[1, 1, 16], [1, 1, 64]]);
    assert_eq!(
        sizes("g/gv", &[1 << 40, 1 << 50])[0],
        [i32::MAX as u32, 65_535, 1]
    );
}

#[test]
fn case_blanks_and_whole_words_change_nothing() {
    let parse = |text| Schedule::parse(text).unwrap();
    assert_eq!(
        parse(" Parallel Gang (2) / WORKER vector( 8 )\r\n"),
        parse("g(2)/wv(8)")
    );
    assert_eq!(parse("AUTO  "), None);
}

#[test]
fn each_fault_is_named() {
    for (text, counts, cause) in [
        ("", &[1][..], "no letter"),
        ("g/\u{1b}é", &[1, 1], "none of g, w, v and s"),
        ("gg", &[1], "'g' twice"),
        ("g(0)", &[1], "'0' is not a size"),
        ("g(4", &[1], "not closed"),
        ("g/g/g/g", &[1], "more than 3 loops"),
        ("parallel g/gv", &[1, 1], "each once"),
        ("g/v", &[1], "for 2 loops, but the nest has 1"),
        ("w(33)v(32)", &[1], "1056 threads"),
        ("v(65)/v(1)/v(1)", &[1, 1, 1], "third axis"),
        ("g(65536)/g", &[1, 1], "can have 65535"),
        ("g", &[i64::MAX], "beyond 2^61"),
        (&" ".repeat(300), &[1], "at most 256 bytes"),
    ] {
        let message = shape(text, counts).err().unwrap().to_string();
        assert!(
            message.contains(cause) && !message.contains('\u{1b}'),
            "{message}"
        );
    }
}

#[test]
fn every_candidate_fits_a_kernel_and_reads_back() {
    for loops in 1..=MAX_LOOPS {
        for candidate in Schedule::candidates(loops) {
            assert!(shape(&candidate.to_string(), &[300; 3][..loops]).is_ok());
            assert_eq!(
                Schedule::parse(&candidate.to_string()).unwrap(),
                Some(candidate)
            );
        }
    }
}

proptest! {
    #[test]
    fn each_iteration_is_visited_once(
        nest in prop::collection::vec(
            (prop::array::uniform3(prop::option::of(0..4u32)), -5..5i64, 0..12i64), 1..=MAX_LOOPS),
    ) {
        let text = Schedule(nest.iter().map(|it| it.0).collect()).to_string();
        let loops: Vec<_> = nest.iter().map(|&(_, begin, count)| Loop { begin, end: begin + count }).collect();
        let shape = Schedule::parse(&text).unwrap().unwrap().shape(&loops, 1024).unwrap();
        let mut visits = Vec::new();
        shape.for_each_thread(|it| {
            let indices = |level: usize| {
                let offset: u32 = it.place.iter().zip(it.weights[level]).map(|(a, b)| a * b).sum();
                (it.begin[level] + i64::from(offset)..it.end[level]).step_by(it.stride[level] as usize)
            };
            for i in indices(0) {
                visits.extend(indices(1).flat_map(|j| indices(2).map(move |k| [i, j, k])));
            }
        });
        let total = visits.len();
        visits.sort_unstable();
        visits.dedup();
        let count = loops.iter().map(|it| it.count() as usize).product::<usize>();
        prop_assert_eq!((total, visits.len()), (count, count), "{}", text);
        prop_assert!(visits.iter().all(|it| it.iter().zip(&loops).all(|(&i, it)| i >= it.begin)));
    }
}
