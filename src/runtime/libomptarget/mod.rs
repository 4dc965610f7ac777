//! LLVM's libomptarget or Intel's, and the libomp that keeps its default device.

mod functions;

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::OnceLock;

use copresent_setup::DeviceKind;

pub use functions::DataConstruct;
use functions::Functions;

use super::callback::Call;
use super::{Refusal, Routines, Runtime, offload_is_disabled};
use crate::device::{self, Device, Stream};
use crate::sys::error::{Result, error, fail};
use crate::sys::host;
use crate::sys::loader::{self, Library};
use copresent_abi::llvm::{Dialect, Offsets};
use copresent_abi::markers;
use copresent_table::Range;
use parking_lot::ReentrantMutex;

const MAX_DEVICES: usize = 64;
const SINCE_LLVM_23: &CStr = c"omp_get_gprivate_limit";
const INTEROP_DEVICE_NUMBER: c_int = -5;
const INTEROP_TARGETSYNC: c_int = -9;

pub struct Libomptarget {
    pub library: Library,
    pub functions: Functions,
    pub routines: Routines,
    pub dialect: Dialect,
    pub offsets: Offsets,
    code: Option<Range>,
    identities: [OnceLock<Identity>; MAX_DEVICES],
    /// Held while a device starts, which loads its images. LLVM 22 then marks all as loaded, also
    /// one that was registered meanwhile, so registering holds it too.
    pub has_started_a_device: ReentrantMutex<Cell<bool>>,
}

/// What one of the runtime's devices is.
#[derive(Clone, Copy)]
enum Identity {
    Gpu(usize),
    Cpu,
    /// One of Intel's, whose memory is not the host's.
    Foreign,
}

impl Libomptarget {
    pub(super) fn discover() -> Option<Result<Self>> {
        let library = Library::defining(markers::LIBOMPTARGET.0)?;
        let find = |name: &CStr| library.address(name);
        let tables =
            Functions::load(find).and_then(|functions| Ok((functions, Routines::load(find)?)));
        let tables = tables.map_err(|name| {
            error!(
                RuntimeError,
                "libomptarget lacks {name}; LLVM 19 or later is needed"
            )
        });
        Some(tables.map(|(functions, routines)| {
            // Without this reference, calls crash before the first image comes and after the last goes.
            // SAFETY: no preconditions.
            unsafe { (functions.__tgt_rtl_init)() };
            device::expect_independent_streams();
            let identities = [const { OnceLock::new() }; MAX_DEVICES];
            Self {
                dialect: match find(markers::INTEL_LIBOMPTARGET.0) {
                    Some(_) => Dialect::Intel,
                    None => Dialect::Llvm,
                },
                offsets: match find(SINCE_LLVM_23) {
                    Some(_) => Offsets::Bytes,
                    None => Offsets::Elements,
                },
                library,
                code: loader::segment_at(functions.__tgt_target_kernel as usize),
                functions,
                routines,
                identities,
                has_started_a_device: ReentrantMutex::default(),
            }
        }))
    }

    /// Also the number of the host.
    pub fn device_count(&self) -> c_int {
        // SAFETY: the runtime is kept alive.
        unsafe { (self.functions.omp_get_num_devices)() }
    }

    pub fn default_device(&self) -> c_int {
        // SAFETY: no preconditions.
        unsafe { (self.functions.omp_get_default_device)() }
    }

    /// Our number for the default device. Finding out which GPU device 0 is would start it.
    #[inline]
    pub fn current_device(&self) -> Option<usize> {
        match self.default_device() {
            0 => Some(0),
            number => self.device(number).ok().flatten(),
        }
    }

    pub fn choose_host(&self) {
        // SAFETY: no preconditions.
        unsafe { (self.functions.omp_set_default_device)(self.device_count()) };
    }

    #[inline]
    pub fn has_code_at(&self, address: usize) -> bool {
        self.code.is_some_and(|code| code.holds(address))
    }

    /// LLVM does not say which GPU a device is, but the driver knows where its memory lies.
    #[inline]
    fn identity(&self, number: c_int) -> Option<Identity> {
        let identity = self.identities.get(usize::try_from(number).ok()?)?;
        (identity.get().copied()).or_else(|| self.identify(number, identity))
    }

    #[cold]
    fn identify(&self, number: c_int, identity: &OnceLock<Identity>) -> Option<Identity> {
        if number < self.device_count() && !offload_is_disabled() {
            let has_started = self.has_started_a_device.lock();
            has_started.set(true);
            // SAFETY: LLVM has this device, and frees its own allocation.
            unsafe {
                let probe = (self.routines.omp_target_alloc)(1, number);
                let found = match device::gpu_of(probe) {
                    Some(gpu) => Identity::Gpu(gpu),
                    None if self.dialect == Dialect::Intel && !host::is_mapped(probe) => {
                        Identity::Foreign
                    }
                    None => Identity::Cpu,
                };
                identity.get_or_init(|| found);
                (self.routines.omp_target_free)(probe, number);
            }
        }
        identity.get().copied()
    }

    /// Our number for one of LLVM's devices; `None` for the host, or a number out of range.
    #[inline]
    pub fn device(&self, number: c_int) -> Result<Option<usize>> {
        let Some(identity) = self.identity(number) else {
            return Ok(None);
        };
        match (device::chosen_kind()?, identity) {
            (DeviceKind::Cuda, Identity::Gpu(gpu)) => Ok(Some(gpu)),
            (DeviceKind::Cpu, Identity::Cpu) => Ok(Some(number as usize)),
            (ours, _) if self.dialect == Dialect::Intel => fail!(
                NoDevice,
                "Intel's device {number} cannot use the memory of copresent's {ours} device\n  \
                 try: LIBOMPTARGET_PLUGIN=opencl LIBOMPTARGET_DEVICETYPE=cpu copresent run \
                 --device cpu"
            ),
            (ours, _) => fail!(
                NoDevice,
                "copresent is on the {ours} device, but the program's LLVM code was built for \
                 another kind\n  try: choose that kind with `copresent run --device`, or rebuild \
                 the LLVM code for this one"
            ),
        }
    }

    /// LLVM's number for a device; `None` while no image has given LLVM any.
    pub fn number_of(&self, device: &Device) -> Result<Option<c_int>> {
        let count = self.device_count();
        if count == 0 || offload_is_disabled() {
            return Ok(None);
        }
        // The same number is nearly always right, and asking about others would start their GPUs.
        for number in std::iter::once(device.number as c_int).chain(0..count) {
            let mut found = Ok(None);
            device
                .backend
                .with_context(&mut || found = self.device(number))?;
            if found? == Some(device.number) {
                return Ok(Some(number));
            }
        }
        fail!(
            NoDevice,
            "libomptarget does not have device {}",
            device.number
        )
    }

    /// LLVM loads images, and with them declared globals, at a device's first construct.
    pub fn load_images(&self, number: c_int) {
        // SAFETY: LLVM has this device, and the list is empty.
        unsafe {
            (self.functions.__tgt_target_data_begin_mapper)(
                0,
                number.into(),
                0,
                null_mut(),
                null_mut(),
                null_mut(),
                null_mut(),
                null_mut(),
                null_mut(),
            )
        };
    }

    /// The device and stream of an interop object.
    pub fn interop_stream(&self, interop: usize) -> Result<(usize, Stream)> {
        let mut failure = 0;
        // SAFETY: the program vouches that this is one of LLVM's interop objects.
        let (number, stream) = unsafe {
            (
                (self.functions.omp_get_interop_int)(interop, INTEROP_DEVICE_NUMBER, &mut failure),
                (self.functions.omp_get_interop_ptr)(interop, INTEROP_TARGETSYNC, &mut failure),
            )
        };
        match self.device(number as c_int)? {
            Some(device) if failure == 0 && stream != 0 => Ok((device, Stream(stream))),
            _ => fail!(
                Invalid,
                "the interop object has no stream; it needs `init(targetsync: ...)` on a GPU"
            ),
        }
    }

    /// The runtime tells its tools of what we do, and they may call back.
    fn call(&self) -> Call {
        Call::of(self.routines.omp_target_alloc as usize)
    }
}

/// LLVM unlocks an entry's mutex after it has freed it, which would write to whatever another thread
/// has made of that block. While these are held, glibc's cache of this thread has room to keep it.
fn room_for_freed_entry() -> [Box<MaybeUninit<[u8; 96]>>; 2] {
    let take = || std::hint::black_box([Box::new_uninit(), Box::new_uninit()]);
    // Taking from an empty cache may fill it, so something goes in first.
    drop(take());
    take()
}

impl Runtime for Libomptarget {
    fn name(&self) -> &str {
        "libomptarget"
    }

    fn is_interposed(&self) -> bool {
        true
    }

    fn open(&self, device: &Device) -> Result<Option<i32>> {
        let _call = self.call();
        let number = self.number_of(device)?;
        if let Some(number) = number {
            device
                .backend
                .with_context(&mut || self.load_images(number))?;
        }
        Ok(number)
    }

    fn associate(&self, number: i32, host: Range, device: usize) -> Result<(), Refusal> {
        let _call = self.call();
        // SAFETY: LLVM has this device, and only records the addresses.
        let code = unsafe {
            (self.routines.omp_target_associate_ptr)(host.start(), device, host.len(), 0, number)
        };
        if code != 0 {
            return Err(Refusal::Code(code));
        }
        // LLVM accepts overlaps, but a mapping that starts inside the range then hides its tail.
        if self.device_address(number, host.last()) != Some(device + (host.len() - 1)) {
            self.disassociate(number, host.start())
                .map_err(Refusal::Code)?;
            return Err(Refusal::Overlap);
        }
        Ok(())
    }

    fn disassociate(&self, number: i32, host: usize) -> Result<(), i32> {
        let _call = self.call();
        let _room = room_for_freed_entry();
        // SAFETY: as above.
        match unsafe { (self.routines.omp_target_disassociate_ptr)(host, number) } {
            0 => Ok(()),
            code => Err(code),
        }
    }

    fn device_address(&self, number: i32, host: usize) -> Option<usize> {
        // SAFETY: LLVM has this device, and only compares the address.
        Some(unsafe { (self.functions.omp_get_mapped_ptr)(host, number) })
            .filter(|&device| device != 0)
    }

    fn choose(&self, device: &Device) -> Result<()> {
        if let Some(number) = self.number_of(device)? {
            // SAFETY: no preconditions.
            unsafe { (self.functions.omp_set_default_device)(number) };
        }
        Ok(())
    }
}
