//! What a log says that kernels.toml will not.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::RelPath;
use crate::diagnostic::{Code, Finding};
use crate::util::text;

const MOST_NAMES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    Source,
    Variable,
    Flag,
    Folder,
    Arch,
    Pair,
    WorkingFolder,
}

/// For each, its first line and the words that it is about.
#[derive(Default)]
pub struct Doubts(BTreeMap<Doubt, (usize, BTreeSet<String>)>);

impl Doubts {
    pub fn add(&mut self, doubt: Doubt, line: usize, word: String) {
        self.0.entry(doubt).or_insert((line, BTreeSet::new())).1.insert(word);
    }

    pub fn warnings(&self, log: &RelPath) -> impl Iterator<Item = Finding> {
        self.0.iter().map(move |(doubt, (line, words))| {
            let (problem, help) = doubt.words();
            let finding = Finding::about(Code::Skipped, log, problem).on_line(*line);
            finding.detail(text::join_some(words.iter(), MOST_NAMES)).help(help)
        })
    }
}

impl Doubt {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Source => (
                "compiles sources that are not among this project's, or could be one of several",
                "run init in a folder above them, and have the log show folders, as `make -w` does",
            ),
            Self::Variable => (
                "has commands that still hold a shell's variable, which are passed over",
                "log what the shell runs, as with `make -swB SHELL='sh -x' > nvcc.log 2>&1`",
            ),
            Self::Flag => (
                "has options that init does not pass on",
                "if one shapes device code, give it with --flag",
            ),
            Self::Folder => (
                "names header folders that are not on this machine",
                "if a kernel takes headers from one, name its place here with -I",
            ),
            Self::Arch => (
                "leaves the architecture of some sources to its machine or toolkit",
                "if the one that init chose will not do, name another with --arch",
            ),
            Self::Pair => (
                "makes machine code from other PTX than the nearest, which is what ptxbuild takes",
                "check that the source suits that `__CUDA_ARCH__`",
            ),
            Self::WorkingFolder => (
                "does not show in which folder some commands ran, so init chose these sources",
                r#"if that is wrong, trace with `PS4='+ cd "$PWD"; '` in the script, or `make -w`"#,
            ),
        }
    }
}
