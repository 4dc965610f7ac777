//! OpenACC's current device, and the routines that change it.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::exec::{calls, region};
use crate::interpose::images;
use crate::interpose::{is_switched_off, libgomp, note_action, or_exit};
use crate::mapping::current::{Model, Place};
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{DeviceTable, Requester, current, device_table, globals};
use crate::runtime::{self, ACC_ASYNC_SYNC, ACC_DEVICE_DEFAULT, ACC_DEVICE_HOST};
use crate::sys::error::Result;

/// Whether the program itself has started OpenACC, rather than we on behalf of OpenMP.
static STARTED_BY_PROGRAM: AtomicBool = AtomicBool::new(false);

pub fn in_region() -> bool {
    region::is_open(FrontEnd::OpenAcc, |_| true)
}

/// The thread's OpenACC device. `None` where memory is shared, and everything passes through.
#[inline(always)]
pub fn current() -> Result<Option<&'static DeviceTable>> {
    match runtime::callback::callee() {
        Some(_) => Ok(None),
        None => current::openacc(in_region, start),
    }
}

#[cold]
fn start() -> Result<Option<&'static DeviceTable>> {
    let gomp = libgomp()?;
    if is_switched_off()? || images::gcc_keeps_own_table() {
        return Ok(None);
    }
    gomp.require_device()?;
    let Some(env) = gomp.openacc_device().map(device_table).transpose()? else {
        return Ok(None);
    };
    env.device.backend.activate()?;
    // Starts OpenACC as a first construct does, with the same profiling events.
    // SAFETY: libgomp only compares the address.
    unsafe { (gomp.functions.acc_is_present)(1, 1) };
    gomp.note_openacc_started(true);
    STARTED_BY_PROGRAM.store(true, Ordering::Relaxed);
    // libgomp has only now sent a new thread to the host, if another has chosen that.
    Ok(gomp.openacc_device().and(Some(env)))
}

/// An operation on the thread's device and on an async queue.
#[inline(always)]
pub fn operation(action: Action, caller: usize, queue: c_int) -> Result<Option<Requester>> {
    let Some(env) = current()? else {
        return Ok(None);
    };
    let stream = match queue {
        ACC_ASYNC_SYNC => None,
        _ => {
            current::stay();
            libgomp()?.openacc_stream(queue)?
        }
    };
    note_action(action);
    images::notice_new_libraries(caller);
    Ok(Some(Requester {
        env,
        origin: Origin::new(FrontEnd::OpenAcc, action, caller),
        stream,
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_init(_caller: usize, device_type: c_int) {
    or_exit(|| {
        let libgomp = libgomp()?;
        let started_by_program = STARTED_BY_PROGRAM.swap(true, Ordering::Relaxed);
        // libgomp refuses to start twice, and the program cannot know that we have started it.
        let init = match libgomp.openacc_has_started() && !started_by_program {
            true => libgomp.functions.acc_set_device_type,
            false => libgomp.functions.acc_init,
        };
        // SAFETY: libgomp checks the type.
        unsafe { init(device_type) };
        after_choice_of_type(device_type)
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_set_device_type(_caller: usize, device_type: c_int) {
    or_exit(|| {
        let libgomp = libgomp()?;
        if device_type == ACC_DEVICE_HOST && !is_switched_off()? {
            libgomp.send_openacc_to_host(true)?;
        } else {
            // SAFETY: libgomp checks the type.
            unsafe { (libgomp.functions.acc_set_device_type)(device_type) };
        }
        STARTED_BY_PROGRAM.store(true, Ordering::Relaxed);
        after_choice_of_type(device_type)
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_set_device_num(
    _caller: usize,
    number: c_int,
    device_type: c_int,
) {
    or_exit(|| {
        // SAFETY: libgomp checks both.
        unsafe { (libgomp()?.functions.acc_set_device_num)(number, device_type) };
        STARTED_BY_PROGRAM.store(true, Ordering::Relaxed);
        let choose = |place| current::choose_in(Model::OpenAcc, place, in_region);
        place_now()?.map_or(Ok(()), choose)
    });
}

/// A rank or a worker may ask before its first construct has taken it to its device.
#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_get_device_num(_caller: usize, device_type: c_int) -> c_int {
    or_exit(|| {
        let libgomp = libgomp()?;
        current::steer_openacc(in_region)?;
        // SAFETY: libgomp checks the type.
        Ok(unsafe { (libgomp.functions.acc_get_device_num)(device_type) })
    })
}

/// Where the program has just put OpenACC, if that is a concern of ours.
fn place_now() -> Result<Option<Place>> {
    if is_switched_off()? || images::gcc_keeps_own_table() {
        return Ok(None);
    }
    let device = libgomp()?.openacc_device();
    if device.is_some() {
        libgomp()?.note_openacc_started(true);
    }
    Ok(Some(Place::of(device)))
}

fn after_choice_of_type(device_type: c_int) -> Result<()> {
    let Some(place) = place_now()? else {
        return Ok(());
    };
    let is_named = match place {
        Place::Host => device_type == ACC_DEVICE_HOST,
        Place::Device(_) => device_type != ACC_DEVICE_DEFAULT,
    };
    current::after_openacc_start(is_named.then_some(place), in_region)
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_shutdown(caller: usize, device_type: c_int) {
    or_exit(|| {
        let libgomp = libgomp()?;
        if libgomp.openacc_has_started()
            && current()?.is_some()
            && let Some(runtime) = runtime::libgomp()?
        {
            let origin = Origin::new(FrontEnd::OpenAcc, Action::Exit, caller);
            calls::revoke(origin, runtime.clone())?;
            globals::reimport()?;
        }
        // SAFETY: libgomp checks the type.
        unsafe { (libgomp.functions.acc_shutdown)(device_type) };
        libgomp.note_openacc_started(false);
        STARTED_BY_PROGRAM.store(false, Ordering::Relaxed);
        current::invalidate();
        Ok(())
    });
}
