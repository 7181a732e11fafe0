//! Whose file is this? Sorts the paths that a compiler writes into the project's, the toolkit's and others'.

use std::path::{Path, PathBuf};

use super::spelling::Speller;
use crate::config::{Include, InputPath, RelPath, Roots, shell};
use crate::graph::Output;
use crate::system::process::ansi;
use crate::toolchain::{Toolkit, layout};
use crate::util::text::Invalid;

pub struct Origins<'a> {
    pub root: &'a Path,
    pub roots: &'a Roots,
    /// The root as nvcc is given it.
    pub working_folder: PathBuf,
    output: &'a Output,
    toolkit: &'a Toolkit,
    pub scratch: &'a Path,
    speller: Speller,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Origin {
    Project(RelPath),
    Sdk(InputPath),
    /// The toolkit's, the system's or our own, by a name that is the same on every machine.
    Provided(String),
    Foreign(PathBuf),
}

impl Origin {
    pub fn is_toolkits(&self) -> bool {
        matches!(self, Self::Provided(name) if name.starts_with("cuda/"))
    }
}

/// nvcc.exe runs its steps through cmd, which would leave such a folder for `C:\Windows`.
pub fn check_working_folder(root: &Path) -> Result<(), Invalid> {
    if layout::is_verbatim(root) {
        let problem =
            "is on a network share or has too long a path, and nvcc.exe cannot work there";
        return Err(Invalid::new(problem, "rebuild in a checkout on a local drive, near its root"));
    }
    shell::check_path(&root.to_string_lossy())
}

impl<'a> Origins<'a> {
    pub fn new(
        roots: &'a Roots,
        output: &'a Output,
        toolkit: &'a Toolkit,
        scratch: &'a Path,
    ) -> Self {
        let root = &roots.project;
        let working_folder = ansi::spelling(root);
        Self { root, roots, working_folder, output, toolkit, scratch, speller: Speller::default() }
    }

    /// `None` if there is no such file, as for `<built-in>` or the name in a `#line`.
    pub fn of(&self, spelled: &Path) -> Option<Origin> {
        let path = self.root.join(spelled);
        let real = dunce::canonicalize(&path).ok().filter(|real| real.is_file())?;
        let below = |folders: &[PathBuf], label: &str| {
            let inside = |folder| layout::below(&real, folder).or(layout::below(&path, folder));
            let (folder, inside) = folders.iter().find_map(|it| Some((it, inside(it)?)))?;
            let inside = RelPath::root().join(&inside.to_string_lossy());
            let inside = self.speller.on_disk(folder, &inside);
            Some(Origin::Provided(RelPath::root().join(label).join(inside.as_str()).to_string()))
        };
        // A toolkit may lie under the root, as pixi's does, so it is asked first.
        below(self.toolkit_folders(), "cuda")
            .or_else(|| below(&[self.scratch.to_owned()], "ptxbuild"))
            .or_else(|| below(self.system_folders(), "system").filter(|_| spelled.is_absolute()))
            .or_else(|| self.in_sdk(&path, &real).map(Origin::Sdk))
            .or_else(|| Some(Origin::Project(self.on_disk(&self.in_project(&path, &real)?))))
            .or(Some(Origin::Foreign(real.clone())))
    }

    /// An SDK's folder may hold the project too. Then only its include folders are its own.
    fn in_sdk(&self, path: &Path, real: &Path) -> Option<InputPath> {
        self.output.include.iter().find_map(|include| {
            let Include::Sdk(folder) = include else { return None };
            let variable = include.variable()?;
            let base = self.roots.sdk(variable)?;
            let is_shared = layout::below(self.root, base).is_some();
            let is_included =
                || layout::below(real, &layout::resolve(&self.roots.locate(folder))).is_some();
            if is_shared && (layout::below(real, self.root).is_some() || !is_included()) {
                return None;
            }
            // As it was spelled where that is true, since one copy of an SDK has links where another has none.
            let inside = |path| Some(RelPath::root().join(layout::below(path, base)?.to_str()?));
            let leads_there =
                |rest: &RelPath| layout::is_same(&layout::resolve(&rest.under(base)), real);
            let rest = inside(path).filter(leads_there).or_else(|| inside(real))?;
            let rest = self.speller.on_disk(base, &rest);
            Some(InputPath::root().join(&format!("${{{variable}}}/{rest}")))
        })
    }

    /// The include folders, as the compiler is given them.
    pub fn include_folders(&self) -> Vec<String> {
        let spelled = |include: &Include| match include {
            Include::Sdk(sdk) => ansi::spelling(&self.roots.locate(sdk)).display().to_string(),
            _ => include.as_str().to_owned(),
        };
        self.output.include.iter().map(spelled).collect()
    }

    /// Where the output's SDKs lie on this machine.
    pub fn sdk_folders(&self) -> Vec<PathBuf> {
        let folders =
            self.output.include.iter().filter_map(|include| self.roots.sdk(include.variable()?));
        folders.map(ansi::spelling).collect()
    }

    /// Keeps the spelling that the source used, links and all, unless `..` after a link falsifies it.
    fn in_project(&self, path: &Path, real: &Path) -> Option<RelPath> {
        let Some(spelled) = self.below_root(path).or_else(|| self.below_root(real)) else {
            return self.beside_project(real);
        };
        let leads_there = |root: &Path| {
            dunce::canonicalize(spelled.under(root))
                .is_ok_and(|found| layout::is_same(&found, real))
        };
        let is_true = leads_there(self.root) || leads_there(&self.working_folder);
        if is_true { Some(spelled) } else { RelPath::between(self.root, real) }
    }

    fn below_root(&self, path: &Path) -> Option<RelPath> {
        let rest = layout::below(path, self.root).or(layout::below(path, &self.working_folder))?;
        Some(RelPath::root().join(rest.to_str()?))
    }

    /// cl makes every path absolute, so its spelling does not tell that `../` led to a header.
    /// One was reached that way unless an absolute path in the configuration leads to it.
    fn beside_project(&self, real: &Path) -> Option<RelPath> {
        let Output { include, flags, .. } = self.output;
        let named =
            include.iter().map(Include::as_str).chain(flags.iter().filter_map(|flag| flag.path()));
        let mut absolute = named.map(Path::new).filter(|path| path.is_absolute());
        let holds_it = |path| layout::below(real, &layout::resolve(path)).is_some();
        if !cfg!(windows) || absolute.any(holds_it) {
            return None;
        }
        [self.root, &self.working_folder].into_iter().find_map(|root| {
            let mut above = root.ancestors().enumerate();
            let (steps, rest) =
                above.find_map(|(steps, folder)| Some((steps, layout::below(real, folder)?)))?;
            Some(RelPath::root().join(&"../".repeat(steps)).join(rest.to_str()?))
        })
    }

    /// A path of the project in the letter case that it has on disk, which is the only one that
    /// Linux finds. cl reports the case of the `#include`, or lower case.
    pub fn on_disk(&self, path: &RelPath) -> RelPath {
        self.speller.on_disk(self.root, path)
    }

    pub fn toolkit_folders(&self) -> &[PathBuf] {
        &self.toolkit.facts.include_folders
    }

    fn system_folders(&self) -> &[PathBuf] {
        self.toolkit.system_folders()
    }

    /// Where `#include` looks after the project's folders.
    pub fn provided_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.toolkit_folders().iter().chain(self.system_folders())
    }

    /// The include folders that lie within the system's, such as /usr/include/eigen3. Their headers are not the system's own.
    pub fn libraries_among_the_systems(&self) -> Vec<PathBuf> {
        let folders = self.output.search_folders().into_iter();
        let folders = folders.map(|folder| layout::resolve(&self.roots.locate(&folder)));
        let is_library = |folder: &PathBuf| {
            self.system_folders().iter().any(|system| layout::below(folder, system).is_some())
                && self.provided_folders().all(|provided| layout::below(provided, folder).is_none())
        };
        folders.filter(is_library).collect()
    }

    /// How the toolkit or the system spells the header that `#include <name>` finds there.
    pub fn provided_on_disk(&self, name: &RelPath) -> Option<RelPath> {
        let in_one_of = |folders: &[PathBuf]| {
            let folder = folders.iter().find(|folder| name.under(folder).is_file())?;
            Some(self.speller.on_disk(folder, name))
        };
        // The Windows SDK's own capitals are arbitrary. What Linux has too is in lower case.
        let is_standard = |path: &RelPath| !path.as_str().contains(char::is_uppercase);
        let of_system = || in_one_of(self.system_folders()).filter(is_standard);
        in_one_of(self.toolkit_folders()).or_else(of_system)
    }

    /// Makes the `.file` lines of `-lineinfo` the same on every machine.
    pub fn rewrite_file_directives(&self, ptx: &[u8]) -> Vec<u8> {
        let mut rewritten = Vec::with_capacity(ptx.len());
        for line in ptx.split_inclusive(|&byte| byte == b'\n') {
            match self.file_directive(line) {
                Some(directive) => rewritten.extend(directive.as_bytes()),
                None => rewritten.extend(line),
            }
        }
        rewritten
    }

    fn file_directive(&self, line: &[u8]) -> Option<String> {
        line.trim_ascii_start().strip_prefix(b".file")?;
        let quote = memchr::memchr(b'"', line)?;
        let spelled = unquote(&line[quote..])?.0;
        let name = match self.of(&spelled) {
            Some(Origin::Project(path)) => path.to_string(),
            Some(Origin::Sdk(path)) => path.to_string(),
            Some(Origin::Provided(name)) => name,
            Some(Origin::Foreign(_)) => return None,
            None => self.below_root(&spelled)?.to_string(),
        };
        // PTX is ASCII. Older toolkits also add the file's time and size, which are dropped.
        let escaped = name.bytes().map(|byte| {
            if byte.is_ascii() { char::from(byte).to_string() } else { format!("\\{byte:03o}") }
        });
        let directive = str::from_utf8(&line[..quote]).ok()?;
        Some(format!("{directive}\"{}\"\n", escaped.collect::<String>()))
    }
}

/// Reads the C string literal that `text` starts with, and returns it with what follows.
pub fn unquote(text: &[u8]) -> Option<(PathBuf, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut bytes = Vec::new();
    loop {
        let (byte, after) = match rest {
            [b'"', after @ ..] => return Some((ansi::decode(&bytes).into_owned().into(), after)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', byte @ (b'\\' | b'"' | b'\''), after @ ..] => (*byte, after),
            [byte, after @ ..] => (*byte, after),
            [] => return None,
        };
        bytes.push(byte);
        rest = after;
    }
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_cmd_cannot_work_in_is_refused() {
        assert_eq!(check_working_folder(Path::new(r"C:\My Projects (x64)")), Ok(()));
        let refusal = check_working_folder(Path::new(r"\\?\UNC\server\share\app")).unwrap_err();
        assert!(refusal.problem.contains("network share"));
    }
}
