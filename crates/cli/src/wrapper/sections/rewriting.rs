//! A Fortran source's text with its sections described, and its line numbers kept.

use copresent_abi::fortran::SECTION_MARK;

use super::super::directives::{Form, after_sentinel, continuation, without_comment};
use super::CARRIER;
use super::clauses::{self, Clause, Section};

/// How the compiler reads the source.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub form: Form,
    /// Where a line in fixed form ends.
    pub columns: Option<usize>,
    pub openacc: bool,
    pub openmp: bool,
    pub is_flang: bool,
}

const OPENACC: &str = "$acc";
const OPENMP: &str = "$omp";

impl Dialect {
    fn visible(self, line: &[u8]) -> String {
        let seen = self.columns.and_then(|columns| line.get(..columns));
        String::from_utf8_lossy(seen.unwrap_or(line)).into_owned()
    }

    /// The directive that starts `lines`, without its sentinels, and how many lines it has.
    fn directive(self, lines: &[&[u8]], sentinel: &str) -> Option<(String, usize)> {
        let first = self.visible(lines[0]);
        let text = without_comment(after_sentinel(&first, sentinel, self.form)?);
        let (mut text, mut count) = (text.trim_start_matches('0').to_owned(), 1);
        for (number, line) in lines.iter().enumerate().skip(1) {
            let line = self.visible(line);
            if let Some(rest) = after_sentinel(&line, sentinel, self.form) {
                let Some(more) = continuation(&text, without_comment(rest), self.form) else {
                    break;
                };
                // Only an ampersand at its start makes a line go on within a word.
                let is_joined = self.form == Form::Fixed || rest.trim_start().starts_with('&');
                text = text.replace('&', if is_joined { "" } else { " " }) + more;
                count = number + 1;
            } else if !self.is_comment(&line) {
                break;
            }
        }
        Some((text, count))
    }

    fn is_comment(self, line: &str) -> bool {
        without_comment(line).is_empty()
            || (self.form == Form::Fixed && line.starts_with(['c', 'C', '*']))
    }

    /// Breaks `text` into short lines. `lead` fills the first five columns of each.
    fn continued(self, lead: &str, text: &str) -> String {
        let end = if self.form == Form::Fixed { "" } else { "&" };
        let pieces = Vec::from_iter(text.split_inclusive([',', '(', ')', ':', '%']));
        let pieces = pieces.join(&format!("{end}\n{lead:5}&"));
        format!("{lead:5} {pieces}\n")
    }

    fn description(self, sections: &[&String], condition: Option<&String>) -> String {
        let mut text = format!(
            "      block
      use, intrinsic :: iso_c_binding, only: copresent_kind => c_size_t
      interface
      subroutine copresent_section(a, b) bind(c, name='{CARRIER}')
      import :: copresent_kind
      type(*), dimension(..) :: a
      integer(copresent_kind), value :: b
      end subroutine copresent_section
      end interface\n"
        );
        let condition = condition.map_or(String::new(), |it| format!("if ({it}) "));
        for section in sections {
            let call = format!("call copresent_section({section},{SECTION_MARK}_copresent_kind)");
            text += &self.continued("", &format!("{condition}{call}"));
        }
        text + "      end block\n"
    }

    /// What to put before a directive, and what in its place.
    fn changes(self, text: &str, sentinel: &str) -> Option<(String, Option<String>)> {
        let mut clauses = clauses::parse(text)?;
        let words = clauses.iter().take(2).map(|clause| clause.name);
        let name = String::from_iter(words).to_ascii_lowercase();
        let is_openmp = sentinel == OPENMP;
        let is_update = name.starts_with(if is_openmp { "targetupdate" } else { "update" });
        if !(is_update || self.is_flang && name.starts_with("target")) {
            return None;
        }
        let has_data = |it: &Clause| {
            it.is_one_of(&["self", "host", "from", "to", "map"])
                || !is_openmp && it.is_one_of(&["device"])
        };
        let mut is_changed = false;
        let data = clauses
            .iter_mut()
            .filter(|it| self.is_flang && has_data(it));
        for item in data.flat_map(|clause| &mut clause.arguments) {
            if let Some(section) = Section::of(item).filter(Section::has_index) {
                (*item, is_changed) = (section.with_ranges(), true);
            }
        }
        let items = clauses.iter().filter(|it| has_data(it));
        let items = items.flat_map(|clause| &clause.arguments);
        let sections = Vec::from_iter(items.filter(|item| Section::of(item).is_some()));
        let has_gaps = |item: &&String| Section::of(item).is_some_and(|it| it.may_have_gaps());
        let mut before = String::new();
        if is_update && sections.iter().any(has_gaps) {
            let condition = clauses.iter().find(|it| it.is_one_of(&["if"]));
            before = self.description(&sections, condition.and_then(|it| it.arguments.first()));
            // A description is for its own thread, and a deferred task may run on another.
            is_changed |= clauses
                .extract_if(.., |it| it.is_one_of(&["nowait"]))
                .count()
                > 0;
        }
        let replacement = is_changed.then(|| {
            let text = Vec::from_iter(clauses.iter().map(ToString::to_string)).join(" ");
            self.continued(&format!("!{sentinel}"), &text)
        });
        (is_changed || !before.is_empty()).then_some((before, replacement))
    }
}

/// The line number and the quoted file that a marker such as `# 12 "a.F90" 2` gives the next line.
fn marked_place(line: &str) -> Option<(usize, &str)> {
    let rest = line.strip_prefix('#')?.trim_start();
    let (number, rest) = rest.trim_start_matches("line ").split_once(' ')?;
    Some((number.parse().ok()?, rest[..=rest.rfind('"')?].trim_start()))
}

/// `None` if nothing would change.
pub fn rewritten(text: &[u8], name: &str, dialect: Dialect) -> Option<Vec<u8>> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines = Vec::from_iter(text.split_inclusive(|&byte| byte == b'\n'));
    let sentinels = [(OPENACC, dialect.openacc), (OPENMP, dialect.openmp)];
    let mut file = format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""));
    let mut result = format!("# 1 {file}\n").into_bytes();
    let (mut rest, mut number, mut is_changed) = (&lines[..], 1, false);
    while let [line, ..] = rest {
        let mut read = (sentinels.iter()).filter(|(_, is_on)| *is_on && line.contains(&b'$'));
        let directive = read.find_map(|&(it, _)| Some((it, dialect.directive(rest, it)?)));
        let count = directive.as_ref().map_or(1, |(_, (_, count))| *count);
        let changes = directive.and_then(|(it, (text, _))| dialect.changes(&text, it));
        let mut is_shifted = false;
        let mut taken = rest[..count].concat();
        if let Some((before, replacement)) = changes {
            result.extend(format!("{before}# {number} {file}\n").bytes());
            (is_changed, is_shifted) = (true, replacement.is_some());
            taken = replacement.map_or(taken, String::into_bytes);
        }
        result.extend(taken);
        (rest, number) = (&rest[count..], number + count);
        if line.starts_with(b"#") {
            let line = String::from_utf8_lossy(line);
            if let Some((next, marked)) = marked_place(&line) {
                (number, file) = (next, marked.into());
            }
            // The preprocessor skips our markers in a branch that it does not take.
            let word = line[1..].trim_start();
            is_shifted = (word.starts_with("el") || word.starts_with("endif"))
                && !word.trim_end().ends_with('\\');
        }
        if is_shifted && !rest.is_empty() {
            result.extend(format!("# {number} {file}\n").bytes());
        }
    }
    is_changed.then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GFORTRAN: Dialect = Dialect {
        form: Form::Free,
        columns: None,
        openacc: true,
        openmp: false,
        is_flang: false,
    };

    /// With the continued lines joined.
    fn of(text: &str, dialect: Dialect) -> Option<String> {
        let text = String::from_utf8(rewritten(text.as_bytes(), "a.f90", dialect)?).unwrap();
        Some(text.replace("&\n     &", "").replace("&\n!$omp&", ""))
    }

    #[test]
    fn a_source_without_strided_updates_is_left_alone() {
        let text = "!$acc update self(u, v(:, j))\n!$acc data copy(u(1:2, :))\n\
                    !$omp target update from(u(1, :))\n!!$acc update self(u(1, :))\n";
        assert_eq!(of(text, GFORTRAN), None);
    }

    #[test]
    fn the_description_shares_the_condition_and_the_directive_keeps_its_line() {
        let directive = "!$ACC UPDATE if(N > 1) & ! why\r\n\r\n!$acc device(U(N,:))\r\n";
        let text = of(&format!("# 7 \"b.F90\" 2\nx = 1\n{directive}"), GFORTRAN).unwrap();
        assert!(text.contains("if (N > 1) call copresent_section(U(N,:),"));
        assert!(text.ends_with(&format!("end block\n# 8 \"b.F90\"\n{directive}")));
    }

    #[test]
    fn flang_gets_ranges_for_indices() {
        let flang = Dialect {
            openmp: true,
            is_flang: true,
            ..GFORTRAN
        };
        assert_eq!(
            of("!$omp target map(to: u(:, j), v(2))\nx = 1\n", flang).unwrap(),
            "# 1 \"a.f90\"\n# 1 \"a.f90\"\n!$omp target map(to:u(:,j:j),v(2))\n# 2 \"a.f90\"\nx = 1\n"
        );
        let update = of("!$omp target update from(u(1, :)) nowait", flang).unwrap();
        assert!(update.ends_with("!$omp target update from(u(1:1,:))\n"));
    }
}
