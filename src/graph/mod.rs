//! What the configuration asks for: artifacts, the actions that make them, and the stores that hold them.

#[cfg(feature = "build")]
mod action;
mod artifact;
mod binary;
mod build_time;
mod output;
mod plan;
mod project;
#[cfg(feature = "build")]
mod selection;
mod shipped;
mod store;

#[cfg(feature = "build")]
pub use action::{Action, guess_ptx_size};
pub use artifact::Artifact;
pub use binary::Binary;
pub use build_time::{BuildTime, Host, Wishes};
pub use output::{FrozenOutput, Output, TypesWanted};
pub use project::Project;
#[cfg(feature = "build")]
pub use selection::Selection;
pub use shipped::ShippedNames;
pub use store::Store;

#[cfg(all(test, feature = "build"))]
pub mod tests;
