//! Runs constructs and calls, in order with the tasks and queues that came before them.

pub mod queue;
pub mod region;
pub mod tasks;
