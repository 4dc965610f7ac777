//! The types of flang's intermediate text, such as `!fir.box<!fir.array<?xf64>>`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Integer,
    Logical,
    Real,
    Complex,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// As flang mangles it: `_QMmoduleTname`.
    pub name: String,
    pub components: Vec<(String, Type)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// With its Fortran kind.
    Number(Class, usize),
    Index,
    /// Of the default kind, with its length if that is constant.
    Character(Option<usize>),
    /// The address of characters, with their length as a hidden argument.
    String,
    /// `type(*)`.
    Untyped,
    Array(Vec<Option<usize>>, Box<Type>),
    Record(Record),
    Reference(Box<Type>),
    Descriptor(Box<Type>),
    Heap(Box<Type>),
    Procedure,
    /// Anything else, with what to call it in a refusal.
    Unknown(&'static str),
}

/// Splits at each `separator` outside brackets and quotes.
pub fn split(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut quoted) = (Vec::new(), 0, 0, false);
    for (at, character) in text.char_indices() {
        match character {
            '"' => quoted = !quoted,
            _ if quoted => {}
            '<' | '(' | '{' | '[' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | '}' | ']' => depth -= 1,
            _ if character == separator && depth == 0 => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

const UNUSUAL: Type = Type::Unknown("of a type or kind that is not known to cross");

impl Type {
    pub fn parse(text: &str) -> Type {
        let wrapped = text.strip_suffix('>').and_then(|text| text.split_once('<'));
        let Some((name, inner)) = wrapped else {
            return Type::word(text);
        };
        let content = || Box::new(Type::parse(inner));
        let number = |class| {
            inner
                .parse()
                .map_or(UNUSUAL, |kind| Type::Number(class, kind))
        };
        match name {
            "!fir.ref" => Type::Reference(content()),
            "!fir.box" => Type::Descriptor(content()),
            "!fir.heap" => Type::Heap(content()),
            "!fir.ptr" => Type::Unknown("a pointer"),
            "!fir.class" => Type::Unknown("polymorphic"),
            "!fir.boxproc" => Type::Procedure,
            "!fir.logical" => number(Class::Logical),
            "!fir.complex" => number(Class::Complex),
            "complex" => match *content() {
                Type::Number(Class::Real, kind) => Type::Number(Class::Complex, kind),
                _ => UNUSUAL,
            },
            "!fir.boxchar" if inner == "1" => Type::String,
            "!fir.char" => match inner.split_once(',').unwrap_or((inner, "1")) {
                ("1", length) => Type::Character(length.parse().ok()),
                _ => UNUSUAL,
            },
            "!fir.array" => Type::array(inner),
            "!fir.type" => Type::record(inner),
            _ => UNUSUAL,
        }
    }

    fn word(text: &str) -> Type {
        match text {
            "i8" => Type::Number(Class::Integer, 1),
            "i16" => Type::Number(Class::Integer, 2),
            "i32" => Type::Number(Class::Integer, 4),
            "i64" => Type::Number(Class::Integer, 8),
            "f32" => Type::Number(Class::Real, 4),
            "f64" => Type::Number(Class::Real, 8),
            "f80" => Type::Number(Class::Real, 10),
            "f128" => Type::Number(Class::Real, 16),
            "index" => Type::Index,
            "none" => Type::Untyped,
            _ => UNUSUAL,
        }
    }

    fn array(mut text: &str) -> Type {
        if text.starts_with('*') {
            return Type::Unknown("of assumed rank");
        }
        let mut extents = Vec::new();
        while let Some((extent, rest)) = text.split_once('x')
            && (extent == "?" || extent.parse::<usize>().is_ok())
        {
            extents.push(extent.parse().ok());
            text = rest;
        }
        Type::Array(extents, Box::new(Type::parse(text)))
    }

    fn record(text: &str) -> Type {
        // A type that contains itself is named without its components the second time.
        let Some((name, list)) = text.strip_suffix('}').and_then(|text| text.split_once('{'))
        else {
            return Type::Unknown("of a recursive, empty or packed type");
        };
        let name = name.trim_end_matches(",sequence");
        if name.contains(['K', '(', '<']) {
            return Type::Unknown("of a parameterised type");
        }
        let component = |text: &str| {
            let (name, kind) = text.split_once(':')?;
            Some((name.to_owned(), Type::parse(kind)))
        };
        match split(list, ',').into_iter().map(component).collect() {
            Some(components) => Type::Record(Record {
                name: name.to_owned(),
                components,
            }),
            None => UNUSUAL,
        }
    }

    /// The extents, which a scalar has none of, and the type of an element.
    pub fn shape(&self) -> (&[Option<usize>], &Type) {
        match self {
            Type::Array(extents, element) => (extents, element),
            scalar => (&[], scalar),
        }
    }
}

impl Record {
    /// Whether it is `c_ptr` or `c_funptr`.
    pub fn is_c_pointer(&self) -> bool {
        self.name.ends_with("T__builtin_c_ptr") || self.name.ends_with("T__builtin_c_funptr")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_spellings_of_complex_arrays() {
        let element = Box::new(Type::Number(Class::Complex, 8));
        let expected = Type::Array(vec![Some(3), None], element);
        assert_eq!(Type::parse("!fir.array<3x?xcomplex<f64>>"), expected);
        assert_eq!(Type::parse("!fir.array<3x?x!fir.complex<8>>"), expected);
    }

    #[test]
    fn an_arrow_closes_no_bracket() {
        let parts = split("!fir.boxproc<(i32, i8) -> ()>, i32 {a = \",\"}", ',');
        assert_eq!(parts, ["!fir.boxproc<(i32, i8) -> ()>", "i32 {a = \",\"}"]);
    }
}
