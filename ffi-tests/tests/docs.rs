//! The code in the API pages is taken from programs that the tests build.

use copresent_ffi_tests::{pattern, read};

/// Indentation and blank lines do not count.
fn statements(code: &str) -> String {
    let lines = code.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n")
}

fn assert_quotes(page: &str, sources: [&str; 2]) {
    let sources = sources.map(|name| statements(&read(format!("tests/api/docs/{name}"))));
    let page = read(page);
    let blocks: Vec<_> = pattern(r"(?s)```(?:c|fortran)\n(.*?)```")
        .captures_iter(&page)
        .map(|block| statements(&block[1]))
        .collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let is_quoted = sources.iter().any(|source| source.contains(&block));
        assert!(is_quoted, "no test has this code:\n{block}");
    }
}

#[test]
fn c_page_quotes_tested_code() {
    assert_quotes("docs/api.md", ["examples.c", "openmp_side.c"]);
}

#[test]
fn fortran_page_quotes_tested_code() {
    assert_quotes("docs/fortran.md", ["example.f90", "wait_in_task.f90"]);
}
