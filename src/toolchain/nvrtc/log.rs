//! Parts NVRTC's log into its messages, and the headers that `-Xcudafe=-H` makes it name. No I/O.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::system::process::Finished;

pub const LIST_HEADERS: &str = "-Xcudafe=-H";
const LAST_WORDS: &str = "Compilation terminated.";
/// They are built in, and no files.
const OWN_HEADERS: [&str; 2] = ["__nv_nvrtc_builtin_header.h", "__nv_name_map"];

/// Leaves only the messages in `run`.
pub fn take_headers(run: &mut Finished) -> BTreeSet<PathBuf> {
    let (mut headers, mut messages, mut is_in_message) = (BTreeSet::new(), String::new(), false);
    for line in run.text().lines() {
        // A message goes on, with the lines that it quotes, up to an empty line.
        is_in_message = !line.is_empty() && (is_in_message || starts_a_message(line));
        if line == LAST_WORDS {
            continue;
        } else if is_in_message {
            messages.extend([line, "\n"]);
        } else if !line.is_empty() && !OWN_HEADERS.contains(&line.trim_start()) {
            headers.insert(line.trim_start().into());
        }
    }
    (run.stdout, run.stderr) = (Vec::new(), messages.into());
    headers
}

fn starts_a_message(line: &str) -> bool {
    line.contains(": ") || line.contains(" detected in the compilation of ")
}

/// The header that a compile could not find, as its `#include` names it.
pub fn missing_header(messages: &str) -> Option<&str> {
    let (_, rest) = messages.split_once(" open source file \"")?;
    rest.split('"').next()
}
