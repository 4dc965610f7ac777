//! GCC's entry points, for OpenACC and for OpenMP.

mod arrays;
mod data;
mod descriptors;
mod direct;
mod geometry;
mod kernel;
pub mod list;
pub mod openacc;
mod openmp;
pub mod tasks;
