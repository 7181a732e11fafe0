//! Policy and freshness, judged from the files alone. It starts no program; `rebuild` uses it too.

mod file;
mod findings;
mod gpus;
mod host;
mod images;
mod lookalikes;
mod lookups;
pub mod machine_code;
pub mod policy;
mod snapshot;
pub mod staleness;
mod status;
mod strays;
mod survey;
mod watched;

pub use file::{FoundFile, PtxFile};
pub use findings::held_up;
pub use host::HostView;
pub use lookalikes::Library;
pub use snapshot::Snapshot;
pub use status::Status;
pub use strays::Departed;
pub use survey::{Survey, mixed_builds};
pub use watched::{CAN_WATCH_LISTINGS, Watched, inputs};

#[cfg(all(test, feature = "build"))]
mod tests;
