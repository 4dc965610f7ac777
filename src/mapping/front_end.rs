//! Who can ask for a mapping, and the rules in which they differ. No other part of `mapping` asks
//! which compiler has called.

use copresent_abi::llvm::Dialect;
use copresent_table::{Count, Counts};

use crate::device::When;
use crate::runtime::{LendTo, libomptarget};
use crate::sys::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FrontEnd {
    OpenAcc,
    GccOpenMp,
    LlvmOpenMp,
    IntelOpenMp,
    /// Calls of the C ABI and the Fortran module.
    Api,
}

/// The words that messages use for a front end's constructs.
#[derive(Clone, Copy)]
pub enum Vocabulary {
    OpenAcc,
    OpenMp { compiler: &'static str },
    Calls,
}

pub struct Rules {
    /// The name in reports and traces.
    pub key: &'static str,
    pub vocabulary: Vocabulary,
    /// A construct counts an entry once, however many of its clauses name it.
    pub counts_once: bool,
    /// Each mapped member of a struct is an entry, and can leave alone.
    pub splits_structs: bool,
    /// An exit without a copy may name a whole of which only one part is mapped.
    pub releases_parts: bool,
    /// A range that sticks out of the front end's own entries counts as absent in an update or an
    /// exit, and an implicit map takes the first of them.
    pub overlooks_own_parts: bool,
    /// An update of a Fortran section may run past its array.
    pub overruns_sections: bool,
    /// An implicit map asks for a copy back even of a constant, which cannot be written.
    pub downloads_constants: bool,
    /// Two host ranges may be associated with the same device memory.
    pub may_alias: bool,
    /// The last detach gives the device copy the host's value. LLVM's kernels may rely on a pointer
    /// that stays attached.
    pub restores_pointers: bool,
    /// A download of just one attached pointer gives the host its device value.
    pub shows_pointers: bool,
    /// An exit that names a pointer lowers the count that its targets have given it.
    pub spends_carriers: bool,
    /// An exit or a detach with nothing to undo is an error, and so is a hold in the way.
    pub strict: bool,
    /// Kernels and synchronous calls wait for the front end's own queues too.
    pub orders_own_work: bool,
    /// The copies of a synchronous exit do too: LLVM's queued kernels would hold a reference.
    pub exits_follow_own_work: bool,
    /// Its copy routines serve another compiler's code too, which must follow its work.
    pub shares_copy_routines: bool,
    /// Its copies may be packed, put off or pinned; see `shortcuts`.
    pub takes_shortcuts: bool,
    /// What a data region raises.
    pub region_count: Count,
    /// An exit lowers `Count::Region` when no enter is left.
    pub ends_regions: bool,
    /// Shutting the model down undoes its enters.
    pub is_revocable: bool,
    pub lends_to: LendTo,
    /// When synchronous copies run.
    pub copies: When,
}

const OPENACC: Rules = Rules {
    key: "gcc-openacc",
    vocabulary: Vocabulary::OpenAcc,
    counts_once: false,
    splits_structs: true,
    releases_parts: false,
    overlooks_own_parts: false,
    overruns_sections: true,
    downloads_constants: false,
    may_alias: false,
    restores_pointers: true,
    shows_pointers: true,
    spends_carriers: true,
    strict: false,
    orders_own_work: false,
    exits_follow_own_work: false,
    shares_copy_routines: false,
    takes_shortcuts: true,
    region_count: Count::Structured,
    ends_regions: false,
    is_revocable: true,
    lends_to: LendTo::Uninterposed,
    copies: When::AfterDefaultStream,
};

const GCC_OPENMP: Rules = Rules {
    key: "gcc-openmp",
    vocabulary: Vocabulary::OpenMp { compiler: "GCC" },
    counts_once: true,
    splits_structs: false,
    releases_parts: true,
    overruns_sections: false,
    may_alias: true,
    shows_pointers: false,
    spends_carriers: false,
    region_count: Count::Region,
    ends_regions: true,
    is_revocable: false,
    ..OPENACC
};

const LLVM_OPENMP: Rules = Rules {
    key: "llvm-openmp",
    vocabulary: Vocabulary::OpenMp { compiler: "LLVM" },
    overlooks_own_parts: true,
    downloads_constants: true,
    restores_pointers: false,
    exits_follow_own_work: true,
    shares_copy_routines: true,
    copies: When::Now,
    ..GCC_OPENMP
};

const INTEL_OPENMP: Rules = Rules {
    key: "intel-openmp",
    vocabulary: Vocabulary::OpenMp { compiler: "ifx" },
    ..LLVM_OPENMP
};

const API: Rules = Rules {
    key: "copresent",
    vocabulary: Vocabulary::Calls,
    shows_pointers: false,
    spends_carriers: false,
    overruns_sections: false,
    strict: true,
    orders_own_work: true,
    takes_shortcuts: false,
    is_revocable: false,
    lends_to: LendTo::All,
    copies: When::Now,
    ..OPENACC
};

impl FrontEnd {
    /// Whoever calls LLVM's entry points. A process has one libomptarget, LLVM's or Intel's.
    #[inline]
    pub fn of_libomptarget() -> Self {
        match libomptarget() {
            Ok(Some(runtime)) if runtime.dialect == Dialect::Intel => Self::IntelOpenMp,
            _ => Self::LlvmOpenMp,
        }
    }

    #[inline]
    pub fn rules(self) -> &'static Rules {
        match self {
            Self::OpenAcc => &OPENACC,
            Self::GccOpenMp => &GCC_OPENMP,
            Self::LlvmOpenMp => &LLVM_OPENMP,
            Self::IntelOpenMp => &INTEL_OPENMP,
            Self::Api => &API,
        }
    }

    pub fn key(self) -> &'static str {
        self.rules().key
    }
}

impl Rules {
    #[inline]
    pub(super) fn raise(&self, counts: &mut Counts, count: Count) -> Result<()> {
        counts.raise(count)?;
        if count == Count::Dynamic && self.is_revocable {
            counts.raise(Count::Revocable)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn lower(&self, counts: &mut Counts, count: Count, finalize: bool) {
        let is_spent = counts.get(count) == 0;
        counts.lower(count, finalize);
        match count {
            // OpenMP has one count, so either of ours may have to stand in for the other.
            Count::Dynamic if self.ends_regions && (is_spent || finalize) => {
                counts.lower(Count::Region, finalize);
            }
            Count::Dynamic if self.spends_carriers && is_spent && counts.only_carries() => {
                counts.lower(Count::Carrier, finalize);
            }
            Count::Region if is_spent => counts.lower(Count::Dynamic, false),
            Count::Dynamic if self.is_revocable => counts.lower(Count::Revocable, finalize),
            _ => {}
        }
        let revocable = counts.get(Count::Revocable).min(counts.get(Count::Dynamic));
        counts.set(Count::Revocable, revocable);
    }
}
