//! Which globals a kernel's code can name, itself or through the functions that it can call.
//!
//! `None` stands for any: it is the answer to whatever is not understood.

mod cubin;
mod process;
mod ptx;
#[cfg(test)]
mod tests;
mod x86;

use std::collections::{HashMap, HashSet};

use copresent_setup::DeviceKind;

pub use process::touched_in_process;
pub use ptx::read_ptx;
use x86::MachineCode;

/// In the names of GCC's, clang's and flang's parallel regions. Only the kernel that takes the
/// address of one can run it.
const OUTLINED: [&str; 3] = ["$_omp_fn$", "_omp_outlined", "_omp_par"];

/// Code that refers to everything by name.
#[derive(Default)]
pub struct Symbols {
    /// What each function mentions.
    functions: HashMap<String, HashSet<String>>,
    variables: HashSet<String>,
    /// What data points to, which any kernel may follow.
    in_data: HashSet<String>,
    /// Mentioned otherwise than in a call. If it is a function, any kernel may come to call it.
    taken: HashSet<String>,
}

impl Symbols {
    fn mention(&mut self, function: &str, name: &str, is_call: bool) {
        let mentions = self.functions.entry(function.into()).or_default();
        mentions.insert(name.into());
        // A function mentions itself for its return addresses.
        if !is_call && name != function && !OUTLINED.iter().any(|part| name.contains(part)) {
            self.taken.insert(name.into());
        }
    }

    /// The variables that a kernel surely does not name.
    pub fn unused_by(&self, kernel: &str) -> Option<HashSet<&str>> {
        let (kernel, _) = self.functions.get_key_value(kernel)?;
        let callable = (self.taken.iter()).filter(|&name| self.functions.contains_key(name));
        let mut open: Vec<_> = callable.chain(&self.in_data).chain([kernel]).collect();
        let mut used = HashSet::new();
        while let Some(name) = open.pop() {
            if used.insert(name) {
                open.extend(self.functions.get(name).into_iter().flatten());
            }
        }
        let unused = self.variables.iter().filter(|name| !used.contains(name));
        Some(unused.map(String::as_str).collect())
    }
}

/// One of LLVM's images.
pub enum Binary {
    Gpu(Symbols),
    Cpu(MachineCode),
}

impl Binary {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        (cubin::read(bytes).map(Self::Gpu)).or_else(|| MachineCode::read(bytes).map(Self::Cpu))
    }

    pub fn kind(&self) -> DeviceKind {
        match self {
            Self::Gpu(_) => DeviceKind::Cuda,
            Self::Cpu(_) => DeviceKind::Cpu,
        }
    }

    pub fn unused_by(&self, kernel: &str) -> Option<HashSet<&str>> {
        match self {
            Self::Gpu(symbols) => symbols.unused_by(kernel),
            Self::Cpu(code) => code.unused_by(kernel),
        }
    }
}
