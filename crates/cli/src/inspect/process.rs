//! The objects that a program would load, in the order in which their symbols are searched.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Result, ensure};

use copresent_abi::markers;

use super::elf::{Import, Object};
use super::search::{Search, Through};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Libgomp,
    Libomp,
    Libomptarget,
    /// libcopresent-auto, which serves both compilers.
    Interposer,
}

impl Runtime {
    /// By symbols, since file names mislead.
    pub fn of(object: &Object) -> Option<Self> {
        match (
            object.defines(markers::LIBGOMP.name()),
            object.defines(markers::LIBOMPTARGET.name()),
        ) {
            (true, true) => Some(Self::Interposer),
            (true, false) => Some(Self::Libgomp),
            (false, true) => Some(Self::Libomptarget),
            (false, false) => object
                .defines(markers::LIBOMP.name())
                .then_some(Self::Libomp),
        }
    }
}

pub struct Loaded {
    pub object: Object,
    pub runtime: Option<Runtime>,
    /// The name that it was asked for by, and the setting that led to this file.
    pub requested: OsString,
    pub through: Through,
    pub is_preloaded: bool,
    /// The index of the object that first needed it.
    loader: Option<usize>,
}

pub struct Missing {
    pub name: OsString,
    /// An index into the loaded objects.
    pub needed_by: usize,
}

pub struct Process {
    /// The program, what LD_PRELOAD names, and their dependencies, breadth first.
    pub loaded: Vec<Loaded>,
    pub missing: Vec<Missing>,
    /// It has library folders of its own, which are unknown here.
    pub has_own_loader: bool,
    /// The names that have been dealt with: a library is loaded once.
    names: HashSet<OsString>,
    search: Search,
}

impl Process {
    pub fn of(program: &Path) -> Result<Self> {
        let ours = Object::read(Path::new("/proc/self/exe"))?;
        // $ORIGIN is the folder of the file itself, not of a link to it.
        let object = Object::read(&program.canonicalize()?)?;
        ensure!(
            object.machine == ours.machine,
            "it is built for another processor"
        );
        let has_own_loader = object.interpreter.is_some() && object.interpreter != ours.interpreter;

        let mut process = Self {
            loaded: Vec::new(),
            missing: Vec::new(),
            has_own_loader,
            names: HashSet::new(),
            search: Search::from_env(),
        };
        process.add(object, program.into(), Through::Path, None);
        process.load_preloads();
        process.load_dependencies();
        if has_own_loader {
            process.missing.clear();
        }
        Ok(process)
    }

    pub fn program(&self) -> &Object {
        &self.loaded[0].object
    }

    /// The objects that hold the user's code and that of other libraries.
    pub fn code(&self) -> impl Iterator<Item = &Object> {
        let code = self.loaded.iter().filter(|loaded| loaded.runtime.is_none());
        code.map(|loaded| &loaded.object)
    }

    pub fn runtime(&self, runtime: Runtime) -> Option<&Loaded> {
        self.loaded
            .iter()
            .find(|loaded| loaded.runtime == Some(runtime))
    }

    pub fn provider(&self, import: &Import) -> Option<&Loaded> {
        self.loaded
            .iter()
            .find(|loaded| loaded.object.satisfies(import))
    }

    /// Whether `dlopen(name)` in `caller` would find a library.
    pub fn can_open(&self, name: &str, caller: &Object) -> bool {
        let loaders = [caller, self.program()];
        let mut candidates = self.search.candidates(name.as_ref(), &loaders);
        candidates.any(|candidate| candidate.path.is_file())
    }

    /// Each library of that name for this processor that could be loaded with no rpath.
    pub fn installed(&self, name: &str) -> impl Iterator<Item = Object> {
        let candidates = self.search.candidates(name.as_ref(), &[]);
        let objects = candidates.filter_map(|candidate| Object::read(&candidate.path).ok());
        objects.filter(|object| object.machine == self.program().machine)
    }

    fn load_preloads(&mut self) {
        let list = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        let names = list.as_bytes().split(|byte| b" :".contains(byte));
        for name in names.filter(|name| !name.is_empty()) {
            // The loader goes on without a preload that it cannot find.
            self.load(OsStr::from_bytes(name), 0);
        }
        for loaded in &mut self.loaded[1..] {
            loaded.is_preloaded = true;
        }
    }

    fn load_dependencies(&mut self) {
        let mut needed_by = 0;
        while let Some(loaded) = self.loaded.get(needed_by) {
            for name in loaded.object.needed.clone() {
                if self.names.insert(name.clone()) && !self.load(&name, needed_by) {
                    self.missing.push(Missing { name, needed_by });
                }
            }
            needed_by += 1;
        }
    }

    fn load(&mut self, name: &OsStr, needed_by: usize) -> bool {
        let chain = std::iter::successors(Some(needed_by), |&index| self.loaded[index].loader);
        let loaders: Vec<_> = chain.map(|index| &self.loaded[index].object).collect();
        let found = self
            .search
            .candidates(name, &loaders)
            .find_map(|candidate| {
                let object = Object::read(&candidate.path).ok()?;
                (object.machine == self.program().machine).then_some((object, candidate.through))
            });
        let Some((object, through)) = found else {
            return false;
        };
        self.add(object, name.to_owned(), through, Some(needed_by));
        true
    }

    fn add(
        &mut self,
        object: Object,
        requested: OsString,
        through: Through,
        loader: Option<usize>,
    ) {
        self.names.extend(object.soname.clone());
        // A program that exports a runtime's symbols has it linked in, and is still the user's.
        let runtime = loader.and(Runtime::of(&object));
        let is_preloaded = false;
        self.loaded.push(Loaded {
            object,
            runtime,
            requested,
            through,
            is_preloaded,
            loader,
        });
    }
}
