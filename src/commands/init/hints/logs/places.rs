//! From the paths of a log to places here. The log may come from another machine, and often does
//! not say in which folder a command ran.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::commands::init::scan::inventory::ProjectFiles;
use crate::commands::init::search::vote::most_common;
use crate::config::RelPath;
use crate::config::paths::is_absolute;
use crate::util::files;

/// Stands for a folder of which only the depth is known.
const UNKNOWN: &str = "?/";
/// Among more sources of one name, no header folder would single one out.
const MOST_NAMESAKES: usize = 32;

pub struct Places<'a> {
    root: &'a Path,
    files: &'a BTreeSet<RelPath>,
    /// The same by their names, and by their paths, both in lower case.
    by_name: HashMap<String, Vec<&'a RelPath>>,
    by_path: HashMap<String, &'a RelPath>,
    /// Where a command may have run, the likeliest first.
    folders: Vec<RelPath>,
    /// Where the project lay for the log.
    home: RelPath,
}

/// The folder in which one command ran.
pub struct Frame<'a> {
    places: &'a Places<'a>,
    folder: RelPath,
    pub source: &'a RelPath,
    /// Whether a trace leaves it open that the command ran elsewhere, on another source.
    pub is_guessed: bool,
}

/// Without a leading slash, which no comparison needs.
fn tidy(path: &str) -> RelPath {
    RelPath::root().join(path)
}

/// What stands before `end` in `path`. Windows spells one path in any case.
fn before(path: &RelPath, end: &str) -> Option<RelPath> {
    let (start, own) =
        path.as_str().split_at_checked(path.as_str().len().checked_sub(end.len())?)?;
    (own.eq_ignore_ascii_case(end) && (start.is_empty() || start.ends_with('/')))
        .then(|| tidy(start))
}

impl<'a> Places<'a> {
    /// `spelled` are the sources of the log's commands.
    pub fn new(inventory: &'a ProjectFiles, log: &RelPath, spelled: &[String]) -> Self {
        let (root, files, mut by_name) =
            (inventory.root, &inventory.files, HashMap::<_, Vec<_>>::new());
        for path in files {
            by_name.entry(path.file_name().to_lowercase()).or_default().push(path);
        }
        let by_path = files.iter().map(|path| (path.as_str().to_lowercase(), path)).collect();
        let folders = [RelPath::root(), log.parent()].into_iter().chain(build_folders(root));
        let here = tidy(&root.to_string_lossy());
        let mut places =
            Self { root, files, by_name, by_path, folders: folders.collect(), home: here.clone() };
        let homes = spelled.iter().filter(|path| is_absolute(path)).filter_map(|path| {
            let path = tidy(path);
            let homes =
                Vec::from_iter(places.namesakes(&path).filter_map(|it| before(&path, it.as_str())));
            let deepest = homes.iter().min_by_key(|home| (**home != here, home.as_str().len()));
            deepest.cloned()
        });
        // A source of another project may end as one of ours does, but most will not.
        let homes = Vec::from_iter(homes);
        if !homes.contains(&here) {
            places.home = most_common(homes).unwrap_or(here);
        }
        places
    }

    fn namesakes(&self, path: &RelPath) -> impl Iterator<Item = &'a RelPath> + use<'a, '_> {
        self.by_name.get(&path.file_name().to_lowercase()).into_iter().flatten().copied()
    }

    /// The folder from which `source` is one of the project's, and most of `others` exist. There
    /// is none if two sources fit equally well.
    pub fn frame(
        &'a self,
        source: &str,
        others: &[String],
        visited: &[String],
    ) -> Option<Frame<'a>> {
        let spelled = tidy(source);
        let end = spelled.as_str().trim_start_matches("../");
        let climbs = UNKNOWN.repeat(spelled.as_str().matches("../").count());
        let above = self.namesakes(&spelled).filter_map(|it| before(it, end));
        let mut inferred =
            Vec::from_iter(above.take(MOST_NAMESAKES + 1).map(|it| it.join(&climbs)));
        if inferred.len() > MOST_NAMESAKES {
            inferred.clear();
        }
        let visited =
            Vec::from_iter(visited.iter().filter_map(|it| self.near(&RelPath::root(), it)));
        let known = visited.len() + self.folders.len();
        let mut frames = Vec::new();
        for (rank, folder) in
            visited.iter().chain(&self.folders).cloned().chain(inferred).enumerate()
        {
            let Some(path) = self.near(&folder, source) else { continue };
            let in_any_case = || self.by_path.get(&path.as_str().to_lowercase()).copied();
            let Some(source) = self.files.get(&path).or_else(in_any_case) else { continue };
            let frame = Frame { places: self, folder, source, is_guessed: false };
            let missing = others.iter().filter(|path| frame.locate(path).is_none()).count();
            frames.push((missing, rank.min(known), frame));
        }
        frames.sort_by_key(|(missing, rank, _)| (*missing, *rank));
        let mut frames = frames.into_iter();
        let (missing, rank, best) = frames.next()?;
        match frames.find(|it| it.0 == missing && it.2.source != best.source).map(|it| it.1) {
            Some(rival) if rival == rank => None,
            rival => Some(Frame {
                is_guessed: !visited.is_empty() && rival.is_some_and(|it| it < known),
                ..best
            }),
        }
    }

    /// The way from the project to `path`, unless that is absolute and lay outside the project.
    fn near(&self, folder: &RelPath, path: &str) -> Option<RelPath> {
        if !is_absolute(path) {
            return Some(folder.join(path));
        }
        let (path, home) = (format!("{}/", tidy(path)), format!("{}/", self.home));
        let (start, rest) = path.split_at_checked(home.len())?;
        start.eq_ignore_ascii_case(&home).then(|| tidy(rest))
    }

    /// A file of options, which is needed before the source is known. It lies where it did, or
    /// with at least the path that `spelled` has below the project, the log or a build's folder.
    pub fn options_file(&self, path: &str, spelled: &str) -> Option<PathBuf> {
        let whole = tidy(path);
        let parts = Vec::from_iter(whole.as_str().split('/'));
        let least =
            if is_absolute(spelled) { 1 } else { tidy(spelled).as_str().split('/').count() };
        let ends = (0..=parts.len().saturating_sub(least)).map(|at| parts[at..].join("/"));
        let moved =
            ends.flat_map(|end| self.folders.iter().map(move |it| it.join(&end).under(self.root)));
        here(path).into_iter().chain(moved).find(|place| place.is_file())
    }
}

impl Frame<'_> {
    /// The way from the project to `path`. It starts with `..` if that cannot be known.
    pub fn way_to(&self, path: &str) -> RelPath {
        let near = self.places.near(&self.folder, path).filter(|it| !it.as_str().contains('?'));
        near.unwrap_or_else(|| tidy(&format!("../{}", tidy(path).as_str().replace(':', ""))))
    }

    /// Where `path` is on this machine, if anywhere.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        let Places { root, home, .. } = self.places;
        let near = self.places.near(&self.folder, path).map(|it| it.under(root));
        // A checkout holds more than the project, and what lay beside it there may do so here.
        let beside = || RelPath::between(Path::new(home.as_str()), Path::new(tidy(path).as_str()));
        let far = here(path).into_iter().chain(beside().map(|it| it.under(root)));
        near.into_iter().chain(far.filter(|_| is_absolute(path))).find(|place| place.exists())
    }
}

/// An absolute path as this machine would take it. One on a server is not, since a look would connect to that.
pub fn here(path: &str) -> Option<PathBuf> {
    let is_remote = path.bytes().take(2).all(|byte| b"/\\".contains(&byte));
    Some(PathBuf::from(path)).filter(|place| place.is_absolute() && !is_remote)
}

/// Those of CMake and Meson, at most two levels down.
fn build_folders(root: &Path) -> impl Iterator<Item = RelPath> {
    let below = |folder: &Path| Vec::from_iter(files::list(folder).iter().map(|it| it.path()));
    let mut all = below(root);
    all.extend(below(root).iter().flat_map(|folder| below(folder)));
    all.retain(|folder| {
        ["build.ninja", "CMakeCache.txt"].iter().any(|it| folder.join(it).is_file())
    });
    all.into_iter().filter_map(|folder| RelPath::between(root, &folder))
}
