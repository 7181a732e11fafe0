//! What `init` has to tell of the files and the scripts. None of it stops the adoption.

use std::collections::{BTreeMap, BTreeSet};

use super::hints::scripts::ScriptCommand;
use super::hints::subject::{Committed, Subject};
use super::options::InitOptions;
use super::scan::discovery::{Discovery, Found};
use super::search::adoption::Adoption;
use super::search::pins::{self, Proposal};
use super::search::reproduce::{Recovery, TrialResult};
use super::{Adopted, Proof};
use crate::check::policy;
use crate::config::RelPath;
use crate::cuda::Isa;
use crate::diagnostic::{Code, Finding};
use crate::util::text;

const MOST_COMPILER_LINES: usize = 6;

pub fn of_adoption(adoption: &Adoption, options: &InitOptions) -> Vec<Finding> {
    let Adoption { discovery, proposal, files, recoveries } = adoption;
    let subjects = discovery.subjects(options.arch);
    let mut findings = of_scripts(&subjects, adoption);
    findings.extend(discovery.findings.iter().cloned());
    for ((subject, file), recovery) in subjects.iter().zip(files).zip(recoveries) {
        if let Some(obstacle) = &file.frozen {
            let fate = if file.proof == Proof::New { "is left out" } else { "is frozen" };
            findings.push(obstacle.finding(&file.path, fate, proposal.usable_arch));
            findings.extend(of_frozen_above(file, proposal.ceiling));
        } else if let Some(committed) = &subject.committed {
            match recovery {
                Some(recovery) => findings.extend(of_search(file, recovery)),
                None => findings.push(without_toolkit(file, committed, options.install)),
            }
            findings.extend(of_lowered_version(file, committed));
        }
    }
    findings.extend(of_files(discovery, files, proposal));
    findings
}

pub fn of_no_host_compiler() -> Finding {
    let help = "install g++ or Visual Studio's C++ tools; or take NVRTC, which needs neither: \
                `ptxbuild init --force --compiler nvrtc --install`";
    let problem = "the project will use nvcc, and no host compiler works here";
    Finding::statement(Code::ToolchainNotFound, problem).help(help)
}

/// The findings about a file that was compiled. The search's toolkit may not be the build that made it.
fn of_search(file: &Adopted, recovery: &Recovery) -> Vec<Finding> {
    let settings = &file.settings;
    let about = |code, problem: &str| Finding::about(code, &file.path, problem);
    let mut findings = Vec::new();
    match &recovery.best.result {
        TrialResult::Same if file.proof == Proof::Reproduced => {}
        TrialResult::Same => {
            let problem = "gets other flags than those that reproduce it, \
                           which the chosen CUDA does not compile";
            let flags = format!("reproduced with {}; written: {settings}", recovery.best.settings);
            let help = "check them in kernels.toml, or name the toolkit that made it with --cuda";
            findings.push(about(Code::Unverified, problem).detail(flags).help(help));
        }
        TrialResult::Failed(failure) => {
            let problem = "could not be reproduced, because its source does not compile";
            let help =
                "add the `include` or `flags` that it lacks to kernels.toml, or fix the source";
            let finding = about(Code::NotReproducible, problem).help(help);
            let finding = finding.detail(format!("the flags written are a guess: {settings}"));
            findings.push(finding.details(failure.details.iter().take(MOST_COMPILER_LINES)));
        }
        TrialResult::Differs(difference) => {
            let finding = if file.proof == Proof::NotReproduced {
                let problem = "is not what its source compiles to, with any flags that were tried";
                let help = "probably the source changed since: \
                            check those flags, then `ptxbuild rebuild` brings it up to date";
                about(Code::NotReproducible, problem).help(help)
            } else {
                let (compiler, tried) = (recovery.maker.compiler(), recovery.maker.facts.build);
                let problem = format!(
                    "was not reproduced by {compiler} {tried}, which may not be what made it"
                );
                about(Code::Unverified, &problem)
                    .details(file.build.map(|build| format!("it was made by nvcc {build}")))
                    .help("`ptxbuild init --force --install` fetches the build that a file names")
            };
            let closest = format!("closest: {settings}");
            findings.push(finding.detail(closest).details(&difference.details));
        }
    }
    if !file.is_confirmed {
        findings.extend(recovery.best.unassembled.clone());
    }
    findings
}

/// No rebuild brings such a file down, so it gets a ceiling of its own.
fn of_frozen_above(file: &Adopted, ceiling: Isa) -> Option<Finding> {
    let isa = file.isa.filter(|isa| *isa > ceiling)?;
    let problem =
        format!("stays at PTX ISA {isa}, above the ceiling of {ceiling}, because it is frozen");
    let help = "mend what keeps it frozen; \
                until then its own `max-ptx-version` in kernels.toml lets `check` pass";
    let finding = Finding::about(Code::IsaTooNew, &file.path, problem).help(help);
    Some(finding.detail(policy::who_refuses(isa)))
}

/// The finding about a file that no toolkit here can try.
fn without_toolkit(file: &Adopted, committed: &Committed, tried_install: bool) -> Finding {
    let isa = committed.emitted_isa();
    let unnamed = format!("a toolkit that emits ISA {isa}");
    let maker = committed.build.map_or(unnamed, |build| format!("nvcc {build}"));
    let release = committed.build.map(|build| build.release).or(isa.release());
    let help = if !release.is_some_and(pins::is_in_archives) {
        "ptxbuild cannot install that toolkit, so check the flags in kernels.toml yourself"
    } else if tried_install {
        "mend what stopped its install, or check the flags in kernels.toml yourself"
    } else {
        "init with `--force --install` fetches it; `ptxbuild doctor` says why a toolkit is passed over"
    };
    let problem = format!("has unverified flags, because {maker} is not usable here");
    let libraries = BTreeSet::from_iter(&file.libraries);
    Finding::about(Code::Unverified, &file.path, problem)
        .details(libraries.iter().map(|it| format!("it takes a toolkit with the headers of {it}")))
        .detail("they are guessed from the PTX and the scripts")
        .help(help)
}

/// The finding about a file whose `.version` is below what its nvcc emits.
fn of_lowered_version(file: &Adopted, committed: &Committed) -> Option<Finding> {
    let (written, build) = (committed.interface.version, committed.build?);
    let emitted = build.release.isa().filter(|emitted| *emitted > written)?;
    let problem = "has a `.version` that was lowered by hand";
    let detail = format!("it says {written}, but nvcc {build} emits {emitted}");
    let command = format!("ptxbuild init --force --max-ptx-version {written}");
    let help = format!("to keep older drivers, `{command}` chooses a toolkit that they can load");
    Some(Finding::about(Code::Edited, &file.path, problem).detail(detail).help(help))
}

/// Damaged files, and those that have no source.
fn of_files(discovery: &Discovery, files: &[Adopted], proposal: &Proposal) -> Vec<Finding> {
    let folders: BTreeSet<RelPath> = files.iter().map(|file| file.path.parent()).collect();
    let mut findings = Vec::new();
    for Found { path, file, .. } in &discovery.ptx {
        let is_adopted = files.iter().any(|adopted| adopted.path == *path);
        if !is_adopted {
            let problem = "is left out, because no source seems to make it";
            let help = "add a [[kernel]] with this `output`, and its `source`; \
                        or `frozen = true` if it has none";
            let finding = Finding::about(Code::Orphan, path, problem).help(help);
            findings.push(finding.details(discovery.namesake_note(path)));
        }
        // An adopted file above the ceiling is only waiting for `rebuild`. An orphan stays, and fails `check`.
        let ceiling = if is_adopted { Isa::UNLIMITED } else { proposal.ceiling };
        if is_adopted || folders.contains(&path.parent()) {
            findings.extend(policy::file_findings(path, file, ceiling));
        }
    }
    findings
}

/// Scripts whose flags cannot have built a file. One that was not fully understood is not blamed.
fn of_scripts(subjects: &[Subject], Adoption { files, recoveries, .. }: &Adoption) -> Vec<Finding> {
    let mut scripts: BTreeMap<&RelPath, BTreeMap<(usize, String), Vec<&str>>> = BTreeMap::new();
    for ((subject, file), recovery) in subjects.iter().zip(files).zip(recoveries) {
        let Some(committed) = &subject.committed else { continue };
        let is_wrong = |claim: &ScriptCommand| {
            let is_refuted = committed.evidence.rules_out(&claim.flags)
                || recovery.as_ref().is_some_and(|recovery| recovery.refuted.contains(claim));
            claim.is_complete
                && !claim.script.has_extension("md")
                && claim.flags != file.settings.flags
                && is_refuted
        };
        let by_script = subject.claims.chunk_by(|a, b| a.script == b.script);
        for claims in by_script.filter(|claims| claims.iter().all(is_wrong)) {
            let ScriptCommand { script, line, flags, .. } = &claims[0];
            let built = if file.proof == Proof::Reproduced { "built" } else { "probably built" };
            let contrast = format!("gives {flags}, but {built} with {}", file.settings.flags);
            let contrasts = scripts.entry(script).or_default();
            contrasts.entry((*line, contrast)).or_default().push(file.path.stem());
        }
    }
    let findings = scripts.into_iter().map(|(script, contrasts)| {
        let lines = contrasts.iter().map(|((line, contrast), names)| {
            format!("line {line} {contrast}: {}", text::join(names, ", "))
        });
        let problem = "has other flags than those that built the committed PTX";
        Finding::about(Code::ScriptMismatch, script, problem)
            .on_line(contrasts.keys().next().map(|(line, _)| *line))
            .details(lines)
            .help("kernels.toml follows the PTX; where a script is right, change `flags` there")
    });
    findings.collect()
}
