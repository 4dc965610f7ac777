//! GCC's command line, parsed.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::response_files;

/// Flags whose value is the next word, or is joined to them.
#[rustfmt::skip]
const JOINED_OR_SEPARATE: &[&str] = &[
    "-o", "-I", "-J", "-D", "-U", "-L", "-l", "-x", "-B", "-MF", "-MT", "-MQ", "-include",
    "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-iprefix", "-iwithprefixbefore",
    "-iwithprefix", "-imultilib",
];

/// Flags whose value may be the next word.
#[rustfmt::skip]
const SEPARATE: &[&str] = &[
    "-Xlinker", "-Xassembler", "-Xpreprocessor", "-T", "-u", "-z", "-e", "-A", "--param",
    "--sysroot", "-aux-info", "-dumpbase", "-dumpbase-ext", "-dumpdir", "-specs", "-wrapper",
    "-fintrinsic-modules-path",
];

/// GCC's long spellings, whose value is the next word or follows `=`.
const LONG: &[(&str, &str)] = &[
    ("--output", "-o"),
    ("--include-directory", "-I"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--library-directory", "-L"),
    ("--language", "-x"),
    ("--include", "-include"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

/// How far a command goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Preprocess,
    CheckSyntax,
    Assembly,
    Object,
    Link,
}

#[derive(Clone, Debug)]
pub struct Flag {
    /// `-I` for both `-Ifolder` and `-I folder`; the whole word if it takes no value, as `-O2`.
    pub name: String,
    pub value: Option<OsString>,
    /// As it was given.
    pub words: Vec<OsString>,
}

/// A source, an object or a library.
#[derive(Clone, Debug)]
pub struct Input {
    pub path: PathBuf,
    /// `None` for what only the assembler or the linker reads, and for headers.
    pub language: Option<Language>,
    /// The value of the `-x` that covers it.
    pub forced: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Flag(Flag),
    Input(Input),
}

/// With its response files read, and each `-x` moved into the inputs that it covers.
#[derive(Clone, Debug)]
pub struct CommandLine {
    pub arguments: Vec<Argument>,
}

impl CommandLine {
    /// `driver` is the wrapper's language: g++ takes `.c` for C++.
    pub fn parse(words: &[OsString], driver: Language) -> Result<Self> {
        let mut words = response_files::expand(words)?.into_iter();
        let (mut arguments, mut forced) = (Vec::new(), None);
        while let Some(word) = words.next() {
            if !word.as_bytes().starts_with(b"-") || word == "-" {
                arguments.push(Argument::Input(Input::new(word, forced.clone(), driver)));
                continue;
            }
            let flag = Flag::parse(word, &mut words)?;
            match &flag.value {
                Some(value) if flag.name == "-x" => {
                    forced = (value != "none").then(|| value.to_string_lossy().into_owned());
                }
                _ => arguments.push(Argument::Flag(flag)),
            }
        }
        Ok(Self { arguments })
    }

    pub fn flags(&self) -> impl DoubleEndedIterator<Item = &Flag> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Flag(flag) => Some(flag),
            Argument::Input(_) => None,
        })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Flag(_) => None,
        })
    }

    pub fn add(&mut self, flag: &str) {
        self.arguments.push(Argument::Flag(Flag::new(flag)));
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags().any(|flag| flag.name == name)
    }

    /// Which of a flag and its opposite came last, if either came.
    pub fn choice(&self, on: &str, off: &str) -> Option<bool> {
        let mut names = self.flags().rev().map(|flag| &flag.name);
        let last = names.find(|name| *name == on || *name == off);
        last.map(|name| name == on)
    }

    /// The value of each `name`, in order.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &OsStr> {
        let flags = self.flags().filter(move |flag| flag.name == name);
        flags.filter_map(|flag| flag.value.as_deref())
    }

    pub fn output(&self) -> Option<&Path> {
        self.values("-o").last().map(Path::new)
    }

    /// For a command that does not link.
    pub fn check_output(&self) -> Result<()> {
        ensure!(
            self.output().is_none() || self.inputs().count() == 1,
            "-o with -c, -S or -E takes only one source"
        );
        Ok(())
    }

    pub fn has_openacc(&self) -> bool {
        self.choice("-fopenacc", "-fno-openacc") == Some(true)
    }

    pub fn has_openmp(&self) -> bool {
        self.choice("-fopenmp", "-fno-openmp") == Some(true)
    }

    pub fn stage(&self) -> Stage {
        let stages = [
            ("-E", Stage::Preprocess),
            ("-M", Stage::Preprocess),
            ("-MM", Stage::Preprocess),
            ("-fsyntax-only", Stage::CheckSyntax),
            ("-S", Stage::Assembly),
            ("-c", Stage::Object),
        ];
        let first = stages.into_iter().find(|(name, _)| self.has(name));
        first.map_or(Stage::Link, |(_, stage)| stage)
    }

    /// The flags that say how to compile, without those that name a stage or a file to write.
    pub fn compile_flags(&self) -> Vec<OsString> {
        let flags = self.flags().filter(|flag| {
            !flag.is_for_linker() && !flag.is_for_dependencies() && !flag.names_a_result()
        });
        flags.flat_map(|flag| flag.words.clone()).collect()
    }

    pub fn words(&self) -> Vec<OsString> {
        self.arguments.iter().flat_map(Argument::words).collect()
    }
}

impl Argument {
    pub fn words(&self) -> Vec<OsString> {
        match self {
            Self::Flag(flag) => flag.words.clone(),
            Self::Input(input) if input.forced.is_some() => {
                [input.words(), vec!["-x".into(), "none".into()]].concat()
            }
            Self::Input(input) => input.words(),
        }
    }
}

impl Flag {
    pub fn new(word: &str) -> Self {
        Self {
            name: word.into(),
            value: None,
            words: vec![word.into()],
        }
    }

    fn parse(word: OsString, rest: &mut impl Iterator<Item = OsString>) -> Result<Self> {
        let text = word.to_string_lossy().into_owned();
        let tail = |start: usize| Some(OsStr::from_bytes(&word.as_bytes()[start..]).to_owned());
        let long = LONG.iter().find_map(|&(long, short)| {
            let after = text.strip_prefix(long)?;
            match after.starts_with('=') {
                true => Some((short, tail(long.len() + 1))),
                false => after.is_empty().then_some((short, None)),
            }
        });
        let short = || {
            let mut names = [JOINED_OR_SEPARATE, SEPARATE].concat().into_iter();
            names.find(|name| text == *name).map(|name| (name, None))
        };
        let joined = || {
            let name = (JOINED_OR_SEPARATE.iter()).find(|name| text.starts_with(**name))?;
            Some((*name, tail(name.len())))
        };
        let Some((name, value)) = long.or_else(short).or_else(joined) else {
            return Ok(Self {
                words: vec![word],
                ..Self::new(&text)
            });
        };
        let mut words = vec![word];
        let value = match value {
            Some(value) => value,
            None => {
                let next = rest.next();
                words.push(next.with_context(|| format!("{text} lacks its value"))?);
                words[1].clone()
            }
        };
        ensure!(name != "-o" || !value.is_empty(), "-o names no file");
        Ok(Self {
            name: name.into(),
            value: Some(value),
            words,
        })
    }

    #[rustfmt::skip]
    pub fn is_for_linker(&self) -> bool {
        const NAMES: &[&str] = &[
            "-L", "-l", "-Xlinker", "-T", "-u", "-z", "-e", "-r", "-s", "-pie", "-no-pie",
            "-rdynamic", "-nostdlib", "-nostartfiles", "-nodefaultlibs", "-symbolic",
        ];
        const STARTS: &[&str] = &["-Wl,", "-shared", "-static", "-fuse-ld="];
        NAMES.contains(&&*self.name) || STARTS.iter().any(|start| self.name.starts_with(start))
    }

    pub fn is_for_dependencies(&self) -> bool {
        self.name.starts_with("-M") || self.name.starts_with("-Wp,-M")
    }

    pub fn names_a_result(&self) -> bool {
        matches!(&*self.name, "-o" | "-c" | "-S" | "-E" | "-fsyntax-only")
    }
}

impl Input {
    pub fn object(path: PathBuf) -> Self {
        Self {
            path,
            language: None,
            forced: None,
        }
    }

    fn new(path: OsString, forced: Option<String>, driver: Language) -> Self {
        let mut input = Self::object(path.into());
        input.language = match forced.as_deref() {
            Some("c" | "cpp-output") => Some(Language::C),
            Some("c++" | "c++-cpp-output") => Some(Language::Cxx),
            Some("f77" | "f77-cpp-input" | "f95" | "f95-cpp-input") => Some(Language::Fortran),
            Some(_) => None,
            None => match input.suffix() {
                "c" | "i" if driver == Language::Cxx => Some(Language::Cxx),
                "c" | "i" => Some(Language::C),
                "cc" | "cp" | "cxx" | "cpp" | "CPP" | "c++" | "C" | "ii" => Some(Language::Cxx),
                other => match &*other.to_ascii_lowercase() {
                    "f" | "for" | "ftn" | "fpp" | "f90" | "f95" | "f03" | "f08" => {
                        Some(Language::Fortran)
                    }
                    _ => None,
                },
            },
        };
        Self { forced, ..input }
    }

    pub fn suffix(&self) -> &str {
        (self.path.extension().and_then(OsStr::to_str)).unwrap_or_default()
    }

    /// Without a folder.
    pub fn object_name(&self) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension("o")
    }

    /// With its `-x`.
    pub fn words(&self) -> Vec<OsString> {
        let forced = self.forced.iter().flat_map(|name| ["-x", name]);
        let path = self.path.clone().into();
        forced.map(OsString::from).chain([path]).collect()
    }

    pub fn is_fixed_form(&self, line: &CommandLine) -> bool {
        let suffix = self.suffix().to_ascii_lowercase();
        let by_name = matches!(&*suffix, "f" | "for" | "ftn" | "fpp")
            || (self.forced.as_ref()).is_some_and(|name| name.starts_with("f77"));
        self.language == Some(Language::Fortran)
            && (line.choice("-ffixed-form", "-ffree-form")).unwrap_or(by_name)
    }

    /// Whether GCC runs the preprocessor on it.
    pub fn is_preprocessed(&self, line: &CommandLine) -> bool {
        let forced = self.forced.as_deref();
        let by_name = match (self.language, forced) {
            (Some(Language::Fortran), Some(name)) => name.ends_with("-cpp-input"),
            (Some(Language::Fortran), None) => {
                self.suffix().starts_with('F') || self.suffix() == "fpp"
            }
            (_, Some(name)) => !name.ends_with("cpp-output"),
            (_, None) => !matches!(self.suffix(), "i" | "ii"),
        };
        !line.has("-fpreprocessed") && line.choice("-cpp", "-nocpp").unwrap_or(by_name)
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn line(text: &str) -> CommandLine {
        let words: Vec<_> = text.split(' ').map(OsString::from).collect();
        CommandLine::parse(&words, Language::C).unwrap()
    }

    #[test]
    fn a_value_is_never_taken_for_an_input() {
        let line = line("-I a.c -Ib -MT c.c -include d.c --output=e.c -Xlinker f.c g.c -c");
        let inputs: Vec<_> = line.inputs().map(|input| &input.path).collect();
        assert_eq!(inputs, ["g.c"]);
        assert_eq!(line.values("-I").collect::<Vec<_>>(), ["a.c", "b"]);
        assert_eq!(line.output(), Some(Path::new("e.c")));
        assert_eq!(line.stage(), Stage::Object);
    }

    #[test]
    fn x_covers_the_inputs_after_it() {
        let line = line("a.F90 -x c++ b.c -xnone c.c d.o");
        let languages: Vec<_> = line.inputs().map(|input| input.language).collect();
        let expected = [Language::Fortran, Language::Cxx, Language::C].map(Some);
        assert_eq!(languages, [&expected[..], &[None]].concat());
    }

    #[test]
    fn a_missing_value_is_named() {
        let error = CommandLine::parse(&["a.c".into(), "-o".into()], Language::C).unwrap_err();
        assert_eq!(error.to_string(), "-o lacks its value");
    }
}
