//! The programs that carry out actions, a folder for each. Nothing here knows of the cache or of a store.

mod compiler;
pub mod dwarf;
pub mod fatbinary;
mod flags;
mod inputs;
mod nvcc;
pub mod nvlink;
mod nvrtc;
mod options;
mod product;
pub mod ptxas;
mod run;
mod set;

pub use compiler::CompilerId;
pub use inputs::includes;
pub use product::{Attempt, Input, Notes, Product, Stop};
pub use set::Tools;
