//! `upgrade`: a rebuild under another pin or compiler, which says what that costs, and commits the TOML files with the outputs.

mod cost;
mod edit;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::shared::rebuilt::{self, RebuildOptions, RebuildReport};
use crate::check::{Survey, policy};
use crate::config::{Configuration, KERNELS_FILE, RelPath, TOOLCHAINS_FILE, Toolchain};
use crate::cuda::{Arch, Compiler, Isa, Pin, Release};
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::graph::{Action, Artifact, Output, Project};
use crate::system::Machine;
use crate::toolchain::install;
use crate::util::text;

pub use cost::{ChangedKernel, Cost};
pub use edit::Ceiling;

pub struct UpgradeOptions {
    /// What is not given stays.
    pub pin: Option<Pin>,
    pub compiler: Option<Compiler>,
    pub toolchain: Option<String>,
    /// Where to compare resources.
    pub gpus: Vec<Arch>,
    pub ceiling: Option<Ceiling>,
    pub rebuild: RebuildOptions,
}

pub struct UpgradeReport {
    pub toolchain: String,
    pub pins: [Pin; 2],
    pub compilers: [Compiler; 2],
    /// The old toolkit can build these, and the new one cannot.
    pub lost_archs: Vec<Arch>,
    /// The other toolchains whose PTX has a newer ISA than the moved one's.
    pub ahead: BTreeMap<String, Isa>,
    pub cost: Cost,
    pub rebuilt: RebuildReport,
}

pub fn run(machine: &Machine, root: &Path, mut options: UpgradeOptions) -> Result<UpgradeReport> {
    options.pin.map(require_known).transpose()?;
    let _lock = machine.lock_folder(root, "rebuilding this project")?;
    let (old, interrupted) = rebuilt::load(machine, root, &options.rebuild)?;
    let toolchain = Arc::clone(chosen_toolchain(&old, options.toolchain.as_deref())?);
    let (pin, compiler) =
        (options.pin.unwrap_or(toolchain.pin), options.compiler.unwrap_or(toolchain.compiler));

    require_buildable(&old, &toolchain, pin.release())?;
    let before = Configuration::read(root)?;
    let mut after = before.clone();
    if toolchain.pin != pin {
        after.toolchains =
            edit::with_setting(&after.toolchains, &toolchain.name, "cuda", &pin.to_string())?;
    }
    if toolchain.compiler != compiler {
        after.toolchains =
            edit::with_setting(&after.toolchains, &toolchain.name, "compiler", compiler.name())?;
    }
    if let Some(ceiling) = options.ceiling {
        after.kernels = edit::with_ceiling(&before.kernels, ceiling)?;
    }
    let new =
        Project::plan(root, &after, None)?.with_sdks(|variable| machine.environment.path(variable));
    let is_moving = |output: &Output| output.toolchain.name == toolchain.name;
    let moving = new.outputs().filter(|output| is_moving(output));
    let ceilings: Vec<_> =
        moving.map(|output| (output.name.clone(), output.policy.ceiling)).collect();
    // The ceiling must not stop the compiles, since it is their result that says whether to raise it.
    let new = new.with_outputs(|output| {
        if is_moving(output) {
            output.policy.ceiling = Isa::UNLIMITED;
        }
    });
    let may_all_rise = options.rebuild.accept.has(Code::IsaTooNew);
    options.rebuild.accept.0.push(Code::IsaTooNew);

    let survey = Survey::take(&new)?;
    let (mut update, mut report) =
        rebuilt::prepare(machine, &survey, &options.rebuild, interrupted)
            .map_err(|error| naming_nvcc(error, &toolchain, pin))?;
    let rises = other_rises(&mut report, &new, &toolchain.name);
    if may_all_rise { &mut report.accepted } else { &mut update.findings }.extend(rises);
    let cost =
        Cost::of(machine, &old, &update, &toolchain.name, &options.gpus, &options.rebuild.make)?;
    let too_new = above_the_ceiling(&new, &ceilings, cost.isas[1], options.ceiling.is_some());

    if (toolchain.compiler, compiler) == (Compiler::Nvcc, Compiler::Nvrtc) {
        for finding in &mut update.findings {
            finding.details.extend(cause_in_nvrtc(finding.code).map(str::to_owned));
        }
    }
    // The cost has the moves of both sides under one ptxas.
    update.findings.retain(|finding| finding.code != Code::Spills || finding.is_error());
    update.findings.extend(cost.findings.iter().cloned());
    update.findings.extend(not_compared_at_build_time(&old));
    if before.toolchains != after.toolchains {
        update.findings.extend(unbuilt_edits(&old, &toolchain.name)?);
    }
    let is_dry_run = options.rebuild.dry_run;
    update.findings.extend(too_new.map(|it| if is_dry_run { it.warning() } else { it }));
    let rebuilt = rebuilt::commit(machine, update, report, &options.rebuild, |transaction| {
        transaction.write_configuration(KERNELS_FILE, &before.kernels, &after.kernels);
        // From this file on `check` fails, until all is in place.
        transaction.write_configuration(TOOLCHAINS_FILE, &before.toolchains, &after.toolchains);
    })?;

    let (pins, compilers) = ([toolchain.pin, pin], [toolchain.compiler, compiler]);
    let [from, to] = pins.map(Pin::release);
    let archs = (50..200).map(Arch::plain).filter(|arch| arch.lowest_isa().is_some());
    let lost_archs = archs.filter(|arch| arch.is_built_by(from) && !arch.is_built_by(to)).collect();
    Ok(UpgradeReport {
        toolchain: toolchain.name.clone(),
        pins,
        compilers,
        lost_archs,
        ahead: toolchains_above(&old, &toolchain.name, cost.isas[1]),
        cost,
        rebuilt,
    })
}

fn toolchains_above(project: &Project, moved: &str, isa: Option<Isa>) -> BTreeMap<String, Isa> {
    let others = project.outputs().filter(|output| output.toolchain.name != moved);
    let versions = others.filter_map(|output| {
        let version = project.versions(&output.path).first()?.interface()?.version;
        (version > isa?).then(|| (output.toolchain.name.clone(), version))
    });
    versions.collect()
}

/// Why NVRTC makes another interface of the same source. Accepting that is seldom the fix.
fn cause_in_nvrtc(code: Code) -> Option<&'static str> {
    match code {
        Code::EntryRemoved => Some(
            "NVRTC has no entry for a template that only the host launches; \
             instantiate it, as in `template __global__ void fill<float>(float*);`",
        ),
        Code::VariableChanged => Some(
            "NVRTC takes the host's variables for the device's; put them under `#ifndef __CUDACC_RTC__`",
        ),
        _ => None,
    }
}

/// Until the move is made, an install that names no compiler fetches the one that is `left`.
fn naming_nvcc(error: Error, left: &Toolchain, pin: Pin) -> Error {
    let plain = format!("`{}`", install::command(pin, Compiler::Nvcc));
    let named = format!("{} --compiler nvcc`", plain.trim_end_matches('`'));
    let help = error.finding().help.replace(&plain, &named);
    if left.compiler == Compiler::Nvrtc { error.finding().clone().help(help).into() } else { error }
}

/// Refuses a move that can only fail, or that nothing could judge.
fn require_buildable(project: &Project, toolchain: &Toolchain, to: Release) -> Result<()> {
    let own: Vec<_> =
        project.outputs().filter(|output| output.toolchain.name == toolchain.name).collect();
    if own.is_empty() && !project.left_for_build.is_empty() {
        let name = &toolchain.name;
        let problem =
            format!("toolchain `{name}` has no committed output, so there is nothing to compare");
        let help = "for kernels that go to {out}, change `cuda` or `compiler` in toolchains.toml, and run the build";
        return Err(Error::usage(problem, help));
    }
    let is_lost = |arch: Arch| arch.is_built_by(toolchain.pin.release()) && !arch.is_built_by(to);
    let lost: Vec<_> = own.into_iter().filter(|output| is_lost(output.arch)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let problem = format!("CUDA {to} cannot build {}", text::count(lost.len(), "output"));
    let lines = lost.iter().map(|output| format!("- {} is for {}", output.path, output.arch));
    let help = "in an [[override]], give those kernels another `arch`, or a `toolchain` that stays; then upgrade";
    let finding = Finding::statement(Code::UnsupportedArch, problem).at(KERNELS_FILE);
    Err(finding.details(lines).help(help).into())
}

fn not_compared_at_build_time(project: &Project) -> Option<Finding> {
    let sources = text::count(project.left_for_build.len(), "source");
    let problem = format!("the report leaves out {sources} whose output starts with {{out}}");
    let finding = Finding::statement(Code::Skipped, problem).help("run the build after upgrading");
    (!project.left_for_build.is_empty()).then(|| finding.warning())
}

/// Takes each rise of an ISA out of what was accepted, since that is what the moving `toolchain` is
/// upgraded for. Returns those under any other, which still need accepting.
fn other_rises(report: &mut RebuildReport, project: &Project, toolchain: &str) -> Vec<Finding> {
    let rises = report.accepted.extract_if(.., |change| change.code == Code::IsaTooNew);
    let is_anothers = |rise: &Finding| {
        let artifact = project.artifact(&RelPath::root().join(rise.path().unwrap_or_default()));
        let output = artifact.and_then(Artifact::action).map(Action::output);
        output.is_none_or(|output| output.toolchain.name != toolchain)
    };
    rises.filter(is_anothers).collect()
}

/// What these change would be put down to the new toolkit.
fn unbuilt_edits(project: &Project, toolchain: &str) -> Result<Vec<Finding>> {
    let statuses = Survey::take(project)?.statuses.into_iter();
    let stale = statuses.filter(|it| {
        it.artifact.output().is_some_and(|it| it.toolchain.name == toolchain)
            && (!it.staleness.is_empty() || it.is_edited())
    });
    let findings = stale.map(|status| {
        let problem = "was stale already, so the report mixes that change with the toolkit's";
        Finding::about(Code::Stale, status.path(), problem)
            .details(status.staleness.iter().map(ToString::to_string))
            .details(status.is_edited().then_some("the file was edited"))
            .help("to see the toolkit's effect alone, run `ptxbuild rebuild` before upgrading")
            .warning()
    });
    Ok(findings.collect())
}

/// One that is newer than the tables may exist. One that they pass over does not.
fn require_known(pin: Pin) -> Result<()> {
    let (release, known) = (pin.release(), || Release::published());
    let is_soon =
        known().last().is_some_and(|last| release > last && release.major <= last.major + 1);
    if known().any(|known| known == release) || is_soon {
        return Ok(());
    }
    let recent = text::join(known().filter(|release| release.major >= 12), ", ");
    let problem = format!("CUDA {release} is not a release that ptxbuild knows");
    Err(Error::usage(problem, format!("the releases that ptxbuild knows are {recent}")))
}

fn chosen_toolchain<'a>(project: &'a Project, name: Option<&str>) -> Result<&'a Arc<Toolchain>> {
    let Some(name) = name else { return Ok(&project.toolchains.default) };
    let all = &project.toolchains.all;
    all.iter().find(|toolchain| toolchain.name == name).ok_or_else(|| {
        let help = text::suggest(name, "toolchains", all.iter().map(|toolchain| &*toolchain.name));
        Error::usage(format!("{TOOLCHAINS_FILE} has no toolchain `{name}`"), help)
    })
}

fn above_the_ceiling(
    project: &Project,
    ceilings: &[(String, Isa)],
    isa: Option<Isa>,
    was_given: bool,
) -> Option<Finding> {
    let isa = isa?;
    let lowest =
        ceilings.iter().map(|(_, ceiling)| *ceiling).min().filter(|lowest| *lowest < isa)?;
    let problem = format!("the new PTX is ISA {isa}, and the policy allows {lowest}");
    let finding = Finding::statement(Code::IsaTooNew, problem).at(KERNELS_FILE);
    let finding = finding.detail(policy::who_refuses(isa));
    if project.policy.ceiling >= isa {
        let own = ceilings.iter().filter(|(_, ceiling)| *ceiling < isa).map(|(name, _)| name);
        let own = format!("these kernels have a limit of their own: {}", text::join(own, ", "));
        let help = "raise it in their [[override]], or give them a `toolchain` that stays";
        return Some(finding.detail(own).help(help));
    }
    let flag = isa.oldest_driver().map_or(format!("--max-ptx-version {isa}"), |driver| {
        format!("--min-driver {}", driver.branch)
    });
    let instead = if was_given { " in place of the one given" } else { "" };
    Some(finding.help(format!("to drop those drivers, run again with `{flag}`{instead}")))
}
