//! What a variable's value may be. Letter case and blanks around it do not matter, and one that is
//! empty or blank counts as unset.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::{Check, DeviceKind, Tolerance};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {value:?}, but must be {expected}")]
pub struct BadSetting {
    pub(super) name: &'static str,
    value: String,
    expected: &'static str,
}

/// A value, or a description of the values that would have been accepted.
pub type Parsed<T> = Result<T, &'static str>;

pub struct Variables<'a>(pub &'a dyn Fn(&str) -> Option<OsString>);

pub const ENVIRONMENT: Variables = Variables(&|name| std::env::var_os(name));

impl Variables<'_> {
    pub fn parse<T>(
        &self,
        name: impl Into<&'static str>,
        parser: fn(&str) -> Parsed<T>,
    ) -> Result<Option<T>, BadSetting> {
        let name = name.into();
        parse(name, &(self.0)(name).unwrap_or_default(), parser)
    }

    pub fn is_on(&self, name: impl Into<&'static str>) -> Result<bool, BadSetting> {
        Ok(self.parse(name, switch)?.unwrap_or(false))
    }

    pub fn is_off(&self, name: impl Into<&'static str>) -> Result<bool, BadSetting> {
        Ok(self.parse(name, switch)? == Some(false))
    }

    /// Of a folder, or of a file to read.
    pub fn path(&self, name: impl Into<&'static str>) -> Result<Option<PathBuf>, BadSetting> {
        let expected = "a path, or 0";
        self.file(name)
            .map_err(|bad| BadSetting { expected, ..bad })
    }

    pub fn file(&self, name: impl Into<&'static str>) -> Result<Option<PathBuf>, BadSetting> {
        let name = name.into();
        output_file(name, &(self.0)(name).unwrap_or_default())
    }
}

fn parse<T>(
    name: &'static str,
    value: &OsStr,
    parser: fn(&str) -> Parsed<T>,
) -> Result<Option<T>, BadSetting> {
    let value = value.to_string_lossy();
    let word = value.trim().to_ascii_lowercase();
    let parsed = (!word.is_empty()).then(|| parser(&word)).transpose();
    parsed.map_err(|expected| BadSetting {
        name,
        value: value.into(),
        expected,
    })
}

/// The file that a variable or a flag names, unless it says "off".
pub fn output_file(name: &'static str, value: &OsStr) -> Result<Option<PathBuf>, BadSetting> {
    let names_file = parse(name, value, |word| match switch(word) {
        Ok(true) => Err("the name of the file to write, or 0"),
        Ok(false) => Ok(false),
        Err(_) => Ok(true),
    })?;
    Ok((names_file == Some(true)).then(|| value.into()))
}

pub fn device(word: &str) -> Parsed<Option<DeviceKind>> {
    let kind = (word != "auto").then(|| word.parse()).transpose();
    kind.or(Err("auto, cpu or cuda"))
}

fn switch(word: &str) -> Parsed<bool> {
    match word {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("1 or 0"),
    }
}

pub fn check(word: &str) -> Parsed<Check> {
    match (word, switch(word)) {
        ("strict", _) => Ok(Check::Strict),
        (_, Ok(true)) => Ok(Check::On),
        (_, Ok(false)) => Ok(Check::Off),
        _ => Err("1, 0 or strict"),
    }
}

/// Separated by commas.
pub fn patterns(word: &str) -> Parsed<Vec<String>> {
    let patterns = word.split(',').map(str::trim).filter(|it| !it.is_empty());
    Ok(patterns.map(String::from).collect())
}

pub fn steps(word: &str) -> Parsed<RangeInclusive<u64>> {
    let (first, last) = word.split_once(['-', ':']).unwrap_or((word, word));
    let end = |text: &str, open| match text.trim() {
        "" => Some(open),
        text => text.parse().ok(),
    };
    match (end(first, 1), end(last, u64::MAX)) {
        (Some(first @ 1..), Some(last)) if first <= last => Ok(first..=last),
        _ => Err("a step or a range of steps, counted from 1, such as 7, 1-10 or 500-"),
    }
}

pub fn tolerance(word: &str) -> Parsed<Tolerance> {
    const EXPECTED: &str = "a list such as rel=1e-6,abs=1e-12,ulp=4, with no number below 0";
    let real = |text: &str| {
        // Fortran writes 1d-6.
        let number = text.replace('d', "e").parse().ok();
        (number.filter(|number| (0.0..f64::INFINITY).contains(number))).ok_or(EXPECTED)
    };
    let mut tolerance = Tolerance::default();
    for item in patterns(word)? {
        let (key, value) = item.split_once('=').ok_or(EXPECTED)?;
        match (key.trim(), value.trim()) {
            ("rel", value) => tolerance.relative = Some(real(value)?),
            ("abs", value) => tolerance.absolute = Some(real(value)?),
            ("ulp", value) => tolerance.ulps = Some(value.parse().or(Err(EXPECTED))?),
            _ => return Err(EXPECTED),
        }
    }
    Ok(tolerance)
}

pub fn number(word: &str) -> Parsed<usize> {
    word.parse().or(Err("a whole number, 0 or more"))
}

pub fn cpu_devices(word: &str) -> Parsed<usize> {
    match word.parse() {
        Ok(count @ 1..=super::CPU_DEVICES) => Ok(count),
        _ => Err("a number from 1 to 4"),
    }
}

pub fn bytes(word: &str) -> Parsed<usize> {
    let bytes = parse_size::Config::new().with_binary().parse_size(word);
    (bytes.ok().and_then(|bytes| bytes.try_into().ok()))
        .ok_or("a number of bytes, with an optional K, M or G")
}

pub fn bytes_or_off(word: &str) -> Parsed<usize> {
    match switch(word) {
        Ok(false) => Ok(0),
        _ => bytes(word),
    }
}
