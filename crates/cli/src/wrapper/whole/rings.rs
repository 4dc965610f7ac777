//! Globals whose initial values lead back to themselves, which PTX cannot express. One of each ring
//! starts as zeros instead, and is set when the program starts.

use std::collections::HashMap;

use super::module::{NAME, pattern, qualifiers, type_length};

/// The lines of globals that together lie on every ring.
fn breaking_points(lines: &[String]) -> Vec<usize> {
    let text_or_name = pattern(&format!(r#"c"[^"]*"|{NAME}"#));
    let has_pointers =
        |(_, line): &(usize, &String)| line.starts_with('@') && line[1..].contains('@');
    let mut unseen: HashMap<_, _> = (lines.iter().enumerate().filter(has_pointers))
        .filter_map(|(i, line)| {
            let mut names = text_or_name.find_iter(line).map(|it| it.as_str());
            Some((names.next()?, (i, names.collect::<Vec<_>>())))
        })
        .collect();
    let mut starts: Vec<_> = unseen.iter().map(|(&name, it)| (it.0, name)).collect();
    starts.sort_unstable();

    let (mut found, mut on_path) = (Vec::new(), HashMap::new());
    let mut path = vec![("", starts.into_iter().map(|it| it.1).collect::<Vec<_>>())];
    while let Some((name, targets)) = path.last_mut() {
        let Some(target) = targets.pop() else {
            on_path.remove(name);
            path.pop();
            continue;
        };
        if let Some((line, targets)) = unseen.remove(target) {
            on_path.insert(target, line);
            path.push((target, targets));
        } else {
            // Once it is set at run time, it leads nowhere.
            found.extend(on_path.remove(target));
        }
    }
    found
}

pub fn open(lines: &mut Vec<String>) {
    let ending = pattern(r#"(, (section "[^"]*"|align \d+|!\w+ !\d+))*( #\d+)?$"#);
    let mut stores = String::new();
    for i in breaking_points(lines) {
        let (start, rest) = lines[i].split_at(qualifiers(&lines[i]).len());
        let (_, rest) = rest.trim_start().split_once(' ').unwrap_or_default();
        let (value, ending) = rest.split_at(ending.find(rest).map_or(rest.len(), |it| it.start()));
        let name = start.split(" = ").next().unwrap_or_default();
        stores += &format!("  store {value}, ptr {name}\n");
        lines[i] = format!(
            "{start}global {} zeroinitializer{ending}",
            &value[..type_length(value)]
        );
    }
    lines.push(format!(
        "define void @__copresent_close_rings() {{\n{stores}  ret void\n}}"
    ));
}

#[test]
fn one_global_of_each_ring_is_set_at_run_time() {
    let mut lines = [
        "@own = constant { ptr, [2 x i8] } { ptr @own, [2 x i8] c\"@a\" }, align 8",
        "@a = internal global ptr @b, align 8, !dbg !1",
        "@b = internal global ptr @a",
        "@plain = global [6 x i8] c\"@plain\"",
    ]
    .map(String::from)
    .to_vec();
    open(&mut lines);
    assert_eq!(
        lines[0],
        "@own = global { ptr, [2 x i8] } zeroinitializer, align 8"
    );
    assert_eq!(lines[2], "@b = internal global ptr zeroinitializer");
    assert!(lines[4].contains("store ptr @a, ptr @b\n") && lines[4].matches("store").count() == 2);
}
