//! A Fortran source's text with its sections described, and its line numbers kept.

use copresent_abi::fortran::{ONLY_SECTION_MARK, SECTION_MARK};

use super::super::build::note;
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
    /// `None` for gfortran.
    pub flang_release: Option<u32>,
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

    /// The statements that describe `sections`, if the update with these clauses is to happen.
    fn description(self, sections: &[&String], mark: usize, clauses: &[Clause]) -> String {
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
        let condition = clauses.iter().find(|it| it.is_one_of(&["if"]));
        let condition = condition.and_then(|it| it.arguments.first());
        let condition = condition.map_or(String::new(), |it| format!("if ({it}) "));
        for section in sections {
            let call = format!("call copresent_section({section},{mark}_copresent_kind)");
            text += &self.continued("", &format!("{condition}{call}"));
        }
        text + "      end block\n"
    }

    fn openmp_directive(self, clauses: &[Clause]) -> String {
        let text = Vec::from_iter(clauses.iter().map(ToString::to_string)).join(" ");
        self.continued("!$omp", &text)
    }

    fn is_misread(self, item: &str) -> bool {
        Section::of(item)
            .is_some_and(|it| it.may_have_gaps() || self.is_old_flang() && it.rank() > 1)
    }

    fn is_old_flang(self) -> bool {
        self.flang_release.is_some_and(|release| release < 22)
    }

    /// gfortran passes each section's first address, by which its description is found.
    fn openacc_update(self, clauses: &[Clause]) -> Option<String> {
        let data = clauses
            .iter()
            .filter(|it| it.is_one_of(&["self", "host", "device"]));
        let items = data.flat_map(|clause| &clause.arguments);
        let sections = Vec::from_iter(items.filter(|item| Section::of(item).is_some()));
        (sections.iter().any(|item| self.is_misread(item)))
            .then(|| self.description(&sections, SECTION_MARK, clauses))
    }

    /// Each section gets an update of its own, since flang may not even pass its first address.
    /// None is deferred, as a description is for its own thread.
    fn openmp_updates(self, mut clauses: Vec<Clause>) -> Vec<String> {
        clauses.retain(|it| !it.is_one_of(&["nowait"]));
        let (mut data, others): (Vec<_>, Vec<_>) = clauses
            .into_iter()
            .partition(|it| it.is_one_of(&["to", "from"]));
        let mark = self
            .flang_release
            .map_or(SECTION_MARK, |_| ONLY_SECTION_MARK);
        let directive = |data: &[Clause]| self.openmp_directive(&[&others, data].concat());
        // A thread that waits for a dependence runs other tasks, whose updates are not described.
        let has_dependence = others.iter().any(|it| it.is_one_of(&["depend"]));
        let mut pieces = Vec::from_iter(has_dependence.then(|| "!$omp taskwait\n".into()));
        for clause in &mut data {
            let (alone, rest): (Vec<_>, _) =
                (clause.arguments.drain(..)).partition(|item| self.is_misread(item));
            for item in alone {
                pieces.push(self.description(&[&item], mark, &others));
                let arguments = vec![item];
                pieces.push(directive(&[Clause {
                    arguments,
                    ..*clause
                }]));
            }
            clause.arguments = rest;
        }
        data.retain(|clause| !clause.arguments.is_empty());
        pieces.extend((!data.is_empty()).then(|| directive(&data)));
        pieces
    }

    /// What stands in the place of a target directive, each piece of which gets its line number.
    fn openmp_pieces(self, mut clauses: Vec<Clause>, place: &str) -> Option<Vec<String>> {
        let is_update = name_of(&clauses).starts_with("targetupdate");
        let (mut is_misread, mut has_ranges) = (false, false);
        let data = clauses
            .iter_mut()
            .filter(|it| it.is_one_of(&["to", "from", "map"]));
        for item in data.flat_map(|clause| &mut clause.arguments) {
            is_misread |= is_update && self.is_misread(item);
            let Some(section) = Section::of(item).filter(|_| self.flang_release.is_some()) else {
                continue;
            };
            if !is_update && self.is_old_flang() && section.is_within_one_column() {
                let text = format!(
                    "{place}: this flang maps `{item}` from the wrong element, unless the array's \
                     extents are all equal; map the whole array"
                );
                note("warning", &text);
            }
            if section.rank() > 1 && section.has_index() {
                (*item, has_ranges) = (section.with_ranges(), true);
            }
        }
        match is_misread {
            true => Some(self.openmp_updates(clauses)),
            false => has_ranges.then(|| vec![self.openmp_directive(&clauses)]),
        }
    }

    /// What stands in the place of a directive, which is written as `lines`.
    fn pieces(
        self,
        (sentinel, text): (&str, &str),
        lines: &[u8],
        place: &str,
    ) -> Option<Vec<Vec<u8>>> {
        let clauses = clauses::parse(text)?;
        let name = name_of(&clauses);
        if sentinel == OPENACC && name.starts_with("update") {
            Some(vec![self.openacc_update(&clauses)?.into(), lines.into()])
        } else if sentinel == OPENMP && name.starts_with("target") {
            let pieces = self.openmp_pieces(clauses, place)?;
            Some(pieces.into_iter().map(String::into_bytes).collect())
        } else {
            None
        }
    }
}

/// The first two words, which Fortran may write without a blank.
fn name_of(clauses: &[Clause]) -> String {
    String::from_iter(clauses.iter().take(2).map(|clause| clause.name)).to_ascii_lowercase()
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
        let taken = rest[..count].concat();
        let pieces = directive.and_then(|(sentinel, (text, _))| {
            let place = format!("{}:{number}", file.trim_matches('"'));
            dialect.pieces((sentinel, &text), &taken, &place)
        });
        let mut is_shifted = pieces.is_some();
        is_changed |= is_shifted;
        match pieces {
            Some(pieces) => pieces.into_iter().for_each(|piece| {
                result.extend(format!("# {number} {file}\n").bytes().chain(piece));
            }),
            None => result.extend(taken),
        }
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
        flang_release: None,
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
            flang_release: Some(22),
            ..GFORTRAN
        };
        assert_eq!(
            of("!$omp target map(to: u(:, j), v(2))\nx = 1\n", flang).unwrap(),
            "# 1 \"a.f90\"\n# 1 \"a.f90\"\n!$omp target map(to:u(:,j:j),v(2))\n# 2 \"a.f90\"\nx = 1\n"
        );
        let update = of(
            "!$omp target update from(u(1, :), v) nowait to(u(:, 2))",
            flang,
        )
        .unwrap();
        assert_eq!(
            Vec::from_iter(
                update
                    .lines()
                    .filter_map(|it| it.strip_prefix("!$omp target update "))
            ),
            ["from(u(1:1,:))", "from(v) to(u(:,2:2))"]
        );
    }
}
