//! The operations that directives and calls alike come down to. Each is all or nothing.

pub mod allocation;
mod associate;
mod attach;
mod contents;
mod copy;
pub mod current;
mod detach;
mod device_table;
mod enter;
mod entering;
mod entry_data;
mod exit;
mod footprint;
mod front_end;
pub mod globals;
pub mod handles;
pub mod learning;
mod lending;
mod lone;
mod messages;
mod ordering;
mod origin;
mod overrun;
pub mod pinned;
mod reach;
mod removal;
mod share;
mod shortcuts;
#[cfg(test)]
mod tests;
pub mod tool;
mod transfer;
mod turn;

pub use contents::Contents;
pub use copresent_abi::{
    Absent, Clause, Flags, MapList, PointerClause, PointerFlags, Role, SourceName,
};
pub use copy::Place;
pub use device_table::{
    DeviceTable, device_table, device_tables, lookup, lookup_hot, opened_tables,
};
pub use enter::Mapped;
pub use entry_data::{Entry, SharedAllocation};
pub use front_end::FrontEnd;
pub use lending::{dismiss_everywhere, register_runtime, unregister_runtime};
pub use messages::{describe_entry, label};
pub use origin::{Action, Origin, Requester};
pub use removal::Removal;
pub use turn::Turn;
