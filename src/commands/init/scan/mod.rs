//! What the project holds: its sources, its device code, and which made which. It starts no compiler.

pub mod builds;
pub mod device;
pub mod discovery;
pub mod foreign;
pub mod host;
pub mod inventory;
pub mod misses;
pub mod new_outputs;
pub mod on_disk;
pub mod scope;
pub mod skipped;
