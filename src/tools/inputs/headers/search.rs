//! Repeats the preprocessor's search for each name that the files ask for.
//!
//! Before a compile it follows every name, to foresee what may be read. Afterwards an `#include`
//! counts only if it leads to a file that was entered: otherwise a condition skipped it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::entered::{Entered, FileId};
use crate::config::{InputPath, KERNELS_FILE, RelPath};
use crate::graph::Output;
use crate::lock::Seen;
use crate::tools::inputs::includes::{self, Directive, Macros, Mention};
use crate::tools::inputs::origins::Origins;
use crate::tools::inputs::source_file::SourceFile;

pub struct Search<'a> {
    output: &'a Output,
    origins: &'a Origins<'a>,
    /// `None` before the compile.
    entered: Option<&'a Entered>,
    pub folders: Vec<InputPath>,
    pending: Vec<InputPath>,
    /// Each file with the folder that it was found in. Links may give both endless names.
    scanned: HashSet<(FileId, Option<FileId>)>,
    /// The files that some name led to.
    named: HashSet<InputPath>,
    pub files: BTreeMap<InputPath, Rc<SourceFile>>,
    /// Every path that was tried.
    pub tried: BTreeSet<InputPath>,
    /// All but the files that were read.
    pub seen: BTreeSet<Seen>,
    /// Each mention that Linux would not find, as a sentence.
    pub misspelt: BTreeSet<String>,
    /// Each `__has_include` whose name is not known, with its file.
    pub unknown: BTreeSet<String>,
    /// Where a `__has_include` may have looked by an absolute path.
    pub tested_outside: BTreeSet<PathBuf>,
}

/// Who asks for a name.
#[derive(Clone, Copy)]
struct Asker<'a> {
    label: &'a str,
    /// Where `"name"` looks first, if that is in the project.
    folder: Option<&'a InputPath>,
}

/// The way of one name through the project's folders.
#[derive(Default)]
struct Lookup {
    /// A miss keeps its `..`, since the folder before that need not be there in every checkout.
    missed_beside: Option<InputPath>,
    missed: Vec<InputPath>,
    /// More than one only for `#include_next`.
    found: Vec<InputPath>,
    climbed: Vec<InputPath>,
}

fn quoted(name: &str) -> Mention<'_> {
    Mention { name, is_quoted: true, kind: Directive::Include }
}

impl<'a> Search<'a> {
    /// Starts at the source and the pre-included headers.
    pub fn new(output: &'a Output, origins: &'a Origins<'a>, entered: Option<&'a Entered>) -> Self {
        let mut search = Self {
            output,
            origins,
            entered,
            folders: output.search_folders(),
            pending: Vec::new(),
            scanned: HashSet::new(),
            named: HashSet::from([(&output.source).into()]),
            files: BTreeMap::new(),
            tried: BTreeSet::new(),
            seen: BTreeSet::new(),
            misspelt: BTreeSet::new(),
            unknown: BTreeSet::new(),
            tested_outside: BTreeSet::new(),
        };
        search.add((&output.source).into());
        let root = InputPath::root();
        let lists = output.flags.iter().filter_map(|flag| flag.pre_include());
        for name in lists.flat_map(|list| list.split(',')) {
            search.follow(Asker { label: KERNELS_FILE, folder: Some(&root) }, quoted(name));
        }
        search
    }

    /// Counts a file as read. One that cannot be read is left out, which its caller notices.
    pub fn add(&mut self, path: InputPath) {
        self.tried.insert(path.clone());
        if !self.files.contains_key(&path)
            && let Ok(file) = SourceFile::read(&self.origins.roots.locate(&path))
        {
            self.files.insert(path.clone(), Rc::new(file));
            self.pending.push(path);
        }
    }

    /// Counts as read the file that the compiler opened by this path from the root.
    pub fn add_opened(&mut self, spelled: &str) {
        let mut climbed = Vec::new();
        self.add(self.open(spelled, &mut climbed));
        self.seen.extend(climbed.into_iter().map(Seen::Climbed));
    }

    /// Follows the names in the files that were added, and in those that they lead to.
    pub fn run(&mut self) {
        while !self.pending.is_empty() {
            while let Some(path) = self.pending.pop() {
                let folder = path.parent().unwrap_or_else(InputPath::root);
                let id = |path: &InputPath| FileId::of(&self.origins.roots.locate(path));
                if id(&path).is_some_and(|file| self.scanned.insert((file, id(&folder)))) {
                    let file = Rc::clone(&self.files[&path]);
                    let asker = Asker { label: path.as_str(), folder: Some(&folder) };
                    includes::mentions(&file.directives).for_each(|name| self.follow(asker, name));
                }
            }
            self.follow_macros();
        }
    }

    fn follow_macros(&mut self) {
        let definitions = self.output.flags.iter().filter_map(|flag| flag.definition());
        let from_flags: String = definitions
            .map(|text| format!("#define {}\n", text.replacen('=', " ", 1).replace('\\', "")))
            .collect();
        let files = self.files.clone();
        let sources = files.values().map(|file| &*file.directives);
        let macros = Macros::defined_in(sources.chain([&*from_flags]));
        let mut done = HashSet::new();
        for (path, file) in &files {
            let mut expansions = macros.expansions(&file.directives).peekable();
            let folder = path.parent().unwrap_or_else(InputPath::root);
            let folder_id = || FileId::of(&self.origins.roots.locate(&folder));
            if expansions.peek().is_none() || !done.insert((file.hash, folder_id())) {
                continue;
            }
            for expansion in expansions {
                if expansion.is_unknown {
                    self.unknown.insert(format!("{path}: {}", expansion.line));
                }
                for mention in expansion.mentions {
                    self.follow(Asker { label: path.as_str(), folder: Some(&folder) }, mention);
                }
            }
        }
    }

    /// The toolkit's headers look in the project's include folders too.
    pub fn follow_toolkit_header(&mut self, header: &Path) {
        let Ok(file) = SourceFile::read(header) else { return };
        for mention in includes::mentions(&file.directives) {
            let is_beside = || header.parent().is_some_and(|own| own.join(mention.name).is_file());
            // Which of the system's headers they ask for depends on the host, and stays out of the lock.
            let own = self.folders.iter().map(|folder| self.origins.roots.locate(folder));
            let mut folders = own.chain(self.origins.toolkit_folders().iter().cloned());
            let is_the_systems = !folders.any(|folder| folder.join(mention.name).is_file());
            if !(is_the_systems || (mention.is_quoted && is_beside())) {
                self.follow(Asker { label: "the toolkit", folder: None }, mention);
            }
        }
    }

    /// A header that no name led to was asked for by one that macros put together. Its path tells
    /// what that name can have been.
    pub fn explain_the_unnamed(&mut self) {
        let computing =
            self.files.iter().filter(|(_, it)| includes::has_computed_include(&it.directives));
        let askers: BTreeSet<InputPath> = computing.filter_map(|(path, _)| path.parent()).collect();
        let mut names = BTreeSet::new();
        for path in self.files.keys().filter(|path| !self.named.contains(path)) {
            for folder in &self.folders {
                let prefix = if *folder == InputPath::root() { "" } else { &format!("{folder}/") };
                names.extend(path.as_str().strip_prefix(prefix).map(str::to_owned));
            }
        }
        for name in &names {
            for folder in askers.iter().map(Some).chain([None]) {
                self.follow(Asker { label: "a macro", folder }, quoted(name));
            }
        }
    }

    fn follow(&mut self, asker: Asker, mention: Mention) {
        // `__has_warning("-Wall")` looks like a test for a header.
        if mention.name.is_empty() || mention.name.starts_with("-W") {
            return;
        }
        if mention.name.parse::<RelPath>().is_err() {
            if mention.kind == Directive::HasInclude && asker.folder.is_some() {
                self.tested_outside.insert(mention.name.into());
            }
            return;
        }
        let lookup = self.look_up(asker, mention);
        let mut counts = matches!(mention.kind, Directive::HasInclude | Directive::Embed);
        for spelled in &lookup.found {
            let path = self.on_disk(spelled);
            if mention.kind == Directive::Embed || self.was_read(&path) {
                self.named.insert(path.clone());
                self.add(path.clone());
            } else if mention.kind == Directive::HasInclude {
                self.seen.insert(Seen::Present(path.clone()));
            } else {
                continue;
            }
            counts = true;
            self.check_spelling(asker, mention, spelled.as_str(), path.as_str());
        }
        if !counts && !self.was_entered_elsewhere(mention.name) {
            return;
        }
        if let ([], Ok(name), Some(_)) = (&lookup.found[..], mention.name.parse(), asker.folder)
            && let Some(on_disk) = self.origins.provided_on_disk(&name)
        {
            self.check_spelling(asker, mention, name.as_str(), on_disk.as_str());
        }

        self.seen.extend(lookup.climbed.into_iter().map(Seen::Climbed));
        self.seen.extend(lookup.missed_beside.map(Seen::Absent));
        // One name stands for its path in each folder, where the first hit ends the search.
        let is_roundabout = mention.name.contains("..") || mention.name.contains('\\');
        if is_roundabout || mention.kind == Directive::IncludeNext {
            self.seen.extend(lookup.missed.into_iter().map(Seen::Absent));
        } else if !lookup.missed.is_empty() {
            self.seen.insert(Seen::Searched(InputPath::root().join(mention.name)));
        }
    }

    fn look_up(&mut self, asker: Asker, mention: Mention) -> Lookup {
        let mut lookup = Lookup::default();
        let beside = asker.folder.filter(|_| mention.is_quoted);
        for (index, folder) in beside.into_iter().chain(&self.folders).enumerate() {
            let (spelled, mut climbed) = (folder.join(mention.name), Vec::new());
            let path = self.open(spelled.as_str(), &mut climbed);
            self.tried.insert(path.clone());
            if self.origins.roots.locate(&path).is_file() {
                lookup.found.push(path);
                lookup.climbed.extend(climbed);
                if mention.kind != Directive::IncludeNext {
                    break;
                }
            } else if index == 0 && beside.is_some() {
                lookup.missed_beside = Some(spelled);
            } else {
                lookup.missed.push(spelled);
            }
        }
        lookup
    }

    /// A path from the root, without each `..` that only undoes the folder before it.
    fn open(&self, spelled: &str, climbed: &mut Vec<InputPath>) -> InputPath {
        let mut path = InputPath::root();
        for part in spelled.split(['/', std::path::MAIN_SEPARATOR]) {
            path = match path.parent().filter(|_| part == "..") {
                Some(parent) if self.origins.roots.climbs_to_parent(&path) => {
                    climbed.push(path);
                    parent
                }
                _ => path.join(part),
            };
        }
        path
    }

    fn on_disk(&self, path: &InputPath) -> InputPath {
        let plain = RelPath::root().join(path.as_str());
        let is_plain = plain.as_str() == path.as_str() && path.in_sdk().is_none();
        if is_plain { (&self.origins.on_disk(&plain)).into() } else { path.clone() }
    }

    fn was_read(&self, path: &InputPath) -> bool {
        let Some(entered) = self.entered else { return true };
        let full = self.origins.roots.locate(path);
        self.files.contains_key(path)
            || FileId::of(&full).is_some_and(|id| {
                !entered.is_provided(&id) && (entered.has(&id) || entered.has_twin_of(&full))
            })
    }

    /// Whether a folder that is not the project's answered `name` with a file that was entered.
    fn was_entered_elsewhere(&self, name: &str) -> bool {
        let Some(entered) = self.entered else { return false };
        let mut paths = self.origins.provided_folders().map(|folder| folder.join(name));
        paths.any(|path| path.exists() && FileId::of(&path).is_some_and(|id| entered.has(&id)))
    }

    fn check_spelling(&mut self, asker: Asker, mention: Mention, spelled: &str, on_disk: &str) {
        if spelled != on_disk || mention.name.contains('\\') {
            let (file, name) = (asker.label, mention.name);
            self.misspelt.insert(format!("{file} includes `{name}`, which is {on_disk} on disk"));
        }
    }
}
