//! Every nvcc and NVRTC that this machine might offer, with where each was found. Nothing is run here.

use std::path::{Path, PathBuf};

use super::drives::Drives;
use super::{debian, layout, nvrtc, places};
use crate::cuda::Compiler;
use crate::system::{Environment, Machine};

/// Variables by which a user chooses a toolkit or its nvcc, the strongest first.
const TOOLKIT_VARIABLES: [&str; 8] = [
    "NVCC",
    "CUDACXX",
    "CUDA_PATH",
    "CUDA_HOME",
    "CUDA_ROOT",
    "CUDAToolkit_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
    "NVHPC_ROOT",
];
const ENVIRONMENT_VARIABLES: [&str; 2] = ["CONDA_PREFIX", "VIRTUAL_ENV"];

/// The variables that decide which toolkits are found, but for `PATH`.
pub fn variables(environment: &Environment, search: &[String]) -> Vec<String> {
    let in_search = search.iter().flat_map(|entry| entry.split("${").skip(1));
    let fixed = ["PTXBUILD_CUDA_PATHS", "PTXBUILD_NO_SYSTEM_SEARCH", "PTXBUILD_HOME"]
        .into_iter()
        .chain(TOOLKIT_VARIABLES)
        .chain(ENVIRONMENT_VARIABLES)
        .chain(in_search.filter_map(|rest| Some(rest.split_once('}')?.0)));
    fixed.map(str::to_owned).chain(versioned_variables(environment)).collect()
}

fn versioned_variables(environment: &Environment) -> Vec<String> {
    let set = environment.select(|name| name.to_uppercase().starts_with("CUDA_PATH_V"));
    set.into_iter().filter_map(|(name, _)| name.into_string().ok()).collect()
}

/// Where [`Candidates::gather`] looked, for when it found nothing.
pub fn none_found(machine: &Machine, compiler: Compiler) -> String {
    let is_off = machine.environment.is_on("PTXBUILD_NO_SYSTEM_SEARCH");
    let (usual, home) = (if is_off { "" } else { ", the usual places" }, machine.home.toolkits());
    let home = home.display();
    format!(
        "no {compiler} was found in `search`, CUDA_PATH and such variables, PATH{usual} or {home}"
    )
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub compiler: Compiler,
    /// That of NVRTC's library; or of nvcc, as [`layout::resolve_nvcc`] gives it.
    pub path: PathBuf,
    /// Each way in which it was found, as it is shown: `--nvcc`, a variable's name, `registry`.
    pub origins: Vec<String>,
}

impl Candidate {
    /// The strongest variable that chooses it, after that variable's rank.
    pub(super) fn named_by(&self) -> Option<(usize, &'static str)> {
        let mut ranked = TOOLKIT_VARIABLES.into_iter().enumerate();
        ranked.find(|(_, name)| self.origins.iter().any(|origin| origin == name))
    }
}

#[derive(Debug, Default)]
pub struct Candidates {
    pub found: Vec<Candidate>,
    /// Places that were named and led nowhere, each as a sentence.
    pub skipped: Vec<String>,
    /// Those among them that a variable chose.
    pub chosen_in_vain: Vec<String>,
    /// The folders in which another would appear, and the links that may come to lead to another.
    pub listings: Vec<PathBuf>,
    drives: Drives,
    /// Which kinds to look for.
    compilers: Vec<Compiler>,
}

impl Candidates {
    pub fn only(nvcc: &Path, compilers: &[Compiler]) -> Self {
        let mut candidates = Self { compilers: compilers.to_vec(), ..Self::default() };
        candidates.add_nvrtc(nvcc, "--nvcc");
        let inside = if nvcc.is_dir() { layout::compilers_in(nvcc) } else { Vec::new() };
        candidates.add(if inside.is_empty() { vec![nvcc.to_owned()] } else { inside }, "--nvcc");
        candidates
    }

    /// In order of preference among equal builds: what the project names comes first.
    pub fn gather(
        machine: &Machine,
        project: Option<&Path>,
        search: &[String],
        compilers: &[Compiler],
    ) -> Self {
        let environment = machine.environment;
        let mut candidates = Self { compilers: compilers.to_vec(), ..Self::default() };
        for entry in search {
            let root = project.unwrap_or(environment.cwd());
            match expand_entry(entry, root, environment, &mut candidates.drives) {
                Ok(places) => {
                    places.iter().for_each(|it| candidates.add_toolkit(it, "search"));
                    if entry.contains(['*', '?', '[']) {
                        let folders = places.iter().filter_map(|place| place.parent());
                        candidates.listings.extend(folders.map(Path::to_owned));
                    }
                }
                Err(why) => {
                    candidates.skipped.push(format!("`search` entry {entry} is skipped: {why}"))
                }
            }
        }
        candidates.add_from_variables(environment);
        for toolkit in layout::expand(&machine.home.toolkits(), "cuda-*") {
            candidates.add_toolkit(&toolkit, "installed by ptxbuild");
        }
        for toolkit in layout::expand(&machine.home.toolkits(), "nvrtc-*") {
            candidates.add_nvrtc(&toolkit, "installed by ptxbuild");
        }
        candidates.listings.push(machine.home.toolkits());
        if !environment.is_on("PTXBUILD_NO_SYSTEM_SEARCH") {
            candidates.listings.extend(places::USUAL_FOLDERS.map(PathBuf::from));
            for place in candidates.reachable(places::registered(), "registry") {
                // An uninstall leaves its key behind.
                if place.is_dir() {
                    candidates.add_toolkit(&place, "registry");
                }
            }
            for place in places::usual(environment) {
                candidates.add_toolkit(&place, "usual place");
            }
            for place in places::environments(environment, project) {
                candidates.add_environment(&place, "usual place");
            }
        }
        candidates
    }

    fn add_from_variables(&mut self, environment: &Environment) {
        let versioned = versioned_variables(environment);
        let versioned = versioned.iter().map(String::as_str);
        for name in ["PTXBUILD_CUDA_PATHS"].into_iter().chain(TOOLKIT_VARIABLES).chain(versioned) {
            let places = environment.paths(name).into_iter().flat_map(cmake_list).collect();
            for place in self.reachable(places, name) {
                if place.exists() {
                    self.add_toolkit(&place, name);
                    continue;
                }
                let programs = environment.programs(environment.get(name).unwrap_or_default());
                if programs.is_empty() {
                    let note = format!("{name} names {}, which does not exist", place.display());
                    self.chosen_in_vain
                        .extend(TOOLKIT_VARIABLES.contains(&name).then(|| note.clone()));
                    self.skipped.push(note);
                }
                self.add(programs, name);
            }
        }
        for folder in self.reachable(environment.paths("PATH"), "PATH") {
            let native = environment.programs(folder.join("nvcc"));
            let all = native.into_iter().chain(layout::foreign_compiler(&folder));
            self.add(all.flat_map(layout::with_siblings).collect(), "PATH");
        }
        for name in ENVIRONMENT_VARIABLES {
            for place in self.reachable(Vec::from_iter(environment.path(name)), name) {
                self.add_environment(&place, name);
            }
        }
    }

    /// Leaves out, and notes, the places on a drive that does not answer.
    fn reachable(&mut self, mut places: Vec<PathBuf>, origin: &str) -> Vec<PathBuf> {
        places.retain(|place| {
            let reason = self.drives.unreachable_reason(place);
            let note = |why| format!("{} from {origin} is skipped: {why}", place.display());
            self.skipped.extend(reason.as_ref().map(note));
            reason.is_none()
        });
        places
    }

    /// Adds a place that claims to be a toolkit, and so is listed as a stub if it is not one.
    fn add_toolkit(&mut self, place: &Path, origin: &str) {
        let (has_nvrtc, inside) = (self.add_nvrtc(place, origin), layout::compilers_in(place));
        if has_nvrtc && inside.is_empty() {
            return;
        }
        let bin = place.join("bin");
        let unusable = || layout::foreign_compiler(&bin).unwrap_or_else(|| bin.join(layout::NVCC));
        self.add(if inside.is_empty() { vec![unusable()] } else { inside }, origin);
    }

    fn add_environment(&mut self, place: &Path, origin: &str) {
        self.add_nvrtc(place, origin);
        self.add(layout::compilers_in(place), origin);
    }

    /// Adds each nvcc, and the NVRTC of its toolkit.
    fn add(&mut self, compilers: Vec<PathBuf>, origin: &str) {
        for nvcc in compilers {
            self.listings.extend(layout::links_on_the_way(&nvcc));
            let nvcc = layout::resolve_nvcc(&nvcc);
            self.add_nvrtc(debian::prefix_of(&nvcc).unwrap_or(layout::root_of(&nvcc)), origin);
            if self.compilers.contains(&Compiler::Nvcc) {
                self.insert(Compiler::Nvcc, nvcc, origin, layout::is_same);
            }
        }
    }

    /// Returns whether `place` has one.
    fn add_nvrtc(&mut self, place: &Path, origin: &str) -> bool {
        if !self.compilers.contains(&Compiler::Nvrtc) {
            return false;
        }
        let libraries = nvrtc::libraries_in(place);
        for library in &libraries {
            let is_same =
                |a: &Path, b: &Path| layout::is_same(&layout::resolve(a), &layout::resolve(b));
            self.insert(Compiler::Nvrtc, library.clone(), origin, is_same);
        }
        !libraries.is_empty()
    }

    fn insert(
        &mut self,
        compiler: Compiler,
        path: PathBuf,
        origin: &str,
        is_same: fn(&Path, &Path) -> bool,
    ) {
        match self.found.iter_mut().find(|known| is_same(&known.path, &path)) {
            Some(known) if known.origins.iter().any(|known| known == origin) => {}
            Some(known) => known.origins.push(origin.to_owned()),
            None => self.found.push(Candidate { compiler, path, origins: vec![origin.to_owned()] }),
        }
    }
}

/// nixpkgs sets `CUDAToolkit_ROOT` to a list of its packages, with CMake's `;` between them.
fn cmake_list(place: PathBuf) -> Vec<PathBuf> {
    match place.to_str() {
        Some(list) if !place.exists() => list.split_terminator(';').map(PathBuf::from).collect(),
        _ => vec![place],
    }
}

/// The places that a `search` entry names on this machine, or why it names none.
fn expand_entry(
    entry: &str,
    root: &Path,
    environment: &Environment,
    drives: &mut Drives,
) -> Result<Vec<PathBuf>, String> {
    let mut text = String::new();
    let mut rest = entry;
    if let Some(below) =
        rest.strip_prefix('~').filter(|below| below.is_empty() || below.starts_with(['/', '\\']))
    {
        text += &environment.user_folder().ok_or("there is no home folder")?.to_string_lossy();
        rest = below;
    }
    while let Some((before, after)) = rest.split_once("${") {
        let (name, after) = after.split_once('}').ok_or("a `${` has no `}`")?;
        let value = environment.get(name).ok_or_else(|| format!("{name} is not set"))?;
        text += &format!("{before}{}", value.display());
        rest = after;
    }
    text += rest;
    if places::is_for_another_system(&text) {
        return Err("it is a path for another operating system".to_owned());
    }
    let path = PathBuf::from(text.replace('\\', std::path::MAIN_SEPARATOR_STR));
    drives.unreachable_reason(&path).map_or(Ok(()), Err)?;
    let anchor = path.ancestors().last().unwrap_or(&path);
    let pattern = path.strip_prefix(anchor).unwrap_or(&path).to_string_lossy();
    let mut found = layout::expand(&root.join(anchor), &pattern);
    // A wildcard also meets installers and notes that lie beside the toolkits.
    found.retain(|place| place.is_dir() || place.file_stem().is_some_and(|stem| stem == "nvcc"));
    if found.is_empty() { Err("nothing is there on this machine".to_owned()) } else { Ok(found) }
}
