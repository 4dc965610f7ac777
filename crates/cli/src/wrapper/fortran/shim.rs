//! Writes the C code that stands between flang's object and the rest of the program.

use super::data::{Data, Sides};
use super::names::as_written;
use super::passing::{Passing, Returning};
use super::plan::{Plan, Procedure, Variable};
use super::symbols::Symbols;
use super::types::Class;

const PRINTING: [&str; 3] = [
    "_FortranAioBeginExternalListOutput",
    "_FortranAioBeginExternalFormattedOutput",
    "_FortranAioEndIoStatement",
];

/// libgfortran learns the command line from gfortran's main program only.
const COMMAND_LINE: &str = "\
extern void _gfortran_set_args(int, char **) __attribute__((weak));
__attribute__((constructor)) static void share_command_line(int count, char **words) {
    if (_gfortran_set_args) _gfortran_set_args(count, words);
}";

pub struct Shim<'a> {
    code: Vec<String>,
    /// For flang's object: the old name and the new.
    pub renames: Vec<(String, String)>,
    /// What only flang's object and the shim may see.
    pub locals: Vec<String>,
    flang: &'a Symbols,
    flang_release: u32,
    /// The data that the code has a table for, by its number.
    tables: Vec<&'a Data>,
}

fn c_type(data: &Data) -> String {
    match data {
        Data::Number(Class::Real, 4) => "float".into(),
        Data::Number(Class::Real, _) => "double".into(),
        Data::Number(Class::Complex, 4) => "float _Complex".into(),
        Data::Number(Class::Complex, _) => "double _Complex".into(),
        Data::Number(_, kind) => format!("int{}_t", 8 * kind),
        Data::Character(length) => format!("struct {{ char text[{length}]; }}"),
        Data::Record { members, .. } => {
            let members = members.iter().enumerate();
            let lines = members.map(|(n, it)| format!("{} m{n}[{}];", c_type(&it.data), it.count));
            format!("struct {{ {} }}", lines.collect::<String>())
        }
        Data::Allocatable { .. } => unreachable!("only plain data is passed by value"),
    }
}

/// The codes in gfortran's descriptors and in flang's.
fn type_codes(data: &Data) -> (u32, u32) {
    match data {
        Data::Number(Class::Integer, kind) => (1, 7 + kind.ilog2()),
        Data::Number(Class::Logical, 1) => (2, 39),
        Data::Number(Class::Logical, kind) => (2, 12 + kind.ilog2()),
        Data::Number(Class::Real, kind) => (3, 25 + kind.ilog2()),
        Data::Number(Class::Complex, kind) => (4, 32 + kind.ilog2()),
        Data::Character(_) => (6, 40),
        Data::Record { .. } | Data::Allocatable { .. } => (5, 42),
    }
}

fn braces([gfortran, flang, seen]: Sides) -> String {
    format!("{{{gfortran}, {flang}, {seen}}}")
}

/// One shim, as it is put together. The hidden lengths follow all other arguments.
#[derive(Default)]
struct Forwarding {
    parameters: [Vec<String>; 2],
    /// The callee's: each a type and an expression.
    arguments: [Vec<(String, String)>; 2],
    before: Vec<String>,
    after: Vec<String>,
}

impl Forwarding {
    fn take(&mut self, kind: &str, name: &str) {
        self.parameters[usize::from(kind == "size_t")].push(format!("{kind} {name}"));
    }

    fn give(&mut self, kind: &str, expression: &str) {
        self.arguments[usize::from(kind == "size_t")].push((kind.into(), expression.into()));
    }

    fn forward(&mut self, kind: &str, name: &str) {
        self.take(kind, name);
        self.give(kind, name);
    }

    /// Passes `a{n}` through a function of shim.h.
    fn translate(&mut self, n: usize, function: &str, caller: &str, rest: &str) {
        self.take("void *", &format!("a{n}"));
        self.give("void *", &format!("p{n}"));
        self.before.push(format!(
            "struct argument t{n}; void *p{n} = {function}(&t{n}, {caller}, a{n}, {rest});"
        ));
        self.after.insert(0, format!("finish(&t{n});"));
    }
}

impl<'a> Shim<'a> {
    pub fn new(plan: &'a Plan, flang: &'a Symbols, flang_release: u32) -> Self {
        let mut shim = Shim {
            code: Vec::new(),
            renames: plan.shared.clone(),
            locals: Vec::new(),
            flang,
            flang_release,
            tables: Vec::new(),
        };
        let has_mirrors = plan.mirrored().next().is_some();
        for procedure in &plan.procedures {
            let is_opaque = procedure.escapes && !procedure.is_ours;
            if !procedure.call.is_direct() || has_mirrors && !is_opaque {
                shim.add_procedure(procedure, has_mirrors);
            } else if procedure.flang != procedure.gfortran {
                let names = (procedure.flang.clone(), procedure.gfortran.clone());
                shim.renames.push(names);
            }
        }
        shim.add_variables(&plan.variables);
        for (symbol, reason) in &plan.unreachable {
            let name = as_written(symbol);
            let message = format!("copresent: flang's code cannot call `{name}`: {reason}\n");
            let function = shim.declare_local("void", symbol, "(void)");
            let body = format!("fputs({message:?}, stderr); abort();");
            shim.code
                .push(format!("void {function}(void) {{ {body} }}"));
        }
        if PRINTING[..2].iter().any(|it| flang.undefined.contains(*it)) {
            shim.code.push(include_str!("printing.h").into());
            for name in PRINTING {
                shim.renames.push((name.into(), format!("copresent{name}")));
                shim.locals.push(format!("copresent{name}"));
            }
        }
        if flang.defined.contains_key("_QQmain") {
            shim.code.push(COMMAND_LINE.into());
        }
        shim
    }

    /// `None` if renaming is enough.
    pub fn source(&self) -> Option<String> {
        let version = if self.flang_release < 20 {
            20180515
        } else {
            20240719
        };
        let (support, code) = (include_str!("shim.h"), self.code.join("\n"));
        let source = format!("#define FLANG_DESCRIPTOR_VERSION {version}\n{support}\n{code}\n");
        (!code.is_empty()).then_some(source)
    }

    pub fn add_constant(&mut self, symbol: &str, bytes: &[u8]) {
        let name = self.declare_local("const unsigned char", symbol, "[]");
        let bytes: String = bytes.iter().map(|byte| format!("{byte},")).collect();
        let definition = format!("_Alignas(64) const unsigned char {name}[] = {{{bytes}}};");
        self.code.push(definition);
    }

    /// Gives a symbol a name in C.
    fn declare(&mut self, kind: &str, symbol: &str, suffix: &str) -> String {
        let name = format!("symbol{}", self.code.len());
        let declaration = format!("extern {kind} {name}{suffix} __asm__({symbol:?});");
        self.code.push(declaration);
        name
    }

    /// The same for a symbol of flang's object, which is renamed, since gfortran's may be the same.
    fn declare_local(&mut self, kind: &str, symbol: &str, suffix: &str) -> String {
        let local = format!("{symbol}.flang");
        self.renames.push((symbol.into(), local.clone()));
        self.locals.push(local.clone());
        self.declare(kind, &local, suffix)
    }

    fn define_type(&mut self, data: &Data) -> String {
        let name = format!("type{}", self.code.len());
        self.code.push(format!("typedef {} {name};", c_type(data)));
        name
    }

    /// The address of the `struct data` for `data`.
    fn table(&mut self, data: &'a Data) -> String {
        if let Some(number) = self.tables.iter().position(|known| *known == data) {
            return format!("&data{number}");
        }
        let (gfortran, flang) = type_codes(data);
        let mut fields = format!("{}, {{{gfortran}, {flang}}}", braces(data.size()));
        let mut kind = "PLAIN";
        if let Data::Record { name, members } = data {
            let symbol = self.flang.type_description(name);
            let info = symbol.map_or("NULL".into(), |it| self.declare("const char", &it, "[]"));
            fields += &format!(", true, {info}");
            if !data.is_plain() {
                kind = "RECORD";
                let mut list = String::new();
                for (member, offset) in members.iter().zip(Data::offsets(members).0) {
                    let table = self.table(&member.data);
                    list += &format!("{{{}, {}, {table}}},", braces(offset), member.count);
                }
                fields += &format!(", {}, (const struct member[]){{{list}}}", members.len());
            }
        } else if let Data::Allocatable { rank, element } = data {
            kind = "ALLOCATABLE";
            fields += &format!(", .rank = {rank}, .element = {}", self.table(element));
        }
        let name = format!("data{}", self.tables.len());
        self.tables.push(data);
        let definition = format!("static const struct data {name} = {{{kind}, {fields}}};");
        self.code.push(definition);
        format!("&{name}")
    }

    fn add_variables(&mut self, variables: &'a [Variable]) {
        let mut registrations = String::new();
        for variable in variables {
            let (table, count) = (self.table(&variable.data), variable.count);
            let gfortran = self.declare("char", &variable.gfortran, "[]");
            let flang = self.declare_local("char", &variable.flang, "[]");
            if !variable.is_ours {
                let size = variable.data.size()[1] * count;
                self.code
                    .push(format!("_Alignas(32) char {flang}[{size}] = {{0}};"));
            }
            self.code
                .push(format!("static struct mirror {flang}_mirror;"));
            registrations +=
                &format!("add_variable(&{flang}_mirror, {table}, {count}, {gfortran}, {flang});\n");
        }
        if !variables.is_empty() {
            self.code.push(format!(
                "__attribute__((constructor)) static void add_variables(void) {{\n\
                 {registrations}synchronise();\n}}"
            ));
        }
    }

    fn add_argument(&mut self, shim: &mut Forwarding, n: usize, it: &'a Passing, to_flang: bool) {
        let (name, length) = (format!("a{n}"), format!("length{n}"));
        let caller = if to_flang { "GFORTRAN" } else { "FLANG" };
        match it {
            Passing::Address | Passing::Procedure => shim.forward("void *", &name),
            Passing::Value(data) => shim.forward(&c_type(data), &name),
            Passing::String => {
                shim.forward("void *", &name);
                shim.forward("size_t", &length);
            }
            Passing::RecordValue(data) => {
                let kind = self.define_type(data);
                if to_flang {
                    shim.take(&kind, &name);
                    shim.give("void *", &format!("&{name}"));
                } else {
                    shim.take("void *", &name);
                    shim.give(&kind, &format!("*({kind} *){name}"));
                }
            }
            Passing::Array {
                rank,
                element,
                optional,
            } => {
                let length = match element {
                    Data::Character(_) if to_flang => {
                        shim.take("size_t", &length);
                        length
                    }
                    Data::Character(_) => {
                        let length = format!("flang_length({name})");
                        shim.give("size_t", &length);
                        length
                    }
                    _ => element.size()[usize::from(!to_flang)].to_string(),
                };
                let rest = format!("{}, {rank}, {length}, {optional}", self.table(element));
                shim.translate(n, "pass_array", caller, &rest);
            }
            Passing::Mirror {
                data,
                count,
                deallocate,
            } => {
                let rest = format!("{}, {count}", self.table(data));
                shim.translate(n, "pass_mirror", caller, &rest);
                if *deallocate && !to_flang {
                    shim.before.push(format!("deallocate(p{n});"));
                }
            }
        }
    }

    fn add_procedure(&mut self, procedure: &'a Procedure, has_mirrors: bool) {
        let (mut shim, to_flang) = (Forwarding::default(), procedure.is_ours);
        let void = || "void".to_owned();
        // What the shim returns, what its callee returns, and where that goes.
        let (returns, receives, store) = match &procedure.call.result {
            Returning::Nothing => (void(), void(), String::new()),
            Returning::Value(data) => (c_type(data), c_type(data), "result =".into()),
            Returning::Record(data) if to_flang => {
                shim.give("void *", "&result");
                (self.define_type(data), void(), String::new())
            }
            Returning::Record(data) => {
                shim.take("void *", "result");
                let kind = self.define_type(data);
                (void(), kind.clone(), format!("*({kind} *)result ="))
            }
        };
        for (n, passing) in procedure.call.arguments.iter().enumerate() {
            self.add_argument(&mut shim, n, passing, to_flang);
        }
        if has_mirrors {
            shim.before.insert(0, "synchronise();".into());
            shim.after.insert(0, "synchronise();".into());
        }
        if returns != "void" {
            shim.before.push(format!("{returns} result;"));
            shim.after.push("return result;".into());
        }

        let (kinds, values): (Vec<_>, Vec<_>) = shim.arguments.concat().into_iter().unzip();
        let own = format!("({})", shim.parameters.concat().join(", "));
        let called = format!("({})", kinds.join(", "));
        let (name, callee) = if to_flang {
            let name = self.declare(&returns, &procedure.gfortran, &own);
            (
                name,
                self.declare_local(&receives, &procedure.flang, &called),
            )
        } else {
            let name = self.declare_local(&returns, &procedure.flang, &own);
            (name, self.declare(&receives, &procedure.gfortran, &called))
        };
        self.code.push(format!(
            "{returns} {name}{own} {{\n{}\n{store} {callee}({});\n{}\n}}",
            shim.before.join("\n"),
            values.join(", "),
            shim.after.join("\n")
        ));
    }
}
