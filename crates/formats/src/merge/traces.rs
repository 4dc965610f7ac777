//! Puts traces on one time axis, each as a process of its own.

use std::io::{self, Write};

use serde::de;
use serde_json::{Map, Value};

use super::{Error, Input, list};
use crate::trace::{self, ENDING, SEPARATOR};
use crate::{Format, Label};

type Event = trace::Event<Map<String, Value>>;

fn start_of(input: &Input) -> Result<u64, Error> {
    let missing = || Error::Damaged(input.path.into(), de::Error::missing_field("start_unix_us"));
    input.identity.start_unix_us.ok_or_else(missing)
}

pub(super) fn merge(inputs: &[Input], output: &mut impl Write) -> Result<(), Error> {
    let starts = inputs.iter().map(start_of).collect::<Result<Vec<_>, _>>()?;
    let first = starts.iter().copied().min().unwrap_or_default();
    output.write_all(trace::opening(&Label::from(Format::MergedTrace), first).as_bytes())?;
    let (mut separator, mut last_pid) = ("", 0_u64);
    for (input, start) in inputs.iter().zip(starts) {
        let earlier = last_pid;
        last_pid = earlier.saturating_add(1);
        list::for_each(input.path, "traceEvents", |event: Event| {
            // A merged trace numbers its processes from 1.
            let pid = earlier.saturating_add(if input.is_merged() { event.pid } else { 1 });
            last_pid = last_pid.max(pid);
            let ts = event.ts.map(|time| time + (start - first) as f64);
            output.write_all(std::mem::replace(&mut separator, SEPARATOR).as_bytes())?;
            let written = serde_json::to_writer(&mut *output, &Event { pid, ts, ..event });
            Ok(written.map_err(io::Error::from)?)
        })?;
    }
    Ok(output.write_all(ENDING.as_bytes())?)
}
