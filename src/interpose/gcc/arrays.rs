//! A GCC map list as it is passed: three arrays side by side.

use smallvec::SmallVec;

use crate::sys::error::Result;
use crate::sys::host::{self, ProcessMemory};
pub use copresent_abi::gcc::Columns;
use copresent_abi::gcc::PRIVATE_ARRAY_MARK;
pub use copresent_abi::versions::GCC_BY_VALUE as BY_VALUE;
use copresent_abi::versions::GCC_FIRSTPRIVATE;
use copresent_table::Range;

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
    /// What some of the addresses point to.
    copies: Vec<Vec<u8>>,
}

impl From<Columns<'_>> for OwnedMap {
    fn from(columns: Columns) -> Self {
        Self {
            addresses: SmallVec::from_slice(columns.addresses),
            sizes: SmallVec::from_slice(columns.sizes),
            kinds: SmallVec::from_slice(columns.kinds),
            copies: Vec::new(),
        }
    }
}

impl OwnedMap {
    /// A list that can outlive its caller, and sees no later change to its firstprivate data or to
    /// its iterators.
    pub fn snapshot(columns: Columns) -> Result<Self> {
        let mut map = Self::from(columns);
        for i in (0..map.kinds.len()).filter(|&i| columns.kinds[i] as u8 == GCC_FIRSTPRIVATE) {
            if let Some(range) = Range::between(map.addresses[i], map.addresses[i] + map.sizes[i]) {
                map.point_at_copy(i, range);
            }
        }
        for i in (0..map.kinds.len()).filter(|&i| columns.ends_private_array(i, &ProcessMemory)) {
            map.addresses[i] = PRIVATE_ARRAY_MARK;
        }
        for (i, table) in columns.iterators(&ProcessMemory)? {
            map.point_at_copy(i, table);
        }
        Ok(map)
    }

    fn point_at_copy(&mut self, item: usize, range: Range) {
        let copy = host::with_bytes(range, <[u8]>::to_vec);
        self.addresses[item] = copy.as_ptr() as usize;
        self.copies.push(copy);
    }

    /// Makes the items at an address look like an optional argument that is not there.
    pub fn omit(&mut self, address: usize) {
        let items = self.addresses.iter_mut().filter(|own| **own == address);
        items.for_each(|own| *own = 0);
    }

    pub fn pass_by_value(&mut self, item: usize, value: usize) {
        (self.addresses[item], self.sizes[item], self.kinds[item]) = (value, 0, BY_VALUE.into());
    }

    /// Takes the items that are passed by value from a list of the same kinds. The firstprivate
    /// ones too, since libgomp 13 and later replace their addresses by those of the copies.
    #[inline]
    pub fn take_values(&mut self, given: Columns) {
        let own = self.addresses.iter_mut().zip(&self.kinds);
        for ((own, &own_kind), (&address, &kind)) in
            own.zip(given.addresses.iter().zip(given.kinds))
        {
            if kind as u8 == BY_VALUE || own_kind as u8 == GCC_FIRSTPRIVATE {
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

#[test]
fn a_launch_undoes_what_libgomp_wrote_in_the_list() {
    let given = Columns {
        addresses: &[10, 20],
        sizes: &[8, 8],
        kinds: &[0x030c, 0x0303],
    };
    let mut map = OwnedMap::from(given);
    map.addresses.copy_from_slice(&[11, 21]);
    map.take_values(given);
    assert_eq!(map.addresses[..], [10, 21]);
}
