//! Runs actions, or takes their results from the cache. It writes nothing in a store.

mod cache;
mod executor;
pub mod frozen;
mod jobserver;
mod made;
mod order;
mod outcome;
mod queue;
mod sdks;
mod spool;
mod toolkits;

pub use cache::Cache;
pub use executor::{CacheUse, Executor};
pub use jobserver::join_jobserver;
pub use made::Made;
pub use order::{MakeOptions, Order};
pub use outcome::{Goal, Outcomes, Provenance};
pub use queue::Job;
pub use sdks::require_sdks;
pub use spool::Spooled;
pub use toolkits::{ToolkitOptions, Toolkits};
