//! Queues and events as programs hold them, and the completion of detached OpenMP tasks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::Duration;

use copresent_setup::PerProcess;

use crate::device::event::{self, Event};
use crate::device::{self, Stream};
use crate::mapping::tool;
use crate::mapping::{DeviceTable, Requester, device_table};
use crate::runtime::{self, Libgomp};
use crate::sys::error::{Error, Result, Status, error, fail};
use crate::sys::handle::{Handles, Kind};
use crate::sys::loader::Library;

#[derive(Clone, Copy)]
pub struct Queue {
    pub env: &'static DeviceTable,
    pub stream: Stream,
    is_ours: bool,
}

#[derive(Clone)]
struct HeldEvent {
    event: Arc<Event>,
    /// The program signals it, rather than a device.
    is_user: bool,
}

static QUEUES: Handles<Queue> = Handles::new(Kind::Queue);
static EVENTS: Handles<HeldEvent> = Handles::new(Kind::Event);
/// Without any, exit leaves `EVENTS` alone, which in a forked child may be locked for ever.
static HAS_USER_EVENTS: PerProcess<AtomicBool> = PerProcess::new();

impl Queue {
    pub fn get(handle: u64) -> Result<Self> {
        let queue = QUEUES.get(handle)?;
        let stream = queue.stream.on_this_thread();
        Ok(Self { stream, ..queue })
    }

    pub fn create(env: &'static DeviceTable) -> Result<Self> {
        let stream = env.device.backend.create_stream()?;
        Ok(Self {
            env,
            stream,
            is_ours: true,
        })
    }

    pub fn borrow(env: &'static DeviceTable, stream: Stream) -> Result<Self> {
        env.device.backend.check_stream(stream)?;
        Ok(Self {
            env,
            stream,
            is_ours: false,
        })
    }

    /// `None` where OpenACC's work is synchronous: for `acc_async_sync`, and on the host.
    pub fn of_openacc(number: i32) -> Result<Option<Self>> {
        // libgomp keeps its queues in an array, and ends the process if that gets too large.
        const MAX_QUEUE: i32 = 1 << 20;
        if !(runtime::ACC_ASYNC_SYNC..=MAX_QUEUE).contains(&number) {
            fail!(
                Invalid,
                "{number} is not an OpenACC queue; they go up to {MAX_QUEUE}"
            );
        }
        let Some(libgomp) = runtime::libgomp()?.filter(|_| number != runtime::ACC_ASYNC_SYNC)
        else {
            return Ok(None);
        };
        libgomp.require_device()?;
        let Some(env) = libgomp.openacc_device().map(device_table).transpose()? else {
            return Ok(None);
        };

        libgomp.start_openacc()?;
        libgomp
            .openacc_stream(number)?
            .map(|stream| Self::borrow(env, stream))
            .transpose()
    }

    pub fn of_interop(interop: usize) -> Result<Self> {
        if interop == 0 {
            fail!(
                Invalid,
                "the interop object is null (omp_interop_none): its device has no streams"
            );
        }
        let llvm = runtime::libomptarget()?.ok_or_else(|| {
            error!(
                Invalid,
                "interop objects need libomptarget, which is not loaded"
            )
        })?;
        let (device, stream) = llvm.interop_stream(interop)?;
        Self::borrow(device_table(device)?, stream)
    }

    pub fn into_handle(self) -> u64 {
        device::expect_independent_streams();
        // Any thread may use the handle.
        let stream = Stream(self.stream.native());
        QUEUES.insert(Self { stream, ..self })
    }

    pub fn destroy(handle: u64) -> Result<()> {
        match QUEUES.remove(handle)? {
            Self {
                env,
                stream,
                is_ours: true,
            } => env.device.destroy_stream(stream),
            _ => Ok(()),
        }
    }

    pub fn wait_for(self, event: &Arc<Event>) -> Result<()> {
        if !event.is_pending() {
            return Ok(());
        }
        // libgomp drains its queues at exit, so ours must be the later handler, which runs first.
        static AFTER_LIBGOMP: Once = Once::new();
        if runtime::libgomp()?.is_some_and(|libgomp| libgomp.openacc_has_started()) {
            AFTER_LIBGOMP.call_once(finish_at_exit);
        }
        self.env.device.backend.wait(self.stream, event)
    }
}

fn finish_at_exit() {
    extern "C" fn finish() {
        let has_own = HAS_USER_EVENTS.get().load(Ordering::Relaxed);
        let events = if has_own { EVENTS.all() } else { Vec::new() };
        for held in events.into_iter().filter(|held| held.is_user) {
            held.event.complete(Err(error!(
                Cancelled,
                "the program ended before the event was signalled"
            )));
        }
        event::finish_at_exit();
    }
    // SAFETY: the handler is a plain function in a library that is never unloaded.
    unsafe { libc::atexit(finish) };
}

/// Makes exit cancel the user events, and give outstanding hooks their moment.
pub fn finish_hooks_at_exit() {
    static AT_EXIT: Once = Once::new();
    AT_EXIT.call_once(finish_at_exit);
}

/// For a tool: waits for the work on the requester's queue, if it has one. False if that has
/// failed, or may be waiting for an event that only the program can complete.
pub fn catch_up(by: &Requester) -> bool {
    let limit = match HAS_USER_EVENTS.get().load(Ordering::Relaxed) {
        true => Duration::from_millis(200),
        false => Duration::MAX,
    };
    by.stream.is_none_or(|stream| {
        let event = by.env.device.record(stream);
        event.is_ok_and(|event| matches!(event.wait_at_most(limit), Some(Ok(()))))
    })
}

fn hold(event: Arc<Event>, is_user: bool) -> u64 {
    finish_hooks_at_exit();
    EVENTS.insert(HeldEvent { event, is_user })
}

/// An event after the work now on the queue, or a completed one if there is no queue.
pub fn record_event(queue: Option<Queue>) -> Result<u64> {
    let event = match queue {
        Some(queue) => {
            tool::handed_over(queue.stream);
            queue.env.device.record(queue.stream)?
        }
        None => {
            let event = Event::manual();
            event.complete(Ok(()));
            event
        }
    };
    Ok(hold(event, false))
}

pub fn create_event() -> u64 {
    HAS_USER_EVENTS.get().store(true, Ordering::Relaxed);
    hold(Event::manual(), true)
}

pub fn event(handle: u64) -> Result<Arc<Event>> {
    Ok(EVENTS.get(handle)?.event)
}

pub fn signal_event(handle: u64, status: i32) -> Result<()> {
    let held = EVENTS.get(handle)?;
    if !held.is_user {
        fail!(
            Invalid,
            "only a user event can be signalled, and this one was recorded on a queue"
        );
    }
    let outcome = match Status::from_number(status) {
        Some(Status::Ok) => Ok(()),
        Some(Status::Pending) | None => {
            fail!(Invalid, "an event cannot complete with status {status}")
        }
        Some(failure) => {
            let name = failure.c_name().trim_end_matches('\0');
            Err(Error::new(
                failure,
                format_args!("the event was signalled with {name}"),
            ))
        }
    };
    if !held.event.complete(outcome) {
        fail!(Invalid, "the event has been signalled already");
    }
    Ok(())
}

pub fn destroy_event(handle: u64) -> Result<()> {
    let held = EVENTS.remove(handle)?;
    if held.is_user {
        held.event.complete(Err(error!(
            Cancelled,
            "the event was destroyed before it was signalled"
        )));
    }
    Ok(())
}

/// Calls `fulfill(omp_event)` when the event completes, however it does.
pub fn fulfill_on(
    event: &Arc<Event>,
    fulfill: unsafe extern "C" fn(usize),
    omp_event: usize,
) -> Result<()> {
    let libgomp = runtime::libgomp()?
        .filter(|libgomp| libgomp.in_parallel_region() && is_libgomps(libgomp, fulfill as usize));
    let fulfilled = Event::manual();
    let announce = fulfilled.clone();
    event.on_complete(move |_| {
        let _span = tool::hook("omp_fulfill_event");
        // SAFETY: the program passed this routine together with its event.
        unsafe { fulfill(omp_event) };
        announce.complete(Ok(()));
    })?;
    if let Some(libgomp) = libgomp {
        wake_team_after(libgomp, fulfilled);
    }
    Ok(())
}

/// gfortran calls the routine by another name, and a program that is not position-independent
/// has an address of its own for either.
fn is_libgomps(libgomp: &Libgomp, routine: usize) -> bool {
    let names = [c"omp_fulfill_event", c"omp_fulfill_event_"];
    let known = |library: Library| {
        names
            .iter()
            .any(|name| library.address(name) == Some(routine))
    };
    let is_llvms =
        || runtime::libomptarget().is_ok_and(|llvm| llvm.is_some_and(|llvm| known(llvm.library)));
    known(libgomp.library) || (known(Library::global()) && !is_llvms())
}

/// A libgomp team that waits at a barrier hangs if another thread fulfils its last task. So the
/// last task is made an ordinary one, which depends on a detached one that we fulfil afterwards.
fn wake_team_after(libgomp: &'static Libgomp, fulfilled: Arc<Event>) {
    let token = Arc::as_ptr(&fulfilled) as usize;
    let (mut writes_token, mut reads_token) = ([1, 1, token], [1, 0, token]);
    let (fulfill, keeps_token_unique) = (libgomp.functions.omp_fulfill_event, fulfilled.clone());
    let relay = move |own_event| {
        // SAFETY: libgomp has just given the task this event.
        let relayed = fulfilled.on_complete(move |_| unsafe { fulfill(own_event) });
        relayed.expect("the completion thread is running");
    };
    // SAFETY: each array holds a count, the number of writers among them, and the addresses.
    unsafe {
        libgomp.spawn_task(writes_token.as_mut_ptr(), true, relay);
        libgomp.spawn_task(reads_token.as_mut_ptr(), false, move |_| {
            drop(keeps_token_unique)
        });
    }
}
