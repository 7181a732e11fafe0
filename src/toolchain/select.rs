//! Chooses among the candidates by the pin. It never falls back to another version.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::candidates::{self, Candidates};
use super::host_compiler::{self, Bounds, Compilers, PreparedCompiler};
use super::{
    Attempt, Candidate, Stop, Toolkit, Unusable, install, libraries, packages, probe, verdict,
};
use crate::config::{CompilerChoice, RelPath, TOOLCHAINS_FILE, Toolchain};
use crate::cuda::{Arch, NvccVersion, Pin, Release};
use crate::diagnostic::{Code, Finding, Result};
use crate::graph::Project;
use crate::lock::Record;
use crate::system::Machine;
use crate::util::{parallel, text};

pub struct Finder<'a> {
    pub(super) machine: &'a Machine<'a>,
    /// Each candidate with the build that it claims to be.
    pub(super) identified: Vec<(Candidate, Result<NvccVersion, Unusable>)>,
    pub skipped: Vec<String>,
    chosen_in_vain: Vec<String>,
    pub(super) listings: Vec<PathBuf>,
}

pub struct Selected {
    pub toolkit: Toolkit,
    /// A warning, if a variable chooses another.
    pub passed_over: Option<Finding>,
}

/// No toolkit suits a toolchain.
pub struct NotFound {
    pub finding: Finding,
    /// Whether the finding's help is to let ptxbuild install one.
    pub advises_install: bool,
}

impl<'a> Finder<'a> {
    /// Considers every toolkit on the machine.
    pub fn everywhere(
        machine: &'a Machine<'a>,
        project: Option<&Path>,
        search: &[String],
    ) -> Result<Self> {
        Self::among(machine, Candidates::gather(machine, project, search))
    }

    /// `nvcc` is what `--nvcc` names.
    pub fn for_project(
        machine: &'a Machine<'a>,
        project: &Project,
        nvcc: Option<&Path>,
    ) -> Result<Self> {
        match nvcc {
            Some(nvcc) => Self::only(machine, nvcc),
            None => Self::everywhere(machine, Some(&project.root), &project.toolchains.search),
        }
    }

    /// Considers only what `--nvcc` names.
    pub fn only(machine: &'a Machine<'a>, nvcc: &Path) -> Result<Self> {
        let on_path = machine.environment.programs(nvcc).into_iter().next();
        let nvcc = on_path.unwrap_or_else(|| machine.environment.cwd().join(nvcc));
        Self::among(machine, Candidates::only(&nvcc))
    }

    fn among(machine: &'a Machine<'a>, candidates: Candidates) -> Result<Self> {
        let Candidates { found, skipped, chosen_in_vain, listings, .. } = candidates;
        let mut finder =
            Self { machine, identified: Vec::new(), skipped, chosen_in_vain, listings };
        finder.add(found)?;
        Ok(finder)
    }

    fn add(&mut self, candidates: Vec<Candidate>) -> Result<()> {
        // All at once, so that several that hang cost one time limit together.
        let builds = parallel::map(&candidates, 16, |it| probe::identify(self.machine, &it.nvcc));
        for (candidate, build) in candidates.into_iter().zip(builds) {
            self.identified.push((candidate, verdict(build)?));
        }
        Ok(())
    }

    /// The builds that the candidates claim to be, unprobed.
    pub fn builds(&self) -> impl Iterator<Item = NvccVersion> {
        self.identified.iter().filter_map(|(_, build)| build.as_ref().ok().copied())
    }

    /// Tries each supported host compiler in turn, since one may fail where another works.
    pub(super) fn try_toolkit(
        &self,
        nvcc: &Path,
        build: NvccVersion,
        compilers: &Compilers,
        choice: &CompilerChoice,
    ) -> Attempt<Toolkit> {
        const MOST_TRIES: usize = 4;
        let supported = host_compiler::supported(compilers, &Bounds::of_toolkit(nvcc), choice)?;
        let try_with = |compiler| {
            let mut host = PreparedCompiler::prepare(self.machine, compiler, choice)?;
            host.add_package_headers(packages::header_folders(self.machine.environment, nvcc));
            let facts = probe::probe(self.machine, nvcc, build, &host)?;
            Ok(Toolkit::new(self.machine, nvcc, host, facts)?)
        };
        let mut first_failure = None;
        for compiler in supported.into_iter().take(MOST_TRIES) {
            match try_with(compiler) {
                Err(Stop::Unusable(unusable)) => drop(first_failure.get_or_insert(unusable)),
                decided => return decided,
            }
        }
        let none = || Unusable::new("no host compiler fits", "install one");
        Err(first_failure.unwrap_or_else(none).into())
    }

    /// Among the toolkits that match the pin and have the libraries, the `locked` build wins, then
    /// within a range one that a variable names, then the newest.
    pub fn select(
        &self,
        toolchain: &Toolchain,
        locked: Option<NvccVersion>,
    ) -> Result<Result<Toolkit, Finding>> {
        let selected = self.select_where(toolchain, locked, |_| None)?;
        Ok(selected.map(|it| it.toolkit).map_err(|missing| missing.finding))
    }

    /// The same, but it passes over each toolkit that there is an `objection` to.
    pub fn select_where(
        &self,
        toolchain: &Toolchain,
        locked: Option<NvccVersion>,
        objection: impl Fn(&Toolkit) -> Option<String>,
    ) -> Result<Result<Selected, NotFound>> {
        let Toolchain { pin, host_compiler: choice, .. } = toolchain;
        let builds = self.identified.iter();
        let builds = builds.filter_map(|(it, build)| Some((it, *build.as_ref().ok()?)));
        let mut matching: Vec<_> = builds.filter(|(_, build)| pin.accepts(*build)).collect();
        let named_by = |it: &Candidate| it.named_by().filter(|_| matches!(pin, Pin::Range(_)));
        matching.sort_by_key(|&(it, build)| {
            (Some(build) != locked, rank(named_by(it)), Reverse(build))
        });
        let compilers = match matching.is_empty() {
            true => Compilers::default(),
            false => host_compiler::discover(self.machine, choice)?,
        };
        let try_one = |nvcc, build: NvccVersion| {
            let toolkit = self.try_toolkit(nvcc, build, &compilers, choice)?;
            let nvvm = toolkit.facts.build;
            if !pin.accepts(nvvm) {
                let problem = format!("mismatched parts: nvcc is {build}, but its nvvm is {nvvm}");
                return Err(Unusable::new(problem, "reinstall it").into());
            }
            if let Some(problem) = objection(&toolkit) {
                let help = "`ptxbuild toolchain install` gets another";
                return Err(Unusable::advising_install(problem, help).into());
            }
            let missing = toolkit.missing_libraries(&toolchain.libraries);
            if missing.is_empty() {
                return Ok(toolkit);
            }
            let pin = if let Pin::Range(_) = pin { Pin::Release(build.release) } else { *pin };
            Err(libraries::lacking(&missing, pin).into())
        };
        let mut failures = Vec::new();
        for (candidate, build) in matching {
            match verdict(try_one(&candidate.nvcc, build))? {
                Ok(mut toolkit) => {
                    toolkit.named_by = named_by(candidate).map(|(_, variable)| variable);
                    let passed_over = self.passed_over(candidate, &failures);
                    return Ok(Ok(Selected { toolkit, passed_over }));
                }
                Err(unusable) => failures.push((&*candidate.nvcc, unusable)),
            }
        }
        Ok(Err(self.not_found(toolchain, &failures)))
    }

    /// Names each toolkit that a variable puts before `used`, and why it will not do.
    fn passed_over(&self, used: &Candidate, failures: &[(&Path, Unusable)]) -> Option<Finding> {
        let mut lines =
            if used.named_by().is_none() { self.chosen_in_vain.clone() } else { Vec::new() };
        for (candidate, build) in &self.identified {
            if let Some((own_rank, variable)) = candidate.named_by()
                && own_rank < rank(used.named_by())
            {
                let (nvcc, (problem, _)) =
                    (candidate.nvcc.display(), why_not(candidate, build, failures));
                lines.push(format!("{variable} names {nvcc}: {problem}"));
            }
        }
        let problem =
            format!("the build uses {}, and not the toolkit that was named", used.nvcc.display());
        let finding = Finding::statement(Code::Skipped, problem).at(TOOLCHAINS_FILE);
        let help = "name a toolkit that suits the project, or unset the variable";
        (!lines.is_empty()).then(|| finding.details(lines).help(help).warning())
    }

    /// Like [`select`](Self::select), but may install what is missing, and fails if there is none.
    pub fn obtain(
        &mut self,
        toolchain: &Toolchain,
        locked: Option<NvccVersion>,
        install: install::Consent,
    ) -> Result<Toolkit> {
        let missing = match self.select(toolchain, locked)? {
            Ok(toolkit) => return Ok(toolkit),
            Err(missing) => missing,
        };
        let pin = locked.map_or(toolchain.pin, Pin::Build);
        let wanted = install::Wanted::new(pin, toolchain.libraries.clone());
        match install {
            install::Consent::Yes => {}
            install::Consent::No => return Err(missing.into()),
            install::Consent::Offline => {
                let missing = missing.detail("--offline keeps `auto-install` from fetching it");
                return Err(missing.help(install::by_hand(&wanted)).into());
            }
        }
        let compilers = host_compiler::discover(self.machine, &toolchain.host_compiler)?;
        // Another toolkit would be no better off.
        if compilers.working.is_empty() {
            let none = host_compiler::none_found(&compilers, &toolchain.host_compiler);
            return Err(missing.detail(none.problem).details(none.details).help(none.help).into());
        }
        let installed = Candidates::only(&install::install(self.machine, &wanted)?.folder).found;
        self.identified.retain(|(known, _)| installed.iter().all(|new| new.nvcc != known.nvcc));
        self.add(installed)?;
        Ok(self.select(toolchain, locked)??)
    }

    fn not_found(&self, toolchain: &Toolchain, failures: &[(&Path, Unusable)]) -> NotFound {
        let Toolchain { name, pin, reason, .. } = toolchain;
        let problem =
            format!("no usable toolkit matches CUDA {pin}, which toolchain `{name}` asks for");
        let mut finding = Finding::statement(Code::ToolchainNotFound, problem)
            .details(reason.iter().map(|reason| format!("the reason for that version: {reason}")));
        if !toolchain.libraries.is_empty() {
            let libraries = text::join(&toolchain.libraries, ", ");
            finding = finding.detail(format!("it must have the headers of {libraries}"));
        }
        if self.identified.is_empty() {
            finding = finding.detail(candidates::none_found(self.machine));
        }
        for (candidate, build) in &self.identified {
            let (problem, said) = why_not(candidate, build, failures);
            finding = finding.detail(format!("- {}: {problem}", candidate.nvcc.display()));
            finding = finding.details(said.iter().map(|line| format!("    {line}")));
        }
        let install = format!("run `ptxbuild toolchain install {pin}`");
        let help = match failures.first() {
            Some((_, failure)) => failure.help.clone(),
            None => install + ", or add that toolkit's folder to `search` or PTXBUILD_CUDA_PATHS",
        };
        let finding = finding.details(self.skipped.iter().map(|skipped| format!("- {skipped}")));
        let advises_install = failures.first().is_none_or(|(_, failure)| failure.advises_install);
        NotFound { finding: finding.at(TOOLCHAINS_FILE).help(help), advises_install }
    }

    /// What can be said before compiling: `toolkit` cannot build `arch`, which the file at `path` needs.
    pub fn unsupported_arch(
        &self,
        path: &RelPath,
        arch: Arch,
        toolkit: &Toolkit,
    ) -> Option<Finding> {
        let release = toolkit.facts.build.release;
        if toolkit.can_build(arch) {
            return None;
        }
        let here: BTreeSet<_> = self.builds().filter(|it| arch.is_built_by(it.release)).collect();
        let here = text::join(here, ", ");
        let help = match arch.other_name().filter(|other| toolkit.can_build(*other)) {
            Some(other) => format!("CUDA {release} calls this GPU {other}: write that"),
            None => "change `arch`, or give these kernels another `toolchain` in an [[override]]"
                .to_owned(),
        };
        let predicate = format!("is for {arch}, which CUDA {release} cannot build");
        let finding = Finding::about(Code::UnsupportedArch, path, predicate)
            .detail(who_builds(arch, toolkit))
            .details((!here.is_empty()).then(|| format!("on this machine: nvcc {here}")));
        Some(finding.help(help))
    }
}

/// What no variable names comes last.
fn rank(named_by: Option<(usize, &str)>) -> usize {
    named_by.map_or(usize::MAX, |(rank, _)| rank)
}

/// Why a candidate was not selected, and what its programs said.
fn why_not<'a>(
    candidate: &Candidate,
    build: &'a Result<NvccVersion, Unusable>,
    failures: &'a [(&Path, Unusable)],
) -> (String, &'a [String]) {
    match (build, failures.iter().find(|(nvcc, _)| *nvcc == candidate.nvcc)) {
        (Err(it), _) | (_, Some((_, it))) => (it.problem.clone(), &it.details),
        (Ok(build), None) => (format!("is nvcc {build}, which is another version"), &[]),
    }
}

fn who_builds(arch: Arch, toolkit: &Toolkit) -> String {
    let Some(first) = arch.first_release() else {
        let own = text::join(&toolkit.facts.archs, ", ");
        return format!("ptxbuild knows no toolkit that can; this one builds {own}");
    };
    let Some(dropped) = arch.dropped_in() else { return format!("CUDA {first} and later can") };
    let last = Release::known().rfind(|release| *release < dropped).unwrap_or(first);
    format!("CUDA {first} to {last} can")
}

/// The build that made most of the outputs that `pin` accepts, and so causes the least churn.
pub fn locked_build<'a>(
    records: impl Iterator<Item = &'a Record>,
    pin: Pin,
) -> Option<NvccVersion> {
    let mut counts: BTreeMap<NvccVersion, usize> = BTreeMap::new();
    let builds = records.filter_map(Record::compilation).map(|compiled| compiled.nvcc);
    for build in builds.filter(|build| pin.accepts(*build)) {
        *counts.entry(build).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(build, count)| (count, build)).map(|(build, _)| build)
}
