//! Every source, file of device code and build file that `init` saw: adopted, or why not and what would adopt it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Adopted;
use super::scan::builds::BuildFile;
use super::scan::device::{self, Found};
use super::scan::discovery::{Barren, Discovery, Ground};
use super::scan::new_outputs;
use super::search::adoption::Adoption;
use super::search::freeze::Obstacle;
use crate::config::{FileKind, RelPath};

const NAME_IT: &str = "to adopt it, add `--force . FILE` to this command";
const SEE_WARNING: &str = "see its warning";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sort {
    Source,
    DeviceCode,
    BuildFile,
}

#[derive(Debug)]
pub struct Item {
    pub path: RelPath,
    pub sort: Sort,
    /// `None` if it is adopted; or for a build file, if its commands were followed.
    pub omission: Option<Omission>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Omission {
    pub reason: String,
    pub remedy: String,
}

fn omitted(reason: impl Into<String>, remedy: impl Into<String>) -> Option<Omission> {
    Some(Omission { reason: reason.into(), remedy: remedy.into() })
}

struct Accountant<'a> {
    discovery: &'a Discovery<'a>,
    /// The outputs, their sources, and the files that those include or were made from.
    guarded: BTreeSet<&'a RelPath>,
    /// What kept an output out, by its path and by its source's.
    obstacles: BTreeMap<&'a RelPath, &'a Obstacle>,
}

/// `failed` are the outputs that cannot be built, and are no longer among the adoption's.
pub fn take(adoption: &Adoption, failed: &[Adopted], builds: &[BuildFile]) -> Vec<Item> {
    let Adoption { discovery, files, foreign, .. } = adoption;
    let mut guarded = BTreeSet::from_iter(files.iter().flat_map(|it| [&it.path, &it.source]));
    let sources = discovery.sources.iter().filter(|source| guarded.contains(&source.path));
    guarded.extend(Vec::from_iter(sources.flat_map(|source| &source.headers)));
    guarded.extend(foreign.iter().flat_map(|file| file.inputs.iter().chain([&file.path])));
    guarded.extend(discovery.ground.kept);
    let obstacles =
        failed.iter().flat_map(|it| [&it.path, &it.source].into_iter().zip([&it.frozen; 2]));
    let obstacles = obstacles.filter_map(|(path, it)| Some((path, it.as_ref()?))).collect();
    let accountant = Accountant { discovery, guarded, obstacles };

    let inventory = discovery.ground.inventory;
    let item = |path: &RelPath, sort, omission| Item { path: path.clone(), sort, omission };
    let mut items = Vec::new();
    for path in inventory.files.union(&inventory.set_aside) {
        if inventory.is_source(path) {
            items.push(item(path, Sort::Source, accountant.of(path, Accountant::source)));
        } else if FileKind::of_code(path).is_some() {
            items.push(item(path, Sort::DeviceCode, accountant.of(path, Accountant::device_code)));
        }
    }
    items.extend(device::misnamed(inventory).map(|path| {
        let remedy = "give it the ending .ptx, .fatbin or .cubin, in the program too";
        item(path, Sort::DeviceCode, omitted("it is device code with another ending", remedy))
    }));
    items.extend(device::embedded(inventory).into_iter().map(|path| {
        let remedy = "if it ships, have [[bindings]] with `embed = true` write it, or load a file";
        item(path, Sort::DeviceCode, omitted("it is host code with a module inside", remedy))
    }));
    items.extend(
        builds.iter().map(|it| item(&it.script.path, Sort::BuildFile, accountant.build(it))),
    );
    items.sort_by(|a, b| (a.sort, &a.path).cmp(&(b.sort, &b.path)));
    items
}

impl Accountant<'_> {
    /// `in_scope` gives the reason for a file that `init` was free to adopt.
    fn of(
        &self,
        path: &RelPath,
        in_scope: fn(&Self, &RelPath) -> Option<Omission>,
    ) -> Option<Omission> {
        let inventory = self.discovery.ground.inventory;
        if self.guarded.contains(path) {
            None
        } else if inventory.scope.excludes(path) {
            omitted("it is excluded", "drop that --exclude")
        } else if !inventory.scope.holds(path) {
            omitted("it lies outside the paths that were given", "add it to them")
        } else if !inventory.files.contains(path) {
            omitted("it lies in a hidden folder, or one named like a build's", NAME_IT)
        } else if let Some(obstacle) = self.obstacles.get(path) {
            omitted(obstacle.reason().trim_end_matches(" when it was adopted"), SEE_WARNING)
        } else {
            in_scope(self, path)
        }
    }

    fn source(&self, path: &RelPath) -> Option<Omission> {
        let Discovery { ground, sources, ruled_out, found, .. } = self.discovery;
        let Some(source) = sources.iter().find(|source| source.path == *path) else {
            return omitted("nvcc would hand its path to a shell", "rename it");
        };
        let logged = Vec::from_iter(ground.logs.of_source(path).map(|command| command.kind));
        match ruled_out.sources.get(path) {
            Some(Barren::Compiler) => omitted(
                "it compiles to no entry point or callable program",
                "if a macro switches its kernels on, give that with --flag; \
                 for device functions, `--flag -rdc=true`",
            ),
            Some(Barren::Text) => {
                omitted("it shows no kernel, and no compile said otherwise", NAME_IT)
            }
            None if logged.contains(&Some(FileKind::OptixIr)) => omitted(
                "the log compiles it to OptiX-IR, which cannot be committed",
                "add --build-time",
            ),
            None if !logged.is_empty() => omitted(
                "the log compiles it into the program, not to a file that is loaded",
                NAME_IT,
            ),
            None if !ground.logs.paths.is_empty() => {
                omitted("no logged command compiles it", NAME_IT)
            }
            None if source.is_program => omitted("it is a program, with its own `main`", NAME_IT),
            None if found.is_empty() => {
                omitted("another file lies where its output would", NAME_IT)
            }
            None => omitted("none of the committed device code is made from it", NAME_IT),
        }
    }

    fn device_code(&self, path: &RelPath) -> Option<Omission> {
        const EXCLUDE: &str = "if nothing loads it, delete it or give --exclude";
        match self.discovery.found.iter().find(|found| found.path == *path) {
            None => omitted("--build-time passes over what is committed", "leave that option out"),
            Some(Found { fault: Some(fault), .. }) => omitted(fault, EXCLUDE),
            Some(found) if found.is_ptx() => {
                omitted("it has no source, and is too damaged or oddly named to freeze", EXCLUDE)
            }
            Some(_) => omitted(
                "no one source seems to make it, and a binary cannot be frozen",
                "if it is linked from several, give them a [[binary]] with `link = true`",
            ),
        }
    }

    fn build(&self, file: &BuildFile) -> Option<Omission> {
        let Discovery { ground: Ground { logs, inventory, .. }, claims, .. } = self.discovery;
        let own = Vec::from_iter(claims.scripted().filter(|it| it.script == file.script.path));
        let remedy =
            format!("log it with {}, and add `--force --commands nvcc.log`", file.how_to_log());
        if inventory.scope.excludes(&file.script.path) {
            omitted("it is excluded", "drop that --exclude")
        } else if !own.is_empty() && own.iter().all(|command| command.is_followed()) {
            None
        } else if !logs.paths.is_empty() {
            omitted(
                "the log was read instead",
                "if that is of another build, give --commands a log of this one too",
            )
        } else if file.device_line().is_none() {
            omitted(
                "it names CUDA, but no file of device code",
                "if it makes one, give its log to --commands",
            )
        } else if own.is_empty() {
            omitted("init found no command in it that it can follow", remedy)
        } else {
            omitted("init cannot follow all of its flags", remedy)
        }
    }
}

/// The build steps that run nvcc, and seem to write where the outputs lie.
pub fn overwriters(adoption: &Adoption, builds: &[BuildFile]) -> Vec<(RelPath, usize)> {
    let Adoption { discovery, files, .. } = adoption;
    let inventory = discovery.ground.inventory;
    let step = |build: &BuildFile| {
        let script = &build.script;
        let own = Vec::from_iter(discovery.claims.scripted().filter(|it| it.script == script.path));
        let writes_elsewhere =
            ["OUT_DIR", "BINARY_DIR"].iter().any(|it| script.line_with(it).is_some());
        let names_place = |file: &Adopted| {
            let folder = file.path.parent();
            let ends = ["/", "\\"].map(|slash| format!("{slash}{}", folder.file_name()));
            let starts = ["/", "\\"].map(|slash| format!("{}{slash}", folder.file_name()));
            let mut names =
                ends.iter().chain(&starts).map(String::as_str).chain([file.path.file_name()]);
            folder == script.path.parent() || names.any(|name| script.line_with(name).is_some())
        };
        files.iter().find_map(|file| {
            let command = own.iter().find(|it| it.covers(&file.source, Some(&file.path)));
            match command.map(|it| (it.line, it.place_for(&file.source))) {
                Some((line, Some(place))) => (place == file.path).then_some(line),
                Some((line, None)) => (!writes_elsewhere).then_some(line),
                None if !own.is_empty() || !new_outputs::is_lasting(inventory, &file.path) => None,
                None => {
                    let runs_nvcc = script.line_with("nvcc").or(script.line_with("CUDA_COMPILER}"));
                    build.device_line().and(runs_nvcc).filter(|_| names_place(file))
                }
            }
        })
    };
    let builds = builds.iter().filter(|_| !discovery.ground.build_time);
    let mut steps =
        Vec::from_iter(builds.filter_map(|build| Some((build.script.path.clone(), step(build)?))));
    // A log proves that there is such a step, though not where it stands.
    let logged = files.iter().find_map(|Adopted { source, path, .. }| {
        discovery
            .ground
            .logs
            .of_source(source)
            .find(|it| it.place_for(source).as_ref() == Some(path))
    });
    steps.extend(logged.filter(|_| steps.is_empty()).map(|it| (it.script.clone(), it.line)));
    steps
}
