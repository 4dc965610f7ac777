//! GCC's libgomp, which serves OpenACC and OpenMP from one table.

mod devices;
mod functions;
mod kernels;
mod tasks;

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_setup::DeviceKind;

use functions::Functions;
pub use functions::TargetStandalone;
pub use kernels::GpuKernel;

use super::callback::Call;
use super::{Refusal, Routines, Runtime, offload_is_disabled};
use crate::device::{self, Device, Stream};
use crate::sys::error::{Result, error, fail};
use crate::sys::loader::{self, Library};
use copresent_abi::markers;
use copresent_table::Range;

pub const ACC_ASYNC_SYNC: c_int = -2;
pub const ACC_DEVICE_DEFAULT: c_int = 1;
pub const ACC_DEVICE_HOST: c_int = 2;
const ACC_DEVICE_NVIDIA: c_int = 5;
/// The CPU device takes the place of the AMD plugin.
const ACC_DEVICE_RADEON: c_int = 8;
/// The flags of a construct with no `if` clause; they travel inverted.
const ACC_NO_FLAGS: c_int = !0;
const MAP_USE_DEVICE_PTR_IF_PRESENT: u16 = 16;

/// libgomp's devices of the kind that the process uses.
#[derive(Clone, Copy)]
struct Numbering {
    acc_type: c_int,
    count: usize,
    /// OpenMP numbers devices of all kinds together.
    first_openmp: c_int,
}

pub struct Libgomp {
    pub library: Library,
    pub functions: Functions,
    pub routines: Routines,
    /// In release 12 a pointer to absent data is null on the device. Later it keeps its value.
    pub nulls_absent_pointers: bool,
    plugin: Result<Library>,
    numbering: OnceLock<Numbering>,
    /// Whether the automatic mode moves its data, so that libgomp itself uploads only scalars.
    is_decoded: AtomicBool,
    openacc_started: AtomicBool,
    program_offloads: OnceLock<bool>,
}

fn program_offloads() -> bool {
    loader::program_imports(&["GOACC_", "GOMP_target"])
}

impl Libgomp {
    pub(super) fn discover() -> Option<Result<Self>> {
        let library = Library::defining(markers::LIBGOMP.0)?;
        let find = |name: &CStr| library.address(name);
        let tables =
            Functions::load(find).and_then(|functions| Ok((functions, Routines::load(find)?)));
        let tables = tables.map_err(|name| {
            error!(
                RuntimeError,
                "libgomp lacks {name}; GCC 12 or later is needed"
            )
        });
        // An old libgomp that only runs some library's host threads is no concern of ours.
        if tables.is_err() && !program_offloads() {
            return None;
        }
        let nulls_absent_pointers = find(c"GOMP_taskwait_depend_nowait").is_none();
        Some(tables.map(|(functions, routines)| Self {
            library,
            functions,
            routines,
            nulls_absent_pointers,
            plugin: device::chosen_kind().and_then(device::load_plugin),
            numbering: OnceLock::new(),
            is_decoded: AtomicBool::new(false),
            openacc_started: AtomicBool::new(false),
            program_offloads: OnceLock::new(),
        }))
    }

    fn numbering(&self) -> Numbering {
        if let Some(&numbering) = self.numbering.get() {
            return numbering;
        }
        // SAFETY: both types are ones that libgomp knows.
        let count = |acc_type| unsafe { (self.functions.acc_get_num_devices)(acc_type) };
        let (acc_type, first_openmp) = match device::chosen_kind() {
            Ok(DeviceKind::Cuda) => (ACC_DEVICE_NVIDIA, 0),
            _ => (ACC_DEVICE_RADEON, count(ACC_DEVICE_NVIDIA)),
        };
        let count = count(acc_type) as usize;
        *self.numbering.get_or_init(|| Numbering {
            acc_type,
            count,
            first_openmp,
        })
    }

    /// Fails if the program's GCC code would run on the host while its data is on a device.
    pub fn require_device(&self) -> Result<()> {
        let host_wanted = || {
            let acc_type = std::env::var_os("ACC_DEVICE_TYPE");
            offload_is_disabled() || acc_type.is_some_and(|name| name.eq_ignore_ascii_case("host"))
        };

        if self.numbering().count > 0
            || host_wanted()
            || !self.program_offloads.get_or_init(program_offloads)
        {
            return Ok(());
        }
        self.plugin.clone()?;
        fail!(
            NoDevice,
            "libgomp has no {} device: it had started on the host before copresent was called, or \
             it cannot load the device's plugin\n  try: start the program with `copresent run`, \
             and see what `copresent doctor PROGRAM` says",
            device::chosen_kind()?
        )
    }

    /// The calling thread's OpenACC device, unless that is the host. Starts nothing.
    pub fn openacc_device(&self) -> Option<usize> {
        let Numbering {
            acc_type, count, ..
        } = self.numbering();
        // SAFETY: libgomp ends the process only for a type that has no device.
        unsafe {
            (count > 0 && (self.functions.acc_get_device_type)() != ACC_DEVICE_HOST)
                .then(|| (self.functions.acc_get_device_num)(acc_type) as usize)
        }
    }

    pub fn default_device(&self) -> c_int {
        // SAFETY: no preconditions.
        match unsafe { (self.functions.omp_get_default_device)() } {
            // If offloading is mandatory, libgomp 16 settles the default once it has looked for
            // devices, but not in a team that had started by then.
            c_int::MIN => 0,
            number => number,
        }
    }

    /// Of OpenMP's devices. It is also the host's number.
    pub fn device_count(&self) -> c_int {
        // SAFETY: no preconditions.
        unsafe { (self.functions.omp_get_num_devices)() }
    }

    /// As `device_numbered`, with the default device for a negative number.
    pub fn openmp_device(&self, number: c_int) -> Result<Option<usize>> {
        self.device_numbered(if number < 0 {
            self.default_device()
        } else {
            number
        })
    }

    /// Our number for one of libgomp's OpenMP devices. `None` for the host, and for a bad number.
    pub fn device_numbered(&self, number: c_int) -> Result<Option<usize>> {
        let Numbering {
            count,
            first_openmp,
            ..
        } = self.numbering();
        if (0..first_openmp).contains(&number) {
            fail!(
                NoDevice,
                "libgomp's device {number} is a GPU, but copresent is on the CPU device\n  \
                 try: start the program with `copresent run --device cpu`"
            );
        }
        Ok(usize::try_from(number.saturating_sub(first_openmp))
            .ok()
            .filter(|&device| device < count))
    }

    /// libgomp dies if OpenACC starts implicitly on a device that OpenMP has started, so this must
    /// come before any OpenMP call. It leaves the context current, as libgomp itself would.
    pub fn start_openacc(&self) -> Result<()> {
        if !self.openacc_started.load(Ordering::Acquire)
            && let Some(number) = self.openacc_device()
            && let Some(device) = device::devices()?.get(number)
        {
            self.choose_for_openacc(device)?;
        }
        Ok(())
    }

    pub fn note_decoded(&self) {
        self.is_decoded.store(true, Ordering::Relaxed);
    }

    pub fn openacc_has_started(&self) -> bool {
        self.openacc_started.load(Ordering::Acquire)
    }

    pub fn note_openacc_started(&self, started: bool) {
        self.openacc_started.store(started, Ordering::Release);
    }

    pub fn openmp_number(&self, device: &Device) -> c_int {
        self.numbering().first_openmp + device.number as c_int
    }

    /// The stream of an async queue on the thread's OpenACC device; `None` for `acc_async_sync`.
    pub fn openacc_stream(&self, queue: c_int) -> Result<Option<Stream>> {
        if queue <= ACC_ASYNC_SYNC {
            return match queue {
                ACC_ASYNC_SYNC => Ok(None),
                _ => fail!(Invalid, "{queue} is not an OpenACC queue"),
            };
        }
        // SAFETY: the queue number is valid. An empty `exit data` makes the queue and moves nothing.
        let stream = unsafe {
            let stream = || (self.functions.acc_get_cuda_stream)(queue);
            if stream() == 0 {
                (self.functions.GOACC_exit_data)(
                    ACC_NO_FLAGS,
                    0,
                    null_mut(),
                    null_mut(),
                    null_mut(),
                    queue,
                    0,
                );
            }
            stream()
        };
        if stream == 0 {
            fail!(NoDevice, "libgomp has no stream for OpenACC queue {queue}");
        }
        Ok(Some(Stream(stream).on_this_thread()))
    }

    /// Fails if libgomp made a CUDA context of its own, in which it dies after LLVM's next kernel.
    fn check_context(&self, device: &Device, number: c_int) -> Result<()> {
        let mut shared = Ok(true);
        // SAFETY: libgomp has this device, and frees its own allocation.
        device.backend.with_context(&mut || unsafe {
            let probe = (self.routines.omp_target_alloc)(1, number);
            if probe != 0 {
                shared = device.backend.shares_context(probe);
                (self.routines.omp_target_free)(probe, number);
            }
        })?;
        if !shared? {
            fail!(
                NoDevice,
                "libgomp has started in a CUDA context of its own, which other runtimes cannot \
                 share\n  try: start the program with `copresent run`, or call copresent_init \
                 before its first OpenACC construct"
            );
        }
        Ok(())
    }

    /// The runtime tells its tools of what we do, and they may call back.
    fn call(&self) -> Call {
        Call::of(self.routines.omp_target_alloc as usize)
    }
}

impl Runtime for Libgomp {
    fn name(&self) -> &str {
        "libgomp"
    }

    fn is_interposed(&self) -> bool {
        true
    }

    fn open(&self, device: &Device) -> Result<Option<i32>> {
        let _call = self.call();
        self.require_device()?;
        if device.number >= self.numbering().count {
            return Ok(None);
        }
        self.start_openacc()?;
        let number = self.openmp_number(device);
        self.check_context(device, number)?;
        if !self.is_decoded.load(Ordering::Relaxed) {
            device.backend.await_libgomp_uploads()?;
        }
        Ok(Some(number))
    }

    fn associate(&self, number: i32, host: Range, device: usize) -> Result<(), Refusal> {
        let _call = self.call();
        // SAFETY: libgomp has this device, and only records the addresses.
        match unsafe {
            (self.routines.omp_target_associate_ptr)(host.start(), device, host.len(), 0, number)
        } {
            0 => Ok(()),
            libc::EINVAL => Err(Refusal::Overlap),
            code => Err(Refusal::Code(code)),
        }
    }

    fn disassociate(&self, number: i32, host: usize) -> Result<(), i32> {
        let _call = self.call();
        // SAFETY: as above.
        match unsafe { (self.routines.omp_target_disassociate_ptr)(host, number) } {
            0 => Ok(()),
            code => Err(code),
        }
    }

    /// GCC 12 lacks `omp_get_mapped_ptr`, and `acc_deviceptr` knows only the thread's device.
    fn device_address(&self, number: i32, host: usize) -> Option<usize> {
        let (mut address, mut size, mut kind) = (host, 0, MAP_USE_DEVICE_PTR_IF_PRESENT);
        // SAFETY: libgomp has this device, and the one-item list outlives its region.
        unsafe {
            ((self.routines.omp_target_is_present)(host, number) != 0).then(|| {
                (self.functions.GOMP_target_data_ext)(
                    number,
                    1,
                    &mut address,
                    &mut size,
                    &mut kind,
                );
                (self.functions.GOMP_target_end_data)();
                address
            })
        }
    }

    fn is_one_mapping(&self, number: i32, host: Range) -> bool {
        let current = self
            .openacc_device()
            .map(|device| self.numbering().first_openmp + device as c_int);
        // SAFETY: OpenACC has started, and only compares the addresses.
        current != Some(number)
            || unsafe { (self.functions.acc_is_present)(host.start(), host.len()) } != 0
    }

    fn choose(&self, device: &Device) -> Result<()> {
        self.move_openmp(Some(device.number));
        self.choose_for_openacc(device)
    }
}
