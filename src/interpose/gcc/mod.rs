//! GCC's entry points, for OpenACC and for OpenMP.

mod arrays;
mod data;
mod kernel;
pub mod list;
pub mod openacc;
mod openmp;
mod tasks;
