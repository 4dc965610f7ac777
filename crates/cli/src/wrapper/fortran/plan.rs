//! Decides what becomes of each symbol of flang's object, so that the finished object defines and
//! uses only gfortran's names and conventions. Two moved files then meet as any two files do.

use std::collections::BTreeSet;

use super::super::sections;
use super::data::Data;
use super::declarations::{Declaration, Dummy};
use super::hlfir::{Function, Global, Unit};
use super::names::{Entity, Name, as_written};
use super::passing::{Call, Passing};
use super::symbols::Symbols;

pub struct Procedure {
    pub flang: String,
    pub gfortran: String,
    /// Whether this file defines it.
    pub is_ours: bool,
    /// Whether its address is taken, so that calls of any signature may reach it.
    pub escapes: bool,
    pub call: Call,
}

pub struct Variable {
    pub flang: String,
    pub gfortran: String,
    pub is_ours: bool,
    pub data: Data,
    pub count: usize,
}

#[derive(Default)]
pub struct Plan {
    pub procedures: Vec<Procedure>,
    /// Those that need a mirror.
    pub variables: Vec<Variable>,
    /// flang's symbol and gfortran's, for data that both lay out alike.
    pub shared: Vec<(String, String)>,
    /// Other modules' named constants, which flang keeps in the module's object.
    pub constants: Vec<String>,
    /// Procedures that cannot cross, and that only the tables of a type name, each with the reason.
    pub unreachable: Vec<(String, String)>,
    /// The definitions to take from gfortran's object: variables, constants and tables of types.
    pub from_gfortran: Vec<String>,
    pub refusals: BTreeSet<String>,
}

/// The one file as both compilers see it.
pub struct Views<'a> {
    pub unit: &'a Unit<'a>,
    pub declarations: &'a [Declaration],
    pub flang: Symbols,
    pub gfortran: Symbols,
    pub underscoring: bool,
}

impl Views<'_> {
    fn dummies(&self, function: &Function) -> Result<Option<&[Dummy]>, String> {
        let name = Name::of_flang(function.name);
        let mut found = self.declarations.iter().filter(|it| match name {
            Some(name) => it.name == name.name && it.module.as_deref() == name.module,
            None => it.label.as_deref() == Some(function.name),
        });
        let attributes = |it: &Declaration| -> Vec<_> {
            let dummies = it.dummies.iter();
            dummies.map(|it| (it.value, it.intent_out)).collect()
        };
        let is_external = name.is_some_and(|name| name.module.is_none());
        match found.next() {
            Some(first) if found.all(|other| attributes(other) == attributes(first)) => {
                Ok(Some(&first.dummies))
            }
            Some(_) => Err("it has two interfaces that differ".into()),
            None if is_external && function.body.is_empty() => Ok(None),
            None => Err("it is an `entry`, or its interface was not found".into()),
        }
    }

    fn call(&self, function: &Function) -> Result<Call, String> {
        let call = Call::new(&function.signature, self.dummies(function)?)?;
        if function.bind_c && !call.is_direct() {
            return Err("it is `bind(C)`, and passes a descriptor or a derived-type value".into());
        }
        Ok(call)
    }

    /// Whether a procedure's body has `@name` followed by `next`.
    fn mentions(&self, function: &Function, next: char) -> bool {
        let text = format!("@{}{next}", function.name);
        let mut lines = self.unit.functions.iter().flat_map(|it| &it.body);
        lines.any(|line| line.contains(&text))
    }
}

impl Plan {
    pub fn new(views: &Views) -> Plan {
        let mut plan = Plan::default();
        for function in &views.unit.functions {
            plan.add_procedure(function, views);
        }
        for global in &views.unit.globals {
            plan.add_variable(global, views);
        }
        plan.account_for_exports(views);
        plan
    }

    fn add_procedure(&mut self, function: &Function, views: &Views) {
        let (flang, is_ours) = (
            function.symbol(views.underscoring),
            !function.body.is_empty(),
        );
        let gfortran = match Name::of_flang(function.name) {
            Some(name) => name.gfortran_symbol(views.underscoring),
            None if function.bind_c => flang.clone(),
            None => return,
        };
        let crosses = match is_ours {
            true => views.gfortran.defined.contains_key(&gfortran),
            false => views.flang.undefined.contains(&flang) && !gfortran.starts_with("omp_"),
        };
        if !crosses || function.of_runtime || flang == sections::CARRIER {
            return;
        }
        let (name, escapes) = (as_written(function.name), views.mentions(function, ')'));
        match views.call(function) {
            Ok(call) => self.procedures.push(Procedure {
                flang,
                gfortran,
                is_ours,
                escapes,
                call,
            }),
            Err(reason) if is_ours => self.refuse(format!(
                "gfortran's code cannot call `{name}`: {reason}. Change that, make `{name}` \
                 private, or put it in a file without target directives"
            )),
            Err(reason) if escapes || views.mentions(function, '(') => self.refuse(format!(
                "flang's code cannot call `{name}`: {reason}. Change that, or call `{name}` from \
                 a file without target directives"
            )),
            Err(reason) => self.unreachable.push((flang, reason)),
        }
    }

    fn add_variable(&mut self, global: &Global, views: &Views) {
        let flang = global.name.to_owned();
        let is_ours = views.flang.defined.contains_key(&flang);
        let Some(name) = Name::of_flang(global.name) else {
            return;
        };
        let gfortran = name.gfortran_symbol(views.underscoring);
        let exported_size = views.gfortran.defined.get(&gfortran).filter(|_| is_ours);
        if exported_size.is_none() && !views.flang.undefined.contains(&flang) {
            return;
        }
        if is_ours {
            self.from_gfortran.push(gfortran.clone());
            if name.entity == Entity::Constant {
                return;
            }
        }
        let checked = Data::array(&global.kind).and_then(|(data, count)| {
            let is_constant = name.entity == Entity::Constant;
            if !data.is_plain() && (global.declare_target || is_constant) {
                Err("allocatable or has such components, and constant or `declare target`".into())
            } else if exported_size.is_some_and(|size| *size != (data.size()[0] * count) as u64) {
                Err("of another size for gfortran than for flang".into())
            } else {
                Ok((data, count))
            }
        });
        match checked {
            Ok(_) if name.entity == Entity::Constant => self.constants.push(flang),
            Ok((data, _)) if data.is_plain() => self.shared.push((flang, gfortran)),
            Ok((data, count)) => self.variables.push(Variable {
                flang,
                gfortran,
                is_ours,
                data,
                count,
            }),
            Err(obstacle) => {
                let (name, module) = (name.name, name.module.unwrap_or_default());
                let advice = match is_ours {
                    true => "Make it private, or put it in a file without target directives",
                    false => "Pass the data that this file needs as arguments",
                };
                self.refuse(format!(
                    "`{name}` of module `{module}` cannot be shared: it is {obstacle}. {advice}"
                ));
            }
        }
    }

    /// Other files may need all that gfortran would have defined.
    fn account_for_exports(&mut self, views: &Views) {
        let has_refusals = !self.refusals.is_empty();
        for symbol in views.gfortran.defined.keys() {
            let is_defined = views.flang.defined.contains_key(symbol)
                || self.procedures.iter().any(|it| it.gfortran == *symbol)
                || self.from_gfortran.contains(symbol);
            if symbol.contains("_MOD___") {
                self.from_gfortran.push(symbol.clone());
            } else if !is_defined && !has_refusals && symbol != "main" && !symbol.starts_with('.') {
                self.refuse(format!(
                    "gfortran defines `{}` here, and flang has nothing to match it, as with an \
                     `equivalence` in a module. Put it in a file without target directives",
                    as_written(symbol)
                ));
            }
        }
    }

    /// gfortran's callers go by `other`, which is the text as gfortran reads it.
    pub fn compare(&mut self, views: &Views, other: &Unit) {
        let crosses = |symbol: &str| self.procedures.iter().any(|it| it.flang == symbol);
        let functions = views.unit.functions.iter().filter(|ours| {
            let mut others = other.functions.iter();
            !ours.body.is_empty()
                && crosses(&ours.symbol(views.underscoring))
                && others.any(|it| it.name == ours.name && it.signature != ours.signature)
        });
        let globals = views.unit.globals.iter().filter(|ours| {
            let mut others = other.globals.iter();
            Name::of_flang(ours.name).is_some_and(|it| it.entity == Entity::Variable)
                && others.any(|it| it.name == ours.name && it.kind != ours.kind)
        });
        let names = functions.map(|it| it.name).chain(globals.map(|it| it.name));
        for name in Vec::from_iter(names) {
            self.refuse(format!(
                "`{}` is declared in one way for gfortran and in another for flang. Take its \
                 declarations out of `!$` lines and conditions such as `#ifdef _OPENMP`",
                as_written(name)
            ));
        }
    }

    fn refuse(&mut self, message: String) {
        self.refusals.insert(message);
    }

    /// A type whose arrays get descriptors from the shim, and that `flang` does not describe.
    pub fn undescribed_type(&self, flang: &Symbols) -> Option<&str> {
        let arguments = self.procedures.iter().flat_map(|it| &it.call.arguments);
        let of_arguments = arguments.filter_map(|it| match it {
            Passing::Array { element, .. } => Some(element),
            _ => None,
        });
        let allocated = self
            .mirrored()
            .flat_map(Data::parts)
            .filter_map(|it| match it {
                Data::Allocatable { element, .. } => Some(&**element),
                _ => None,
            });
        of_arguments.chain(allocated).find_map(|it| match it {
            Data::Record { name, .. } if flang.type_description(name).is_none() => Some(&**name),
            _ => None,
        })
    }

    /// All the data that exists in both layouts.
    pub fn mirrored(&self) -> impl Iterator<Item = &Data> {
        let arguments = self.procedures.iter().flat_map(|it| &it.call.arguments);
        let variables = self.variables.iter().map(|it| &it.data);
        arguments.filter_map(Passing::mirrored).chain(variables)
    }
}
