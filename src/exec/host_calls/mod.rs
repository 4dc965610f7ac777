//! Host functions that kernels call. One thread for each device runs them, one call at a time.

mod mail;
mod server;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use copresent_setup::{DeviceKind, PerProcess};

use self::mail::{Mail, SLOTS};
use crate::device::When;
use crate::mapping::{DeviceTable, pinned};
use crate::sys::error::{Result, fail};

#[repr(C)]
#[allow(non_camel_case_types)]
pub struct copresent_host_call {
    pub struct_size: usize,
    pub input: *const c_void,
    pub input_bytes: usize,
    pub output: *mut c_void,
    pub output_bytes: usize,
    pub result: i64,
}

pub type HostFunction = unsafe extern "C" fn(*mut copresent_host_call, *mut c_void) -> i32;

/// A function and its `user`, until it is unregistered. It is locked while it runs.
type Registered = Arc<Mutex<Option<(HostFunction, usize)>>>;

#[derive(Default)]
struct Registry {
    /// By device number: the device addresses of the mail, and of the slots' tickets.
    channels: Mutex<BTreeMap<usize, [usize; 2]>>,
    functions: Mutex<BTreeMap<usize, Registered>>,
}

static REGISTRY: PerProcess<Registry> = PerProcess::new();

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Never freed, so that a kernel's late call gets a status.
fn upload(env: &DeviceTable, bytes: &[u8]) -> Result<usize> {
    let address = env.device.allocate(bytes.len(), None)?.start();
    (env.device.backend.write(address, bytes, When::Now)).map(|()| address)
}

fn open_channel(env: &'static DeviceTable) -> Result<[usize; 2]> {
    // `copresent_tickets`: the next ticket, and for each slot its turn and its count of messages.
    let slots = (0..SLOTS as u32).flat_map(|slot| [slot, 0]);
    let tickets: Vec<u8> = [0, 0]
        .into_iter()
        .chain(slots)
        .flat_map(u32::to_ne_bytes)
        .collect();
    let (tickets, host) = (
        upload(env, &tickets)?,
        pinned::allocate(env, size_of::<Mail>())?,
    );
    // SAFETY: the memory is new, aligned and large enough, and is never freed.
    let mail = unsafe { Mail::at(host) };
    let on_device = pinned::device_address(env, host)?;
    server::start(mail, env.device).map(|()| [on_device, tickets])
}

/// Returns the device address of its `copresent_host_function`.
pub fn register(env: &'static DeviceTable, function: HostFunction, user: usize) -> Result<usize> {
    let registry = REGISTRY.get();
    let mut channels = lock(&registry.channels);
    let [mail, tickets] = match channels.get(&env.number()) {
        Some(&channel) => channel,
        None => *channels.entry(env.number()).or_insert(open_channel(env)?),
    };
    drop(channels);
    // The CPU device's threads may need the core that they wait on.
    let pause = match env.device.kind {
        DeviceKind::Cpu => libc::sched_yield as *const () as usize,
        DeviceKind::Cuda => 0,
    };
    let handle = upload(
        env,
        [mail, tickets, pause]
            .map(usize::to_ne_bytes)
            .as_flattened(),
    )?;
    lock(&registry.functions).insert(handle, Arc::new(Mutex::new(Some((function, user)))));
    Ok(handle)
}

pub fn is_registered(handle: usize) -> bool {
    lock(&REGISTRY.get().functions).contains_key(&handle)
}

pub fn unregister(handle: usize) -> Result<()> {
    let Some(registered) = lock(&REGISTRY.get().functions).remove(&handle) else {
        fail!(BadHandle, "{handle:#x} is not a registered host function");
    };
    *lock(&registered) = None;
    Ok(())
}
