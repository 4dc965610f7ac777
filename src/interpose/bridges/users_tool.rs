//! The OMPT tool that the runtime would have started without us. It registers most callbacks with
//! the runtime itself, and gets those that we need from us, in their older form too.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

use super::ompt::{
    DATA_EVENT, Lookup, Place, SCOPE_BEGIN, SCOPE_END, SetCallback, StartTool, TARGET_EVENT, Tool,
};
use crate::sys::loader::Library;

/// The forms of OpenMP 5.0, which a runtime leaves out once the newer ones are registered.
const OLDER_TARGET_EVENT: c_int = 8;
const OLDER_DATA_EVENT: c_int = 9;

type Data = *mut u64;
type GetCallback = unsafe extern "C" fn(c_int, *mut usize) -> c_int;

struct Runtime {
    lookup: Lookup,
    /// What it has answered to our registration of the two events, if it has taken them.
    answers: [Option<c_int>; 2],
}

/// The address of its `Tool`, or zero.
static TOOL: OnceLock<usize> = OnceLock::new();
static RUNTIME: OnceLock<Runtime> = OnceLock::new();
static IS_ACTIVE: OnceLock<bool> = OnceLock::new();
/// All that the tool has registered, by event.
static CALLBACKS: RwLock<BTreeMap<c_int, usize>> = RwLock::new(BTreeMap::new());

/// Searches on as the runtime would, if no tool is linked. False if another runtime has asked
/// before, since we serve only one.
pub(super) fn choose(linked: *mut Tool, start: impl Fn(StartTool) -> *mut Tool) -> bool {
    let listed = || {
        let libraries = std::env::var_os("OMP_TOOL_LIBRARIES")?;
        let mut paths = std::env::split_paths(&libraries).filter(|it| !it.as_os_str().is_empty());
        paths.find_map(|path| {
            let address = Library::open(&path).ok()?.address(c"ompt_start_tool")?;
            // SAFETY: this is the function's type.
            let tool = start(unsafe { std::mem::transmute::<usize, StartTool>(address) });
            (!tool.is_null()).then_some(tool as usize)
        })
    };
    let linked = (!linked.is_null()).then_some(linked as usize);
    TOOL.get().is_none() && TOOL.set(linked.or_else(listed).unwrap_or(0)).is_ok()
}

fn tool() -> Option<*mut Tool> {
    (TOOL.get().filter(|&&tool| tool != 0)).map(|&tool| tool as *mut Tool)
}

/// # Safety
/// The arguments must be the runtime's.
pub(super) unsafe fn initialize(lookup: Lookup, host_device: c_int, answers: [Option<c_int>; 2]) {
    RUNTIME.get_or_init(|| Runtime { lookup, answers });
    let Some(tool) = tool() else {
        return;
    };
    // SAFETY: the tool has given this record, which lasts.
    let is_active = unsafe { ((*tool).initialize)(look_up, host_device, &raw mut (*tool).data) };
    IS_ACTIVE.get_or_init(|| is_active != 0);
    if is_active == 0 {
        let events: Vec<_> = CALLBACKS.read().keys().copied().collect();
        events
            .into_iter()
            .for_each(|event| _ = set_callback(event, 0));
    }
}

pub(super) unsafe extern "C" fn finalize(_: Data) {
    if let Some(tool) = tool().filter(|_| IS_ACTIVE.get() == Some(&true)) {
        // SAFETY: the tool has given this record, which lasts.
        unsafe { (*tool).finalize.inspect(|it| it(&raw mut (*tool).data)) };
    }
}

fn runtime() -> &'static Runtime {
    RUNTIME.get().expect("the tool is started after us")
}

/// The runtime's answer, if the event is one that we pass on.
fn passed_on(event: c_int) -> Option<c_int> {
    match event {
        TARGET_EVENT | OLDER_TARGET_EVENT => runtime().answers[0],
        DATA_EVENT | OLDER_DATA_EVENT => runtime().answers[1],
        _ => None,
    }
}

unsafe extern "C" fn look_up(name: *const c_char) -> usize {
    // SAFETY: the tool passes a NUL-terminated name.
    let (theirs, name) = unsafe { ((runtime().lookup)(name), CStr::from_ptr(name)) };
    match name.to_bytes() {
        b"ompt_set_callback" if theirs != 0 => set_callback as *const () as usize,
        b"ompt_get_callback" if theirs != 0 => get_callback as *const () as usize,
        _ => theirs,
    }
}

extern "C" fn set_callback(event: c_int, callback: usize) -> c_int {
    CALLBACKS.write().insert(event, callback);
    // SAFETY: `look_up` has found the entry point, which has this type.
    passed_on(event).unwrap_or_else(|| unsafe {
        let set = (runtime().lookup)(c"ompt_set_callback".as_ptr());
        std::mem::transmute::<usize, SetCallback>(set)(event, callback)
    })
}

unsafe extern "C" fn get_callback(event: c_int, answer: *mut usize) -> c_int {
    // SAFETY: as above, and the tool passes a place for the answer.
    unsafe {
        if passed_on(event).is_none() {
            let get = (runtime().lookup)(c"ompt_get_callback".as_ptr());
            return std::mem::transmute::<usize, GetCallback>(get)(event, answer);
        }
        let found = registered::<usize>(event).inspect(|&callback| answer.write(callback));
        found.is_some().into()
    }
}

/// # Safety
/// `F` must be the type of the event's callback.
unsafe fn registered<F: Copy>(event: c_int) -> Option<F> {
    let address = (CALLBACKS.read().get(&event).copied()).filter(|&address| address != 0)?;
    // SAFETY: the caller vouches for the type, which is as wide as an address.
    Some(unsafe { std::mem::transmute_copy(&address) })
}

/// The older forms have the runtime number regions and operations.
fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// # Safety
/// The arguments must be those of the runtime's callback.
pub(super) unsafe fn on_target(
    kind: c_int,
    endpoint: c_int,
    device: c_int,
    [task, target_task, target]: [Data; 3],
    code: usize,
) {
    type Newer = unsafe extern "C" fn(c_int, c_int, c_int, Data, Data, Data, usize);
    type Older = unsafe extern "C" fn(c_int, c_int, c_int, Data, u64, usize);
    // SAFETY: these are the callbacks' types, and the region's word is the tool's to write.
    unsafe {
        if let Some(newer) = registered::<Newer>(TARGET_EVENT) {
            newer(kind, endpoint, device, task, target_task, target, code);
        } else if let Some(older) = registered::<Older>(OLDER_TARGET_EVENT) {
            if endpoint == SCOPE_BEGIN && !target.is_null() {
                target.write(new_id());
            }
            let region = target.as_ref().map_or(0, |id| *id);
            older(kind, endpoint, device, task, region, code);
        }
    }
}

/// # Safety
/// The arguments must be those of the runtime's callback.
pub(super) unsafe fn on_data_operation(
    endpoint: c_int,
    [target_task, target, id]: [Data; 3],
    operation: c_int,
    [(from, from_device), (to, to_device)]: [Place; 2],
    bytes: usize,
    code: usize,
) {
    #[rustfmt::skip]
    type Newer = unsafe extern "C" fn(
        c_int, Data, Data, Data, c_int, usize, c_int, usize, c_int, usize, usize,
    );
    type Older = unsafe extern "C" fn(u64, u64, c_int, usize, c_int, usize, c_int, usize, usize);
    // SAFETY: these are the callbacks' types.
    unsafe {
        if let Some(newer) = registered::<Newer>(DATA_EVENT) {
            newer(
                endpoint,
                target_task,
                target,
                id,
                operation,
                from,
                from_device,
                to,
                to_device,
                bytes,
                code,
            );
        } else if let Some(older) = registered::<Older>(OLDER_DATA_EVENT)
            && endpoint != SCOPE_END
        {
            let (region, id) = (target.as_ref().map_or(0, |id| *id), new_id());
            older(
                region,
                id,
                operation,
                from,
                from_device,
                to,
                to_device,
                bytes,
                code,
            );
        }
    }
}
