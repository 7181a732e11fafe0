//! Reading PTX: its bytes, its modules, and their interfaces. No I/O.

mod bytes;
mod change;
pub mod function;
pub mod imports;
mod interface;
pub mod lexer;
mod limits;
pub mod names;
mod outline;
mod refusal;
pub mod scanner;
mod shape;
mod signature;
mod variables;

// Only the commands compare code, and that takes crates which the guard does without.
#[cfg(feature = "cli")]
pub mod diff;

pub use bytes::Unloadable;
pub use change::Change;
pub use interface::{Entry, Interface};
pub use refusal::Refusal;
pub use scanner::{Module, ScanError};
pub use shape::Shape;
pub use signature::Signature;
