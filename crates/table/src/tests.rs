use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

impl Payload for () {
    type Origin = ();
}

/// Every run draws the same cases, unless `PROPTEST_RNG_SEED` says otherwise.
pub fn seeded() -> Config {
    let mut config = Config::default();
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0x00c0_97e5);
    }
    config.failure_persistence = None;
    config
}

fn range(start: usize, bytes: usize) -> Range {
    Range::new(start, bytes).unwrap()
}

fn entry(host: Range, device: usize) -> Arc<Entry<()>> {
    Arc::new(Entry::new(
        host,
        range(device, host.len()),
        Owner::Caller,
        (),
        (),
    ))
}

fn add(table: &Table<()>, host: Range, device: usize) -> Arc<Entry<()>> {
    let entry = entry(host, device);
    assert!(table.insert(&entry, &[], false).is_ok());
    entry.publish();
    entry
}

fn remove(table: &Table<()>, entry: &Arc<Entry<()>>) {
    entry.settled().unwrap().claim();
    table.remove(entry);
}

fn cached(cache: &mut Cache<()>, table: &Table<()>, range: Range) -> Option<usize> {
    cache.find(table, range, |entry| entry.device_address(range.start()))
}

#[derive(Clone, Debug)]
enum Step {
    Insert {
        host: Range,
        device: usize,
        may_alias: bool,
    },
    Remove(prop::sample::Index),
    Look(Range),
}

fn step() -> impl Strategy<Value = Step> {
    let span = || (1..600usize, 1..16usize).prop_map(|(start, bytes)| range(start, bytes));
    prop_oneof![
        3 => (span(), 1..2000usize, any::<bool>())
            .prop_map(|(host, device, may_alias)| Step::Insert { host, device, may_alias }),
        1 => any::<prop::sample::Index>().prop_map(Step::Remove),
        12 => span().prop_map(Step::Look),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    /// The model is an unsorted list, searched in full each time.
    #[test]
    fn table_and_cache_agree_with_a_list(steps in prop::collection::vec(step(), 1..1500)) {
        let (table, mut cache) = (Table::new(), Cache::new());
        let mut model: Vec<Arc<Entry<()>>> = Vec::new();
        for step in steps {
            match step {
                Step::Insert { host, device, may_alias } => {
                    let new = entry(host, device);
                    let host_taken = model.iter().any(|old| old.host.overlaps(host));
                    let aliased = model.iter().any(|old| old.device.overlaps(new.device));
                    match table.insert(&new, &[], may_alias) {
                        Ok(()) => {
                            prop_assert!(!host_taken && (may_alias || !aliased));
                            prop_assert_eq!(cached(&mut cache, &table, host), None);
                            new.publish();
                            model.push(new);
                        }
                        Err(Clash::Host) => prop_assert!(host_taken),
                        Err(Clash::Device(other)) => {
                            prop_assert!(!may_alias && other.device.overlaps(new.device));
                        }
                    }
                }
                Step::Remove(_) if model.is_empty() => {}
                Step::Remove(index) => remove(&table, &model.swap_remove(index.index(model.len()))),
                Step::Look(range) => look(&table, &mut cache, &model, range)?,
            }
            prop_assert_eq!(table.len(), model.len());
        }
    }

    #[test]
    fn gaps_are_all_but_the_attached_bytes(
        slots in prop::collection::btree_set(1..12usize, 0..6),
        start in 1..100usize,
        bytes in 1..100usize,
    ) {
        let mut attachments = Attachments::default();
        for slot in &slots {
            attachments.get_or_insert(slot * 8);
        }
        let gaps = attachments.gaps(range(start, bytes));
        let copied: Vec<_> = gaps.iter().flat_map(|gap| gap.start()..gap.end()).collect();
        let expected: Vec<_> = (start..start + bytes).filter(|byte| !slots.contains(&(byte / 8))).collect();
        prop_assert_eq!(copied, expected);
    }
}

fn look(
    table: &Table<()>,
    cache: &mut Cache<()>,
    model: &[Arc<Entry<()>>],
    range: Range,
) -> Result<(), TestCaseError> {
    let mut hits: Vec<_> = model.iter().map(|entry| entry.host).collect();
    hits.retain(|host| host.overlaps(range));
    hits.sort_by_key(|host| host.start());
    let container = model.iter().find(|entry| entry.host.contains(range));
    match table.find(range) {
        Found::Inside(entry) => prop_assert_eq!(Some(entry.host), container.map(|e| e.host)),
        Found::Partial(entries) => {
            prop_assert!(container.is_none());
            prop_assert_eq!(entries.iter().map(|e| e.host).collect::<Vec<_>>(), hits);
        }
        Found::Absent => prop_assert!(hits.is_empty()),
    }
    let expected = container.map(|entry| entry.device_address(range.start()));
    prop_assert_eq!(cached(cache, table, range), expected);
    let on_device = model.iter().any(|entry| entry.device.overlaps(range));
    let found = table.on_device(range);
    prop_assert_eq!(
        found.map(|entry| entry.device.overlaps(range)),
        on_device.then_some(true)
    );
    Ok(())
}

#[test]
fn a_loop_over_eight_arrays_becomes_hot() {
    let (table, mut cache) = (Table::new(), Cache::new());
    let hosts: Vec<_> = (1..=200).map(|i| range(i * 64, 64)).collect();
    for &host in &hosts {
        add(&table, host, host.start() << 8);
    }
    for &host in hosts.iter().chain(hosts[..8].iter().cycle().take(2000)) {
        assert_eq!(cached(&mut cache, &table, host), Some(host.start() << 8));
    }
    assert!(
        hosts[..8]
            .iter()
            .all(|&host| cache.find_hot(host.start(), host.len()).is_some())
    );
}

#[cfg(loom)]
#[test]
fn loom_a_cache_never_answers_from_a_removed_entry() {
    use std::sync::atomic::Ordering::{Acquire, Release};

    loom::model(|| {
        let host = range(0x100, 16);
        let table = Arc::new(Table::new());
        let old = add(&table, host, 0x1000);
        let remapped = Arc::new(crate::sync::AtomicBool::new(false));
        let writer = loom::thread::spawn({
            let (table, remapped) = (table.clone(), remapped.clone());
            move || {
                remove(&table, &old);
                add(&table, host, 0x2000);
                remapped.store(true, Release);
            }
        });
        let mut cache = Cache::new();
        for _ in 0..2 {
            let seen = remapped.load(Acquire);
            let answer = cached(&mut cache, &table, host);
            assert!(
                !seen || answer == Some(0x2000),
                "{answer:?} after the remapping"
            );
        }
        writer.join().unwrap();
        assert_eq!(cached(&mut cache, &table, host), Some(0x2000));
    });
}

#[cfg(loom)]
#[test]
fn loom_a_waiter_wakes_when_a_claim_ends() {
    loom::model(|| {
        let entry = entry(range(0x100, 16), 0x1000);
        let waiter = loom::thread::spawn({
            let entry = entry.clone();
            move || entry.settled().unwrap().counts.get(Count::Dynamic)
        });
        entry.state().counts.raise(Count::Dynamic).unwrap();
        entry.publish();
        assert_eq!(waiter.join().unwrap(), 1);
    });
}

#[cfg(loom)]
#[test]
fn loom_exactly_one_of_a_kernel_and_an_exit_drops_the_last_reference() {
    /// Returns whether that was the last reference, and if so claims the entry.
    fn lower(entry: &Entry<()>, count: Count) -> bool {
        let mut state = entry.settled().unwrap();
        state.counts.lower(count, false);
        state.counts.is_zero().then(|| state.claim()).is_some()
    }

    loom::model(|| {
        let host = range(0x100, 16);
        let entry = Arc::new(Entry::new(host, range(0x1000, 16), Owner::Table, (), ()));
        entry.state().counts.raise(Count::Dynamic).unwrap();
        entry.publish();
        assert!(entry.try_reference() && entry.try_release());
        let kernel = loom::thread::spawn({
            let entry = entry.clone();
            move || {
                entry.try_reference() && !entry.try_release() && lower(&entry, Count::Structured)
            }
        });
        let exit_was_last = lower(&entry, Count::Dynamic);
        if exit_was_last {
            entry.bury();
        }
        assert_ne!(kernel.join().unwrap(), exit_was_last);
    });
}
