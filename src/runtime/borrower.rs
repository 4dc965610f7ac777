//! One runtime on one device. Runtimes accept overlaps or end the process, so this checks first.

use std::sync::Arc;

use super::{Refusal, Runtime};
use crate::sys::error::{Error, Result, error, fail};
use copresent_table::Range;

#[derive(Clone)]
pub struct Borrower {
    pub runtime: Arc<dyn Runtime>,
    pub number: i32,
    /// Stands for this borrower in an entry's sets of runtimes.
    pub bit: u16,
}

impl Borrower {
    pub fn name(&self) -> &str {
        self.runtime.name()
    }

    pub fn device_address(&self, host: usize) -> Option<usize> {
        self.runtime.device_address(self.number, host)
    }

    pub fn lend(&self, host: Range, device: usize) -> Result<()> {
        if self.device_address(host.start()).is_some() {
            return Err(self.overlap(host));
        }
        self.runtime
            .associate(self.number, host, device)
            .map_err(|refusal| match refusal {
                Refusal::Overlap => self.overlap(host),
                Refusal::Code(code) => {
                    error!(
                        RuntimeError,
                        "{} refused to associate {host}, with code {code}",
                        self.name()
                    )
                }
            })
    }

    pub fn withdraw(&self, host: Range) -> Result<()> {
        match self.runtime.disassociate(self.number, host.start()) {
            Ok(()) => Ok(()),
            // The program has removed it itself, and what we wanted is done.
            Err(_)
                if self.runtime.answers_lookups()
                    && self.device_address(host.start()).is_none() =>
            {
                Ok(())
            }
            Err(code) => {
                fail!(
                    RuntimeError,
                    "{} refused to disassociate {host}, with code {code}",
                    self.name()
                )
            }
        }
    }

    /// The device address of a range that the runtime has mapped, judging by its two ends.
    pub fn find(&self, host: Range) -> Result<Option<usize>> {
        match (
            self.device_address(host.start()),
            self.device_address(host.last()),
        ) {
            (None, None) => Ok(None),
            (Some(device), _) if self.maps(host, device) => Ok(Some(device)),
            _ => Err(self.overlap(host)),
        }
    }

    /// Whether the runtime has all of `host`, in one piece, at `device`.
    pub fn maps(&self, host: Range, device: usize) -> bool {
        self.device_address(host.start()) == Some(device)
            && self.device_address(host.last()) == Some(device.wrapping_add(host.len() - 1))
            && self.runtime.is_one_mapping(self.number, host)
    }

    /// Fails if a mapping lies strictly inside the range. Only trying to associate reveals that.
    pub fn check_interior(&self, host: Range) -> Result<()> {
        if !self.runtime.is_interposed() {
            return Ok(());
        }
        self.lend(host, host.start())?;
        self.withdraw(host)
    }

    /// The runtime's mapping around an address. No runtime tells extents, so they are searched for.
    fn mapping_at(&self, address: usize) -> Option<Range> {
        let device = self.device_address(address)?;
        let reach = |extended: &dyn Fn(usize) -> Option<(Range, usize)>| {
            (0..48).rev().fold(0, |reach, bit| {
                let further = extended(reach | 1 << bit)
                    .is_some_and(|(host, device)| self.maps(host, device));
                reach | usize::from(further) << bit
            })
        };
        let below = reach(&|by| {
            Range::between(address.checked_sub(by)?, address + 1).zip(device.checked_sub(by))
        });
        let above = reach(&|by| Some((Range::new(address, by + 1).ok()?, device)));
        Range::between(address - below, address + above + 1)
    }

    #[cold]
    fn overlap(&self, host: Range) -> Error {
        let name = self.name();
        let mut theirs: Vec<_> = [host.start(), host.last()]
            .into_iter()
            .filter_map(|end| self.mapping_at(end))
            .collect();
        theirs.dedup();
        if let [mapping] = theirs[..]
            && mapping.contains(host)
        {
            return error!(
                Conflict,
                "{host} is already mapped by {name}, inside {mapping}\n  \
                 try: copresent_share it instead, or unmap it there first"
            );
        }
        let mut overlaps: String = (theirs.iter())
            .map(|&mapping| {
                format!(
                    "\n  {name} has mapped {mapping}: {}",
                    host.describe_overlap(mapping)
                )
            })
            .collect();
        if theirs.is_empty() {
            overlaps = format!("\n  {name} has mapped a range inside it");
        }
        error!(
            Partial,
            "{host} is partially present{overlaps}\n  try: pass the range that was mapped, or map all of it first"
        )
    }
}
