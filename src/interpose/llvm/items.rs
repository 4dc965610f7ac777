//! LLVM's map lists as the compilers pass them, and the expansion of user-defined mappers.

use std::cell::Cell;

use copresent_abi::SourceName;
pub use copresent_abi::llvm::{Item, Listed, Type};
use smallvec::SmallVec;

use crate::interpose::decoding::refusal;
use crate::interpose::libomptarget;
use crate::interpose::or_exit;
use crate::mapping::Origin;
use crate::sys::error::Result;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Arrays {
    pub bases: *mut usize,
    pub begins: *mut usize,
    pub sizes: *mut i64,
    pub types: *mut u64,
    pub names: *mut usize,
    pub mappers: *mut usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct KernelArguments {
    pub version: u32,
    pub count: u32,
    pub arrays: Arrays,
    pub trip_count: u64,
    pub flags: u64,
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub dynamic_memory: u32,
}

impl KernelArguments {
    pub const KNOWN_VERSIONS: [u32; 2] = [2, 3];
    pub const NOWAIT: u64 = 1;
}

thread_local! {
    /// The list that a mapper is filling for us. Other handles are libomptarget's own.
    static EXPANDING: Cell<*mut Vec<Item>> = const { Cell::new(std::ptr::null_mut()) };
}

impl Arrays {
    /// # Safety
    /// The arrays must be a list of `count` items that an LLVM compiler made.
    #[inline]
    pub unsafe fn read(self, count: usize, origin: Origin) -> Result<Listed> {
        let mut listed = Listed {
            items: SmallVec::with_capacity(count),
            expansions: Vec::new(),
        };
        for i in 0..count {
            // SAFETY: each array has `count` elements, but the last two may be null. Names are
            // static C strings.
            let (item, mapper) = unsafe {
                let optional = |array: *mut usize| if array.is_null() { 0 } else { *array.add(i) };
                let item = Item {
                    base: *self.bases.add(i),
                    begin: *self.begins.add(i),
                    size: *self.sizes.add(i) as usize,
                    kind: Type::from_bits_retain(*self.types.add(i)),
                    name: SourceName::new(optional(self.names)),
                };
                (item, optional(self.mappers))
            };
            // A mapper must not run on an item that we do not understand.
            item.check_known().map_err(|cause| refusal(cause, origin))?;
            listed.items.push(item);
            if mapper != 0 && !item.is(Type::LITERAL | Type::PRIVATE | Type::ATTACH) {
                // SAFETY: the compiler paired this mapper with the item.
                let components = unsafe { expand(item, mapper) };
                listed.expansions.push((i, components));
            }
        }
        Ok(listed)
    }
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
    // A mapper passes on the direction alone, but modifiers apply to all that it maps.
    let inherited = item.kind & (Type::ALWAYS | Type::DELETE);
    components
        .iter_mut()
        .for_each(|component| component.kind |= inherited);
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
