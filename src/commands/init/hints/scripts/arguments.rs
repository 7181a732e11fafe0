//! Reads the words of an nvcc command.

use super::syntax;
use crate::commands::init::hints::settings::KnownFlag;
use crate::config::{RelPath, Standard};
use crate::cuda::Arch;

/// What a command's words, or a whole script's, ask of nvcc.
#[derive(Default)]
pub struct Arguments {
    pub switches: Vec<KnownFlag>,
    pub std: Option<Standard>,
    pub arch: Option<Arch>,
    pub folders: Vec<RelPath>,
    pub source: Option<RelPath>,
    pub output: Option<RelPath>,
    pub unresolved: usize,
    pub has_source: bool,
}

/// The end of a path, from after its last variable.
fn known_end(path: &str) -> Option<RelPath> {
    let parts =
        path.rsplit(['/', '\\']).take_while(|part| !syntax::is_unresolved(part) && *part != "..");
    let end =
        parts.fold(RelPath::root(), |end, part| RelPath::root().join(part).join(end.as_str()));
    (end != RelPath::root()).then_some(end)
}

impl Arguments {
    pub fn read(words: &[String]) -> Self {
        let mut found = Self::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let (option, value) =
                word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || value.or_else(|| words.next()).unwrap_or_default();
            match option.strip_prefix('-').map(|option| option.trim_start_matches('-')) {
                Some("std") => found.std = value().parse().ok(),
                Some("arch" | "gpu-architecture") => found.arch = value().parse().ok(),
                Some("o" | "output-file") => found.output = known_end(value()),
                Some("I" | "include-path" | "isystem") => found.folders.extend(known_end(value())),
                Some("ccbin" | "gencode" | "odir" | "Xcompiler" | "Xptxas") => drop(value()),
                Some(_) if word.starts_with("-I") => found.folders.extend(known_end(&word[2..])),
                Some(_) => match KnownFlag::parse(word, || words.next()) {
                    Some(switch) => found.switches.push(switch),
                    None => found.unresolved += 2 * usize::from(syntax::is_unresolved(word)),
                },
                None if word.ends_with(".cu") => {
                    (found.source, found.has_source) = (known_end(word), true)
                }
                None => found.unresolved += usize::from(syntax::is_unresolved(word)),
            }
        }
        found
    }
}
