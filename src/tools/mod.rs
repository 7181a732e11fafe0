//! The programs that carry out actions, a folder for each. Nothing here knows of the cache or of a store.

mod compiler_id;
pub mod dwarf;
mod fatbinary;
mod flags;
pub mod nvcc;
mod product;
pub mod ptxas;
mod run;
mod set;

pub use compiler_id::CompilerId;
pub use product::{Attempt, Input, Notes, Product, Stop};
pub use set::Tools;
