//! Device images, from whose tables we learn the declared globals, and the libraries they are in.

mod gcc;
mod libraries;
mod llvm;
mod reach;
mod registration;

pub use libraries::notice_new_libraries;
pub use llvm::{llvm_kernel, llvm_shares_memory};
pub use registration::enter_llvm;
