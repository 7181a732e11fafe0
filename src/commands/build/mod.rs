//! `build`: a build folder as the store, and what a build system needs to know of it.

mod depfile;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::shared::rebuilt::RebuildReport;
use crate::build::{self, BuildOptions};
use crate::commit::{Owner, Update, gate};
use crate::config::{InputPath, KERNELS_FILE, RelPath, TOOLCHAINS_FILE};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Project;
use crate::system::Machine;
use crate::util::files;

/// The files through which a build system learns when to build again.
pub struct BuildSystem<'a> {
    pub depfile: Option<&'a Path>,
    pub stamp: Option<&'a Path>,
}

/// What a build system must know before the build.
pub struct Listing {
    /// From the build's folder.
    pub files: Vec<String>,
    /// What decides those: the two TOML files, and which sources these folders hold.
    pub configuration: [PathBuf; 2],
    pub source_folders: Vec<PathBuf>,
}

pub fn run(
    machine: &Machine,
    root: &Path,
    options: &BuildOptions,
    system: &BuildSystem,
) -> Result<RebuildReport> {
    let (cwd, started) = (machine.environment.cwd(), SystemTime::now());
    if system.depfile.is_some() {
        [root, &cwd.join(&options.out)].into_iter().try_for_each(depfile::check_name)?;
    }
    build::run(machine, root, options, |mut update| {
        let report = RebuildReport::of(&update, &gate::changes(machine, &update)?)?;
        let inputs = build::inputs(&update)?;
        update.findings.extend(system.files_in_the_way(cwd, &update, &inputs)?);
        build::commit(&mut update)?;
        let committed = !update.has_failed();
        if committed {
            system.tell(cwd, &options.out, update.survey.project, &inputs, started)?;
        }
        Ok(RebuildReport { findings: update.findings, committed, ..report })
    })
}

/// The files that [`run`] would make. It needs no toolkit, and writes nothing.
pub fn list(machine: &Machine, root: &Path, options: &BuildOptions) -> Result<Listing> {
    let out = machine.environment.cwd().join(&options.out);
    let (project, _) = build::plan_without_toolkit(machine, root, &out, options)?;
    Ok(Listing {
        files: project.paths().filter_map(|path| Some(path.in_out()?.to_owned())).collect(),
        configuration: [KERNELS_FILE, TOOLCHAINS_FILE].map(|name| root.join(name)),
        source_folders: source_folders(&project),
    })
}

fn source_folders(project: &Project) -> Vec<PathBuf> {
    project.source_folders().iter().map(|folder| project.roots.place(folder)).collect()
}

/// Where a new source or header would count. These may include the root, which a build's inputs never do.
fn watched_folders(project: &Project) -> Vec<PathBuf> {
    let Project { root, roots, .. } = project;
    let is_root = |folder: InputPath| roots.reaches(&folder) && roots.locate(&folder) == *root;
    let may_hold_headers = project.outputs().any(|output| {
        output.source.parent() == RelPath::root()
            || output.search_folders().into_iter().any(is_root)
    });
    source_folders(project).into_iter().chain(may_hold_headers.then(|| root.clone())).collect()
}

impl BuildSystem<'_> {
    /// Refuses a depfile or a stamp that is somebody's file, or that is the build's own input or output.
    fn files_in_the_way(
        &self,
        cwd: &Path,
        update: &Update,
        inputs: &[PathBuf],
    ) -> Result<Vec<Finding>> {
        let project = update.survey.project;
        let outputs =
            project.paths().chain([&project.store().lock_path]).map(|it| project.roots.place(it));
        let mut taken: Vec<PathBuf> = outputs.chain(inputs.iter().cloned()).collect();
        let mut findings = Vec::new();
        for (option, path) in [("--depfile", self.depfile), ("--stamp", self.stamp)] {
            let Some(path) = path else { continue };
            let place = files::resolved(&cwd.join(path));
            let finding = if taken
                .iter()
                .any(|it| it.file_name() == place.file_name() && files::resolved(it) == place)
            {
                Finding::about(
                    Code::Usage,
                    path.display(),
                    "is a file that the build reads or makes",
                )
            } else if depfile::owner(&cwd.join(path))? != Owner::Ptxbuild {
                build::in_the_way(Code::Unlocked, path.display())
            } else {
                taken.push(place);
                continue;
            };
            findings.push(finding.help(format!("give {option} a file of its own")));
        }
        Ok(findings)
    }

    /// `out` is the build's folder, as the build system spelled it.
    fn tell(
        &self,
        cwd: &Path,
        out: &Path,
        project: &Project,
        inputs: &[PathBuf],
        started: SystemTime,
    ) -> Result<()> {
        if self.depfile.or(self.stamp).is_none() {
            return Ok(());
        }
        let mut watched: BTreeSet<PathBuf> =
            inputs.iter().cloned().chain(watched_folders(project)).collect();
        let write = |targets: &[PathBuf], watched: &BTreeSet<PathBuf>| {
            self.depfile
                .iter()
                .try_for_each(|file| depfile::write(&cwd.join(file), targets, watched))
        };
        let outputs = project.paths().filter(|path| project.store().holds(path));
        let Some(stamp) = self.stamp else {
            // A build tool knows its target by the very spelling that it gave.
            let targets: Vec<_> =
                outputs.map(|path| project.roots.split(path).1.under(out)).collect();
            return write(&targets, &watched);
        };
        // A folder's time tells of a deleted output. The outputs themselves would make a cycle for Ninja.
        let folders: BTreeSet<PathBuf> = outputs
            .filter_map(|path| Some(project.roots.place(path).parent()?.to_owned()))
            .collect();
        watched.extend(folders.iter().cloned());
        write(&[stamp.to_owned()], &watched)?;
        depfile::touch(&cwd.join(stamp), started)?;
        if let Some(input) = inputs.iter().find(|input| input.is_file()) {
            folders.iter().for_each(|folder| depfile::backdate(folder, input));
        }
        Ok(())
    }
}
