//! The shapes of Fortran's sections, which `copresent fc` has the program describe just before an
//! update. The compilers themselves pass only a first address, and a length that is wrong.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};

use copresent_abi::fortran::{Array, ArrayError};
use copresent_table::section::Shape;

use crate::exec::Construct;
use crate::mapping::{Action, Clause, Flags, MapList, Requester};
use crate::sys::error::Result;
use crate::sys::host::{self, ProcessMemory};

struct Section {
    /// `None` if it is the update's only item.
    first_element: Option<usize>,
    /// `None` if it is empty.
    elements: Option<Array>,
}

thread_local! {
    static DESCRIBED: RefCell<Vec<Section>> = const { RefCell::new(Vec::new()) };
}
static ANY_DESCRIBED: AtomicBool = AtomicBool::new(false);

/// Keeps the section for this thread's next update.
pub fn describe(descriptor: usize, is_only: bool) -> Result<()> {
    let elements = match Array::read(descriptor, &ProcessMemory) {
        Err(ArrayError::Unallocated) => return Ok(()),
        // A section has an upper bound, so that extent of -1 is an empty one.
        Err(ArrayError::AssumedSize) => None,
        read => read?,
    };
    ANY_DESCRIBED.store(true, Ordering::Relaxed);
    DESCRIBED.with_borrow_mut(|described| {
        described.push(Section {
            first_element: (!is_only).then(|| host::read_pointer(descriptor)),
            elements,
        });
    });
    Ok(())
}

/// For a data directive that is left to its runtime.
pub fn forget() {
    if ANY_DESCRIBED.load(Ordering::Relaxed) {
        DESCRIBED.take();
    }
}

/// An enter, an exit or an update. An update moves just the sections that were described for it.
#[inline]
pub fn perform(by: &Requester, list: &mut MapList) -> Result<()> {
    match by.origin.action == Action::Update && ANY_DESCRIBED.load(Ordering::Relaxed) {
        true => update(by, list),
        false => Construct::new(by, list).perform(),
    }
}

fn update(by: &Requester, list: &mut MapList) -> Result<()> {
    let directions = Flags::TO_DEVICE | Flags::TO_HOST;
    let mut described = DESCRIBED.take();
    let mut strided = Vec::<(Clause, Shape)>::new();
    // An array's data comes after its descriptor.
    for clause in list
        .clauses
        .iter_mut()
        .rev()
        .filter(|it| it.has(directions))
    {
        let starts_alike =
            |it: &Section| it.first_element.is_none_or(|it| it == clause.range.start());
        let Some(position) = described.iter().rposition(starts_alike) else {
            continue;
        };
        if let Some(Array { start, shape, .. }) = described.remove(position).elements {
            clause.range = shape.source_range(start)?;
            if shape.axes().is_empty() {
                continue;
            }
            strided.push((*clause, shape));
        }
        clause.flags -= directions;
    }
    Construct::new(by, list).perform()?;
    (strided.iter()).try_for_each(|(clause, shape)| Construct::update_block(by, *clause, shape))
}
