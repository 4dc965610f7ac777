//! Which of LLVM's kernels can join a chain.

use super::direct;
use super::items::{Listed, Type};
use super::list::decode;
use crate::device::Arguments;
use crate::mapping::{Absent, Flags, Requester, Role};
use crate::sys::error::Result;

/// `None` unless the kernel can be queued, for which it must move none of the program's data.
/// Otherwise whether it may reach host memory, through a pointer that is not mapped.
pub fn reaches_host(by: &Requester, listed: &Listed) -> Result<Option<bool>> {
    let privates = listed.items.iter().filter(|item| item.is(Type::PRIVATE));
    if direct::gpu(by)?.is_none()
        || privates
            .clone()
            .any(|item| !item.is(Type::TO | Type::ATTACH))
        || privates.map(|item| item.size).sum::<usize>() > Arguments::MAX_BYTES / 2
    {
        return Ok(None);
    }
    let mut reaches_host = false;
    for clause in &decode(by, listed)?.list.clauses {
        let is_present = by.env.with_visible(clause.range, |_| ()).is_some();
        match (clause.role, is_present) {
            (Role::Pointer, false) => {
                reaches_host |= by.env.entry_for_pointer(clause.range.start()).is_none();
            }
            (_, true) if !clause.has(Flags::ALWAYS) => {}
            (_, false) if clause.if_absent == Absent::Skip && !clause.has(Flags::TO_HOST) => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(reaches_host))
}
