//! The launches that a thread has seen libomptarget make, and can make again by itself.

use std::cell::RefCell;
use std::rc::Rc;

use copresent_table::POINTER_BYTES;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::items::KernelArguments;
use crate::device::{Arguments, Gpu, Launch, Observed};
use crate::mapping::Requester;
use crate::sys::tenants;

const MAX_SHAPES: usize = 4096;
/// What a kernel that has no launch environment gets for it.
const NO_ENVIRONMENT: [usize; 2] = [0, usize::MAX];

/// All that libomptarget chooses a launch's blocks and threads by.
#[derive(PartialEq, Eq, Hash)]
pub struct Shape([u64; 4], [u32; 8]);

impl Shape {
    pub fn of(by: &Requester, kernel: usize, it: &KernelArguments) -> Self {
        let (kernel, device) = (tenants::stamp(kernel) as u64, by.env.number() as u64);
        let ([x, y, z], [i, j, k]) = (it.teams, it.threads);
        Self(
            [kernel, device, it.trip_count, it.flags],
            [x, y, z, i, j, k, it.dynamic_memory, it.count],
        )
    }
}

/// The one parameter that libomptarget adds to the program's.
enum Added {
    Constant(usize),
    /// A reduction's counters, which start at zero, and among them the address of its buffer.
    Environment {
        bytes: usize,
        pointer: usize,
        buffer_bytes: usize,
    },
}

pub struct Repeat {
    pub launch: Launch,
    added: Added,
    is_added_first: bool,
}

fn environment(gpu: &Gpu, bytes: &[u8]) -> Option<Added> {
    let words = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&it| usize::from_ne_bytes(it));
    let mut set = words.enumerate().filter(|&(_, word)| word != 0);
    let (Some((i, buffer)), None) = (set.next(), set.next()) else {
        return None;
    };
    Some(Added::Environment {
        bytes: bytes.len(),
        pointer: i * POINTER_BYTES,
        buffer_bytes: gpu.allocation_at(buffer)?,
    })
}

impl Repeat {
    /// `None` unless we can account for every word that the kernel was given.
    pub fn of(gpu: &Gpu, mut observed: Observed, parameters: Vec<usize>) -> Option<Self> {
        let (launch, words) = observed.is_plain().then(|| observed.launches.remove(0))?;
        let (word, is_added_first) = match &words?[..] {
            // Both would fit if all words were equal.
            [word, rest @ ..] if rest == parameters && rest.iter().any(|it| it != word) => {
                (*word, true)
            }
            [rest @ .., word] if rest == parameters && rest.iter().any(|it| it != word) => {
                (*word, false)
            }
            [word] if parameters.is_empty() => (*word, true),
            _ => return None,
        };
        let added = match (observed.uploads.pop(), observed.uploads.is_empty()) {
            (None, _) if NO_ENVIRONMENT.contains(&word) => Added::Constant(word),
            (Some((address, bytes)), true) if address == word => environment(gpu, &bytes?)?,
            _ => return None,
        };
        Some(Self {
            launch,
            added,
            is_added_first,
        })
    }

    /// Returns its offset, if the kernel has one.
    pub fn add_environment(&self, block: &mut Arguments) -> Option<usize> {
        let Added::Environment {
            bytes,
            pointer,
            buffer_bytes,
        } = self.added
        else {
            return None;
        };
        let offset = block.reserve(bytes);
        block.scratch = Some((offset + pointer, buffer_bytes));
        Some(offset)
    }

    pub fn words(
        &self,
        parameters: impl Iterator<Item = usize>,
        environment: Option<usize>,
    ) -> SmallVec<[usize; 24]> {
        let added = match self.added {
            Added::Constant(word) => Some(word),
            Added::Environment { .. } => environment,
        };
        let [first, last] = [true, false].map(|side| added.filter(|_| side == self.is_added_first));
        first.into_iter().chain(parameters).chain(last).collect()
    }
}

thread_local! {
    static KNOWN: RefCell<FxHashMap<Shape, Rc<Repeat>>> = RefCell::default();
}

pub fn find(shape: &Shape) -> Option<Rc<Repeat>> {
    KNOWN
        .try_with(|known| known.borrow().get(shape).cloned())
        .ok()?
}

pub fn keep(shape: Shape, repeat: Repeat) {
    _ = KNOWN.try_with(|known| {
        let mut known = known.borrow_mut();
        if known.len() >= MAX_SHAPES {
            known.clear();
        }
        known.insert(shape, Rc::new(repeat));
    });
}
