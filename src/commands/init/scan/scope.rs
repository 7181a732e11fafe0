//! The part of the project that `init` was asked to adopt.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::{FileKind, Glob, RelPath};
use crate::diagnostic::{Error, Result, usage_error};
use crate::util::{files, text};

pub struct Scope {
    /// None means the whole project.
    pub paths: Vec<Glob>,
    pub exclude: Vec<Glob>,
}

impl Scope {
    pub fn new(root: &Path, paths: &[String], exclude: &[String]) -> Result<Self> {
        let read = |typed: &[String]| -> Result<Vec<Glob>> {
            typed.iter().map(|typed| pattern(root, typed)).collect()
        };
        Ok(Self { paths: read(paths)?, exclude: read(exclude)? })
    }

    pub fn holds(&self, path: &RelPath) -> bool {
        let is_named = self.paths.is_empty() || self.paths.iter().any(|named| covers(named, path));
        is_named && !self.excludes(path)
    }

    /// Whether the file was given by its own path.
    pub fn names(&self, path: &RelPath) -> bool {
        self.paths.iter().any(|named| named.as_str() == path.as_str()) && !self.excludes(path)
    }

    pub fn excludes(&self, path: &RelPath) -> bool {
        self.exclude.iter().any(|pattern| covers(pattern, path))
    }

    /// A pattern that matches nothing is a slip, and would adopt other files than were meant.
    pub fn check(&self, root: &Path, found: &BTreeSet<RelPath>) -> Result<()> {
        for named in &self.paths {
            if !found.iter().any(|path| is_adoptable(path) && covers(named, path)) {
                let problem = format!("`{}` matches no .cu or .ptx file", named.as_str());
                return Err(Error::usage(problem, fix(root, named, found)));
            }
        }
        for pattern in &self.exclude {
            let exists = RelPath::root().join(pattern.as_str()).under(root).exists();
            if !exists && !found.iter().any(|path| covers(pattern, path)) {
                let problem = format!("--exclude `{}` matches nothing", pattern.as_str());
                return Err(Error::usage(problem, fix(root, pattern, found)));
            }
        }
        if !self.exclude.is_empty()
            && found.iter().any(is_adoptable)
            && !found.iter().any(|path| is_adoptable(path) && self.holds(path))
        {
            let problem = "--exclude leaves no .cu or .ptx file to adopt";
            return Err(Error::usage(problem, "exclude less"));
        }
        Ok(())
    }
}

pub fn is_adoptable(path: &RelPath) -> bool {
    path.has_extension("cu") || FileKind::of_code(path).is_some()
}

fn covers(pattern: &Glob, path: &RelPath) -> bool {
    pattern.as_str() == "." || pattern.covers(path)
}

fn pattern(root: &Path, typed: &str) -> Result<Glob> {
    let place = Path::new(typed);
    let relative = if place.is_absolute() {
        RelPath::between(root, &dunce::canonicalize(place).unwrap_or(place.to_owned()))
    } else {
        Some(RelPath::root().join(typed))
    };
    let Some(path) = relative.filter(|path| !path.leaves_root()) else {
        let problem = format!("`{typed}` is outside the folder that init configures");
        let help = "run `init` in a folder above it, or name that folder with -C";
        return Err(Error::usage(problem, help));
    };
    path.as_str().parse().map_err(usage_error)
}

fn fix(root: &Path, pattern: &Glob, found: &BTreeSet<RelPath>) -> String {
    let typed = RelPath::root().join(pattern.as_str());
    if typed.under(root).exists() {
        let ignored = "name a file itself if git ignores it";
        return format!("name the folders of the sources and of the PTX; {ignored}");
    }
    let anywhere = format!("**/{typed}");
    if anywhere.parse::<Glob>().is_ok_and(|glob| found.iter().any(|path| glob.covers(path))) {
        return format!("paths start at this folder: did you mean `{anywhere}`?");
    }
    let neighbours: Vec<String> = files::list(&typed.parent().under(root))
        .iter()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    match text::nearest(typed.file_name(), neighbours.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{}`?", typed.parent().join(near)),
        None => "paths start at this folder: correct it, or leave it out".to_owned(),
    }
}
