//! Why a range, a shape or a count cannot be.

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("the address is null")]
    Null,
    #[error("{bytes} bytes at {start:#x} overflow the address space")]
    Overflow { start: usize, bytes: usize },
    #[error("the section's size overflows the address space")]
    SectionOverflow,
    #[error(
        "the section is out of bounds: dimension {dimension} has {extent} elements, \
         and the block takes {count} from offset {offset}"
    )]
    OutOfBounds {
        dimension: usize,
        extent: usize,
        count: usize,
        offset: usize,
    },
    #[error("a reference count overflowed")]
    CountOverflow,
}

pub type Result<T, E = Invalid> = std::result::Result<T, E>;
