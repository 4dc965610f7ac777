//! What holds of the decoders whatever they are given. Each `check` turns any bytes into an input,
//! and panics if a property fails. The fuzz targets and `suite/seeded.rs` both call them.

pub mod fortran;
pub mod gcc;
pub mod image;
mod input;
pub mod llvm;
pub mod process;

use copresent_abi::{Absent, Flags, MapList, Role};

/// What came of an input, so that a test can tell that its inputs reach every kind of result.
pub type Outcomes = Vec<&'static str>;

fn outcomes<const N: usize>(candidates: [(&'static str, bool); N]) -> Outcomes {
    let reached = candidates.into_iter().filter(|(_, is_reached)| *is_reached);
    reached.map(|(name, _)| name).collect()
}

fn assert_sane(list: &MapList) {
    for clause in &list.clauses {
        assert!(isize::try_from(clause.range.len()).is_ok(), "{clause:?}");
        if clause.role == Role::Carrier {
            assert!(!clause.has(Flags::TO_HOST), "{clause:?}");
        } else if clause.role != Role::Data {
            assert!(!clause.has(Flags::TO_DEVICE | Flags::TO_HOST), "{clause:?}");
        }
        if clause.role == Role::Pointer {
            assert_eq!(
                (clause.range.len(), clause.if_absent),
                (1, Absent::Skip),
                "{clause:?}"
            );
        }
    }
    for link in &list.links {
        assert_eq!(link.slot.len(), size_of::<usize>(), "{link:?}");
        assert!(link.extent().contains(link.slot), "{link:?}");
        assert!(isize::try_from(link.extent().len()).is_ok(), "{link:?}");
    }
}
