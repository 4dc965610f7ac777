//! The clauses of a Fortran directive, and the array sections in them.

use std::fmt;

/// Also a word of the directive's name, which has no arguments.
#[derive(Clone)]
pub struct Clause<'a> {
    pub name: &'a str,
    /// What comes before the list, with its colon: `always, to:`.
    pub modifiers: &'a str,
    pub arguments: Vec<String>,
}

/// The places of `separator` outside any parentheses.
fn outermost(text: &str, separator: char) -> impl Iterator<Item = usize> {
    let mut depth = 0;
    text.char_indices().filter_map(move |(at, letter)| {
        depth -= i32::from(matches!(letter, ')' | ']'));
        let is_outermost = depth == 0 && letter == separator;
        depth += i32::from(matches!(letter, '(' | '['));
        is_outermost.then_some(at)
    })
}

fn split(text: &str, separator: char) -> Vec<&str> {
    let mut start = 0;
    let ends = outermost(text, separator).chain([text.len()]);
    ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim())
        .collect()
}

/// `text` follows the sentinel. `None` leaves a malformed directive to the compiler.
pub fn parse(mut text: &str) -> Option<Vec<Clause<'_>>> {
    let mut clauses = Vec::new();
    loop {
        text = text.trim_start_matches([' ', '\t', ',']);
        if text.is_empty() {
            return Some(clauses);
        }
        let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        let mut clause = Clause {
            name: Some(name).filter(|name| !name.is_empty())?,
            modifiers: "",
            arguments: Vec::new(),
        };
        text = rest.trim_start();
        if text.starts_with('(') {
            let end = outermost(text, ')').next()?;
            let inside = &text[1..end];
            let list;
            (clause.modifiers, list) =
                inside.split_at(outermost(inside, ':').last().map_or(0, |at| at + 1));
            clause.arguments = split(list, ',').into_iter().map(Into::into).collect();
            text = &text[end + 1..];
        }
        clauses.push(clause);
    }
}

impl Clause<'_> {
    pub fn is_one_of(&self, names: &[&str]) -> bool {
        names.iter().any(|it| it.eq_ignore_ascii_case(self.name))
    }
}

impl fmt::Display for Clause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = self.arguments.join(",");
        match self.arguments.is_empty() {
            true => f.write_str(self.name),
            false => write!(f, "{}({}{list})", self.name, self.modifiers),
        }
    }
}

pub struct Section<'a> {
    array: &'a str,
    /// Each has the one to three parts between its colons.
    subscripts: Vec<Vec<&'a str>>,
}

impl<'a> Section<'a> {
    /// An element counts as one, but not a whole variable or an element's substring.
    pub fn of(item: &'a str) -> Option<Self> {
        let open = outermost(item, '(').last()?;
        let (array, inside) = (item[..open].trim_end(), item[open + 1..].strip_suffix(')')?);
        let subscripts = split(inside, ',').into_iter();
        let subscripts: Vec<_> = subscripts.map(|it| split(it, ':')).collect();
        (!array.ends_with(')')).then_some(Self { array, subscripts })
    }

    /// Whole columns, and a run of elements in one dimension, have none.
    pub fn may_have_gaps(&self) -> bool {
        let (last, others) = (self.subscripts.split_last()).expect("a section has a subscript");
        let is_element = self.subscripts.iter().all(|parts| parts.len() == 1);
        !is_element && (last.len() > 2 || others.iter().any(|parts| *parts != ["", ""]))
    }

    pub fn rank(&self) -> usize {
        self.subscripts.len()
    }

    /// Whether a dimension after the first is `j` or `j:j`.
    pub fn is_within_one_column(&self) -> bool {
        let is_one =
            |parts: &Vec<&str>| !parts[0].is_empty() && parts.iter().all(|it| *it == parts[0]);
        self.subscripts[1..].iter().any(is_one)
    }

    /// With `i:i` for each subscript `i`, without which flang starts at the wrong element.
    pub fn with_ranges(&self) -> String {
        let subscripts = self.subscripts.iter().map(|parts| match parts[..] {
            [index] => format!("{index}:{index}"),
            _ => parts.join(":"),
        });
        format!("{}({})", self.array, Vec::from_iter(subscripts).join(","))
    }

    pub fn has_index(&self) -> bool {
        self.subscripts.iter().any(|parts| parts.len() == 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_is_split_outside_parentheses() {
        let clauses = parse(" target map (always, to: a(1:f(i, j), :), b), if(target: x)").unwrap();
        let clauses = Vec::from_iter(clauses.iter().map(ToString::to_string));
        assert_eq!(
            clauses,
            [
                "target",
                "map(always, to:a(1:f(i, j), :),b)",
                "if(target:x)"
            ]
        );
        assert!(parse("update self(a(1:2)").is_none());
    }

    #[test]
    fn only_some_sections_may_have_gaps() {
        let has_gaps = |item| Section::of(item).map(|it| it.may_have_gaps());
        for item in ["u(n:n,:)", "s(i)%u (1, :)", "u(1:n,j:j)", "u(::2)"] {
            assert_eq!(has_gaps(item), Some(true), "{item}");
        }
        for item in ["u( : ,j)", "u(:,:,2:3)", "u(1:k(1,2))", "u(i,j)"] {
            assert_eq!(has_gaps(item), Some(false), "{item}");
        }
        for item in ["u", "s(1:2)%x", "names(1)(1:2)", "/grid/"] {
            assert_eq!(has_gaps(item), None, "{item}");
        }
    }
}
