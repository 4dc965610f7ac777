//! The tests of `copresent-abi`, as one program. See `../README.md`.

mod fortran;
mod gcc;
mod growth;
mod images;
mod llvm;
mod printed;
#[path = "../properties/mod.rs"]
mod properties;
mod record;
mod recorded;
mod seeded;
mod versions;
