//! A source or header of the project.

use std::io;
use std::path::Path;

use super::includes;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;
use crate::util::text;

pub struct SourceFile {
    pub text: String,
    /// Its preprocessor lines.
    pub directives: String,
    pub hash: Hash,
}

impl SourceFile {
    pub fn read(path: &Path) -> io::Result<Self> {
        let bytes = files::read(path, Limit::SOURCE)?;
        let text = String::from_utf8_lossy(&text::without_encoding(&bytes)).into_owned();
        Ok(Self { directives: includes::directive_lines(&text), text, hash: Hash::of_text(&bytes) })
    }
}
