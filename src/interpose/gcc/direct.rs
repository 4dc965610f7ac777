//! Launches an OpenACC kernel on the GPU without libgomp, which would allocate, upload and free
//! its arguments each time. Any list or shape that is out of the ordinary is left to libgomp.

use std::cell::RefCell;
use std::sync::Arc;

use copresent_abi::gcc::KernelCode;
use copresent_table::{POINTER_BYTES, Range};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arrays::{BY_VALUE, Columns};
use super::geometry::{self, MAX_WIDE_WORKERS, WARP};
use super::list::{Item, Kind};
use crate::device::{Arguments, Gpu, Launch, Occupancy};
use crate::interpose::failed_work;
use crate::interpose::{images, libgomp};
use crate::mapping::{Flags, Requester};
use crate::runtime::{self, GpuKernel};
use crate::sys::error::Result;
use crate::sys::{host, tenants};

/// Where the block is taken to lie while the start of its kernel runs on the host.
const NOTIONAL_ADDRESS: usize = 1 << 62;

/// What is known of a kernel on this thread's device.
struct Known {
    function: usize,
    code: Arc<KernelCode>,
    /// With the limit on threads that it was asked for.
    occupancy: Option<(u32, Occupancy)>,
}

thread_local! {
    static KNOWN: RefCell<FxHashMap<usize, Known>> = RefCell::default();
}

/// A map list as a block of arguments: a word for each item, and then the copies of the scalars.
pub struct Direct {
    gpu: &'static Gpu,
    host_kernel: usize,
    code: Arc<KernelCode>,
    arguments: Arguments,
    /// The items that are passed by value.
    values: SmallVec<[usize; 8]>,
    /// Offsets, and the host memory that is copied there, or back.
    inputs: SmallVec<[(usize, Range); 8]>,
    results: SmallVec<[(usize, Range); 2]>,
    /// The kernel's descriptors, whose bounds may be its loops', and their device address.
    privates: (usize, Vec<u8>),
    /// The last launch, and the dimensions that it was given.
    last: Option<([u32; 3], Launch)>,
}

impl Direct {
    /// `addresses` has the device address of each item that has one.
    pub fn new(
        by: &Requester,
        host_kernel: usize,
        (given, items): (Columns, &[Item]),
        addresses: impl Iterator<Item = Option<usize>>,
        privates: impl FnOnce() -> (usize, Vec<u8>),
    ) -> Option<Self> {
        let gpu = by.env.device.fast_paths()?;
        if items.len() != given.kinds.len() || runtime::watches_libgomp() {
            return None;
        }
        let known = |all: &RefCell<FxHashMap<usize, Known>>| {
            Some(all.borrow().get(&tenants::stamp(host_kernel))?.code.clone())
        };
        let code = KNOWN.try_with(known).ok()?;
        let mut direct = Self {
            gpu,
            host_kernel,
            code: code.or_else(|| images::gcc_kernel_code(host_kernel))?,
            arguments: Arguments::default(),
            values: SmallVec::new(),
            inputs: SmallVec::new(),
            results: SmallVec::new(),
            privates: privates(),
            last: None,
        };
        direct.arguments.reserve(items.len() * POINTER_BYTES);
        let mut scalars = SmallVec::<[(usize, usize, Range); 8]>::new();
        for (i, address) in addresses.enumerate() {
            let item = &items[i];
            match (address, item.kind) {
                (Some(address), _) => direct.arguments.set_word(i * POINTER_BYTES, address),
                (None, _) if given.kinds[i] as u8 == BY_VALUE => direct.values.push(i),
                (None, Kind::Data(..) | Kind::DevicePointer) => {
                    let range = item.range()?;
                    let is_fortran_address =
                        item.kind == Kind::DevicePointer && item.size != POINTER_BYTES;
                    let same = scalars.iter().find(|it| it.2.intersection(range).is_some());
                    let offset = match same {
                        _ if is_fortran_address => return None,
                        Some(&(_, offset, same)) => (same == range).then_some(offset)?,
                        None => direct.add_input(range),
                    };
                    let may_change = direct.code.writes.may_change(i);
                    direct.point(i * POINTER_BYTES, offset);
                    direct.arguments.are_written |= may_change;
                    scalars.push((i, offset, range));
                    if may_change {
                        direct.add_result(item, offset, range);
                    }
                }
                // The pointer to the scalar before it.
                (None, Kind::Pointer { .. }) => {
                    let &(owner, target, range) = scalars.last()?;
                    if owner + 1 != i || item.size != 0 || items[owner].kind == Kind::DevicePointer
                    {
                        return None;
                    }
                    let may_change = direct.code.writes.may_change_target_of(i);
                    let offset = direct.arguments.reserve(POINTER_BYTES);
                    direct.point(i * POINTER_BYTES, offset);
                    direct.arguments.are_written |= may_change;
                    direct.point(offset, target);
                    if may_change {
                        direct.add_result(&items[owner], target, range);
                    }
                }
                (None, _) => return None,
            }
        }
        // An earlier download to pinned memory may not have arrived when we read it.
        let is_late = |&(_, range): &(usize, Range)| by.stream.is_some() && gpu.is_pinned(range);
        (direct.arguments.bytes.len() <= Arguments::MAX_BYTES && !direct.inputs.iter().any(is_late))
            .then_some(direct)
    }

    fn point(&mut self, word: usize, target: usize) {
        self.arguments.set_word(word, target);
        self.arguments.pointers.push(word as u32);
    }

    fn add_input(&mut self, range: Range) -> usize {
        let offset = self.arguments.reserve(range.len());
        self.inputs.push((offset, range));
        offset
    }

    fn add_result(&mut self, item: &Item, offset: usize, range: Range) {
        let Kind::Data(flags, _) = item.kind else {
            return;
        };
        if flags.contains(Flags::TO_HOST) && !self.results.contains(&(offset, range)) {
            self.results.push((offset, range));
        }
    }

    /// Returns whether any differs from the last launch's.
    fn take_values(&mut self, given: Columns) -> bool {
        let mut has_changed = false;
        let mut put = |offset: usize, bytes: &[u8]| {
            let own = &mut self.arguments.bytes[offset..][..bytes.len()];
            has_changed |= own != bytes;
            own.copy_from_slice(bytes);
        };
        for &i in &self.values {
            put(i * POINTER_BYTES, &given.addresses[i].to_ne_bytes());
        }
        for &(offset, range) in &self.inputs {
            host::with_bytes(range, |bytes| put(offset, bytes));
        }
        has_changed
    }

    fn occupancy(&self, function: usize, max_threads: u32) -> Result<Occupancy> {
        let ask = |all: &RefCell<FxHashMap<usize, Known>>| {
            let new = || Known {
                function,
                code: self.code.clone(),
                occupancy: None,
            };
            let mut all = all.borrow_mut();
            let known = all
                .entry(tenants::stamp(self.host_kernel))
                .or_insert_with(new);
            match known.occupancy {
                Some((limit, it)) if (known.function, limit) == (function, max_threads) => Ok(it),
                _ => {
                    let occupancy = self.gpu.occupancy(function, max_threads)?;
                    (known.function, known.occupancy) = (function, Some((max_threads, occupancy)));
                    Ok(occupancy)
                }
            }
        };
        (KNOWN.try_with(ask)).unwrap_or_else(|_| self.gpu.occupancy(function, max_threads))
    }

    /// `None` for a shape that libgomp will refuse.
    fn shape(&self, kernel: &GpuKernel, given: [u32; 3]) -> Result<Option<Launch>> {
        let defaults = libgomp()?.default_dimensions();
        let dimension = |i: usize, default: u32| {
            let choices = [kernel.dimensions[i].into(), given[i], default];
            choices.into_iter().find(|&it| it != 0).unwrap_or(0)
        };
        let fixed = [
            dimension(0, defaults[0]),
            dimension(1, defaults[1]),
            dimension(2, WARP),
        ];
        let lanes = fixed[2];
        let threads = fixed[1].saturating_mul(lanes);
        if threads > kernel.max_threads || (fixed[1] > MAX_WIDE_WORKERS && lanes > WARP) {
            return Ok(None);
        }
        let block = self.arguments.placed_at(NOTIONAL_ADDRESS);
        let known = [
            (NOTIONAL_ADDRESS, &block),
            (self.privates.0, &self.privates.1),
        ];
        let read = |address: usize| {
            (known.iter()).find_map(|(start, bytes)| bytes.get(address.checked_sub(*start)?..))
        };
        let loops = &self.code.loops;
        let occupancy = self.occupancy(kernel.function, threads)?;
        let [gangs, workers] = geometry::choose(fixed, loops.sharing, occupancy, |workers| {
            loops.gangs_with_work([workers, lanes], NOTIONAL_ADDRESS, read)
        });
        Ok(Some(Launch {
            function: kernel.function,
            blocks: [gangs, 1, 1],
            threads: [lanes, workers, 1],
            shared_bytes: 0,
        }))
    }

    /// False if libgomp must launch it.
    pub fn launch(&mut self, by: &Requester, given: Columns, dimensions: [u32; 3]) -> Result<bool> {
        let Some(kernel) = libgomp()?.gpu_kernel(self.host_kernel) else {
            return Ok(false);
        };
        let has_changed = self.take_values(given);
        let is_same = |(before, launch): &([u32; 3], Launch)| {
            !has_changed && (*before, launch.function) == (dimensions, kernel.function)
        };
        let launch = match self.last.take().filter(is_same) {
            Some((_, launch)) => Some(launch),
            None => self.shape(&kernel, dimensions)?,
        };
        let Some(launch) = launch else {
            return Ok(false);
        };
        self.last = Some((dimensions, launch));
        let enqueue = |stream, block| self.gpu.enqueue(launch, &[block], stream);
        let outcome = (self.gpu).with_arguments(by.when(), &self.arguments, &self.results, enqueue);
        let origin = by.origin;
        outcome
            .map(|()| true)
            .map_err(|cause| failed_work(origin, cause))
    }
}
