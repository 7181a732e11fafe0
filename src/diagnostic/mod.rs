//! What ptxbuild has to say when something is wrong: findings, errors, their codes and plain text.

mod causes;
mod code;
mod error;
mod finding;
pub mod group;
pub mod plain;

pub use code::Code;
#[cfg(feature = "build")]
pub use error::usage_error;
pub use error::{Error, IoContext, Result};
pub use finding::{Finding, Severity};
