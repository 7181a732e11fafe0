//! `log`: what git's history did to device code, and where it forgot to. It needs no CUDA and no configuration.

mod events;
mod inputs;
mod lineage;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{FileKind, LOCK_FILE, RelPath};
use crate::diagnostic::{Error, Result};
use crate::system::Environment;
use crate::system::git::Git;
use crate::system::git::history::Commit;
use crate::system::git::objects::Id;
use crate::util::{files, parallel};
pub use events::Event;
use inputs::Repository;
use lineage::Lineage;

/// Those of the sources and headers of a project that has no lock to list them.
const SOURCE_ENDINGS: &str = ".cu .cuh .h .hh .hpp .hxx .inc .inl .tpp .def";

/// Its paths start at the folder that `log` was run in.
pub struct Log {
    pub commits: Vec<Commit>,
    /// Newest first.
    pub entries: Vec<Entry>,
    pub behind: Vec<Behind>,
    pub files: usize,
}

/// What one commit meant for one file.
pub struct Entry {
    /// Its place among the log's.
    pub commit: usize,
    pub path: RelPath,
    pub events: Vec<Event>,
}

/// A file whose inputs have changed since it was built.
pub struct Behind {
    pub path: RelPath,
    pub inputs: Vec<RelPath>,
    /// The place of the first commit that left it so, if that is in sight.
    pub since: Option<usize>,
}

/// `paths` are files of device code, sources or folders, from `folder`. `with_names` tells which kernels' code changed.
pub fn run(
    environment: &Environment,
    folder: &Path,
    paths: &[PathBuf],
    since: Option<&str>,
    with_names: bool,
) -> Result<Log> {
    let git = Git::open(environment, folder)?;
    let head = git.commit("HEAD")?;
    let shown = since.map(|since| git.commits_after(&git.commit(since)?, &head)).transpose()?;
    // A lock seldom lists another kind of file, so git need not wait until the locks are read.
    let usual = usual_endings();
    let (commits, start) = parallel::both(
        || git.history(&head, &usual),
        || Ok::<_, Error>((Repository::new(git.objects()?), git.all_files(&head)?)),
    );
    let (mut repository, today) = start?;
    let endings = &usual | &locked_endings(&repository, &head, &today);
    let commits = if endings == usual { commits? } else { git.history(&head, &endings)? };
    let changed = commits
        .iter()
        .flat_map(|it| &it.changes)
        .flat_map(|it| it.renamed_from.iter().chain([&it.path]));
    repository.know(changed.chain(&today));

    let lineages = Lineage::all(&commits);
    let mut chosen = BTreeSet::new();
    for typed in paths {
        let path = RelPath::between(folder, &files::resolved(&folder.join(typed)));
        let path = git.prefix.join(path.as_ref().map_or("..", RelPath::as_str));
        let covered = Vec::from_iter(
            (0..lineages.len()).filter(|at| lineages[*at].is_at(&path, &repository, &head)),
        );
        if covered.is_empty() {
            let problem =
                format!("git's history has no device code at {}, or made from it", typed.display());
            return Err(Error::usage(
                problem,
                "name a committed .ptx, .fatbin or .cubin, its source, or a folder",
            ));
        }
        chosen.extend(covered);
    }
    let chosen = Vec::from_iter(chosen);
    let walks = parallel::map(&chosen, parallel::threads_for_files(chosen.len()), |at| {
        let is_shown = |commit: &Id| shown.as_ref().is_none_or(|shown| shown.contains(commit));
        lineages[*at].walk(&repository, &commits, &head, is_shown, with_names)
    });
    repository.objects.finish()?;

    let mut log = Log { commits, entries: Vec::new(), behind: Vec::new(), files: chosen.len() };
    for (entries, behind) in walks {
        log.entries.extend(entries);
        log.behind.extend(behind);
    }
    log.start_paths_at(&git.prefix);
    log.entries.sort_by(|a, b| (a.commit, &a.path).cmp(&(b.commit, &b.path)));
    Ok(log)
}

fn usual_endings() -> BTreeSet<String> {
    let code = FileKind::CODE.iter().map(|(ending, _)| format!(".{ending}"));
    code.chain(SOURCE_ENDINGS.split(' ').chain([LOCK_FILE]).map(str::to_owned)).collect()
}

/// Those of the inputs that today's locks list.
fn locked_endings(repository: &Repository, head: &Id, today: &[RelPath]) -> BTreeSet<String> {
    let mut endings = BTreeSet::new();
    let locks = today.iter().filter(|path| path.file_name() == LOCK_FILE);
    for lock in locks.filter_map(|path| repository.lock(head, path)) {
        let names = lock.values().flat_map(|inputs| inputs.keys()).map(RelPath::file_name);
        endings.extend(names.map(|name| name[name.rfind('.').unwrap_or(0)..].to_owned()));
    }
    endings
}

impl Log {
    fn start_paths_at(&mut self, folder: &RelPath) {
        let rooted = |path: &RelPath| Path::new("top").join(path.as_str());
        let shorten = |path: &mut RelPath| {
            *path = RelPath::between(&rooted(folder), &rooted(path)).unwrap_or(path.clone());
        };
        for Entry { path, events, .. } in &mut self.entries {
            shorten(path);
            for event in events {
                if let Event::NotRebuilt { inputs } = event {
                    inputs.iter_mut().for_each(shorten);
                }
            }
        }
        for Behind { path, inputs, .. } in &mut self.behind {
            inputs.iter_mut().chain([path]).for_each(shorten);
        }
    }

    /// `6dbca5c (2026-05-01, Fix the scales)`
    pub fn cite(&self, commit: usize) -> String {
        let Commit { id, date, subject, .. } = &self.commits[commit];
        format!("{} ({date}, {subject})", id.short())
    }
}
