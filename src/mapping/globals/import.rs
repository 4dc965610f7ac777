//! Makes entries of the variables of new images.
//!
//! Each thread that finds an image missing imports it, and none waits for another's call to a
//! runtime: that call may be waiting for the dynamic loader, which this thread may be inside.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use copresent_table::{Owner, Range};

use super::images::{self, Image};
use super::{Compiler, Global, Holder, Link, Variable};
use crate::mapping::entry_data::EntryData;
use crate::mapping::{Action, Entry, Origin, Removal, Requester, Turn, describe_entry, tool};
use crate::sys::error::Result;

impl Requester {
    /// Makes sure that every declared global is in the table.
    #[inline]
    pub fn import_globals(&self) -> Result<()> {
        match self.env.imports.loaded.load(Ordering::Acquire) == images::latest() {
            true => Ok(()),
            false => self.import_all(),
        }
    }

    #[cold]
    fn import_all(&self) -> Result<()> {
        let last = self.see_new_images()?;
        let loaded = &self.env.imports.loaded;
        for image in images::between(loaded.load(Ordering::Acquire), last) {
            if image.compiler == Compiler::Llvm {
                self.import_image(&image)?;
            }
        }
        loaded.fetch_max(last, Ordering::Release);
        Ok(())
    }

    /// Imports GCC's, which libgomp loads whether they are used or not. Returns the last one seen.
    #[cold]
    fn see_new_images(&self) -> Result<u64> {
        let seen = &self.env.imports.seen;
        // Starting libgomp can register more images.
        loop {
            let (after, last) = (seen.load(Ordering::Acquire), images::latest());
            if after == last {
                return Ok(last);
            }
            for image in images::between(after, last) {
                if image.compiler == Compiler::Gcc {
                    self.import_image(&image)?;
                }
            }
            seen.fetch_max(last, Ordering::Release);
        }
    }

    fn import_image(&self, image: &Arc<Image>) -> Result<()> {
        let addresses = image.code.locate(self.env.device, &image.variables)?;
        let by = Requester::now(self.env, Origin::new(image.front_end(), Action::Declare, 0));
        for (variable, device) in image.variables.iter().zip(addresses) {
            let Some(device) = device else { continue };
            let image = image.clone();
            // On the CPU device GCC's kernels use the host's variable, with or without `link`.
            match variable.is_link && device != variable.host.start() {
                true => by.import_link(variable.host, Holder { image, device })?,
                false => by.import(variable, Holder { image, device })?,
            }
        }
        Ok(())
    }

    fn import_link(&self, variable: Range, pointer: Holder) -> Result<()> {
        let mut known = self.env.imports.known.lock();
        if pointer.image.is_loaded() {
            let link = known.links.entry(variable.start()).or_insert(Link {
                variable,
                pointers: Vec::new(),
            });
            add_once(&mut link.pointers, pointer);
            self.env.imports.any_link.store(true, Ordering::Release);
        }
        drop(known);
        let mapped = self.env.find_settled(variable);
        (mapped.hits().iter()).try_for_each(|entry| self.fill_link_pointers(entry))
    }

    pub(super) fn import(&self, variable: &Variable, holder: Holder) -> Result<()> {
        let (host, table) = (variable.host, &self.env.table);
        let device = Range::new(holder.device, host.len())?;
        loop {
            let mut known = self.env.imports.known.lock();
            if !holder.image.is_loaded() {
                return Ok(());
            }
            let global = known.globals.get_mut(&host.start());
            if let Some(global) = global.filter(|global| global.entry.host == host) {
                add_once(&mut global.holders, holder);
                self.env.imports.duals.note(global);
                let entry = global.entry.clone();
                drop(known);
                // Another thread may yet have to publish it.
                drop(entry.settled());
                return Ok(());
            }
            let mut data = EntryData::default();
            data.extras_mut().name = variable.name.clone();
            let entry = Entry::new(host, device, Owner::Image, self.origin, data);
            if let Ok(claim) = table.insert(entry, &mut [], true) {
                let global = Global {
                    entry: claim.clone(),
                    holders: vec![holder],
                };
                known.globals.insert(host.start(), global);
                drop(known);
                tool::created(self, &claim);
                let told = self.env.lend(&claim).and(self.fill_link_pointer(&claim));
                claim.publish();
                return told;
            }
            // A global of an unloaded image stays for as long as a region holds it.
            let is_left_over = |entry: &Arc<Entry>| {
                entry.owner == Owner::Image && !known.globals.contains_key(&entry.host.start())
            };
            let hits = table.overlapping(host).into_iter();
            let (left_over, mut others): (Vec<_>, Vec<_>) = hits.partition(is_left_over);
            drop(known);
            let stays = |entry: &_| {
                Turn::new(self)
                    .remove_on_request(entry, Removal::Final)
                    .is_err()
            };
            others.extend(left_over.into_iter().filter(stays));
            if let Some(other) = others.iter().find(|other| other.settled().is_some()) {
                warn_of_clash(variable, other);
                return Ok(());
            }
        }
    }
}

fn add_once(holders: &mut Vec<Holder>, holder: Holder) {
    if !(holders.iter()).any(|other| Arc::ptr_eq(&other.image, &holder.image)) {
        holders.push(holder);
    }
}

/// Each runtime tolerates this, and its kernels then see data that no directive reaches.
fn warn_of_clash(variable: &Variable, other: &Arc<Entry>) {
    copresent_setup::say(format_args!(
        "warning: the declared global {} {} overlaps {}; kernels that name it use a copy of their \
         own\n  try: load its library before mapping it, and declare it with one size everywhere",
        variable.name.as_deref().unwrap_or("at"),
        variable.host,
        describe_entry(other)
    ));
}
