//! Each compiler's commands, flags and link lines.

pub mod gcc;
pub mod llvm;

use std::path::Path;

use copresent_setup::DeviceKind;

/// Compilers that `doctor` lists, but has no advice for.
pub const OTHER_DRIVERS: &[&str] = &[
    "nvcc",
    "nvc",
    "nvfortran",
    "crayftn",
    "xlf",
    "ifx",
    "amdclang",
    "amdflang",
];

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Compiler {
    Gcc,
    Llvm,
}

impl Compiler {
    /// The libraries that its code must call.
    pub fn runtimes(self) -> &'static str {
        match self {
            Self::Gcc => "libgomp",
            Self::Llvm => "libomp or libomptarget",
        }
    }
}

/// The one layout in which each compiler's code binds to its own runtime.
pub fn mixed_link_lines(device: DeviceKind) -> Vec<String> {
    vec![
        llvm::link_library(device, "LLVM_OBJECTS", "kernels"),
        gcc::link_program(device, "GCC_OBJECTS", "kernels"),
    ]
}

/// The flag that has a library searched for in these folders, as one word of a shell command.
pub fn rpath_flag(folders: &[&Path]) -> String {
    let folders: Vec<_> = folders.iter().map(|path| path.to_string_lossy()).collect();
    let list = folders.join(":");
    let quoted = shlex::try_quote(&list).expect("a path has no NUL");
    format!("-Wl,-rpath,{quoted}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_stays_one_word_of_the_command() {
        let flag = rpath_flag(&["/opt/my $gcc", "/usr/lib"].map(Path::new));
        let words = shlex::split(&flag).unwrap();
        assert_eq!(words, ["-Wl,-rpath,/opt/my $gcc:/usr/lib"]);
    }
}
