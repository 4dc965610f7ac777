//! OpenACC's current device, and the routines that change it.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use super::originals::{libgomp, libomp};
use super::{images, is_switched_off, or_exit};
use crate::error::Result;
use crate::ops::{self, Environment, Operation, choice, environment, globals, region};
use crate::origin::{Action, Model, Origin};
use crate::runtime::{self, ACC_ASYNC_SYNC, Runtime};
use crate::settings::settings;

/// Whether the program itself has started OpenACC, rather than we on behalf of OpenMP.
static STARTED_BY_PROGRAM: AtomicBool = AtomicBool::new(false);
static CHOSEN_IN_OPENACC: AtomicBool = AtomicBool::new(false);
static CHOSEN_IN_OPENMP: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The epoch, and the thread's device then; `None` for the host.
    static DEVICE: Cell<(u64, Option<&'static Environment>)> = const { Cell::new((0, None)) };
}

/// The thread's OpenACC device. `None` where memory is shared, and everything passes through.
#[inline]
pub fn current() -> Result<Option<&'static Environment>> {
    let epoch = libgomp()?.runtime.openacc_epoch();
    match DEVICE.get() {
        (known, device) if known == epoch => Ok(device),
        _ => start().inspect(|&device| DEVICE.set((epoch, device))),
    }
}

#[cold]
fn start() -> Result<Option<&'static Environment>> {
    let gnu = libgomp()?.runtime;
    if is_switched_off()? {
        return Ok(None);
    }
    gnu.require_device()?;
    apply_device_setting()?;
    let Some(env) = gnu.openacc_device().map(environment).transpose()? else {
        return Ok(None);
    };
    env.device.backend.activate()?;
    // Starts OpenACC as a first construct does, with the same profiling events.
    // SAFETY: libgomp only compares the address.
    unsafe { (gnu.functions.acc_is_present)(1, 1) };
    gnu.note_openacc_started(true);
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
        ONCE.call_once(|| outcome = choice::current().map(drop));
    }
    outcome
}

/// An operation on the thread's device and on an async queue.
#[inline]
pub fn operation(action: Action, caller: usize, queue: c_int) -> Result<Option<Operation>> {
    let Some(env) = current()? else {
        return Ok(None);
    };
    let stream = match queue {
        ACC_ASYNC_SYNC => None,
        _ => libgomp()?.runtime.openacc_stream(queue)?,
    };
    images::notice_new_libraries(caller);
    Ok(Some(Operation {
        env,
        origin: Origin::new(Model::OpenAcc, action, caller),
        stream,
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_init(_caller: usize, device_type: c_int) {
    or_exit(|| {
        let libgomp = libgomp()?;
        let started_by_program = STARTED_BY_PROGRAM.swap(true, Ordering::Relaxed);
        // libgomp refuses to start twice, and the program cannot know that we have started it.
        let init = match libgomp.runtime.openacc_has_started() && !started_by_program {
            true => libgomp.original.acc_set_device_type,
            false => libgomp.original.acc_init,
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
        unsafe { (libgomp()?.original.acc_set_device_type)(device_type) };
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
        unsafe { (libgomp()?.runtime.functions.acc_set_device_num)(number, device_type) };
        STARTED_BY_PROGRAM.store(true, Ordering::Relaxed);
        CHOSEN_IN_OPENACC.store(true, Ordering::Relaxed);
        after_choice(!CHOSEN_IN_OPENMP.load(Ordering::Relaxed))
    });
}

/// Kernels that are ported to OpenMP must stay on the device that the program picked in OpenACC.
fn after_choice(openmp_follows: bool) -> Result<()> {
    let gnu = libgomp()?.runtime;
    gnu.note_openacc_changed();
    let Some(number) = gnu
        .openacc_device()
        .filter(|_| is_switched_off().is_ok_and(|off| !off))
    else {
        return Ok(());
    };
    gnu.note_openacc_started(true);
    let env = environment(number)?;
    if openmp_follows {
        gnu.choose_for_openmp(env.device);
        runtime::llvm()?
            .map(|llvm| llvm.choose(env.device))
            .transpose()?;
        choice::remember(env);
    }
    choice::current().map(drop)
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_omp_set_default_device(_caller: usize, number: c_int) {
    or_exit(|| {
        let gnu = runtime::gnu()?;
        // SAFETY: each runtime only stores the number.
        unsafe {
            gnu.inspect(|gnu| (gnu.functions.omp_set_default_device)(number));
            _ = libomp().inspect(|libomp| (libomp.omp_set_default_device)(number));
        }
        CHOSEN_IN_OPENMP.store(true, Ordering::Relaxed);
        let Some((env, _)) = super::omp_routines::device(number)? else {
            return Ok(());
        };
        // libgomp forgets a thread's open data regions when its device changes.
        let openacc_follows = !CHOSEN_IN_OPENACC.load(Ordering::Relaxed)
            && region::open_handles(Model::OpenAcc).is_empty();
        if let Some(gnu) = gnu.filter(|_| openacc_follows) {
            gnu.choose_for_openacc(env.device)?;
        }
        choice::current().map(|_| _ = choice::remember(env))
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn copresent_auto_acc_shutdown(caller: usize, device_type: c_int) {
    or_exit(|| {
        let libgomp = libgomp()?;
        if libgomp.runtime.openacc_has_started() && current()?.is_some() {
            ops::shutdown(Origin::new(Model::OpenAcc, Action::Exit, caller))?;
            globals::reimport();
        }
        // SAFETY: libgomp checks the type.
        unsafe { (libgomp.original.acc_shutdown)(device_type) };
        libgomp.runtime.note_openacc_started(false);
        STARTED_BY_PROGRAM.store(false, Ordering::Relaxed);
        libgomp.runtime.note_openacc_changed();
        Ok(())
    });
}
