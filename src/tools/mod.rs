//! The report, the trace and the checks. Each listens to `mapping`, and changes no table.

pub mod check;
pub mod findings;
pub mod no_transfers;
pub mod output;
pub mod replay;
pub mod report;
#[cfg(target_arch = "x86_64")]
mod strict;
pub mod trace;

use copresent_setup::{Check, Settings, printable, say};

use crate::mapping::tool::Tool;

/// A run that was to be checked must not pass unchecked, so a refusal ends it.
pub fn strict_check(settings: &Settings) -> Option<Box<dyn Tool>> {
    (settings.check == Check::Strict).then(|| {
        #[cfg(target_arch = "x86_64")]
        let tool = strict::tool(settings);
        #[cfg(not(target_arch = "x86_64"))]
        let tool = Err(String::from("it follows x86-64 code only"));
        tool.unwrap_or_else(|cause| {
            say(format_args!(
                "error: --check=strict cannot run: {}",
                printable(&cause)
            ));
            std::process::exit(1)
        })
    })
}
