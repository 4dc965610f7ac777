//! LLVM's text for a module, in which each global, function header and instruction is one line.

use std::collections::BTreeMap;

use regex_lite::Regex;

/// With its `@`.
pub const NAME: &str = r#"@(?:[-\w$.]+|"[^"]*")"#;
const LINKAGE: &str =
    "(?:(?:weak|weak_odr|linkonce|linkonce_odr|common|dso_local|hidden|protected) )*";

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is ours")
}

/// The first name in a line, without its `@` and its quotes.
fn name_in(line: &str) -> Option<&str> {
    let rest = line.split_once('@')?.1;
    match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(['(', ' ', ',']).next(),
    }
}

/// What comes before a global's type and value, which may be any text.
pub fn qualifiers(line: &str) -> &str {
    let ends = [" global ", " constant ", " alias "]
        .into_iter()
        .filter_map(|it| line.find(it));
    ends.min()
        .filter(|_| line.starts_with('@'))
        .map_or("", |end| &line[..=end])
}

/// The length of the type that a text starts with.
pub fn type_length(text: &str) -> usize {
    let mut depth = 0;
    let ends = |letter| {
        depth += i32::from("[{<".contains(letter)) - i32::from("]}>".contains(letter));
        depth == 0 && letter == ' '
    };
    text.find(ends).unwrap_or(text.len())
}

pub struct Module(pub Vec<String>);

impl Module {
    pub fn new(text: String) -> Self {
        Self(text.lines().map(Into::into).collect())
    }

    pub fn text(&self) -> String {
        self.0.join("\n")
    }

    fn header(&self, keyword: &str, name: &str) -> Option<&str> {
        let is_it = |line: &&String| line.starts_with(keyword) && name_in(line) == Some(name);
        self.0.iter().find(is_it).map(String::as_str)
    }

    pub fn needs(&self, function: &str) -> bool {
        self.header("declare", function).is_some()
    }

    /// How many parameters it has, and whether it has a result.
    pub fn main(&self) -> Option<(usize, bool)> {
        let (result, rest) = self.header("define", "main")?.split_once("@main")?;
        Some((rest.matches(" %").count(), !result.ends_with("void ")))
    }

    pub fn thread_local(&self) -> Option<&str> {
        name_in(
            self.0
                .iter()
                .find(|line| qualifiers(line).contains(" thread_local"))?,
        )
    }

    pub fn make_thread_locals_plain(&mut self) {
        let marker = pattern(r" thread_local(\(\w+\))?");
        for line in &mut self.0 {
            if qualifiers(line).contains(" thread_local") {
                *line = marker.replace(line, "").into();
            } else if !line.starts_with('@') && line.contains("@llvm.threadlocal") {
                *line = line.replace("@llvm.threadlocal.address.p0", "@__copresent_only_thread");
            }
        }
    }

    /// Makes the lists of constructors and destructors plain arrays, and returns their lengths.
    pub fn expose_constructors(&mut self) -> [usize; 2] {
        [("ctors", "constructors"), ("dtors", "destructors")].map(|(short, long)| {
            let start = format!("@llvm.global_{short} = appending global [");
            let Some(line) = self.0.iter_mut().find(|line| line.starts_with(&start)) else {
                return 0;
            };
            let rest = line.split_off(start.len());
            *line = format!("@__copresent_{long} = constant [{rest}");
            rest.split(' ')
                .next()
                .and_then(|count| count.parse().ok())
                .unwrap_or(0)
        })
    }

    /// Hides all but the entries, and keeps the optimiser from adding calls of the C library.
    pub fn close(&mut self, entries: &[&str]) {
        let start = pattern(&format!("^(define |{NAME} = ){LINKAGE}"));
        let is_open =
            pattern("^(internal|private|external|extern_weak|appending|available_externally) ");
        for line in &mut self.0 {
            if line.starts_with("attributes #") {
                *line = line.replacen("{ ", "{ \"no-builtins\" ", 1);
            } else if line.starts_with(['@', 'd'])
                && let Some(found) = start.captures(line)
                && let rest = &line[found[0].len()..]
                && !is_open.is_match(rest.split_inclusive(' ').next().unwrap_or_default())
                && !name_in(line).is_some_and(|name| entries.contains(&name))
            {
                *line = format!("{}internal {rest}", &found[1]);
            }
        }
    }

    pub fn has_computed_goto(&self) -> bool {
        self.0.iter().any(|line| line.starts_with("  indirectbr "))
    }

    /// `optnone` goes too, which would keep passes away that a GPU needs.
    pub fn forget_processor(&mut self) {
        let processor =
            pattern(r#" "(target-cpu|target-features|tune-cpu)"="[^"]*"| uwtable| optnone"#);
        for line in self
            .0
            .iter_mut()
            .filter(|line| line.starts_with("attributes #"))
        {
            *line = processor.replace_all(line, "").into();
        }
    }

    pub fn move_to_gpu(&mut self, kernel: &str) {
        self.forget_processor();
        self.0.retain(|line| !line.starts_with("target "));
        let is_kernel =
            |line: &&mut String| line.starts_with("define") && name_in(line) == Some(kernel);
        for line in self.0.iter_mut().filter(is_kernel) {
            *line = line.replacen(" void @", " ptx_kernel void @", 1);
        }
    }

    /// SafeStack leaves an array that it can prove safe where it is, so each is made to escape.
    pub fn ask_for_second_stack(&mut self) {
        let aggregate = pattern(r"^  (%\S+) = alloca [\[%{<]");
        let attributes = pattern(r" (#\d+)");
        for line in &mut self.0 {
            if line.starts_with("define") {
                *line = attributes.replace(line, " safestack $1").into();
            } else if line.contains(" = alloca ")
                && let Some(found) = aggregate.captures(line)
            {
                *line = format!(
                    "{line}\n  call void asm sideeffect \"\", \"l\"(ptr {})",
                    &found[1]
                );
            }
        }
    }

    /// The names that are used and not defined, each with a function that uses it.
    pub fn missing(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let is_missing = |line: &&String| {
            line.starts_with("declare")
                || [" external ", " extern_weak "]
                    .iter()
                    .any(|it| qualifiers(line).contains(it))
        };
        let is_instruction = |name: &&str| {
            name.starts_with("llvm.")
                && !["llvm.x86.", "llvm.aarch64.", "llvm.eh."]
                    .iter()
                    .any(|it| name.starts_with(it))
        };
        let names = self
            .0
            .iter()
            .filter(is_missing)
            .filter_map(|line| name_in(line));
        let mut users: BTreeMap<_, _> = names
            .filter(|it| !is_instruction(it))
            .map(|name| (name, None))
            .collect();
        let mut function = None;
        for line in &self.0 {
            if line.starts_with("define") {
                function = name_in(line);
            } else if line.starts_with(' ') {
                for name in line
                    .match_indices('@')
                    .filter_map(|(at, _)| name_in(&line[at..]))
                {
                    users
                        .entry(name)
                        .and_modify(|user| *user = user.or(function));
                }
            }
        }
        users.into_iter()
    }
}

#[test]
fn a_programs_text_is_never_taken_for_the_modules_own() {
    let text = r#"@a = weak dso_local global [30 x i8] c" external global thread_local"
@"b c" = external global i32
define hidden void @main(i32 %0, ptr %1) #0 {
  store i32 0, ptr @"b c", align 4
}"#;
    let mut module = Module::new(text.into());
    assert_eq!(
        (module.main(), module.thread_local()),
        (Some((2, false)), None)
    );
    assert_eq!(
        module.missing().collect::<Vec<_>>(),
        [("b c", Some("main"))]
    );
    module.close(&[]);
    assert_eq!(
        module.text(),
        text.replace("weak dso_local", "internal")
            .replace("hidden", "internal")
    );
}
