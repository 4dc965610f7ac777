//! Runtimes of other vendors, which join through callbacks.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::callback::Call;
use super::{Refusal, Runtime};
use crate::device::Device;
use crate::sys::error::{Result, fail};
use copresent_table::Range;

type Associate =
    unsafe extern "C" fn(*mut c_void, *const c_void, *mut c_void, usize, c_int) -> c_int;
type Disassociate = unsafe extern "C" fn(*mut c_void, *const c_void, c_int) -> c_int;
type DeviceAddress = unsafe extern "C" fn(*mut c_void, *const c_void, c_int) -> *mut c_void;
type SetDevice = unsafe extern "C" fn(*mut c_void, c_int) -> c_int;

#[repr(C)]
#[derive(Clone, Copy)]
#[allow(non_camel_case_types)]
pub struct copresent_runtime_info {
    pub struct_size: usize,
    pub name: *const c_char,
    pub user: *mut c_void,
    pub associate: Option<Associate>,
    pub disassociate: Option<Disassociate>,
    pub device_address: Option<DeviceAddress>,
    pub set_device: Option<SetDevice>,
}

pub struct Registered {
    name: String,
    user: usize,
    associate: Associate,
    disassociate: Disassociate,
    device_address: Option<DeviceAddress>,
    set_device: Option<SetDevice>,
}

/// In the order of registration, with the bridged ones.
static REGISTERED: Mutex<Vec<Arc<dyn Runtime>>> = Mutex::new(Vec::new());
/// Spares directives the lock.
static ANY: AtomicBool = AtomicBool::new(false);

pub fn any_registered() -> bool {
    ANY.load(Ordering::Acquire)
}

pub(super) fn all() -> Vec<Arc<dyn Runtime>> {
    REGISTERED.lock().clone()
}

pub fn register(runtime: Arc<dyn Runtime>) {
    let mut registered = REGISTERED.lock();
    registered.push(runtime);
    ANY.store(true, Ordering::Release);
}

pub fn unregister(runtime: &Arc<dyn Runtime>) {
    let mut registered = REGISTERED.lock();
    registered.retain(|other| !Arc::ptr_eq(other, runtime));
    ANY.store(!registered.is_empty(), Ordering::Release);
}

impl Registered {
    /// # Safety
    /// The name must be null or NUL-terminated, and the callbacks must do what the header says.
    pub unsafe fn new(info: &copresent_runtime_info) -> Result<Self> {
        let (Some(associate), Some(disassociate), false) =
            (info.associate, info.disassociate, info.name.is_null())
        else {
            fail!(
                Invalid,
                "a runtime's name, associate and disassociate must not be null"
            );
        };
        Ok(Self {
            // SAFETY: the caller vouches for the name.
            name: unsafe { CStr::from_ptr(info.name) }
                .to_string_lossy()
                .into(),
            user: info.user as usize,
            associate,
            disassociate,
            device_address: info.device_address,
            set_device: info.set_device,
        })
    }
}

impl Runtime for Registered {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_interposed(&self) -> bool {
        false
    }

    fn open(&self, device: &Device) -> Result<Option<i32>> {
        Ok(Some(device.number as i32))
    }

    fn associate(&self, number: i32, host: Range, device: usize) -> Result<(), Refusal> {
        if self.device_address(number, host.last()).is_some() {
            return Err(Refusal::Overlap);
        }
        let _call = Call::of(self.associate as usize);
        // SAFETY: `new`'s caller vouched for the callbacks.
        match unsafe {
            (self.associate)(
                self.user as _,
                host.start() as _,
                device as _,
                host.len(),
                number,
            )
        } {
            0 => Ok(()),
            code => Err(Refusal::Code(code)),
        }
    }

    fn disassociate(&self, number: i32, host: usize) -> Result<(), i32> {
        let _call = Call::of(self.disassociate as usize);
        // SAFETY: as above.
        match unsafe { (self.disassociate)(self.user as _, host as _, number) } {
            0 => Ok(()),
            code => Err(code),
        }
    }

    fn answers_lookups(&self) -> bool {
        self.device_address.is_some()
    }

    fn device_address(&self, number: i32, host: usize) -> Option<usize> {
        let _call = Call::of(self.device_address? as usize);
        // SAFETY: as above.
        let device = unsafe { self.device_address?(self.user as _, host as _, number) };
        (!device.is_null()).then_some(device as usize)
    }

    fn choose(&self, device: &Device) -> Result<()> {
        let _call = self.set_device.map(|set| Call::of(set as usize));
        match self
            .set_device
            // SAFETY: as above.
            .map(|set| unsafe { set(self.user as _, device.number as c_int) })
        {
            None | Some(0) => Ok(()),
            Some(code) => fail!(
                RuntimeError,
                "{} refused device {}, with code {code}",
                self.name,
                device.number
            ),
        }
    }
}
