//! Proves that a compile's inputs stayed as they were while it ran.
//!
//! Whatever it may read is hashed before it starts, so no clock decides that a file is the same.
//! Times only add to that: they reveal a change that was undone again before the end.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::search::Search;
use crate::check::Library;
use crate::config::{InputPath, Roots};
use crate::diagnostic::Result;
use crate::graph::Output;
use crate::lock::{Inputs, Seen};
use crate::tools::inputs::origins::Origins;
use crate::util::files::{self, Limit};
use crate::util::hash::Hash;

/// FAT's, the coarsest in use.
const LONGEST_TICK: Duration = Duration::from_secs(2);

pub struct Watch<'a> {
    roots: &'a Roots,
    search_folders: Vec<InputPath>,
    lookalikes: Vec<InputPath>,
    /// `None` where there is no file.
    files: BTreeMap<InputPath, Option<(Stamp, Option<Hash>)>>,
    /// The folders and links on the way to those files.
    ways: BTreeMap<InputPath, Stamp>,
    /// The folders that a name leaves again by `..`.
    climbed: Vec<InputPath>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Stamp {
    is_folder: bool,
    identity: (u64, u64),
    modified: Option<SystemTime>,
    /// On Unix no program can set this back.
    changed: Option<SystemTime>,
}

impl<'a> Watch<'a> {
    /// `expected` are files that no name may lead to, but that an earlier compile read.
    pub fn start(output: &Output, origins: &Origins<'a>, expected: &[InputPath]) -> Result<Self> {
        let (roots, search_folders) = (origins.roots, output.search_folders());
        let lookalikes = lookalikes(roots, &search_folders)?;
        let mut search = Search::new(output, origins, None);
        for path in expected.iter().chain(&lookalikes) {
            search.add(path.clone());
        }
        search.run();

        let (mut files, mut ways) = (BTreeMap::new(), BTreeMap::new());
        for path in search.tried {
            let stamp = Stamp::of_file(&roots.locate(&path));
            let mut way = stamp.map(|_| path.clone());
            while let Some(step) = way.filter(|step| !ways.contains_key(step)) {
                way = step.parent();
                if let Ok(metadata) = roots.locate(&step).symlink_metadata() {
                    ways.insert(step, Stamp::of(&metadata));
                }
            }
            let hash = search.files.get(&path).map(|file| file.hash);
            files.insert(path, stamp.map(|stamp| (stamp, hash)));
        }
        let waits = files.values().flatten().filter_map(|(stamp, _)| stamp.rest_of_its_tick());
        std::thread::sleep(waits.max().unwrap_or_default());
        let climbed = search.seen.iter().filter(|seen| matches!(seen, Seen::Climbed(_)));
        let climbed = climbed.map(|seen| seen.path().clone()).collect();
        Ok(Self { roots, search_folders, lookalikes, files, ways, climbed })
    }

    /// The files that the compile may find, and the folders that it may pass through.
    pub fn foreseen(&self) -> Vec<InputPath> {
        let present = self.files.iter().filter(|(_, before)| before.is_some());
        present.map(|(path, _)| path).chain(&self.climbed).cloned().collect()
    }

    /// A path that was written, made, moved or removed since the start.
    pub fn first_change(&self) -> Result<Option<InputPath>> {
        let has_changed = |path: &InputPath, before: &Option<(Stamp, Option<Hash>)>| {
            let path = self.roots.locate(path);
            let hash = || files::read(&path, Limit::SOURCE).ok().map(|bytes| Hash::of_text(&bytes));
            Stamp::of_file(&path) != before.map(|(stamp, _)| stamp)
                || before.is_some_and(|(_, before)| before.is_some() && hash() != before)
        };
        let was_moved = |path: &InputPath, before: &Stamp| {
            let now = self.roots.locate(path).symlink_metadata();
            now.map_or(true, |now| Stamp::of(&now).was_moved_since(before))
        };
        let lookalikes = lookalikes(self.roots, &self.search_folders)?;
        let file = self.files.iter().find(|(path, before)| has_changed(path, before));
        let way = || self.ways.iter().find(|(path, before)| was_moved(path, before));
        let new = || lookalikes.iter().find(|path| !self.lookalikes.contains(path));
        Ok(file.map(|it| it.0).or_else(|| Some(way()?.0)).or_else(new).cloned())
    }

    pub fn has_tried(&self, path: &InputPath) -> bool {
        self.files.contains_key(path)
    }

    /// The files among `inputs` for which nothing shows that they were the same at the start.
    pub fn unforeseen(&self, source: &InputPath, inputs: &Inputs) -> Vec<InputPath> {
        let before = |path: &InputPath| self.files.get(path).copied().flatten();
        let was_foreseen = |seen: &&Seen| match seen {
            Seen::Header(path, hash) => before(path).is_some_and(|it| it.1 == Some(*hash)),
            Seen::Present(path) | Seen::Lookalike(path) => before(path).is_some(),
            Seen::Absent(_) | Seen::Climbed(_) | Seen::Searched(_) => true,
        };
        let source = Seen::Header(source.clone(), inputs.source);
        let all = inputs.seen.iter().chain([&source]);
        all.filter(|seen| !was_foreseen(seen)).map(|seen| seen.path().clone()).collect()
    }
}

fn lookalikes(roots: &Roots, folders: &[InputPath]) -> Result<Vec<InputPath>> {
    let mut found = Vec::new();
    for folder in folders {
        found.extend(Library::System.lookalikes_in(roots, folder)?);
        found.extend(Library::Cuda.lookalikes_in(roots, folder)?);
    }
    Ok(found)
}

impl Stamp {
    fn of_file(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(Metadata::is_file).map(|file| Self::of(&file))
    }

    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        let time = metadata.ctime().try_into().ok().zip(metadata.ctime_nsec().try_into().ok());
        Self {
            is_folder: metadata.is_dir(),
            identity: (metadata.dev(), metadata.ino()),
            modified: metadata.modified().ok(),
            changed: time
                .and_then(|(s, ns)| SystemTime::UNIX_EPOCH.checked_add(Duration::new(s, ns))),
        }
    }

    #[cfg(windows)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::windows::fs::MetadataExt;
        let modified = metadata.modified().ok();
        // Wine, for one, reports a folder's last change as its creation.
        let created = if metadata.is_dir() { 0 } else { metadata.creation_time() };
        Self { is_folder: metadata.is_dir(), identity: (created, 0), modified, changed: modified }
    }

    /// A new file in a folder sets both of its times. Moving the folder sets only one.
    fn was_moved_since(&self, before: &Self) -> bool {
        if !self.is_folder {
            return self != before;
        }
        self.identity != before.identity
            || (self.changed != before.changed && self.changed != self.modified)
    }

    /// Where times are whole seconds, an edit within the tick of the last one leaves no trace.
    fn rest_of_its_tick(&self) -> Option<Duration> {
        let changed = self.changed?;
        let is_coarse = changed.duration_since(SystemTime::UNIX_EPOCH).ok()?.subsec_nanos() == 0;
        LONGEST_TICK.checked_sub(changed.elapsed().ok()?).filter(|_| is_coarse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recent_time_in_whole_seconds_is_waited_out() {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
        let waits = |seconds, nanoseconds| {
            let changed = Some(SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds));
            Stamp { is_folder: false, identity: (0, 0), modified: changed, changed }
                .rest_of_its_tick()
                .is_some()
        };
        assert!(waits(now, 0));
        assert!(!waits(now, 1000) && !waits(now - 3, 0) && !waits(now + 60, 0));
    }
}
