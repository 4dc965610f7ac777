//! A vendor's routines, as the two specifications give them. Each call is sound because of that,
//! and because `Bridge` passes only devices that the runtime has and memory that it can use.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

use super::Family;
use crate::runtime::DataConstruct;
use crate::sys::loader::{Library, function_table};
use copresent_table::Range;

/// What the bridge needs of either model.
pub(super) trait Calls: Send + Sync {
    /// An address in the runtime's code.
    fn code(&self) -> usize;
    /// Starts a device. False if the runtime does not have it, for now.
    fn start(&self, number: c_int) -> bool;
    /// Gives `look` some of the device's memory. `None` if the runtime has no routine for that.
    fn with_memory(&self, number: c_int, look: &dyn Fn(usize) -> bool) -> Option<bool>;
    fn associate(&self, number: c_int, host: Range, device: usize) -> c_int;
    fn disassociate(&self, number: c_int, host: usize) -> c_int;
    fn answers_lookups(&self) -> bool;
    fn device_address(&self, number: c_int, host: usize) -> usize;
    fn choose(&self, number: c_int);
}

/// Fails with the name of a routine that the runtime lacks.
pub(super) fn load(family: Family, library: Library) -> Result<Box<dyn Calls>, &'static str> {
    let find = |name: &CStr| library.address(name);
    Ok(match family {
        Family::OpenAcc => Box::new(OpenAcc {
            table: AccTable::load(find)?,
            memory: AccMemory::load(find).ok(),
            devices: AccDevices::load(find).ok(),
        }),
        Family::OpenMp | Family::Targets => {
            let llvm = Derivative::load(find).ok();
            super::let_libomptarget_find_libomp();
            // Without this reference, calls crash before the first image and after the last.
            // SAFETY: no preconditions.
            (llvm.iter()).for_each(|llvm| unsafe { (llvm.__tgt_rtl_init)() });
            Box::new(OpenMp {
                table: OmpTable::load(find)?,
                lookup: OmpLookup::load(find).ok(),
                memory: OmpMemory::load(find).ok(),
                count: OmpCount::load(find).ok(),
                choice: OmpChoice::load(find).ok(),
                llvm,
            })
        }
    })
}

function_table! {
    AccTable {
        acc_map_data: unsafe extern "C" fn(usize, usize, usize),
        acc_unmap_data: unsafe extern "C" fn(usize),
        acc_deviceptr: unsafe extern "C" fn(usize) -> usize,
    }
}
function_table! {
    AccMemory {
        acc_malloc: unsafe extern "C" fn(usize) -> usize,
        acc_free: unsafe extern "C" fn(usize),
    }
}
function_table! {
    AccDevices {
        acc_get_device_type: unsafe extern "C" fn() -> c_int,
        acc_get_num_devices: unsafe extern "C" fn(c_int) -> c_int,
        acc_get_device_num: unsafe extern "C" fn(c_int) -> c_int,
        acc_set_device_num: unsafe extern "C" fn(c_int, c_int),
    }
}

struct OpenAcc {
    table: AccTable,
    memory: Option<AccMemory>,
    devices: Option<AccDevices>,
}

impl OpenAcc {
    /// Returns the thread's former device, if that was another.
    fn move_to(&self, number: c_int) -> Option<c_int> {
        let devices = self.devices.as_ref()?;
        // SAFETY: see the head of the file. The type is one that the runtime has just named.
        unsafe {
            let kind = (devices.acc_get_device_type)();
            let former = Some((devices.acc_get_device_num)(kind)).filter(|&it| it != number)?;
            (devices.acc_set_device_num)(number, kind);
            Some(former)
        }
    }

    /// OpenACC's routines act on the thread's current device.
    fn on<R>(&self, number: c_int, call: impl FnOnce() -> R) -> R {
        let former = self.move_to(number);
        let result = call();
        former.and_then(|former| self.move_to(former));
        result
    }
}

impl Calls for OpenAcc {
    fn code(&self) -> usize {
        self.table.acc_map_data as usize
    }

    fn start(&self, number: c_int) -> bool {
        // SAFETY: see the head of the file.
        let count =
            |it: &AccDevices| unsafe { (it.acc_get_num_devices)((it.acc_get_device_type)()) };
        number < self.devices.as_ref().map_or(1, count)
    }

    fn with_memory(&self, number: c_int, look: &dyn Fn(usize) -> bool) -> Option<bool> {
        let memory = self.memory.as_ref()?;
        // SAFETY: the runtime frees its own allocation.
        Some(self.on(number, || unsafe {
            let probe = (memory.acc_malloc)(1);
            let answer = look(probe);
            (memory.acc_free)(probe);
            answer
        }))
    }

    fn associate(&self, number: c_int, host: Range, device: usize) -> c_int {
        // SAFETY: see the head of the file.
        self.on(number, || unsafe {
            (self.table.acc_map_data)(host.start(), device, host.len())
        });
        c_int::from(self.device_address(number, host.start()) != device)
    }

    fn disassociate(&self, number: c_int, host: usize) -> c_int {
        // To unmap what is absent is an error that ends the process.
        if self.device_address(number, host) != 0 {
            // SAFETY: see the head of the file.
            self.on(number, || unsafe { (self.table.acc_unmap_data)(host) });
        }
        0
    }

    fn answers_lookups(&self) -> bool {
        true
    }

    fn device_address(&self, number: c_int, host: usize) -> usize {
        // SAFETY: the runtime only compares the address.
        self.on(number, || unsafe { (self.table.acc_deviceptr)(host) })
    }

    fn choose(&self, number: c_int) {
        self.move_to(number);
    }
}

function_table! {
    OmpTable {
        omp_target_associate_ptr: unsafe extern "C" fn(usize, usize, usize, usize, c_int) -> c_int,
        omp_target_disassociate_ptr: unsafe extern "C" fn(usize, c_int) -> c_int,
    }
}
function_table! {
    /// From OpenMP 5.1 on.
    OmpLookup {
        omp_get_mapped_ptr: unsafe extern "C" fn(usize, c_int) -> usize,
    }
}
function_table! {
    OmpMemory {
        omp_target_alloc: unsafe extern "C" fn(usize, c_int) -> usize,
        omp_target_free: unsafe extern "C" fn(usize, c_int),
    }
}
function_table! {
    OmpCount {
        omp_get_num_devices: unsafe extern "C" fn() -> c_int,
    }
}
function_table! {
    OmpChoice {
        omp_set_default_device: unsafe extern "C" fn(c_int),
    }
}
function_table! {
    /// Of libomptarget, and of the runtimes that derive from it.
    Derivative {
        __tgt_rtl_init: unsafe extern "C" fn(),
        __tgt_target_data_begin_mapper: DataConstruct,
    }
}

struct OpenMp {
    table: OmpTable,
    lookup: Option<OmpLookup>,
    memory: Option<OmpMemory>,
    count: Option<OmpCount>,
    choice: Option<OmpChoice>,
    llvm: Option<Derivative>,
}

impl Calls for OpenMp {
    fn code(&self) -> usize {
        self.table.omp_target_associate_ptr as usize
    }

    fn start(&self, number: c_int) -> bool {
        // SAFETY: no preconditions.
        let count = (self.count.as_ref()).map_or(1, |it| unsafe { (it.omp_get_num_devices)() });
        if number >= count || crate::runtime::offload_is_disabled() {
            return false;
        }
        // Declared globals enter its table at a device's first construct.
        if let Some(llvm) = &self.llvm {
            let (begin, none) = (llvm.__tgt_target_data_begin_mapper, null_mut::<usize>());
            // SAFETY: the runtime has this device, and the list is empty.
            unsafe {
                begin(
                    0,
                    number.into(),
                    0,
                    none,
                    none,
                    none.cast(),
                    none.cast(),
                    none,
                    none,
                )
            };
        }
        true
    }

    fn with_memory(&self, number: c_int, look: &dyn Fn(usize) -> bool) -> Option<bool> {
        let memory = self.memory.as_ref()?;
        // SAFETY: the runtime frees its own allocation.
        unsafe {
            let probe = (memory.omp_target_alloc)(1, number);
            let answer = look(probe);
            (memory.omp_target_free)(probe, number);
            Some(answer)
        }
    }

    fn associate(&self, number: c_int, host: Range, device: usize) -> c_int {
        // SAFETY: see the head of the file.
        unsafe {
            (self.table.omp_target_associate_ptr)(host.start(), device, host.len(), 0, number)
        }
    }

    fn disassociate(&self, number: c_int, host: usize) -> c_int {
        // SAFETY: see the head of the file.
        unsafe { (self.table.omp_target_disassociate_ptr)(host, number) }
    }

    fn answers_lookups(&self) -> bool {
        self.lookup.is_some()
    }

    fn device_address(&self, number: c_int, host: usize) -> usize {
        // SAFETY: the runtime only compares the address.
        (self.lookup.as_ref()).map_or(0, |it| unsafe { (it.omp_get_mapped_ptr)(host, number) })
    }

    fn choose(&self, number: c_int) {
        // SAFETY: the runtime only stores the number.
        (self.choice.iter()).for_each(|it| unsafe { (it.omp_set_default_device)(number) });
    }
}
