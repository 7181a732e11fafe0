//! `cargo xtask generate [--check]`: the files that follow from the code.

mod findings;
mod manual;
mod reference;
mod schemas;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap_complete::{Generator, Shell};

/// A path from the repository's root, and its content.
type File = (String, String);

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if a file is out of date
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args, root: &Path) -> Result<()> {
    let mut outdated = Vec::new();
    for (name, content) in files()? {
        let path = root.join(&name);
        if fs::read_to_string(&path).is_ok_and(|old| old.replace("\r\n", "\n") == content) {
            continue;
        }
        if args.check {
            outdated.push(name);
        } else {
            fs::create_dir_all(path.parent().unwrap_or(root))
                .and_then(|()| fs::write(&path, content))
                .with_context(|| format!("cannot write {name}"))?;
            eprintln!("wrote {name}");
        }
    }
    ensure!(
        outdated.is_empty(),
        "out of date: {}\n  help: run `cargo xtask generate`, and commit the result",
        outdated.join(", ")
    );
    Ok(())
}

fn files() -> Result<Vec<File>> {
    let pages = [manual::page()?, findings::page(), reference::page()?];
    let shells = [Shell::Bash, Shell::Elvish, Shell::Fish, Shell::PowerShell, Shell::Zsh];
    Ok(pages.into_iter().chain(shells.map(completions)).chain(schemas::files()).collect())
}

fn completions(shell: Shell) -> File {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut ptxbuild::internals::command(), "ptxbuild", &mut script);
    let name = shell.file_name("ptxbuild");
    (format!("share/completions/{name}"), String::from_utf8_lossy(&script).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_names_what_is_missing_or_edited_and_writes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (root, page) = (folder.path(), folder.path().join("docs/findings.md"));
        let check = || run(&Args { check: true }, root).map_err(|error| error.to_string());
        assert!(check().unwrap_err().contains("share/man/ptxbuild.1"));
        assert_eq!(fs::read_dir(root).unwrap().count(), 0);
        run(&Args { check: false }, root).unwrap();
        assert_eq!(check(), Ok(()));

        fs::write(&page, "edited").unwrap();
        assert!(check().unwrap_err().starts_with("out of date: docs/findings.md\n"));
        assert_eq!(fs::read_to_string(page).unwrap(), "edited");
    }
}
