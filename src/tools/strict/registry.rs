//! The pairs by their addresses, and what is left of those whose results never came back.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use copresent_table::Owner;
use parking_lot::{Mutex, RwLock};

use super::pairs::{POISON, Pair, State, Story, bytes};
use super::shadow::{self, DEVICE_OLD, HOST, HOST_OLD, WATCHED};
use crate::mapping::{Entry, Origin};
use crate::sys::host::{is_mapped, is_on_stack};
use crate::sys::loader;

const MAX_GHOSTS: usize = 4096;

struct Pairs {
    by_device: BTreeMap<usize, Arc<Pair>>,
    /// With the device address, since each device may have one.
    by_host: BTreeMap<(usize, usize), Arc<Pair>>,
    /// Kernels use these without naming them.
    globals: Vec<Arc<Pair>>,
}

static PAIRS: RwLock<Pairs> = RwLock::new(Pairs {
    by_device: BTreeMap::new(),
    by_host: BTreeMap::new(),
    globals: Vec::new(),
});

/// The host's side of a pair that has gone. It matters for as long as its bytes are marked old.
pub struct Ghost {
    pub host: Range<usize>,
    pub story: Story,
    pub known: Vec<u8>,
}

static GHOSTS: Mutex<BTreeMap<usize, Arc<Ghost>>> = Mutex::new(BTreeMap::new());

fn insert(pair: Pair, is_global: bool) -> Arc<Pair> {
    let (pair, mut pairs) = (Arc::new(pair), PAIRS.write());
    let displaced = [
        pairs.by_device.insert(pair.device.start, pair.clone()),
        (pairs.by_host).insert((pair.host.start, pair.device.start), pair.clone()),
    ];
    pairs.globals.extend(is_global.then(|| pair.clone()));
    drop(pairs);
    drop(displaced);
    pair
}

/// For a global of GCC's, before the program's first statement.
pub fn declare(variable: Range<usize>) {
    if on_device(variable.start).is_none() {
        let pair = Pair::new(variable.clone(), variable.start);
        shadow::change(variable.clone(), HOST, 0);
        pair.uploaded(0..variable.len());
        insert(pair, true);
    }
}

pub fn created(entry: &Entry) {
    let host = entry.host.start()..entry.host.end();
    if entry.host == entry.device {
        shadow::change(host.clone(), HOST, 0);
        if let Some(global) = on_device(host.start).filter(|pair| pair.host == host) {
            global.name_after(entry);
        }
        return;
    }
    let pair = Pair::new(host.clone(), entry.device.start());
    pair.name_after(entry);
    shadow::change(pair.device.clone(), HOST, 0);
    if entry.owner == Owner::Image {
        compare_with_image(&pair);
    } else if !is_on_stack(host.start) && loader::segment_at(host.start).is_none() {
        shadow::change(host.clone(), 0, HOST);
    }
    inherit_from_ghost(&pair);
    pair.state.lock().is_exposed = !matches!(entry.owner, Owner::Table | Owner::Image);
    insert(pair, entry.owner == Owner::Image);
}

/// The host may have changed a global before its image was loaded.
fn compare_with_image(pair: &Pair) {
    let (host, device) = (bytes(pair.host.clone()), bytes(pair.device.clone()));
    pair.state.lock().known.copy_from_slice(device);
    shadow::change(pair.host.clone(), 0, WATCHED);
    shadow::change(pair.device.clone(), 0, WATCHED);
    let is_pointer = |word: &[u8]| {
        word.try_into()
            .is_ok_and(|it| is_mapped(usize::from_ne_bytes(it)))
    };
    for (i, (ours, theirs)) in host.chunks(8).zip(device.chunks(8)).enumerate() {
        let offsets = 8 * i..8 * i + ours.len();
        if ours != theirs {
            let old = if is_pointer(theirs) { 0 } else { DEVICE_OLD };
            shadow::change(
                pair.host.start + offsets.start..pair.host.start + offsets.end,
                WATCHED,
                0,
            );
            shadow::change(pair.on_device(&offsets), 0, old);
        }
    }
}

/// Results that were lost before stay lost until the host, or a download, replaces them.
fn inherit_from_ghost(pair: &Pair) {
    let old = shadow::first_with(pair.host.clone(), HOST_OLD);
    let Some(ghost) = old.and_then(ghost_at) else {
        return;
    };
    let (start, end) = (
        ghost.host.start.max(pair.host.start),
        ghost.host.end.min(pair.host.end),
    );
    let mut state = pair.state.lock();
    state.known[start - pair.host.start..end - pair.host.start]
        .copy_from_slice(&ghost.known[start - ghost.host.start..end - ghost.host.start]);
    (state.story.writer, state.story.removed_by) = (ghost.story.writer, ghost.story.removed_by);
}

pub fn removed(entry: &Entry, by: Origin) {
    if entry.host != entry.device
        && let Some(pair) = of(entry)
    {
        pair.state.lock().story.removed_by = Some(by);
        remove(&pair);
    }
}

fn remove(pair: &Arc<Pair>) {
    let mut pairs = PAIRS.write();
    pairs.by_device.remove(&pair.device.start);
    pairs.by_host.remove(&(pair.host.start, pair.device.start));
    pairs.globals.retain(|other| !Arc::ptr_eq(other, pair));
}

/// For the memory of a library that is about to be unloaded.
pub fn unloading(memory: Range<usize>) {
    let is_inside = |pair: &&Arc<Pair>| memory.contains(&pair.device.start);
    globals().iter().filter(is_inside).for_each(remove);
    shadow::forget(memory);
}

pub fn of(entry: &Entry) -> Option<Arc<Pair>> {
    let key = (entry.host.start(), entry.device.start());
    PAIRS.read().by_host.get(&key).cloned()
}

pub fn globals() -> Vec<Arc<Pair>> {
    PAIRS.read().globals.clone()
}

pub fn all() -> Vec<Arc<Pair>> {
    PAIRS.read().by_device.values().cloned().collect()
}

pub fn on_device(address: usize) -> Option<Arc<Pair>> {
    let pairs = PAIRS.read();
    let (_, pair) = pairs.by_device.range(..=address).next_back()?;
    pair.device.contains(&address).then(|| pair.clone())
}

/// The pair whose device copy lies nearest to an address outside all.
pub fn near_device(address: usize) -> Option<Arc<Pair>> {
    let pairs = PAIRS.read();
    let below = pairs.by_device.range(..=address).next_back();
    let neighbours = below
        .into_iter()
        .chain(pairs.by_device.range(address..).next());
    let distance = |it: &&Arc<Pair>| {
        it.device
            .start
            .abs_diff(address)
            .min(it.device.end.abs_diff(address))
    };
    neighbours
        .map(|(_, pair)| pair)
        .min_by_key(distance)
        .cloned()
}

/// One for each device that has the address.
pub fn on_host(address: usize) -> Vec<Arc<Pair>> {
    let pairs = PAIRS.read();
    let below = pairs.by_host.range(..=(address, usize::MAX)).rev();
    let near = below
        .take(copresent_setup::CPU_DEVICES)
        .map(|(_, pair)| pair);
    near.filter(|it| it.host.contains(&address))
        .cloned()
        .collect()
}

pub fn ghost_at(address: usize) -> Option<Arc<Ghost>> {
    let ghosts = GHOSTS.lock();
    let mut below = ghosts
        .range(..=address)
        .rev()
        .take(8)
        .map(|(_, ghost)| ghost);
    below.find(|ghost| ghost.host.contains(&address)).cloned()
}

/// While the pair's device memory is still there.
pub fn keep_lost_results(pair: &Pair, state: State) {
    let Some(first) = shadow::first_with(pair.host.clone(), HOST_OLD) else {
        GHOSTS.lock().remove(&pair.host.start);
        return;
    };
    // A kernel that has written what the host has already has lost nothing.
    for run in shadow::runs(first..pair.host.end, HOST_OLD, HOST_OLD) {
        let offsets = run.start - pair.host.start..run.end - pair.host.start;
        let words =
            (state.known[offsets.clone()].chunks(8)).zip(bytes(pair.on_device(&offsets)).chunks(8));
        let is_same = |(old, new): (&[u8], &[u8])| old == new && old[0] != POISON;
        let mut same = words.map(is_same).chain([false]).enumerate();
        while let Some((from, _)) = same.find(|it| it.1) {
            let to = same.find(|it| !it.1).map_or(from, |it| it.0);
            shadow::change(
                run.start + 8 * from..run.end.min(run.start + 8 * to),
                HOST_OLD,
                0,
            );
        }
    }
    let ghost = Ghost {
        host: pair.host.clone(),
        story: state.story,
        known: state.known,
    };
    let mut ghosts = GHOSTS.lock();
    // Those of arrays that have been freed or overwritten would otherwise add up.
    let is_due = ghosts.len() < 8 || ghosts.len().is_power_of_two() || ghost.known.len() > 1 << 20;
    if is_due {
        ghosts.retain(|_, it| shadow::first_with(it.host.clone(), HOST_OLD).is_some());
    }
    if ghosts.len() == MAX_GHOSTS {
        ghosts.pop_first();
    }
    ghosts.insert(ghost.host.start, Arc::new(ghost));
}
