//! Asks the user's own git about their repository.

#[cfg(feature = "cli")]
mod checkout;
#[cfg(feature = "cli")]
pub mod history;
#[cfg(feature = "cli")]
pub mod objects;

use std::collections::BTreeSet;
use std::path::Path;

use super::Environment;
use super::process::{Command, Finished};
use crate::config::RelPath;
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::util::files::Limit;

const PATHS_THAT_FIT_A_COMMAND_LINE: usize = 100;

/// Paths, in and out, start at the folder that it was opened in.
pub struct Git {
    command: Command,
    /// That folder, from the top of the working tree.
    pub prefix: RelPath,
}

/// A revision's files.
pub struct Tree(String);

impl Tree {
    /// What is staged.
    pub const INDEX: &Self = &Self(String::new());

    /// What both sides started from, for a file that is still in conflict.
    pub fn merge_base() -> Self {
        Self(":1".to_owned())
    }
}

/// The top of the working tree that holds `folder`. It starts no program.
pub fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

impl Git {
    pub fn open(environment: &Environment, folder: &Path) -> Result<Self> {
        let help = "install it, or compare two files or folders";
        let absent = || Error::new(Code::Usage, "git is not on PATH", help);
        let program = environment.programs("git").into_iter().next().ok_or_else(absent)?;
        let command = Command::new(program, environment.all()).cwd(folder);
        let command = command.output_limit(Limit::PTX.bytes() as usize);
        let run = command.clone().args(["rev-parse", "--show-prefix"]).run()?;
        if !run.succeeded() {
            let problem = format!("git finds no repository at {}", folder.display());
            let help = "run this in a repository, or compare two files or folders";
            let finding = Finding::statement(Code::Usage, problem).details(run.message_lines());
            return Err(finding.help(help).into());
        }
        let prefix = String::from_utf8_lossy(&run.stdout);
        Ok(Self { command, prefix: RelPath::root().join(prefix.trim_end_matches(['\r', '\n'])) })
    }

    fn git(&self, arguments: &[&str]) -> Command {
        self.command.clone().args(arguments)
    }

    pub fn way_to_top(&self) -> String {
        let depth = self.prefix.as_str().split('/').filter(|part| *part != ".").count();
        format!("./{}", "../".repeat(depth))
    }

    pub fn tree(&self, revision: &str) -> Result<Tree> {
        self.resolve(revision, "tree").map(Tree)
    }

    /// The last commit that both have.
    pub fn merge_base(&self, revisions: [&str; 2]) -> Result<Tree> {
        let [a, b] = [self.resolve(revisions[0], "commit")?, self.resolve(revisions[1], "commit")?];
        let base = self.git(&["merge-base", &a, &b]).run()?.stdout;
        if base.is_empty() {
            let problem =
                format!("`{}` and `{}` have no commit in common", revisions[0], revisions[1]);
            return Err(Error::usage(
                problem,
                "in a shallow clone, run `git fetch --unshallow`; or write A..B",
            ));
        }
        self.tree(&String::from_utf8_lossy(base.trim_ascii()))
    }

    /// The id of the object of this kind that `revision` leads to.
    fn resolve(&self, revision: &str, kind: &str) -> Result<String> {
        let object = format!("{revision}^{{{kind}}}");
        let run =
            self.git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &object]).run()?;
        let id = String::from_utf8_lossy(run.stdout.trim_ascii()).into_owned();
        if !run.succeeded() || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let problem = format!("git knows no revision `{revision}`");
            let help = "name one commit, branch or tag; a shallow clone, as CI makes, needs `git fetch` first";
            return Err(Error::new(Code::Usage, problem, help));
        }
        Ok(id)
    }

    /// The regular files of `tree` at or under `paths`.
    pub fn files_in(&self, tree: &Tree, paths: &[String]) -> Result<Vec<String>> {
        Ok(paths_in(&self.list(&["ls-tree", "-r", "-z", &tree.0], paths)?, "100"))
    }

    /// The files in which two trees differ, from the top of the repository.
    pub fn changed(&self, [old, new]: [&Tree; 2]) -> Result<BTreeSet<RelPath>> {
        let listed = self.list(&["diff-tree", "-r", "-z", "--name-only", &old.0, &new.0], &[])?;
        Ok(listed.iter().map(|path| RelPath::root().join(path)).collect())
    }

    pub fn tracked(&self, paths: &[String]) -> Result<Vec<String>> {
        self.list(&["ls-files", "-z", "--cached"], paths)
    }

    /// The tracked files that git does not expect on disk, as outside a sparse checkout.
    pub fn not_checked_out(&self, paths: &[String]) -> Result<Vec<String>> {
        Ok(paths_in(&self.list(&["ls-files", "-z", "--cached", "-t", "--stage"], paths)?, "S 100"))
    }

    /// New files that git does not ignore.
    pub fn untracked(&self, paths: &[String]) -> Result<Vec<String>> {
        self.list(&["ls-files", "-z", "--others", "--exclude-standard"], paths)
    }

    /// Those of `paths` that a rule ignores, and that are not tracked all the same.
    pub fn ignored(&self, paths: &[RelPath]) -> Result<Vec<RelPath>> {
        let mut ignored = Vec::new();
        for some in paths.chunks(PATHS_THAT_FIT_A_COMMAND_LINE) {
            let command = self.git(&["-c", "core.quotePath=false", "check-ignore", "--"]);
            let run = command.args(some.iter().map(|path| format!("./{path}"))).run()?;
            let listed = String::from_utf8_lossy(&run.stdout);
            ignored.extend(listed.lines().map(|path| RelPath::root().join(path)));
        }
        Ok(ignored)
    }

    /// The file as a checkout would write it, so through Git LFS too.
    pub fn read(&self, tree: &Tree, path: &str) -> Result<Vec<u8>> {
        // The stage's number keeps a path such as `1:a` from reading as one.
        let revision = if tree.0.is_empty() { ":0" } else { &tree.0 };
        let object = format!("{revision}:{}", self.prefix.join(path));
        Ok(succeed(self.git(&["cat-file", "--filters", &object]))?.stdout)
    }

    fn list(&self, arguments: &[&str], paths: &[String]) -> Result<Vec<String>> {
        let command = self.git(&["--literal-pathspecs"]).args(arguments).arg("--").args(paths);
        let listed = succeed(command)?.stdout;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect())
    }
}

/// The paths in the rows that begin with `start`.
fn paths_in(rows: &[String], start: &str) -> Vec<String> {
    let rows = rows.iter().filter(|row| row.starts_with(start));
    rows.filter_map(|row| Some(row.split_once('\t')?.1.to_owned())).collect()
}

fn succeed(command: Command) -> Result<Finished> {
    let run = command.run()?;
    if run.succeeded() {
        return Ok(run);
    }
    let said = String::from_utf8_lossy(&run.stderr).into_owned();
    let finding = Finding::statement(Code::Io, format!("`{command}` {}", run.exit));
    Err(finding.details(said.lines()).help("remove the cause that git names").into())
}
