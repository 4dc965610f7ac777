//! Pins the program's own arrays, once they have been copied often enough to repay it.
//!
//! The driver keeps the pages that it has pinned, whatever then lies at their address. So a pin
//! ends with its entry, before its memory is freed or remapped, and before a `fork`.

use std::sync::Once;

use copresent_setup::{LoadedObject, find_in_objects, forks};
use copresent_table::Range;
use parking_lot::Mutex;

use super::context::Context;
use super::driver::cu;
use super::watched::{self, Watch};
use super::{Gpu, gate};
use crate::sys::loader::{Fact, file_name_starts};
use crate::sys::settings::settings;
use crate::sys::{host, pages};

/// The default limit is the machine's memory divided by this, since ranks share it.
const SHARE_OF_MEMORY: usize = 16;

struct Pin {
    range: Range,
    context: &'static Context,
    /// `forks()` in the process that made it.
    process: usize,
    _watch: Watch,
}

/// The driver is called under it, so that nobody frees memory whose pin is still going.
static PINS: Mutex<Vec<Pin>> = Mutex::new(Vec::new());

impl Drop for Pin {
    fn drop(&mut self) {
        if self.process == forks()
            && let Ok(_entered) = self.context.enter()
        {
            // SAFETY: the range is one that we have registered.
            drop(unsafe { cu!(self.context.driver, cuMemHostUnregister(self.range.start())) });
        }
    }
}

/// Such code would be refused a range that we have pinned, or a copy that runs out of one.
fn may_pin_memory(object: &LoadedObject) -> bool {
    // MPI and its transports pin buffers of their own, and take a user's that is pinned as it is.
    #[rustfmt::skip]
    const HARMLESS: &[&str] = &[
        "libcuda.", "libnvidia-", "libcopresent", "libgomp", "libomptarget", "libLLVM", "libmpi",
        "libopen-pal", "libmca_", "mca_", "libucm", "libuct", "libucp", "libfabric", "libpsm2",
    ];
    let mut constants = object
        .constants()
        .filter_map(|it| Range::between(it.start, it.end));
    let asks = |bytes: &[u8]| memchr::memmem::find(bytes, b"HostRegister").is_some();
    // Reading the constants of large libraries takes milliseconds.
    let may_reach_driver = |name: &[u8]| name.starts_with(b"cu") || name.starts_with(b"dl");
    !file_name_starts(object.path(), HARMLESS)
        && (object.references()).any(|it| may_reach_driver(it.name.to_bytes()))
        && constants.any(|range| host::with_bytes(range, asks))
}

fn default_limit() -> usize {
    static MAY_PIN: Fact = Fact::new();
    if MAY_PIN.get(|| find_in_objects(|object| may_pin_memory(&object).then_some(())).is_some()) {
        return 0;
    }
    pages::physical_bytes() / SHARE_OF_MEMORY
}

pub extern "C" fn unpin_all() {
    PINS.lock().clear();
}

impl Gpu {
    /// Does nothing if the range is pinned, cannot be, or would pass the limit.
    pub fn try_to_pin(&self, range: Range) {
        static FORKS: Once = Once::new();
        if !self
            .driver
            .facts(range.start())
            .is_ok_and(|it| !it.is_known())
        {
            return;
        }
        let limit = settings().ok().and_then(|settings| settings.pin_limit);
        let limit = limit.unwrap_or_else(default_limit);
        let (Ok(context), process) = (self.context(), forks()) else {
            return;
        };
        // SAFETY: the handler is a plain function in a library that is never unloaded.
        FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(unpin_all), None, None) });
        let mut pins = PINS.lock();
        let pinned: usize = pins.iter().map(|pin| pin.range.len()).sum();
        if pinned + range.len() <= limit
            && !gate::any_closed()
            && let Some(_watch) = Watch::new(range)
            && self.register(range).is_ok()
        {
            pins.push(Pin {
                range,
                context,
                process,
                _watch,
            });
        }
    }
}

fn unpin_if(range: Range, is_wanted: impl Fn(Range) -> bool) {
    if watched::overlaps(range) {
        let goes = |pin: &Pin| pin.range.intersection(range).is_some() && is_wanted(pin.range);
        PINS.lock().retain(|pin| !goes(pin));
    }
}

pub fn has_pin(range: Range) -> bool {
    watched::overlaps(range) && PINS.lock().iter().any(|pin| pin.range.contains(range))
}

/// Takes back each pin that overlaps the range.
#[inline]
pub fn unpin(range: Range) {
    unpin_if(range, |_| true);
}

/// The driver refuses a copy that runs out of a pinned range.
#[inline]
pub fn make_way_for_copy(range: Range) {
    unpin_if(range, |pinned| !pinned.contains(range));
}
