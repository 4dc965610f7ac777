use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::*;

use super::*;
use crate::tests::range;

#[derive(Default)]
pub struct Clock {
    /// Work with a lower serial has ended.
    ended: AtomicUsize,
    /// Every question that is asked of any work.
    questions: AtomicUsize,
}

#[derive(Clone, Default)]
pub struct Job {
    stream: usize,
    serial: u64,
    clock: Arc<Clock>,
}

impl Queued for Job {
    fn stream(&self) -> usize {
        self.clock.questions.fetch_add(1, Relaxed);
        self.stream
    }

    fn serial(&self) -> u64 {
        self.serial
    }

    fn is_known_pending(&self) -> bool {
        self.clock.questions.fetch_add(1, Relaxed);
        self.serial as usize >= self.clock.ended.load(Relaxed)
    }

    fn is_pending(&self) -> bool {
        self.is_known_pending()
    }
}

fn job(clock: &Arc<Clock>, stream: usize, serial: usize) -> Job {
    Job {
        stream,
        serial: serial as u64,
        clock: clock.clone(),
    }
}

/// The latest pending work of each stream that an access must follow.
fn followed(
    hazards: &Hazards<Job>,
    queuers: u32,
    range: Range,
    effect: Effect,
) -> [Option<u64>; 3] {
    let mut found = Marks::default();
    hazards.find(queuers, [(range, effect.conflicts_from())], &mut found);
    found.drop_completed();
    let on = |stream| found.iter().filter(move |mark| mark.work.stream == stream);
    [0, 1, 2].map(|stream| on(stream).map(|mark| mark.work.serial).max())
}

proptest! {
    #![proptest_config(crate::tests::seeded())]

    #[test]
    fn an_access_follows_exactly_the_work_that_it_conflicts_with(
        steps in prop::collection::vec((1..48usize, 1..16usize, 0..3usize, 1..3u32, any::<bool>(), 0..8), 1..200)
    ) {
        let (hazards, clock) = (Hazards::default(), Arc::new(Clock::default()));
        let mut log: Vec<(Range, usize, u32, Effect)> = Vec::new();
        for (start, bytes, stream, queuer, writes, luck) in steps {
            let (range, effect) = (range(start, bytes), if writes { Effect::Write } else { Effect::Read });
            let conflicts = |stream, serial: &usize| {
                let earlier = log[*serial];
                earlier.0.overlaps(range) && earlier.1 == stream && earlier.2 != queuer
                    && (writes || earlier.3 == Effect::Write)
            };
            let pending = clock.ended.load(Relaxed)..log.len();
            let expected = [0, 1, 2].map(|stream| {
                pending.clone().rfind(|serial| conflicts(stream, serial)).map(|serial| serial as u64)
            });
            prop_assert_eq!(followed(&hazards, !queuer, range, effect), expected);
            hazards.record(&job(&clock, stream, log.len()), queuer, [(range, effect)]);
            log.push((range, stream, queuer, effect));
            if luck == 0 {
                clock.ended.store(log.len().saturating_sub(bytes).max(pending.start), Relaxed);
            }
        }
    }
}

#[test]
fn work_over_many_pieces_keeps_what_they_held() {
    let (hazards, clock) = (Hazards::default(), Arc::new(Clock::default()));
    for row in 1..=2 * MAX_PIECES {
        hazards.record(
            &job(&clock, 0, row),
            1,
            [(range(row * 16, 8), Effect::Write)],
        );
    }
    hazards.record(&job(&clock, 1, 999), 1, [(range(20, 4000), Effect::Read)]);
    let last_row = Some(2 * MAX_PIECES as u64);
    assert_eq!(
        followed(&hazards, 1, range(16, 1), Effect::Write),
        [Some(1), None, None]
    );
    assert_eq!(
        followed(&hazards, 1, range(32 * MAX_PIECES, 1), Effect::Write),
        [last_row, Some(999), None]
    );
}

#[test]
fn a_held_queue_costs_each_row_the_same() {
    let questions_per_row = |rows: usize| {
        let (hazards, clock) = (Hazards::default(), Arc::new(Clock::default()));
        for row in 1..=rows {
            hazards.record(
                &job(&clock, 0, row),
                1,
                [(range(row * 16, 8), Effect::Write)],
            );
        }
        for kernel in 1..=rows {
            let all = range(16, rows * 16);
            hazards.record(&job(&clock, 1, rows + kernel), 1, [(all, Effect::Write)]);
        }
        clock.questions.load(Relaxed) / rows
    };
    assert!(questions_per_row(16_000) <= 2 * questions_per_row(1000));
}

#[test]
fn ended_work_is_forgotten_until_a_search_is_one_load_again() {
    let (hazards, clock) = (Hazards::default(), Arc::new(Clock::default()));
    for row in 1..10_000 {
        hazards.record(
            &job(&clock, row, row),
            1,
            [(range(row * 16, 8), Effect::Write)],
        );
        clock.ended.store(row + 1, Relaxed);
        assert!(Arc::strong_count(&clock) < 4 * SWEEP_PERIOD);
    }
    for _ in 0..2 * SWEEP_PERIOD {
        followed(&hazards, 1, range(1, 1), Effect::Read);
    }
    assert!(!hazards.may_have_work_of(u32::MAX));
    assert_eq!(Arc::strong_count(&clock), 1);
}
