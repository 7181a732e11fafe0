//! The outputs that have no file yet: which sources get one, and where it goes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::device::Found;
use super::inventory::ProjectFiles;
use crate::commands::init::hints::command::NvccCommand;
use crate::commands::shared::sources::Source;
use crate::commands::shared::sources::pairing;
use crate::config::{FileKind, RelPath};
use crate::diagnostic::{Error, Result};
use crate::util::text::is_among;

/// The folder of outputs that have no place of their own. For a build it becomes `{out}`.
pub const USUAL_FOLDER: &str = "ptx";

/// An output with its source, whether or not it exists yet.
#[derive(Clone)]
pub struct Planned {
    pub path: RelPath,
    pub source: RelPath,
    /// The command that asks for it.
    pub command: Option<NvccCommand>,
}

/// For a project with no device code of its own yet. A program is taken only for want of other kernels.
pub fn starters<'a>(
    sources: &[&'a Source],
    is_scripted: impl Fn(&Source) -> bool,
) -> Vec<&'a Source> {
    let has_plain = sources.iter().any(|it| it.seems_to_have_kernels() && !it.is_program);
    let is_wanted = |it: &&Source| !it.is_program || is_scripted(it) || !has_plain;
    sources.iter().copied().filter(is_wanted).collect()
}

/// One for each place that `commands` write to; or else one of the first one's kind.
pub fn of_source(source: &RelPath, commands: &[NvccCommand], build_time: bool) -> Vec<Planned> {
    let kind_of = |command: &NvccCommand| match command.kind {
        Some(FileKind::OptixIr) if !build_time => FileKind::Ptx,
        kind => kind.unwrap_or(FileKind::Ptx),
    };
    let planned = |folder: RelPath, stem: &str, command: Option<&NvccCommand>| {
        let ending = command.map_or(FileKind::Ptx, kind_of).ending().unwrap_or_default();
        let path = folder.join(&format!("{stem}.{ending}"));
        Planned { path, source: source.clone(), command: command.cloned() }
    };
    // As in a build, the last command for a file counts.
    let mut placed = BTreeMap::new();
    for command in commands.iter().filter(|command| command.kind == Some(kind_of(command))) {
        if let Some(place) = command.place_for(source) {
            let stem = place.stem().trim_end_matches(".ptx");
            let output = planned(place.parent(), stem, Some(command));
            placed.insert(output.path.clone(), output);
        }
    }
    if !placed.is_empty() {
        return placed.into_values().collect();
    }
    let command = commands.iter().min_by_key(|command| kind_of(command) != FileKind::Ptx);
    let nowhere = RelPath::root().join(&format!("../{}", source.parent()));
    vec![Planned { command: None, ..planned(nowhere, source.stem(), command) }]
}

/// Drops the one of `outputs` that `committed` is, if any. A build often copies its file to where that is committed.
pub fn drop_maker_of(committed: &Found, outputs: &mut Vec<Planned>, inventory: &ProjectFiles) {
    let (path, target) = (&committed.path, committed.committed().map(|it| it.interface.target));
    let likeness = |output: &Planned| {
        let has_name = output.path.file_name() == path.file_name();
        let mut targets = output.command.iter().flat_map(|command| command.targets.all());
        let could_be = FileKind::of_code(&output.path) == FileKind::of_code(path)
            && (has_name || !is_lasting(inventory, &output.path));
        could_be.then(|| (output.path == *path, targets.any(|it| Some(it) == target), has_name))
    };
    let ranked = outputs
        .iter()
        .enumerate()
        .filter_map(|(at, output)| Some((likeness(output)?, Reverse(at))));
    if let Some((_, Reverse(at))) = ranked.max() {
        outputs.remove(at);
    }
}

/// Whether a program could load the file at `path`, whatever the build's folder and configuration.
pub fn is_lasting(inventory: &ProjectFiles, path: &RelPath) -> bool {
    let is_configuration = |name| is_among(name, "Debug Release RelWithDebInfo MinSizeRel");
    !path.leaves_root()
        && !path.as_str().split('/').any(is_configuration)
        && !inventory.is_a_builds(&path.parent())
}

/// Moves `outputs` into `folder`, with as many of their own folders as keep them apart.
pub fn gather(mut outputs: Vec<&mut Planned>, folder: &RelPath, taken: &[Planned]) {
    // A build may pass several sources through one file.
    let mut uses: BTreeMap<RelPath, usize> = BTreeMap::new();
    outputs.iter().for_each(|output| *uses.entry(output.path.clone()).or_default() += 1);
    for output in outputs.iter_mut().filter(|output| uses[&output.path] > 1) {
        let name = format!("{}{}", output.source.stem(), output.path.ending());
        output.path = output.source.parent().join(&name);
    }
    let end = |output: &Planned, depth: usize| {
        // A tree that mirrors the sources' needs no table of its own in kernels.toml.
        let depth = if depth > 1 && output.command.is_none() { usize::MAX } else { depth };
        let parts = output.path.as_str().rsplit('/').take(depth).take_while(|it| *it != "..");
        parts.fold(String::new(), |end, part| format!("{part}/{end}"))
    };
    let deepest = outputs.iter().map(|it| it.path.as_str().split('/').count()).max().unwrap_or(1);
    let keeps_apart = |depth: &usize| {
        let paths = outputs.iter().map(|it| folder.join(&end(it, *depth)));
        let paths = paths.chain(taken.iter().map(|it| it.path.clone()));
        BTreeSet::from_iter(paths.map(|it| it.as_str().to_lowercase())).len()
            == outputs.len() + taken.len()
    };
    let depth = (1..deepest).find(keeps_apart).unwrap_or(deepest);
    for output in &mut outputs {
        output.path = folder.join(&end(output, depth));
    }
}

/// `path`, or a numbered one if something is there.
pub fn unused(inventory: &ProjectFiles, path: RelPath) -> RelPath {
    let numbered = (2..).map(|number| {
        path.parent().join(&path.file_name().replacen('.', &format!("{number}."), 1))
    });
    let mut all = std::iter::once(path.clone()).chain(numbered);
    all.find(|path| path.under(inventory.root).symlink_metadata().is_err()).unwrap_or(path.clone())
}

/// A file that lies outside the scope must neither be overwritten, nor get a twin with guessed flags.
pub fn refuse_to_duplicate(inventory: &ProjectFiles, outputs: &[Planned]) -> Result<()> {
    let is_unnamed = |path: &&RelPath| {
        FileKind::of_code(path).is_some()
            && !inventory.scope.holds(path)
            && !inventory.scope.excludes(path)
    };
    let unnamed: Vec<&RelPath> = inventory.files.iter().filter(is_unnamed).collect();
    for Planned { path: output, source, .. } in outputs {
        let namesake = || unnamed.iter().copied().find(|path| pairing::is_namesake(path, source));
        let in_the_way = Some(output)
            .filter(|output| inventory.files.contains(output) && !inventory.scope.holds(output));
        if let Some(file) = in_the_way.or_else(namesake) {
            let problem =
                format!("{source} seems to make {file}, which init was told to pass over");
            let help = "give init both the source and its PTX, or leave out both";
            return Err(Error::usage(problem, help));
        }
    }
    Ok(())
}
