//! `build`: brings all that goes to `{out}` up to date, and checks what is committed.

pub mod depfile;
mod native;
mod range;

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use super::{RebuildOptions, RebuildReport, Selection, rebuild};
use crate::check::watched;
use crate::config::{ArchChoice, Configuration, InputPath, KERNELS_FILE, RelPath, TOOLCHAINS_FILE};
use crate::diagnostic::{Code, Error, IoContext, Result};
use crate::graph::{BuildTime, Project};
use crate::lock::{Contents, Lock};
use crate::system::Machine;
use crate::toolchain;
use native::Native;

pub struct BuildOptions {
    pub out: PathBuf,
    pub arch: Option<ArchChoice>,
    pub rebuild: RebuildOptions,
}

pub struct BuildReport {
    pub rebuilt: RebuildReport,
    /// The build's folder, and each file that it has there, by their full paths.
    pub out: PathBuf,
    pub outputs: Vec<PathBuf>,
    /// The files and folders, and then the variables, whose change may change the result.
    pub inputs: Vec<PathBuf>,
    pub variables: Vec<String>,
    /// Where a new source or header would count. These may include the root, which `inputs` never does.
    pub folders: Vec<PathBuf>,
}

/// What a build system must know before the build.
pub struct Listing {
    /// From the build's folder.
    pub files: Vec<String>,
    /// What decides those: the two TOML files, and which sources these folders hold.
    pub configuration: [PathBuf; 2],
    pub source_folders: Vec<PathBuf>,
}

pub fn run(machine: &Machine, root: &Path, options: &BuildOptions) -> Result<BuildReport> {
    let out = make_folder(&machine.environment.cwd().join(&options.out))?;
    // With no user folder, the home would be made in the project.
    let machine = &Machine::with_spare_home(machine.environment, machine.progress, &out);
    let _lock = machine.lock_own_folder(&out, "building into this folder")?;

    let load = || plan(machine, root, &out, options);
    let (mut project, accepted) = rebuild::recover(machine, &options.rebuild, load)?;
    let selection = Selection::for_build();
    let pending = rebuild::prepare(machine, &project, &options.rebuild, &selection, accepted)?;
    let records = pending.records().to_vec();
    let rebuilt = pending.commit(machine.environment)?;

    // The headers to watch are those that these compiles read.
    project.lock = Lock::from(Contents { outputs: records, ..Default::default() });
    let own = project
        .files()
        .filter(|path| selection.may_write(path))
        .map(|path| project.roots.place(path));
    let variables = [native::VARIABLE, "CUDA_VISIBLE_DEVICES"]
        .into_iter()
        .chain(toolchain::variables(&project.toolchains.search))
        .map(str::to_owned);
    let is_root =
        |folder: InputPath| project.roots.reaches(&folder) && project.roots.locate(&folder) == root;
    let may_hold_headers = project.outputs.iter().any(|output| {
        output.source.parent() == RelPath::root()
            || output.search_folders().into_iter().any(is_root)
    });
    Ok(BuildReport {
        rebuilt,
        outputs: own.collect(),
        out: out.clone(),
        inputs: watched(&project)?,
        variables: variables.chain(project.sdk_variables.keys().cloned()).collect(),
        folders: source_folders(&project)
            .into_iter()
            .chain(may_hold_headers.then(|| root.to_owned()))
            .collect(),
    })
}

/// The project as a build into `out` sees it on this machine: with `native` and each range settled.
pub fn plan(machine: &Machine, root: &Path, out: &Path, options: &BuildOptions) -> Result<Project> {
    let native = OnceCell::new();
    let archs = |fallback: &[_]| {
        native
            .get_or_init(|| Native::find(machine.environment, fallback))
            .clone()
            .map(|native| native.archs)
    };
    let build = BuildTime { out, arch: options.arch.as_ref(), native: &archs };
    let project = Project::plan(root, &Configuration::read(root)?, Some(&build))?;
    let mut project = project.with_sdks(|variable| machine.environment.path(variable));
    let driver = native.get().and_then(|native| native.as_ref().ok()?.driver);
    range::settle(machine, &mut project, &options.rebuild.toolkits, driver)?;
    Ok(project)
}

/// The files that [`run`] would make. It needs no toolkit, and writes nothing.
pub fn list(machine: &Machine, root: &Path, options: &BuildOptions) -> Result<Listing> {
    let native = |fallback: &[_]| Ok(Native::find(machine.environment, fallback)?.archs);
    let out = machine.environment.cwd().join(&options.out);
    let build = BuildTime { out: &out, arch: options.arch.as_ref(), native: &native };
    let project = Project::plan(root, &Configuration::read(root)?, Some(&build))?;
    Ok(Listing {
        files: project.files().filter_map(|path| Some(path.in_out()?.to_owned())).collect(),
        configuration: [KERNELS_FILE, TOOLCHAINS_FILE].map(|name| root.join(name)),
        source_folders: source_folders(&project),
    })
}

fn source_folders(project: &Project) -> Vec<PathBuf> {
    project.source_folders().iter().map(|folder| project.roots.place(folder)).collect()
}

fn make_folder(out: &Path) -> Result<PathBuf> {
    fs::create_dir_all(out).cannot("make", out)?;
    if out.join(KERNELS_FILE).exists() {
        let problem = format!(
            "{} holds a project, and a build keeps a kernels.lock of its own in its folder",
            out.display()
        );
        return Err(Error::new(
            Code::Usage,
            problem,
            "give the build a folder of its own, such as build/ptx",
        ));
    }
    dunce::canonicalize(out).cannot("enter", out)
}
