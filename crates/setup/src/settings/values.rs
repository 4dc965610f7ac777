//! What a variable's value may be. Letter case and blanks around it do not matter, and one that is
//! empty or blank counts as unset.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::DeviceKind;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {value:?}, but must be {expected}")]
pub struct BadSetting {
    name: &'static str,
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
