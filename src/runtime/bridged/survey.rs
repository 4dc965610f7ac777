//! Which loaded objects are other vendors' runtimes, and which code belongs to them.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use copresent_abi::markers;
use copresent_setup::{LoadedObject, map_objects};

use crate::sys::loader::file_name_starts;

/// The names that one runtime serves together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    OpenAcc,
    OpenMp,
    /// What LLVM and the compilers that derive from it call for a directive.
    Targets,
}

impl Family {
    const ALL: [Self; 3] = [Self::OpenAcc, Self::OpenMp, Self::Targets];

    fn of(name: &CStr) -> Option<Self> {
        match name.to_bytes() {
            name if name.starts_with(b"acc_") => Some(Self::OpenAcc),
            name if name.starts_with(b"omp_") => Some(Self::OpenMp),
            name if name.starts_with(b"__tgt_") || name.starts_with(b"__kmpc_") => {
                Some(Self::Targets)
            }
            _ => None,
        }
    }

    /// A runtime defines at least one of these. The first is the one that we lend with.
    fn markers(self) -> &'static [&'static CStr] {
        match self {
            Self::OpenAcc => &[c"acc_map_data", c"acc_copyin", c"acc_is_present"],
            Self::OpenMp => &[
                c"omp_target_associate_ptr",
                c"omp_target_alloc",
                c"omp_target_is_present",
                markers::LIBOMPTARGET.0,
            ],
            Self::Targets => &[markers::LIBOMPTARGET.0, c"__tgt_target_kernel"],
        }
    }
}

pub const SHIM_MARKER: &CStr = c"copresent_auto_shim";
/// What only AMD's own libomptarget has.
const ROCM_MARKERS: [&CStr; 2] = [c"omp_is_coarse_grain_mem_region", c"ompx_get_team_procs"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The automatic mode's library, whose definitions do not count.
    Shim,
    /// A runtime whose directives we decode.
    Decoded,
    Vendor,
    Other,
}

pub struct Object {
    pub path: PathBuf,
    role: Role,
    serves: [bool; 3],
    /// Whether it has each family's routine to lend with.
    borrows: [bool; 3],
}

impl Object {
    fn new(object: &LoadedObject, leaves_llvm: bool) -> Self {
        let (path, defines) = (object.path(), |name: &&CStr| {
            object.definition(name).is_some()
        });
        // libomp has nothing for devices but calls that lead to libomptarget.
        let is_libomp = file_name_starts(path, &["libomp.", "libomp-", "libiomp"]);
        let serves = Family::ALL.map(|family| !is_libomp && family.markers().iter().any(defines));
        let is_llvms = file_name_starts(path, &["libomptarget"]);
        let role = match () {
            () if !serves.contains(&true) => Role::Other,
            () if defines(&SHIM_MARKER) => Role::Shim,
            () if defines(&markers::LIBGOMP.0) => Role::Decoded,
            () if is_llvms && !leaves_llvm && !ROCM_MARKERS.iter().any(defines) => Role::Decoded,
            () => Role::Vendor,
        };
        Self {
            path: path.into(),
            role,
            serves: serves.map(|serves| serves && role != Role::Shim),
            borrows: Family::ALL.map(|family| defines(&family.markers()[0])),
        }
    }

    pub fn serves(&self, family: Family) -> bool {
        self.serves[family as usize]
    }

    pub fn borrows(&self, family: Family) -> bool {
        self.borrows[family as usize]
    }

    pub fn is_libomptarget(&self) -> bool {
        file_name_starts(&self.path, &["libomptarget"])
    }
}

/// In the order of loading. `leaves_llvm` makes libomptarget one of them.
pub fn vendors(leaves_llvm: bool) -> Vec<Object> {
    let mut all = map_objects(|object| Object::new(&object, leaves_llvm));
    all.retain(|object| object.role == Role::Vendor);
    all
}

/// An object, as it bears on one name.
struct Node {
    object: Object,
    soname: Option<CString>,
    needed: Vec<CString>,
    holds_caller: bool,
    definition: Option<usize>,
    calls_name: bool,
    /// Has directives of the name's model that GCC compiled.
    is_gccs: bool,
    has_targets: bool,
}

impl Node {
    fn answers_to(&self, needed: &CStr) -> bool {
        let needed_path = Path::new(std::ffi::OsStr::from_bytes(needed.to_bytes()));
        self.soname.as_deref() == Some(needed) || self.object.path.ends_with(needed_path)
    }
}

struct Graph(Vec<Node>);

/// Where a call goes instead of to us.
#[derive(Clone, Copy)]
pub struct Route {
    pub definition: usize,
    /// The caller is the runtime itself, which may hold its locks.
    pub is_internal: bool,
}

impl Graph {
    fn new(caller: usize, name: &CStr, family: Family, leaves_llvm: bool) -> Self {
        let gccs: &[u8] = match family {
            Family::OpenAcc => b"GOACC_",
            Family::OpenMp | Family::Targets => b"GOMP_target",
        };
        Self(map_objects(|object| {
            let mut node = Node {
                object: Object::new(&object, leaves_llvm),
                soname: object.soname().map(CString::from),
                needed: object.needed().map(CString::from).collect(),
                holds_caller: object.segments().any(|segment| segment.contains(&caller)),
                definition: object.definition(name),
                calls_name: false,
                is_gccs: false,
                has_targets: false,
            };
            for reference in object.references().map(|reference| reference.name) {
                node.calls_name |= reference == name;
                node.is_gccs |= family != Family::Targets && reference.to_bytes().starts_with(gccs);
                node.has_targets |= reference.to_bytes().starts_with(b"__tgt_");
            }
            node
        }))
    }

    fn users(&self) -> impl Iterator<Item = &Node> {
        (self.0.iter()).filter(|node| node.calls_name && node.object.role != Role::Decoded)
    }

    /// An object and all that it was linked with, in the loader's order.
    fn linked_with<'a>(&'a self, root: &'a Node) -> Vec<&'a Node> {
        let (mut found, mut done) = (vec![root], 0);
        while let Some(&node) = found.get(done) {
            for needed in &node.needed {
                let library = self.0.iter().find(|other| other.answers_to(needed));
                let is_new = |library: &&Node| !found.iter().any(|&it| std::ptr::eq(it, *library));
                found.extend(library.filter(is_new));
            }
            done += 1;
        }
        found
    }

    /// The vendor's definition for an object's calls, or `None` if they are ours.
    fn definition_for(&self, caller: &Node, family: Family) -> Option<usize> {
        let family = match family {
            _ if caller.is_gccs && caller.object.role != Role::Vendor => return None,
            Family::OpenMp if caller.has_targets && !caller.object.serves(family) => {
                Family::Targets
            }
            _ => family,
        };
        let own = self.linked_with(caller);
        let scope = || own.iter().copied().chain(&self.0);
        let runtime = scope().find(|node| node.object.serves(family))?;
        (runtime.object.role == Role::Vendor).then_some(())?;
        (self.linked_with(runtime).into_iter().chain(scope()))
            .filter(|node| matches!(node.object.role, Role::Vendor | Role::Other))
            .find_map(|node| node.definition)
    }
}

/// A call belongs to the runtime that its object was linked with. `None` if that is one of ours.
pub fn route(caller: usize, name: &CStr, leaves_llvm: bool) -> Option<Route> {
    let family = Family::of(name)?;
    let graph = Graph::new(caller, name, family, leaves_llvm);
    let holder = graph.0.iter().find(|node| node.holds_caller);
    let is_internal = holder.is_some_and(|node| node.object.role == Role::Vendor);
    let mut users = graph.users().map(|node| graph.definition_for(node, family));
    let definition = match holder {
        Some(holder) if holder.calls_name => graph.definition_for(holder, family),
        // After a tail call, the return address lies in another object than the call.
        _ => match users.next() {
            Some(first) if users.all(|other| other == first) => first,
            _ => graph.definition_for(holder.or(graph.0.first())?, family),
        },
    }?;
    Some(Route {
        definition,
        is_internal,
    })
}

/// The vendor's definition for each object that is to have it, if another object's calls are ours.
pub fn contested_definitions(name: &CStr, leaves_llvm: bool) -> BTreeMap<PathBuf, usize> {
    let Some(family) = Family::of(name) else {
        return BTreeMap::new();
    };
    let graph = Graph::new(0, name, family, leaves_llvm);
    let of_vendor = |node: &Node| {
        Some((
            node.object.path.clone(),
            graph.definition_for(node, family)?,
        ))
    };
    let mut found: BTreeMap<_, _> = graph.users().filter_map(of_vendor).collect();
    if found.len() == graph.users().count() {
        found.clear();
    }
    found
}
