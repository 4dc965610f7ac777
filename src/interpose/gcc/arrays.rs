//! A GCC map list as it is passed: three arrays side by side.

use smallvec::SmallVec;

use crate::sys::host;
pub use copresent_abi::gcc::Columns;
use copresent_table::Range;

const FIRSTPRIVATE: u8 = 12;
/// The kind whose address is itself the kernel's argument.
pub const BY_VALUE: u8 = 13;

#[derive(Clone, Copy)]
pub struct MapArrays {
    pub count: usize,
    pub addresses: *mut usize,
    pub sizes: *mut usize,
    pub kinds: *mut u16,
}

impl MapArrays {
    /// # Safety
    /// The arrays must be a map list that GCC made, and stay as they are while the result is used.
    #[inline]
    pub unsafe fn columns<'a>(self) -> Columns<'a> {
        if self.count == 0 {
            return Columns::default();
        }
        // SAFETY: each array has `count` elements.
        unsafe {
            Columns {
                addresses: std::slice::from_raw_parts(self.addresses, self.count),
                sizes: std::slice::from_raw_parts(self.sizes, self.count),
                kinds: std::slice::from_raw_parts(self.kinds, self.count),
            }
        }
    }
}

pub struct OwnedMap {
    addresses: SmallVec<[usize; 12]>,
    sizes: SmallVec<[usize; 12]>,
    kinds: SmallVec<[u16; 12]>,
    firstprivates: Vec<Vec<u8>>,
}

impl From<Columns<'_>> for OwnedMap {
    fn from(columns: Columns) -> Self {
        Self {
            addresses: SmallVec::from_slice(columns.addresses),
            sizes: SmallVec::from_slice(columns.sizes),
            kinds: SmallVec::from_slice(columns.kinds),
            firstprivates: Vec::new(),
        }
    }
}

impl OwnedMap {
    /// A list that can outlive its caller, and sees no later change to its firstprivate data.
    pub fn with_firstprivates(columns: Columns) -> Self {
        let mut map = Self::from(columns);
        for i in (0..map.kinds.len()).filter(|&i| columns.kinds[i] as u8 == FIRSTPRIVATE) {
            if let Some(range) = Range::between(map.addresses[i], map.addresses[i] + map.sizes[i]) {
                let copy = host::with_bytes(range, <[u8]>::to_vec);
                map.addresses[i] = copy.as_ptr() as usize;
                map.firstprivates.push(copy);
            }
        }
        map
    }

    pub fn pass_by_value(&mut self, item: usize, value: usize) {
        (self.addresses[item], self.sizes[item], self.kinds[item]) = (value, 0, BY_VALUE.into());
    }

    /// Takes the items that are passed by value from a list of the same kinds.
    #[inline]
    pub fn take_values(&mut self, given: Columns) {
        for (own, (&address, &kind)) in
            (self.addresses.iter_mut()).zip(given.addresses.iter().zip(given.kinds))
        {
            if kind as u8 == BY_VALUE {
                *own = address;
            }
        }
    }

    #[inline]
    pub fn columns(&self) -> Columns<'_> {
        Columns {
            addresses: &self.addresses,
            sizes: &self.sizes,
            kinds: &self.kinds,
        }
    }

    #[inline]
    pub fn arrays(&mut self) -> MapArrays {
        MapArrays {
            count: self.kinds.len(),
            addresses: self.addresses.as_mut_ptr(),
            sizes: self.sizes.as_mut_ptr(),
            kinds: self.kinds.as_mut_ptr(),
        }
    }
}
