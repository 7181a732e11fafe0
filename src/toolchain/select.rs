//! Chooses among the candidates by the pin. It never falls back to another version.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::candidates::{self, Candidates};
use super::host_compiler::{self, Bounds, Compilers, PreparedCompiler};
use super::{
    Attempt, Candidate, Stop, Toolkit, Unusable, install, libraries, nvrtc, packages, probe,
    verdict,
};
use crate::config::{CompilerChoice, RelPath, TOOLCHAINS_FILE, Toolchain, Toolchains};
use crate::cuda::{Arch, Compiler, NvccVersion, Pin, Release};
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
        compilers: &[Compiler],
    ) -> Result<Self> {
        Self::among(machine, Candidates::gather(machine, project, search, compilers))
    }

    /// `nvcc` is what `--nvcc` names.
    pub fn for_project(
        machine: &'a Machine<'a>,
        project: &Project,
        nvcc: Option<&Path>,
    ) -> Result<Self> {
        let Toolchains { all, search, .. } = &project.toolchains;
        let compilers = Vec::from_iter(all.iter().map(|toolchain| toolchain.compiler));
        match nvcc {
            Some(nvcc) => Self::only(machine, nvcc, &compilers),
            None => Self::everywhere(machine, Some(&project.root), search, &compilers),
        }
    }

    /// Considers only what `--nvcc` names.
    pub fn only(machine: &'a Machine<'a>, nvcc: &Path, compilers: &[Compiler]) -> Result<Self> {
        let on_path = machine.environment.programs(nvcc).into_iter().next();
        let nvcc = on_path.unwrap_or_else(|| machine.environment.cwd().join(nvcc));
        Self::among(machine, Candidates::only(&nvcc, compilers))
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
        let builds = parallel::map(&candidates, 16, |it| match it.compiler {
            Compiler::Nvcc => probe::identify(self.machine, &it.path),
            Compiler::Nvrtc => nvrtc::identify(self.machine, &it.path),
        });
        for (candidate, build) in candidates.into_iter().zip(builds) {
            self.identified.push((candidate, verdict(build)?));
        }
        Ok(())
    }

    /// The builds that the candidates claim to be, unprobed.
    pub fn builds(&self, compiler: Compiler) -> impl Iterator<Item = NvccVersion> {
        self.all(compiler).filter_map(|(_, build)| build.as_ref().ok().copied())
    }

    fn all(
        &self,
        compiler: Compiler,
    ) -> impl Iterator<Item = &(Candidate, Result<NvccVersion, Unusable>)> {
        self.identified.iter().filter(move |(candidate, _)| candidate.compiler == compiler)
    }

    /// Tries each supported host compiler in turn, since one may fail where another works.
    pub(super) fn try_toolkit(
        &self,
        Candidate { compiler, path, .. }: &Candidate,
        build: NvccVersion,
        compilers: &Compilers,
        choice: &CompilerChoice,
    ) -> Attempt<Toolkit> {
        const MOST_TRIES: usize = 4;
        if *compiler == Compiler::Nvrtc {
            let facts = nvrtc::probe(self.machine, path, build)?;
            return Ok(Toolkit::new(self.machine, path, None, facts)?);
        }
        let supported = host_compiler::supported(compilers, &Bounds::of_toolkit(path), choice)?;
        let try_with = |compiler| {
            let mut host = PreparedCompiler::prepare(self.machine, compiler, choice)?;
            host.add_package_headers(packages::header_folders(self.machine.environment, path));
            let facts = probe::probe(self.machine, path, build, &host)?;
            Ok(Toolkit::new(self.machine, path, Some(host), facts)?)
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
        let Toolchain { pin, compiler, host_compiler: choice, .. } = toolchain;
        let builds = self.all(*compiler);
        let builds = builds.filter_map(|(it, build)| Some((it, *build.as_ref().ok()?)));
        let mut matching: Vec<_> = builds.filter(|(_, build)| pin.accepts(*build)).collect();
        let named_by = |it: &Candidate| it.named_by().filter(|_| matches!(pin, Pin::Range(_)));
        matching.sort_by_key(|&(it, build)| {
            // The wheels of CUDA 12 have no fatbinary.
            let is_partial =
                *compiler == Compiler::Nvrtc && !nvrtc::Parts::of(&it.path).has_fatbinary();
            (Some(build) != locked, rank(named_by(it)), Reverse(build), is_partial)
        });
        let compilers = match matching.is_empty() || *compiler == Compiler::Nvrtc {
            true => Compilers::default(),
            false => host_compiler::discover(self.machine, choice)?,
        };
        let try_one = |candidate, build: NvccVersion| {
            let toolkit = self.try_toolkit(candidate, build, &compilers, choice)?;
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
            match verdict(try_one(candidate, build))? {
                Ok(mut toolkit) => {
                    toolkit.named_by = named_by(candidate).map(|(_, variable)| variable);
                    let passed_over = self.passed_over(candidate, &failures);
                    return Ok(Ok(Selected { toolkit, passed_over }));
                }
                Err(unusable) => failures.push((&*candidate.path, unusable)),
            }
        }
        Ok(Err(self.not_found(toolchain, &failures)))
    }

    /// Names each toolkit that a variable puts before `used`, and why it will not do.
    fn passed_over(&self, used: &Candidate, failures: &[(&Path, Unusable)]) -> Option<Finding> {
        let mut lines =
            if used.named_by().is_none() { self.chosen_in_vain.clone() } else { Vec::new() };
        for (candidate, build) in self.all(used.compiler) {
            if let Some((own_rank, variable)) = candidate.named_by()
                && own_rank < rank(used.named_by())
            {
                let (nvcc, (problem, _)) =
                    (candidate.path.display(), why_not(candidate, build, failures));
                lines.push(format!("{variable} names {nvcc}: {problem}"));
            }
        }
        let problem =
            format!("the build uses {}, and not the toolkit that was named", used.path.display());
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
        let wanted = install::Wanted::new(pin, toolchain.compiler, toolchain.libraries.clone());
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
        if compilers.working.is_empty() && toolchain.compiler == Compiler::Nvcc {
            let none = host_compiler::none_found(&compilers, &toolchain.host_compiler);
            return Err(missing.detail(none.problem).details(none.details).help(none.help).into());
        }
        let folder = install::install(self.machine, &wanted)?.folder;
        let installed = Candidates::only(&folder, &[toolchain.compiler]).found;
        self.identified.retain(|(known, _)| installed.iter().all(|new| new.path != known.path));
        self.add(installed)?;
        Ok(self.select(toolchain, locked)??)
    }

    fn not_found(&self, toolchain: &Toolchain, failures: &[(&Path, Unusable)]) -> NotFound {
        let Toolchain { name, pin, compiler, reason, .. } = toolchain;
        let kind = if *compiler == Compiler::Nvrtc { "NVRTC" } else { "toolkit" };
        let problem =
            format!("no usable {kind} matches CUDA {pin}, which toolchain `{name}` asks for");
        let mut finding = Finding::statement(Code::ToolchainNotFound, problem)
            .details(reason.iter().map(|reason| format!("the reason for that version: {reason}")));
        if !toolchain.libraries.is_empty() {
            let libraries = text::join(&toolchain.libraries, ", ");
            finding = finding.detail(format!("it must have the headers of {libraries}"));
        }
        if self.all(*compiler).next().is_none() {
            finding = finding.detail(candidates::none_found(self.machine, *compiler));
        }
        for (candidate, build) in self.all(*compiler) {
            let (problem, said) = why_not(candidate, build, failures);
            finding = finding.detail(format!("- {}: {problem}", candidate.path.display()));
            finding = finding.details(said.iter().map(|line| format!("    {line}")));
        }
        let install = format!("run `{}`", install::command(*pin, *compiler));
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
        let compiler = toolkit.compiler();
        let here: BTreeSet<_> =
            self.builds(compiler).filter(|it| arch.is_built_by(it.release)).collect();
        let here = text::join(here, ", ");
        let help = match arch.other_name().filter(|other| toolkit.can_build(*other)) {
            Some(other) => format!("CUDA {release} calls this GPU {other}: write that"),
            None => "change `arch`, or give these kernels another `toolchain` in an [[override]]"
                .to_owned(),
        };
        let predicate = format!("is for {arch}, which CUDA {release} cannot build");
        let finding = Finding::about(Code::UnsupportedArch, path, predicate)
            .detail(who_builds(arch, toolkit))
            .details((!here.is_empty()).then(|| format!("on this machine: {compiler} {here}")));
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
    match (build, failures.iter().find(|(nvcc, _)| *nvcc == candidate.path)) {
        (Err(it), _) | (_, Some((_, it))) => (it.problem.clone(), &it.details),
        (Ok(build), None) => {
            (format!("is {} {build}, which is another version", candidate.compiler), &[])
        }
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

/// The build that made most of the outputs that `toolchain` accepts, and so causes the least churn.
pub fn locked_build<'a>(
    records: impl Iterator<Item = &'a Record>,
    Toolchain { pin, compiler, .. }: &Toolchain,
) -> Option<NvccVersion> {
    let mut counts: BTreeMap<NvccVersion, usize> = BTreeMap::new();
    let own = records.filter_map(Record::compilation).filter(|it| it.recipe.compiler == *compiler);
    let builds = own.map(|compiled| compiled.nvcc);
    for build in builds.filter(|build| pin.accepts(*build)) {
        *counts.entry(build).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(build, count)| (count, build)).map(|(build, _)| build)
}
