//! The attributes of dummy arguments that flang's types do not show. They are read from
//! `-fdebug-unparse-with-modules`, which prints the file and its modules one statement to a line.

use super::types::split;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dummy {
    pub name: String,
    pub value: bool,
    pub intent_out: bool,
    /// A character, of a derived type or optional: with `value`, flang passes its address.
    pub by_address: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// `None` for an external procedure.
    pub module: Option<String>,
    pub name: String,
    /// The symbol, if it is `bind(C)`.
    pub label: Option<String>,
    pub dummies: Vec<Dummy>,
}

enum Scope {
    Module(String),
    Interface,
    Procedure(Declaration),
    Other,
}

/// The statements in lower case without their strings, each with the text of its first string.
fn statements(text: &str) -> Vec<(String, Option<String>)> {
    let joined = regex!(r"&\n *&").replace_all(text, "");
    let strings = regex!(r#""((?:[^"\\]|\\.)*)""#);
    let statement = |line: &str| {
        let first = strings.captures(line).map(|found| found[1].to_owned());
        let bare = strings.replace_all(line, "").to_lowercase();
        let is_label = |letter: char| letter.is_ascii_digit() || letter == ' ';
        (bare.trim_start_matches(is_label).trim().to_owned(), first)
    };
    let lines = joined.lines().filter(|line| !line.trim().starts_with('!'));
    lines.map(statement).collect()
}

fn entities(list: &str) -> impl Iterator<Item = &str> {
    let names = split(list, ',').into_iter();
    names.filter_map(|entity| entity.split(['(', '*', '=', ' ', '[']).next())
}

fn label(statement: &str, name: &str, string: &Option<String>) -> Option<String> {
    let is_bound = regex!(r"\bbind\(c[,)]").is_match(statement);
    is_bound.then(|| string.as_deref().unwrap_or(name).trim().to_owned())
}

fn apply_attributes(statement: &str, procedure: &mut Declaration) {
    // Old-style declarations with initial values have no colons, but no dummy has such a value.
    let Some((attributes, list)) = statement.split_once("::") else {
        return;
    };
    let attributes = split(attributes, ',');
    let has = |attribute| attributes.contains(&attribute);
    let by_address = has("optional")
        || regex!(r"^(character|type\(|class\()").is_match(statement)
            && !regex!(r"^type\(c_(fun)?ptr\)").is_match(statement);
    for name in entities(list) {
        for dummy in procedure.dummies.iter_mut().filter(|it| it.name == name) {
            dummy.value |= has("value");
            dummy.intent_out |= has("intent(out)");
            dummy.by_address |= by_address;
        }
    }
}

pub fn read(text: &str) -> Vec<Declaration> {
    let header = regex!(r"^(.*[ )])?(?:subroutine|function) (\w+) ?(?:\(([^)]*)\))?");
    let end = regex!(
        r"^end( (subroutine|function|procedure|(sub)?module|program|interface|block data)\b.*)?$"
    );
    let (mut found, mut scopes, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
    for (statement, string) in statements(text) {
        let in_interface = matches!(scopes.last(), Some(Scope::Interface));
        if end.is_match(&statement) {
            if let Some(Scope::Procedure(procedure)) = scopes.pop() {
                found.push(procedure);
            }
        } else if let Some(parts) = header.captures(&statement) {
            let is_separate = parts
                .get(1)
                .is_some_and(|it| it.as_str().contains("module "));
            let module = match &scopes[..] {
                [Scope::Module(module)] => Some(module.clone()),
                [Scope::Module(module), Scope::Interface] if is_separate => Some(module.clone()),
                [] | [.., Scope::Interface] => None,
                // No other file can name an internal procedure.
                _ => Some(String::new()),
            };
            let dummy = |name: &str| Dummy {
                name: name.to_owned(),
                ..Dummy::default()
            };
            let list = parts.get(3).map_or("", |list| list.as_str());
            scopes.push(Scope::Procedure(Declaration {
                module,
                name: parts[2].to_owned(),
                label: label(&statement, &parts[2], &string),
                dummies: split(list, ',').into_iter().map(dummy).collect(),
            }));
        } else if regex!(r"^(abstract )?interface( \w.*)?$").is_match(&statement) {
            scopes.push(Scope::Interface);
        } else if regex!(r"^(module procedure|program|block data)( \w+)?$").is_match(&statement) {
            if !in_interface {
                scopes.push(Scope::Other);
            }
        } else if let Some(parts) = regex!(r"^(?:module |submodule ?\()(\w+)").captures(&statement)
            && scopes.is_empty()
        {
            scopes.push(Scope::Module(parts[1].to_owned()));
        } else if let Some(parts) = regex!(r"^procedure\((\w+)\).*::(.*)").captures(&statement) {
            for name in entities(&parts[2]) {
                let label = label(&statement, name, &string);
                aliases.push((name.to_owned(), label, parts[1].to_owned()));
            }
        } else if let Some(Scope::Procedure(procedure)) = scopes.last_mut() {
            apply_attributes(&statement, procedure);
        }
    }
    for (name, label, interface) in aliases {
        let models = found.iter().filter(|it| it.name == interface);
        let mut dummies: Vec<_> = models.map(|it| it.dummies.clone()).collect();
        if dummies.is_empty() {
            // The interface was renamed. This matches no signature but an empty one.
            dummies.push(Vec::new());
        }
        found.extend(dummies.into_iter().map(|dummies| Declaration {
            module: None,
            name: name.clone(),
            label: label.clone(),
            dummies,
        }));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_stay_with_their_procedure() {
        let found = read(
            "module m\ncontains\n SUBROUTINE outer (a, &\n  &b)\n  INTERFACE\n   \
             REAL FUNCTION f(a) BIND(C, NAME=\"Eff\")\n    REAL, VALUE :: a\n   END FUNCTION\n  \
             END INTERFACE\n  PROCEDURE(f) :: g\n  PRINT *, \"a function x\"\n  \
             INTENT(OUT) :: b\n10 END SUBROUTINE\nend\n",
        );
        let [f, outer, g] = &found[..] else {
            panic!("{found:?}")
        };
        assert_eq!((f.label.as_deref(), &f.module), (Some("Eff"), &None));
        assert!(f.dummies[0].value && g.dummies[0].value);
        assert_eq!(outer.module.as_deref(), Some("m"));
        assert!(!outer.dummies[0].value && outer.dummies[1].intent_out);
    }
}
