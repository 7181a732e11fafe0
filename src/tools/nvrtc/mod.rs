//! NVRTC: nvcc's flags in its terms, and a compile that gives the same bytes in any folder, at any time.

mod compile;
mod constants;
mod copy;
mod explain;
mod repeatable;
mod translation;

pub use compile::compile;
pub use copy::in_project;
pub use explain::explain;
pub use repeatable::{differ_only_in_registers, names_the_clock};
pub use translation::Translation;
