//! Puts traces on one time axis, each as a process of its own.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Input, VERSION, damaged, read};

pub const MERGED: &str = "copresent-merged-trace";

#[derive(Deserialize)]
struct Trace<'a> {
    start_unix_us: u64,
    #[serde(borrow, rename = "traceEvents")]
    events: Vec<&'a RawValue>,
}

#[derive(Deserialize, Serialize)]
struct Event {
    pid: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    ts: Option<f64>,
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

fn with_trace<R>(path: &Path, work: impl FnOnce(Trace) -> Result<R>) -> Result<R> {
    work(serde_json::from_slice(&read(path)?).with_context(|| damaged(path))?)
}

pub fn merge(inputs: &[Input], output: &mut impl Write) -> Result<()> {
    let mut start = u64::MAX;
    for Input { path, .. } in inputs {
        start = with_trace(path, |trace| Ok(start.min(trace.start_unix_us)))?;
    }
    write!(output, r#"{{"format":"{MERGED}","version":{VERSION},"#)?;
    write!(output, r#""start_unix_us":{start},"traceEvents":["#)?;
    let mut separator = "";
    for (pid, Input { path, .. }) in (1..).zip(inputs) {
        with_trace(path, |trace| {
            let delay = trace.start_unix_us.saturating_sub(start) as f64;
            for text in trace.events {
                let event: Event =
                    serde_json::from_str(text.get()).with_context(|| damaged(path))?;
                let ts = event.ts.map(|time| time + delay);
                writeln!(output, "{separator}")?;
                serde_json::to_writer(&mut *output, &Event { pid, ts, ..event })?;
                separator = ",";
            }
            Ok(())
        })?;
    }
    Ok(writeln!(output, "\n]}}")?)
}
