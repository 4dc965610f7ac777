//! Disagreements between our table and a runtime's.

use super::is_checking;
use crate::mapping::{DeviceTable, Entry, describe_entry, opened_tables};
use crate::sys::error::{Result, fail};
use crate::tools::findings::{Kind, report};

const MAX_LISTED: usize = 12;

/// How each runtime that should have the entry fails to.
fn disagreements(env: &DeviceTable, entry: &Entry) -> Vec<String> {
    let expected = {
        let resources = &entry.state().payload;
        resources.lent | resources.sources
    };
    let borrowers = env.borrowers();
    let asked = borrowers
        .iter()
        .filter(|borrower| expected & borrower.bit != 0 && borrower.runtime.answers_lookups());
    let found: Vec<_> = asked
        .filter(|borrower| !borrower.maps(entry.host, entry.device.start()))
        .map(|borrower| {
            let theirs = match borrower.device_address(entry.host.start()) {
                None => "does not have it".into(),
                Some(device) if device == entry.device.start() => "has only its start".into(),
                Some(device) => format!("has it at {device:#x}"),
            };
            format!(
                "the tables disagree: {}, is at device address {:#x}, but {} {theirs}\n  \
                 try: unshare data before its owner unmaps it, \
                 and do not disassociate it in a runtime directly",
                describe_entry(entry),
                entry.device.start(),
                borrower.name()
            )
        })
        .collect();
    if is_checking() {
        found
            .iter()
            .for_each(|text| report(Kind::Disagreement, entry.origin().site, || text.clone()));
    }
    found
}

pub fn before_withdrawal(env: &DeviceTable, entry: &Entry) {
    disagreements(env, entry);
}

pub fn verify() -> Result<()> {
    let mut found = Vec::new();
    for env in opened_tables() {
        env.with_each_claimed(|entry| {
            found.extend(disagreements(env, entry));
            Ok(())
        })?;
    }
    if !found.is_empty() {
        found.truncate(MAX_LISTED);
        fail!(Fault, "{}", found.join("\n"));
    }
    Ok(())
}
