//! Reads the procedures and variables of a file from `flang -fc1 -emit-hlfir`.

use anyhow::{Context, Result};

use super::names::Name;
use super::types::{Type, split};

#[derive(PartialEq)]
pub struct Argument {
    pub kind: Type,
    pub optional: bool,
    pub target: bool,
}

#[derive(PartialEq)]
pub struct Signature {
    pub arguments: Vec<Argument>,
    pub result: Option<Type>,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub signature: Signature,
    pub bind_c: bool,
    pub of_runtime: bool,
    /// Empty if another file defines it.
    pub body: Vec<&'a str>,
}

pub struct Global<'a> {
    pub name: &'a str,
    pub kind: Type,
    pub declare_target: bool,
}

#[derive(Default)]
pub struct Unit<'a> {
    pub functions: Vec<Function<'a>>,
    pub globals: Vec<Global<'a>>,
}

impl Signature {
    /// Reads `(%arg0: i32 {fir.optional}, f64) -> i32`, whatever follows it.
    pub fn parse(text: &str) -> Option<Signature> {
        let words = split(text, ' ');
        let list = words.first()?.strip_prefix('(')?.strip_suffix(')')?;
        let argument = |text: &str| {
            let words = split(text, ' ');
            Some(Argument {
                kind: Type::parse(words.iter().find(|word| !word.starts_with('%'))?),
                optional: text.contains("fir.optional"),
                target: text.contains("fir.target"),
            })
        };
        let mut arguments = split(list, ',');
        // An internal procedure's link to its host is no argument to its callers.
        arguments.retain(|argument| !argument.contains("fir.host_assoc"));
        Some(Signature {
            arguments: arguments.into_iter().map(argument).collect::<Option<_>>()?,
            result: match words[1..] {
                ["->", result, ..] if result != "()" => Some(Type::parse(result)),
                _ => None,
            },
        })
    }
}

impl Function<'_> {
    /// Its name in flang's object.
    pub fn symbol(&self, underscoring: bool) -> String {
        match Name::of_flang(self.name) {
            Some(name) if name.module.is_none() => name.gfortran_symbol(underscoring),
            _ => self.name.to_owned(),
        }
    }
}

fn function(line: &str) -> Option<Function<'_>> {
    let named = line.split_once('@')?.1;
    let (name, rest) = named.split_at(named.find('(')?);
    let attributes = rest.split_once(" attributes {").map_or("", |parts| parts.1);
    Some(Function {
        name: name.trim_matches('"'),
        signature: Signature::parse(rest)?,
        bind_c: attributes.contains("fir.bindc_name") && !name.starts_with("_QQ"),
        of_runtime: attributes.contains("fir.runtime"),
        body: Vec::new(),
    })
}

fn global(line: &str) -> Option<Global<'_>> {
    let named = line.split_once('@')?.1;
    let words = split(named, ' ');
    let colon = words.iter().position(|word| *word == ":")?;
    Some(Global {
        name: named.split(['(', ' ']).next()?.trim_matches('"'),
        kind: Type::parse(words.get(colon + 1)?),
        declare_target: line.contains("omp.declare_target"),
    })
}

impl<'a> Unit<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut unit = Unit::default();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let unreadable = || format!("cannot read this line of flang's output: {line:.200}");
            if line.starts_with("  func.func ") {
                let mut function = function(line).with_context(unreadable)?;
                if line.ends_with('{') {
                    function.body = lines.by_ref().take_while(|line| *line != "  }").collect();
                }
                unit.functions.push(function);
            } else if line.starts_with("  fir.global ") && !line.contains(" linkonce") {
                unit.globals.push(global(line).with_context(unreadable)?);
            }
        }
        Ok(unit)
    }
}

/// The text without its procedures' bodies and its variables: what remains describes its types.
pub fn type_descriptions(text: &str) -> String {
    let (mut kept, mut is_kept) = (String::new(), true);
    for mut line in text.lines() {
        let is_inside = line.starts_with("   ") || line == "  }" || line.starts_with("  ^");
        let declaration;
        if let Some(function) = line.strip_prefix("  func.func ") {
            let header = function
                .trim_start_matches("private ")
                .trim_end_matches('{');
            declaration = format!("  func.func private {header}");
            (line, is_kept) = (&declaration, false);
        } else if !is_inside {
            let is_shared = regex!(r"^  fir.global (linkonce|@[^ (]+ .*[^{}]$)").is_match(line);
            is_kept = !line.starts_with(' ') || is_shared;
        }
        if is_kept || line.starts_with("  func.func ") {
            kept.extend([line, "\n"]);
        }
    }
    kept
}
