//! Calls that disagree with their function's definition, as C without prototypes allows. PTX refuses
//! them by name, but through a pointer they work as on the host.

use std::collections::HashMap;

use super::module::{NAME, pattern, type_length};

/// The last word of the result's type, and the parameters' types.
#[derive(PartialEq)]
struct Signature<'a>(&'a str, Vec<&'a str>);

/// `before` ends with the result's type, and `list` starts inside the brackets.
fn signature<'a>(before: &'a str, list: &'a str) -> Signature<'a> {
    let (mut depth, mut types, mut start) = (0, Vec::new(), 0);
    for (at, letter) in list.char_indices() {
        if depth == 0 && ",)".contains(letter) {
            let parameter = list[start..at].trim_start();
            types.extend((!parameter.is_empty()).then(|| &parameter[..type_length(parameter)]));
            start = at + 1;
        }
        depth += i32::from("([{<".contains(letter)) - i32::from(")]}>".contains(letter));
        if depth < 0 {
            break;
        }
    }
    Signature(before.split_whitespace().last().unwrap_or_default(), types)
}

pub fn make_indirect(lines: &mut [String]) {
    let function = pattern(&format!(r"({NAME})\("));
    let parse = |line| {
        let found = function.captures(line)?.get(1)?;
        Some((
            found.range(),
            signature(&line[..found.start()], &line[found.end() + 1..]),
        ))
    };
    let definitions: HashMap<_, _> = (lines.iter().filter(|line| line.starts_with("define")))
        .filter_map(|line| parse(line.as_str()).map(|(name, signature)| (&line[name], signature)))
        .filter(|(_, signature)| signature.1.last() != Some(&"..."))
        .collect();
    let calls = lines
        .iter()
        .enumerate()
        .filter(|(_, it)| it.starts_with(' ') && it.contains("call "));
    let loose: Vec<_> = calls
        .filter_map(|(i, line)| {
            let (name, signature) = parse(line)?;
            (*definitions.get(&line[name.clone()])? != signature).then_some((i, name))
        })
        .collect();
    for (i, name) in loose {
        let (line, callee) = (&mut lines[i], format!("%loose.{i}"));
        let hide = format!(
            "  {callee} = call ptr asm \"mov.u64 $0, $1;\", \"=l,l\"(ptr {})\n",
            &line[name.clone()]
        );
        line.replace_range(name, &callee);
        line.insert_str(0, &hide);
    }
}

#[test]
fn only_a_call_of_another_type_is_changed() {
    let mut lines = [
        "define internal noundef ptr @f(ptr byval({ i8, i8 }) %0, [2 x i64] %1) #0 {",
        "  %2 = tail call ptr @f(ptr getelementptr (i8, ptr @g, i64 1), [2 x i64] undef)",
        "  %3 = call i8 @f()",
    ]
    .map(String::from);
    make_indirect(&mut lines);
    assert!(!lines[1].contains("loose"));
    assert!(lines[2].ends_with("(ptr @f)\n  %3 = call i8 %loose.2()"));
}
