//! What a compile is with either compiler: its proof of what it read, and its findings.

mod compiles;
mod findings;
mod id;
mod portability;

pub use compiles::Compiles;
pub use findings::stale_already;
pub use id::CompilerId;
