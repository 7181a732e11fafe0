//! Whether an installed folder is a whole toolkit. This needs no host compiler, unlike the probe.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use crate::cuda::{Compiler, Library, NvccVersion};
use crate::diagnostic::Result;
use crate::system::Machine;
use crate::toolchain::nvrtc::{self, Part, Parts};
use crate::toolchain::{layout, libraries, probe, verdict};

pub enum Contents {
    Toolkit(NvccVersion),
    /// What keeps the folder from being a toolkit.
    Faults(Vec<String>),
}

pub fn inspect(
    machine: &Machine,
    folder: &Path,
    compiler: Compiler,
    libraries: &[Library],
) -> Result<Contents> {
    let found = match compiler {
        Compiler::Nvcc => layout::compilers_in(folder),
        Compiler::Nvrtc => nvrtc::libraries_in(folder),
    };
    let Some(path) = found.first() else {
        return Ok(Contents::Faults(vec![format!("it has no {compiler}")]));
    };
    let present = libraries::installed_in(folder);
    let headers = libraries.iter().filter(|it| !present.contains(it)).map(|it| it.main_header());
    let parts = match compiler {
        Compiler::Nvcc => parts_of_nvcc(path),
        Compiler::Nvrtc => parts_of_nvrtc(path),
    };
    let absent = parts.into_iter().filter(|(_, is_present)| !is_present).map(|(name, _)| name);
    let missing: Vec<_> = absent.chain(headers).map(|it| format!("it has no {it}")).collect();
    if !missing.is_empty() {
        return Ok(Contents::Faults(missing));
    }
    let identify = if compiler == Compiler::Nvcc { probe::identify } else { nvrtc::identify };
    Ok(match verdict(identify(machine, path))? {
        Ok(build) => Contents::Toolkit(build),
        Err(unusable) => Contents::Faults([vec![unusable.problem], unusable.details].concat()),
    })
}

/// One file stands for each package or component.
fn parts_of_nvcc(nvcc: &Path) -> Vec<(&'static str, bool)> {
    let has = |path: &str| !layout::expand(layout::root_of(nvcc), path).is_empty();
    vec![
        ("ptxas", has(&format!("bin/ptxas{EXE_SUFFIX}"))),
        ("cicc", has(&format!("nvvm/bin/cicc{EXE_SUFFIX}"))),
        ("libdevice", has("nvvm/libdevice/libdevice*.bc")),
        ("cuda_runtime.h", layout::header(nvcc, "cuda_runtime.h").is_some()),
        ("crt/host_config.h", layout::host_config(nvcc).is_some()),
    ]
}

fn parts_of_nvrtc(library: &Path) -> Vec<(&'static str, bool)> {
    let parts = Parts::of(library);
    let headers = [Part::Runtime, Part::Crt, Part::Cccl]
        .map(|it| (it.file(), it.is_in(&parts.header_folders)));
    [&[("ptxas", parts.ptxas.is_some()), ("fatbinary", parts.has_fatbinary())], &headers[..]]
        .concat()
}
