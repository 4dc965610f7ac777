//! Puts traces on one time axis, each as a process of its own.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{Error, Input, parse_with};
use crate::trace::{self, ENDING, SEPARATOR};
use crate::{Format, Label};

const EVENTS: &str = "traceEvents";

type Event = trace::Event<Map<String, Value>>;

/// Visits a trace, and then its list of events.
struct EachEvent<F> {
    take: F,
    /// Kept aside, since the parser would pass it off as its own.
    failure: Option<io::Error>,
}

struct Trace<'a, F>(&'a mut EachEvent<F>);

impl<'de, F: FnMut(Event) -> io::Result<()>> Visitor<'de> for Trace<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a trace")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut events = None;
        while let Some(key) = fields.next_key::<String>()? {
            match key == EVENTS {
                true => events = Some(fields.next_value_seed(&mut *self.0)?),
                false => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        events.ok_or_else(|| de::Error::missing_field(EVENTS))
    }
}

impl<'de, F: FnMut(Event) -> io::Result<()>> DeserializeSeed<'de> for &mut EachEvent<F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_seq(self)
    }
}

impl<'de, F: FnMut(Event) -> io::Result<()>> Visitor<'de> for &mut EachEvent<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element()? {
            if let Err(failure) = (self.take)(event) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

fn for_each_event(path: &Path, take: impl FnMut(Event) -> io::Result<()>) -> Result<(), Error> {
    let mut each = EachEvent {
        take,
        failure: None,
    };
    let parsed = parse_with(path, Error::Damaged, |parser| {
        parser.deserialize_map(Trace(&mut each))
    });
    each.failure.map_or(parsed, |failure| Err(failure.into()))
}

fn start_of(input: &Input) -> Result<u64, Error> {
    let missing = || Error::Damaged(input.path.into(), de::Error::missing_field("start_unix_us"));
    input.identity.start_unix_us.ok_or_else(missing)
}

pub(super) fn merge(inputs: &[Input], output: &mut impl Write) -> Result<(), Error> {
    let starts = inputs.iter().map(start_of).collect::<Result<Vec<_>, _>>()?;
    let first = starts.iter().copied().min().unwrap_or_default();
    output.write_all(trace::opening(&Label::from(Format::MergedTrace), first).as_bytes())?;
    let mut separator = "";
    for (pid, (input, start)) in (1..).zip(inputs.iter().zip(starts)) {
        for_each_event(input.path, |event| {
            let ts = event.ts.map(|time| time + (start - first) as f64);
            output.write_all(std::mem::replace(&mut separator, SEPARATOR).as_bytes())?;
            Ok(serde_json::to_writer(
                &mut *output,
                &Event { pid, ts, ..event },
            )?)
        })?;
    }
    Ok(output.write_all(ENDING.as_bytes())?)
}
