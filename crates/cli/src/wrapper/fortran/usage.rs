//! Refuses statements that would be wrong although every name in them can cross.

use super::data::Data;
use super::hlfir::{Function, Signature};
use super::names::as_written;
use super::passing::{Call, Passing};
use super::plan::{Plan, Views};

struct Usage<'a> {
    plan: &'a Plan,
    views: &'a Views<'a>,
    flang_release: u32,
    /// The mangled names of the types that exist in both layouts.
    mirrored_types: Vec<&'a str>,
}

/// The result that a line defines: `%12`.
fn result_of(line: &str) -> &str {
    line.trim().split([' ', ':']).next().unwrap_or_default()
}

fn uses(line: &str, value: &str) -> bool {
    let continues = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut found = line.match_indices(value);
    found.any(|(at, _)| !line[at + value.len()..].starts_with(continues))
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl Usage<'_> {
    fn mirrored_type(&self, line: &str) -> Option<&str> {
        let mut types = line.split("!fir.type<").skip(1);
        let known = |name: &str| self.mirrored_types.iter().find(|it| **it == name);
        types
            .find_map(|it| known(it.split(['{', '>', ',']).next()?))
            .map(|it| as_written(it))
    }

    /// Each Fortran runtime has its own units, random numbers and command line.
    fn runtime_state(&self, line: &str) -> Option<String> {
        let callee = line.split_once("fir.call @_FortranA")?.1;
        let call = regex!(r"^(\w+)\(([^)]*)").captures(callee)?;
        let has_main = self.views.flang.defined.contains_key("_QQmain");
        let mut procedures = self.plan.procedures.iter();
        if has_main && procedures.all(|it| it.is_ours || it.gfortran.starts_with("mpi_")) {
            return None;
        }
        let printing = regex!("^ioBegin(External(List|Formatted)Output|Flush)$");
        // The unit comes before the source file and the line.
        let unit = call[2].rsplit(", ").nth(2).unwrap_or_default();
        let is_standard = unit.starts_with("%c6_i32") || unit.starts_with("%c0_i32");
        let what = match &call[1] {
            name if regex!("^ioBegin(Internal|InquireIoLength)").is_match(name) => return None,
            name if printing.is_match(name) && is_standard => return None,
            name if name.starts_with("ioBegin") => {
                "input or output other than writing to `*`, `output_unit` or `error_unit`"
            }
            name if name.starts_with("Random") => "`random_number` or `random_seed`",
            "ArgumentCount" | "GetCommand" | "GetCommandArgument" if !has_main => {
                "the command line"
            }
            _ => return None,
        };
        Some(format!(
            "uses {what}, which flang's runtime does not share with gfortran's. Do that in a \
             procedure of a file without target directives, and call it from here"
        ))
    }

    /// A procedure that is passed as an argument has no shim.
    fn callback(&self, line: &str) -> Option<String> {
        if !line.contains("fir.call %") && !line.contains("fir.address_of(@") {
            return None;
        }
        let takes_procedure = |call: &Call| call.arguments.contains(&Passing::Procedure);
        let mut procedures = self.plan.procedures.iter();
        if !procedures.any(|it| takes_procedure(&it.call) || it.escapes && !it.is_ours) {
            return None;
        }
        let indirect = regex!(r"(?:fir\.call %\S+\(.*?\).*?|fir\.address_of\(@\S+\)) : (\(.*)");
        let signature = Signature::parse(&indirect.captures(line)?[1]);
        let is_direct = |signature: &Signature| {
            // The types do not show such a `value`, so any interface that may be this one counts.
            let hides_value = self.views.declarations.iter().any(|it| {
                it.dummies.len() <= signature.arguments.len()
                    && it.dummies.iter().any(|it| it.value && it.by_address)
            });
            !hides_value && Call::new(signature, None).is_ok_and(|call| call.is_direct())
        };
        let obstacle = match self.plan.variables.first() {
            Some(variable) => format!("in a file that shares `{}`", as_written(&variable.flang)),
            None if signature.as_ref().is_some_and(is_direct) => return None,
            None => "whose own arguments or result may need translating".into(),
        };
        Some(format!(
            "passes or calls a procedure argument {obstacle}. Call the procedure by its name"
        ))
    }

    fn unknown_layout(&self, line: &str, rest: &[&str]) -> Option<String> {
        let cast = line
            .split_once(" = fir.convert ")
            .map_or("", |parts| parts.1);
        let is_from_bytes = cast.contains(": (i64) -> ") || cast.contains(": (!fir.ref<i8>) -> ");
        let is_stored = || {
            rest.iter()
                .any(|it| it.contains("fir.store") && uses(it, result_of(line)))
        };
        if is_from_bytes && (cast.contains("!fir.box<") || cast.contains("!fir.class<"))
            || cast.ends_with("-> i64") && self.mirrored_type(cast).is_some() && is_stored()
        {
            return Some(
                "reaches a pointer, or a type with allocatable components, through a common block \
                 or a C address. Pass the data as an argument"
                    .into(),
            );
        }
        let (binding, reason) = self.plan.unreachable.first()?;
        line.contains("fir.dispatch").then(|| {
            format!(
                "makes a polymorphic call, which may reach `{}`: {reason}. Make the call from a \
                 file without target directives",
                as_written(binding)
            )
        })
    }

    fn threadprivate(&self, line: &str, rest: &[&str]) -> Option<String> {
        line.contains("omp.threadprivate").then_some(())?;
        let declared = rest.iter().find(|it| uses(it, result_of(line)))?;
        let name = regex!(r#"uniq_name = "(\w+)""#).captures(declared);
        let name = name.as_ref().map_or("a common block", |it| &it[1]);
        let is_shared = !name.starts_with("_Q")
            || self.plan.shared.iter().any(|it| it.0 == name)
            || self.plan.variables.iter().any(|it| it.flang == name);
        is_shared.then(|| {
            format!(
                "uses `{}`, which is `threadprivate`: each compiler would have its own copies. \
                 Leave it out with `only`, and pass it as an argument",
                as_written(name)
            )
        })
    }

    /// Only the allocatable components of a mirror are the data that OpenACC has mapped.
    fn mirror(&self, line: &str, rest: &[&str], in_kernel: bool) -> Option<String> {
        let name = self.mirrored_type(line)?;
        let is_kernel = line.trim_start().starts_with("omp.target ");
        if is_kernel && self.flang_release < 22
            || line.trim_start().starts_with("omp.target_")
            || in_kernel && line.contains("fir.call")
        {
            return Some(format!(
                "names a variable of type `{name}`, which has allocatable components, in a target \
                 construct. Pass the components as arguments"
            ));
        }
        let designator = line.split_once(" = hlfir.designate ")?.1;
        let component = designator.split_once("{\"")?.1.split('"').next()?;
        let kind = designator.rsplit_once(" -> ")?.1;
        if kind.contains("!fir.heap<") || self.mirrored_type(kind).is_some() {
            return None;
        }
        let passed = regex!(r"fir\.call|fir\.embox|fir\.convert|hlfir\.declare|fir\.box_addr");
        let mut users = rest.iter().filter(|it| uses(it, result_of(line)));
        let is_array = kind.contains("!fir.array<");
        // Input and output keep no address.
        let is_printed = |user: &str| {
            let mut next = rest.iter().skip_while(|it| **it != user).take(3);
            next.any(|it| it.contains("@_FortranAio"))
        };
        let may_be_mapped = |user: &&&str| {
            user.contains("omp.map.info") || is_array && passed.is_match(user) && !is_printed(user)
        };
        (in_kernel || users.any(|user| may_be_mapped(&user))).then(|| {
            format!(
                "maps or passes on the component `{component}` of type `{name}`. flang has only a \
                 copy of it, because the type has allocatable components. Make `{component}` \
                 allocatable, pass it to this file as an argument, or assign it to a local variable"
            )
        })
    }

    /// flang passes a kernel only the first part of each of these.
    fn cut_short(&self, line: &str, rest: &[&str]) -> Option<String> {
        let copied = line.split_once("capture(ByCopy) ")?.1;
        let is_old = self.flang_release < 22;
        if is_old && copied.starts_with("members(") {
            return Some(
                "has a kernel that uses an array through `associate`, which this flang gets wrong. \
                 Pass the array as an argument"
                    .into(),
            );
        }
        let scalar = regex!(r#"^-> !fir\.ref<(.*)> \{name = "(\w+)""#).captures(copied)?;
        let (kind, name) = (&scalar[1], &scalar[2]);
        let wide = regex!(r"complex<(8|10|16|f64|f80|f128)>$|^(f80|f128|i128)$");
        let is_cut = kind.starts_with("!fir.char<1,") || is_old && wide.is_match(kind);
        // The kernel does not read what it gets for a constant or a private variable.
        let marks = [format!("EC{name}\""), format!("\"{name}\", pinned")];
        let is_unread = (rest.iter())
            .skip_while(|it| !it.trim_start().starts_with("omp.target "))
            .skip(1)
            .take_while(|it| indentation(it) > indentation(line) || it.contains("^bb"))
            .any(|it| marks.iter().any(|mark| it.contains(mark)));
        (is_cut && !is_unread).then(|| {
            format!(
                "has a kernel that uses `{name}`, of which this flang passes only the first part. \
                 Name it in `map(to: {name})`"
            )
        })
    }

    fn check(&self, function: &Function) -> Vec<String> {
        let name = match function.name {
            "_QQmain" => "the main program".into(),
            name => format!("`{}`", as_written(name)),
        };
        let (mut found, mut kernel) = (Vec::new(), None);
        for (number, line) in function.body.iter().enumerate() {
            let rest = &function.body[number + 1..];
            kernel = kernel.filter(|depth| indentation(line) > *depth || line.contains("^bb"));
            let faults = [
                self.runtime_state(line),
                self.callback(line),
                self.unknown_layout(line, rest),
                self.threadprivate(line, rest),
                self.cut_short(line, rest),
                self.mirror(line, rest, kernel.is_some()),
            ];
            found.extend(
                faults
                    .into_iter()
                    .flatten()
                    .map(|it| format!("{name} {it}")),
            );
            if line.trim_start().starts_with("omp.target ") {
                kernel = Some(indentation(line));
            }
        }
        found
    }
}

pub fn refusals(plan: &Plan, views: &Views, flang_release: u32) -> Vec<String> {
    let parts = plan.mirrored().flat_map(Data::parts);
    let mirrored_types = parts.filter_map(|part| match part {
        Data::Record { name, .. } if !part.is_plain() => Some(name.as_str()),
        _ => None,
    });
    let usage = Usage {
        plan,
        views,
        flang_release,
        mirrored_types: mirrored_types.collect(),
    };
    let functions = views.unit.functions.iter();
    functions.flat_map(|it| usage.check(it)).collect()
}
