//! `copresent diff`: which kernel got slower, and which array began to move.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use copresent_formats::Totals;
use copresent_formats::diff::{Diff, Pair};
use copresent_formats::report::{Array, Site};
use copresent_setup::printable;

pub const FAILED: u8 = 1;

/// Smaller changes in a kernel's time are noise.
const LEAST_RATIO: f64 = 1.2;
const LEAST_NANOSECONDS: u64 = 200_000;
const ROWS: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The earlier run's file from `run --report`, or from `merge`
    before: PathBuf,
    /// The later run's
    after: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let diff = Diff::of(&arguments.before, &arguments.after)?;
    let [before, after] = diff.totals;
    let mut out = io::stdout().lock();
    let is_timed = diff
        .totals
        .iter()
        .all(|it| it.kernel_ns > 0 || it.kernels == 0);
    write!(
        out,
        "kernels: {} -> {} launches",
        before.kernels, after.kernels
    )?;
    match is_timed {
        true => writeln!(out, ", {} -> {}", before.kernel_time(), after.kernel_time())?,
        false => writeln!(out, "; one report is from a release that timed no kernels")?,
    }
    if is_timed {
        let changes = diff.kernels.iter().filter_map(kernel_change);
        list(&mut out, changes, "no kernel is slower or faster")?;
    }
    let (before, after) = (before.bytes_moved(), after.bytes_moved());
    writeln!(out, "arrays: {before} -> {after} bytes moved")?;
    let changes = diff.arrays.iter().filter_map(array_change);
    list(&mut out, changes, "every array moves as much as before")?;
    Ok(ExitCode::SUCCESS)
}

fn list(out: &mut impl Write, mut lines: impl Iterator<Item = String>, none: &str) -> Result<()> {
    let first = lines.next().unwrap_or_else(|| none.into());
    for line in [first].into_iter().chain(lines.by_ref().take(ROWS - 1)) {
        writeln!(out, "  {}", printable(&line))?;
    }
    if let more @ 1.. = lines.count() {
        writeln!(out, "  and {more} more")?;
    }
    Ok(())
}

fn kernel_change(pair: &Pair<Site>) -> Option<String> {
    let (old, new) = match pair {
        [Some(old), Some(new)] => (old, new),
        [None, Some(new)] => {
            return Some(format!("new: {}, {}", new.totals.kernel_time(), new.origin));
        }
        [old, None] => {
            let old = old.as_ref()?;
            return Some(format!(
                "gone: {}, {}",
                old.totals.kernel_time(),
                old.origin
            ));
        }
    };
    let [before, after] = [old, new].map(|site| site.totals.kernel_ns.max(1));
    let ratio = before.max(after) as f64 / before.min(after) as f64;
    if ratio < LEAST_RATIO || before.abs_diff(after) < LEAST_NANOSECONDS {
        return None;
    }
    let mut line = format!(
        "{}: {ratio:.1} times, {} -> {}, {}",
        if after > before { "slower" } else { "faster" },
        old.totals.kernel_time(),
        new.totals.kernel_time(),
        new.origin
    );
    if old.origin != new.origin {
        line += &format!(", which was the {}", old.origin);
    }
    if old.totals.kernels != new.totals.kernels {
        line += &format!(
            " ({} -> {} launches)",
            old.totals.kernels, new.totals.kernels
        );
    }
    Some(line)
}

fn array_change(pair: &Pair<Array>) -> Option<String> {
    let array = pair.iter().flatten().next_back()?;
    let totals = |array: &Option<Array>| array.as_ref().map_or(Totals::default(), |it| it.totals);
    let [before, after] = pair.each_ref().map(totals);
    // Once in and once out is what any mapped array may cost.
    let moves = |it: Totals| it.bytes_to_device.max(it.bytes_to_host) / 2 >= array.bytes;
    let verb = match (before.bytes_moved(), after.bytes_moved()) {
        (old, new) if old == new => return None,
        (old, new) if new < old => "moves less",
        (old, _) if old == 0 || !moves(before) && moves(after) => "began to move",
        _ => "moves more",
    };
    let name = array.name.as_ref().unwrap_or(&array.host);
    Some(format!(
        "{verb}: '{name}', {} -> {} bytes to device, {} -> {} to host, mapped by {}",
        before.bytes_to_device,
        after.bytes_to_device,
        before.bytes_to_host,
        after.bytes_to_host,
        array.origin
    ))
}
