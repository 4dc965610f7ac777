//! The operations that directives and calls alike come down to. Each is all or nothing.

mod admission;
pub mod allocation;
mod associate;
mod attach;
pub mod choice;
mod enter;
mod environment;
mod exit;
pub mod globals;
mod lending;
mod list;
mod messages;
mod ordering;
pub mod pinned;
pub mod region;
mod resources;
mod share;
mod transfer;

pub use associate::{Removal, release, shutdown};
pub use enter::Mapped;
pub use environment::{
    Environment, environment, environments, lookup, lookup_hot, opened_environments,
};
pub use lending::{register_runtime, unregister_runtime};
pub use list::{Clause, Flags, Link, LinkFlags, MapList, SourceName};
pub use messages::{describe_entry, label};
pub use resources::{Entry, SharedBlock};
pub use transfer::copy;

use crate::device::{Lane, Stream};
use crate::origin::{Model, Origin};
use crate::runtime::Audience;

/// Where an operation happens, who asked for it, and the stream that its copies go on.
#[derive(Clone, Copy)]
pub struct Operation {
    pub env: &'static Environment,
    pub origin: Origin,
    pub stream: Option<Stream>,
}

impl Operation {
    pub fn now(env: &'static Environment, origin: Origin) -> Self {
        Self {
            env,
            origin,
            stream: None,
        }
    }

    fn lane(&self) -> Lane {
        match (self.stream, self.origin.model) {
            (Some(stream), _) => Lane::Queued(stream),
            (None, Model::OpenAcc | Model::GnuOpenMp) => Lane::AfterDefaultStream,
            (None, _) => Lane::Now,
        }
    }

    fn audience(&self) -> Audience {
        match self.origin.model {
            Model::Api => Audience::All,
            _ => Audience::Uninterposed,
        }
    }
}
