//! Reading PTX: its bytes, its modules, and their interfaces. No I/O.

mod bytes;
pub mod function;
pub mod imports;
mod interface;
pub mod lexer;
mod outline;
mod refusal;
pub mod scanner;
mod shape;
mod signature;
mod variables;

// Only the commands compare modules, and that takes crates which the guard does without.
#[cfg(feature = "cli")]
mod change;
#[cfg(feature = "cli")]
pub mod diff;
#[cfg(feature = "build")]
pub mod names;

pub use bytes::Unloadable;
#[cfg(feature = "cli")]
pub use change::Change;
pub use interface::{Entry, Interface};
pub use refusal::Refusal;
pub use scanner::{Module, ScanError};
pub use shape::Shape;
pub use signature::Signature;
