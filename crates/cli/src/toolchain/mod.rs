//! Each compiler's commands, flags and link lines.

pub mod gcc;
pub mod intel;
pub mod llvm;
mod release;
mod target;

use std::ffi::OsString;
use std::path::Path;

pub use self::release::{Llvm, program};
pub use self::target::Target;

/// Compilers that `doctor` lists, but has no advice for.
pub const OTHER_DRIVERS: &[&str] = &[
    "nvcc",
    "nvc",
    "nvfortran",
    "crayftn",
    "xlf",
    "amdclang",
    "amdflang",
];

/// Whose entry points some code calls. Intel's compilers call LLVM's.
#[derive(Clone, Copy, PartialEq, Eq, strum::VariantArray)]
pub enum Compiler {
    Gcc,
    Llvm,
}

/// The flag that has a library searched for in these folders, as one word of a shell command.
pub fn rpath_flag(folders: &[&Path]) -> String {
    let folders: Vec<_> = folders.iter().map(|path| path.to_string_lossy()).collect();
    format!("-Wl,-rpath,{}", shell_word(&folders.join(":")))
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub fn shell_word(path: &str) -> String {
    shlex::try_quote(path).expect("a path has no NUL").into()
}

/// A flag and its path as one word.
pub fn joined(flag: &str, path: impl AsRef<Path>) -> OsString {
    let mut word = OsString::from(flag);
    word.push(path.as_ref());
    word
}

/// Quotes only what must be, since `$(copresent flags ...)` removes no quotes.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+,./:@%".contains(letter);
    let words = words.into_iter().map(|word| {
        let word = word.as_ref().to_string_lossy();
        match !word.is_empty() && word.chars().all(is_plain) {
            true => word.into_owned(),
            false => shell_word(&word),
        }
    });
    words.collect::<Vec<_>>().join(" ")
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
