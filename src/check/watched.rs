//! What Cargo must watch, to know when to ask again. Other build systems ask every time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{Glob, InputPath, KERNELS_FILE, LOCK_FILE, RelPath, TOOLCHAINS_FILE};
use crate::diagnostic::Result;
use crate::graph::{Artifact, Output, Project};
use crate::host::lookups;
use crate::lock::{Record, Seen};
use crate::util::files;

/// Whether Cargo can be made to watch a folder without what lies below it.
pub const CAN_WATCH_LISTINGS: bool = cfg!(target_os = "linux");

#[derive(Debug, Default)]
pub struct Watched {
    /// Files, and folders with all that lies below them.
    pub paths: BTreeSet<PathBuf>,
    /// Folders in which only an entry that comes or goes counts.
    pub listings: BTreeSet<PathBuf>,
    pub variables: BTreeSet<String>,
}

/// Every file that the check reads. `records` name the headers.
pub fn inputs(project: &Project, records: &[&Record]) -> Result<BTreeSet<PathBuf>> {
    let Project { root, roots, .. } = project;
    let mut files = BTreeSet::from([KERNELS_FILE, TOOLCHAINS_FILE].map(|name| root.join(name)));
    // A file that is absent counts as changed on every run, and with nothing committed there is no lock.
    if project.paths().any(|path| path.in_out().is_none()) {
        files.insert(root.join(LOCK_FILE));
    }
    let others = files_beyond_configuration(project, records)?;
    files.extend(others.iter().filter(|path| roots.reaches(path)).map(|path| roots.locate(path)));
    Ok(files)
}

fn files_beyond_configuration(
    project: &Project,
    records: &[&Record],
) -> Result<BTreeSet<InputPath>> {
    let committed = project.paths().filter(|path| path.in_out().is_none());
    let sources = project.artifacts().iter().filter_map(Artifact::source);
    let of_hosts = lookups::files(&project.root, &project.hosts)?;
    let headers = seen(records).filter(|it| matches!(it, Seen::Header(..) | Seen::Present(_)));
    let own = committed.chain(sources).chain(&of_hosts).map(InputPath::from);
    let mut files: BTreeSet<_> = own.chain(headers.map(|it| it.path().clone())).collect();
    let frozen = records.iter().filter_map(|record| record.frozen());
    files.extend(frozen.flat_map(|frozen| frozen.headers.keys()).cloned());
    files.extend(frozen_inputs(project).flat_map(|(_, files)| files).cloned());
    Ok(files)
}

fn frozen_inputs(project: &Project) -> impl Iterator<Item = &(Glob, Vec<InputPath>)> {
    project.artifacts().iter().flat_map(|artifact| match artifact {
        Artifact::Frozen(output) => &output.inputs[..],
        _ => &[],
    })
}

fn seen<'a>(records: &[&'a Record]) -> impl Iterator<Item = &'a Seen> {
    records.iter().filter_map(|record| record.compilation()).flat_map(|it| &it.inputs.seen)
}

/// The folders in which a new header or output would count. Some may not exist.
fn folders(project: &Project, records: &[&Record]) -> Result<BTreeSet<InputPath>> {
    let files = files_beyond_configuration(project, records)?;
    let mut folders: BTreeSet<InputPath> = files.iter().filter_map(InputPath::parent).collect();
    let mut below_searched = BTreeSet::from([InputPath::root()]);
    for seen in seen(records) {
        match seen {
            Seen::Absent(path) => folders.extend(path.parent()),
            Seen::Searched(name) => below_searched.extend(name.parent()),
            _ => {}
        }
    }
    for searched in BTreeSet::from_iter(project.outputs().flat_map(Output::search_folders)) {
        folders.extend(below_searched.iter().map(|name| searched.join(name.as_str())));
    }
    Ok(folders)
}

impl Watched {
    /// Adds its [`inputs`], and the folders in which a new file would change the check's result.
    ///
    /// `out` is where the build writes, and is canonical.
    pub fn add_project(
        &mut self,
        project: &Project,
        records: &[&Record],
        out: Option<&Path>,
    ) -> Result<()> {
        let Project { root, roots, .. } = project;
        // Something below such a folder changes with every build or commit, or has nothing to do with kernels.
        let is_busy = |folder: &Path| {
            let real = dunce::canonicalize(folder).unwrap_or_default();
            out.is_some_and(|out| out.starts_with(&real))
                || (root.starts_with(&real) && (CAN_WATCH_LISTINGS || real.join(".git").exists()))
        };
        for folder in folders(project, records)?.iter().filter(|folder| roots.reaches(folder)) {
            self.add_folder(&roots.locate(folder), is_busy);
        }
        for pattern in &project.source_patterns {
            self.add_pattern(root, pattern, &project.exclude, is_busy)?;
        }
        for (pattern, _) in frozen_inputs(project) {
            self.add_pattern(root, pattern, &[], is_busy)?;
        }
        for host in &project.hosts {
            for pattern in &host.files {
                self.add_pattern(root, &pattern.value, &host.exclude, is_busy)?;
            }
        }
        self.listings.retain(|folder| !folder.ancestors().any(|above| self.paths.contains(above)));
        self.paths.extend(inputs(project, records)?);
        // The build script writes there after Cargo has taken the time, so those files would always seem new.
        for places in [&mut self.paths, &mut self.listings] {
            places.retain(|place| !out.is_some_and(|out| files::resolved(place).starts_with(out)));
        }
        // Nothing names such a header, and Cargo takes a file that is absent for one that has changed.
        let is_built = |record: &Record| record.path.in_out().is_some();
        if records.iter().any(|record| is_built(record) && record.has_foreign_headers()) {
            self.paths.extend(out.map(|out| out.join("unhashed-headers")));
        }
        self.variables.extend(project.sdk_variables.keys().cloned());
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, is_busy: impl Fn(&Path) -> bool) {
        // One that is missing would appear in the nearest that is there.
        let Some(nearest) = folder.ancestors().find(|above| above.is_dir()) else { return };
        if (nearest == folder || !CAN_WATCH_LISTINGS) && !is_busy(nearest) {
            self.paths.insert(nearest.to_owned());
        } else {
            self.listings.insert(nearest.to_owned());
        }
    }

    /// Adds the folders in which a new file would match `pattern`.
    fn add_pattern(
        &mut self,
        root: &Path,
        pattern: &Glob,
        exclude: &[Glob],
        is_busy: impl Fn(&Path) -> bool + Copy,
    ) -> Result<()> {
        let Some(base) = pattern.base(root).map(|base| base.under(root)) else {
            self.add_folder(root.join(pattern.as_str()).parent().unwrap_or(root), is_busy);
            return Ok(());
        };
        self.add_folder(&base, is_busy);
        if !is_busy(&base) {
            return Ok(());
        }
        let is_left_out = |folder: &RelPath| {
            is_a_tools_folder(&folder.under(root)) || exclude.iter().any(|it| it.covers(folder))
        };
        for folder in pattern.folders(root, is_left_out)? {
            self.add_folder(&folder.under(root), |place| CAN_WATCH_LISTINGS || is_busy(place));
        }
        Ok(())
    }
}

/// Cargo's `target` and its kind, where files come and go by themselves.
fn is_a_tools_folder(folder: &Path) -> bool {
    let marks = ["CACHEDIR.TAG", ".rustc_info.json", "CMakeCache.txt"];
    folder.ends_with("node_modules") || marks.iter().any(|mark| folder.join(mark).exists())
}
