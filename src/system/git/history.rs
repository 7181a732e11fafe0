//! The commits that changed some kinds of files. Paths start at the top of the repository.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::objects::Id;
use super::{Git, succeed};
use crate::config::RelPath;
use crate::diagnostic::{Error, Result};

pub struct Commit {
    pub id: Id,
    /// The places of the nearest commits below it that are in the history too.
    pub parents: Vec<usize>,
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
    pub is_added: bool,
}

impl Change {
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.renamed_from.iter().chain([&self.path])
    }
}

impl Git {
    /// The commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<Id> {
        Ok(Id::new(&self.resolve(revision, "commit")?))
    }

    /// Every path of a commit or a tree, and whether it is a regular file.
    pub fn entries(&self, id: &Id) -> Result<Vec<(String, bool)>> {
        let rows = self.list(&["ls-tree", "-r", "-z", "--full-tree", id.as_str()], &[])?;
        let entry = |row: &String| Some((row.split_once('\t')?.1.into(), row.starts_with("100")));
        Ok(rows.iter().filter_map(entry).collect())
    }

    /// Those that `head` has and `since` has not.
    pub fn commits_after(&self, since: &Id, head: &Id) -> Result<HashSet<Id>> {
        let listed = succeed(self.git(&["rev-list", &format!("{since}..{head}"), "--"]))?.stdout;
        Ok(String::from_utf8_lossy(&listed).lines().map(Id::new).collect())
    }

    /// Up to `head`, the commits that changed a file whose name has one of `endings`. Each comes before its parents.
    pub fn history(&self, head: &Id, endings: &BTreeSet<String>) -> Result<Vec<Commit>> {
        const FORM: &str = "log -z --name-status --root --parents --date-order -c -M \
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
    let (mut places, mut parents) = (HashMap::new(), Vec::new());
    while let Some(field) = fields.next().map(str::trim_start) {
        if let Some(id) = field.strip_prefix('\u{1}') {
            places.insert(id, commits.len());
            parents.push(fields.next()?);
            commits.push(Commit {
                id: Id::new(id),
                parents: Vec::new(),
                date: fields.next()?.to_owned(),
                is_boundary: fields.next()?.contains("grafted"),
                subject: fields.next()?.to_owned(),
                changes: Vec::new(),
            });
        } else if !field.is_empty() {
            // A status: a letter and a score, or for a merge a letter for each parent.
            let mut path = || Some(RelPath::root().join(fields.next()?));
            let is_rename = field.starts_with('R') && field.ends_with(|c: char| c.is_ascii_digit());
            let renamed_from = if is_rename { path() } else { None };
            let change = Change { path: path()?, renamed_from, is_added: field.contains('A') };
            commits.last_mut()?.changes.push(change);
        }
    }
    for (commit, parents) in commits.iter_mut().zip(parents) {
        commit.parents.extend(parents.split(' ').filter_map(|id| places.get(id)));
    }
    Some(commits)
}
