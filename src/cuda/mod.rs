//! Architectures, versions, drivers, and the rules of what runs where. No I/O.

mod arch;
#[cfg(feature = "build")]
pub mod block;
pub mod compat;
mod compiler;
mod driver;
mod gpu;
mod library;
mod models;
mod pin;
mod range;
mod releases;
mod targets;
mod version;

pub use arch::{Arch, Suffix};
pub use compiler::Compiler;
pub use driver::Driver;
pub use gpu::Gpu;
pub use library::Library;
pub use pin::Pin;
pub use range::Range;
pub use version::{Isa, NvccVersion, Release};
