//! `build`: a build folder as the store, and what a build system needs to know of it.

mod depfile;
mod msbuild;

use std::collections::BTreeSet;
use std::iter::successors;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::shared::rebuilt::RebuildReport;
use crate::build::{self, BuildOptions};
use crate::check::inputs;
use crate::commit::{Owner, Update, gate};
use crate::config::{KERNELS_FILE, TOOLCHAINS_FILE};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Project;
use crate::system::Machine;
use crate::util::files;
use msbuild::MsBuild;

/// The files through which a build system learns when to build again.
pub struct BuildSystem<'a> {
    pub depfile: Option<&'a Path>,
    pub stamp: Option<&'a Path>,
}

/// What a build system must know before the build.
pub struct Listing {
    /// From the build's folder.
    pub files: Vec<String>,
    /// What decides those: the two TOML files, and which sources lie in or below these folders.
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
        depfile::check_name(system.stamp.unwrap_or(&options.out))?;
    }
    build::run(machine, root, options, |mut update, _| {
        let report = RebuildReport::of(&update, &gate::changes(machine, &update)?)?;
        update.findings.extend(system.files_in_the_way(cwd, &update)?);
        build::commit(&mut update)?;
        let committed = !update.has_failed();
        if committed {
            let project = update.survey.project;
            MsBuild::asking(machine.environment).map(|it| it.tell(project)).transpose()?;
            system.tell(cwd, &options.out, project, started)?;
        }
        Ok(RebuildReport { findings: update.findings, committed, ..report })
    })
}

/// The files that [`run`] would make. It needs no toolkit, and makes none.
pub fn list(machine: &Machine, root: &Path, options: &BuildOptions) -> Result<Listing> {
    let out = files::resolved(&machine.environment.cwd().join(&options.out));
    let (project, _) = build::plan_without_toolkit(machine, root, &out, options)?;
    MsBuild::asking(machine.environment).map(|it| it.tell(&project)).transpose()?;
    Ok(Listing {
        files: project.paths().filter_map(|path| Some(path.in_out()?.to_owned())).collect(),
        configuration: [KERNELS_FILE, TOOLCHAINS_FILE].map(|name| root.join(name)),
        source_folders: source_folders(&project),
    })
}

/// Each pattern's folder, and those from it to its sources.
fn source_folders(project: &Project) -> Vec<PathBuf> {
    let mut folders = BTreeSet::new();
    for pattern in &project.source_patterns {
        let Some(base) = pattern.base(&project.root) else { continue };
        for output in project.outputs().filter(|output| pattern.covers(&output.source)) {
            let above = successors(Some(output.source.parent()), |it| Some(it.parent()));
            folders.extend(above.take_while(|it| *it != base && it.file_name() != ".."));
        }
        folders.insert(base);
    }
    folders.iter().map(|folder| project.roots.place(folder)).collect()
}

impl BuildSystem<'_> {
    /// Refuses a depfile or a stamp that is somebody's file, or that is the build's own input or output.
    fn files_in_the_way(&self, cwd: &Path, update: &Update) -> Result<Vec<Finding>> {
        if self.depfile.or(self.stamp).is_none() {
            return Ok(Vec::new());
        }
        let project = update.survey.project;
        let inputs = inputs(project, &Vec::from_iter(update.records()))?;
        let outputs =
            project.paths().chain([&project.store().lock_path]).map(|it| project.roots.place(it));
        let mut taken: Vec<PathBuf> = outputs.chain(inputs).collect();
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
    fn tell(&self, cwd: &Path, out: &Path, project: &Project, started: SystemTime) -> Result<()> {
        let outputs = || project.paths().filter(|path| project.store().holds(path));
        if let Some(file) = self.depfile {
            // A build tool knows its target by the very spelling that it gave.
            let targets = match self.stamp {
                Some(stamp) => vec![stamp.to_owned()],
                None => outputs().map(|path| project.roots.split(path).1.under(out)).collect(),
            };
            depfile::write(&cwd.join(file), &targets)?;
        }
        let Some(stamp) = self.stamp else { return Ok(()) };
        // With a depfile every build runs, and what depends on the stamp must not follow each one.
        // Without, the user's rule compares times, and an edit during the build must count as newer.
        let written = outputs().chain([&project.store().lock_path]);
        let times = written.flat_map(|path| project.roots.place(path).metadata()?.modified());
        let last_write = if self.depfile.is_some() { times.max() } else { None };
        depfile::touch(&cwd.join(stamp), last_write.unwrap_or(started))
    }
}
