//! Whether an installed folder is a whole toolkit. This needs no host compiler, unlike the probe.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use crate::cuda::{Library, NvccVersion};
use crate::diagnostic::Result;
use crate::system::Machine;
use crate::toolchain::{layout, probe, verdict};

pub enum Contents {
    Toolkit(NvccVersion),
    /// What keeps the folder from being a toolkit.
    Faults(Vec<String>),
}

pub fn inspect(machine: &Machine, folder: &Path, libraries: &[Library]) -> Result<Contents> {
    let Some(nvcc) = layout::compilers_in(folder).into_iter().next() else {
        return Ok(Contents::Faults(vec!["it has no nvcc".to_owned()]));
    };
    let headers = libraries.iter().map(|library| library.main_header());
    let headers = headers.filter(|header| layout::header(&nvcc, header).is_none());
    let missing: Vec<_> =
        missing_parts(&nvcc).chain(headers).map(|it| format!("it has no {it}")).collect();
    if !missing.is_empty() {
        return Ok(Contents::Faults(missing));
    }
    Ok(match verdict(probe::identify(machine, &nvcc))? {
        Ok(build) => Contents::Toolkit(build),
        Err(unusable) => Contents::Faults([vec![unusable.problem], unusable.details].concat()),
    })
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
