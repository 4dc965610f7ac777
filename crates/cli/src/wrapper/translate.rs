//! GCC's flags, as clang and flang take them.
//!
//! In the tables, a name that ends in `*` stands for all that start so.

use std::ffi::OsString;

use anyhow::{Context, Result, bail};

use super::build::{Build, note};
use super::line::{CommandLine, Flag, Input, Language};
use crate::toolchain::{Target, variable};

/// They choose GCC's offloading, its messages or its bookkeeping, or ask for what LLVM does anyway.
#[rustfmt::skip]
const NEEDLESS: &[&str] = &[
    "-fopenacc*", "-fno-openacc", "-fopenmp", "-fno-openmp", "-fopenmp-simd", "-foffload*",
    "-fPIC", "-fpic", "-fPIE", "-fpie", "-fno-pie", "-fno-PIE", "-fno-pic", "-fno-PIC", "-pipe",
    "-fdiagnostics-*", "-fno-diagnostics-*", "-fmessage-length=*", "-fmax-errors=*", "-fopt-info*",
    "-pedantic*", "-m64", "-v", "-B", "-B*",
];

/// gfortran checks each moved source too, and so gives the warnings and enforces the standard.
#[rustfmt::skip]
const NEEDLESS_FOR_FLANG: &[&str] = &[
    "-W*", "-w", "-std=*", "-I", "-J", "-isystem", "-iquote", "-idirafter",
    "-fintrinsic-modules-path*", "-ffree-line-length-*", "-ffree-form", "-ffixed-form", "-cpp",
    "-nocpp", "-fpreprocessed", "-fbacktrace", "-fno-backtrace", "-frecursive", "-fautomatic",
    "-fallow-argument-mismatch", "-fallow-invalid-boz", "-fno-range-check", "-frange-check",
    "-fcray-pointer", "-fdollar-ok", "-fall-intrinsics", "-fmax-identifier-length=*", "-pthread",
    "-fcoarray=single", "-fcoarray=none", "-ffpe-summary=*", "-frealloc-lhs", "-fprotect-parens",
    "-fno-second-underscore", "-fno-fast-math", "-fimplicit-none", "-fno-backslash",
];

#[rustfmt::skip]
const SAME_FOR_BOTH: &[&str] = &[
    "-D", "-U", "-O0", "-O1", "-O2", "-O3", "-ffast-math", "-ffp-contract=off",
    "-ffp-contract=fast", "-fno-signed-zeros", "-freciprocal-math", "-fassociative-math",
    "-fomit-frame-pointer", "-fno-omit-frame-pointer", "--sysroot*",
];

#[rustfmt::skip]
const SAME_FOR_CLANG: &[&str] = &[
    "-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-nostdinc*",
    "-undef", "-P", "-C", "-dM", "-dD", "-H", "-Xpreprocessor", "-Wp,*", "-std=*", "-ansi", "-w",
    "-O", "-Os", "-Oz", "-Og", "-pthread", "-march=*", "-mtune=*", "-mcmodel=*", "-mavx*",
    "-mno-avx*", "-msse*", "-mssse3", "-mfma", "-mno-fma", "-mbmi*", "-mf16c", "-mpopcnt",
    "-mfpmath=sse", "-mprefer-vector-width=*", "-fvisibility*", "-fcommon", "-fno-common",
    "-fwrapv", "-ftrapv", "-fstrict-aliasing", "-fno-strict-aliasing", "-fno-strict-overflow",
    "-fsigned-char", "-funsigned-char", "-fshort-enums", "-fshort-wchar", "-fpack-struct*",
    "-fexceptions", "-fno-exceptions", "-frtti", "-fno-rtti", "-fms-extensions", "-fgnu89-inline",
    "-fno-builtin*", "-funroll-loops", "-fno-unroll-loops", "-fno-inline*", "-finline-functions",
    "-ftree-vectorize", "-fno-tree-vectorize", "-fno-fast-math", "-fmath-errno", "-fno-math-errno",
    "-ffinite-math-only", "-fno-finite-math-only", "-funsafe-math-optimizations",
    "-fno-trapping-math", "-frounding-math", "-ffp-contract=on", "-ffunction-sections",
    "-fdata-sections", "-fno-plt", "-ffile-prefix-map=*", "-fdebug-prefix-map=*",
    "-fmacro-prefix-map=*", "-ftemplate-depth*", "-fconstexpr-depth=*", "-fchar8_t",
    "-fno-char8_t", "-fasynchronous-unwind-tables", "-fno-semantic-interposition",
];

#[rustfmt::skip]
const SAME_FOR_FLANG: &[&str] = &[
    "-fdefault-real-8", "-fdefault-double-8", "-fdefault-integer-8", "-fbackslash", "-fconvert=*",
    "-funderscoring", "-fno-underscoring", "-fno-automatic", "-fstack-arrays", "-fno-stack-arrays",
    "-ffixed-line-length-*",
];

/// Without these, a source would mean something else, or not fit the code that calls it.
#[rustfmt::skip]
const CHANGE_THE_MEANING: &[&str] = &[
    "-m32", "-mx32", "-m16", "-mabi=*", "-mlong-double-*", "-malign-double", "-fdefault-*",
    "-freal-*", "-finteger-*", "-ff2c", "-fsecond-underscore", "-fpack-derived", "-fshort-enums",
    "-fno-align-commons", "-finit-local-zero", "-finit-*=zero", "-finit-integer=0",
    "-finit-logical=*", "-fd-lines-as-code", "-fdec*", "-fcoarray=lib", "-fno-realloc-lhs",
    "-fmodule-private", "-fno-sign-zero", "-frecord-marker=*", "-fsingle-precision-constant",
    "-fpcc-struct-return", "-fleading-underscore", "-fexec-charset=*", "-fsso-struct=*",
    "-include", "-imacros",
];

#[derive(Debug, PartialEq)]
enum Translation {
    Words(Vec<OsString>),
    /// The code is right without it.
    LeftOut,
    Impossible,
}

/// All flags with which LLVM compiles `source`, apart from those for offloading.
pub fn flags(build: &Build, source: &Input) -> Result<Vec<OsString>> {
    let is_fortran = source.language == Some(Language::Fortran);
    let (compiler, setting) = match is_fortran {
        true => ("flang", "COPRESENT_FLANG_FLAGS"),
        false => ("clang", "COPRESENT_CLANG_FLAGS"),
    };
    let (line, name) = (&build.line, source.path.display());
    let target = build.llvm()?.target;
    let (mut words, mut left_out) = (defaults(line, source), Vec::new());
    for flag in line.flags() {
        match translate(flag, is_fortran, target) {
            Translation::Words(more) => words.extend(more),
            Translation::LeftOut => left_out.push(&*flag.name),
            Translation::Impossible => bail!(
                "{name}: {compiler} has nothing like {}, which changes what the source means; \
                 build this file without it, or leave the file to GCC",
                flag.name
            ),
        }
    }
    if !left_out.is_empty() {
        let flags = left_out.join(" ");
        note(
            "warning",
            &format!("{name}: {compiler} compiles this file without {flags}"),
        );
    }
    let own = variable(setting).unwrap_or_default();
    let own = shlex::split(&own.to_string_lossy());
    let own = own.with_context(|| format!("{setting} has an open quote"))?;
    words.extend(own.into_iter().map(OsString::from));
    Ok(words)
}

/// What GCC assumes of a source, and LLVM might not.
fn defaults(line: &CommandLine, source: &Input) -> Vec<OsString> {
    let either = |is, yes, no| OsString::from(if is { yes } else { no });
    match source.language {
        Some(Language::Fortran) => vec![
            either(source.is_fixed_form(line), "-ffixed-form", "-ffree-form"),
            either(source.is_preprocessed(line), "-cpp", "-nocpp"),
        ],
        _ => {
            // GCC 12 only warns of these.
            let lenient = [
                "implicit-function-declaration",
                "implicit-int",
                "int-conversion",
                "incompatible-function-pointer-types",
                "incompatible-pointer-types",
            ];
            let flags = lenient.map(|name| format!("-Wno-error={name}").into());
            [&["-Wno-unknown-warning-option".into()], &flags[..]].concat()
        }
    }
}

fn translate(flag: &Flag, is_fortran: bool, target: Target) -> Translation {
    let name = &*flag.name;
    let is_in = |table: &[&str]| table.iter().any(|pattern| matches(pattern, name));
    let words = |words: &[&str]| Translation::Words(words.iter().map(Into::into).collect());
    let same = Translation::Words(flag.words.clone());
    if flag.is_for_linker() || flag.is_for_dependencies() || flag.names_a_result() {
        return words(&[]);
    }
    match name {
        "-Ofast" => words(&["-O3", "-ffast-math"]),
        "-g0" => words(&["-g0"]),
        // ptxas refuses optimised code with full debug information, and with any of flang 19's.
        _ if name.starts_with("-g") => match (target, is_fortran) {
            (Target::Cpu, _) => words(&["-g"]),
            (_, false) => words(&["-gline-tables-only"]),
            (_, true) => Translation::LeftOut,
        },
        _ if name.starts_with("-Wa,") => Translation::LeftOut,
        _ if name.starts_with("-Wp,") && is_fortran => {
            let macros: Vec<_> = name.split(',').skip(1).collect();
            match macros
                .iter()
                .all(|word| word.starts_with("-D") || word.starts_with("-U"))
            {
                true => words(&macros),
                false => Translation::Impossible,
            }
        }
        _ if is_in(NEEDLESS) || (is_fortran && is_in(NEEDLESS_FOR_FLANG)) => words(&[]),
        _ if is_in(SAME_FOR_BOTH) => same,
        _ if is_in(if is_fortran {
            SAME_FOR_FLANG
        } else {
            SAME_FOR_CLANG
        }) =>
        {
            same
        }
        "-O" | "-Og" => words(&["-O1"]),
        "-Os" | "-Oz" => words(&["-O2"]),
        _ if name.starts_with("-march=") => same,
        // The two compilers warn of different things, and a build that GCC passes should not stop.
        _ if name.starts_with("-Werror") => Translation::LeftOut,
        _ if name.starts_with("-W") => same,
        _ if is_in(CHANGE_THE_MEANING) => Translation::Impossible,
        _ => Translation::LeftOut,
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_is_passed_on_changed_named_or_refused() {
        let words =
            |text: &str| Translation::Words(text.split_whitespace().map(Into::into).collect());
        for (flag, is_fortran, expected) in [
            ("-std=c11", false, words("-std=c11")),
            ("-std=f2008", true, words("")),
            ("-Ofast", true, words("-O3 -ffast-math")),
            ("-Og", true, words("-O1")),
            ("-Wp,-DA=1,-UB", true, words("-DA=1 -UB")),
            ("-fdefault-real-8", true, words("-fdefault-real-8")),
            ("-fshort-enums", false, words("-fshort-enums")),
            ("-fcheck=bounds", true, Translation::LeftOut),
            ("-finit-real=snan", true, Translation::LeftOut),
            ("-fno-such-flag", false, Translation::LeftOut),
            ("-finit-real=zero", true, Translation::Impossible),
            ("-fdefault-real-16", true, Translation::Impossible),
            ("-m32", false, Translation::Impossible),
        ] {
            assert_eq!(
                translate(&Flag::new(flag), is_fortran, Target::Cpu),
                expected,
                "{flag}"
            );
        }
    }
}
