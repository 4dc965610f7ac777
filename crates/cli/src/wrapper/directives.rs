//! The directives and the included files in a source's text.

/// What decides who compiles a source.
#[derive(Default)]
pub struct Directives {
    /// An OpenMP kernel or data directive.
    pub target: bool,
    pub declare_target: bool,
    pub openacc: bool,
    /// Anything else that `-fopenmp` changes: another directive, a conditional line or its macro.
    pub openmp: bool,
    /// `_Pragma`, with which a macro may make a directive.
    pub pragma_operator: bool,
    pub includes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    C,
    Free,
    Fixed,
}

impl Directives {
    pub fn has_openmp_offload(&self) -> bool {
        self.target || self.declare_target
    }

    /// Adds what `text` has. In C's text, that includes what is commented out.
    pub fn scan(&mut self, text: &str, form: Form) {
        let mut lines = text.trim_start_matches('\u{feff}').lines().peekable();
        self.pragma_operator |= form == Form::C && text.contains("_Pragma");
        self.openmp |= text.contains("_OPENMP") || (self.pragma_operator && text.contains("omp"));
        while let Some(line) = lines.next() {
            if let Some(rest) = line.trim_start().strip_prefix('#') {
                let mut rest = rest.to_owned();
                while rest.ends_with('\\') {
                    rest.pop();
                    rest += lines.next().unwrap_or_default();
                }
                self.includes.extend(included(&rest));
                let pragma = rest.trim_start().strip_prefix("pragma");
                let pragma = pragma.unwrap_or_default().trim_start();
                self.openacc |= pragma.split_whitespace().next() == Some("acc");
                if let Some(directive) = pragma.strip_prefix("omp") {
                    self.add_openmp(directive);
                }
            } else if form == Form::C {
                continue;
            } else if let Some(rest) = after_sentinel(line, "$omp", form) {
                let mut directive = without_comment(rest).to_ascii_lowercase();
                while let Some(more) = lines.peek().and_then(|next| {
                    let rest = after_sentinel(next, "$omp", form)?;
                    continuation(&directive, without_comment(rest), form)
                }) {
                    directive = directive.replace('&', "") + &more.to_ascii_lowercase();
                    lines.next();
                }
                // Column 6 of an opening line may hold a zero.
                self.add_openmp(directive.trim_start_matches('0'));
            } else {
                self.openacc |= after_sentinel(line, "$acc", form).is_some();
                self.openmp |= after_sentinel(line, "$", form)
                    .is_some_and(|rest| !rest.starts_with(char::is_alphabetic));
                self.includes.extend(included(line));
            }
        }
    }

    /// `directive` is what follows `omp`. Fortran may leave out the blanks between its words.
    fn add_openmp(&mut self, directive: &str) {
        let squeezed: String = directive.split_whitespace().collect();
        let starts = |word| squeezed.starts_with(word);
        let chooses_target = (starts("metadirective") || starts("beginmetadirective"))
            && (squeezed.contains(":target") || squeezed.contains("(target"));
        self.target |= starts("target") || chooses_target;
        let declares = ["declaretarget", "begindeclaretarget", "enddeclaretarget"]
            .into_iter()
            .any(starts);
        self.declare_target |= declares;
        self.openmp |= !declares;
    }
}

pub fn after_sentinel<'a>(line: &'a str, sentinel: &str, form: Form) -> Option<&'a str> {
    let rest = match form {
        Form::Fixed => line.strip_prefix(['!', 'c', 'C', '*']),
        _ => line.trim_start().strip_prefix('!'),
    };
    strip_word(rest?, sentinel)
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}

pub fn without_comment(text: &str) -> &str {
    text.split('!').next().unwrap_or_default().trim_end()
}

/// What `next`, the text after a sentinel, adds to `directive`, if it continues it.
pub fn continuation<'a>(directive: &str, next: &'a str, form: Form) -> Option<&'a str> {
    match form {
        Form::Fixed => next.strip_prefix(|mark| !matches!(mark, ' ' | '\t' | '0')),
        _ => (directive.ends_with('&')).then(|| next.trim_start().trim_start_matches('&')),
    }
}

fn included(line: &str) -> Option<String> {
    let rest = strip_word(line.trim_start(), "include")?.trim_start();
    let (name, _) = rest
        .strip_prefix(['"', '\'', '<'])?
        .split_once(['"', '\'', '>'])?;
    Some(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scan(text: &str, form: Form) -> Directives {
        let mut found = Directives::default();
        found.scan(text, form);
        found
    }

    #[test]
    fn a_target_directive_is_found_however_it_is_written() {
        for (text, form) in [
            ("  #  pragma\tomp target teams\r\n", Form::C),
            ("#pragma omp \\\r\n  target data", Form::C),
            (
                "#pragma omp metadirective when(user={condition(1)}: target)",
                Form::C,
            ),
            ("\u{feff}  !$OMP TARGET UPDATE TO(a)", Form::Free),
            ("!$omp & ! why\n  !$omp& tar&\n!$omp &get", Form::Free),
            ("C$OMP TARGETPARALLELDO", Form::Fixed),
            ("*$omp0\n*$omp+target", Form::Fixed),
        ] {
            assert!(scan(text, form).target, "{text}");
        }
    }

    #[test]
    fn other_uses_of_the_word_are_not() {
        for (text, form) in [
            (
                "#pragma omp parallel private(target)\n#pragma GCC target(\"avx\")",
                Form::C,
            ),
            ("// #pragma omp target", Form::C),
            (
                "real, target :: a\n!!$omp target\n! $omp target",
                Form::Free,
            ),
            ("!$omp parallel private(a, &\n!$omp target)", Form::Free),
            ("print *, '!$omp target'\nc$omp target", Form::Free),
            ("c$omp parallel private(a,\nc$omp& target)", Form::Fixed),
        ] {
            assert!(!scan(text, form).has_openmp_offload(), "{text}");
        }
    }

    #[test]
    fn declarations_openacc_and_includes_are_told_apart() {
        let text = "#include <a.h>\n INCLUDE 'b c.inc'\n!$omp declare target\n!$ACC routine";
        let found = scan(text, Form::Free);
        assert!(found.declare_target && found.openacc && !found.target);
        assert_eq!(found.includes, ["a.h", "b c.inc"]);
    }
}
