//! A toolkit is usable when it has compiled a kernel. Its banner proves nothing.

mod diagnosis;
mod headers;
mod log;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::host_compiler::{self, PreparedCompiler};
use super::toolkit::Facts;
use super::{Attempt, Unusable, layout};
use crate::config::shell;
use crate::cuda::{Arch, NvccVersion, Release};
use crate::diagnostic::{IoContext, Result};
use crate::ptx::Module;
use crate::system::Machine;
use crate::system::process::{Command, Finished, ansi};
use crate::util::files::{self, Limit};
use diagnosis::{beyond_ascii, diagnose};
pub use diagnosis::{damaged, said};
use log::NvccLog;

const SOURCE: &str = include_str!("probe.cu");
/// Raise this when the probe learns something new, so that what is remembered is asked again.
const REVISION: u32 = 2;

pub fn plain_command(machine: &Machine, program: &Path) -> Command {
    Command::new(ansi::spelling(program), host_compiler::plain_variables(machine.environment))
}

pub fn ask(machine: &Machine, program: &Path, option: &str) -> Result<Finished> {
    let command = plain_command(machine, program).arg(option);
    // This answers at once, so a program that hangs should not hold everything up for long.
    command.time_limit(machine.probe_time_limit()?.div_f32(3.0).max(Duration::from_secs(1))).run()
}

/// The build that `nvcc` claims to be.
pub fn identify(machine: &Machine, nvcc: &Path) -> Attempt<NvccVersion> {
    layout::check_presence(nvcc)?;
    shell::check_path(&nvcc.to_string_lossy())?;
    let key = ("nvcc version", nvcc);
    if let Some(build) = machine.recall(&key) {
        return Ok(build);
    }
    let run = ask(machine, nvcc, "--version")?;
    let broken = |what: &str| {
        let problem = format!("a stub, or broken: `nvcc --version` {what}");
        Unusable::new(problem, "remove it, or reinstall that toolkit").details(said(&run))
    };
    if !run.succeeded() {
        return Err(broken(&run.exit.to_string()).into());
    }
    let build =
        NvccVersion::from_banner(&run.text()).ok_or_else(|| broken("printed no version"))?;
    // A wrapper script may lead to another toolkit tomorrow, without changing itself.
    if nvcc.with_file_name("nvcc.profile").is_file() {
        machine.remember(&key, &build, [nvcc.to_owned()]);
    }
    Ok(build)
}

/// Compiles and assembles the probe kernel, or recalls having done so.
///
/// A failure is never remembered, since its cure could be any file on the machine.
pub fn probe(
    machine: &Machine,
    nvcc: &Path,
    claimed: NvccVersion,
    prepared: &PreparedCompiler,
) -> Attempt<Facts> {
    let key = ("toolkit", REVISION, nvcc, claimed, &prepared.compiler, &prepared.package_headers);
    if let Some(facts) = machine.recall(&key) {
        return Ok(facts);
    }
    machine.progress.detail(&format!("probing {} with {}", nvcc.display(), prepared.compiler.name));
    let archs = listed_archs(&ask(machine, nvcc, "--help")?.text());
    let recent = archs.iter().find(|arch| arch.number >= 75);
    let arch = recent.or(archs.first()).copied().unwrap_or(Arch::plain(75));
    let probe = Probe { machine, nvcc, prepared, arch };
    let first = probe.compile()?;
    // A failure says nothing of the path, and must not be remembered as if it did.
    let second = probe.compile()?;
    let isa = first.module.interface.version;
    let emitted_but = |problem: String| Unusable {
        #[cfg(feature = "cli")]
        isa: Some(isa),
        ..damaged(problem)
    };
    if let Some(problem) = mismatch(claimed, &first) {
        return Err(emitted_but(problem).into());
    }
    let log = NvccLog(&first.log);
    let is_the_systems =
        |folder: &PathBuf| prepared.compiler.system_folders.contains(&layout::resolve(folder));
    let (shared, include_folders): (Vec<_>, _) =
        probe.header_folders(&first)?.into_iter().partition(is_the_systems);
    let beside_nvcc = || nvcc.with_file_name(format!("ptxas{}", std::env::consts::EXE_SUFFIX));
    let facts = Facts {
        build: first.module.build.unwrap_or(claimed),
        isa,
        ptxas: log.program("ptxas", nvcc).unwrap_or_else(beside_nvcc),
        include_folders,
        shared_folder: shared.into_iter().next(),
        archs,
        hides_source_path: second.ptx == first.ptx,
    };
    let assemble = prepared.command(&facts.ptxas, first.folder.path()).cwd(first.folder.path());
    let run = probe.run(assemble.args([&format!("-arch={arch}"), "-O0", "probe.ptx"]))?;
    if !run.succeeded() {
        return Err(emitted_but(format!("its ptxas {}", run.exit)).details(said(&run)).into());
    }
    let folders = facts.include_folders.iter().chain(&facts.shared_folder);
    let headers = folders.flat_map(|folder| headers::ALWAYS_READ.map(|name| folder.join(name)));
    let profile = nvcc.with_file_name("nvcc.profile");
    let programs = [nvcc, &profile, &facts.ptxas, &prepared.compiler.path].map(Path::to_owned);
    let watched = programs.into_iter().chain(log.program("cicc", nvcc)).chain(headers);
    machine.remember(&key, &facts, watched);
    Ok(facts)
}

struct Probe<'a> {
    machine: &'a Machine<'a>,
    nvcc: &'a Path,
    prepared: &'a PreparedCompiler,
    arch: Arch,
}

struct ProbeOutput {
    folder: tempfile::TempDir,
    ptx: String,
    module: Module,
    log: String,
}

impl Probe<'_> {
    /// A failure for which a full disk is to blame is an error.
    fn run(&self, command: Command) -> Result<Finished> {
        let run = command.time_limit(self.machine.probe_time_limit()?).run()?;
        if !run.succeeded() {
            self.machine.check_scratch_room(&run.text())?;
        }
        Ok(run)
    }

    /// Each call has a folder of its own, so two show whether the path enters the PTX.
    fn compile(&self) -> Attempt<ProbeOutput> {
        let folder = self.machine.scratch_folder()?;
        let source = folder.path().join("probe.cu");
        fs::write(&source, SOURCE).cannot("write", &source)?;
        let command = self.prepared.nvcc_command(self.nvcc, folder.path()).cwd(folder.path());
        let command = command.args(["-v", "-ptx", &format!("-arch={}", self.arch.compute_name())]);
        let command = command.args(["-Xcudafe", "--orig_src_path_name=probe.cu"]);
        let run = self.run(command.args(["probe.cu", "-o", "probe.ptx"]))?;
        if !run.succeeded() {
            let paths = [self.nvcc, &self.prepared.compiler.path, folder.path()];
            if let Some(unusable) = beyond_ascii(&paths, &run) {
                return Err(unusable.details(said(&run)).into());
            }
            self.prepared.try_alone(self.machine, folder.path())?;
            return Err(diagnose(&run).details(said(&run)).into());
        }
        let ptx = files::read(&folder.path().join("probe.ptx"), Limit::CONFIG).unwrap_or_default();
        let Some(module) = Module::scan(&ptx).ok().filter(|it| !it.interface.entries.is_empty())
        else {
            self.machine.check_scratch_room(&run.text())?;
            let problem = "a stub, or broken: it reports success but writes no whole PTX";
            return Err(damaged(problem).details(said(&run)).into());
        };
        let ptx = String::from_utf8_lossy(&ptx).into_owned();
        Ok(ProbeOutput { folder, ptx, module, log: run.text() })
    }

    fn header_folders(&self, compiled: &ProbeOutput) -> Result<Vec<PathBuf>> {
        let mut folders = NvccLog(&compiled.log).include_folders();
        // Then the host compiler finds them by itself, or a wrapper names them.
        if !headers::hold_all(&folders) {
            let folder = compiled.folder.path();
            let command = self.prepared.nvcc_command(self.nvcc, folder).cwd(folder);
            let run = self.run(command.args(["-M", "probe.cu"]))?;
            folders.extend(headers::folders_in_rule(&run.text()));
        }
        Ok(headers::every_spelling(&folders))
    }
}

/// Parts from different releases may compile today, but no pin could reproduce the result.
fn mismatch(claimed: NvccVersion, compiled: &ProbeOutput) -> Option<String> {
    let isa = compiled.module.interface.version;
    let mismatched = |part| format!("mismatched parts: nvcc is {claimed}, but its {part}");
    if let Some(nvvm) = compiled.module.build.filter(|nvvm| nvvm.release != claimed.release) {
        return Some(mismatched(format!("nvvm is {nvvm} and emits ISA {isa}")));
    }
    let (_, value) = compiled.ptx.split_once("ptxbuild_headers = ")?;
    let version: u16 = value.split(';').next()?.parse().ok()?;
    let headers = Release::new(version / 1000, version % 1000 / 10);
    (headers != claimed.release).then(|| mismatched(format!("headers are from CUDA {headers}")))
}

/// `--help` lists the `a` and `f` forms, which `--list-gpu-arch` leaves out.
pub fn listed_archs(help: &str) -> Vec<Arch> {
    let quoted =
        help.split('\'').filter(|word| word.starts_with("compute_") && !word.contains([' ', ',']));
    let archs: BTreeSet<Arch> = quoted.filter_map(|word| word.parse().ok()).collect();
    archs.into_iter().collect()
}
