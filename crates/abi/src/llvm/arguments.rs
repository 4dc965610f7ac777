//! The arguments of LLVM's entry points, as the compilers lay them out.

use super::{Dialect, Item, Type};
use crate::error::{DecodeError, Result};
use crate::host::field;
use crate::versions::LAUNCH_FLAGS;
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
    const FROM_CUDA: u64 = 2;

    /// False for a launch in CUDA's syntax, from LLVM 20 on, whose arrays are no map list.
    #[inline]
    pub fn has_list(&self) -> bool {
        self.flags & Self::FROM_CUDA == 0
    }

    /// Copies as many bytes as the program's version has. Fields that it lacks are zero.
    #[inline]
    pub fn read(address: usize, dialect: Dialect, memory: &impl Memory) -> Result<Self> {
        let version = u32::from_ne_bytes(field(memory.read(address, size_of::<u32>())?, 0));
        let compiler = dialect.compiler();
        let mut known = dialect.kernel_arguments().iter();
        let Some(known) = known.find(|known| known.number == version) else {
            return Err(DecodeError::UnknownKernelArguments { compiler, version });
        };
        let given = memory.read(address, known.bytes)?;
        let mut bytes = [0; size_of::<Self>()];
        bytes[..given.len()].copy_from_slice(given);
        // SAFETY: the fields are integers and raw pointers, for which any bytes will do.
        let read = unsafe { std::mem::transmute::<[u8; size_of::<Self>()], Self>(bytes) };
        match read.flags & !LAUNCH_FLAGS {
            flags if flags != 0 && read.has_list() => {
                Err(DecodeError::UnknownLaunchFlags { compiler, flags })
            }
            _ => Ok(read),
        }
    }
}
