//! Brings a store up to date: decides whose each file is, and puts all new files in place or none.

mod destination;
mod freeze;
mod journal;
pub mod ownership;
mod replaced;
pub mod resources;
mod transaction;
mod update;

// Only a project has a contract to guard, and only commands write to one.
#[cfg(feature = "cli")]
pub mod gate;

pub use destination::destination;
pub use journal::{Interrupted, recover};
pub use ownership::Owner;
pub use replaced::keep_copy;
pub use transaction::Transaction;
pub use update::{FileUpdate, Request, Update};
