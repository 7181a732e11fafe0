//! A build folder as the store: brings all that goes to `{out}` up to date, and checks what is committed.

mod host;
mod native;
mod range;

use std::cell::RefCell;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use crate::check::{Survey, Watched};
use crate::commit::{self, FileUpdate, Owner, Request, Update, keep_copy};
use crate::config::flags::Flag;
use crate::config::{Configuration, Include, KERNELS_FILE};
use crate::diagnostic::{Code, Error, Finding, IoContext, Result, usage_error};
use crate::exec::MakeOptions;
use crate::graph::{BuildTime, Project, Selection, Wishes};
use crate::system::Machine;
use crate::util::files;
use crate::util::hash::Hash;
use host::ThisHost;
use native::Native;
use range::Settling;

#[derive(Default)]
pub struct BuildOptions {
    pub out: PathBuf,
    /// Whether no other project builds there.
    pub is_private: bool,
    pub wishes: Wishes,
    pub make: MakeOptions,
}

/// Makes what is stale. `finish` gets the update, to [`commit`] it, while no other build can start.
/// It also gets all of this machine whose change may change the result.
pub fn run<T>(
    machine: &Machine,
    root: &Path,
    options: &BuildOptions,
    finish: impl FnOnce(Update, Watched) -> Result<T>,
) -> Result<T> {
    let out = make_folder(&machine.environment.cwd().join(&options.out))?;
    // With no user folder, the home would be made in the project.
    let machine = &Machine::with_spare_home(machine.environment, machine.progress, &out);
    let _lock = machine.lock_own_folder(&out, "building into this folder")?;

    let settling = RefCell::default();
    let load = || settle(machine, root, &out, options, &mut settling.borrow_mut());
    let (project, interrupted) = commit::recover(machine, load)?;
    if let Some(unmatched) = &project.awaited {
        return Err(unmatched.clone().into());
    }
    let Settling { warnings, watched } = settling.into_inner();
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
    update.findings.extend(warnings);
    finish(update, watched)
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

/// The project as a build into `out` sees it on this machine: with `native` and each toolkit settled.
pub fn plan(machine: &Machine, root: &Path, out: &Path, options: &BuildOptions) -> Result<Project> {
    settle(machine, root, out, options, &mut Settling::default())
}

fn settle(
    machine: &Machine,
    root: &Path,
    out: &Path,
    options: &BuildOptions,
    settling: &mut Settling,
) -> Result<Project> {
    let (project, native) = plan_without_toolkit(machine, root, out, options)?;
    *settling = Settling::default();
    if let Some(native) = &native {
        native.watch(&mut settling.watched);
    }
    settling.settle(machine, project, &options.make.toolkits, native.and_then(|it| it.driver))
}

/// Also returns what `native` meant, if the machine was asked.
pub fn plan_without_toolkit(
    machine: &Machine,
    root: &Path,
    out: &Path,
    options: &BuildOptions,
) -> Result<(Project, Option<Native>)> {
    let (host, wishes) = (ThisHost::new(machine, root, &options.make.toolkits), &options.wishes);
    let build = BuildTime { out, is_private: options.is_private, wishes, host: &host };
    let project = Project::plan(root, &Configuration::read(root)?, Some(&build))?;
    let project = project.with_sdks(|variable| machine.environment.path(variable));
    Ok((project, host.into_native()))
}

impl Wishes {
    /// As a build system spells them. Its folders start at `cwd`.
    pub fn parse(
        root: &Path,
        cwd: &Path,
        flags: &[String],
        folders: &[PathBuf],
        kernels: &[String],
    ) -> Result<Self> {
        let all = Flag::parse_all(flags).map_err(|(_, invalid)| usage_error(invalid))?;
        let (among_flags, flags): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| it.include_folders().is_some());
        let among_flags =
            among_flags.iter().filter_map(Flag::include_folders).flat_map(|it| it.split(','));
        let folders = folders.iter().map(PathBuf::as_path).chain(among_flags.map(Path::new));
        let include = folders
            .map(|it| Include::parse(&files::resolved(&cwd.join(it)).to_string_lossy(), root));
        let include = include.collect::<Result<_, _>>().map_err(usage_error)?;
        let kernels = kernels
            .iter()
            .map(|name| name.parse())
            .collect::<Result<_, _>>()
            .map_err(usage_error)?;
        Ok(Self { arch: None, flags, include, kernels })
    }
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
