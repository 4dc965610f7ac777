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

pub fn range(start: usize, bytes: usize) -> Range {
    Range::new(start, bytes).unwrap()
}

pub fn entry(host: Range, device: usize) -> Entry<()> {
    Entry::new(host, range(device, host.len()), Owner::Table, (), ())
}

pub fn add(table: &Table<()>, host: Range, device: usize) -> Arc<Entry<()>> {
    let claim = table
        .insert(entry(host, device), &mut [], false)
        .ok()
        .unwrap();
    let entry = Arc::clone(&claim);
    claim.publish();
    entry
}

pub fn remove(table: &Table<()>, entry: &Arc<Entry<()>>) {
    table.claim(entry).unwrap().remove(|_| ());
}

pub fn cached(cache: &mut Cache<()>, table: &Table<()>, range: Range) -> Option<usize> {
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
                    let device = new.device;
                    let aliased = model.iter().any(|old| old.device.overlaps(device));
                    match table.insert(new, &mut [], may_alias) {
                        Ok(claim) => {
                            prop_assert!(!host_taken && (may_alias || !aliased));
                            prop_assert_eq!(cached(&mut cache, &table, host), None);
                            model.push(Arc::clone(&claim));
                            claim.publish();
                        }
                        Err(Clash::Host) => prop_assert!(host_taken),
                        Err(Clash::Device(other)) => {
                            prop_assert!(!may_alias && other.device.overlaps(device));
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
            let target = std::num::NonZeroUsize::new(1);
            attachments.set(slot * 8, Attachment { target, ..Attachment::default() });
        }
        // A pointer whose target has gone is copied like any other data.
        attachments.set(12 * 8, Attachment::default());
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

#[test]
fn a_panic_ends_its_guards_and_takes_out_an_unpublished_entry() {
    let table = Table::new();
    let (claimed, used) = (
        add(&table, range(0x100, 16), 0x1000),
        add(&table, range(0x200, 16), 0x2000),
    );
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let _new = table.insert(entry(range(0x300, 16), 0x3000), &mut [], false);
        let _guards = (table.claim(&claimed), Use::of(used.clone()));
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(outcome.is_err());
    assert!(table.is_vacant(range(0x300, 16)));
    assert!(table.claim(&claimed).is_some() && table.claim(&used).is_some());
}
