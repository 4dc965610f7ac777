//! Hand-written kernels, which are launched on host arrays like a directive's.

mod tuning;

use std::cell::RefCell;
use std::sync::Arc;

use copresent_setup::printable;
use copresent_table::Range;
use smallvec::SmallVec;

use self::tuning::Choices;
use super::{DeviceAddresses, LaunchCache, Launcher, Translation};
use crate::device::code::{Class, Code, Parameter};
use crate::device::schedule::{Loop, Schedule, Shape};
use crate::mapping::{Absent, Clause, DeviceTable, Flags, MapList, Requester, globals};
use crate::sys::error::{Error, Result, fail};
use crate::sys::handle::{Handles, Kind};

pub static KERNELS: Handles<Arc<Kernel>> = Handles::new(Kind::Kernel);

const MAX_RECENT_SHAPES: usize = 16;

pub struct Kernel {
    pub env: &'static DeviceTable,
    name: String,
    pub code: Code,
    pub choices: Choices,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    Value,
    /// Of device memory, or of anything else that a kernel can reach.
    Address,
    Reads(Range),
    Writes(Range),
}

#[derive(Default)]
pub struct Arguments {
    pub uses: SmallVec<[Use; 16]>,
    /// Those of arrays are filled in at the launch.
    pub parameters: SmallVec<[Parameter; 16]>,
}

/// A schedule as it was written, and what it has given.
struct RecentShape {
    text: Box<[u8]>,
    loops: Box<[Loop]>,
    max_threads: u32,
    shape: Shape,
}

/// `None` for `auto`.
fn shape_of(text: &[u8], loops: &[Loop], max_threads: u32) -> Result<Option<Shape>> {
    thread_local! {
        static RECENT: RefCell<Vec<RecentShape>> = const { RefCell::new(Vec::new()) };
    }
    let is_it =
        |it: &&RecentShape| (&*it.loops, it.max_threads, &*it.text) == (loops, max_threads, text);
    if let Ok(Some(shape)) = RECENT.try_with(|all| Some(all.borrow().iter().rfind(is_it)?.shape)) {
        return Ok(Some(shape));
    }
    let Some(schedule) = Schedule::parse(&String::from_utf8_lossy(text))? else {
        return Ok(None);
    };
    let shape = schedule.shape(loops, max_threads)?;
    _ = RECENT.try_with(|all| {
        let mut all = all.borrow_mut();
        if all.len() == MAX_RECENT_SHAPES {
            all.remove(0);
        }
        all.push(RecentShape {
            text: text.into(),
            loops: loops.into(),
            max_threads,
            shape,
        });
    });
    Ok(Some(shape))
}

impl Kernel {
    pub fn add(env: &'static DeviceTable, name: &str, code: Code) -> u64 {
        let (name, choices) = (printable(name).into_owned(), Choices::default());
        KERNELS.insert(Arc::new(Self {
            env,
            name,
            code,
            choices,
        }))
    }

    #[cold]
    fn blame(&self, cause: Error) -> Error {
        Error::new(
            cause.status,
            format_args!("kernel '{}': {cause}", self.name),
        )
        .at(cause.site)
    }

    #[inline]
    pub fn launch(
        &self,
        by: &Requester,
        schedule: &[u8],
        loops: &[Loop],
        arguments: &mut Arguments,
    ) -> Result<()> {
        thread_local! {
            static CACHE: LaunchCache<Use, Vec<usize>> = const { LaunchCache::new() };
        }
        let mut launch = || {
            let takes_nest = self.code.takes_nest_after(&arguments.parameters)?;
            let shape = match shape_of(schedule, loops, self.code.max_threads())? {
                None if !takes_nest => {
                    fail!(Invalid, "`auto` is only for a kernel of COPRESENT_KERNEL")
                }
                None => self.choices.find(&self.code, loops)?,
                shape => shape,
            };
            let mut launch = Launch {
                kernel: self,
                by,
                loops,
                shape,
                arguments,
            };
            super::launch(by, &CACHE, &mut launch)
        };
        launch().map_err(|cause| self.blame(cause))
    }
}

struct Launch<'a> {
    kernel: &'a Kernel,
    by: &'a Requester,
    loops: &'a [Loop],
    /// `None` if it has yet to be chosen.
    shape: Option<Shape>,
    arguments: &'a mut Arguments,
}

impl Use {
    #[inline]
    fn array(self) -> Option<Range> {
        match self {
            Self::Reads(range) | Self::Writes(range) => Some(range),
            Self::Value | Self::Address => None,
        }
    }
}

impl Launcher for Launch<'_> {
    type Item = Use;
    type Decoded = ();
    /// The device address of each array.
    type Rewritten = Vec<usize>;
    const USES_RUNTIME: bool = false;

    fn kernel(&self) -> Option<globals::Kernel> {
        None
    }

    #[inline]
    fn items(&self) -> impl ExactSizeIterator<Item = Use> {
        self.arguments.uses.iter().copied()
    }

    #[inline]
    fn device_addresses(&self, addresses: &mut DeviceAddresses) -> Result<()> {
        let given = self.items().zip(&self.arguments.parameters);
        let given =
            given.filter(|(it, parameter)| *it == Use::Address && parameter.class != Class::Struct);
        addresses.extend(given.map(|(_, parameter)| parameter.word as usize));
        Ok(())
    }

    fn decode(&self, _: &Requester) -> Result<(MapList, ())> {
        let mut list = MapList::default();
        for it in self.items() {
            let flags = if matches!(it, Use::Reads(_)) {
                Flags::READ_ONLY
            } else {
                Flags::empty()
            };
            (list.clauses).extend(
                it.array()
                    .map(|range| Clause::new(range, flags).when_absent(Absent::Fail)),
            );
        }
        self.device_addresses(&mut list.device_addresses)?;
        Ok((list, ()))
    }

    fn rewrite(&self, (): &(), translation: &mut Translation) -> Result<Vec<usize>> {
        let arrays = self.items().filter_map(Use::array).enumerate();
        let address =
            |(clause, range): (usize, Range)| translation.by_clause(clause, range.start());
        Ok(arrays
            .map(|it| address(it).expect("an absent array has failed"))
            .collect())
    }

    #[inline]
    fn launch(&mut self, addresses: &mut Vec<usize>) -> Result<bool> {
        let (Kernel { code, choices, .. }, Arguments { uses, parameters }) =
            (self.kernel, &mut *self.arguments);
        let arrays = uses
            .iter()
            .zip(parameters)
            .filter(|(it, _)| it.array().is_some());
        (arrays.zip(addresses))
            .for_each(|((_, parameter), address)| parameter.word = *address as u64);
        let shape = match &self.shape {
            Some(shape) => shape,
            None => &choices.choose(self.by, code, self.loops, self.arguments)?,
        };
        if !shape.is_empty() {
            code.launch(shape, &self.arguments.parameters, self.by.when())?;
        }
        Ok(true)
    }
}
