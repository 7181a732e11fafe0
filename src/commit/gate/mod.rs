//! Nothing in the project changes silently: what could break its host, or lose a file, needs accepting.

mod accept;
mod binaries;
mod contract;
pub mod portability;
mod refusal;
mod review;
mod surroundings;

pub use accept::Accept;
pub use contract::changes;
pub use refusal::{refusal, what_changed};
pub use review::review;
pub use surroundings::Surroundings;
