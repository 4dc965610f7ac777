//! The readable summary: where the time and the bytes went, and which bytes need not have.

use std::cmp::Reverse;
use std::fmt::{self, Write};

use copresent_setup::printable;

use super::ledger::{Array, Ledger, Totals, ledger};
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

fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn write_kernels(out: &mut String, ledger: &Ledger) -> fmt::Result {
    let mut kernels = ledger.ranked_sites();
    kernels.retain(|(_, totals)| totals.kernels > 0);
    kernels.sort_by_key(|(_, totals)| Reverse(totals.kernel_ns));
    if kernels.is_empty() {
        return Ok(());
    }
    let time = |totals: &Totals| {
        let share = percent(totals.kernel_ns, ledger.overall.kernel_ns);
        format!("{:>13} {share:>4}", totals.kernel_time())
    };
    writeln!(out, "  kernels by device time")?;
    for (origin, totals) in kernels.iter().take(ROWS) {
        writeln!(
            out,
            "  {} {:>9} launches  {origin}",
            time(totals),
            totals.kernels
        )?;
    }
    writeln!(out, "  the port, by device time and by kernels")?;
    for (&front_end, totals) in ledger.runtimes.iter().filter(|it| it.1.kernels > 0) {
        let own = kernels.iter().filter(|it| it.0.front_end == front_end);
        let (own, all) = (own.count() as u64, kernels.len() as u64);
        let share = format!("{own} of {all} kernels, {}", percent(own, all));
        writeln!(out, "  {} {share:>24}  {}", time(totals), front_end.key())?;
    }
    Ok(())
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
    write_kernels(out, &ledger)?;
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
