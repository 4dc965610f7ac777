//! Each thread's recent kernels on present data. A time loop passes the same lists again and again,
//! and then needs neither decoding nor lookups.

use std::cell::Cell;

use super::gnu_arrays::{Columns, OwnedMap};
use crate::ops::{Environment, MapList, Mapped, Operation};
use crate::origin::Origin;

const SLOT_BITS: u32 = 7;

pub struct Plan {
    env: &'static Environment,
    origin: Origin,
    given: OwnedMap,
    pub list: MapList,
    pub mapped: Mapped,
    pub rewritten: OwnedMap,
    slot: usize,
}

thread_local! {
    static PLANS: [Cell<Option<Box<Plan>>>; 1 << SLOT_BITS] = const { [const { Cell::new(None) }; 1 << SLOT_BITS] };
}

/// One routine is often called for several arrays, so the addresses count too.
#[inline]
fn slot_of(op: &Operation, given: Columns) -> usize {
    const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
    let sum = (given.addresses.iter()).fold(op.origin.site.0, |sum, address| {
        sum.rotate_left(5) ^ address
    });
    ((sum as u64).wrapping_mul(SCATTER) >> (u64::BITS - SLOT_BITS)) as usize
}

impl Plan {
    pub fn new(
        op: &Operation,
        given: Columns,
        list: MapList,
        mapped: Mapped,
        rewritten: OwnedMap,
    ) -> Box<Self> {
        Box::new(Self {
            env: op.env,
            origin: op.origin,
            given: given.into(),
            list,
            mapped,
            rewritten,
            slot: slot_of(op, given),
        })
    }

    /// The plan for this very list. It is taken out, since a kernel may launch another.
    #[inline]
    pub fn take(op: &Operation, given: Columns) -> Option<Box<Self>> {
        let plan = PLANS
            .try_with(|plans| plans[slot_of(op, given)].take())
            .ok()??;
        (std::ptr::eq(plan.env, op.env)
            && plan.origin == op.origin
            && plan.given.columns() == given)
            .then_some(plan)
    }

    #[inline]
    pub fn keep(self: Box<Self>) {
        // A thread that is ending keeps nothing.
        _ = PLANS.try_with(|plans| plans[self.slot].set(Some(self)));
    }
}
