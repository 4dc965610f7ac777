//! A fault, and its cure.

use std::fmt;

use copresent_setup::printable;

/// Each string is one line, and may hold names from the user's files.
#[derive(Default)]
pub struct Fault {
    pub problem: String,
    pub evidence: Vec<String>,
    /// The flag or setting that mends it.
    pub fix: String,
    /// The link lines that `fix` leads up to.
    pub commands: Vec<String>,
}

impl Fault {
    pub fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            fix: fix.into(),
            ..Self::default()
        }
    }

    pub fn with_commands(self, commands: Vec<String>) -> Self {
        Self { commands, ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_with_list(formatter, &self.problem, &self.evidence)?;
        formatter.write_str("\n  fix: ")?;
        write_with_list(formatter, &self.fix, &self.commands)
    }
}

fn write_with_list(formatter: &mut fmt::Formatter<'_>, line: &str, list: &[String]) -> fmt::Result {
    let colon = if list.is_empty() { "" } else { ":" };
    write!(formatter, "{}{colon}", printable(line))?;
    (list.iter()).try_for_each(|item| write!(formatter, "\n    {}", printable(item)))
}
