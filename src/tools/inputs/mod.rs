//! Which files a compile read and looked for, and whose each is.

pub mod headers;
pub mod includes;
pub mod origins;
pub mod source_file;
mod spelling;
