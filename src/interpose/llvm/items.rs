//! LLVM's map lists as the compilers pass them, and the expansion of user-defined mappers.

use std::cell::Cell;

use copresent_abi::SourceName;
pub use copresent_abi::llvm::{Arrays, Item, KernelArguments, Listed, Type};
use smallvec::SmallVec;

use crate::interpose::decoding::refusal;
use crate::interpose::libomptarget;
use crate::interpose::or_exit;
use crate::mapping::{Action, Origin};
use crate::sys::error::Result;

thread_local! {
    /// The list that a mapper is filling for us. Other handles are libomptarget's own.
    static EXPANDING: Cell<*mut Vec<Item>> = const { Cell::new(std::ptr::null_mut()) };
}

/// Reads a list, and runs its mappers.
///
/// # Safety
/// The arrays must be a list of `count` items that an LLVM compiler made.
#[inline]
pub unsafe fn read(arrays: Arrays, count: usize, origin: Origin) -> Result<Listed> {
    let dialect = libomptarget()?.dialect;
    let mut listed = Listed {
        dialect,
        items: SmallVec::with_capacity(count),
        expansions: Vec::new(),
    };
    for i in 0..count {
        // SAFETY: the caller vouches for the list.
        let (item, mapper) = unsafe { arrays.item(i) };
        listed.items.push(item);
        if mapper != 0 && !item.is(Type::LITERAL | Type::PRIVATE | Type::ATTACH) {
            // A mapper must not run on an item that we do not understand.
            item.check_known(dialect)
                .map_err(|cause| refusal(cause, origin))?;
            // SAFETY: the compiler paired this mapper with the item.
            listed.expand_last(unsafe { expand(item, mapper) });
        }
    }
    if origin.action == Action::Exit {
        listed.restore_bases();
    }
    Ok(listed)
}

/// # Safety
/// `mapper` must be the item's mapper function.
unsafe fn expand(item: Item, mapper: usize) -> Vec<Item> {
    type Mapper = unsafe extern "C" fn(*mut Vec<Item>, usize, usize, i64, u64, usize);
    let mut components = Vec::new();
    let handle = &raw mut components;
    EXPANDING.set(handle);
    // SAFETY: the mapper, and those that it calls, only pass the handle to the two functions below.
    unsafe {
        std::mem::transmute::<usize, Mapper>(mapper)(
            handle,
            item.base,
            item.begin,
            item.size as i64,
            item.kind.bits(),
            item.name.map_or(0, SourceName::address),
        )
    };
    EXPANDING.set(std::ptr::null_mut());
    components
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_mapper_num_components(
    _caller: usize,
    handle: *mut Vec<Item>,
) -> i64 {
    if handle != EXPANDING.get() {
        return or_exit(|| {
            // SAFETY: the handle is libomptarget's.
            Ok(unsafe { (libomptarget()?.functions.__tgt_mapper_num_components)(handle as usize) })
        });
    }
    // The count only shifts `MEMBER_OF`, which we read as a flag, and would overflow it.
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_auto___tgt_push_mapper_component(
    _caller: usize,
    handle: *mut Vec<Item>,
    base: usize,
    begin: usize,
    size: i64,
    kind: u64,
    name: usize,
) {
    // SAFETY: the handle is the list in `expand`, or else libomptarget's.
    or_exit(|| unsafe {
        match handle == EXPANDING.get() {
            true => (*handle).push(Item {
                base,
                begin,
                size: size as usize,
                kind: Type::from_bits_retain(kind),
                name: SourceName::new(name),
            }),
            false => (libomptarget()?.functions.__tgt_push_mapper_component)(
                handle as usize,
                base,
                begin,
                size,
                kind,
                name,
            ),
        }
        Ok(())
    });
}
