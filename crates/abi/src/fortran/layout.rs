//! Where a descriptor has its fields.

use copresent_table::{POINTER_BYTES, Range};

use crate::Memory;
use crate::error::Result;
use crate::host::{field, word};
use crate::versions::{FLANG_DESCRIPTORS, GFORTRAN_C_DESCRIPTOR, GFORTRAN_OWN_DESCRIPTOR};

pub(super) const MAX_RANK: usize = 15;
pub(crate) const MIN_DESCRIPTOR_BYTES: usize = Layout::C.header_bytes();
const DIMENSION_BYTES: usize = 3 * POINTER_BYTES;

/// A header that starts with the data's address, and then three words for each dimension.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// The standard's C descriptor, which is flang's only one. The compilers agree on all that is
    /// read here. A dimension is a lower bound, an extent and a stride in bytes.
    C,
    /// A dimension is a stride in elements, a lower bound and an upper bound.
    Gfortran,
}

impl Layout {
    const fn header_bytes(self) -> usize {
        POINTER_BYTES
            * match self {
                Self::C => 3,
                Self::Gfortran => 5,
            }
    }

    /// The element's size is followed by a version of four bytes, and that by the rank.
    const fn element_word(self) -> usize {
        match self {
            Self::C => 1,
            Self::Gfortran => 2,
        }
    }
}

pub(super) struct Header {
    layout: Layout,
    address: usize,
    pub base: usize,
    pub element_bytes: usize,
    pub version: i32,
    pub rank: usize,
}

impl Header {
    #[inline]
    pub fn read(layout: Layout, address: usize, memory: &impl Memory) -> Result<Self> {
        let bytes = memory.read(address, layout.header_bytes())?;
        let version_at = (layout.element_word() + 1) * POINTER_BYTES;
        Ok(Self {
            layout,
            address,
            base: word(bytes, 0),
            element_bytes: word(bytes, layout.element_word()),
            version: i32::from_ne_bytes(field(bytes, version_at)),
            rank: bytes[version_at + size_of::<i32>()].into(),
        })
    }

    /// The header of a descriptor that starts some data, if there is room for all of it.
    #[inline]
    fn starting(layout: Layout, data: Range, memory: &impl Memory) -> Option<Self> {
        let room = data.len().checked_sub(layout.header_bytes())?;
        let header = Self::read(layout, data.start(), memory).ok()?;
        (header.rank <= MAX_RANK && header.rank * DIMENSION_BYTES <= room).then_some(header)
    }

    #[inline]
    fn is_flangs(&self) -> bool {
        self.layout == Layout::C && FLANG_DESCRIPTORS.contains(&self.version)
    }

    pub fn has_known_version(&self) -> bool {
        match self.layout {
            Layout::C => self.version == GFORTRAN_C_DESCRIPTOR || self.is_flangs(),
            Layout::Gfortran => self.version == GFORTRAN_OWN_DESCRIPTOR,
        }
    }

    pub fn dimensions<'a, M: Memory>(
        &self,
        memory: &'a M,
    ) -> Result<impl Iterator<Item = [isize; 3]> + Clone + use<'a, M>> {
        // The header has been read, so its end is an address.
        let first = self.address + self.layout.header_bytes();
        let records = memory
            .read(first, self.rank * DIMENSION_BYTES)?
            .chunks_exact(DIMENSION_BYTES);
        Ok(records.map(|record| [0, 1, 2].map(|index| word(record, index) as isize)))
    }
}

/// Whether mapped data, which starts with a pointer, is one of flang's descriptors.
#[inline]
pub fn is_flang_descriptor(data: Range, memory: &impl Memory) -> bool {
    Header::starting(Layout::C, data, memory).is_some_and(|header| header.is_flangs())
}

/// Whether data that starts with a pointer may be gfortran's descriptor of an array, alone or with
/// the two words that a class or a coarray adds. Only an allocation fills a descriptor in.
pub(crate) fn may_be_gfortran_descriptor(data: Range, is_null: bool, memory: &impl Memory) -> bool {
    let room = data.len().saturating_sub(Layout::Gfortran.header_bytes());
    let has_rank = |header: Header| header.rank == room / DIMENSION_BYTES;
    room >= DIMENSION_BYTES
        && (is_null || Header::starting(Layout::Gfortran, data, memory).is_some_and(has_rank))
}

/// Whether some data starts with either compiler's own descriptor of an array with no elements.
/// Such an array has an address, but nothing to map. Nothing outside the data is read.
pub fn is_empty_array(data: Range, memory: &impl Memory) -> bool {
    let has_dimension = |layout: Layout, is_empty: fn([isize; 3]) -> bool| {
        Header::starting(layout, data, memory).is_some_and(|header| {
            (header.is_flangs() || layout == Layout::Gfortran && header.has_known_version())
                && header
                    .dimensions(memory)
                    .is_ok_and(|mut all| all.any(is_empty))
        })
    };
    has_dimension(Layout::Gfortran, |[_, lower, upper]| upper < lower)
        || has_dimension(Layout::C, |[_, extent, _]| extent == 0)
}

/// The data that a variable of gfortran's points to, if it is the descriptor of an allocated array.
pub fn gfortran_array(variable: Range, memory: &impl Memory) -> Option<Range> {
    may_be_gfortran_descriptor(variable, false, memory).then_some(())?;
    let header = Header::starting(Layout::Gfortran, variable, memory)?;
    let mut dimensions = header.dimensions(memory).ok()?;
    let bytes = dimensions.try_fold(header.element_bytes, |bytes, [_, lower, upper]| {
        bytes.checked_mul(usize::try_from(upper.checked_sub(lower)?).ok()? + 1)
    })?;
    Range::new(header.base, bytes).ok()
}
