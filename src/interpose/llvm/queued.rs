//! An LLVM kernel on a stream of ours. libomptarget still launches it, but has nothing to wait for.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_table::{POINTER_BYTES, Range};
use smallvec::SmallVec;

use super::chain;
use super::items::{Arrays, KernelArguments, Listed, Type};
use super::list::decode;
use crate::device::{Arguments, Gpu, Redirected, Stream};
use crate::interpose::libomptarget;
use crate::mapping::{Absent, Flags, Requester, Role};
use crate::sys::error::Result;
use crate::sys::host;

static IS_INTERCEPTED: OnceLock<bool> = OnceLock::new();
/// Until a launch has come through, we cannot know that this release launches as we expect.
static HAS_COME_THROUGH: AtomicBool = AtomicBool::new(false);

/// `None` unless the kernel can be queued, for which it must move none of the program's data.
/// Otherwise whether it may reach host memory, through a pointer that is not mapped.
pub fn reaches_host(by: &Requester, listed: &Listed) -> Result<Option<bool>> {
    let entry_point = libomptarget()?.functions.__tgt_target_kernel as usize;
    let is_intercepted =
        |gpu: &Gpu| *IS_INTERCEPTED.get_or_init(|| gpu.intercept_launches_of(entry_point));
    let privates = listed.items.iter().filter(|item| item.is(Type::PRIVATE));
    if !by.env.device.fast_paths().is_some_and(is_intercepted)
        || privates
            .clone()
            .any(|item| !item.is(Type::TO | Type::ATTACH))
        || privates.map(|item| item.size).sum::<usize>() > Arguments::MAX_BYTES / 2
    {
        return Ok(None);
    }
    let mut reaches_host = false;
    for clause in &decode(by, listed)?.list.clauses {
        let is_present = by.env.with_visible(clause.range, |_| ()).is_some();
        match (clause.role, is_present) {
            (Role::Pointer, false) => {
                reaches_host |= by.env.entry_for_pointer(clause.range.start()).is_none();
            }
            (_, true) if !clause.has(Flags::ALWAYS) => {}
            (_, false) if clause.if_absent == Absent::Skip && !clause.has(Flags::TO_HOST) => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(reaches_host))
}

/// What libomptarget would copy in goes among our arguments instead. Returns what `start` does.
///
/// # Safety
/// The arguments must have a whole list.
pub unsafe fn launch(
    by: &Requester,
    stream: Stream,
    mut arguments: KernelArguments,
    mut start: impl FnMut(*mut KernelArguments) -> c_int,
) -> Result<c_int> {
    // SAFETY: the caller vouches for the list.
    let items = (0..arguments.count as usize).map(|i| unsafe { arguments.arrays.item(i).0 });
    let items: SmallVec<[_; 16]> = items.collect();
    let mut block = Arguments {
        are_written: true,
        ..Arguments::default()
    };
    let (mut copies, mut needs_runtime) = (SmallVec::<[_; 8]>::new(), false);
    for (i, item) in items
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.is(Type::LITERAL))
    {
        if let Some(range) = Range::unless_empty(item.begin, item.size)? {
            needs_runtime |= item.is(Type::FROM) || range.len() > Arguments::MAX_BYTES;
            if !needs_runtime {
                let offset = block.reserve(range.len());
                host::with_bytes(range, |bytes| block.bytes[offset..].copy_from_slice(bytes));
                copies.push((i, offset.wrapping_add(item.base.wrapping_sub(item.begin))));
            }
        }
    }
    let gpu = (by.env.device.fast_paths())
        .filter(|_| !needs_runtime && block.bytes.len() <= Arguments::MAX_BYTES);
    let Some(gpu) = gpu else {
        chain::note_wait();
        return by
            .env
            .device
            .synchronize(stream)
            .map(|()| start(&mut arguments));
    };
    gpu.with_arguments(stream, &block, |address| {
        let mut bases: SmallVec<[_; 16]> = items.iter().map(|it| it.base).collect();
        let mut begins: SmallVec<[_; 16]> = items.iter().map(|it| it.begin).collect();
        let mut sizes: SmallVec<[_; 16]> = items.iter().map(|it| it.size as i64).collect();
        let mut types: SmallVec<[_; 16]> = items.iter().map(|it| it.kind.bits()).collect();
        for &(i, offset) in &copies {
            (bases[i], begins[i]) = (address.wrapping_add(offset), address.wrapping_add(offset));
            (sizes[i], types[i]) = (
                POINTER_BYTES as i64,
                (Type::LITERAL | Type::PARAMETER).bits(),
            );
        }
        arguments.arrays = Arrays {
            bases: bases.as_mut_ptr(),
            begins: begins.as_mut_ptr(),
            sizes: sizes.as_mut_ptr(),
            types: types.as_mut_ptr(),
            ..arguments.arrays
        };
        if !HAS_COME_THROUGH.load(Ordering::Relaxed) {
            by.env.device.synchronize(stream)?;
        }
        let (status, redirected) = Gpu::redirecting(stream, || start(&mut arguments));
        match redirected {
            Redirected::Queued => HAS_COME_THROUGH.store(true, Ordering::Relaxed),
            Redirected::Waited | Redirected::NoLaunch => chain::note_wait(),
        }
        Ok(status)
    })
}
