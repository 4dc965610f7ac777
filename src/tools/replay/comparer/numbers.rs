//! When two numbers count as equal, and what the numbers in an array of unknown type may be.

use copresent_formats::variable::{Element, Field, Scalar};
use copresent_setup::Tolerance;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Number {
    Double(f64),
    Single(f32),
    Integer(i128),
}

impl Number {
    pub fn read(field: &Field, bytes: &[u8]) -> Self {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        let (word, unused_bits) = (u64::from_le_bytes(word), 64 - 8 * bytes.len());
        match (field.scalar, bytes.len()) {
            (Scalar::Real, 8) => Self::Double(f64::from_bits(word)),
            (Scalar::Real, _) => Self::Single(f32::from_bits(word as u32)),
            (Scalar::Signed, _) => {
                Self::Integer(((word as i64) << unused_bits >> unused_bits).into())
            }
            _ => Self::Integer(word.into()),
        }
    }

    pub fn value(self) -> f64 {
        match self {
            Self::Double(value) => value,
            Self::Single(value) => value.into(),
            Self::Integer(value) => value as f64,
        }
    }

    /// The relative size of one rounding.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::Double(_) => f64::EPSILON,
            Self::Single(_) => f32::EPSILON.into(),
            Self::Integer(_) => 0.0,
        }
    }

    /// Neighbouring numbers have neighbouring ranks.
    fn rank(self) -> i128 {
        let signed = |is_negative, size: u64| i128::from(size) * if is_negative { -1 } else { 1 };
        match self {
            Self::Double(it) => signed(it.is_sign_negative(), it.abs().to_bits()),
            Self::Single(it) => signed(it.is_sign_negative(), it.abs().to_bits().into()),
            Self::Integer(value) => value,
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Single(value) => write!(f, "{value:?}"),
            Self::Integer(value) => write!(f, "{value}"),
        }
    }
}

/// Two reals are equal if they are within any of these.
#[derive(Clone, Copy)]
pub struct Limits {
    relative: f64,
    absolute: f64,
    ulps: u64,
    /// Of the array's scale: what is left where large terms cancel.
    pub noise: f64,
}

impl Limits {
    /// Any tolerance that the user gives replaces all the defaults.
    pub fn of(given: Tolerance, like: Number, is_reduction: bool) -> Self {
        if given != Tolerance::default() {
            return Self {
                relative: given.relative.unwrap_or(0.0),
                absolute: given.absolute.unwrap_or(0.0),
                ulps: given.ulps.unwrap_or(0),
                noise: 0.0,
            };
        }
        let (relative, noise) = match like {
            Number::Single(_) if is_reduction => (1e-3, 1e-5),
            Number::Single(_) => (1e-4, 1e-5),
            _ => (1e-9, 1e-12),
        };
        Self {
            relative,
            absolute: 0.0,
            ulps: 4,
            noise,
        }
    }

    /// Any NaN equals any other, and nothing else. Integers and infinities must be the same.
    pub fn admit(self, one: Number, other: Number) -> bool {
        let (a, b) = (one.value(), other.value());
        if matches!(one, Number::Integer(_)) || !a.is_finite() || !b.is_finite() {
            return one == other || a.is_nan() && b.is_nan();
        }
        (a - b).abs() <= self.absolute.max(self.relative * a.abs().max(b.abs()))
            || one.rank().abs_diff(other.rank()) <= self.ulps.into()
    }
}

fn samples<const BYTES: usize>(contents: &[u8]) -> impl Iterator<Item = [u8; BYTES]> {
    let words = contents.as_chunks().0;
    let is_data = |word: &&[u8; BYTES]| **word != [0; BYTES] && **word != [0xff; BYTES];
    (words
        .iter()
        .step_by((words.len() / 512) | 1)
        .filter(is_data))
    .copied()
}

/// For a program without debug information. Two singles also look like a double, but the low half
/// of a double seldom looks like a single.
pub fn guess_element(contents: &[u8]) -> Element {
    let mostly = |votes: Vec<bool>| 10 * votes.iter().filter(|&&it| it).count() >= 9 * votes.len();
    let is_single = |word| (1e-12..1e12).contains(&f32::from_le_bytes(word).abs());
    let is_double = |word| (1e-100..1e100).contains(&f64::from_le_bytes(word).abs());
    let low_halves = samples::<8>(contents).map(|[a, b, c, d, ..]| [a, b, c, d]);
    let low_halves: Vec<_> = low_halves.filter(|half| *half != [0; 4]).collect();
    let has_singles =
        low_halves.len() > 3 && mostly(low_halves.into_iter().map(is_single).collect());
    match contents.len().trailing_zeros() {
        3.. if !has_singles && mostly(samples(contents).map(is_double).collect()) => {
            Element::plain(Scalar::Real, 8)
        }
        2.. if mostly(samples(contents).map(is_single).collect()) => {
            Element::plain(Scalar::Real, 4)
        }
        2.. => Element::plain(Scalar::Signed, 4),
        _ => Element::plain(Scalar::Unsigned, 1),
    }
}

/// The size of the larger reals among the contents, with no regard to a few huge ones.
pub fn magnitude(element: &Element, contents: &[u8]) -> f64 {
    let mut sizes: Vec<f64> = match element.fields[..] {
        [
            Field {
                scalar: Scalar::Real,
                bytes: 8,
                ..
            },
            ..,
        ] => samples(contents).map(f64::from_le_bytes).collect(),
        [
            Field {
                scalar: Scalar::Real,
                ..
            },
            ..,
        ] => samples(contents)
            .map(|it| f32::from_le_bytes(it).into())
            .collect(),
        _ => Vec::new(),
    };
    sizes.retain(|size| size.is_finite());
    sizes.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    sizes
        .get(sizes.len() * 3 / 4)
        .map_or(0.0, |size| size.abs())
}

#[cfg(test)]
mod tests {
    use super::Number::{Double, Integer, Single};
    use super::*;

    #[test]
    fn each_tolerance_admits_what_it_says() {
        let admits = |(relative, absolute, ulps), one, other| {
            let given = Tolerance {
                relative,
                absolute,
                ulps,
            };
            Limits::of(given, one, false).admit(one, other)
        };
        let (defaults, two_ulps) = ((None, None, None), (None, None, Some(2)));
        assert!(admits(defaults, Double(1.0), Double(1.0 + 1e-10)));
        assert!(!admits(defaults, Double(1.0), Double(1.0 + 1e-8)));
        assert!(admits(defaults, Single(1.0), Single(1.00001)));
        assert!(admits(defaults, Double(f64::NAN), Double(-f64::NAN)));
        assert!(!admits(defaults, Double(f64::NAN), Double(1.0)));
        assert!(!admits(defaults, Double(f64::INFINITY), Double(f64::MAX)));
        assert!(!admits((Some(1.0), None, None), Integer(7), Integer(8)));
        assert!(admits((None, Some(0.5), None), Double(0.0), Double(-0.5)));
        assert!(admits(two_ulps, Double(-5e-324), Double(5e-324)));
        assert!(!admits(
            two_ulps,
            Double(1.0),
            Double(1.0 + 3.0 * f64::EPSILON)
        ));
    }

    #[test]
    fn types_are_guessed_from_the_values() {
        let values = || (1..100).chain([0]).map(|i| f64::from(i).sqrt());
        let doubles: Vec<_> = values().flat_map(f64::to_le_bytes).collect();
        let singles: Vec<_> = values().flat_map(|it| (it as f32).to_le_bytes()).collect();
        let integers: Vec<_> = (0..100).flat_map(i32::to_le_bytes).collect();
        assert_eq!(guess_element(&doubles), Element::plain(Scalar::Real, 8));
        assert_eq!(guess_element(&singles), Element::plain(Scalar::Real, 4));
        assert_eq!(guess_element(&integers), Element::plain(Scalar::Signed, 4));
    }
}
