//! Takes out the entries of images and libraries that go.

use std::collections::btree_map;
use std::sync::Arc;

use copresent_table::section::StridedCopy;
use copresent_table::{Owner, Range};

use super::images::{self, Image};
use super::{Compiler, Global, Variable};
use crate::device::{Direction, When};
use crate::mapping::{Action, FrontEnd, Origin, Removal, Requester, Turn, opened_tables};
use crate::sys::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Departure {
    /// Other images that have a variable keep its contents.
    Unload,
    /// The driver may have gone already.
    Exit,
}

/// Forgets an image while its memory on the devices is still there.
pub fn undeclare(key: usize, departure: Departure) -> Result<()> {
    images::take(key).map_or(Ok(()), |image| forget(&image, departure))
}

/// For when libgomp is about to unload its images, which it will load elsewhere.
pub fn reimport() -> Result<()> {
    for key in images::keys_of(Compiler::Gcc) {
        if let Some(image) = images::take(key) {
            forget(&image, Departure::Unload)?;
            let (variables, code) = (image.variables.clone(), image.code.clone());
            images::declare(key, image.compiler, variables, code);
        }
    }
    Ok(())
}

/// Removes what the program has left mapped of a library's own memory. Whatever is loaded there
/// next would count as present.
pub fn unmap_unloaded(memory: Range) {
    for env in opened_tables() {
        let by = Requester::now(env, Origin::new(FrontEnd::Api, Action::Exit, 0));
        for entry in env.table.overlapping(memory) {
            if entry.owner == Owner::Table {
                // An open region removes its entry when it ends.
                drop(Turn::new(&by).remove_on_request(&entry, Removal::Final));
            }
        }
    }
}

fn forget(image: &Arc<Image>, departure: Departure) -> Result<()> {
    opened_tables().iter().try_for_each(|env| {
        let by = Requester::now(env, Origin::new(image.front_end(), Action::Declare, 0));
        (image.variables.iter()).try_for_each(|variable| by.forget(image, variable, departure))
    })
}

impl Requester {
    fn forget(&self, image: &Image, variable: &Variable, departure: Departure) -> Result<()> {
        // GCC's copy goes with its image, and what follows takes the contents from the entry's.
        let is_freed = (image.compiler, departure) == (Compiler::Gcc, Departure::Unload);
        let entry = self.env.visible(variable.host).filter(|_| is_freed);
        let _home = entry.map(|entry| self.lease_home(&entry)).transpose()?;
        let Some(global) = self.drop_holder(image, variable.host) else {
            return Ok(());
        };
        // A global that a region holds stays, until an image wants its place.
        let is_removed = Turn::new(self).remove_on_request(&global.entry, Removal::Final);
        let heir = global.holders.first().filter(|_| is_removed.is_ok());
        let Some(heir) = heir.filter(|_| departure == Departure::Unload) else {
            return Ok(());
        };
        let contents = global.entry.device;
        let block = StridedCopy::contiguous(heir.device, contents.start(), contents.len());
        (self.env.device.backend).copy(&block, Direction::BetweenDevices, When::Now)?;
        (global.holders.into_iter()).try_for_each(|holder| self.import(variable, holder))
    }

    /// Returns the global, with its other holders, if its entry cannot stay.
    fn drop_holder(&self, image: &Image, host: Range) -> Option<Global> {
        let mut known = self.env.imports.known.lock();
        if let btree_map::Entry::Occupied(mut link) = known.links.entry(host.start()) {
            let pointers = &mut link.get_mut().pointers;
            pointers.retain(|pointer| pointer.image.serial != image.serial);
            if pointers.is_empty() {
                link.remove();
            }
        }
        let global = known.globals.get_mut(&host.start())?;
        let position = (global.holders.iter()).position(|it| it.image.serial == image.serial)?;
        let gone = global.holders.remove(position);
        // LLVM never frees an image's memory.
        let loses_memory =
            image.compiler == Compiler::Gcc && gone.device == global.entry.device.start();
        if !global.holders.is_empty() && !loses_memory {
            self.env.imports.duals.note(global);
            return None;
        }
        self.env.imports.duals.forget(&global.entry);
        known.globals.remove(&host.start())
    }
}
