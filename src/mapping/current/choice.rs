//! A choice of device holds in the other model too, unless the program chooses there as well. The
//! main thread's also holds for threads that make none.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::{EPOCH, InRegion, THREAD, Thread, Tie, invalidate, start};
use crate::mapping::{DeviceTable, device_table, opened_tables};
use crate::runtime::{self, Libomptarget, Runtime, callback, libomp};
use crate::sys::error::Result;
use crate::sys::settings::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host,
    Device(usize),
}

impl Place {
    pub fn of(device: Option<usize>) -> Self {
        device.map_or(Self::Host, Self::Device)
    }

    pub(super) fn device(self) -> Option<usize> {
        match self {
            Self::Host => None,
            Self::Device(number) => Some(number),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Model {
    OpenAcc,
    OpenMp,
}

static IS_CHOSEN_IN: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

impl Model {
    #[inline]
    pub(super) fn is_chosen_in(self) -> bool {
        IS_CHOSEN_IN[self as usize].load(Ordering::Relaxed)
    }
}

/// What threads follow: the main thread's choices, or until it makes one any C call's.
#[derive(Clone, Copy)]
struct Lead {
    openacc: Option<Place>,
    openmp: Option<Place>,
    calls: Option<usize>,
    is_by_call: bool,
    is_mains: bool,
}

const NO_LEAD: Lead = Lead {
    openacc: None,
    openmp: None,
    calls: None,
    is_by_call: false,
    is_mains: false,
};

static LEAD: Mutex<Lead> = Mutex::new(NO_LEAD);

fn in_gcc_team() -> Result<bool> {
    Ok(runtime::libgomp()?.is_some_and(|libgomp| libgomp.in_parallel_region()))
}

fn in_llvm_team() -> Result<bool> {
    Ok(runtime::libomptarget()?.is_some() && libomp()?.in_parallel_region())
}

/// In a parallel region the main thread is one worker among others.
fn leads() -> Result<bool> {
    // SAFETY: no preconditions.
    let is_main = unsafe { libc::gettid() == libc::getpid() };
    Ok(is_main && !in_gcc_team()? && !in_llvm_team()?)
}

pub(super) fn default_for_calls() -> Result<usize> {
    let lead = *LEAD.lock();
    let chosen = lead.calls.filter(|_| lead.is_by_call);
    Ok(chosen.or(start::wanted()?).unwrap_or(0))
}

#[inline]
pub(super) fn move_llvm(llvm: &Libomptarget, place: Place) -> Result<()> {
    match place {
        Place::Host => llvm.choose_host(),
        Place::Device(number) if llvm.current_device() == Some(number) => {}
        Place::Device(number) => llvm.choose(device_table(number)?.device)?,
    }
    Ok(())
}

impl Thread {
    fn move_openmp(&self, place: Place) -> Result<()> {
        runtime::libgomp()?.inspect(|libgomp| libgomp.move_openmp(place.device()));
        if let Some(llvm) = runtime::libomptarget()? {
            move_llvm(llvm, place)?;
        }
        self.openmp.set(Some(place));
        Ok(())
    }

    /// OpenACC stays on the host if the program itself has put it there.
    pub(super) fn move_openacc(&self, place: Place) -> Result<()> {
        let Some(libgomp) = runtime::libgomp()? else {
            return Ok(());
        };
        self.openacc.set(None);
        match place {
            Place::Host if libgomp.openacc_device().is_none() => {}
            Place::Host => {
                let is_for_all = LEAD.lock().openacc == Some(Place::Host);
                libgomp.send_openacc_to_host(is_for_all)?;
                self.was_sent_to_host.set(true);
            }
            Place::Device(number) => {
                if self.was_sent_to_host.replace(false) {
                    libgomp.bring_openacc_back()?;
                }
                libgomp.choose_for_openacc(device_table(number)?.device)?;
            }
        }
        Ok(())
    }

    /// C calls have no host to go to, and stay where they were.
    fn move_calls(&self, device: Option<usize>) -> Result<()> {
        device.map_or(Ok(()), |number| {
            self.settle(device_table(number)?).map(drop)
        })
    }

    fn note_choice(&self) {
        self.tie.set(Tie::Chose);
        self.openacc.set(None);
        invalidate();
        self.epoch.set(EPOCH.load(Ordering::Acquire));
    }
}

/// A program of GCC's alone may send one model to the host while the other keeps data on a device.
fn can_both_use_host() -> Result<bool> {
    let has_data = |env: &DeviceTable| env.table.len() > env.declared_globals();
    Ok(runtime::libomptarget()?.is_some() || !opened_tables().iter().any(has_data))
}

/// For when the program has moved one model of this thread.
pub fn choose_in(model: Model, place: Place, in_region: InRegion) -> Result<()> {
    IS_CHOSEN_IN[model as usize].store(true, Ordering::Relaxed);
    THREAD.with(|thread| spread(thread, model, place, in_region))
}

fn spread(thread: &Thread, model: Model, place: Place, in_region: InRegion) -> Result<()> {
    let other_follows = (place != Place::Host || can_both_use_host()?)
        && match model {
            Model::OpenAcc => !Model::OpenMp.is_chosen_in(),
            Model::OpenMp => !Model::OpenAcc.is_chosen_in() && !in_region(),
        };
    if leads()? {
        let mut lead = LEAD.lock();
        let moved = |one: Model| Some(place).filter(|_| one == model || other_follows);
        *lead = Lead {
            openacc: moved(Model::OpenAcc).or(lead.openacc),
            openmp: moved(Model::OpenMp).or(lead.openmp),
            calls: place.device().or(lead.calls),
            is_by_call: false,
            is_mains: true,
        };
    }
    thread.note_choice();
    match model {
        Model::OpenAcc => thread.was_sent_to_host.set(false),
        Model::OpenMp => thread.openmp.set(None),
    }
    match model {
        _ if !other_follows => {}
        Model::OpenAcc => thread.move_openmp(place)?,
        Model::OpenMp => thread.move_openacc(place)?,
    }
    thread.move_calls(place.device())
}

/// For when the program has named a type of device in OpenACC, but no number. That is a choice
/// only between the host and the rest. `named` is `None` for the default type.
pub fn after_openacc_start(named: Option<Place>, in_region: InRegion) -> Result<()> {
    THREAD.with(|thread| {
        thread.openacc.set(None);
        let was_sent_to_host = thread.was_sent_to_host.replace(false);
        match named {
            None if was_sent_to_host => thread.move_openacc(Place::Host),
            Some(Place::Host) => spread(thread, Model::OpenAcc, Place::Host, in_region),
            _ if thread.openmp.get() == Some(Place::Host) => {
                let device = runtime::libgomp()?.and_then(|libgomp| libgomp.openacc_device());
                spread(thread, Model::OpenAcc, Place::of(device), in_region)
            }
            _ => Ok(()),
        }
    })
}

/// `copresent_set_device`, which chooses in every runtime.
pub fn choose(env: &'static DeviceTable) -> Result<()> {
    callback::refuse_in_callback()?;
    let (place, is_mains) = (Some(Place::Device(env.number())), leads()?);
    THREAD.with(|thread| {
        thread.move_everything(env)?;
        let mut lead = LEAD.lock();
        if is_mains || !lead.is_mains {
            *lead = Lead {
                openacc: place,
                openmp: place,
                calls: Some(env.number()),
                is_by_call: true,
                is_mains,
            };
        }
        drop(lead);
        thread.note_choice();
        Ok(())
    })
}

/// The device that a team has from the task that started it, if the program chooses in OpenMP.
fn inherited() -> Result<Option<Place>> {
    let device = match (runtime::libgomp()?, runtime::libomptarget()?) {
        _ if !Model::OpenMp.is_chosen_in() => return Ok(None),
        (_, Some(llvm)) if in_llvm_team()? => llvm.current_device(),
        (Some(libgomp), _) if in_gcc_team()? => libgomp.openmp_device(-1)?,
        _ => return Ok(None),
    };
    Ok(Some(Place::of(device)))
}

/// Where a thread that has not chosen belongs.
fn lead_for(is_new: bool) -> Result<Lead> {
    let mut lead = Some(*LEAD.lock())
        .filter(|lead| is_new || lead.is_mains)
        .unwrap_or(NO_LEAD);
    if let Some(place) = inherited()? {
        lead.is_by_call &= lead.openmp == Some(place);
        lead.openmp = Some(place);
        lead.calls = place.device();
        if !Model::OpenAcc.is_chosen_in() && (place != Place::Host || can_both_use_host()?) {
            lead.openacc = Some(place);
        }
    } else if is_new && lead.openacc.is_none() && Model::OpenAcc.is_chosen_in() {
        // libgomp gives a new thread the latest choice of any other.
        lead.calls = runtime::libgomp()?.and_then(|libgomp| libgomp.openacc_device());
        lead.openacc = lead.calls.map(Place::Device);
        lead.openmp = lead.openacc.filter(|_| !Model::OpenMp.is_chosen_in());
    }
    Ok(lead)
}

/// A team's threads are idle while the main thread chooses. Others may be halfway through a job.
#[cold]
pub(super) fn follow(thread: &Thread, is_new: bool, in_region: InRegion) -> Result<()> {
    let may_move = match thread.tie.get() {
        _ if settings()?.no_auto => false,
        Tie::None => true,
        Tie::Holds => (in_gcc_team()? || in_llvm_team()?) && !in_region(),
        Tie::Chose => false,
    };
    if !may_move {
        return Ok(());
    }
    let lead = lead_for(is_new)?;
    let is_led = lead.openacc.or(lead.openmp).is_some();
    if let Some(number) = lead.calls.filter(|_| lead.is_by_call) {
        thread.move_everything(device_table(number)?)?;
    } else if is_led && runtime::has_several_front_ends() {
        lead.openacc
            .map_or(Ok(()), |place| thread.move_openacc(place))?;
        lead.openmp
            .map_or(Ok(()), |place| thread.move_openmp(place))?;
        thread.move_calls(lead.calls)?;
    } else if is_new && !is_led && start::wanted()?.is_some() {
        // No `copresent run` has told the runtimes, in a program that links the automatic mode or
        // in a rank whose launcher ran under it.
        thread.poll()?;
    }
    Ok(())
}

/// For a default device in OpenMP that is none of ours, and that nothing follows.
pub fn note_unknown_choice() -> Result<()> {
    IS_CHOSEN_IN[Model::OpenMp as usize].store(true, Ordering::Relaxed);
    THREAD.with(Thread::note_choice);
    Ok(())
}
