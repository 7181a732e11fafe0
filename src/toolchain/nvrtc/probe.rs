//! NVRTC is usable when it has compiled a kernel with CUDA's headers, and its ptxas has taken that.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::log::{self, LIST_HEADERS};
use super::parts::{Part, Parts};
use crate::cuda::{Compiler, NvccVersion, Pin, Release};
use crate::diagnostic::{IoContext, Result};
use crate::ptx::Module;
use crate::system::Machine;
use crate::system::nvrtc::{Job, Workers};
use crate::system::process::Finished;
use crate::toolchain::probe::{ask, damaged, listed_archs, plain_command, said};
use crate::toolchain::toolkit::Facts;
use crate::toolchain::{Attempt, Unusable, install};
use crate::util::files::{self, Limit};
use crate::util::text;

const KERNEL: &str = "extern \"C\" __global__ void probe(float* x) { *x = sqrtf(*x); }\n";
const SOURCE_FILE: &str = "probe.cu";
const PTX_FILE: &str = "probe.ptx";

/// The build that `library` is. Only its PTX tells that.
pub fn identify(machine: &Machine, library: &Path) -> Attempt<NvccVersion> {
    let key = ("nvrtc version", library);
    if let Some(build) = machine.recall(&key) {
        return Ok(build);
    }
    let (_, run, module) = compile(machine, library, KERNEL, Vec::new())?;
    let build = module.and_then(|it| it.build).ok_or_else(|| cannot_compile(&run))?;
    machine.remember(&key, &build, [library.to_owned()]);
    Ok(build)
}

pub fn probe(machine: &Machine, library: &Path, build: NvccVersion) -> Attempt<Facts> {
    let (Parts { ptxas, header_folders }, release) = (Parts::of(library), build.release);
    let key = ("nvrtc", library, build, &ptxas, &header_folders);
    if let Some(facts) = machine.recall(&key) {
        return Ok(facts);
    }
    machine.progress.detail(&format!("probing {}", library.display()));
    let mut options = Vec::from_iter(header_folders.iter().map(|it| format!("-I{}", it.display())));
    options.extend([LIST_HEADERS, "-arch=compute_75"].map(str::to_owned));
    let runtime = Part::Runtime.file();
    let (folder, mut run, module) =
        compile(machine, library, &format!("#include <{runtime}>\n{KERNEL}"), options)?;
    let read = log::take_headers(&mut run);

    let mut missing = Vec::from_iter(ptxas.is_none().then_some(Part::Ptxas));
    missing.extend(header_folders.is_empty().then_some(Part::Runtime));
    missing.extend(log::missing_header(&run.text()).and_then(Part::of_header));
    let (Some(ptxas), []) = (ptxas.clone(), &missing[..]) else {
        let problem =
            format!("it lacks {}", text::join(missing.iter().map(|it| it.file()), " and "));
        return Err(
            Unusable::advising_install(problem, how_to_get(&missing, library, release)).into()
        );
    };
    let module = module.ok_or_else(|| cannot_compile(&run))?;
    let Some(runtime) = read.into_iter().find(|header| header.ends_with(runtime)) else {
        let problem = "it does not name the headers that it reads, so no record could be kept";
        return Err(Unusable::new(problem, "ask for another CUDA release, or for nvcc").into());
    };

    let api = runtime.with_file_name("cuda_runtime_api.h");
    let of_ptxas = NvccVersion::from_banner(&ask(machine, &ptxas, "--version")?.text());
    for (part, own) in
        [(Part::Ptxas, of_ptxas.map(|it| it.release)), (Part::Runtime, release_of(&api))]
    {
        if let Some(own) = own.filter(|own| *own != release) {
            let problem = format!(
                "mismatched parts: NVRTC is {build}, but {} is from CUDA {own}",
                part.file()
            );
            return Err(
                Unusable::advising_install(problem, how_to_get(&[part], library, release)).into()
            );
        }
    }
    let assemble = plain_command(machine, &ptxas).cwd(folder.path());
    let assemble = assemble.args(["-arch=sm_75", "-O0", PTX_FILE]);
    let run = assemble.time_limit(machine.probe_time_limit()?).run()?;
    if !run.succeeded() {
        machine.check_scratch_room(&run.text())?;
        return Err(damaged(format!("its ptxas {}", run.exit)).details(said(&run)).into());
    }
    // Debian's lie among the C library's, which are of no use without a host compiler.
    let (shared, include_folders): (Vec<_>, _) =
        header_folders.iter().cloned().partition(|folder| folder.join("stdio.h").is_file());
    let facts = Facts {
        build,
        isa: module.interface.version,
        archs: listed_archs(&ask(machine, &ptxas, "--help")?.text()),
        ptxas,
        include_folders,
        shared_folder: shared.into_iter().next(),
        hides_source_path: true,
    };
    machine.remember(&key, &facts, [library.to_owned(), facts.ptxas.clone(), runtime, api]);
    Ok(facts)
}

/// The help for parts that `library` lacks.
pub fn how_to_get(parts: &[Part], library: &Path, release: Release) -> String {
    let install = install::command(Pin::Release(release), Compiler::Nvrtc);
    if !library.iter().any(|name| name == "nvidia") {
        return format!("run `{install}`, which fetches a whole one");
    }
    let wheels = text::join(parts.iter().map(|part| part.wheel(release)), " ");
    format!("in that environment, run `pip install {wheels}`; or run `{install}`")
}

fn compile(
    machine: &Machine,
    library: &Path,
    source: &str,
    options: Vec<String>,
) -> Result<(TempDir, Finished, Option<Module>)> {
    let folder = machine.scratch_folder()?;
    let [path, ptx] = [SOURCE_FILE, PTX_FILE].map(|name| folder.path().join(name));
    fs::write(&path, source).cannot("write", &path)?;
    let job = Job {
        folder: folder.path().into(),
        name: SOURCE_FILE.to_owned(),
        options,
        source: path,
        ptx,
    };
    // No worker stays, since an install may yet move the library.
    let run =
        Workers::default().run(machine.environment, library, &job, machine.probe_time_limit()?)?;
    let module = files::read(&job.ptx, Limit::CONFIG).ok().and_then(|ptx| Module::scan(&ptx).ok());
    if module.is_none() {
        machine.check_scratch_room(&run.text())?;
    }
    Ok((folder, run, module))
}

fn cannot_compile(run: &Finished) -> Unusable {
    damaged(format!("it cannot compile a probe kernel: NVRTC {}", run.exit)).details(said(run))
}

/// NVRTC defines `CUDART_VERSION` itself, so no compile can tell that of the headers.
fn release_of(runtime_api: &Path) -> Option<Release> {
    let text = String::from_utf8(files::read(runtime_api, Limit::SOURCE).ok()?).ok()?;
    let (_, rest) = text.split_once("#define CUDART_VERSION")?;
    let version: u16 = rest.split_whitespace().next()?.parse().ok()?;
    Some(Release::new(version / 1000, version % 1000 / 10))
}
