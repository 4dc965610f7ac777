//! Intel's ifx.

pub const DRIVERS: &[&str] = &["ifx"];

/// Links `lib{library}.so`, with its offload image.
pub fn link_library(objects: &str, library: &str) -> String {
    format!("ifx -fiopenmp -fopenmp-targets=spir64 -shared {objects} -o lib{library}.so")
}
