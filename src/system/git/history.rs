//! The commits that changed some kinds of files. Paths start at the top of the repository.

use std::collections::{BTreeSet, HashSet};

use super::objects::Id;
use super::{Git, paths_in, succeed};
use crate::config::RelPath;
use crate::diagnostic::{Error, Result};

pub struct Commit {
    pub id: Id,
    /// The nearest commits below it that are in the history too.
    pub parents: Vec<Id>,
    pub date: String,
    pub subject: String,
    /// Whether a shallow clone ends here, so that it seems to add every file.
    pub is_boundary: bool,
    /// For a merge, only the files that differ from those of every parent.
    pub changes: Vec<Change>,
}

pub struct Change {
    pub path: RelPath,
    pub renamed_from: Option<RelPath>,
    /// The file in each parent.
    pub old: Vec<Option<Id>>,
    pub new: Option<Id>,
}

impl Git {
    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<Id> {
        Ok(Id::new(&self.resolve(revision, "commit")?))
    }

    /// The regular files of `commit`.
    pub fn all_files(&self, commit: &Id) -> Result<Vec<RelPath>> {
        let rows = self.list(&["ls-tree", "-r", "-z", "--full-tree", commit.as_str()], &[])?;
        Ok(paths_in(&rows, "100").iter().map(|path| RelPath::root().join(path)).collect())
    }

    /// Those that `head` has and `since` has not.
    pub fn commits_after(&self, since: &Id, head: &Id) -> Result<HashSet<Id>> {
        let listed = succeed(self.git(&["rev-list", &format!("{since}..{head}"), "--"]))?.stdout;
        Ok(String::from_utf8_lossy(&listed).lines().map(Id::new).collect())
    }

    /// Up to `head`, the commits that changed a file whose name has one of `endings`. Each comes before its parents.
    pub fn history(&self, head: &Id, endings: &BTreeSet<String>) -> Result<Vec<Commit>> {
        const FORM: &str = "log -z --raw --no-abbrev --root --parents --date-order -c -M \
                            --no-color --no-relative --no-show-signature --encoding=UTF-8 \
                            --decorate-refs=refs/none --format=%x01%H%x00%P%x00%as%x00%D%x00%s";
        let command = self.git(&["-c", "log.follow=false"]).args(FORM.split(' '));
        let patterns = endings.iter().map(|ending| format!(":(top,icase)*{ending}"));
        let listed = succeed(command.args([head.as_str(), "--"]).args(patterns))?.stdout;
        parse(&String::from_utf8_lossy(&listed)).ok_or_else(|| {
            Error::usage(
                "git's log has a form that ptxbuild does not know",
                "use git 2.28 or later",
            )
        })
    }
}

fn parse(log: &str) -> Option<Vec<Commit>> {
    let (mut commits, mut fields) = (Vec::<Commit>::new(), log.split('\0'));
    while let Some(field) = fields.next().map(str::trim_start) {
        if let Some(id) = field.strip_prefix('\u{1}') {
            commits.push(Commit {
                id: Id::new(id),
                parents: fields.next()?.split_whitespace().map(Id::new).collect(),
                date: fields.next()?.to_owned(),
                is_boundary: fields.next()?.contains("grafted"),
                subject: fields.next()?.to_owned(),
                changes: Vec::new(),
            });
        } else if field.starts_with(':') {
            // A mode for each side, an id for each side, and a status.
            let words = Vec::from_iter(field.trim_start_matches(':').split(' '));
            let (status, sides) = words.split_last()?;
            let (modes, ids) = sides.split_at(sides.len() / 2);
            let file = |(mode, id): (&&str, &&str)| mode.starts_with("100").then(|| Id::new(id));
            let mut old = Vec::from_iter(modes.iter().zip(ids).map(file));
            let mut path = || Some(RelPath::root().join(fields.next()?));
            let renamed_from =
                if status.starts_with('R') && old.len() == 2 { path() } else { None };
            let change = Change { path: path()?, renamed_from, new: old.pop()?, old };
            commits.last_mut()?.changes.push(change);
        }
    }
    Some(commits)
}
