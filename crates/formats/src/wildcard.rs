//! Patterns for names and source places, as users type them.

use glob::{MatchOptions, Pattern};

/// `*` stands for any text and `?` for one character. Letter case does not matter.
#[derive(Clone, Debug)]
pub struct Wildcard(Pattern);

impl Wildcard {
    pub fn new(text: &str) -> Self {
        // Brackets are part of C's names, and `**` is special in a glob.
        let mut pattern = String::new();
        for character in text.chars() {
            match character {
                '*' if pattern.ends_with('*') => {}
                '*' | '?' => pattern.push(character),
                _ => pattern += &Pattern::escape(character.encode_utf8(&mut [0; 4])),
            }
        }
        Self(Pattern::new(&pattern).expect("all that could be wrong is escaped"))
    }

    pub fn matches(&self, text: &str) -> bool {
        let options = MatchOptions {
            case_sensitive: false,
            ..MatchOptions::new()
        };
        self.0.matches_with(text, options)
    }

    /// The pattern may leave out the line, and any of the leading folders.
    pub fn matches_place(&self, place: &str) -> bool {
        let file = place.rsplit_once(':').map_or(place, |(file, _)| file);
        [place, file].iter().any(|text| {
            let tails = text.match_indices('/').map(|(at, _)| &text[at + 1..]);
            tails.chain([*text]).any(|tail| self.matches(tail))
        })
    }
}

#[test]
fn a_place_is_matched_by_its_end() {
    let matches = |text| Wildcard::new(text).matches_place("/my src/hydro[2].F90:17");
    for text in ["*", "hydro[2].f90", "my src/h**:17", "/my src/*:1?"] {
        assert!(matches(text), "{text}");
    }
    for text in ["ydro[2].F90", "hydro[2].F90:1", "src/*", "17"] {
        assert!(!matches(text), "{text}");
    }
}
