//! The arguments of LLVM's entry points, as the compilers lay them out.

use super::{Item, Type};
use crate::error::{DecodeError, Result};
use crate::host::field;
use crate::versions::KERNEL_ARGUMENTS;
use crate::{Memory, SourceName};

/// A list as it is passed: arrays side by side, of which the last two may be null.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Arrays {
    pub bases: *mut usize,
    pub begins: *mut usize,
    pub sizes: *mut i64,
    pub types: *mut u64,
    pub names: *mut usize,
    pub mappers: *mut usize,
}

impl Arrays {
    /// An item, and the address of its mapper or zero.
    ///
    /// # Safety
    /// The arrays must be a list that an LLVM compiler made, of more than `i` items.
    #[inline]
    pub unsafe fn item(&self, i: usize) -> (Item, usize) {
        // SAFETY: each array that is there has the element. Names are static C strings.
        unsafe {
            let optional = |array: *mut usize| if array.is_null() { 0 } else { *array.add(i) };
            let item = Item {
                base: *self.bases.add(i),
                begin: *self.begins.add(i),
                size: *self.sizes.add(i) as usize,
                kind: Type::from_bits_retain(*self.types.add(i)),
                name: SourceName::new(optional(self.names)),
            };
            (item, optional(self.mappers))
        }
    }
}

/// What `__tgt_target_kernel` is given, in its largest known version.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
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
    pub const NOWAIT: u64 = 1;

    /// Copies as many bytes as the program's version has. Fields that it lacks are zero.
    #[inline]
    pub fn read(address: usize, memory: &impl Memory) -> Result<Self> {
        let number = u32::from_ne_bytes(field(memory.read(address, size_of::<u32>())?, 0));
        let version = KERNEL_ARGUMENTS.iter().find(|known| known.number == number);
        let given = memory.read(
            address,
            version
                .ok_or(DecodeError::UnknownKernelArguments(number))?
                .bytes,
        )?;
        let mut bytes = [0; size_of::<Self>()];
        bytes[..given.len()].copy_from_slice(given);
        // SAFETY: the fields are integers and raw pointers, for which any bytes will do.
        Ok(unsafe { std::mem::transmute::<[u8; size_of::<Self>()], Self>(bytes) })
    }
}
