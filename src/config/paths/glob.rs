//! Patterns for kernels' names and for paths.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::config::RelPath;
use crate::diagnostic::{IoContext, Result};
use crate::util::files;
use crate::util::text::Invalid;
use crate::util::walk::{self, Repeats};

#[derive(Debug, Clone)]
pub struct Glob {
    text: RelPath,
    matcher: Matcher,
    /// Whether it was typed with a slash, which `./a` and `a/` lose.
    is_path: bool,
}

/// Compiling a regex shows in the time of a `check`, so the usual forms do without.
#[derive(Debug, Clone)]
enum Matcher {
    Exact,
    OneStar {
        before: String,
        after: String,
    },
    /// `folder/**/*ending`. The folder is empty, or ends in its slash.
    Below {
        folder: String,
        ending: String,
    },
    General(GlobMatcher),
}

fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, self.is_path) == (&other.text, other.is_path)
    }
}

impl Glob {
    pub fn as_str(&self) -> &str {
        self.text.as_str()
    }

    pub fn is_path(&self) -> bool {
        self.is_path
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.matcher, Matcher::Exact)
    }

    /// A name with brackets in it also matches itself.
    pub fn matches(&self, name: &str) -> bool {
        name == self.as_str()
            || match &self.matcher {
                Matcher::Exact => false,
                Matcher::OneStar { before, after } => {
                    let starred =
                        name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
                    starred.is_some_and(|starred| !starred.contains('/'))
                }
                Matcher::Below { folder, ending } => {
                    name.strip_prefix(folder).is_some_and(|rest| rest.ends_with(ending))
                }
                Matcher::General(matcher) => matcher.is_match(name),
            }
    }

    /// Whether this names `path` or a folder above it.
    pub fn covers(&self, path: &RelPath) -> bool {
        let path = path.as_str();
        path.match_indices('/')
            .map(|(end, _)| &path[..end])
            .chain([path])
            .any(|part| self.matches(part))
    }

    /// The folder in which [`Self::sources`] starts to look, unless this names one file.
    pub fn base(&self, root: &Path) -> Option<RelPath> {
        let fixed: Vec<&str> =
            self.as_str().split('/').take_while(|part| !has_wildcard(part)).collect();
        Some(RelPath::root().join(&fixed.join("/"))).filter(|base| base.under(root).is_dir())
    }

    /// The folders below its base that [`Self::sources`] reads.
    pub fn folders(
        &self,
        root: &Path,
        is_excluded: impl Fn(&RelPath) -> bool,
    ) -> Result<Vec<RelPath>> {
        let folders = RefCell::new(Vec::new());
        self.sources(root, |path| {
            let is_read = path.under(root).is_dir() && !is_excluded(path);
            folders.borrow_mut().extend(is_read.then(|| path.clone()));
            !is_read
        })?;
        Ok(folders.into_inner())
    }

    /// The files that match, sorted. The name of a folder stands for the `.cu` files in it.
    ///
    /// As in a shell, wildcards pass over hidden names. So they do over folders that `is_excluded`.
    pub fn sources(
        &self,
        root: &Path,
        is_excluded: impl Fn(&RelPath) -> bool,
    ) -> Result<Vec<RelPath>> {
        let parts: Vec<&str> = self.as_str().split('/').collect();
        let fixed = parts.iter().take_while(|part| !has_wildcard(part)).count();
        let (folder, wild) = match self.text.under(root).metadata() {
            Ok(literal) if literal.is_dir() => (self.text.clone(), &[][..]),
            Ok(_) => return Ok(vec![self.text.clone()]),
            Err(cause) if self.is_exact() && !files::is_absence(&cause) => {
                return Err(cause).cannot("read", &self.text);
            }
            Err(_) if self.is_exact() => return Ok(Vec::new()),
            Err(_) => (RelPath::root().join(&parts[..fixed].join("/")), &parts[fixed..]),
        };
        let spelled = |inside: &Path| folder.join(&inside.to_string_lossy());
        let steps = folder_steps(wild);
        let is_unbounded = wild.contains(&"**");
        let repeats = if is_unbounded { Repeats::OncePerName } else { Repeats::Keep };
        let enter = |below: &Path| {
            let depth = below.components().count();
            let may_hold_a_match = match steps.get(depth - 1) {
                Some(step) => step.matches(spelled(below).file_name()),
                None => is_unbounded || depth < wild.len(),
            };
            may_hold_a_match && !walk::is_hidden(below) && !is_excluded(&spelled(below))
        };
        let mut sources = Vec::new();
        let listing = walk::listing(&folder.under(root), repeats, enter)?;
        for file in listing.files {
            let path = spelled(&file);
            let is_wanted = if wild.is_empty() {
                path.has_extension("cu")
            } else {
                self.matches(path.as_str())
            };
            if is_wanted && !walk::is_hidden(&file) {
                sources.push(if is_excluded(&path) { path } else { folder.join_found(&file)? });
            }
        }
        if is_unbounded {
            if listing.has_links {
                remove_repeats(root, &mut sources);
            }
            sources.sort();
        }
        Ok(sources)
    }
}

/// Keeps one way to each file: that with no link to a folder in it, or else the first.
fn remove_repeats(root: &Path, sources: &mut Vec<RelPath>) {
    let mut folders = HashMap::new();
    let mut real = |path: &RelPath| {
        let folder = folders
            .entry(path.parent())
            .or_insert_with_key(|folder| dunce::canonicalize(folder.under(root)).ok());
        folder.as_ref().map(|folder| folder.join(path.file_name()))
    };
    sources.sort_by_cached_key(|path| real(path) != Some(path.under(root)));
    let mut seen = HashSet::new();
    sources.retain(|path| real(path).is_none_or(|real| seen.insert(real)));
}

/// A pattern for each folder on the way to the file, as far as one part means one folder. With them,
/// a folder that could hold no match is not read, and so need not be readable.
fn folder_steps(parts: &[&str]) -> Vec<Glob> {
    let folders = parts.split_last().map_or(&[][..], |(_, folders)| folders);
    folders.iter().take_while(|part| **part != "**").map_while(|part| part.parse().ok()).collect()
}

impl FromStr for Glob {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        const LONGEST: usize = 1024;
        let invalid = |cause: &dyn std::fmt::Display| {
            Invalid::new(
                format!("this is not a valid pattern: {cause}"),
                "patterns use *, **, ?, [abc] and {a,b}",
            )
        };
        // globset panics on a pattern whose regex is too large or too deeply nested.
        if typed.len() > LONGEST || typed.matches('{').count() > 16 {
            return Err(invalid(&"it is over 1024 bytes, or has over 16 pairs of braces"));
        }
        let text: RelPath = typed.parse()?;
        let around = |stars| {
            let (before, after) = text.as_str().split_once(stars)?;
            (!has_wildcard(before) && !has_wildcard(after))
                .then(|| (before.to_owned(), after.to_owned()))
        };
        let matcher = match (around("*"), around("**/*")) {
            _ if !has_wildcard(text.as_str()) => Matcher::Exact,
            (Some((before, after)), _) => Matcher::OneStar { before, after },
            (_, Some((folder, ending)))
                if (folder.is_empty() || folder.ends_with('/')) && !ending.contains('/') =>
            {
                Matcher::Below { folder, ending }
            }
            _ => {
                let glob = GlobBuilder::new(text.as_str()).literal_separator(true).build();
                Matcher::General(glob.map_err(|error| invalid(error.kind()))?.compile_matcher())
            }
        };
        Ok(Self { text, matcher, is_path: typed.contains(['/', '\\']) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_match_what_the_general_matcher_does() {
        for (short, general) in [
            ("gpu/*.cu", "gp[u]/*.cu"),
            ("a*a", "[a]*a"),
            ("*_mma", "*_mm[a]"),
            ("gpu/**/*.cu", "gp[u]/**/*.cu"),
            ("**/*a", "**/*[a]"),
            ("**/*/a.cu", "**/*/[a].cu"),
        ] {
            let [short, general] = [short, general].map(|text| text.parse::<Glob>().unwrap());
            for name in ["gpu/a.cu", "gpu/x/a.cu", "gpu/.cu", "a", "aa", "a/a", "b_mma", "b_mma2"] {
                assert_eq!(short.matches(name), general.matches(name), "{name}");
            }
        }
    }
}
