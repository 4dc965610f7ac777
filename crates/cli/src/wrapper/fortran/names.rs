//! The symbols that flang and gfortran give to one Fortran name.

const INTRINSIC_MODULES: [&str; 7] = [
    "iso_c_binding",
    "iso_fortran_env",
    "iso_fortran_env_impl",
    "ieee_arithmetic",
    "ieee_exceptions",
    "ieee_features",
    "omp_lib",
];

/// Whether each compiler brings its own module of that name.
pub fn is_intrinsic(module: &str) -> bool {
    module.starts_with("__") || INTRINSIC_MODULES.contains(&module)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entity {
    Procedure,
    Variable,
    Constant,
}

/// What another file can refer to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Name<'a> {
    pub module: Option<&'a str>,
    pub entity: Entity,
    pub name: &'a str,
}

impl<'a> Name<'a> {
    /// Reads `_QMmodulePname` and its like. Local names and flang's own give `None`.
    pub fn of_flang(mangled: &'a str) -> Option<Self> {
        let found =
            regex!(r"^_Q(?:M([a-z0-9_]+))?(P|EC|E)([a-z][a-z0-9_$]*)$").captures(mangled)?;
        let module = found.get(1).map(|module| module.as_str());
        let entity = match &found[2] {
            "P" => Entity::Procedure,
            "E" => Entity::Variable,
            _ => Entity::Constant,
        };
        let name = found.get(3)?.as_str();
        (!module.is_some_and(is_intrinsic)).then_some(Name {
            module,
            entity,
            name,
        })
    }

    pub fn gfortran_symbol(&self, underscoring: bool) -> String {
        match self.module {
            Some(module) => format!("__{module}_MOD_{}", self.name),
            None if underscoring => format!("{}_", self.name),
            None => self.name.into(),
        }
    }
}

/// The last part of a mangled name, which is the one in the source.
pub fn as_written(mangled: &str) -> &str {
    match mangled.strip_prefix("_Q") {
        Some(parts) => parts.rsplit(char::is_uppercase).next().unwrap_or(parts),
        None => mangled.rsplit("_MOD_").next().unwrap_or(mangled),
    }
}

/// The two spellings, in objects, of the symbol of flang's description of a type.
pub fn type_description(mangled: &str) -> [String; 2] {
    let (scope, name) = mangled.rsplit_once('T').unwrap_or_default();
    [format!("{scope}E.dt.{name}"), format!("{scope}EXdtX{name}")]
}
