//! LLVM's map lists as the compilers pass them, and the expansion of user-defined mappers.

use std::cell::Cell;

use bitflags::bitflags;
use smallvec::SmallVec;

use crate::interpose::libomptarget;
use crate::interpose::or_exit;
use crate::mapping::Origin;
use crate::sys::error::{Result, fail};
use copresent_table::Range;

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Type: u64 {
        const TO = 0x1;
        const FROM = 0x2;
        const ALWAYS = 0x4;
        const DELETE = 0x8;
        /// The base is the address of a pointer to the data.
        const POINTER_AND_OBJECT = 0x10;
        const PARAMETER = 0x20;
        const RETURN = 0x40;
        const PRIVATE = 0x80;
        const LITERAL = 0x100;
        const IMPLICIT = 0x200;
        const CLOSE = 0x400;
        const PRESENT = 0x1000;
        const HOLD = 0x2000;
        /// The base is the address of a pointer or descriptor, and the size is that one's.
        const ATTACH = 0x4000;
        const NULL_IF_ABSENT = 0x8000;
        const STRIDED = 1 << 44;
        /// The parent's position, plus one.
        const MEMBER_OF = 0xffff << 48;
    }
}

#[derive(Clone, Copy)]
pub struct Item {
    pub base: usize,
    pub begin: usize,
    pub size: usize,
    pub kind: Type,
    pub name: usize,
}

impl Item {
    #[inline]
    pub fn is(&self, kind: Type) -> bool {
        self.kind.intersects(kind)
    }

    pub fn range(&self) -> Option<Range> {
        Range::between(self.begin, self.begin.wrapping_add(self.size))
    }

    /// A variable that a lambda captures, whose pointer in the lambda must be translated.
    pub fn is_capture(&self) -> bool {
        self.kind
            .contains(Type::POINTER_AND_OBJECT | Type::LITERAL | Type::IMPLICIT)
    }
}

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

pub type Items = SmallVec<[Item; 16]>;

thread_local! {
    /// The list that a mapper is filling for us. Other handles are libomptarget's own.
    static EXPANDING: Cell<*mut Vec<Item>> = const { Cell::new(std::ptr::null_mut()) };
}

/// An item, and the items that its mapper stands for, if it has one.
pub struct Listed {
    pub items: Items,
    pub expansions: Vec<(usize, Vec<Item>)>,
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
            // SAFETY: each array has `count` elements, but the last two may be null.
            let (item, mapper) = unsafe {
                let optional = |array: *mut usize| if array.is_null() { 0 } else { *array.add(i) };
                let item = Item {
                    base: *self.bases.add(i),
                    begin: *self.begins.add(i),
                    size: *self.sizes.add(i) as usize,
                    kind: Type::from_bits_retain(*self.types.add(i)),
                    name: optional(self.names),
                };
                (item, optional(self.mappers))
            };
            check_known(item, origin)?;
            listed.items.push(item);
            if mapper != 0 && !item.is(Type::LITERAL | Type::PRIVATE | Type::ATTACH) {
                // SAFETY: the compiler paired this mapper with the item.
                let components = unsafe { expand(item, mapper) };
                components
                    .iter()
                    .try_for_each(|&component| check_known(component, origin))?;
                listed.expansions.push((i, components));
            }
        }
        Ok(listed)
    }
}

#[inline]
fn check_known(item: Item, origin: Origin) -> Result<()> {
    if !Type::all().contains(item.kind) {
        fail!(
            Invalid,
            "unknown map kind {:#x} in {origin}: this LLVM is newer than copresent knows\n  \
             try: run with --no-auto and share the data by hand",
            item.kind.bits()
        );
    }
    Ok(())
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
            item.name,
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
                name,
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
