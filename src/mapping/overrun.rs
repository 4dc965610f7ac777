//! gfortran passes a section of an update as one block: from its first element, as many whole
//! columns as it touches. For `u(n:n, :)` that block runs past the array's end.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use copresent_table::Range;
use parking_lot::Mutex;

use super::{Entry, Requester};
use crate::sys::site::Site;

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    match b {
        0 => a,
        _ => greatest_common_divisor(b, a % b),
    }
}

/// Whether the array and the block can both be whole columns, with less than one sticking out.
fn may_be_section(block: Range, array: Range) -> bool {
    array.start() < block.start()
        && block.len() <= array.len()
        && (block.end().checked_sub(array.end()))
            .is_some_and(|over| over < greatest_common_divisor(block.len(), array.len()))
}

impl Requester {
    /// The entry to which an update of `block` is cut, if it may be such a section.
    #[cold]
    pub(super) fn overrun_entry(&self, block: Range, hits: &[Arc<Entry>]) -> Option<Arc<Entry>> {
        static WARNED: LazyLock<Mutex<HashSet<Site>>> = LazyLock::new(Mutex::default);

        let site = self.origin.site;
        let entry = (hits.first())
            .filter(|entry| self.rules().overruns_sections && may_be_section(block, entry.host))?;
        if !WARNED.lock().contains(&site) {
            site.is_in_fortran().then_some(())?;
            WARNED.lock().insert(site);
            copresent_setup::say(format_args!(
                "warning: {} runs past the end of its array, as gfortran's update of a strided \
                 section does; all from its first element to the array's end is moved\n  \
                 try: build with `copresent fc`, which moves just the section",
                self.origin
            ));
        }
        Some(entry.clone())
    }
}

#[test]
fn only_less_than_a_column_may_stick_out() {
    let is_section = |start, bytes| {
        let array = Range::new(1000, 600).unwrap();
        may_be_section(Range::new(start, bytes).unwrap(), array)
    };
    assert!(is_section(1092, 600) && is_section(1408, 200));
    assert!(!is_section(1008, 608) && !is_section(1592, 16) && !is_section(992, 600));
}
