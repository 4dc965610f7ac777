//! What the checks know about each entry, and the check for host memory that goes while mapped.
//!
//! `free` asks here, from anywhere, also under the table's locks. So this is kept apart from the
//! table, and no other lock is taken under its own.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::contents::Unsent;
use super::digests::Digests;
use super::pointers::Unfollowable;
use crate::mapping::{Entry, label};
use crate::sys::site::Site;
use crate::tools::findings::{Kind, report};
use copresent_table::Range;

pub struct Watched {
    pub entry: Arc<Entry>,
    pub notes: Mutex<Notes>,
}

#[derive(Default)]
pub struct Notes {
    /// Reported as freed or dead, so the host side must not be read.
    pub is_gone: bool,
    pub digests: Digests,
    pub unsent: Option<Unsent>,
    /// The program has been seen to upload a block only after the next kernel.
    pub uploads_late: bool,
    /// That could reach it.
    pub kernels: u64,
    /// By the clock of `leaks`.
    pub created: u64,
    pub last_use: u64,
    pub last_kernel: u64,
    /// At exit.
    pub holds_results: bool,
    pub unfollowable: Option<Unfollowable>,
    pub was_downloaded: bool,
    /// Uploaded since its pointers were last looked at.
    pub has_new_contents: bool,
    /// Which explains a difference between the two sides.
    pub has_repointed_member: bool,
    /// A kernel has run while it had attached pointers, whose values we change ourselves.
    pub has_held_pointers: bool,
}

/// By last byte and entry: entries of different devices may overlap.
type ByEnd = BTreeMap<(usize, usize), Arc<Watched>>;

struct All {
    live: ByEnd,
    /// Apart, so that each later `free` of that memory need not pass them again.
    freed: ByEnd,
}

static WATCHED: RwLock<All> = RwLock::new(All {
    live: BTreeMap::new(),
    freed: BTreeMap::new(),
});

thread_local! {
    /// Set while this thread has the lock, under which the map itself frees memory.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

fn inside<R>(work: impl FnOnce() -> R) -> R {
    let was_inside = IS_INSIDE.replace(true);
    let result = work();
    IS_INSIDE.set(was_inside);
    result
}

fn key(entry: &Arc<Entry>) -> (usize, usize) {
    (entry.host.last(), Arc::as_ptr(entry) as usize)
}

pub fn add(entry: &Arc<Entry>) -> Arc<Watched> {
    let watched = Arc::new(Watched {
        entry: entry.clone(),
        notes: Mutex::new(Notes {
            created: super::leaks::now(),
            ..Notes::default()
        }),
    });
    inside(|| WATCHED.write().live.insert(key(entry), watched.clone()));
    watched
}

pub fn get(entry: &Arc<Entry>) -> Option<Arc<Watched>> {
    let key = &key(entry);
    inside(|| {
        let all = WATCHED.read();
        all.live.get(key).or_else(|| all.freed.get(key)).cloned()
    })
}

pub fn remove(entry: &Arc<Entry>) -> Option<Arc<Watched>> {
    let key = &key(entry);
    inside(|| {
        let mut all = WATCHED.write();
        all.live.remove(key).or_else(|| all.freed.remove(key))
    })
}

pub fn host_freed(freed: Range, caller: Site, is_realloc: bool) {
    if IS_INSIDE.get() {
        return;
    }
    inside(|| {
        let all = WATCHED.read();
        let ending_inside = all.live.range((freed.start(), 0)..(freed.end(), 0));
        let hits: Vec<_> = ending_inside.map(|(_, watched)| watched.clone()).collect();
        drop(all);
        for key in hits.iter().map(|watched| key(&watched.entry)) {
            let all = &mut *WATCHED.write();
            all.freed.extend(all.live.remove_entry(&key));
        }
        for Watched { entry, notes } in hits.iter().map(|watched| &**watched) {
            if !std::mem::replace(&mut notes.lock().is_gone, true) {
                let verb = if is_realloc { "reallocated" } else { "freed" };
                // A language's runtime may be freeing it on the program's behalf.
                let site = caller.outwards(|call| call.has_line() || call.is_in_program());
                report(Kind::Freed, site, || {
                    format!(
                        "host memory is {verb} at {site} while it is mapped\n  \
                         it holds {}, mapped by {}\n  \
                         try: unmap it first; a later array at this address would count as present",
                        label(entry.state().payload.title().as_deref(), entry.host),
                        entry.origin()
                    )
                });
            }
        }
    });
}
