//! Each thread's recent kernels on present data. A time loop passes the same lists again and again,
//! and then needs neither decoding nor lookups.

use std::cell::Cell;

use crate::device::Stream;
use crate::interpose::gcc::arrays::{Columns, OwnedMap};
use crate::interpose::gcc::kernel::LaunchList;
use crate::mapping::Origin;
use crate::mapping::{DeviceTable, MapList, Mapped, PointerClause, Requester};
use crate::sys::host;
use copresent_table::Range;

const SLOT_BITS: u32 = 7;

pub struct Plan {
    env: &'static DeviceTable,
    origin: Origin,
    /// The private descriptors were uploaded in this stream's order.
    stream: Option<Stream>,
    given: OwnedMap,
    /// What the list's descriptors and pointers held.
    pointers: Vec<(Range, Vec<u8>)>,
    pub list: MapList,
    pub mapped: Mapped,
    pub launch_list: LaunchList,
    slot: usize,
}

thread_local! {
    static PLANS: [Cell<Option<Box<Plan>>>; 1 << SLOT_BITS] = const { [const { Cell::new(None) }; 1 << SLOT_BITS] };
}

/// One routine is often called for several arrays, so the addresses count too.
#[inline]
fn slot_of(by: &Requester, given: Columns) -> usize {
    const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
    let sum = (given.addresses.iter()).fold(by.origin.site.0, |sum, address| {
        sum.rotate_left(5) ^ address
    });
    ((sum as u64).wrapping_mul(SCATTER) >> (u64::BITS - SLOT_BITS)) as usize
}

impl Plan {
    pub fn new(
        by: &Requester,
        given: Columns,
        list: MapList,
        mapped: Mapped,
        launch_list: LaunchList,
    ) -> Box<Self> {
        let contents = |link: &PointerClause| {
            (
                link.extent(),
                host::with_bytes(link.extent(), <[u8]>::to_vec),
            )
        };
        Box::new(Self {
            env: by.env,
            origin: by.origin,
            stream: by.stream,
            given: given.into(),
            pointers: list.links.iter().map(contents).collect(),
            list,
            mapped,
            launch_list,
            slot: slot_of(by, given),
        })
    }

    /// The plan for this very list. It is taken out, since a kernel may launch another.
    #[inline]
    pub fn take(by: &Requester, given: Columns) -> Option<Box<Self>> {
        let plan = PLANS
            .try_with(|plans| plans[slot_of(by, given)].take())
            .ok()??;
        let is_unchanged =
            |(range, before): &(Range, Vec<u8>)| host::with_bytes(*range, |now| now == before);
        let fits = std::ptr::eq(plan.env, by.env)
            && (plan.origin, plan.stream) == (by.origin, by.stream)
            && plan.given.columns() == given
            && plan.pointers.iter().all(is_unchanged);
        fits.then_some(plan)
    }

    #[inline]
    pub fn keep(self: Box<Self>) {
        // A thread that is ending keeps nothing.
        _ = PLANS.try_with(|plans| plans[self.slot].set(Some(self)));
    }
}
