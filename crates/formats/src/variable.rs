//! What the program calls a range of its memory, and what the bytes there are.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    Fortran,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Real,
    Signed,
    Unsigned,
    /// A pointer, which differs from run to run.
    Address,
}

/// Some numbers of one type, side by side in an element.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// What follows the element's own name, such as `%mass`.
    pub suffix: String,
    pub offset: usize,
    pub scalar: Scalar,
    /// Of each number.
    pub bytes: usize,
    pub count: usize,
}

/// Bytes in no field are padding, or of a type that is not understood.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Element {
    pub bytes: usize,
    pub fields: Vec<Field>,
}

impl Element {
    pub fn plain(scalar: Scalar, bytes: usize) -> Self {
        let field = Field {
            suffix: String::new(),
            offset: 0,
            scalar,
            bytes,
            count: 1,
        };
        let fields = vec![field];
        Self { bytes, fields }
    }

    pub fn field_at(&self, offset: usize) -> Option<&Field> {
        let holds = |field: &&Field| offset.wrapping_sub(field.offset) < field.bytes * field.count;
        self.fields.iter().find(holds)
    }

    /// Whether every field lies inside it, as a stored one's may not.
    pub fn is_sound(&self) -> bool {
        let fits = |field: &Field| {
            let bytes = field.bytes.checked_mul(field.count);
            let end = bytes.and_then(|bytes| bytes.checked_add(field.offset));
            matches!(field.bytes, 1 | 2 | 4 | 8) && end.is_some_and(|end| end <= self.bytes)
        };
        self.bytes > 0 && self.fields.iter().all(fits)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dimension {
    pub lower: i64,
    /// Unknown for a pointer, and for the last dimension of an assumed-size array.
    pub extent: Option<usize>,
    /// In bytes.
    pub stride: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Such as `chunks(2)%density`.
    pub path: String,
    pub language: Language,
    /// The fastest first. None for a scalar.
    pub dimensions: Vec<Dimension>,
    pub element: Element,
    /// From the variable's first byte to the range's.
    pub offset: usize,
    /// Of the range.
    pub bytes: usize,
}

/// `grid%u` for `grid%u(1:n)` and `grid%u[0:n]`, which are the same array to any compiler.
pub fn without_section(mut name: &str) -> &str {
    while name.ends_with([')', ']']) {
        let mut depth = 0;
        let opens_it = |character| {
            depth += i32::from(matches!(character, ')' | ']'));
            depth -= i32::from(matches!(character, '(' | '['));
            depth == 0
        };
        match name.rfind(opens_it) {
            Some(at @ 1..) if name[at..].contains(':') => name = &name[..at],
            _ => break,
        }
    }
    name
}

/// The subscripts of the element at an offset, the fastest first, and the offset within it.
fn locate(dimensions: &[Dimension], mut offset: usize) -> (Vec<i64>, usize) {
    let mut subscripts = vec![0; dimensions.len()];
    for (subscript, dimension) in subscripts.iter_mut().zip(dimensions).rev() {
        let stride = dimension.stride.max(1);
        *subscript = dimension.lower.wrapping_add((offset / stride) as i64);
        offset %= stride;
    }
    (subscripts, offset)
}

impl Language {
    /// `parts` come fastest first.
    fn subscripts(self, parts: impl DoubleEndedIterator<Item = String>) -> String {
        match self {
            Self::C => parts.rev().map(|part| format!("[{part}]")).collect(),
            Self::Fortran => match parts.collect::<Vec<_>>().join(",") {
                list if list.is_empty() => list,
                list => format!("({list})"),
            },
        }
    }

    /// Such as `(3,4)`, for the element at an offset.
    pub fn subscripts_at(self, dimensions: &[Dimension], offset: usize) -> String {
        self.subscripts(locate(dimensions, offset).0.iter().map(i64::to_string))
    }
}

impl Variable {
    /// Stands for bytes of which the debug information says nothing.
    pub fn flat(path: String, language: Language, element: Element, bytes: usize) -> Self {
        let dimension = Dimension {
            lower: (language == Language::Fortran).into(),
            extent: None,
            stride: element.bytes,
        };
        Self {
            path,
            language,
            dimensions: Vec::from_iter((bytes > element.bytes).then_some(dimension)),
            element,
            offset: 0,
            bytes,
        }
    }

    /// The field at an offset from the range's start.
    pub fn field_at(&self, offset: usize) -> Option<&Field> {
        (self.element).field_at(self.offset.wrapping_add(offset) % self.element.bytes.max(1))
    }

    /// The number at an offset from the range's start, which may lie outside the range.
    pub fn element_at(&self, offset: isize) -> String {
        let Some(offset) = self.offset.checked_add_signed(offset) else {
            let before = offset.unsigned_abs() - self.offset;
            return format!("{before} bytes before {}", self.path);
        };
        let mut name = self.path.clone() + &self.language.subscripts_at(&self.dimensions, offset);
        let within = locate(&self.dimensions, offset).1;
        if let Some(field) = self.element.field_at(within) {
            name += &field.suffix;
            let position = (within - field.offset) / field.bytes;
            _ = match self.language {
                _ if field.count == 1 => Ok(()),
                Language::C => write!(name, "[{position}]"),
                Language::Fortran => write!(name, "({})", position + 1),
            };
        }
        name
    }

    fn is_whole(&self) -> bool {
        let slowest = self.dimensions.last();
        let bytes = slowest.and_then(|it| it.extent?.checked_mul(it.stride));
        self.offset == 0 && bytes == Some(self.bytes)
    }
}

/// The range as a section, the way a directive would name it.
impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        if self.language == Language::C && self.is_whole() {
            return Ok(());
        }
        let end = self.offset.saturating_add(self.bytes.max(1));
        let [first, last] = [self.offset, end - 1].map(|at| locate(&self.dimensions, at).0);
        let slowest_varying = (0..first.len()).rfind(|&i| first[i] != last[i]);
        let part = |(i, dimension): (usize, &Dimension)| {
            let (low, high) = match (slowest_varying, dimension.extent) {
                (Some(varying), Some(extent)) if i < varying => {
                    let last = dimension.lower.wrapping_add(extent as i64);
                    (dimension.lower, last.wrapping_sub(1))
                }
                (Some(varying), _) if i > varying && !self.is_whole() => {
                    return first[i].to_string();
                }
                _ => (first[i], last[i]),
            };
            match self.language {
                Language::C => format!("{low}:{}", high.wrapping_sub(low).wrapping_add(1)),
                Language::Fortran => format!("{low}:{high}"),
            }
        };
        let parts = self.dimensions.iter().enumerate().map(part);
        f.write_str(&self.language.subscripts(parts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Some of a 10 by 4 array of doubles.
    fn grid(language: Language, lower: i64, elements: std::ops::Range<usize>) -> Variable {
        let dimension = |(extent, stride)| Dimension {
            lower,
            extent: Some(extent),
            stride,
        };
        Variable {
            path: "u".into(),
            language,
            dimensions: [(10, 8), (4, 80)].map(dimension).into(),
            element: Element::plain(Scalar::Real, 8),
            offset: elements.start * 8,
            bytes: elements.len() * 8,
        }
    }

    #[test]
    fn a_range_is_written_as_a_section() {
        for (elements, fortran, c) in [
            (0..40, "u(-1:8,-1:2)", "u"),
            (10..30, "u(-1:8,0:1)", "u[1:2][0:10]"),
            (22..25, "u(1:3,1)", "u[2][2:3]"),
        ] {
            let text = |language, lower| grid(language, lower, elements.clone()).to_string();
            assert_eq!(text(Language::Fortran, -1), fortran);
            assert_eq!(text(Language::C, 0), c);
        }
    }

    #[test]
    fn a_section_is_no_part_of_a_name() {
        assert_eq!(without_section("t(2)%u(1:f(n),3)"), "t(2)%u");
        assert_eq!(without_section("rows[3][0:n][:m]"), "rows[3]");
        assert_eq!(without_section("(a:b)"), "(a:b)");
    }

    #[test]
    fn an_element_has_the_subscripts_of_its_language() {
        assert_eq!(grid(Language::Fortran, 1, 10..30).element_at(24), "u(4,2)");
        assert_eq!(grid(Language::C, 0, 10..30).element_at(-8), "u[0][9]");
        assert_eq!(
            grid(Language::C, 0, 1..2).element_at(-24),
            "16 bytes before u"
        );
    }
}
