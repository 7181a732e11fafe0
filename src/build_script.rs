//! `build` for a Cargo build script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::build::{self, BuildOptions};
use crate::check::Watched;
use crate::config::{ArchChoice, root};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Error, Finding, Result, usage_error};
use crate::exec;
use crate::graph::{Binary, Output, Wishes};
use crate::guard::tell_cargo;
use crate::system::process::interrupt;
use crate::system::{Environment, Machine, Progress, cargo};
use crate::toolchain::Finder;
use crate::toolchain::install::Consent;
use crate::util::files;

/// Compiles the kernels of the project at or above `folder` into Cargo's `OUT_DIR`, as
/// `ptxbuild build` does, and tells Cargo what to watch.
///
/// ```no_run
/// // in build.rs:
/// ptxbuild::build(env!("CARGO_MANIFEST_DIR"));
/// ```
///
/// Warnings reach the user as Cargo's own. After an error it does too, and then the build script
/// ends here, so what follows this call can count on the files. Call it before the script opens any file, or it
/// may take that for Cargo's jobserver.
pub fn build(folder: impl AsRef<Path>) {
    Build::new(folder).run();
}

/// A [`build`] in which the script has a say. All of it applies to the kernels that go to `{out}`.
///
/// ```no_run
/// let mut build = ptxbuild::Build::new(env!("CARGO_MANIFEST_DIR"));
/// if build.target().compute_capability() < 80 {
///     build.flag("-DNO_BF16");
/// }
/// build.run();
/// ```
#[derive(Debug, Default)]
pub struct Build {
    folder: PathBuf,
    arch: Option<String>,
    flags: Vec<String>,
    include: Vec<PathBuf>,
    kernels: Vec<String>,
}

/// What a [`Build`] would compile for, and with.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Target {
    /// Those of its PTX and its machine code, from the oldest: `sm_86`.
    pub architectures: Vec<String>,
    /// The CUDA release, as its major and its minor number.
    pub cuda: (u16, u16),
    /// The path of nvcc, or of NVRTC's library.
    pub compiler: PathBuf,
    oldest: Arch,
}

impl Target {
    /// That of the oldest architecture: 86 for `sm_86`.
    pub fn compute_capability(&self) -> u16 {
        self.oldest.number
    }
}

impl Build {
    /// For the project at or above `folder`. Call it before the script opens any file.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        exec::join_jobserver();
        interrupt::install_handler();
        Self { folder: folder.as_ref().to_owned(), ..Self::default() }
    }

    /// Replaces the top-level `arch`, and each `native`.
    pub fn arch(&mut self, architectures: impl Into<String>) -> &mut Self {
        self.arch = Some(architectures.into());
        self
    }

    /// Adds an nvcc flag.
    pub fn flag(&mut self, flag: impl Into<String>) -> &mut Self {
        self.flags.push(flag.into());
        self
    }

    /// Adds a header folder. A relative one starts at the folder that [`Self::new`] was given.
    pub fn include(&mut self, folder: impl Into<PathBuf>) -> &mut Self {
        self.include.push(folder.into());
        self
    }

    /// Builds only the kernels that such calls name, by name or glob.
    pub fn kernel(&mut self, name: impl Into<String>) -> &mut Self {
        self.kernels.push(name.into());
        self
    }

    /// Finds the GPU and the toolkit, which it may install, and compiles nothing. An error ends the script.
    pub fn target(&self) -> Target {
        self.on_this_machine(find_target).unwrap_or_else(|error| end_with(Err(error)))
    }

    /// As [`build`].
    pub fn run(&self) {
        let built = self.on_this_machine(|machine, root, options| {
            build::run(machine, root, options, |mut update, mut watched| {
                build::commit(&mut update)?;
                // The headers to watch are those that these compiles read.
                let (project, records) = (update.survey.project, Vec::from_iter(update.records()));
                watched.add_project(project, &records, project.roots.out.as_deref())?;
                Ok((update.findings, watched))
            })
        });
        match built {
            Ok((ref findings, _)) if !findings.iter().any(Finding::is_error) => {
                tell_cargo(built);
            }
            _ => end_with(built),
        }
    }

    fn on_this_machine<T>(
        &self,
        work: impl FnOnce(&Machine, &Path, &BuildOptions) -> Result<T>,
    ) -> Result<T> {
        let environment = Environment::capture(Some(&self.folder))?;
        let out = environment.path("OUT_DIR").ok_or_else(|| {
            let help = "call `ptxbuild::build` from build.rs; \
                        elsewhere, run `ptxbuild build --out-dir DIR`";
            Error::new(Code::Usage, "OUT_DIR is not set", help)
        })?;
        let root = root::require(environment.cwd())?;
        // The second would take the first one's lock for its own, as another checkout of one project does.
        static FIRST: OnceLock<PathBuf> = OnceLock::new();
        if FIRST.get_or_init(|| root.to_owned()) != root {
            let problem = "a build script can build only one project, since it has one OUT_DIR";
            let help =
                "list all the sources in one kernels.toml, or give each project a crate of its own";
            return Err(Error::new(Code::Usage, problem, help));
        }
        let mut wishes =
            Wishes::parse(root, environment.cwd(), &self.flags, &self.include, &self.kernels)?;
        let arch = self.arch.as_ref().map(|text| text.parse::<ArchChoice>()?.not_empty());
        wishes.arch = arch.transpose().map_err(usage_error)?;
        let mut options = BuildOptions { out, is_private: true, wishes, ..BuildOptions::default() };
        let is_offline = cargo::is_offline(&environment);
        options.make.toolkits.offline = is_offline.unwrap_or(true);
        let machine = Machine::with_spare_home(&environment, &Log, &options.out);
        machine.home.make_toolkits_folder();
        work(&machine, root, &options).map_err(|error| match error.finding() {
            missing if missing.code == Code::ToolchainNotFound && is_offline.is_none() => {
                let cause = "a build script cannot see here whether Cargo was given --offline, \
                             so `auto-install` needs CARGO_NET_OFFLINE=false";
                missing.clone().detail(cause).into()
            }
            _ => error,
        })
    }
}

fn end_with(failure: Result<(Vec<Finding>, Watched)>) -> ! {
    tell_cargo(failure);
    // Cargo fails the build for the lines above. For any other code it would also print all that we wrote.
    std::process::exit(0)
}

fn find_target(machine: &Machine, root: &Path, options: &BuildOptions) -> Result<Target> {
    let project = build::plan(machine, root, &files::resolved(&options.out), options)?;
    let built = || project.outputs().filter(|output| output.path.in_out().is_some());
    let binaries = project.binaries().filter(|binary| binary.path.in_out().is_some());
    let all = BTreeSet::from_iter(
        built().map(|it| it.arch).chain(binaries.flat_map(Binary::image_archs)),
    );
    let is_default = |it: &&Output| it.toolchain.name == project.toolchains.default.name;
    let Some((output, &oldest)) = built().find(is_default).or(built().next()).zip(all.first())
    else {
        let help = "start `output` with {out}, and generate any sources first";
        return Err(Error::new(
            Code::Usage,
            "this build compiles no kernel, so it has no target",
            help,
        ));
    };
    let consent = Consent::new(project.toolchains.auto_install, options.make.toolkits.offline);
    let toolkit =
        Finder::for_project(machine, &project, None)?.obtain(&output.toolchain, None, consent)?;
    let (architectures, release) =
        (all.iter().map(Arch::to_string).collect(), toolkit.facts.build.release);
    Ok(Target {
        architectures,
        cuda: (release.major, release.minor),
        compiler: toolkit.path,
        oldest,
    })
}

/// Cargo shows a build script's standard error with `-vv`.
struct Log;

impl Progress for Log {
    fn status(&self, message: &str) {
        eprintln!("{message}");
    }

    fn detail(&self, message: &str) {
        self.status(message);
    }

    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64, _: &str) {}

    fn end(&self) {}
}
