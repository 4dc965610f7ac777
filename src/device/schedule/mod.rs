//! Schedules: which of gangs, workers and vector lanes share each loop of a nest.

mod shape;
#[cfg(test)]
mod tests;

use std::fmt;

use copresent_setup::printable;
use smallvec::SmallVec;

pub use self::shape::{Loop, Nest, Shape};
use crate::sys::error::{Result, error, fail};

pub const MAX_LOOPS: usize = 3;
const MAX_TEXT_BYTES: usize = 256;
const LETTERS: [char; 3] = ['g', 'w', 'v'];
const WORDS: [&str; 4] = ["gang", "worker", "vector", "seq"];
const GANG: usize = 0;
const WORKER: usize = 1;
const VECTOR: usize = 2;
/// A size that the schedule leaves to us.
const OPEN: u32 = 0;

/// The gangs, workers and lanes that share one loop.
type Sharers = [Option<u32>; 3];

/// From the outermost loop inwards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule(SmallVec<[Sharers; MAX_LOOPS]>);

fn size_in(text: &str) -> Result<(u32, &str), String> {
    let Some(rest) = text.strip_prefix('(') else {
        return Ok((OPEN, text));
    };
    let (number, rest) = rest.split_once(')').ok_or("a bracket is not closed")?;
    match number.trim().parse() {
        Ok(size @ 1..) => Ok((size, rest)),
        _ => Err(format!("'{number}' is not a size from 1 to {}", u32::MAX)),
    }
}

fn sharers_in(text: &str) -> Result<Sharers, String> {
    let (mut sharers, mut rest) = ([None; 3], text.trim());
    if rest.is_empty() {
        return Err("a loop has no letter; `s` leaves it whole".into());
    }
    while let Some(letter) = rest.chars().next() {
        let kind = WORDS.iter().position(|word| word.starts_with(letter));
        let kind = kind.ok_or_else(|| format!("'{letter}' is none of g, w, v and s"))?;
        rest = rest
            .strip_prefix(WORDS[kind])
            .unwrap_or(&rest[1..])
            .trim_start();
        if let Some(sharer) = sharers.get_mut(kind) {
            let (size, after) = size_in(rest)?;
            if sharer.replace(size).is_some() {
                return Err(format!("a loop has '{letter}' twice"));
            }
            rest = after.trim_start();
        }
    }
    Ok(sharers)
}

impl Schedule {
    /// `None` for `auto`.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        if text.len() > MAX_TEXT_BYTES {
            fail!(
                Invalid,
                "a schedule has at most {MAX_TEXT_BYTES} bytes, not {}",
                text.len()
            );
        }
        let plain = text.trim().to_ascii_lowercase();
        (plain != "auto")
            .then(|| Self::of(&plain))
            .transpose()
            .map_err(|cause| {
                let (text, cause) = (printable(text.trim()), printable(&cause));
                error!(
                    Invalid,
                    "'{text}' is not a schedule: {cause}\n  try: auto, gv, g/wv or g/gv(4)/v(64)"
                )
            })
    }

    fn of(text: &str) -> Result<Self, String> {
        let construct = ["parallel", "kernels"]
            .into_iter()
            .find(|it| text.starts_with(it));
        let loops = text[construct.map_or(0, str::len)..].split('/');
        let mut schedule = Self(loops.map(sharers_in).collect::<Result<_, _>>()?);
        if schedule.0.len() > MAX_LOOPS {
            return Err(format!("it has more than {MAX_LOOPS} loops"));
        }
        match (construct, schedule.is_nested_in_order()) {
            (Some("parallel"), false) => {
                return Err("`parallel` has gangs, then workers, then lanes, each once".into());
            }
            (Some("kernels"), _) | (_, false) => {
                schedule
                    .0
                    .iter_mut()
                    .for_each(|sharers| sharers[WORKER] = None);
            }
            _ => {}
        }
        Ok(schedule)
    }

    fn is_nested_in_order(&self) -> bool {
        let kinds = self
            .0
            .iter()
            .flat_map(|it| (0..3).filter(|&kind| it[kind].is_some()));
        kinds.is_sorted_by(|outer, inner| outer < inner)
    }

    /// What `auto` chooses from. The first suits most kernels whose innermost loop is contiguous.
    pub fn candidates(loops: usize) -> impl Iterator<Item = Self> {
        const CANDIDATES: [&str; MAX_LOOPS] = [
            "gv gwv gv(64) gv(128) gv(512) gv(1024) g(1024)v g(4096)v g(16384)v",
            "gv/gv g/wv gw/v g/v gv/v g/gv gv/g gv(8)/gv(32) gv(2)/gv(128) g/gv(128) g(128)/gv \
             g(512)/gv g(64)v/gv",
            "g/gv/gv g/w/v g/gv/v v/gv/g gv/gv/v gv/gv/gv g/g/v g/g/gv(128) g/gv(8)/gv(32) \
             g/gv(2)/gv(128) g/gv(4)/v(32) g/gv(2)/v(128) g(8)/gv/gv g(32)/gv/gv s/gv/gv gv/gv/g",
        ];
        let texts = CANDIDATES[loops - 1].split_whitespace();
        texts.map(|text| Self::of(text).expect("a test has parsed it"))
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (level, sharers) in self.0.iter().enumerate() {
            f.write_str(if level > 0 { "/" } else { "" })?;
            f.write_str(if *sharers == [None; 3] { "s" } else { "" })?;
            for (letter, sharer) in LETTERS.into_iter().zip(sharers) {
                match sharer {
                    None => {}
                    Some(OPEN) => write!(f, "{letter}")?,
                    Some(size) => write!(f, "{letter}({size})")?,
                }
            }
        }
        Ok(())
    }
}
