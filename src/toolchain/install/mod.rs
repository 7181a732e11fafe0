//! Installs a toolkit into `PTXBUILD_HOME`. It appears whole or not at all.

mod advice;
#[cfg(feature = "download")]
mod archives;
mod conda;
mod source;
mod whole;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub use advice::{by_hand, command};
pub use source::Wanted;
use source::{MIRROR_VARIABLE, failed};

use super::{layout, libraries};
use crate::cuda::{Compiler, Library, NvccVersion, Pin};
use crate::diagnostic::{IoContext, Result};
use crate::system::{Environment, Machine, write};

/// Whether a missing toolkit may be installed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    Yes,
    No,
    /// It may, but `--offline` was given.
    Offline,
}

impl Consent {
    pub fn new(wanted: bool, offline: bool) -> Self {
        match (wanted, offline) {
            (false, _) => Self::No,
            (true, false) => Self::Yes,
            (true, true) => Self::Offline,
        }
    }
}

#[derive(Debug)]
pub struct Installed {
    pub folder: PathBuf,
    #[cfg(feature = "cli")]
    pub compiler: Compiler,
    pub build: NvccVersion,
    pub libraries: Vec<Library>,
    #[cfg(feature = "cli")]
    pub is_new: bool,
}

/// The whole toolkits in the home that have the compiler and satisfy the pin, the newest first.
fn in_home(machine: &Machine, wanted: &Wanted) -> Result<Vec<Installed>> {
    let mut installed = Vec::new();
    for folder in layout::expand(&machine.home.toolkits(), &wanted.folder("*")) {
        if let whole::Contents::Toolkit(build) =
            whole::inspect(machine, &folder, wanted.compiler, &[])?
            && wanted.pin.accepts(build)
        {
            let libraries = libraries::installed_in(&folder);
            installed.push(Installed {
                folder,
                #[cfg(feature = "cli")]
                compiler: wanted.compiler,
                build,
                libraries,
                #[cfg(feature = "cli")]
                is_new: false,
            });
        }
    }
    installed.sort_by_key(|installed| Reverse(installed.build));
    Ok(installed)
}

/// The newest toolkit in the home that satisfies the pin and has the libraries.
pub fn already_installed(machine: &Machine, wanted: &Wanted) -> Result<Option<Installed>> {
    let has_libraries = |installed: &Installed| {
        wanted.libraries.iter().all(|library| installed.libraries.contains(library))
    };
    Ok(in_home(machine, wanted)?.into_iter().find(has_libraries))
}

pub fn install(machine: &Machine, wanted: &Wanted) -> Result<Installed> {
    let toolkits = machine.home.toolkits();
    fs::create_dir_all(&toolkits).cannot("create", &toolkits)?;
    let _lock = machine.lock_folder(&toolkits, "installing a toolkit")?;
    if let Some(installed) = already_installed(machine, wanted)? {
        return Ok(installed);
    }
    let wanted = &keeping_libraries(machine, wanted)?;
    // Whatever is here now was left by an install that was killed.
    for leftover in layout::expand(&toolkits, ".partial-*") {
        let _ = fs::remove_dir_all(leftover);
    }
    let partial = TempDir::with_prefix_in(".partial-", &toolkits).cannot("write to", &toolkits)?;
    let fetched = match client_for(machine.environment, wanted.pin) {
        Some(client) => client.fetch(machine, wanted, partial.path())?,
        None => download(machine, wanted, partial.path())?,
    };
    let refuse = |faults: Vec<String>| {
        let finding = failed(wanted, "what was fetched is not that toolkit, whole and working");
        Err(finding.details(faults).help(advice::elsewhere(wanted)).into())
    };
    let build = match whole::inspect(machine, &fetched, wanted.compiler, &wanted.libraries)? {
        whole::Contents::Toolkit(build) if wanted.pin.accepts(build) => build,
        whole::Contents::Toolkit(build) => {
            return refuse(vec![format!("it is {} {build}", wanted.compiler)]);
        }
        whole::Contents::Faults(faults) => return refuse(faults),
    };
    // It comes with ptxas, but without what it needs, and would be taken for a broken toolkit.
    for nvcc in layout::compilers_in(&fetched).iter().filter(|_| wanted.compiler == Compiler::Nvrtc)
    {
        fs::remove_file(nvcc).cannot("remove", nvcc)?;
    }
    let folder = toolkits.join(wanted.folder(build));
    put_in_place(&fetched, &folder, &partial.path().join("replaced"))?;
    machine.progress.status(&format!(
        "installed {} {build} in {}",
        wanted.compiler,
        folder.display()
    ));
    Ok(Installed {
        libraries: libraries::installed_in(&folder),
        folder,
        #[cfg(feature = "cli")]
        compiler: wanted.compiler,
        build,
        #[cfg(feature = "cli")]
        is_new: true,
    })
}

/// What to fetch so that the toolkit it replaces loses no library, which another project may need.
fn keeping_libraries(machine: &Machine, wanted: &Wanted) -> Result<Wanted> {
    // A build that only lacks a library is fetched again, and not a newer one beside it.
    let newest = in_home(machine, wanted)?.into_iter().next();
    let pin = newest.map_or(wanted.pin, |installed| Pin::Build(installed.build));
    // By the folder's name, since a damaged toolkit cannot say what it is.
    let pattern = match pin {
        Pin::Build(build) => wanted.folder(build),
        _ => wanted.folder(format!("{}.*", pin.release())),
    };
    let mut all = wanted.libraries.clone();
    for folder in layout::expand(&machine.home.toolkits(), &pattern) {
        all.extend(libraries::installed_in(&folder));
    }
    Ok(Wanted::new(pin, wanted.compiler, all))
}

/// Moves what is at `folder` to `aside` in one step, and `fetched` there in another.
fn put_in_place(fetched: &Path, folder: &Path, aside: &Path) -> Result<()> {
    if folder.symlink_metadata().is_ok() {
        write::replace(folder, aside).cannot("replace", folder)?;
    }
    let placed = write::replace(fetched, folder);
    if placed.is_err() {
        // The old one may lack only a library, and still serve other projects.
        let _ = fs::rename(aside, folder);
    }
    placed.cannot("create", folder)
}

/// The conda client to use. Without one, or with a mirror, the toolkit comes from archives.
fn client_for(environment: &Environment, pin: Pin) -> Option<conda::Client> {
    let suits = environment.get(MIRROR_VARIABLE).is_none() && conda::has(pin);
    suits.then(|| conda::Client::find(environment)).flatten()
}

#[cfg(feature = "download")]
use archives::fetch as download;

#[cfg(not(feature = "download"))]
fn download(machine: &Machine, wanted: &Wanted, _: &Path) -> Result<PathBuf> {
    let finding = failed(wanted, "this ptxbuild was built without its `download` feature");
    let finding = finding.details(advice::other_ways(machine, wanted));
    Err(finding.help("build it with its default features").into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_old_toolkit_comes_back_if_the_new_one_cannot_take_its_place() {
        let home = tempfile::tempdir().unwrap();
        let [fetched, folder, aside] = ["new", "cuda", "aside"].map(|name| home.path().join(name));
        fs::create_dir_all(folder.join("old")).unwrap();
        assert!(put_in_place(&fetched, &folder, &aside).is_err());
        assert!(folder.join("old").exists());

        fs::create_dir_all(fetched.join("new")).unwrap();
        put_in_place(&fetched, &folder, &aside).unwrap();
        assert!(folder.join("new").exists() && !folder.join("old").exists());
    }

    #[test]
    fn archives_serve_where_there_is_a_mirror_no_client_or_no_conda_package() {
        let folder = tempfile::tempdir().unwrap();
        let client = folder.path().join("micromamba");
        fs::write(&client, "").unwrap();
        let uses_conda = |variables: &[&str], pin: &str| {
            let variables = variables.iter().map(|name| (name.into(), client.clone().into()));
            let environment = Environment::new(variables.collect(), folder.path().to_owned());
            client_for(&environment, pin.parse().unwrap()).is_some()
        };
        assert!(uses_conda(&["MAMBA_EXE"], "12.0"));
        assert!(!uses_conda(&[], "12.0"));
        assert!(!uses_conda(&["MAMBA_EXE", MIRROR_VARIABLE], "12.0"));
        assert!(!uses_conda(&["MAMBA_EXE"], "11.8"));
    }
}
