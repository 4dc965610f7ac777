//! The symbols by which the runtimes are known. A file's name proves nothing: LLVM ships its libomp
//! as `libgomp.so.1` too.

use std::ffi::CStr;

/// A symbol that one runtime defines, and no other.
#[derive(Clone, Copy, Debug)]
pub struct Marker(pub &'static CStr);

/// libomp has GCC's OpenMP entry points, but none for OpenACC.
pub const LIBGOMP: Marker = Marker(c"GOACC_parallel_keyed");
pub const LIBOMPTARGET: Marker = Marker(c"__tgt_register_lib");
/// ifx calls this before each construct, and only Intel's libomptarget has it.
pub const INTEL_LIBOMPTARGET: Marker = Marker(c"__tgt_push_code_location");
pub const LIBOMP: Marker = Marker(c"__kmpc_fork_call");

impl Marker {
    pub fn name(self) -> &'static str {
        self.0.to_str().expect("a marker is ASCII")
    }
}
