//! Device code in files of any kind: reading it, judging where it runs, and loading it.
//!
//! `read` finds a file's translation units, `fit` judges each by the tables, `verdict` sums them up,
//! and `load` asks the real driver.

pub mod alternatives;
mod compat;
mod contents;
pub mod fit;
pub mod image;
pub mod load;
mod mangled;
mod overview;
pub mod read;
pub mod span;
pub mod unit;
pub mod unreadable;
pub mod verdict;

pub use compat::OldestDriver;
pub use overview::Overview;
