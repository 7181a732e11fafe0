//! The rules of docs/architecture.md, held against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// From the bottom up.
const LAYERS: [&str; 21] = [
    "util",
    "diagnostic",
    "cuda",
    "ptx",
    "types",
    "config",
    "lock",
    "graph",
    "host",
    "check",
    "guard",
    "system",
    "toolchain",
    "tools",
    "exec",
    "images",
    "commit",
    "build",
    "build_script",
    "commands",
    "cli",
];

/// A build script speaks to Cargo by printing, and NVRTC's worker to its parent.
const PRINTERS: [&str; 4] = ["cli", "guard", "build_script", "system::nvrtc::worker"];

/// `["check", "survey"]`
type ItemPath = Vec<String>;

/// What one file says, outside its tests.
#[derive(Default)]
struct Module {
    /// What each `use` brings in, by the name that it gets here.
    imports: BTreeMap<String, ItemPath>,
    mentions: Vec<ItemPath>,
    prints: bool,
}

impl Module {
    fn add_import(&mut self, mut path: ItemPath, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.add_import(path, &step.tree);
            }
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|item| self.add_import(path.clone(), item));
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.push(ident.to_string());
                self.imports.insert(ident.to_string(), path.clone());
                self.mentions.push(path);
            }
            syn::UseTree::Glob(_) => self.mentions.push(path),
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        // Passing a name on is no use of it.
        let used = self.mentions.len();
        self.add_import(Vec::new(), &item.tree);
        if !matches!(item.vis, syn::Visibility::Inherited) {
            self.mentions.truncate(used);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: ItemPath = path.segments.iter().map(|part| part.ident.to_string()).collect();
        self.prints |= match &names[..] {
            [name] => ["print", "println", "eprint", "eprintln", "dbg"].contains(&name.as_str()),
            [.., from, name] => {
                ["io", "anstream"].contains(&from.as_str())
                    && ["stdout", "stderr"].contains(&name.as_str())
            }
            [] => false,
        };
        if names.len() > 1 {
            self.mentions.push(names);
        }
        visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    /// `files` are paths below `src`, with their text.
    fn parse<T: AsRef<str>>(files: impl IntoIterator<Item = (T, T)>) -> Self {
        let mut modules = BTreeMap::new();
        for (path, text) in files {
            let names = path.as_ref().trim_end_matches(".rs").split(['/', '\\']);
            let name: ItemPath = names.filter(|name| *name != "mod").map(str::to_owned).collect();
            if LAYERS.contains(&name[0].as_str()) && !name.contains(&"tests".to_owned()) {
                let mut module = Module::default();
                module.visit_file(&syn::parse_file(text.as_ref()).unwrap());
                modules.insert(name, module);
            }
        }
        Self(modules)
    }

    /// The file that defines what `from` calls `path`, if it is one of ours.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<ItemPath> {
        let mut here = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&here[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => here.clear(),
                "super" => drop(here.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => here = child,
                _ if index == 0 => return None,
                _ => {
                    let passed_on = self.0.get(&here)?.imports.get(name);
                    return passed_on.and_then(|path| self.resolve(&here, path)).or(Some(here));
                }
            }
        }
        Some(here)
    }

    fn imports(&self, name: &ItemPath) -> BTreeSet<ItemPath> {
        let mentions = self.0[name].mentions.iter();
        let found = mentions.filter_map(|path| self.resolve(name, path));
        found.filter(|other| other != name && !other.is_empty()).collect()
    }

    fn faults(&self) -> Vec<String> {
        let layer = |name: &ItemPath| LAYERS.iter().position(|layer| *layer == name[0]);
        let command = |name: &ItemPath| name.get(1).filter(|_| name[0] == "commands").cloned();
        let mut faults = Vec::new();
        let mut graph: BTreeMap<_, _> =
            self.0.keys().map(|name| (name, self.imports(name))).collect();
        for (&name, imports) in &graph {
            let shown = name.join("::");
            if self.0[name].prints && !PRINTERS.iter().any(|it| shown.starts_with(it)) {
                faults.push(format!("{shown} prints"));
            }
            for other in imports {
                if layer(other) > layer(name) {
                    faults.push(format!("{shown} imports {}, a later layer", other.join("::")));
                }
                if let (Some(own), Some(other)) = (command(name), command(other))
                    && other != own
                    && other != "shared"
                {
                    faults.push(format!("{shown} imports the command {other}"));
                }
            }
        }

        // What imports nothing, or is imported by nothing, is in no circle.
        while let Some(&outside) = graph.keys().find(|&&name| {
            !graph[name].iter().any(|other| graph.contains_key(other))
                || !graph.values().any(|imports| imports.contains(name))
        }) {
            graph.remove(outside);
        }
        for (name, imports) in &graph {
            let inside = imports.iter().filter(|other| graph.contains_key(other));
            let inside: Vec<String> = inside.map(|other| other.join("::")).collect();
            faults.push(format!("{} is in a circle with {}", name.join("::"), inside.join(", ")));
        }
        faults
    }
}

#[test]
fn the_source_keeps_its_layers() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&src) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&src).unwrap().to_str().unwrap().to_owned();
            files.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
    let first_name = |path: &str| path.split(['/', '\\', '.']).next().unwrap().to_owned();
    let found: BTreeSet<String> = files.iter().map(|(path, _)| first_name(path)).collect();
    let known = LAYERS.into_iter().chain(["lib", "main", "fuzzing"]).map(str::to_owned);
    assert_eq!(found, known.collect(), "give a new module its place in LAYERS");

    let faults = Crate::parse(files).faults();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_kind_of_fault_is_found() {
    let files = [
        ("util/mod.rs", "fn f() { crate::cli::run() }"),
        ("cli/mod.rs", "pub fn run() { println!() }"),
        ("ptx/mod.rs", "pub use a::A;"),
        ("ptx/a.rs", "use super::b::B; pub struct A;"),
        ("ptx/b.rs", "use crate::ptx::{A}; pub struct B;"),
        ("commands/mod.rs", ""),
        ("commands/init.rs", "fn f() { eprintln!() }"),
        ("commands/diff.rs", "use super::init;"),
    ];
    let expected = [
        "commands::diff imports the command init",
        "commands::init prints",
        "util imports cli, a later layer",
        "ptx::a is in a circle with ptx::b",
        "ptx::b is in a circle with ptx::a",
    ];
    assert_eq!(Crate::parse(files).faults(), expected);
}
