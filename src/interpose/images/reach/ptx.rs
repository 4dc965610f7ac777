//! PTX, the text in GCC's images for NVIDIA GPUs.

use super::Symbols;

pub fn read_ptx(files: impl IntoIterator<Item = String>) -> Option<Symbols> {
    let mut symbols = Symbols::default();
    for text in files {
        // A `.file` has no semicolon, and a path may hold anything.
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with(".file"));
        let code = lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code));
        add_statements(&code.collect::<Vec<_>>().join("\n"), &mut symbols)?;
    }
    Some(symbols)
}

fn add_statements(mut rest: &str, symbols: &mut Symbols) -> Option<()> {
    while let Some(stop) = rest.find([';', '{', '=']) {
        let (head, tail) = rest.split_at(stop);
        let end = match tail.as_bytes()[0] {
            b'{' => closing_brace(tail)?,
            _ => tail.find(';')?,
        };
        let body = &tail[..end];
        if body.starts_with('{') {
            // The other kind of block is a section of debug information.
            if let Some(function) = function_name(head) {
                symbols.functions.entry(function.into()).or_default();
                for instruction in body.split(';') {
                    let is_call = words(instruction).any(|it| ["call", "call.uni"].contains(&it));
                    names(instruction).for_each(|name| symbols.mention(function, name, is_call));
                }
            } else if !head.contains(".section") {
                return None;
            }
        } else {
            if words(head).any(|word| word == ".global") {
                symbols
                    .variables
                    .extend(names(head).last().map(String::from));
            }
            let refers = if head.contains(".alias") { head } else { body };
            symbols.in_data.extend(names(refers).map(String::from));
        }
        rest = &tail[end + 1..];
    }
    Some(())
}

fn closing_brace(block: &str) -> Option<usize> {
    let mut depth = 0;
    block.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

/// A `.func` may have its result, in parentheses, before its name.
fn function_name(head: &str) -> Option<&str> {
    let (_, after) = (head.split_once(".entry")).or_else(|| head.split_once(".func"))?;
    let result = after.trim_start().strip_prefix('(');
    names(result.map_or(Some(after), |it| Some(it.split_once(')')?.1))?).next()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_ascii_alphanumeric() && !"_$%.".contains(c))
}

/// Without numbers, registers and whatever has a dot, as most instructions do.
fn names(code: &str) -> impl Iterator<Item = &str> {
    words(code).filter(|word| {
        !word.contains('.') && word.starts_with(|c: char| !c.is_ascii_digit() && c != '%')
    })
}
