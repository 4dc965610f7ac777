//! OMPT's device callbacks. A runtime takes one tool, so ours also serves the user's.

use std::ffi::{CStr, c_char, c_int, c_uint};

use copresent_setup::{find_in_objects, object_at};
use copresent_table::Range;

use super::users_tool;
use crate::interpose::or_exit;
use crate::interpose::passing::FindNext;
use crate::mapping::learning;
use crate::runtime::bridged::{self, Allocation, Family};
use crate::runtime::callback;

pub(super) const TARGET_EVENT: c_int = 33;
pub(super) const DATA_EVENT: c_int = 34;
pub(super) const SCOPE_BEGIN: c_int = 1;
pub(super) const SCOPE_END: c_int = 2;
/// Each with its asynchronous form.
const ALLOCATIONS: [c_int; 2] = [1, 17];
const DELETIONS: [c_int; 2] = [4, 20];
/// The first answer of `ompt_set_callback` that promises calls.
const SET_SOMETIMES: c_int = 3;

pub(super) type StartTool = unsafe extern "C" fn(c_uint, *const c_char) -> *mut Tool;
pub(super) type Lookup = unsafe extern "C" fn(*const c_char) -> usize;
pub(super) type SetCallback = unsafe extern "C" fn(c_int, usize) -> c_int;

/// `ompt_start_tool_result_t`.
#[repr(C)]
pub struct Tool {
    pub(super) initialize: unsafe extern "C" fn(Lookup, c_int, *mut u64) -> c_int,
    pub(super) finalize: Option<unsafe extern "C" fn(*mut u64)>,
    pub(super) data: u64,
}

/// The definition that ours hides. It may be outside the global scope, with its runtime.
fn hidden_start_tool(next: FindNext) -> Option<StartTool> {
    let name = c"ompt_start_tool";
    // SAFETY: the name is NUL-terminated.
    let global = Some(unsafe { next(name.as_ptr()) }).filter(|&address| address != 0);
    let mut is_past_shim = false;
    let address = global.or_else(|| {
        find_in_objects(|object| {
            let definition = object.definition(name).filter(|_| is_past_shim);
            is_past_shim |= object.segments().any(|it| it.contains(&(next as usize)));
            definition
        })
    })?;
    // SAFETY: this is the function's type.
    Some(unsafe { std::mem::transmute::<usize, StartTool>(address) })
}

/// libomp asks on behalf of libomptarget, which may not be loaded yet.
fn is_bridged(caller: usize) -> bool {
    let asker = object_at(caller).unwrap_or_default();
    let name = asker.file_name().unwrap_or_default().to_string_lossy();
    match ["libomp.", "libomp-", "libiomp"]
        .iter()
        .any(|it| name.starts_with(it))
    {
        true => bridged::listens_to_llvm(),
        false => bridged::bridge(Family::OpenMp).is_some(),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto_ompt_start_tool(
    caller: usize,
    next: FindNext,
    version: c_uint,
    runtime: *const c_char,
) -> *mut Tool {
    bridged::look_for_vendors();
    // SAFETY: the arguments are the runtime's.
    let start = |start: StartTool| unsafe { start(version, runtime) };
    let linked = hidden_start_tool(next).map_or(std::ptr::null_mut(), start);
    if !is_bridged(caller) || !users_tool::choose(linked, start) {
        return linked;
    }
    Box::leak(Box::new(Tool {
        initialize,
        finalize: Some(users_tool::finalize),
        data: 0,
    }))
}

unsafe extern "C" fn initialize(lookup: Lookup, host_device: c_int, _: *mut u64) -> c_int {
    // SAFETY: the specification gives the entry point and the callbacks these types.
    unsafe {
        let find = |name: &CStr| lookup(name.as_ptr());
        let set = std::mem::transmute::<usize, Option<SetCallback>>(find(c"ompt_set_callback"));
        let answers = [
            (TARGET_EVENT, on_target as *const () as usize),
            (DATA_EVENT, on_data_operation as *const () as usize),
        ]
        .map(|(event, ours)| set.map(|set| set(event, ours)));
        let answers = answers.map(|answer| answer.filter(|&answer| answer >= SET_SOMETIMES));
        users_tool::initialize(lookup, host_device, answers);
    }
    1
}

/// The runtime holds no lock here, unlike in a data operation.
unsafe extern "C" fn on_target(
    kind: c_int,
    endpoint: c_int,
    device: c_int,
    task: *mut u64,
    target_task: *mut u64,
    target: *mut u64,
    code: usize,
) {
    let catch_up = || {
        if callback::callee().is_none() {
            or_exit(learning::catch_up_with_vendors);
        }
    };
    // Outside the user's begin and end, so that what we do is not nested in them.
    if endpoint == SCOPE_BEGIN {
        catch_up();
    }
    // SAFETY: the arguments are the runtime's.
    unsafe { users_tool::on_target(kind, endpoint, device, [task, target_task, target], code) };
    if endpoint != SCOPE_BEGIN {
        catch_up();
    }
}

/// An address, and the device that it is on.
pub(super) type Place = (usize, c_int);

unsafe extern "C" fn on_data_operation(
    endpoint: c_int,
    target_task: *mut u64,
    target: *mut u64,
    id: *mut u64,
    operation: c_int,
    source: usize,
    source_device: c_int,
    destination: usize,
    destination_device: c_int,
    bytes: usize,
    code: usize,
) {
    if let Some(bridge) = bridged::bridge(Family::OpenMp).filter(|_| callback::callee().is_none()) {
        // Only the end of an allocation has its address, and after a deletion's it may be reused.
        if DELETIONS.contains(&operation) && endpoint != SCOPE_END {
            // LLVM gives the memory as the source, and others may give it as the destination.
            bridge.ledger.note_departure(source);
            bridge.ledger.note_departure(destination);
        } else if ALLOCATIONS.contains(&operation)
            && endpoint != SCOPE_BEGIN
            && let (Ok(Some(host)), memory @ 1..) =
                (Range::unless_empty(source, bytes), destination)
        {
            (bridge.ledger).note_arrival(destination_device, Allocation { host, memory });
        }
    }
    let places = [(source, source_device), (destination, destination_device)];
    // SAFETY: the arguments are the runtime's.
    unsafe {
        let data = [target_task, target, id];
        users_tool::on_data_operation(endpoint, data, operation, places, bytes, code);
    }
}
