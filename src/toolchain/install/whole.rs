//! Whether an installed folder is a whole toolkit. This needs no host compiler, unlike the probe.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use crate::cuda::{Library, NvccVersion};
use crate::diagnostic::Result;
use crate::system::Machine;
use crate::toolchain::{layout, probe};

/// The build of the toolkit in `folder`, or what is wrong with it.
pub fn build_in(
    machine: &Machine,
    folder: &Path,
    libraries: &[Library],
) -> Result<Result<NvccVersion, Vec<String>>> {
    let Some(nvcc) = layout::compilers_in(folder).into_iter().next() else {
        return Ok(Err(vec!["it has no nvcc".to_owned()]));
    };
    let mut missing: Vec<_> =
        missing_parts(&nvcc).map(|part| format!("it has no {part}")).collect();
    for library in libraries {
        if layout::header(&nvcc, library.main_header()).is_none() {
            missing.push(format!("it has no {}", library.main_header()));
        }
    }
    if !missing.is_empty() {
        return Ok(Err(missing));
    }
    Ok(probe::identify(machine, &nvcc)?
        .map_err(|unusable| [vec![unusable.problem], unusable.details].concat()))
}

/// One file stands for each package or component.
fn missing_parts(nvcc: &Path) -> impl Iterator<Item = &'static str> {
    let has = |path: &str| !layout::expand(layout::root_of(nvcc), path).is_empty();
    let parts = [
        ("ptxas", has(&format!("bin/ptxas{EXE_SUFFIX}"))),
        ("cicc", has(&format!("nvvm/bin/cicc{EXE_SUFFIX}"))),
        ("libdevice", has("nvvm/libdevice/libdevice*.bc")),
        ("cuda_runtime.h", layout::header(nvcc, "cuda_runtime.h").is_some()),
        ("crt/host_config.h", layout::host_config(nvcc).is_some()),
    ];
    parts.into_iter().filter(|(_, is_present)| !is_present).map(|(name, _)| name)
}
