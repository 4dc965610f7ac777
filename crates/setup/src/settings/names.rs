//! The names of our variables, and the warning for a name that is none of them.

use strum::{IntoStaticStr, VariantArray};

use crate::text::{printable, say};

const PREFIX: &str = "COPRESENT_";

/// The variables that users set for a run.
#[derive(Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(prefix = "COPRESENT_", serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Variable {
    Device,
    DeviceNum,
    NoAuto,
    BridgeLlvm,
    Check,
    Suppress,
    Record,
    Compare,
    Tolerance,
    Steps,
    Kernels,
    Arrays,
    RecordLimit,
    Summary,
    Report,
    Trace,
    PoolLimit,
    TransferThreads,
    PinLimit,
    FastPaths,
    BlockingSync,
    OrderByEntry,
    CpuDevices,
    CpuMemory,
    CpuDelayMs,
    CpuStats,
}

impl Variable {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Set by `copresent run` to the names that it has warned of, with `=` between them, since no name
/// can hold one.
pub const WARNED: &str = "COPRESENT_WARNED";

/// Ours too, though they mean nothing to a running program.
const OTHER_NAMES: &[&str] = &[
    // `copresent run`
    crate::RUN_START,
    crate::guesses::GUESSED_DEVICE,
    crate::guesses::GUESSED_NUMBER,
    WARNED,
    // CMake's `find_package`
    "copresent_DIR",
    "copresent_ROOT",
    "COPRESENT_DIR",
    "COPRESENT_ROOT",
    // The build and the CMake package
    "COPRESENT_CARGO",
    "COPRESENT_CARGO_TARGET_DIR",
    "COPRESENT_CLANG",
    "COPRESENT_CLANG_FLAGS",
    "COPRESENT_CUDA_PATH",
    "COPRESENT_FLANG",
    "COPRESENT_FLANG_FLAGS",
    "COPRESENT_LIBOMP_PATH",
    "COPRESENT_NVTX",
    "COPRESENT_OFFLOAD",
    // The compiler wrappers
    "COPRESENT_GCC",
    "COPRESENT_GFORTRAN",
    "COPRESENT_GXX",
    "COPRESENT_INSIDE_WRAPPER",
    "COPRESENT_LLVM_SOURCES",
    "COPRESENT_TARGET",
    // The loader of a whole program
    "COPRESENT_CALL_STACK",
    // The scripts
    "COPRESENT_BUILD_DIR",
    "COPRESENT_BUNDLE",
    "COPRESENT_FPM",
    "COPRESENT_GCC_SUITE_DIR",
    "COPRESENT_IFX",
    "COPRESENT_LLVM_TESTS_ONLY",
    "COPRESENT_PREFIX",
    "COPRESENT_SUITES",
    "COPRESENT_TOOLCHAINS",
    "COPRESENT_VALGRIND",
];

/// Every name that starts like this is left to the tests.
const TEST_PREFIX: &str = "COPRESENT_TEST_";

/// A name that is no setting is offered only for a slip of a letter or two.
const CLOSE: f64 = 0.75;

/// Warns of each variable that looks like one of ours but is not, unless `copresent run` has.
/// Returns the value of [`WARNED`] that keeps a program from saying so again.
pub fn warn_of_unknown_variables() -> Option<String> {
    let warned = std::env::var_os(WARNED).unwrap_or_default();
    let warned = warned.to_string_lossy();
    let mut unknown = Vec::new();
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let Some(meant) = meant_by(&name) else {
            continue;
        };
        if !warned.split('=').any(|said| said == name) {
            let name = printable(&name);
            say(format_args!(
                "warning: the variable {name} is unknown and has no effect; did you mean {meant}?"
            ));
        }
        unknown.push(name.into_owned());
    }
    (!unknown.is_empty()).then(|| unknown.join("="))
}

/// The nearest of our names. `None` if `name` is one of them, or is not meant to be.
fn meant_by(name: &str) -> Option<&'static str> {
    let (family, rest) = name.split_once('_')?;
    let our_family = PREFIX.trim_end_matches('_');
    let is_meant_for_us = family.len().abs_diff(our_family.len()) <= 1
        && strsim::osa_distance(&family.to_ascii_uppercase(), our_family) <= 1;
    let settings = || Variable::VARIANTS.iter().map(|variable| variable.name());
    let is_known = || {
        settings().any(|known| known == name)
            || OTHER_NAMES.contains(&name)
            || name.starts_with(TEST_PREFIX)
    };
    if !is_meant_for_us || is_known() {
        return None;
    }
    let rest = rest.to_ascii_uppercase();
    let likeness =
        |known: &str| strsim::normalized_damerau_levenshtein(&rest, &known[PREFIX.len()..]);
    let others = OTHER_NAMES.iter().filter(|other| likeness(other) >= CLOSE);
    (others.copied().chain(settings())).max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_leads_to_the_name_that_was_meant() {
        for (name, meant) in [
            ("COPRESENT_CHEK", "COPRESENT_CHECK"),
            ("COPRESENT_DEVICENUM", "COPRESENT_DEVICE_NUM"),
            ("COPRESENT_DEVICES", "COPRESENT_DEVICE"),
            ("COPRESENT_DELAY_MS", "COPRESENT_CPU_DELAY_MS"),
            ("COPRESENT_TRACE_FILE", "COPRESENT_TRACE"),
            ("COPRESENT_POOL", "COPRESENT_POOL_LIMIT"),
            ("COPRESENT_PREFX", "COPRESENT_PREFIX"),
            ("COPRESNET_SUMMARY", "COPRESENT_SUMMARY"),
            ("copresent_report", "COPRESENT_REPORT"),
        ] {
            assert_eq!(meant_by(name), Some(meant), "{name}");
        }
    }

    #[test]
    fn our_names_and_those_of_others_pass() {
        let settings = Variable::VARIANTS.iter().map(|variable| variable.name());
        let others = ["PATH", "PRESENT_CHECK", "COPRESENT", "COPRESENT_TEST_SEED"];
        for name in settings.chain(OTHER_NAMES.iter().copied()).chain(others) {
            assert_eq!(meant_by(name), None, "{name}");
        }
    }

    /// The words that start like our variables, in the repository's files that match.
    fn names_in(pattern: &str) -> Vec<String> {
        let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
        let files = glob::glob(&format!("{root}/../../{pattern}")).unwrap();
        let texts = files.map(|file| std::fs::read_to_string(file.unwrap()).unwrap());
        let text = texts
            .collect::<String>()
            .replace("-DCOPRESENT", "COPRESENT");
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let names = words.filter(|word| word.starts_with(PREFIX) && *word != PREFIX);
        names.map(String::from).collect()
    }

    #[test]
    fn the_scripts_and_the_manual_use_only_known_names() {
        for pattern in [
            "scripts/*.sh",
            "tests/*.sh",
            "tests/gcc-suite/*.sh",
            "docs/building.md",
        ] {
            let names = names_in(pattern);
            assert!(!names.is_empty(), "{pattern}");
            for name in names {
                assert_eq!(meant_by(&name), None, "{pattern} has {name}");
            }
        }
    }

    #[test]
    fn the_manual_has_every_setting() {
        let documented = [names_in("docs/command.md"), names_in("docs/cpu-device.md")].concat();
        for name in Variable::VARIANTS.iter().map(|variable| variable.name()) {
            assert!(documented.iter().any(|other| other == name), "{name}");
        }
    }
}
