//! What the project holds: its sources, its PTX, and which made which. It starts no compiler.

pub mod discovery;
pub mod host;
pub mod inventory;
pub mod optix;
pub mod pairing;
pub mod scope;
pub mod skipped;
pub mod sources;
