//! One vendor's runtime for one model, as a borrower.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_setup::{DeviceKind, file_of, printable, say};
use copresent_table::Range;
use once_cell::race::OnceBox;
use parking_lot::Mutex;

use super::calls::{self, Calls};
use super::survey::Object;
use super::{Allocation, Family, Ledger};
use crate::device::{self, Device};
use crate::runtime::callback::Call;
use crate::runtime::{Refusal, Runtime};
use crate::sys::error::Result;
use crate::sys::loader::Library;

/// Set at exit, before the vendors' own handlers end their runtimes.
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub struct Bridge {
    family: Family,
    path: PathBuf,
    name: String,
    pub(super) is_libomptarget: bool,
    /// Looked up at first use: the runtime is found before its constructors have run.
    calls: OnceBox<Result<Box<dyn Calls>, &'static str>>,
    /// The devices that it cannot share.
    refused: Mutex<BTreeSet<usize>>,
    pub ledger: Ledger,
}

impl Bridge {
    pub(super) fn new(family: Family, object: &Object) -> Self {
        let name = file_of(&object.path).file_name().unwrap_or_default();
        Self {
            family,
            path: object.path.clone(),
            name: printable(&name.to_string_lossy()).to_string(),
            is_libomptarget: object.is_libomptarget(),
            calls: OnceBox::new(),
            refused: Mutex::default(),
            ledger: Ledger::default(),
        }
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        self.path.parent()
    }

    /// Also keeps the runtime from being unloaded.
    pub fn library(&self) -> Option<Library> {
        Library::loaded(&self.path)
    }

    fn calls(&self) -> Result<&dyn Calls, &'static str> {
        let load = || calls::load(self.family, self.library().ok_or("its library")?);
        self.calls
            .get_or_init(|| Box::new(load()))
            .as_deref()
            .map_err(|name| *name)
    }

    /// `None` once the runtime may have ended.
    fn call<R>(&self, call: impl FnOnce(&dyn Calls) -> R) -> Option<R> {
        let calls = self.calls().ok()?;
        let _call = Call::of(calls.code());
        (!HAS_ENDED.load(Ordering::Relaxed)).then(|| call(calls))
    }

    /// The host range and the device address that an allocation is the mapping of. OMPT also
    /// reports private copies, which are none, and counts the padding before struct members.
    pub fn mapping_of(&self, number: i32, found: Allocation) -> Option<(Range, usize)> {
        if self.family == Family::OpenAcc || !self.answers_lookups() {
            return Some((found.host, found.memory));
        }
        let device = self.device_address(number, found.host.start())?;
        let bytes = (found.host.len()).checked_sub(device.checked_sub(found.memory)?)?;
        Some((
            Range::unless_empty(found.host.start(), bytes).ok()??,
            device,
        ))
    }

    /// Whether its device of that number has the same memory as ours. `None` if it has no such
    /// device, or one that needs no copies.
    fn shares(calls: &dyn Calls, device: &Device) -> Option<bool> {
        let (number, never_mapped) = (device.number as i32, 0u8);
        calls.start(number).then_some(())?;
        let never_mapped = &raw const never_mapped as usize;
        (calls.device_address(number, never_mapped) != never_mapped).then_some(())?;
        let is_ours = |memory| match device.kind {
            DeviceKind::Cpu => is_ordinary_memory(memory),
            DeviceKind::Cuda => {
                device::gpu_of(memory) == Some(device.number)
                    && device.backend.shares_context(memory).unwrap_or(false)
            }
        };
        let answer = calls.with_memory(number, &is_ours);
        Some(answer.unwrap_or(device.kind == DeviceKind::Cpu))
    }

    fn refuse(&self, device: &Device, cause: &str) {
        if self.refused.lock().insert(device.number) {
            say(format_args!(
                "warning: {} keeps a table of its own on device {}, since {cause}",
                self.name, device.number
            ));
        }
    }
}

/// A GPU's memory can be readable from the host too, but then it is a mapping of a device file.
fn is_ordinary_memory(address: usize) -> bool {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&maps).lines().any(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let mut ends = fields[0]
            .split('-')
            .map(|end| usize::from_str_radix(end, 16));
        let holds = matches!((ends.next(), ends.next()), (Some(Ok(start)), Some(Ok(end)))
            if (start..end).contains(&address));
        holds && fields[1].starts_with("rw") && !line.contains(" /dev/")
    })
}

fn stop_calling_at_exit() {
    extern "C" fn stop() {
        HAS_ENDED.store(true, Ordering::Relaxed);
    }
    static AT_EXIT: Once = Once::new();
    // SAFETY: the handler is a plain function in a library that is never unloaded.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(stop) });
}

impl Runtime for Bridge {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_interposed(&self) -> bool {
        false
    }

    fn is_bridged(&self) -> bool {
        true
    }

    fn open(&self, device: &Device) -> Result<Option<i32>> {
        if self.refused.lock().contains(&device.number) {
            return Ok(None);
        } else if let Err(name) = self.calls() {
            self.refuse(device, &format!("it lacks {name}"));
            return Ok(None);
        }
        let mut shares = None;
        let mut ask = || shares = self.call(|calls| Self::shares(calls, device)).flatten();
        device.backend.with_context(&mut ask)?;
        match shares {
            Some(true) => {
                // Ours holds a reference to libomptarget, which therefore never ends.
                if !self.is_libomptarget {
                    stop_calling_at_exit();
                }
                device::expect_independent_streams();
                return Ok(Some(device.number as i32));
            }
            Some(false) => self.refuse(
                device,
                &format!("its memory is not that of the {} device", device.kind),
            ),
            None => {}
        }
        Ok(None)
    }

    fn associate(&self, number: i32, host: Range, device: usize) -> Result<(), Refusal> {
        if self.device_address(number, host.last()).is_some() {
            return Err(Refusal::Overlap);
        }
        match self.call(|calls| calls.associate(number, host, device)) {
            None | Some(0) => Ok(()),
            Some(code) => Err(Refusal::Code(code)),
        }
    }

    fn disassociate(&self, number: i32, host: usize) -> Result<(), i32> {
        match self.call(|calls| calls.disassociate(number, host)) {
            None | Some(0) => Ok(()),
            Some(code) => Err(code),
        }
    }

    fn answers_lookups(&self) -> bool {
        self.call(|calls| calls.answers_lookups()) == Some(true)
    }

    fn device_address(&self, number: i32, host: usize) -> Option<usize> {
        (self.call(|calls| calls.device_address(number, host))).filter(|&device| device != 0)
    }

    fn choose(&self, device: &Device) -> Result<()> {
        if let Some(number) = self.open(device)? {
            self.call(|calls| calls.choose(number));
        }
        Ok(())
    }
}
