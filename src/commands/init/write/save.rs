//! Writes the new files, if they plan exactly what was recovered.

use std::fs;
use std::path::Path;

use crate::commands::init::Adopted;
use crate::commands::init::search::adoption::Adoption;
use crate::commands::shared::replaced::Replaced;
use crate::commit::{Owner, destination, ownership};
use crate::config::Toolchain;
use crate::config::{Configuration, OUT, RelPath, Roots};
use crate::cuda::Pin;
use crate::cuda::{Arch, Isa};
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::graph::{Artifact, BuildTime, Output, Project};
use crate::graph::{Host, Wishes};
use crate::system::Environment;
use crate::system::write::overwrite;
use crate::util::files::{self, Limit};

/// `written` is the two TOML files, and perhaps an example. Returns a warning for each file of which it kept a copy.
pub fn save(
    environment: &Environment,
    root: &Path,
    written: &[(RelPath, String)],
    adoption: &Adoption,
) -> Result<Vec<Finding>> {
    let (mut replaced, mut done) = (Replaced::new(environment, root), Vec::new());
    let mut write = |(path, text): &(RelPath, String)| {
        let place = destination(&Roots::new(root), path)?;
        let old = files::read_if_present(&place, Limit::CONFIG).cannot("read", path)?;
        if let Some(old) = &old
            && ownership::owner_of_bytes(old, Some(text.as_bytes()))? != Owner::Ptxbuild
        {
            replaced.keep(path, old)?;
        }
        fs::create_dir_all(place.parent().unwrap_or(root)).cannot("create", path.parent())?;
        overwrite(&place, text.as_bytes()).cannot("write", path)?;
        done.push((place, old));
        Ok(())
    };
    // The plan needs the example to be there.
    let (tomls, example) = written.split_at(2);
    let [kernels, toolchains] = [0, 1].map(|at| tomls[at].1.clone().into());
    let configuration = &Configuration { kernels, toolchains };
    let result = example
        .iter()
        .try_for_each(&mut write)
        .and_then(|()| confirm(&plan(root, configuration, &adoption.files)?, adoption))
        .and_then(|()| tomls.iter().try_for_each(&mut write));
    if result.is_err() {
        for (place, old) in done {
            // The first error is the one to tell.
            let _ = old.map_or_else(|| fs::remove_file(&place), |old| overwrite(&place, &old));
        }
    }
    result.map(|()| replaced.findings)
}

/// As `rebuild` will see it, or a build on a machine with no GPU.
pub fn plan(root: &Path, configuration: &Configuration, files: &[Adopted]) -> Result<Project> {
    struct NoGpu;
    impl Host for NoGpu {
        fn native(&self, fallback: &[Arch]) -> Result<Vec<Arch>> {
            Ok(fallback.to_vec())
        }

        fn buildable(&self, _: &Toolchain, _: Isa) -> Result<Vec<Arch>> {
            Ok(vec![Arch::plain(80)])
        }
    }
    let (out, wishes) = (&root.join(OUT), &Wishes::default());
    let build = BuildTime { out, is_private: false, wishes, host: &NoGpu };
    let is_for_build = files.iter().any(|file| file.path.in_out().is_some());
    Project::plan(root, configuration, is_for_build.then_some(&build))
}

fn confirm(project: &Project, Adoption { files, foreign, .. }: &Adoption) -> Result<()> {
    let is_planned = |file: &&Adopted| match project.artifact(&file.path) {
        Some(Artifact::Frozen(_)) => file.frozen.is_some(),
        Some(Artifact::Ptx(output)) => {
            file.frozen.is_none() && output.arch == file.arch && is_as_recovered(output, file)
        }
        Some(Artifact::Binary(binary)) => {
            let real = file.targets.iter().flat_map(|it| &it.real).map(|arch| arch.number);
            binary.image_archs().iter().map(|arch| arch.number).eq(real)
                && binary.inputs().all(|output| is_as_recovered(output, file))
        }
        _ => false,
    };
    let wrong = files.iter().find(|file| !is_planned(file)).map(|file| &file.path);
    let known =
        Vec::from_iter(files.iter().map(|it| &it.path).chain(foreign.iter().map(|it| &it.path)));
    let extra = project.ptx_paths().find(|path| !path.is_unkept() && !known.contains(path));
    let Some(path) = wrong.or(extra) else { return Ok(()) };
    let problem = format!("init cannot describe how {path} is built, so it wrote nothing");
    let help = "`ptxbuild init --dry-run` prints its draft, to mend by hand";
    Err(Error::new(Code::InvalidConfig, problem, help))
}

fn is_as_recovered(output: &Output, file: &Adopted) -> bool {
    let flags = file.settings.nvcc_flags();
    (&output.source, output.std) == (&file.source, file.settings.std)
        && (output.toolchain.pin == file.toolchain.pin
            || matches!(output.toolchain.pin, Pin::Range(_)))
        && output.include == file.settings.include
        && output.assemble == file.assemble
        && output.flags.len() == flags.len()
        && flags.iter().all(|flag| output.flags.contains(flag))
}
