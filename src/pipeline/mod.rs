//! From a plan to files: find what is stale, make it, compare it with the lock, and commit it.
//!
//! `rebuild` and `build` are two ways into it. `verify` and `upgrade` use its stages.

pub mod build;
mod commit;
mod destination;
mod frozen;
mod gate;
mod ignored;
mod journal;
pub mod make;
mod options;
mod pending;
pub mod rebuild;
mod refusal;
pub mod resources;
mod sdks;
mod selection;
mod spool;
mod summary;
mod usage;

pub use destination::destination;
pub use ignored::ignored_by_git;
pub use options::{Accept, RebuildOptions};
pub use pending::Pending;
pub use refusal::{refusal, what_changed};
pub use sdks::{load_project, require_sdks};
pub use selection::Selection;
pub use summary::{RebuildReport, Summary};
pub use usage::usage_error;
