//! What `init` has to tell of the files and the scripts. None of it stops the adoption.

use std::collections::{BTreeMap, BTreeSet};

use super::account::Item;
use super::hints::command::NvccCommand;
use super::hints::subject::Subject;
use super::options::InitOptions;
use super::scan::builds::BuildFile;
use super::scan::device::{Committed, Found, Maker};
use super::search::adoption::Adoption;
use super::search::pins;
use super::search::reproduce::{Recovery, TrialResult};
use super::{Adopted, Foreign, Proof};
use crate::check::policy;
use crate::config::{FileKind, RelPath};
use crate::cuda::Isa;
use crate::diagnostic::{Code, Finding};
use crate::util::text;

const MOST_COMPILER_LINES: usize = 6;
const MOST_NAMES: usize = 3;

pub fn of_adoption(adoption: &Adoption, options: &InitOptions) -> Vec<Finding> {
    let Adoption { discovery, proposal, files, recoveries, foreign } = adoption;
    let subjects = discovery.subjects(options.arch);
    let mut findings = of_scripts(&subjects, adoption);
    findings.extend(discovery.findings.iter().chain(&discovery.ground.logs.findings).cloned());
    for ((subject, file), recovery) in subjects.iter().zip(files).zip(recoveries) {
        if let Some(obstacle) = &file.frozen {
            let fate = if file.is_left_out() { "is left out" } else { "is frozen" };
            findings.push(obstacle.finding(&file.path, fate, proposal.usable_arch));
            let isa = file.isa.filter(|_| !file.is_left_out());
            findings.extend(isa.and_then(|isa| of_frozen_above(&file.path, isa, proposal.ceiling)));
        } else if let Some(committed) = &subject.committed {
            match recovery {
                Some(recovery) => findings.extend(of_search(file, recovery)),
                None => findings.push(without_toolkit(file, committed, options.install)),
            }
            findings.extend(of_lowered_version(file, committed));
        }
        findings.extend(of_other_output(subject, file));
    }
    for file in foreign {
        findings.extend(of_foreign(file, adoption));
        // With nothing to compile, the ceiling will follow these files.
        if !files.is_empty() || options.asked().ceiling.is_some() {
            findings.extend(of_frozen_above(&file.path, file.interface.version, proposal.ceiling));
        }
    }
    findings.extend(of_damage(adoption));
    findings
}

/// The build files that may hold flags which nothing else tells.
pub fn of_unfollowed(adoption: &Adoption, builds: &[BuildFile], account: &[Item]) -> Vec<Finding> {
    let Adoption { discovery, files, .. } = adoption;
    let is_guessed = |file: &&Adopted| {
        file.proof != Proof::Reproduced && !file.is_followed && file.frozen.is_none()
    };
    let guessed = Vec::from_iter(files.iter().filter(is_guessed).map(|file| file.path.file_name()));
    if guessed.is_empty() || discovery.needs_example || !discovery.ground.logs.paths.is_empty() {
        return Vec::new();
    }
    let warning = |build: &BuildFile| {
        let path = &build.script.path;
        let item = account.iter().rfind(|item| item.path == *path)?;
        item.omission.as_ref().filter(|_| !discovery.ground.inventory.scope.excludes(path))?;
        let help = format!(
            "log its commands with {}; then `ptxbuild init --force --commands nvcc.log` takes them exactly",
            build.how_to_log()
        );
        let finding =
            Finding::about(Code::Unverified, path, "may give nvcc flags that init did not read");
        let names = text::join_some(guessed.iter(), MOST_NAMES);
        Some(
            finding
                .on_line(build.device_line()?)
                .detail(format!("those of {names} are a guess"))
                .help(help),
        )
    };
    builds.iter().filter_map(warning).collect()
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
                let unsure = "either the source changed since, or the build gives other flags: \
                              settle that before `ptxbuild rebuild` replaces it";
                about(Code::NotReproducible, problem).help(if file.is_followed {
                    help
                } else {
                    unsure
                })
            } else if !file.is_ptx() {
                let help = "the source may have changed, the build may give other flags, or another \
                            patch release made it: settle that before `ptxbuild rebuild` replaces it";
                about(Code::Unverified, "is not what its source compiles to here").help(help)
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
            findings
                .push(finding.detail(closest).details(&difference.details).details(unsigned(file)));
        }
    }
    if !file.is_confirmed {
        findings.extend(recovery.best.unassembled.clone());
    }
    findings
}

/// No rebuild brings such a file down, so it gets a ceiling of its own.
fn of_frozen_above(path: &RelPath, isa: Isa, ceiling: Isa) -> Option<Finding> {
    let problem =
        format!("stays at PTX ISA {isa}, above the ceiling of {ceiling}, because it is frozen");
    let help = "mend what keeps it frozen; \
                until then its own `max-ptx-version` in kernels.toml lets `check` pass";
    let finding = Finding::about(Code::IsaTooNew, path, problem).help(help);
    (isa > ceiling).then(|| finding.detail(policy::who_refuses(isa)))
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
        .details(unsigned(file))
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

/// The finding about a file whose command writes something else.
fn of_other_output(subject: &Subject, file: &Adopted) -> Option<Finding> {
    let command = subject.claims.first().filter(|it| it.is_followed() && it.kind.is_some())?;
    let about = |problem: String| {
        Finding::about(Code::ScriptMismatch, &command.script, problem).on_line(command.line)
    };
    let place = command.place_for(&file.source).filter(|it| FileKind::of_code(it).is_none());
    if let Some(place) = place.filter(|_| file.proof == Proof::New) {
        let problem = format!(
            "writes {}, which ptxbuild can only call {}",
            place.file_name(),
            file.path.file_name()
        );
        return Some(
            about(problem).help("have the program load that name; nothing guards the old file"),
        );
    }
    let (logged, target) = (command.targets.all(), subject.committed.as_ref()?.interface.target);
    let is_other = command.logged.is_some() && !logged.is_empty() && !logged.contains(&target);
    is_other.then(|| {
        let problem = format!(
            "builds {} for {}, but it is for {target}",
            file.path,
            text::join(logged, ", ")
        );
        about(problem)
            .help("kernels.toml follows the file; where the log is right, change `arch` there")
    })
}

fn unsigned(file: &Adopted) -> Option<&'static str> {
    file.is_unsigned
        .then_some("it lacks nvcc's heading: if it was written by hand, freeze it before `rebuild`")
}

fn of_foreign(file: &Foreign, Adoption { discovery, .. }: &Adoption) -> Vec<Finding> {
    let mut findings = Vec::new();
    if file.maker != Maker::Llvm && file.inputs.is_empty() {
        let problem = "is frozen, because no source seems to make it";
        let help = "give its [[kernel]] a `source` or `inputs`; \
                    if nothing loads it, delete both";
        let finding = Finding::about(Code::Orphan, &file.path, problem).help(help);
        findings.push(finding.details(discovery.namesake_note(&file.path)));
    }
    if let Some(refusal) = &file.unassembled {
        let problem = "is refused by ptxas, and so gets `assemble = false`";
        let help = "unless the program mends or links it first, no driver loads it: make it again";
        let finding = Finding::about(Code::AssembleFailed, &file.path, problem).help(help);
        findings.push(finding.details(refusal.details.iter().take(MOST_COMPILER_LINES)));
    }
    findings
}

/// Damaged files, and those that are neither built nor frozen.
fn of_damage(Adoption { discovery, files, foreign, .. }: &Adoption) -> Vec<Finding> {
    let mut findings = Vec::new();
    for found @ Found { path, file, fault, .. } in &discovery.found {
        let is_adopted = files.iter().any(|adopted| adopted.path == *path);
        if !is_adopted && foreign.iter().all(|frozen| frozen.path != *path) {
            let problem = "is left out, because no source seems to make it";
            let help = "nothing guards it: delete it if nothing loads it, or else mend it";
            let finding = Finding::about(Code::Orphan, path, problem).help(help);
            findings.push(finding.details(fault.clone().or(discovery.namesake_note(path))));
        }
        if found.is_ptx() {
            findings.extend(policy::file_findings(path, file, Isa::UNLIMITED));
        }
    }
    findings
}

/// Scripts whose flags cannot have built a file. One that was not fully understood is not blamed.
fn of_scripts(subjects: &[Subject], Adoption { files, recoveries, .. }: &Adoption) -> Vec<Finding> {
    let mut scripts: BTreeMap<&RelPath, BTreeMap<(usize, String), Vec<&str>>> = BTreeMap::new();
    for ((subject, file), recovery) in subjects.iter().zip(files).zip(recoveries) {
        let Some(committed) = &subject.committed else { continue };
        let is_wrong = |claim: &NvccCommand| {
            let is_refuted = committed.evidence.rules_out(&claim.flags)
                || recovery.as_ref().is_some_and(|recovery| recovery.refuted.contains(claim));
            claim.is_complete
                && !claim.script.has_extension("md")
                && FileKind::of_code(&file.path) == claim.kind
                && claim.flags != file.settings.flags
                && is_refuted
        };
        let by_script = subject.claims.chunk_by(|a, b| a.script == b.script);
        for claims in by_script.filter(|claims| claims.iter().all(is_wrong)) {
            let NvccCommand { script, line, flags, .. } = &claims[0];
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
