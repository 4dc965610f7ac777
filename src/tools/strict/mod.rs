//! `--check=strict`: follows each read and write of the program's own code, on the CPU device.
//!
//! `code` runs a copy of each function, with a test of `shadow`'s marks before each access. Copies
//! and kernels keep the marks, and `judge` decides about an access that they stop. No page is
//! protected and no signal is taken, so threads, system calls and handlers work as they did.

mod calls;
mod code;
mod expectation;
mod intent;
mod judge;
mod launches;
mod mode;
mod pairs;
mod registry;
mod shadow;
mod stops;
mod transfers;
mod waits;

use copresent_setup::{DeviceKind, Settings, loaded_paths};

use super::output::is_bystander;
use crate::device;
use crate::mapping::tool::{Ending, Kinds, Refusal, Scope, Tool, ToolEvent, Verdict};
use crate::sys::tenants;

struct Strict;

/// The error says why this process cannot be checked.
pub fn tool(settings: &Settings) -> Result<Box<dyn Tool>, String> {
    let is_sanitizer = |name: &str| ["libasan.", "libtsan."].iter().any(|it| name.contains(it));
    if settings.device != Some(DeviceKind::Cpu) || mode::start().is_none() {
        return Err("it needs `copresent run`, and the CPU device".into());
    } else if !is_x86_feature_detected!("xsave") {
        return Err("this processor has no XSAVE".into());
    } else if (loaded_paths().iter()).any(|path| is_sanitizer(&path.to_string_lossy())) {
        return Err("the program has a sanitizer, whose code must run as it is".into());
    }
    shadow::start().ok_or("it needs some 20 GiB of unused addresses; raise `ulimit -v`")?;
    code::start(stops::handle);
    device::observe_cpu(&transfers::Memory);
    // A shell has this library only because it is preloaded.
    code::check_loaded_objects(!is_bystander())?;
    Ok(Box::new(Strict))
}

impl Tool for Strict {
    fn wants(&self) -> Kinds {
        let entries =
            Kinds::CREATED | Kinds::REMOVED | Kinds::COPY | Kinds::UPDATE | Kinds::UPDATED_IN_PLACE;
        entries
            | Kinds::KERNEL
            | Kinds::HOST_FREED
            | Kinds::LIBRARY
            | Kinds::HANDED_OVER
            | Kinds::REFUSED
    }

    fn begin(&self) {
        warn_unless(code::check_loaded_objects(true));
    }

    fn on(&self, event: &ToolEvent) -> Option<Box<dyn Scope>> {
        match *event {
            ToolEvent::Created(_, entry) => registry::created(entry),
            ToolEvent::Removed(by, entry) => registry::removed(entry, by.origin),
            ToolEvent::Copy(copy) => return transfers::begin(copy),
            ToolEvent::Update(by, list) => transfers::update_unnamed_globals(by, list),
            ToolEvent::UpdatedInPlace(by, entry, part, direction) => {
                transfers::update_in_place(by, entry, part, direction);
            }
            ToolEvent::Kernel(by, list, mapped) => return Some(launches::begin(by, list, mapped)),
            ToolEvent::HandedOver(stream) => waits::awaited(None, stream),
            ToolEvent::HostFreed { range, .. } => shadow::forget(range.start()..range.end()),
            ToolEvent::LibraryStarts => warn_unless(code::check_loaded_objects(false)),
            ToolEvent::LibraryEnds(address) => {
                if let Some(library) = tenants::live_at(address) {
                    code::forget_object(library.base);
                    registry::unloading(library.memory.start()..library.memory.end());
                }
            }
            // The updates that were still to come are not missing.
            ToolEvent::Refused(_, Refusal::Fatal) => {
                (registry::all().iter()).for_each(|pair| pair.state.lock().early_reads.clear());
            }
            _ => {}
        }
        None
    }

    fn finish(&self, ending: Ending) -> Verdict {
        for pair in registry::all().iter().filter(|_| ending == Ending::Exit) {
            let early_reads = std::mem::take(&mut pair.state.lock().early_reads);
            pair.report_early_reads(early_reads);
        }
        if let count @ 1.. = code::unchecked_functions() {
            let text = format_args!("{count} functions could not be copied, and ran unchecked");
            super::findings::say_as_tool("check", text);
        }
        Verdict::Pass
    }
}

fn warn_unless(outcome: Result<(), String>) {
    if let Err(cause) = outcome {
        let cause = copresent_setup::printable(&cause);
        copresent_setup::say(format_args!(
            "warning: --check=strict leaves code out: {cause}"
        ));
    }
}
