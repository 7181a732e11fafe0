//! `init`: files -> pairs -> hints -> search -> pins -> a compile with the pins -> configuration.

pub mod account;
mod hints;
mod options;
mod refusals;
mod scan;
mod search;
mod warnings;
mod write;

use std::path::{Path, PathBuf};

use super::shared::ignored::ignored_by_git;
use crate::config::document::Table;
use crate::config::{
    Configuration, KERNELS_FILE, Kernels, LOCK_FILE, OUT, RelPath, TOOLCHAINS_FILE, Toolchains,
};
use crate::cuda::Compiler;
use crate::diagnostic::{Finding, Result};
use crate::system::Machine;
use crate::toolchain::{Finder, host_compiler};
use hints::given::Given;
use hints::logs::Logs;
pub use options::InitOptions;
use scan::builds::BuildFile;
pub use scan::builds::BuildSystem;
use scan::discovery::Ground;
pub use scan::foreign::Foreign;
use scan::host::{self, HostTable};
use scan::inventory::ProjectFiles;
use scan::misses;
use scan::new_outputs::USUAL_FOLDER;
use scan::scope::Scope;
pub use search::adopted::{Adopted, Proof};
use search::adoption::{Adopter, Adoption};
pub use search::pins::{self, Proposal};
use search::toolkits::Toolkits;
use write::layout::Layout;
pub use write::toolchains::ANY_TOOLKIT;
use write::{kept, save};

pub struct InitReport {
    pub files: Vec<Adopted>,
    pub foreign: Vec<Foreign>,
    pub proposal: Proposal,
    /// The variables that `rebuild` needs and that are not set, each with its folder.
    pub variables: Vec<(String, PathBuf)>,
    pub account: Vec<account::Item>,
    /// The build files that may still write over the outputs, each with a line.
    pub overwriters: Vec<(RelPath, usize)>,
    /// Whether some flags are guesses that a log of the build would settle.
    pub wants_log: bool,
    pub systems: Vec<BuildSystem>,
    /// Each new file with its text.
    pub written: Vec<(RelPath, String)>,
    pub compiles: usize,
    pub findings: Vec<Finding>,
}

pub fn run(machine: &Machine, root: &Path, options: &InitOptions) -> Result<InitReport> {
    let environment = machine.environment;
    let _lock = machine.lock_folder(root, "working on this project")?;
    if !options.force && !options.dry_run {
        refusals::overwriting(root)?;
    }
    let previous = Toolchains::load(root).ok();
    let scope = Scope::new(root, &options.paths, &options.exclude)?;
    let mut inventory = ProjectFiles::take(environment, root, &scope)?;
    let mut given = Given::new(environment, &inventory, &options.include, &options.flags)?;
    let logs = &Logs::read(environment, &inventory, &mut given, &options.commands)?;
    logs.complete(&mut inventory);
    let inventory = &inventory;
    let search = previous.as_ref().map_or(&[][..], |previous| &previous.search);
    let host = previous.as_ref().map(|previous| previous.default.host_compiler.clone());
    let finder = Finder::everywhere(machine, Some(root), search, &Compiler::ALL)?;
    let mut toolkits = Toolkits::new(finder, host.unwrap_or_default(), options.install);
    let chosen = previous.as_ref().map(|previous| previous.default.compiler);
    let compiler = options.compiler.or(chosen.filter(|it| *it == Compiler::Nvrtc));
    let kept = &kept::binaries(root);
    let ground = Ground { inventory, given: &given, logs, kept, build_time: options.build_time };
    let adopter = Adopter { machine, ground, options, compiler, compiles: 0.into() };
    let mut adoption = adopter.adopt(&mut toolkits)?;
    for file in adoption.files.iter_mut().filter(|_| options.build_time) {
        file.path = RelPath::root().join(&file.path.as_str().replacen(USUAL_FOLDER, OUT, 1));
    }

    refusals::unknown_flags(&adoption.files, options)?;
    let builds = BuildFile::all(inventory);
    let mut findings = warnings::of_adoption(&adoption, options);
    findings.extend(toolkits.failed_installs());
    let is_nvccs = adoption.files.iter().any(|file| file.compiler == Compiler::Nvcc);
    if is_nvccs && host_compiler::discover(machine, &toolkits.host_compiler)?.working.is_empty() {
        findings.push(warnings::of_no_host_compiler());
    }
    let failed = adoption.settle(options);
    let account = account::take(&adoption, &failed, &builds);
    let unfollowed = warnings::of_unfollowed(&adoption, &builds, &account);
    let wants_log = !unfollowed.is_empty();
    findings.extend(unfollowed);
    refusals::nothing_adopted(&adoption, &failed, &account, &findings)?;

    let written = draft(&adoption, previous.as_ref(), options, &mut findings);
    if !options.dry_run {
        findings.extend(save::save(environment, root, &written, &adoption)?);
    }
    let mut to_commit: Vec<RelPath> = written.iter().map(|(path, _)| path.clone()).collect();
    if !options.build_time {
        to_commit.insert(0, RelPath::root().join(LOCK_FILE));
        to_commit.extend(adoption.files.iter().map(|file| file.path.clone()));
    }
    findings.extend(ignored_by_git(environment, root, &to_commit));
    let overwriters = account::overwriters(&adoption, &builds);
    let Adoption { files, foreign, proposal, .. } = adoption;
    let folders = || files.iter().flat_map(|file| &file.settings.include);
    let is_used = |(name, _): &&(String, _)| folders().any(|it| it.variable() == Some(name));
    Ok(InitReport {
        variables: given.unset.iter().filter(is_used).cloned().collect(),
        findings: findings.into_iter().map(Finding::warning).collect(),
        systems: BuildSystem::all_of(inventory),
        files,
        foreign,
        proposal,
        account,
        overwriters,
        wants_log,
        written,
        compiles: adopter.compiles.into_inner(),
    })
}

/// kernels.toml, toolchains.toml and perhaps an example, each with its text.
fn draft(
    Adoption { discovery, files, foreign, proposal, .. }: &Adoption,
    previous: Option<&Toolchains>,
    options: &InitOptions,
    findings: &mut Vec<Finding>,
) -> Vec<(RelPath, String)> {
    let inventory = discovery.ground.inventory;
    let damaged = discovery
        .unpaired()
        .filter(|it| it.is_ptx() && foreign.iter().all(|frozen| frozen.path != it.path));
    let damaged = Vec::from_iter(damaged.map(|found| &found.path));
    let (root, layout) = (inventory.root, Layout::of(inventory, files, foreign, &damaged));
    let kernels = write::kernels::render(files, &layout, proposal, options);
    let toolchains = write::toolchains::render(files, proposal, previous, options);
    // A table that no longer fits is dropped, since `--force` is the way out of a project that does not load.
    let mut tables: Vec<String> = Vec::new();
    for table in kept::tables(root) {
        let kernels = format!("{kernels}{}{table}", tables.concat()).into();
        let configuration = Configuration { kernels, toolchains: toolchains.clone().into() };
        if save::plan(root, &configuration, files).is_ok() {
            tables.push(table);
        }
    }
    let catalog = host::catalog(files, foreign);
    let host_of = |table: &String| {
        Kernels::read(&Table::decode(KERNELS_FILE, (kernels.clone() + table).as_bytes()).ok()?)
            .ok()?
            .hosts
            .pop()
    };
    if tables.iter().all(|table| host_of(table).is_none()) {
        let found = HostTable::find(inventory, &catalog);
        tables.splice(..0, found.as_ref().map(write::kernels::host_table));
    }
    for table in &mut tables {
        let Some(host) = host_of(table) else { continue };
        let missing = misses::of(inventory, files, &catalog, &host);
        if !missing.is_empty() {
            *table = kept::allowing(table, missing.keys(), &host);
        }
        findings.extend(missing.into_values().flatten());
    }
    let mut written = Vec::new();
    for (name, text) in [(KERNELS_FILE, kernels + &tables.concat()), (TOOLCHAINS_FILE, toolchains)]
    {
        findings.extend(kept::dropped(root, name, &text));
        written.push((RelPath::root().join(name), text));
    }
    if let Some(file) = files.first().filter(|_| discovery.needs_example) {
        written.push((file.source.clone(), include_str!("write/example.cu").to_owned()));
    }
    written
}
