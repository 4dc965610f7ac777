//! OpenACC's profiling interface. An event can have any number of callbacks, so ours are in no
//! other tool's way.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_abi::markers;
use copresent_setup::find_in_objects;
use copresent_table::Range;

use crate::interpose::or_exit;
use crate::mapping::learning;
use crate::runtime::bridged::{self, Allocation, Family};
use crate::runtime::callback;

const CREATE_EVENT: c_int = 6;
const DELETE_EVENT: c_int = 7;
/// Of enter data, update and compute constructs.
const START_EVENTS: [c_int; 3] = [10, 14, 16];
const ACC_REG: c_int = 0;

/// The start of `acc_prof_info`.
#[repr(C)]
pub struct ProfilingInfo {
    event: c_int,
    valid_bytes: c_int,
    version: c_int,
    device_type: c_int,
    device_number: c_int,
}

/// `acc_data_event_info`.
#[repr(C)]
pub struct DataEvent {
    event: c_int,
    valid_bytes: c_int,
    parent_construct: c_int,
    implicit: c_int,
    tool_info: usize,
    variable_name: usize,
    bytes: usize,
    host: usize,
    device: usize,
}

type Callback = unsafe extern "C" fn(*const ProfilingInfo, *const DataEvent, usize);
type Register = unsafe extern "C" fn(c_int, Callback, c_int);

static IS_SUBSCRIBED: AtomicBool = AtomicBool::new(false);

fn subscribe(register: Register) {
    if IS_SUBSCRIBED.swap(true, Ordering::Relaxed) {
        return;
    }
    // SAFETY: the specification gives the routine and the callbacks these types.
    unsafe {
        register(CREATE_EVENT, on_data_event, ACC_REG);
        register(DELETE_EVENT, on_data_event, ACC_REG);
        for event in START_EVENTS {
            register(event, on_start, ACC_REG);
        }
    }
}

/// A runtime that calls another library's `acc_register_library` may never call ours.
pub(super) fn subscribe_directly() {
    static HAS_TRIED: AtomicBool = AtomicBool::new(false);
    let register = bridged::bridge(Family::OpenAcc)
        .filter(|_| !HAS_TRIED.swap(true, Ordering::Relaxed))
        .and_then(|bridge| bridge.library()?.address(c"acc_prof_register"));
    if let Some(register) = register.filter(|&register| !is_libgomps(register)) {
        // SAFETY: this is the routine's type.
        subscribe(unsafe { std::mem::transmute::<usize, Register>(register) });
    }
}

fn is_libgomps(routine: usize) -> bool {
    find_in_objects(|object| {
        let holds = object.segments().any(|segment| segment.contains(&routine));
        holds.then(|| object.definition(markers::LIBGOMP.0))
    })
    .is_some_and(|marker| marker.is_some())
}

/// Returns whether the definition that ours hides is a tool's. libgomp's only ends the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_acc_register_library(
    register: Register,
    hidden: usize,
) -> bool {
    bridged::look_for_vendors();
    if bridged::bridge(Family::OpenAcc).is_some() && !is_libgomps(register as usize) {
        subscribe(register);
    }
    hidden != 0 && !is_libgomps(hidden)
}

unsafe extern "C" fn on_data_event(info: *const ProfilingInfo, data: *const DataEvent, _: usize) {
    // Our own loans are reported too.
    let Some(bridge) = bridged::bridge(Family::OpenAcc).filter(|_| callback::callee().is_none())
    else {
        return;
    };
    // SAFETY: the runtime passes both records, and the second says how much of it there is.
    let (info, data) = unsafe {
        if ((*data).valid_bytes as usize) < size_of::<DataEvent>() {
            return;
        }
        (&*info, &*data)
    };
    if info.event == DELETE_EVENT {
        bridge.ledger.note_departure(data.device);
        learning::try_to_follow_departures();
    } else if let (Ok(Some(host)), memory @ 1..) =
        (Range::unless_empty(data.host, data.bytes), data.device)
    {
        (bridge.ledger).note_arrival(info.device_number, Allocation { host, memory });
    }
}

extern "C" fn on_start(_: *const ProfilingInfo, _: *const DataEvent, _: usize) {
    if let Some(bridge) = bridged::bridge(Family::OpenAcc).filter(|_| callback::callee().is_none())
    {
        or_exit(|| learning::lend_to_latecomer(bridge));
    }
}
