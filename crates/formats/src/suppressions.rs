//! The file of `--suppress`: a kind and a place on each line.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use strum::VariantNames;

use crate::{Kind, Wildcard};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the suppressions in {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is larger than 1 MiB, the limit for suppressions")]
    TooLarge(PathBuf),
    #[error("{0}:{1}: {2:?} is no kind of finding; use * or one of {kinds}", kinds = Kind::VARIANTS.join(", "))]
    Kind(PathBuf, usize, String),
    #[error("{0}:{1}: a place must follow the kind, such as solver.f90:12, solver.f90 or *")]
    NoPlace(PathBuf, usize),
}

/// No kind stands for all.
#[derive(Default)]
pub struct Suppressions(Vec<(Option<Kind>, Wildcard)>);

impl Suppressions {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut text = String::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text))
            .map_err(|cause| Error::Unreadable(path.into(), cause))?;
        match text.len() as u64 {
            ..=MAX_BYTES => Self::parse(path, &text),
            _ => Err(Error::TooLarge(path.into())),
        }
    }

    fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let mut rules = Vec::new();
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let starts_comment =
                |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with(char::is_whitespace);
            let comment = line.match_indices('#').find(starts_comment);
            let line = line[..comment.map_or(line.len(), |(at, _)| at)].trim();
            let (kind, place) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            let kind = match kind {
                "" => continue,
                "*" => None,
                _ => Some((kind.parse()).or(Err(Error::Kind(path.into(), number, kind.into())))?),
            };
            if place.is_empty() {
                return Err(Error::NoPlace(path.into(), number));
            }
            rules.push((kind, Wildcard::new(place.trim())));
        }
        Ok(Self(rules))
    }

    pub fn cover(&self, kind: Kind, place: Option<&str>) -> bool {
        self.0.iter().any(|(wanted, pattern)| {
            wanted.is_none_or(|wanted| wanted == kind)
                && pattern.matches_place(place.unwrap_or_default())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Suppressions, String> {
        Suppressions::parse("s".as_ref(), text).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_means_the_same_however_it_was_typed() {
        for text in [
            "leak my*#1.c:3\n* halo.f90",
            "\u{feff}# Known.\r\n\r\n  LEAK\tmy*1.c:3  # Why.\r\n*   Halo.F90 \r\n",
            "Leak my??1.c:3\r* halo.f90\r",
        ] {
            let rules = parse(text).unwrap();
            assert!(rules.cover(Kind::Leak, Some("/src/my #1.c:3")), "{text:?}");
            assert!(rules.cover(Kind::HostPointer, Some("halo.f90:9")));
            assert!(!rules.cover(Kind::Stale, Some("/src/my #1.c:3")));
            assert!(!rules.cover(Kind::Leak, Some("/src/my #1.c:30")));
            assert!(!rules.cover(Kind::Leak, None));
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        let error = |text| parse(text).err().unwrap();
        assert!(error("\nlek a.c").starts_with("s:2: \"lek\" is no kind of finding"));
        assert!(error("leak # a.c").starts_with("s:1: a place must follow"));
    }
}
