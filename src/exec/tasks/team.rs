//! The two runtimes that run target tasks, as far as waiting for one needs them.

use super::registry::Id;
use crate::mapping::FrontEnd;
use crate::mapping::globals::Compiler;
use crate::runtime::{self, Libgomp, libomp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Team {
    Gcc,
    Llvm,
}

/// From the top of the address space, which is the kernel's.
pub(super) fn token(id: Id) -> usize {
    !(id as usize)
}

pub(super) fn libgomp() -> Option<&'static Libgomp> {
    runtime::libgomp().ok()?.map(|libgomp| &**libgomp)
}

impl Team {
    pub(super) const ALL: [Self; 2] = [Self::Gcc, Self::Llvm];

    pub(super) fn bit(self) -> u8 {
        1 << self as u8
    }

    pub(super) fn front_end(self) -> FrontEnd {
        match self {
            Self::Gcc => FrontEnd::GccOpenMp,
            Self::Llvm => FrontEnd::of_libomptarget(),
        }
    }

    pub(super) fn compiler(self) -> Compiler {
        match self {
            Self::Gcc => Compiler::Gcc,
            Self::Llvm => Compiler::Llvm,
        }
    }

    /// Tells the calling task from all other live ones.
    pub(super) fn current_task(self) -> usize {
        match self {
            Self::Gcc => libgomp().map_or(0, Libgomp::current_task),
            Self::Llvm => libomp().map_or(0, |libomp| libomp.current_task()),
        }
    }

    /// Whether a task may wait for something that the program does only later, or never run.
    pub(super) fn may_stall(self) -> bool {
        runtime::has_detached_tasks()
            || (self == Self::Llvm && libomp().is_ok_and(|libomp| libomp.can_cancel()))
    }

    /// Runs what tasks are ready, since there may be no other thread to do it, and returns soon.
    pub(super) fn run_ready_tasks(self) {
        match self {
            Self::Gcc => _ = libgomp().inspect(|libgomp| libgomp.run_ready_tasks()),
            Self::Llvm => _ = libomp().inspect(|libomp| libomp.run_ready_tasks()),
        }
    }
}
