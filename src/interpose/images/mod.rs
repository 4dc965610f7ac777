//! Device images, from whose tables we learn the declared globals, and the libraries they are in.

mod gcc;
mod gcc_kernels;
mod libraries;
mod llvm;
mod reach;
mod registration;

pub use gcc::{check_gcc_requirement, gcc_keeps_own_table, warn_if_gcc_keeps_own_table};
pub use gcc_kernels::gcc_kernel_code;
pub use libraries::notice_new_libraries;
pub use llvm::{llvm_kernel, llvm_shares_memory};
pub use registration::enter_llvm;
