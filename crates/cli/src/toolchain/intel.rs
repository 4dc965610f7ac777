//! Intel's ifx.

pub const DRIVERS: &[&str] = &["ifx"];
/// ifx calls this before each construct, and only Intel's libomptarget has it.
pub const MARKER: &str = "__tgt_push_code_location";

/// Links `lib{library}.so`, with its offload image.
pub fn link_library(objects: &str, library: &str) -> String {
    format!("ifx -fiopenmp -fopenmp-targets=spir64 -shared {objects} -o lib{library}.so")
}
