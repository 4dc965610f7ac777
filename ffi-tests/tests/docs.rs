//! Each recipe of the manual is tested as printed, and each link leads somewhere.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use copresent_ffi_tests::{files, pattern, read, root};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// The one page whose plain blocks are drawings.
const DRAWS: &str = "docs/architecture.md";
const EXAMPLES: [&str; 3] = ["benches", "c-examples", "fortran-examples"];

#[derive(Default)]
struct Page {
    /// Each with its language. An indented block, or a command line in the text, has `sh`.
    blocks: Vec<(String, String)>,
    links: Vec<String>,
    anchors: BTreeSet<String>,
}

impl Page {
    fn parse(markdown: &str) -> Self {
        // A command's name alone, or with an option, only refers to it.
        let command_line = pattern(
            r"^((copresent|mpirun) .*\./|(cmake|ctest|cargo|make|gcc|gfortran|clang\S*|\S+\.sh) )",
        );
        let (mut page, mut text) = (Self::default(), String::new());
        let mut language = String::new();
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Indented => "sh".into(),
                        CodeBlockKind::Fenced(name) => name.into_string(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::Code(code) if command_line.is_match(&code) => {
                    page.blocks.push(("sh".into(), code.into_string()));
                }
                Event::Text(more) | Event::Code(more) => text += &more,
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => {
                    let words = pattern(r"[^\w -]").replace_all(&text, "").to_lowercase();
                    page.anchors.insert(words.replace(' ', "-"));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        page
    }
}

fn pages() -> Vec<String> {
    let folders = ["docs"].iter().chain(&EXAMPLES);
    let pages = folders.flat_map(|folder| files(folder, &[".md"]));
    pages
        .chain(["README.md", "CONTRIBUTING.md"].map(String::from))
        .collect()
}

/// Indentation and blank lines do not count.
fn statements(code: &str) -> String {
    let lines = code.lines().map(str::trim).filter(|line| !line.is_empty());
    format!("\n{}\n", lines.collect::<Vec<_>>().join("\n"))
}

/// Each on one line, without its comment, and without the `expect STATUS` of a test script.
fn commands(script: &str) -> Vec<String> {
    let extras = pattern(r"^expect \d+ |(^| )#.*");
    let joined = script.replace("\\\n", " ");
    let squeezed = joined
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let bare = squeezed.map(|line| extras.replace_all(&line, "").into_owned());
    bare.filter(|command| !command.is_empty()).collect()
}

/// The commands of the scripts that follow the manual.
static COMMANDS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let mut scripts = files("tests/manual", &[".sh"]);
    scripts.extend([".ci/run", "tests/packaging/run.sh"].map(String::from));
    scripts
        .iter()
        .flat_map(|file| commands(&read(file)))
        .collect()
});

/// Whether a script takes this block from the page itself, to build it or to compare output with it.
fn is_extracted(page: &str, code: &str) -> bool {
    let extraction = pattern(r"\b(?:block|prints) (\S+\.md) '([^']+)'");
    let first_line = code.lines().next().unwrap_or_default();
    let mut found = COMMANDS
        .iter()
        .filter_map(|command| extraction.captures(command));
    found.any(|found| &found[1] == page && first_line.contains(&found[2]))
}

fn is_quoted(language: &str, code: &str) -> bool {
    let programs = [&EXAMPLES[..], &["tests"]].concat();
    let (folders, endings): (&[_], &[_]) = match language {
        "c" => (&programs, &[".c"]),
        "fortran" => (&programs, &[".f90", ".F90"]),
        "cmake" => (&programs, &["/CMakeLists.txt"]),
        "make" => (&programs, &["/Makefile"]),
        "rust" => (&["src", "crates"], &[".rs"]),
        _ => return false,
    };
    let mut sources = folders.iter().flat_map(|folder| files(folder, endings));
    sources.any(|file| statements(&read(file)).contains(&statements(code)))
}

fn untested(page: &str, markdown: &str) -> Vec<String> {
    let mut faults = Vec::new();
    for (language, code) in Page::parse(markdown).blocks {
        if page == DRAWS && code.lines().count() > 1 && matches!(&*language, "sh" | "text") {
            continue;
        } else if language == "sh" {
            let missing = commands(&code)
                .into_iter()
                .filter(|one| !COMMANDS.contains(one));
            faults.extend(missing.map(|one| format!("{page}: no test runs: {one}")));
        } else if !is_extracted(page, &code) && !is_quoted(&language, &code) {
            faults.push(format!("{page}: no test has:\n{code}"));
        }
    }
    faults
}

fn dead_links(page: &str, markdown: &str) -> Vec<String> {
    let leads_somewhere = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = match file {
            "" => page.into(),
            _ => Path::new(page).with_file_name(file),
        };
        root().join(&target).exists()
            && (anchor.is_empty() || Page::parse(&read(target)).anchors.contains(anchor))
    };
    let links = Page::parse(markdown).links.into_iter();
    let dead = links.filter(|link| !link.starts_with("https:") && !leads_somewhere(link));
    dead.map(|link| format!("{page}: {link}")).collect()
}

fn assert_none(faults_of: fn(&str, &str) -> Vec<String>) {
    let faults: Vec<_> = pages()
        .iter()
        .flat_map(|page| faults_of(page, &read(page)))
        .collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn every_recipe_is_tested() {
    assert_none(untested);
}

#[test]
fn every_link_leads_somewhere() {
    assert_none(dead_links);
}

#[test]
fn each_kind_of_untested_recipe_is_found() {
    for (markdown, fault) in [
        ("    make\n    make all\n", "no test runs: make all"),
        ("```sh\nmake \\\n  all # too\n```", "no test runs: make all"),
        ("| a |\n|---|\n| `make all` |", "no test runs: make all"),
        ("- a\n\n      make all\n", "no test runs: make all"),
        (
            "```c\nadd_with_openmp(x, n, 1\n```",
            "no test has:\nadd_with_openmp(x, n, 1\n",
        ),
        (
            "```text\nright: the peak\n```",
            "no test has:\nright: the peak\n",
        ),
        ("```\nmake\n```", "no test has:\nmake\n"),
    ] {
        assert_eq!(untested("a.md", markdown), [format!("a.md: {fault}")]);
    }
}

#[test]
fn dead_links_are_found() {
    let markdown = "[a](api.md#copy) [b](api.md#paste) [c](gone.md) [d](#glossary)";
    let dead = ["api.md#paste", "gone.md"].map(|link| format!("docs/glossary.md: {link}"));
    assert_eq!(dead_links("docs/glossary.md", markdown), dead);
}
