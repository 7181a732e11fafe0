//! Policy and freshness, judged from the files alone. It starts no program; `rebuild` uses it too.

pub mod binary;
mod file;
pub mod freshness;
mod frozen;
mod host;
mod leftover;
mod lookalikes;
pub mod policy;
mod snapshot;
pub mod status;
mod survey;
mod watched;

pub use file::PtxFile;
pub use frozen::FrozenStatus;
pub use host::HostView;
pub use leftover::Leftover;
pub use lookalikes::Library;
pub use snapshot::Snapshot;
pub use survey::Survey;
pub use watched::watched;
