//! `log`: what git's history did to device code, and where it forgot to. It needs no CUDA and no configuration.

mod build;
mod events;
mod lineage;
mod repository;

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
pub use lineage::{Behind, Entry};
use lineage::{Lineage, Story, Telling};
use repository::Repository;

/// Git's time grows with each ending. An input with another one costs a second pass.
const USUAL_ENDINGS: [&str; 6] = [".cu", ".cuh", ".h", ".hpp", ".inl", LOCK_FILE];

/// Its paths start at the folder that `log` was run in.
pub struct Log {
    pub commits: Vec<Commit>,
    /// Newest first.
    pub entries: Vec<Entry>,
    pub behind: Vec<Behind>,
    pub files: usize,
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
    let is_shown = |commit: &Id| shown.as_ref().is_none_or(|shown| shown.contains(commit));
    let telling = Telling { is_shown: &is_shown, with_names };
    let from_top = |typed: &PathBuf| {
        let path = RelPath::between(folder, &files::resolved(&folder.join(typed)));
        git.prefix.join(path.as_ref().map_or("..", RelPath::as_str))
    };
    let wanted = Vec::from_iter(paths.iter().map(from_top));

    let code = FileKind::CODE.iter().map(|(ending, _)| format!(".{ending}"));
    let mut endings = BTreeSet::from_iter(code.chain(USUAL_ENDINGS.map(str::to_owned)));
    let (commits, stories) = loop {
        let (commits, stories) = read(&git, &head, &endings, &wanted, &telling)?;
        let known = endings.len();
        let inputs = stories.iter().flat_map(|story| &story.inputs);
        endings.extend(inputs.map(|path| path.ending().to_owned()));
        if endings.len() == known {
            break (commits, stories);
        }
    };

    let mut chosen = BTreeSet::new();
    for (typed, path) in paths.iter().zip(&wanted) {
        let those = |holds: &dyn Fn(&Story) -> bool| {
            Vec::from_iter((0..stories.len()).filter(|at| holds(&stories[*at])))
        };
        let mut covered = those(&|story| is_any_at(&story.names, path));
        if covered.is_empty() {
            covered = those(&|story| is_any_at(&story.inputs, path));
        }
        if covered.is_empty() {
            let problem =
                format!("git's history has no device code at {}, or made from it", typed.display());
            let help = "name a committed .ptx, .fatbin or .cubin, its source, or a folder";
            return Err(Error::usage(problem, help));
        }
        chosen.extend(covered);
    }
    let files = BTreeSet::from_iter(chosen.iter().map(|at| stories[*at].names.last())).len();
    let mut log = Log { commits, entries: Vec::new(), behind: Vec::new(), files };
    for (_, story) in stories.into_iter().enumerate().filter(|(at, _)| chosen.contains(at)) {
        log.entries.extend(story.entries);
        log.behind.extend(story.behind);
    }
    log.start_paths_at(&git.prefix);
    log.entries.sort_by(|a, b| (a.commit, &a.path).cmp(&(b.commit, &b.path)));
    log.behind.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(log)
}

/// The commits that changed files with these endings, and the stories of at least the `wanted` paths.
fn read(
    git: &Git,
    head: &Id,
    endings: &BTreeSet<String>,
    wanted: &[RelPath],
    telling: &Telling,
) -> Result<(Vec<Commit>, Vec<Story>)> {
    let (commits, start) = parallel::both(
        || git.history(head, endings),
        || Ok::<_, Error>((Repository::new(git.objects()?), git.entries(head)?)),
    );
    let (commits, (mut repository, today)) = (commits?, start?);
    repository.know(&commits, &today);
    let mut lineages = Lineage::all(&commits);
    // A path with no device code may hold sources, of any file.
    if wanted.iter().all(|path| lineages.iter().any(|it| is_any_at(&it.names, path))) {
        lineages.retain(|it| wanted.iter().any(|path| is_any_at(&it.names, path)));
    }
    let threads = parallel::threads_for_files(lineages.len());
    let stories = parallel::map(&lineages, threads, |it| it.walk(&repository, &commits, telling));
    repository.objects.finish()?;
    Ok((commits, stories.into_iter().flatten().collect()))
}

fn is_any_at<'a>(files: impl IntoIterator<Item = &'a RelPath>, path: &RelPath) -> bool {
    files.into_iter().any(|file| file.is_at(path))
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
