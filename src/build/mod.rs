//! A build folder as the store: brings all that goes to `{out}` up to date, and checks what is committed.

mod native;
mod range;

use std::cell::OnceCell;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use crate::check::{Survey, watched};
use crate::commit::{self, FileUpdate, Owner, Request, Update, keep_copy};
use crate::config::{ArchChoice, Configuration, KERNELS_FILE};
use crate::cuda::Release;
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::exec::MakeOptions;
use crate::graph::{BuildTime, Project, Selection};
use crate::system::Machine;
use crate::toolchain;
use crate::util::hash::Hash;
use native::Native;

#[derive(Default)]
pub struct BuildOptions {
    pub out: PathBuf,
    /// Whether no other project builds there.
    pub is_private: bool,
    pub arch: Option<ArchChoice>,
    pub make: MakeOptions,
}

/// Makes what is stale. `finish` gets the update, to [`commit`] it, while no other build can start.
pub fn run<T>(
    machine: &Machine,
    root: &Path,
    options: &BuildOptions,
    finish: impl FnOnce(Update) -> Result<T>,
) -> Result<T> {
    let out = make_folder(&machine.environment.cwd().join(&options.out))?;
    // With no user folder, the home would be made in the project.
    let machine = &Machine::with_spare_home(machine.environment, machine.progress, &out);
    let _lock = machine.lock_own_folder(&out, "building into this folder")?;

    let (project, interrupted) = commit::recover(machine, || plan(machine, root, &out, options))?;
    let survey = Survey::take(&project)?;
    let selection = &Selection::default();
    let request = Request { selection, options: &options.make };
    let mut update = Update::prepare(machine, &survey, &request, interrupted)?;
    for file in update.files.iter().filter(|file| is_foreign(file)) {
        let cause = match file.status.record {
            Some(record) if project.store().is_shared(record) => "another project builds it too",
            Some(_) => "it has changed since the build wrote it",
            None => {
                "another project may have built it, or this one's lock there is gone or damaged"
            }
        };
        update.findings.push(in_the_way(file.foreign_code(), file.status.path()).detail(cause));
    }
    finish(update)
}

/// A file whose record has no hash may well be the build's own, so it is only copied.
fn is_foreign(file: &FileUpdate) -> bool {
    let is_in_doubt = file.status.record.is_some_and(|record| record.hash == Hash::UNKNOWN);
    file.owner == Owner::User || (file.owner == Owner::Tool && !is_in_doubt)
}

/// Writes everything, unless there is an error.
pub fn commit(update: &mut Update) -> Result<()> {
    if update.has_failed() {
        return Ok(());
    }
    let roots = &update.survey.project.roots;
    let transaction = update.transaction()?;
    transaction
        .apply(|path, bytes| keep_copy(roots, path, bytes).map(|it| update.findings.push(it)))
}

/// A build has nobody to ask, so it replaces no file that is not its own.
pub fn in_the_way(code: Code, path: impl Display) -> Finding {
    Finding::about(
        code,
        path,
        "is not a file that this project's build wrote, so it is not replaced",
    )
    .help("move it away, or give the build a folder of its own")
}

/// The files and folders whose change may change the result.
pub fn inputs(update: &Update) -> Result<Vec<PathBuf>> {
    // The headers to watch are those that these compiles read.
    watched(update.survey.project, update.records())
}

/// The variables whose change may change the result.
pub fn variables(project: &Project) -> Vec<String> {
    let own = [native::VARIABLE, "CUDA_VISIBLE_DEVICES"].into_iter();
    let all = own.chain(toolchain::variables(&project.toolchains.search)).map(str::to_owned);
    all.chain(project.sdk_variables.keys().cloned()).collect()
}

/// The project as a build into `out` sees it on this machine: with `native` and each range settled.
pub fn plan(machine: &Machine, root: &Path, out: &Path, options: &BuildOptions) -> Result<Project> {
    let (project, driver) = plan_without_toolkit(machine, root, out, options)?;
    range::settle(machine, project, &options.make.toolkits, driver)
}

/// Also returns the newest CUDA that the driver supports, where the architecture is that of its GPU.
pub fn plan_without_toolkit(
    machine: &Machine,
    root: &Path,
    out: &Path,
    options: &BuildOptions,
) -> Result<(Project, Option<Release>)> {
    let found = OnceCell::new();
    let native = &|fallback: &[_]| {
        Ok(found.get_or_init(|| Native::find(machine.environment, fallback)).clone()?.archs)
    };
    let build =
        BuildTime { out, is_private: options.is_private, arch: options.arch.as_ref(), native };
    let project = Project::plan(root, &Configuration::read(root)?, Some(&build))?;
    let driver = found.get().and_then(|native| native.as_ref().ok()?.driver);
    Ok((project.with_sdks(|variable| machine.environment.path(variable)), driver))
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
