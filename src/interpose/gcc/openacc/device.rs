//! OpenACC's current device, and the routines that change it.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::exec::{calls, region};
use crate::interpose::images;
use crate::interpose::is_switched_off;
use crate::interpose::libgomp;
use crate::interpose::or_exit;
use crate::mapping::{Action, FrontEnd, Origin};
use crate::mapping::{DeviceTable, Requester, current, device_table, globals};
use crate::runtime::libomp;
use crate::runtime::{self, ACC_ASYNC_SYNC, Runtime};
use crate::sys::error::Result;
use crate::sys::settings::settings;

/// Whether the program itself has started OpenACC, rather than we on behalf of OpenMP.
static STARTED_BY_PROGRAM: AtomicBool = AtomicBool::new(false);
static CHOSEN_IN_OPENACC: AtomicBool = AtomicBool::new(false);
static CHOSEN_IN_OPENMP: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The epoch, and the thread's device then; `None` for the host.
    static DEVICE: Cell<(u64, Option<&'static DeviceTable>)> = const { Cell::new((0, None)) };
}

/// The thread's OpenACC device. `None` where memory is shared, and everything passes through.
#[inline]
pub fn current() -> Result<Option<&'static DeviceTable>> {
    let epoch = libgomp()?.openacc_epoch();
    match DEVICE.get() {
        (known, device) if known == epoch => Ok(device),
        _ => start().inspect(|&device| DEVICE.set((epoch, device))),
    }
}

#[cold]
fn start() -> Result<Option<&'static DeviceTable>> {
    let gomp = libgomp()?;
    if is_switched_off()? {
        return Ok(None);
    }
    gomp.require_device()?;
    apply_device_setting()?;
    let Some(env) = gomp.openacc_device().map(device_table).transpose()? else {
        return Ok(None);
    };
    env.device.backend.activate()?;
    // Starts OpenACC as a first construct does, with the same profiling events.
    // SAFETY: libgomp only compares the address.
    unsafe { (gomp.functions.acc_is_present)(1, 1) };
    gomp.note_openacc_started(true);
    STARTED_BY_PROGRAM.store(true, Ordering::Relaxed);
    Ok(Some(env))
}

/// A program that links the automatic mode has no `copresent run` to tell the runtimes.
pub fn apply_device_setting() -> Result<()> {
    static ONCE: Once = Once::new();
    let mut outcome = Ok(());
    if settings()?.device_num.is_some()
        && !CHOSEN_IN_OPENACC.load(Ordering::Relaxed)
        && !CHOSEN_IN_OPENMP.load(Ordering::Relaxed)
    {
        ONCE.call_once(|| outcome = current::current().map(drop));
    }
    outcome
}

/// An operation on the thread's device and on an async queue.
#[inline]
pub fn operation(action: Action, caller: usize, queue: c_int) -> Result<Option<Requester>> {
    let Some(env) = current()? else {
        return Ok(None);
    };
    let stream = match queue {
        ACC_ASYNC_SYNC => None,
        _ => libgomp()?.openacc_stream(queue)?,
    };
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
        after_choice(false)
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_set_device_type(_caller: usize, device_type: c_int) {
    or_exit(|| {
        // SAFETY: libgomp checks the type.
        unsafe { (libgomp()?.functions.acc_set_device_type)(device_type) };
        STARTED_BY_PROGRAM.store(true, Ordering::Relaxed);
        after_choice(false)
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
        CHOSEN_IN_OPENACC.store(true, Ordering::Relaxed);
        after_choice(!CHOSEN_IN_OPENMP.load(Ordering::Relaxed))
    });
}

/// Kernels that are ported to OpenMP must stay on the device that the program picked in OpenACC.
fn after_choice(openmp_follows: bool) -> Result<()> {
    let gomp = libgomp()?;
    gomp.note_openacc_changed();
    let Some(number) = gomp
        .openacc_device()
        .filter(|_| is_switched_off().is_ok_and(|off| !off))
    else {
        return Ok(());
    };
    gomp.note_openacc_started(true);
    let env = device_table(number)?;
    if openmp_follows {
        gomp.choose_for_openmp(env.device);
        runtime::libomptarget()?
            .map(|llvm| llvm.choose(env.device))
            .transpose()?;
        current::remember(env);
    }
    current::current().map(drop)
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_set_default_device(_caller: usize, number: c_int) {
    or_exit(|| {
        let gomp = runtime::libgomp()?;
        // SAFETY: each runtime only stores the number.
        unsafe {
            gomp.inspect(|gomp| (gomp.functions.omp_set_default_device)(number));
            _ = libomp().inspect(|libomp| (libomp.omp_set_default_device)(number));
        }
        CHOSEN_IN_OPENMP.store(true, Ordering::Relaxed);
        let Some((env, _)) = crate::interpose::omp::device(number)? else {
            return Ok(());
        };
        // libgomp forgets a thread's open data regions when its device changes.
        let openacc_follows = !CHOSEN_IN_OPENACC.load(Ordering::Relaxed)
            && !region::is_open(FrontEnd::OpenAcc, |_| true);
        if let Some(gomp) = gomp.filter(|_| openacc_follows) {
            gomp.choose_for_openacc(env.device)?;
        }
        current::current().map(|_| _ = current::remember(env))
    });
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
        libgomp.note_openacc_changed();
        Ok(())
    });
}
