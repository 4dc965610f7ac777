//! The variable that holds a range of host memory, by the debug information of the routines that
//! are running on this thread, and of the globals.

mod machine;
mod objects;
mod search;
mod types;

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

pub use copresent_formats::variable::Variable;
use copresent_table::Range;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use self::objects::Objects;
use self::search::Search;
use super::allowance::Allowance;
use super::site::Site;
use super::{tenants, unwind};

const MAX_FRAMES: usize = 64;
const MAX_REMEMBERED: usize = 1 << 16;
/// A forked child may find the lock taken for good.
const PATIENCE: Duration = Duration::from_secs(2);

static STEPS: Allowance = Allowance::starting_with(1 << 22);

#[derive(Default)]
struct Finder {
    objects: Objects,
    remembered: FxHashMap<(Site, usize, usize), Option<Arc<Variable>>>,
    /// The element of an array of structs that led to a site's last answer.
    cursors: FxHashMap<Site, usize>,
}

static FINDER: LazyLock<Mutex<Finder>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// A program that asks all the time gets earlier answers, or none.
    Thrifty,
    Full,
}

/// `site` is the construct that names the range.
pub fn find(range: Range, site: Site, effort: Effort) -> Option<Arc<Variable>> {
    let key = (site, range.start(), range.len());
    if effort == Effort::Thrifty && !STEPS.earn() {
        return lock_finder()?.remembered.get(&key)?.clone();
    }
    let frames = unwind::frames(MAX_FRAMES);
    let with_owner = |frame: unwind::Frame| Some((tenants::live_at(frame.address)?, frame));
    let frames: Vec<_> = frames.into_iter().filter_map(with_owner).collect();

    let finder = &mut *lock_finder()?;
    let cursor = finder.cursors.entry(site).or_default();
    let mut search = Search::new(range, *cursor);
    let found = search.run(&finder.objects.roots(&frames)).map(Arc::new);
    *cursor = search.cursor;
    // Unwinding a frame costs as much as many steps.
    STEPS.spend(search.steps + 32 * frames.len());
    if finder.remembered.len() == MAX_REMEMBERED {
        finder.remembered.clear();
    }
    finder.remembered.insert(key, found.clone());
    found
}

/// It polls, since a thread's first wait for a lock takes the loader's. The caller may have an entry
/// that `dlclose` waits for while it holds that.
fn lock_finder() -> Option<MutexGuard<'static, Finder>> {
    let start = Instant::now();
    loop {
        match FINDER.try_lock() {
            None if start.elapsed() < PATIENCE => std::thread::sleep(Duration::from_micros(50)),
            finder => return finder,
        }
    }
}
