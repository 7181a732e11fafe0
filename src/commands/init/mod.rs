//! `init`: files -> pairs -> hints -> search -> pins -> a compile with the pins -> configuration.

mod hints;
mod options;
mod scan;
mod search;
mod warnings;
mod write;

use std::path::{Path, PathBuf};

use super::shared::ignored::ignored_by_git;
use crate::config::{
    Configuration, KERNELS_FILE, LOCK_FILE, OUT, RelPath, TOOLCHAINS_FILE, Toolchains,
};
use crate::cuda::Compiler;
use crate::diagnostic::{Code, Finding, Result};
use crate::system::Machine;
use crate::toolchain::{Finder, host_compiler};
use hints::given::Given;
pub use options::InitOptions;
use scan::host::HostTable;
use scan::inventory::ProjectFiles;
use scan::scope::Scope;
pub use search::adopted::{Adopted, Proof};
use search::adoption::{Adopter, Adoption};
use search::freeze::Obstacle;
pub use search::pins::{self, Proposal};
use search::toolkits::Toolkits;
use write::layout::Layout;
pub use write::toolchains::ANY_TOOLKIT;
use write::{kept, save};

#[derive(Debug)]
pub struct InitReport {
    pub files: Vec<Adopted>,
    pub proposal: Proposal,
    /// The variables that `rebuild` needs and that are not set, each with its folder.
    pub variables: Vec<(String, PathBuf)>,
    /// Sources with kernels and no PTX, which are left out.
    pub unbuilt: Vec<RelPath>,
    /// Each new file with its text.
    pub written: Vec<(RelPath, String)>,
    pub compiles: usize,
    pub findings: Vec<Finding>,
}

pub fn run(machine: &Machine, root: &Path, options: &InitOptions) -> Result<InitReport> {
    let _lock = machine.lock_folder(root, "working on this project")?;
    if !options.force && !options.dry_run {
        refuse_to_overwrite(root)?;
    }
    let previous = Toolchains::load(root).ok();
    let scope = Scope::new(root, &options.paths, &options.exclude)?;
    let given = Given::new(machine.environment, root, &options.include, &options.flags)?;
    let inventory = ProjectFiles::take(machine.environment, root, &scope)?;
    let search = previous.as_ref().map_or(&[][..], |previous| &previous.search);
    let host = previous.as_ref().map(|previous| previous.default.host_compiler.clone());
    let finder = Finder::everywhere(machine, Some(root), search, &Compiler::ALL)?;
    let mut toolkits = Toolkits::new(finder, host.unwrap_or_default(), options.install);
    let chosen = previous.as_ref().map(|previous| previous.default.compiler);
    let compiler = options.compiler.or(chosen.filter(|it| *it == Compiler::Nvrtc));
    let adopter = Adopter {
        machine,
        inventory: &inventory,
        given: &given,
        options,
        compiler,
        compiles: 0.into(),
    };
    let mut adoption = adopter.adopt(&mut toolkits)?;
    for file in adoption.files.iter_mut().filter(|_| options.build_time) {
        file.path = RelPath::root().join(&file.path.as_str().replacen("ptx", OUT, 1));
    }

    refuse_unknown_flags(&adoption.files, options)?;
    let mut findings = warnings::of_adoption(&adoption, options);
    findings.extend(toolkits.failed_installs());
    let is_nvccs = adoption.files.iter().any(|file| file.compiler == Compiler::Nvcc);
    if is_nvccs && host_compiler::discover(machine, &toolkits.host_compiler)?.working.is_empty() {
        findings.push(warnings::of_no_host_compiler());
    }
    let Adoption { discovery, mut proposal, files, .. } = adoption;
    let mut unbuilt = discovery.unbuilt();
    let files = without_failed_new_files(files, &proposal, &mut unbuilt)?;
    proposal.others.retain(|arch, _| files.iter().any(|file| file.arch == *arch));

    let layout = Layout::of(root, &files, &scope);
    let mut kernels = write::kernels::render(&files, &layout, &proposal, options);
    let toolchains = write::toolchains::render(&files, &proposal, previous.as_ref(), options);
    let with_kernels = |kernels: String| Configuration {
        kernels: kernels.into(),
        toolchains: toolchains.clone().into(),
    };
    // A table that no longer fits is dropped, since `--force` is the way out of a project that does not load.
    let mut tables = String::new();
    for table in kept::tables(root) {
        if save::plan(root, &with_kernels(format!("{kernels}{tables}{table}")), &files).is_ok() {
            tables += &table;
        }
    }
    if !tables.lines().any(|line| line.starts_with("[[host]]"))
        && let Some(table) = HostTable::find(&inventory, &files)
    {
        kernels += &write::kernels::host_table(&table);
        findings.extend(table.missing.into_values());
    }
    kernels += &tables;
    let (configuration, mut written) = (with_kernels(kernels.clone()), Vec::new());
    for (name, text) in [(KERNELS_FILE, kernels), (TOOLCHAINS_FILE, toolchains)] {
        findings.extend(kept::dropped(root, name, &text));
        written.push((RelPath::root().join(name), text));
    }
    if let Some(file) = files.first().filter(|_| discovery.needs_example) {
        written.push((file.source.clone(), include_str!("write/example.cu").to_owned()));
    }
    if !options.dry_run {
        findings.extend(save::save(machine.environment, root, &configuration, &written, &files)?);
    }

    let mut to_commit: Vec<RelPath> = written.iter().map(|(path, _)| path.clone()).collect();
    if !options.build_time {
        to_commit.insert(0, RelPath::root().join(LOCK_FILE));
        to_commit.extend(files.iter().map(|file| file.path.clone()));
    }
    findings.extend(ignored_by_git(machine.environment, root, &to_commit));
    Ok(InitReport {
        variables: given.unset.clone(),
        findings: findings.into_iter().map(Finding::warning).collect(),
        files,
        proposal,
        unbuilt,
        written,
        compiles: adopter.compiles.into_inner(),
    })
}

/// A source that does not compile and has no PTX to freeze joins `unbuilt`.
fn without_failed_new_files(
    files: Vec<Adopted>,
    proposal: &Proposal,
    unbuilt: &mut Vec<RelPath>,
) -> Result<Vec<Adopted>> {
    let (failed, kept): (Vec<Adopted>, Vec<Adopted>) =
        files.into_iter().partition(|file| file.frozen.is_some() && file.proof == Proof::New);
    if kept.is_empty()
        && let Some(Adopted { path, frozen: Some(obstacle), .. }) = failed.first()
    {
        return Err(obstacle.finding(path, "cannot be built", proposal.usable_arch).into());
    }
    unbuilt.extend(failed.into_iter().map(|file| file.source));
    Ok(kept)
}

/// A slip in `--flag` is no reason to freeze a file.
fn refuse_unknown_flags(files: &[Adopted], options: &InitOptions) -> Result<()> {
    for file in files.iter().filter(|_| !options.flags.is_empty()) {
        if let Some(Obstacle::Compile(failure, ..)) = &file.frozen
            && let Some(line) = failure.details.iter().find(|line| {
                line.starts_with("nvcc fatal") || line.starts_with("NVRTC cannot obey")
            })
        {
            let finding = Finding::statement(
                Code::Usage,
                format!("{} refuses the flags that were given", file.compiler),
            );
            let help = "correct --flag; `nvcc --help` lists them";
            return Err(finding.detail(line).help(help).into());
        }
    }
    Ok(())
}

fn refuse_to_overwrite(root: &Path) -> Result<()> {
    let exists = |name: &&str| root.join(name).symlink_metadata().is_ok();
    let Some(name) = [KERNELS_FILE, TOOLCHAINS_FILE].into_iter().find(exists) else {
        return Ok(());
    };
    let help = "--dry-run shows what init would write, and --force replaces both TOML files";
    Err(Finding::about(Code::Usage, name, "exists already").help(help).into())
}
