//! A host compiler, as it was found and as nvcc is given it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::process::{Command, Finished, ansi};
use crate::system::{Variables, is_plain_path};
use crate::toolchain::Unusable;

/// All that was found, the preferred first.
#[derive(Debug, Default)]
pub struct Compilers {
    pub working: Vec<HostCompiler>,
    pub broken: Vec<BrokenCompiler>,
}

/// A compiler that cannot preprocess.
#[derive(Debug)]
pub struct BrokenCompiler {
    pub path: PathBuf,
    /// Completes "it ...".
    pub ending: String,
    /// Its own words, which are the cause.
    pub said: Vec<String>,
}

impl BrokenCompiler {
    pub(super) fn of(path: &Path, run: Finished) -> Self {
        const MOST_LINES: usize = 6;
        let ending = match run.succeeded() {
            true => "answers like neither gcc nor clang".to_owned(),
            false => run.exit.to_string(),
        };
        // Standard output is the preprocessed text.
        let mut said = run.complaint();
        said.retain(|line| line != "host.cpp");
        said.truncate(MOST_LINES);
        Self { path: path.to_owned(), ending, said }
    }

    pub fn unusable(&self) -> Unusable {
        let Self { path, ending, said } = self;
        let problem = format!("the host compiler {} does not work: it {ending}", path.display());
        let key = if cfg!(windows) { "msvc" } else { "host-compiler" };
        let help = format!("repair that compiler, or name another with `{key}` in toolchains.toml");
        Unusable::new(problem, help).details(said.clone())
    }
}

/// A compiler that was found, whether or not it suits any toolkit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostCompiler {
    pub path: PathBuf,
    pub family: Family,
    /// The number that `crt/host_config.h` tests: the major version, or `_MSC_VER`.
    pub level: u32,
    /// The name to show, such as `gcc 12.2.0`.
    pub name: String,
    pub system_folders: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    Gcc,
    Clang,
    Msvc,
}

/// A host compiler made ready for nvcc.
#[derive(Debug, Clone)]
pub struct PreparedCompiler {
    pub compiler: HostCompiler,
    pub(super) arguments: Vec<OsString>,
    /// All that nvcc sees of the environment: many other variables change its output.
    pub(super) variables: Variables,
    /// The toolkit's header folders that its nvcc.profile may not name.
    pub package_headers: Vec<PathBuf>,
}

impl PreparedCompiler {
    pub fn command(&self, program: &Path, scratch: &Path) -> Command {
        sealed_command(program, &self.variables, scratch)
    }

    pub fn nvcc_command(&self, nvcc: &Path, scratch: &Path) -> Command {
        self.command(nvcc, scratch).args(&self.arguments)
    }

    /// Has nvcc search `folder` as if its nvcc.profile named it: after the project's folders.
    pub fn add_toolkit_headers(&mut self, folder: &Path) {
        let option = format!("\"-I{}\" ", folder.display());
        match self.variables.iter_mut().find(|(name, _)| name == "INCLUDES") {
            Some((_, options)) => options.push(option),
            None => self.variables.push(("INCLUDES".into(), option.into())),
        }
    }

    pub fn add_package_headers(&mut self, folders: Vec<PathBuf>) {
        folders.iter().for_each(|folder| self.add_toolkit_headers(folder));
        self.package_headers = folders;
    }

    /// nvcc's arguments that search `folders` for headers, whatever their names hold.
    pub fn include_arguments(&self, folders: &[&str]) -> Vec<String> {
        let options = folders.iter().map(|folder| format!("-I{folder}"));
        // The two forms do not keep their order relative to each other, so all folders use the same.
        if folders.iter().all(|folder| is_plain_path(folder)) {
            options.collect()
        } else {
            options.flat_map(to_compiler).collect()
        }
    }
}

/// A toolkit's program, with only these `variables`, a fixed time, and its temporary files in `scratch`.
pub fn sealed_command(program: &Path, variables: &Variables, scratch: &Path) -> Command {
    let temporary = ["TMPDIR", "TEMP", "TMP"].map(|name| (name.into(), scratch.into()));
    let fixed_time = ("SOURCE_DATE_EPOCH".into(), "0".into());
    Command::new(ansi::spelling(program), variables.clone())
        .variables(temporary.into_iter().chain([fixed_time]).collect())
}

/// nvcc splits its own options at commas and trips on apostrophes, but passes this form through.
pub(super) fn to_compiler(option: String) -> [String; 2] {
    ["-Xcompiler".to_owned(), format!("\"{option}\"")]
}
