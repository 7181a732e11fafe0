//! Which commands speak of which source. A log's come before a script's, and those before a README's.

use std::collections::{BTreeMap, BTreeSet};

use super::command::NvccCommand;
use super::logs::Logs;
use super::scripts::{self, Script};
use super::settings::KnownFlag;
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::commands::init::search::vote::most_common;
use crate::commands::shared::sources::Source;
use crate::config::{FileKind, RelPath, Standard};

pub struct Claims<'a> {
    logs: &'a Logs,
    scripts: Vec<Script>,
    /// The scripts' commands, by the stem of a source or of an output.
    by_stem: BTreeMap<String, Vec<NvccCommand>>,
    readme: Vec<NvccCommand>,
}

impl<'a> Claims<'a> {
    pub fn new(
        inventory: &ProjectFiles,
        scripts: Vec<Script>,
        logs: &'a Logs,
        stems: &BTreeSet<&str>,
    ) -> Self {
        let mut by_stem: BTreeMap<String, Vec<NvccCommand>> = BTreeMap::new();
        for (stem, claim) in scripts.iter().flat_map(|script| script.claims(stems)) {
            by_stem.entry(stem.to_owned()).or_default().push(claim);
        }
        let pages = scripts::find_instructions(inventory);
        let readme = pages.iter().flat_map(|page| page.claims(stems)).map(|(_, it)| it).collect();
        Self { logs, scripts, by_stem, readme }
    }

    pub fn scripted(&self) -> impl Iterator<Item = &NvccCommand> {
        self.by_stem.values().flatten()
    }

    /// Those that may compile `source`, to `output` if that is given.
    pub fn of(&self, source: &RelPath, output: Option<&RelPath>) -> Vec<NvccCommand> {
        let mut logged = Vec::from_iter(self.logs.of_source(source).cloned());
        if !logged.is_empty() {
            let place = output.cloned();
            narrow(&mut logged, |it| it.kind.is_some());
            narrow(&mut logged, |it| it.covers(source, output));
            narrow(&mut logged, |it| place.is_some() && it.place_for(source) == place);
            return logged;
        }
        let of = |path: &RelPath| -> Vec<NvccCommand> {
            let claims = self.by_stem.get(path.stem()).into_iter().flatten();
            claims.filter(|claim| claim.covers(source, output)).cloned().collect()
        };
        // A script may go by the output's name, as make does, or by the source's.
        let by_output =
            output.map(of).filter(|claims| claims.iter().any(|claim| claim.is_specific));
        by_output.unwrap_or_else(|| of(source))
    }

    /// If the output does not exist yet, its path was chosen here and tells nothing.
    pub fn for_output(&self, source: &RelPath, path: &RelPath, exists: bool) -> Vec<NvccCommand> {
        let mut claims = self.of(source, exists.then_some(path));
        narrow(&mut claims, |claim| claim.kind == FileKind::of_code(path));
        if claims.is_empty() {
            claims.extend(self.readme.iter().find(|it| it.names(source, path)).cloned());
        }
        claims
    }

    /// Whether one command spells out both paths.
    pub fn name_both(&self, source: &RelPath, output: &RelPath) -> bool {
        let scripted = self.by_stem.get(source.stem()).into_iter().flatten();
        scripted.chain(self.logs.of_source(source)).any(|claim| claim.names(source, output))
    }

    /// The flags that scripts seem to give it. One that has commands for other kernels says nothing of this one.
    pub fn mentioned_for(&self, source: &Source) -> Vec<KnownFlag> {
        let mut flags = Vec::new();
        for script in &self.scripts {
            if self.scripted().all(|claim| claim.script != script.path) {
                flags.extend(script.flags_for(&source.path));
            }
        }
        flags.retain(|flag| flag.macro_name().is_none_or(|name| source.mentions(name)));
        flags
    }

    /// Every flag that any script mentions.
    pub fn switches(&self) -> BTreeSet<KnownFlag> {
        self.scripts.iter().flat_map(Script::switches).collect()
    }

    /// For a source that no command gives one. `is_built` says whether the scripts have run.
    pub fn usual_standard(&self, is_built: bool) -> Standard {
        let mut claims = self.scripted().peekable();
        let is_by_msvc =
            is_built && claims.peek().is_some() && claims.all(|it| it.is_for_windows());
        let all = self.logs.commands().chain(self.scripted());
        let hosts_own = if is_by_msvc { Standard::CPP14 } else { Standard::CPP17 };
        most_common(all.map(|claim| claim.std)).flatten().unwrap_or(hosts_own)
    }
}

/// Keeps those that are so, if there are any.
fn narrow(claims: &mut Vec<NvccCommand>, is_so: impl Fn(&NvccCommand) -> bool) {
    if claims.iter().any(&is_so) {
        claims.retain(is_so);
    }
}
