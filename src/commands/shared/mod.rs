//! What several commands need.

mod destination;
mod ignored;
pub mod planned;
mod refusal;
mod sdks;
mod selection;
mod usage;

pub use destination::destination;
pub use ignored::ignored_by_git;
pub use refusal::{refusal, what_changed};
pub use sdks::{load_project, require_sdks};
pub use selection::Selection;
pub use usage::usage_error;
