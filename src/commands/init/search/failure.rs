//! Reads the message of a failed compile.

use crate::cuda::Library;
use crate::diagnostic::Finding;
use crate::toolchain::nvrtc;

/// The header that a failed compile did not find, in the words of gcc, clang, MSVC or NVRTC.
pub fn missing_header(failure: &Finding) -> Option<&str> {
    failure.details.iter().find_map(|line| {
        if let Some(header) = nvrtc::log::missing_header(line) {
            return Some(header);
        }
        let (before, _) =
            line.split_once(": No such file").or_else(|| line.split_once(" file not found"))?;
        Some(before.rsplit(": ").next()?.trim_matches('\''))
    })
}

pub fn missing_library(failure: &Finding) -> Option<Library> {
    missing_header(failure).and_then(Library::of_header)
}
