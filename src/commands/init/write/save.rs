//! Writes the new files, and takes them back unless they plan exactly what was recovered.

use std::fs;
use std::path::Path;

use crate::commands::init::Adopted;
use crate::config::{Configuration, OUT, RelPath, Roots};
use crate::cuda::Pin;
use crate::diagnostic::{Code, Error, IoContext, Result};
use crate::graph::{BuildTime, FrozenOutput, Output, Project};
use crate::pipeline::destination;
use crate::system::write::overwrite;
use crate::util::files::{self, Limit};

pub fn save(root: &Path, written: &[(RelPath, String)], files: &[Adopted]) -> Result<()> {
    let read = |path: &RelPath| {
        files::read_if_present(&path.under(root), Limit::CONFIG).cannot("read", path)
    };
    let before: Vec<Option<Vec<u8>>> =
        written.iter().map(|(path, _)| read(path)).collect::<Result<_>>()?;
    let write = |(path, text): &(RelPath, String)| {
        let place = destination(&Roots::new(root), path)?;
        // The example's folder is new.
        fs::create_dir_all(place.parent().unwrap_or(root)).cannot("create", path.parent())?;
        overwrite(&place, text.as_bytes()).cannot("write", path)
    };
    let result =
        written.iter().try_for_each(write).and_then(|()| confirm(&plan(root, files)?, files));
    if result.is_err() {
        for ((path, _), bytes) in written.iter().zip(before) {
            // The first error is the one to tell.
            let _ = match bytes {
                Some(bytes) => destination(&Roots::new(root), path)
                    .map_or(Ok(()), |place| overwrite(&place, &bytes)),
                None => fs::remove_file(path.under(root)),
            };
        }
    }
    result
}

/// As `rebuild` will see it, or a build on a machine with no GPU.
fn plan(root: &Path, files: &[Adopted]) -> Result<Project> {
    let build =
        BuildTime { out: &root.join(OUT), arch: None, native: &|fallback| Ok(fallback.to_vec()) };
    let is_for_build = files.iter().any(|file| file.path.in_out().is_some());
    Project::plan(root, &Configuration::read(root)?, is_for_build.then_some(&build))
}

fn confirm(project: &Project, files: &[Adopted]) -> Result<()> {
    let is_planned = |file: &&Adopted| {
        let is_it = |output: &FrozenOutput| output.path == file.path;
        match file.frozen {
            Some(_) => project.frozen.iter().any(is_it),
            None => project.output(&file.path).is_some_and(|output| is_as_recovered(output, file)),
        }
    };
    let wrong = files.iter().find(|file| !is_planned(file)).map(|file| &file.path);
    let extra = project.paths().find(|path| files.iter().all(|file| file.path != **path));
    match wrong.or(extra) {
        None => Ok(()),
        Some(path) => Err(Error::new(
            Code::InvalidConfig,
            format!("init cannot describe how {path} is built, so it wrote nothing"),
            "`ptxbuild init --dry-run` prints its draft, to mend by hand",
        )),
    }
}

fn is_as_recovered(output: &Output, file: &Adopted) -> bool {
    let flags = file.settings.nvcc_flags();
    (&output.path, &output.source, output.arch, output.std)
        == (&file.path, &file.source, file.arch, file.settings.std)
        && (output.toolchain.pin == file.toolchain.pin
            || matches!(output.toolchain.pin, Pin::Range(_)))
        && output.include == file.settings.include
        && output.assemble == file.assemble
        && output.flags.len() == flags.len()
        && flags.iter().all(|flag| output.flags.contains(flag))
}
