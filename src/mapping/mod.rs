//! The operations that directives and calls alike come down to. Each is all or nothing.

pub mod allocation;
mod associate;
mod attach;
pub mod current;
mod device_table;
mod enter;
mod entering;
mod entry_data;
mod exit;
pub mod globals;
mod lending;
mod messages;
mod ordering;
mod origin;
pub mod pinned;
mod share;
pub mod tool;
mod transfer;

pub use associate::{Removal, release, shutdown};
pub use copresent_abi::{Clause, Flags, MapList, PointerClause, PointerFlags, SourceName};
pub use device_table::{
    DeviceTable, device_table, device_tables, lookup, lookup_hot, opened_tables,
};
pub use enter::Mapped;
pub use entry_data::{Entry, SharedAllocation};
pub use lending::{register_runtime, unregister_runtime};
pub use messages::{describe_entry, label};
pub use transfer::copy;

use crate::device::{Stream, When};
use crate::runtime::LendTo;
pub use origin::{Action, FrontEnd, Origin};

/// Where an operation happens, who asked for it, and the stream that its copies go on.
#[derive(Clone, Copy)]
pub struct Requester {
    pub env: &'static DeviceTable,
    pub origin: Origin,
    pub stream: Option<Stream>,
}

impl Requester {
    pub fn now(env: &'static DeviceTable, origin: Origin) -> Self {
        Self {
            env,
            origin,
            stream: None,
        }
    }

    fn when(&self) -> When {
        match (self.stream, self.origin.front_end) {
            (Some(stream), _) => When::Queued(stream),
            (None, FrontEnd::OpenAcc | FrontEnd::GccOpenMp) => When::AfterDefaultStream,
            (None, _) => When::Now,
        }
    }

    fn lend_to(&self) -> LendTo {
        match self.origin.front_end {
            FrontEnd::Api => LendTo::All,
            _ => LendTo::Uninterposed,
        }
    }
}
