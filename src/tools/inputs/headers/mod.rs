//! What a compile read, and where it looked.

mod entered;
mod search;
mod watch;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::includes;
use super::origins::{Origin, Origins};
use super::source_file::SourceFile;
use crate::check::{Snapshot, staleness};
use crate::config::{InputPath, KERNELS_FILE, RelPath};
use crate::diagnostic::Result;
use crate::graph::Output;
use crate::lock::{Inputs, Seen};
use crate::toolchain::layout;
use entered::{Entered, EnteredFile, FileId};
use search::Search;

pub use watch::Watch;

pub struct Reading {
    pub inputs: Inputs,
    /// The source and the project's headers.
    pub files: BTreeMap<InputPath, Rc<SourceFile>>,
    pub foreign: Vec<PathBuf>,
    /// Each path that only a system that ignores letter case, or takes `\`, finds; as a sentence.
    pub misspelt: BTreeSet<String>,
    /// Each `__has_include` whose name is not known, with its file.
    pub unknown: BTreeSet<String>,
}

/// Why there is no record to make of a compile.
pub enum Doubt {
    NoMarkers,
    NotUtf8(PathBuf),
    Changed(String),
    /// These were not watched. They are as they were, or nothing shows it.
    Unforeseen(Vec<InputPath>),
}

/// `entered` are the headers that the compiler says it read.
pub fn read(
    output: &Output,
    origins: &Origins,
    watch: &Watch,
    entered: BTreeSet<PathBuf>,
) -> Result<Result<Reading, Doubt>> {
    let Some(entered) = Entered::new(entered, origins)? else { return Ok(Err(Doubt::NoMarkers)) };
    let mut search = Search::new(output, origins, Some(&entered));
    let mut foreign = account_for(&entered, origins, &mut search);
    let Search { files, mut seen, mut misspelt, unknown, tested_outside, .. } = search;
    foreign.extend(tested_outside);

    let source = InputPath::from(&output.source);
    let Some(source_file) = files.get(&source) else {
        return Ok(Err(Doubt::Changed(source.to_string())));
    };
    let source_on_disk = origins.on_disk(&output.source);
    if source_on_disk != output.source {
        misspelt
            .insert(format!("{KERNELS_FILE} names {source}, which is {source_on_disk} on disk"));
    }
    let own = [source.as_str(), source_on_disk.as_str()];
    let headers = files.iter().filter(|(path, _)| !own.contains(&path.as_str()));
    seen.extend(headers.map(|(path, file)| Seen::Header(path.clone(), file.hash)));
    let mut inputs =
        Inputs { source: source_file.hash, seen, has_foreign_headers: !foreign.is_empty() };
    let unread = staleness::shadows(output, &inputs, &Snapshot::new(origins.roots))?;
    inputs.seen.extend(unread.into_iter().map(Seen::Lookalike));

    // Asked after all the reading, so that an edit in between is not missed.
    if let Some(path) = watch.first_change()? {
        return Ok(Err(Doubt::Changed(path.to_string())));
    }
    // cl writes a `#line` of the source as it writes its own markers.
    let may_be_made_up =
        cfg!(windows) || files.values().any(|file| includes::has_line_markers(&file.directives));
    for path in &entered.missing {
        let name = path.to_string_lossy();
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Ok(Err(Doubt::NotUtf8(path.clone())));
        }
        let in_project = RelPath::between(origins.root, &origins.root.join(path));
        if !may_be_made_up || in_project.is_some_and(|path| watch.has_tried(&(&path).into())) {
            return Ok(Err(Doubt::Changed(name.into_owned())));
        }
    }
    let unforeseen = watch.unforeseen(&source, &inputs);
    if !unforeseen.is_empty() {
        return Ok(Err(Doubt::Unforeseen(unforeseen)));
    }
    Ok(Ok(Reading { inputs, files, foreign, misspelt, unknown }))
}

/// Gives `search` each entered file that is the project's, and returns the foreign ones.
fn account_for(entered: &Entered, origins: &Origins, search: &mut Search) -> Vec<PathBuf> {
    let is_provided = |file: &&EnteredFile| matches!(file.origin, Origin::Provided(_));
    let (provided, others): (Vec<_>, Vec<_>) = entered.files.iter().partition(is_provided);
    for file in others.iter().filter(|file| file.spelled.is_relative()) {
        search.add_opened(&file.spelled.to_string_lossy());
    }
    let folders = search.folders.clone();
    if !folders.is_empty() {
        search.seen.insert(Seen::Searched(InputPath::root().join(staleness::RUNTIME_HEADER)));
        for file in provided.iter().filter(|file| file.origin.is_toolkits()) {
            search.follow_toolkit_header(&file.spelled);
        }
    }
    search.run();

    // cl makes every path absolute, and gcc that of a system header. Names have led to most of them.
    let ids = |search: &Search| -> HashSet<FileId> {
        search.files.keys().filter_map(|path| FileId::of(&origins.roots.locate(path))).collect()
    };
    let named = ids(search);
    let real_folders: Vec<PathBuf> =
        folders.iter().map(|folder| layout::resolve(&origins.roots.locate(folder))).collect();
    for file in others.iter().filter(|file| !named.contains(&file.id)) {
        let real = layout::resolve(&origins.root.join(&file.spelled));
        let mut places = folders.iter().zip(&real_folders);
        let in_a_folder =
            places.find_map(|(folder, place)| Some((folder, layout::below(&real, place)?)));
        match (&file.origin, in_a_folder) {
            (Origin::Sdk(path), _) => search.add(path.clone()),
            (Origin::Project(path), _) if !path.leaves_root() => search.add(path.into()),
            (_, Some((folder, rest))) => search.add_opened(&format!("{folder}/{}", rest.display())),
            _ => {}
        }
    }
    search.run();
    search.explain_the_unnamed();
    search.run();

    let own = ids(search);
    let foreign = others.iter().filter(|file| !own.contains(&file.id));
    let foreign: BTreeSet<_> =
        foreign.map(|file| layout::resolve(&origins.root.join(&file.spelled))).collect();
    foreign.into_iter().collect()
}
