//! An LLVM kernel on a stream of ours, with its scalars and private copies among our arguments.
//!
//! libomptarget makes the first launch of each shape, which we watch. We make the later ones.

use std::ffi::c_int;
use std::sync::OnceLock;

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::chain;
use super::items::{Arrays, Item, KernelArguments, Type};
use super::repeats::{self, Repeat, Shape};
use crate::device::{Arguments, Gpu, Stream};
use crate::interpose::{failed_work, libomptarget};
use crate::mapping::Requester;
use crate::runtime;
use crate::sys::error::Result;
use crate::sys::host;

/// The requester's GPU, if libomptarget's launches can be redirected.
pub fn gpu(by: &Requester) -> Result<Option<&'static Gpu>> {
    static IS_INTERCEPTED: OnceLock<bool> = OnceLock::new();
    let entry_point = libomptarget()?.functions.__tgt_target_kernel as usize;
    let is_intercepted =
        |gpu: &&Gpu| *IS_INTERCEPTED.get_or_init(|| gpu.intercept_launches_of(entry_point));
    // A task that is on a chain has been asked about already.
    let is_watched =
        || by.stream.is_none() && !chain::is_attempted() && runtime::watches_libomptarget();
    Ok((by.env.device.fast_paths())
        .filter(|_| !is_watched())
        .filter(is_intercepted))
}

/// What libomptarget would copy in and out.
#[derive(Default)]
struct Copies {
    block: Arguments,
    /// Items, and their parameters as offsets in the block.
    places: SmallVec<[(usize, usize); 8]>,
    results: SmallVec<[(usize, Range); 2]>,
    /// libomptarget decides what becomes of a pointer that is not mapped.
    has_stray_pointer: bool,
}

impl Copies {
    /// `None` if they must be left to libomptarget.
    fn of(by: &Requester, items: &[Item]) -> Option<Self> {
        let (mut copies, mut shared) = (Self::default(), SmallVec::<[Range; 8]>::new());
        copies.block.are_written = true;
        for (i, item) in items
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is(Type::LITERAL))
        {
            let Some(range) = item.range() else {
                copies.has_stray_pointer |= item.base != 0;
                continue;
            };
            let is_private = item.is(Type::PRIVATE);
            let is_result = item.is(Type::FROM) && !is_private;
            if copies.block.bytes.len() + range.len() > Arguments::MAX_BYTES / 2
                || (is_result && by.stream.is_some())
                || (!is_private && shared.iter().any(|it| it.intersection(range).is_some()))
            {
                return None;
            }
            let offset = copies.block.reserve(range.len());
            if item.is(Type::TO) || is_result {
                host::with_bytes(range, |bytes| {
                    copies.block.bytes[offset..].copy_from_slice(bytes)
                });
            }
            copies
                .places
                .push((i, offset.wrapping_add(item.base.wrapping_sub(item.begin))));
            copies.results.extend(is_result.then_some((offset, range)));
            shared.extend((!is_private).then_some(range));
        }
        Some(copies)
    }

    fn place(&self, items: &mut [Item], block: usize) {
        for &(i, offset) in &self.places {
            let item = &mut items[i];
            (item.base, item.begin) = (block.wrapping_add(offset), block.wrapping_add(offset));
            (item.size, item.kind) = (POINTER_BYTES, Type::LITERAL | Type::PARAMETER);
        }
    }
}

fn parameters(items: &[Item]) -> impl Iterator<Item = usize> + Clone {
    (items.iter().filter(|item| item.is(Type::PARAMETER))).map(|item| item.base)
}

fn start_with(
    items: &[Item],
    mut arguments: KernelArguments,
    start: impl FnOnce(*mut KernelArguments) -> c_int,
) -> c_int {
    let mut bases: Vec<_> = items.iter().map(|it| it.base).collect();
    let mut begins: Vec<_> = items.iter().map(|it| it.begin).collect();
    let mut sizes: Vec<_> = items.iter().map(|it| it.size as i64).collect();
    let mut types: Vec<_> = items.iter().map(|it| it.kind.bits()).collect();
    arguments.arrays = Arrays {
        bases: bases.as_mut_ptr(),
        begins: begins.as_mut_ptr(),
        sizes: sizes.as_mut_ptr(),
        types: types.as_mut_ptr(),
        ..arguments.arrays
    };
    start(&mut arguments)
}

/// Returns what `start` does, or would.
///
/// # Safety
/// The arguments must have a whole list.
pub unsafe fn launch(
    by: &Requester,
    gpu: &Gpu,
    kernel: usize,
    mut arguments: KernelArguments,
    start: impl FnOnce(*mut KernelArguments) -> c_int,
) -> Result<c_int> {
    // SAFETY: the caller vouches for the list.
    let items = (0..arguments.count as usize).map(|i| unsafe { arguments.arrays.item(i).0 });
    let mut items: SmallVec<[_; 16]> = items.collect();
    let Some(mut copies) = Copies::of(by, &items) else {
        if let Some(stream) = by.stream {
            chain::note_wait();
            by.env.device.synchronize(stream)?;
        }
        return Ok(start(&mut arguments));
    };
    let shape = (!copies.has_stray_pointer).then(|| Shape::of(by, kernel, &arguments));
    let repeat = shape.as_ref().and_then(repeats::find);
    let environment = repeat
        .as_ref()
        .and_then(|it| it.add_environment(&mut copies.block));

    let mut status = 0;
    let queue = |stream: Stream, block| {
        copies.place(&mut items, block);
        if let Some(repeat) = &repeat {
            let words = repeat.words(parameters(&items), environment.map(|offset| block + offset));
            return gpu.enqueue(repeat.launch, &words, stream);
        }
        let observed;
        (status, observed) = gpu.redirecting(stream, || start_with(&items, arguments, start))?;
        if !observed.is_queued && by.stream.is_some() {
            chain::note_wait();
        }
        if let Some(shape) = shape.filter(|_| status == 0)
            && let Some(repeat) = Repeat::of(gpu, observed, parameters(&items).collect())
        {
            repeats::keep(shape, repeat);
        }
        Ok(())
    };
    let outcome = gpu.with_arguments(by.when(), &copies.block, &copies.results, queue);
    outcome
        .map(|()| status)
        .map_err(|cause| failed_work(by.origin, cause))
}
