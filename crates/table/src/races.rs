//! Every interleaving of the guards and the ordering, under loom.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use loom::cell::UnsafeCell;
use loom::thread::{JoinHandle, spawn};

use super::*;
use crate::sync::{AtomicBool, AtomicU32};
use crate::tests::{add, cached, entry, range, remove};

/// One entry, and what else a model shares.
struct Scene<T> {
    table: Table<()>,
    entry: Arc<Entry<()>>,
    shared: T,
}

fn scene<T>(shared: T) -> Arc<Scene<T>> {
    let table = Table::new();
    let entry = add(&table, range(0x100, 16), 0x1000);
    Arc::new(Scene {
        table,
        entry,
        shared,
    })
}

fn beside<T: 'static, R: 'static>(scene: &Arc<T>, work: fn(&T) -> R) -> JoinHandle<R> {
    let scene = scene.clone();
    spawn(move || work(&scene))
}

#[test]
fn loom_a_cache_never_answers_from_a_removed_entry() {
    loom::model(|| {
        let host = range(0x100, 16);
        let table = Arc::new(Table::new());
        let old = add(&table, host, 0x1000);
        let remapped = Arc::new(AtomicBool::new(false));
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

#[test]
fn loom_an_update_never_meets_the_next_owner_of_its_memory() {
    loom::model(|| {
        // loom fails the model if a write to the cell is not ordered with every other access.
        let scene = scene(UnsafeCell::new(()));
        let update = |scene: &Scene<UnsafeCell<()>>| {
            if let Some(_guard) = Use::of(scene.entry.clone()) {
                scene.shared.with(|_| ());
            }
        };
        let updaters = [beside(&scene, update), beside(&scene, update)];
        remove(&scene.table, &scene.entry);
        scene.shared.with_mut(|_| ());
        updaters
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
        assert!(Use::of(scene.entry.clone()).is_none());
    });
}

#[test]
fn loom_a_kernel_sees_its_attachment_whatever_another_detaches() {
    const SLOT: usize = 0x100;
    fn change_count(entry: &Entry<()>, by: i32) {
        let attachments = &mut entry.state().attachments;
        let mut attachment = attachments.get(SLOT).unwrap_or_default();
        attachment.count = attachment.count.checked_add_signed(by).unwrap();
        attachments.set(SLOT, attachment);
    }
    /// The flag is whether the device copy of the pointer leads to device memory.
    fn kernel(scene: &Scene<AtomicBool>) {
        let claim = scene.table.claim(&scene.entry).unwrap();
        scene.shared.store(true, Relaxed);
        change_count(&claim, 1);
        drop(claim);

        assert!(scene.shared.load(Relaxed));

        change_count(&scene.entry, -1);
        let claim = scene.table.claim(&scene.entry).unwrap();
        let count = claim.state().attachments.get(SLOT).unwrap().count;
        if count == 0 {
            scene.shared.store(false, Relaxed);
        }
    }
    loom::model(|| {
        let scene = scene(AtomicBool::new(false));
        let other = beside(&scene, kernel);
        kernel(&scene);
        other.join().unwrap();
        assert!(!scene.shared.load(Relaxed));
    });
}

#[test]
fn loom_guards_that_are_asked_for_in_opposite_orders_do_not_deadlock() {
    loom::model(|| {
        let table = Table::new();
        let pair = [0x100, 0x200].map(|host| add(&table, range(host, 16), host << 8));
        let scene = Arc::new((table, pair));
        let other = beside(&scene, |(table, pair)| {
            Guards::take_each(pair.iter().rev(), |entry| table.claim(entry))
                .iter()
                .count()
        });
        let uses = Guards::take_each(&scene.1, |entry| Use::of(entry.clone()));
        assert!(scene.1.iter().all(|entry| uses.on(entry).is_some()));
        drop(uses);
        assert_eq!(other.join().unwrap(), 2);
    });
}

#[test]
fn loom_exactly_one_of_a_kernel_and_an_exit_drops_the_last_reference() {
    /// Returns whether that was the last reference, and if so removes the entry.
    fn lower(scene: &Scene<()>, count: Count) -> bool {
        let mut state = scene.entry.settled().unwrap();
        state.counts.lower(count, false);
        let is_last = state.counts.is_zero();
        is_last
            .then(|| {
                scene
                    .table
                    .claim_settled(&scene.entry, state)
                    .remove(|_| ())
            })
            .is_some()
    }
    loom::model(|| {
        let scene = scene(());
        scene.entry.state().counts.raise(Count::Dynamic).unwrap();
        assert!(scene.entry.try_reference() && scene.entry.try_release());
        let kernel = beside(&scene, |scene| {
            scene.entry.try_reference()
                && !scene.entry.try_release()
                && lower(scene, Count::Structured)
        });
        let exit_was_last = lower(&scene, Count::Dynamic);
        assert_ne!(kernel.join().unwrap(), exit_was_last);
    });
}

/// Pending while its flag is set.
#[derive(Clone)]
struct Job(usize, Arc<AtomicU32>);

impl Job {
    fn on(stream: usize, is_pending: bool) -> Self {
        Self(stream, Arc::new(AtomicU32::new(is_pending.into())))
    }
}

impl Queued for Job {
    fn stream(&self) -> usize {
        self.0
    }

    fn serial(&self) -> u64 {
        0
    }

    fn is_known_pending(&self) -> bool {
        self.1.load(Acquire) != 0
    }

    fn is_pending(&self) -> bool {
        self.is_known_pending()
    }
}

fn has_work(hazards: &Hazards<Job>, device: Range) -> bool {
    let mut found = Marks::default();
    hazards.find(1, [(device, Effect::Write)], &mut found);
    found.drop_completed();
    !found.is_empty()
}

#[test]
fn loom_whoever_finds_an_entry_finds_its_upload() {
    loom::model(|| {
        let scene = Arc::new((Table::new(), Hazards::default()));
        let reader = beside(&scene, |(table, hazards)| {
            if let Found::Inside(entry) = table.find(range(0x100, 16))
                && entry.try_reference()
            {
                assert!(has_work(hazards, entry.device));
            }
        });
        let (table, hazards) = &*scene;
        let claim = table
            .insert(entry(range(0x100, 16), 0x1000), &mut [], false)
            .ok()
            .unwrap();
        claim.state().counts.raise(Count::Dynamic).unwrap();
        hazards.record(&Job::on(1, true), 1, [(claim.device, Effect::Write)]);
        claim.publish();
        reader.join().unwrap();
    });
}

#[test]
fn loom_a_sweep_loses_no_work_that_is_recorded_meanwhile() {
    loom::model(|| {
        let hazards = Arc::new(Hazards::default());
        let sweeper = beside(&hazards, |hazards| {
            hazards.record(&Job::on(1, false), 1, [(range(0x1000, 32), Effect::Write)]);
        });
        hazards.record(&Job::on(2, true), 1, [(range(0x1010, 32), Effect::Write)]);
        assert!(has_work(&hazards, range(0x1018, 1)));
        sweeper.join().unwrap();
        assert!(has_work(&hazards, range(0x1018, 1)) && !has_work(&hazards, range(0x1000, 16)));
    });
}
