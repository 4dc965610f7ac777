//! Where this run's uploads and downloads of an array part from the recorded ones. A port changes
//! them on purpose, so this only helps to explain a difference.

use copresent_formats::recording::Transfer;
use copresent_setup::printable;

use super::{Comparer, Own};
use crate::mapping::Origin;

const MAX_KEPT: usize = 256;

/// An array's copies since the last kernel that used it.
#[derive(Default)]
pub struct Copies {
    made: Vec<(Transfer, Origin)>,
    /// The first recorded launch after that kernel.
    since: usize,
}

impl Copies {
    pub fn add(&mut self, transfer: Transfer, by: Origin) {
        if self.made.len() < MAX_KEPT {
            self.made.push((transfer, by));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.made.is_empty()
    }

    pub fn restart(&mut self, position: usize) {
        self.made.clear();
        self.since = position;
    }
}

fn covers(one: &Transfer, other: &Transfer) -> bool {
    one.is_upload == other.is_upload
        && one.offset <= other.offset
        && other.offset.saturating_add(other.bytes) <= one.offset.saturating_add(one.bytes)
}

fn describe(own: &Own, transfer: &Transfer) -> String {
    let verb = if transfer.is_upload {
        "uploads"
    } else {
        "downloads"
    };
    let section = own.array.variable.clone().map(|mut variable| {
        (variable.offset, variable.bytes) = (transfer.offset, transfer.bytes);
        format!("'{}'", printable(&variable.to_string()))
    });
    let section = section.unwrap_or_else(|| format!("{} bytes of {}", transfer.bytes, own.title()));
    format!("{verb} {section}")
}

impl Comparer {
    /// A line for the first copy that only the recording has, and one for the first that it lacks.
    pub(super) fn other_copies(&self, own: &Own) -> Vec<String> {
        let Some(array) = own.partner().filter(|_| own.copies.made.len() < MAX_KEPT) else {
            return Vec::new();
        };
        let all = &self.reader.arrays[array].copies;
        let start = all.partition_point(|it| it.before_launch < own.copies.since);
        let end = all.partition_point(|it| it.before_launch <= self.course.position);
        let (recorded, made) = (&all[start..end.max(start)], &own.copies.made);
        let recorded: Vec<_> = recorded.iter().filter(|it| it.transfer.bytes > 0).collect();
        let mut spare: Vec<_> = made
            .iter()
            .filter(|(transfer, _)| transfer.bytes > 0)
            .collect();
        let mut lacking = None;
        for copy in recorded {
            match spare
                .iter()
                .position(|(own, _)| covers(own, &copy.transfer))
            {
                Some(position) => _ = spare.remove(position),
                None => lacking = lacking.or(Some(copy)),
            }
        }
        let lacking = lacking.map(|it| {
            let (copy, by) = (
                describe(own, &it.transfer),
                self.reader.origins[it.by].to_string(),
            );
            format!(
                "the recording {copy} at the {}, and this run does not",
                printable(&by)
            )
        });
        let extra = spare.into_iter().find(|(transfer, _)| transfer.is_upload);
        let extra = extra.map(|(transfer, by)| {
            format!(
                "this run {} at the {by}, and the recording does not",
                describe(own, transfer)
            )
        });
        lacking.into_iter().chain(extra).collect()
    }
}
