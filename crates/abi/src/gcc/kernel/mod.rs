//! What the PTX of an OpenACC kernel tells about launching it.
//!
//! Its one parameter is the address of a block with a word for each item of its map list.

mod instructions;
mod loops;
#[cfg(test)]
mod tests;
mod writes;

use instructions::Program;
pub use loops::{Loops, Sharing};
pub use writes::Writes;

pub struct KernelCode {
    pub writes: Writes,
    pub loops: Loops,
}

impl KernelCode {
    /// The name and the body of each kernel that a file defines.
    pub fn bodies(file: &str) -> impl Iterator<Item = (&str, &str)> {
        file.split("\n// BEGIN ").filter_map(|definition| {
            let (_, rest) = definition.split_once(".entry ")?;
            let (head, body) = rest.split_once("\n{")?;
            Some((head.split([' ', '(']).next()?, body))
        })
    }

    pub fn read(body: &str) -> Self {
        let program = Program::parse(body);
        Self {
            writes: Writes::of(&program),
            loops: Loops::of(program),
        }
    }
}
