//! `doctor`: the toolkits, the host compilers and the driver, and whether they serve the project.

mod driver;

use std::collections::BTreeSet;
use std::path::Path;

pub use driver::Loadable;

use super::shared::load_project;
use crate::build::{self, BuildOptions};
use crate::config::{FileKind, OUT, root};
use crate::cuda::{Arch, Compiler, Pin};
use crate::diagnostic::{Finding, Result};
use crate::exec::require_sdks;
use crate::graph::{Output, Project};
use crate::system::Machine;
use crate::system::driver::LiveDriver;
use crate::toolchain::host_compiler::{self, Bounds, Compilers};
use crate::toolchain::{Choice, Inventory, Toolkit, isa_above_ceiling};
use crate::tools::fatbinary;

pub struct DoctorReport<'a> {
    pub inventory: Inventory<'a>,
    pub found: Compilers,
    /// The compilers that were found, the broken ones last.
    pub host_compilers: Vec<JudgedCompiler>,
    /// For each of the inventory's choices, the architectures that its kernels need.
    pub archs: Vec<BTreeSet<Arch>>,
    pub driver: Result<LiveDriver>,
    /// What each of the driver's GPUs loads of the project, if there is one.
    pub loadable: Vec<Loadable>,
    pub findings: Vec<Finding>,
}

#[derive(serde::Serialize)]
pub struct JudgedCompiler {
    pub name: String,
    pub path: String,
    /// How it fits each selected toolkit, or every toolkit if none is selected.
    pub verdict: String,
    /// What a broken one said.
    pub details: Vec<String>,
}

/// With `nvcc`, only that compiler is judged.
pub fn run<'a>(machine: &'a Machine<'a>, nvcc: Option<&Path>) -> Result<DoctorReport<'a>> {
    let environment = machine.environment;
    let project =
        root::find(environment.cwd()).map(|root| load_project(environment, root)).transpose()?;
    let mut inventory = Inventory::take(machine, nvcc)?;
    let mut findings = Vec::new();
    let mut built = None;
    if let Some(project) = project.as_ref().filter(|project| !project.left_for_build.is_empty()) {
        match as_built(machine, project, &mut inventory, nvcc) {
            Ok(project) => built = Some(project),
            Err(error) => findings.push(error.finding().clone()),
        }
    }
    let found = host_compiler::discover(machine, &inventory.compiler_choice())?;
    let host_compilers = judge(&found, &inventory);

    let mut archs = Vec::new();
    for choice in &inventory.choices {
        let whole = built.iter().chain(&project).take(1);
        let is_own = |output: &Output| output.toolchain.name == choice.toolchain.name;
        let outputs =
            Vec::from_iter(whole.clone().flat_map(Project::outputs).filter(|it| is_own(it)));
        let packed = whole
            .flat_map(Project::binaries)
            .find(|it| it.kind == FileKind::FatBinary && is_own(it.first()));
        findings.extend(
            choice
                .selected
                .iter()
                .zip(packed)
                .find_map(|(toolkit, it)| fatbinary::missing(toolkit, it)),
        );
        archs.push(outputs.iter().map(|output| output.arch).collect());
        let obstacles = obstacles(&inventory, choice, &outputs);
        // A toolchain that no kernel uses cannot stop a rebuild.
        if outputs.is_empty() && project.is_some() {
            findings.extend(obstacles.into_iter().map(Finding::warning));
        } else {
            findings.extend(obstacles);
        }
    }

    if let Some(project) = &project {
        let missing = project.outputs().find_map(|output| require_sdks(project, output).err());
        findings.extend(missing.map(|error| error.finding().clone()));
    }

    let (driver, mut loadable) = (LiveDriver::open(), Vec::new());
    if let (Ok(live), Some(project)) = (&driver, &project) {
        for device in &live.devices {
            loadable.push(driver::load_kernels(live, device, project, &mut findings));
        }
    }
    Ok(DoctorReport { inventory, found, host_compilers, archs, driver, loadable, findings })
}

/// The project with what goes to `{out}`. Each range then selects what a build would.
fn as_built(
    machine: &Machine,
    project: &Project,
    inventory: &mut Inventory,
    nvcc: Option<&Path>,
) -> Result<Project> {
    let mut options = BuildOptions { out: project.root.join(OUT), ..BuildOptions::default() };
    options.make.toolkits.nvcc = nvcc.map(Path::to_owned);
    let built = build::plan(machine, &project.root, &options.out, &options)?;
    for choice in &mut inventory.choices {
        let mut settled = built.outputs().map(|output| &output.toolchain);
        if matches!(choice.toolchain.pin, Pin::Range(_))
            && let Some(toolchain) = settled.find(|it| it.name == choice.toolchain.name)
            && !choice.selected.as_ref().is_ok_and(|it| toolchain.pin.accepts(it.facts.build))
        {
            choice.selected = inventory.finder.select(toolchain, None)?;
        }
    }
    Ok(built)
}

fn judge(compilers: &Compilers, inventory: &Inventory) -> Vec<JudgedCompiler> {
    let choice = inventory.compiler_choice();
    let mut toolkits: Vec<_> = inventory.inspections.iter().collect();
    if toolkits.iter().any(|toolkit| inventory.is_selected(toolkit)) {
        toolkits.retain(|toolkit| inventory.is_selected(toolkit));
    }
    toolkits.retain(|toolkit| toolkit.candidate.compiler == Compiler::Nvcc);
    let mut judged = Vec::new();
    for compiler in &compilers.working {
        let mut fits = Vec::new();
        for inspection in &toolkits {
            let Some(build) = inspection.build else { continue };
            let bounds = Bounds::of_toolkit(&inspection.candidate.path);
            let is_used = |toolkit: &Toolkit| toolkit.programs().any(|it| *it == compiler.path);
            fits.push(match host_compiler::objection(compiler, &bounds, &choice) {
                _ if inspection.result.as_ref().is_ok_and(is_used) => {
                    format!("used with nvcc {build}")
                }
                None => format!("fits nvcc {build}"),
                Some(reason) => format!("not for nvcc {build}: {reason}"),
            });
        }
        let (name, path) = (compiler.name.clone(), compiler.path.display().to_string());
        judged.push(JudgedCompiler { name, path, verdict: fits.join("; "), details: Vec::new() });
    }
    judged.extend(compilers.broken.iter().map(|compiler| JudgedCompiler {
        name: compiler.path.file_name().unwrap_or_default().display().to_string(),
        path: compiler.path.display().to_string(),
        verdict: format!("does not work: it {}", compiler.ending),
        details: compiler.said.clone(),
    }));
    judged
}

/// What would keep `choice` from building `outputs`.
fn obstacles(inventory: &Inventory, choice: &Choice, outputs: &[&Output]) -> Vec<Finding> {
    let toolkit = match &choice.selected {
        Ok(toolkit) => toolkit,
        Err(missing) if inventory.auto_install => {
            let hope = "`auto-install` is on, so `ptxbuild rebuild` will try to fetch it";
            return vec![missing.clone().detail(hope)];
        }
        Err(missing) => return vec![missing.clone()],
    };
    let mut findings = Vec::new();
    for output in outputs {
        findings.extend(inventory.finder.unsupported_arch(&output.path, output.arch, toolkit));
        findings.extend(isa_above_ceiling(output, toolkit));
    }
    findings
}
