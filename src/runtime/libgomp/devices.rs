//! Moves a thread between libgomp's devices.

use super::{ACC_DEVICE_HOST, Libgomp};
use crate::device::{self, Device};
use crate::sys::error::Result;

impl Libgomp {
    /// Does nothing while OpenACC is on the host.
    pub fn choose_for_openacc(&self, device: &Device) -> Result<()> {
        if self.openacc_device().is_some() {
            self.set_openacc_number(device)?;
        }
        Ok(())
    }

    fn set_openacc_number(&self, device: &Device) -> Result<()> {
        let numbering = self.numbering();
        if device.number < numbering.count {
            device.backend.activate()?;
            // SAFETY: libgomp has this device.
            unsafe { (self.functions.acc_set_device_num)(device.number as _, numbering.acc_type) };
            self.note_openacc_started(true);
        }
        Ok(())
    }

    /// libgomp sends new threads along, which is undone unless `is_for_all`.
    pub fn send_openacc_to_host(&self, is_for_all: bool) -> Result<()> {
        let first = &device::devices()?[0];
        // A change of type keeps the default number, and the host has only number 0.
        // SAFETY: there is always a host.
        if unsafe { (self.functions.acc_get_device_num)(ACC_DEVICE_HOST) } != 0 {
            self.set_openacc_number(first)?;
        }
        // SAFETY: as above.
        unsafe { (self.functions.acc_set_device_type)(ACC_DEVICE_HOST) };
        self.note_openacc_started(true);
        if !is_for_all {
            // A thread that is on number 0 of another type stays there.
            self.set_openacc_number(first)?;
        }
        Ok(())
    }

    /// From the host to the default device.
    pub fn bring_openacc_back(&self) -> Result<()> {
        let acc_type = self.numbering().acc_type;
        // SAFETY: OpenACC was on a device of this type before.
        let number = unsafe { (self.functions.acc_get_device_num)(acc_type) };
        if let Some(device) = device::devices()?.get(number as usize) {
            device.backend.activate()?;
        }
        // SAFETY: as above.
        unsafe { (self.functions.acc_set_device_type)(acc_type) };
        Ok(())
    }

    /// Sets OpenMP's default device to one of ours, or with `None` to the host.
    pub fn move_openmp(&self, device: Option<usize>) {
        let numbering = self.numbering();
        let number = match device {
            Some(device) if device >= numbering.count => return,
            Some(device) => numbering.first_openmp + device as i32,
            None => self.device_count(),
        };
        // SAFETY: no preconditions.
        unsafe { (self.functions.omp_set_default_device)(number) };
    }
}
