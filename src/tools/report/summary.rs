//! The readable summary: where the bytes went, and which of them need not have.

use std::fmt::{self, Write};

use copresent_setup::printable;

use super::ledger::{Array, Totals, ledger};
use super::live_mappings;

const ROWS: usize = 10;

fn moved(totals: &Totals) -> String {
    format!(
        "{:>13} to device {:>13} to host",
        totals.bytes_to_device, totals.bytes_to_host
    )
}

fn title(array: &Array) -> String {
    let name = array.name().map_or_else(
        || format!("{:#x}", array.host.start()),
        |name| format!("'{}'", printable(&name)),
    );
    format!(
        "{name} ({} bytes), mapped by {}",
        array.host.len(),
        array.origin
    )
}

pub fn text() -> String {
    let mut text = String::new();
    write(&mut text).expect("writing to a string succeeds");
    text
}

fn write(out: &mut String) -> fmt::Result {
    let live = live_mappings();
    let ledger = ledger();
    let rank = copresent_setup::rank()
        .map(|rank| format!(" of rank {rank}"))
        .unwrap_or_default();
    let Totals {
        bytes_to_device,
        bytes_to_host,
        kernels,
        hand_overs,
        ..
    } = ledger.overall;
    writeln!(
        out,
        "summary{rank}: {bytes_to_device} bytes to device, {bytes_to_host} bytes to host, \
         {kernels} kernels, {hand_overs} hand-overs, {live} live mappings"
    )?;
    writeln!(out, "  bytes by runtime")?;
    for (front_end, totals) in &ledger.runtimes {
        writeln!(out, "  {}  {}", moved(totals), front_end.key())?;
    }
    let arrays = ledger.ranked_arrays();
    writeln!(out, "  bytes by array")?;
    for array in arrays
        .iter()
        .filter(|array| array.totals.bytes_moved() > 0)
        .take(ROWS)
    {
        writeln!(out, "  {}  {}", moved(&array.totals), title(array))?;
    }
    writeln!(out, "  bytes by source line")?;
    for (origin, totals) in ledger
        .ranked_sites()
        .iter()
        .filter(|(_, totals)| totals.bytes_moved() > 0)
        .take(ROWS)
    {
        writeln!(out, "  {}  {origin}", moved(totals))?;
    }
    for array in arrays
        .iter()
        .filter(|array| array.crosses_on_every_call())
        .take(ROWS)
    {
        // A region around the calls saves nothing if the array stays mapped as it is.
        let advice = match array.totals.allocations {
            2.. => "map it once, in a data region around the calls",
            _ => "it stays mapped, so update only the parts that the other side reads",
        };
        writeln!(
            out,
            "  hidden copy: {}, crosses on every call ({} kernels)\n    try: {advice}",
            title(array),
            array.totals.kernels
        )?;
    }
    for array in arrays
        .iter()
        .filter(|array| array.unchanged_uploads > 0 && !array.crosses_on_every_call())
        .take(ROWS)
    {
        writeln!(
            out,
            "  hidden copy: {}, was uploaded unchanged {} times ({} bytes)\n    \
             try: keep it on the device, and update it only after the host writes it",
            title(array),
            array.unchanged_uploads,
            array.unchanged_bytes
        )?;
    }
    Ok(())
}
