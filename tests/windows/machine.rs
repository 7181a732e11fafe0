//! A project on a Windows machine of its own: its own Program Files, Visual Studio and home.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use crate::support::{KERNELS, Project, Run, kernel};

/// The build of the rig's nvcc.exe.
pub const BUILD: &str = "13.0.88";
pub const CUDA: &str = r"E:\CUDA_v13.0";
pub const FITS: &str = "14.44.35207";
pub const TOO_NEW: &str = "14.50.35717";
pub const COMMUNITY: &str = "Program Files/Microsoft Visual Studio/18/Community";
pub const INSTALLER: &str = "Program Files (x86)/Microsoft Visual Studio/Installer";

#[allow(clippy::disallowed_methods, reason = "this is where the tests learn of the rig")]
pub fn given(name: &str) -> PathBuf {
    std::env::var_os(name)
        .unwrap_or_else(|| panic!("{name} is not set: use .ci/windows/run"))
        .into()
}

pub fn rig(relative: &str) -> PathBuf {
    given("WINDOWS_RIG").join(relative)
}

/// Wine shows the whole file system as `Z:`.
pub fn dos(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', r"\")
}

pub fn wine() -> Command {
    let mut command = Command::new(rig("bin/wine"));
    command.env_clear().env("PATH", given("PATH")).env("WINDOWS_RIG", given("WINDOWS_RIG"));
    command
}

/// Copies a file, or a folder with all that it holds.
pub fn place(from: &Path, to: &Path) {
    if from.is_dir() {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            place(&entry.path(), &to.join(entry.file_name()));
        }
    } else {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(from, to).unwrap();
    }
}

/// Copies part of the real toolkit to the toolkit at `to`. Wine would see through a link.
pub fn place_toolkit(part: &str, to: &Path) {
    place(&rig("drive_e/CUDA_v13.0").join(part), &to.join(part));
}

/// A project that pins the rig's CUDA, with `gpu/NAME.cu` for each name.
pub fn project(folder: &str, kernels: &[&str]) -> Project {
    let project = Project::empty(folder);
    project.write("kernels.toml", KERNELS.replace("8.7", "9.0"));
    project.write("toolchains.toml", "[toolchain.portable]\ncuda = \"13.0\"\n");
    for name in kernels {
        project.write(&format!("gpu/{name}.cu"), kernel(name, "1"));
    }
    project
}

pub struct Windows {
    project: Project,
    variables: BTreeMap<String, String>,
}

impl Deref for Windows {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Windows {
    /// No Visual Studio, and the toolkit on `E:` as the only one in reach.
    pub fn bare(project: Project) -> Self {
        let mut windows = Self { project, variables: BTreeMap::new() };
        for (name, folder) in [
            ("ProgramFiles", "Program Files"),
            ("ProgramW6432", "Program Files"),
            ("ProgramFiles(x86)", "Program Files (x86)"),
            ("ProgramData", "ProgramData"),
        ] {
            windows.set(name, &windows.dos(folder));
        }
        windows.log_in_as("user").set("PATH", r"C:\windows\system32");
        windows.set("PTXBUILD_NO_SYSTEM_SEARCH", "1").set("CUDA_PATH", CUDA);
        // The suite runs many compilers at once, which can starve a probe.
        windows.set("PTXBUILD_PROBE_TIMEOUT", "300");
        windows
    }

    /// With a Visual Studio whose default toolset is too new for the toolkit, beside one that fits.
    pub fn of(project: Project) -> Self {
        let windows = Self::bare(project);
        windows.install("Community", COMMUNITY, &[TOO_NEW, FITS]);
        windows
    }

    pub fn with_kernels(names: &[&str]) -> Self {
        Self::of(project("project", names))
    }

    /// Installs a mock Visual Studio. Its first toolset is its default.
    pub fn install(&self, product: &str, folder: &str, toolsets: &[&str]) -> &Self {
        let build = self.sandbox.join(folder).join("VC/Auxiliary/Build");
        place(&rig("mock/vcvarsall.bat"), &build.join("vcvarsall.bat"));
        fs::write(build.join("Microsoft.VCToolsVersion.default.txt"), toolsets[0]).unwrap();
        for version in toolsets {
            let toolset = self.sandbox.join(folder).join("VC/Tools/MSVC").join(version);
            place(&rig("mock/cl.exe"), &toolset.join("bin/Hostx64/x64/cl.exe"));
            place(&rig("mock/include"), &toolset.join("include"));
        }
        let installer = self.sandbox.join(INSTALLER);
        place(&rig("mock/vswhere.exe"), &installer.join("vswhere.exe"));
        let known = fs::read_to_string(installer.join("instances.txt")).unwrap_or_default();
        let instances = format!("{known}{product}|{}\n", self.dos(folder));
        fs::write(installer.join("instances.txt"), instances).unwrap();
        self
    }

    /// The `PATH` of each call to the usual installation's vcvarsall.
    pub fn vcvarsall_calls(&self) -> Vec<String> {
        let log = fs::read(self.sandbox.join(COMMUNITY).join("VC/Auxiliary/Build/calls.log"));
        // Under `cmd /u` it is UTF-16.
        let log = String::from_utf8_lossy(&log.unwrap_or_default()).replace('\0', "");
        log.lines().map(str::to_owned).collect()
    }

    /// How Windows spells a path of the sandbox.
    pub fn dos(&self, relative: &str) -> String {
        dos(&self.sandbox.join(relative))
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        // The shell that starts Wine drops a variable with parentheses in its name.
        let key = format!("SET_{}", name.replace(['(', ')'], "_"));
        self.variables.insert(key, format!("{name}={value}"));
        self
    }

    /// Puts the default home and the temporary folder below this user's name.
    pub fn log_in_as(&mut self, user: &str) -> &mut Self {
        let local = format!("Users/{user}/AppData/Local");
        fs::create_dir_all(self.sandbox.join(&local).join("Temp")).unwrap();
        let local = self.dos(&local);
        let temporary = format!(r"{local}\Temp");
        self.set("LOCALAPPDATA", &local).set("TEMP", &temporary).set("TMP", &temporary)
    }

    /// From now on another program has `file` open: throughout each run, or until `until` exists.
    pub fn hold(&mut self, file: &str, until: &str) {
        self.variables.extend([("HOLD".into(), file.into()), ("HOLD_UNTIL".into(), until.into())]);
    }

    pub fn release(&mut self) {
        self.variables.remove("HOLD");
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.start_program(&given("PTXBUILD_EXE"), arguments)
    }

    /// It writes to files, because what outlives it would keep a pipe open.
    pub fn start_program(&self, program: &Path, arguments: &str) -> Child {
        let log = |name| File::create(self.sandbox.join(name)).unwrap();
        let mut command = wine();
        command.arg(rig("mock/prompt.exe")).arg(dos(program));
        command
            .args(shlex::split(arguments).unwrap())
            .envs(&self.variables)
            .current_dir(&self.root);
        command.stdin(Stdio::null()).stdout(log("stdout")).stderr(log("stderr")).spawn().unwrap()
    }

    pub fn finish(&self, mut child: Child) -> Run {
        let status = child.wait().unwrap();
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|name| fs::read(self.sandbox.join(name)).unwrap());
        Output { status, stdout, stderr }.into()
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.finish(self.start(arguments))
    }

    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --format json"))
    }
}
