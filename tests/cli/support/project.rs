//! A project in a sandbox of its own: its own home, and no toolkit but those that the test offers.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{CUDA_12_8, Run, tools};

pub const KERNELS: &str = "sources = [\"gpu/*.cu\"]\noutput = \"ptx\"\narch = \"sm_75\"\n\n[policy]\nmax-ptx-version = \"8.7\"\n";
/// Most of a small compile is reading the host's headers, which take a quarter less time than with C++17.
const QUICK_STD: &str = "std = 'c++14'\n";
pub const TOOLCHAINS: &str = "[toolchain.portable]\ncuda = \"12.8\"\n";

/// The source of a kernel that stores `value`.
pub fn kernel(name: &str, value: &str) -> String {
    format!("extern \"C\" __global__ void {name}(float* out, int n) {{ out[n] = {value}; }}\n")
}

/// A cache with the kernel that [`Project::with_kernels`] writes, which all the tests of one build share.
///
/// Each gets a copy, so that a test of the cache finds just what its own compile would have left.
fn cache_with(name: &str) -> PathBuf {
    let built = fs::metadata(env!("CARGO_BIN_EXE_ptxbuild")).unwrap().mtime();
    tools::once(&format!("cache-{built}-{name}"), |cache| {
        let project = Project::with_kernels(&[name]);
        project.run("rebuild").ok();
        copy(&project.home().join("cache"), cache);
    })
}

pub struct Project {
    _sandbox: TempDir,
    /// Holds the project, its home, and whatever else the test sets up.
    pub sandbox: PathBuf,
    pub root: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

impl Project {
    /// An empty folder of this name, with no toolkit in reach.
    pub fn empty(name: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sandbox = folder.path().canonicalize().unwrap();
        let mut project = Self {
            _sandbox: folder,
            root: sandbox.join(name),
            sandbox,
            variables: BTreeMap::new(),
        };
        for folder in [project.root.clone(), project.home(), tools::shared("probes")] {
            fs::create_dir_all(folder).unwrap();
        }
        // Probing again in every test would double the suite's time. A test can remove this link.
        symlink(tools::shared("probes"), project.home().join("probes")).unwrap();
        project
            .set("PTXBUILD_HOME", project.home())
            .set("PTXBUILD_NO_SYSTEM_SEARCH", "1")
            .set("PATH", tools::plain_path());
        // With no conda client, an install would otherwise go to NVIDIA's server.
        project.set("PTXBUILD_MIRROR", "http://127.0.0.1:1");
        // The suite runs many compilers at once, which can starve a probe.
        project.set("PTXBUILD_PROBE_TIMEOUT", "300");
        project
    }

    /// Both TOML files, CUDA 12.8 in reach, and `gpu/NAME.cu` for each name. Nothing is built.
    pub fn with_kernels(names: &[&str]) -> Self {
        Self::empty("project").configured(names)
    }

    pub fn configured(mut self, names: &[&str]) -> Self {
        self.offer(&[CUDA_12_8])
            .write("kernels.toml", [QUICK_STD, KERNELS].concat())
            .write("toolchains.toml", TOOLCHAINS);
        for name in names {
            self.write(&format!("gpu/{name}.cu"), kernel(name, "1"));
        }
        self
    }

    /// Leaves the C++ standard to the default, or to the test.
    pub fn without_std(self) -> Self {
        self.replace("kernels.toml", QUICK_STD, "");
        self
    }

    /// Like [`Self::with_kernels`], after a first rebuild.
    pub fn built(names: &[&str]) -> Self {
        let project = Self::with_kernels(names);
        for name in names {
            copy(&cache_with(name), &project.home().join("cache"));
        }
        project.run("rebuild").ok();
        project
    }

    pub fn home(&self) -> PathBuf {
        self.sandbox.join("home")
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    /// Makes exactly these nvcc builds reachable.
    pub fn offer(&mut self, builds: &[&str]) -> &mut Self {
        self.set(
            "PTXBUILD_CUDA_PATHS",
            std::env::join_paths(builds.iter().map(|build| tools::toolkit(build))).unwrap(),
        )
    }

    pub fn put_first_on_path(&mut self, folder: &Path) -> &mut Self {
        let rest = std::env::split_paths(&self.variables[OsStr::new("PATH")]);
        self.set("PATH", std::env::join_paths([folder.to_owned()].into_iter().chain(rest)).unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn append(&self, relative: &str, text: &str) -> &Self {
        self.write(relative, self.read(relative) + text)
    }

    /// Adds top-level keys to kernels.toml.
    pub fn configure(&self, lines: &str) -> &Self {
        self.write("kernels.toml", format!("{lines}\n{}", self.read("kernels.toml")))
    }

    #[track_caller]
    pub fn replace(&self, relative: &str, old: &str, new: &str) -> &Self {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} lacks `{old}`:\n{text}");
        self.write(relative, text.replace(old, new))
    }

    /// Makes `relative` a link to `target`, in place of any file or link that is there.
    pub fn link(&self, relative: &str, target: &str) -> &Self {
        let _ = fs::remove_file(self.path(relative));
        symlink(target, self.path(relative)).unwrap();
        self
    }

    pub fn remove(&self, relative: &str) -> &Self {
        fs::remove_file(self.path(relative)).unwrap();
        self
    }

    /// Writes a shell script into the sandbox, outside the project, and returns its path.
    pub fn script(&self, relative: &str, body: &str) -> PathBuf {
        let path = self.sandbox.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let text = format!("#!/bin/sh\nPATH=\"$PATH:/usr/bin:/bin\"\n{body}\n");
        // A child writes it: a file that another thread's fork still holds open cannot be executed.
        Run::of(Command::new("sh").args(["-c", "printf %s \"$1\" > \"$0\""]).arg(&path).arg(text))
            .ok();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Offers only an nvcc that runs `on_compile` for the project's kernels, and is the real one
    /// otherwise. The script has the real nvcc in `$real`, and the output's path in `$out`.
    pub fn fake_nvcc(&mut self, on_compile: &str) -> &mut Self {
        let real = tools::nvcc(CUDA_12_8);
        let body = format!(
            "real={real:?}\nfor out; do :; done\ncase \"$*\" in *--keep*)\n{on_compile}\n;; esac\nexec \"$real\" \"$@\""
        );
        let nvcc = self.script("fake/bin/nvcc", &body);
        self.set("PTXBUILD_CUDA_PATHS", nvcc)
    }

    /// Any program, in the project's folder and with its environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.root);
        command
    }

    /// ptxbuild, with arguments split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_ptxbuild"));
        command.args(shlex::split(arguments).unwrap());
        command
    }

    /// The same, with `fault.c` disturbing its changes under `folder`.
    pub fn disturbed(&self, arguments: &str, folder: &Path, mode: &str, step: usize) -> Command {
        let mut command = self.command(arguments);
        command
            .env("LD_PRELOAD", tools::preload("fault"))
            .env("FAULT_FOLDER", folder)
            .env("FAULT_MODE", mode)
            .env("FAULT_STEP", step.to_string());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --format json"))
    }

    /// Runs the real nvcc by hand, as a build script would.
    pub fn nvcc(&self, build: &str, arguments: &str) -> &Self {
        Run::of(self.program(tools::nvcc(build)).args(shlex::split(arguments).unwrap())).ok();
        self
    }

    pub fn git(&self, arguments: &str) -> Run {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "init.defaultBranch=main",
        ];
        Run::of(self.program("git").args(identity).args(shlex::split(arguments).unwrap()))
    }

    /// Commits all its files, in a repository that is made if need be.
    pub fn commit(&self) -> &Self {
        for arguments in ["init -q", "add -A", "commit -qm files"] {
            self.git(arguments).ok();
        }
        self
    }

    /// Every file of the project with its content, to show that a command changed none.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder)
                .unwrap()
                .map(Result::unwrap)
                .filter(|entry| entry.file_name() != ".git")
            {
                let name = entry.path().strip_prefix(&self.root).unwrap().display().to_string();
                match entry.file_type().unwrap() {
                    kind if kind.is_dir() => folders.push(entry.path()),
                    kind => drop(files.insert(
                        name,
                        if kind.is_file() { fs::read(entry.path()).unwrap() } else { Vec::new() },
                    )),
                }
            }
        }
        files
    }

    /// Runs ptxbuild with `--format json`, and asserts that no file of the project changed.
    #[track_caller]
    pub fn without_writing(&self, arguments: &str) -> Run {
        let before = self.files();
        let run = self.json(arguments);
        assert!(self.files() == before, "the project changed{run}");
        run
    }
}

/// Copies a folder, without what builds have left in it.
pub fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = entry.file_name();
        if !entry.path().is_dir() {
            fs::copy(entry.path(), to.join(name)).unwrap();
        } else if !["target", "build", "bin", "obj"].iter().any(|built| name == *built) {
            copy(&entry.path(), &to.join(name));
        }
    }
}
