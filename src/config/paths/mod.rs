//! Paths that are spelled the same on every machine, and where they lead on this one.

mod glob;
mod input_path;
mod kind;
mod rel_path;
pub mod root;
mod roots;
mod template;

pub use glob::Glob;
pub use input_path::InputPath;
pub use kind::FileKind;
pub use rel_path::{OUT, RelPath, UNKEPT, is_absolute};
pub use roots::Roots;
pub use template::Template;
