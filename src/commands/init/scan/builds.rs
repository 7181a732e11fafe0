//! The project's build files, and what `init` has to tell the users of each build system.

use super::inventory::ProjectFiles;
use crate::commands::init::hints::scripts::Script;
use crate::config::RelPath;
use crate::util::files::Limit;
use crate::util::text::is_among;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuildSystem {
    Cargo,
    Dotnet,
    VisualStudio,
    CMake,
    Meson,
    Make,
    Shell,
    Batch,
    Other,
}

/// One that names nvcc or CUDA.
pub struct BuildFile {
    pub script: Script,
    pub system: BuildSystem,
}

impl BuildSystem {
    /// Also whether the file is there to build. Any other script counts only if it seems to run nvcc.
    fn of(path: &RelPath) -> Option<(Self, bool)> {
        const OTHERS: &str = "setup.py build build.bazel build.zig justfile sconstruct sconscript \
                              xmake.lua premake5.lua pom.xml binding.gyp configure.ac wscript";
        let name = path.file_name().to_lowercase();
        Some(match (&*name, name.rsplit_once('.').map_or("", |(_, ending)| ending)) {
            ("build.rs", _) => (Self::Cargo, true),
            (_, "csproj" | "fsproj" | "vbproj" | "targets" | "props") => (Self::Dotnet, true),
            (_, "vcxproj") => (Self::VisualStudio, true),
            ("cmakelists.txt", _) | (_, "cmake") => (Self::CMake, true),
            ("meson.build", _) => (Self::Meson, true),
            (_, "mk" | "make") => (Self::Make, true),
            _ if name.contains("makefile") => (Self::Make, true),
            (_, "bzl" | "gradle" | "kts" | "ninja") => (Self::Other, true),
            _ if is_among(&name, OTHERS) => (Self::Other, true),
            (_, "sh" | "bash" | "zsh" | "") => (Self::Shell, false),
            (_, "bat" | "cmd") => (Self::Batch, false),
            (_, "ps1" | "py" | "yml" | "yaml") => (Self::Other, false),
            _ => return None,
        })
    }

    /// Those that the project builds with, whether or not they name CUDA.
    pub fn all_of(inventory: &ProjectFiles) -> Vec<Self> {
        let near = inventory.files.iter().filter(|path| path.as_str().matches('/').count() <= 2);
        let mut all = Vec::from_iter(near.filter_map(|path| match path.file_name() {
            "Cargo.toml" => Some(Self::Cargo),
            _ => Some(Self::of(path).filter(|(_, builds)| *builds)?.0),
        }));
        all.sort();
        all.dedup();
        all
    }
}

impl BuildFile {
    pub fn all(inventory: &ProjectFiles) -> Vec<Self> {
        const OPTIONS: &str = "-ptx,-fatbin,-cubin,-optix-ir,-arch,-gencode,--generate-code,.cu ";
        let files = inventory.files.union(&inventory.set_aside);
        let found = files.filter_map(|path| {
            let (system, builds) = BuildSystem::of(path)?;
            let text = inventory.text(path, Limit::CONFIG);
            let lower = text.to_lowercase();
            let has = |words: &str| words.split(',').any(|word| lower.contains(word));
            let names_cuda = if builds { has("nvcc,cuda") } else { has("nvcc") && has(OPTIONS) };
            (names_cuda && !text.contains('\0'))
                .then(|| Self { script: Script::new(path.clone(), &text), system })
        });
        found.collect()
    }

    /// The first line that speaks of a file of device code.
    pub fn device_line(&self) -> Option<usize> {
        ["ptx", "fatbin", "cubin", "optix-ir"]
            .iter()
            .filter_map(|it| self.script.line_with(it))
            .min()
    }

    /// What has its build write nvcc's command lines to nvcc.log.
    pub fn how_to_log(&self) -> String {
        const NINJA: &str = "ninja -C build-log -t commands > nvcc.log";
        const TRACE: &str = "strace -f -s 9999 -e trace=execve -o nvcc.log";
        let path = &self.script.path;
        let quoted = |path: &RelPath| {
            shlex::try_quote(path.as_str()).map_or(path.to_string(), |it| it.into_owned())
        };
        match self.system {
            BuildSystem::Cargo => format!(
                "`cargo clean`, then `cargo build -vv > nvcc.log 2>&1` if the script prints its \
                 commands, or else `{TRACE} cargo build`"
            ),
            BuildSystem::Dotnet => "`dotnet build --no-incremental -v:n -tl:off > nvcc.log`".into(),
            BuildSystem::VisualStudio => "`msbuild -t:Rebuild -v:n > nvcc.log`".into(),
            BuildSystem::CMake => format!("`cmake -B build-log -G Ninja && {NINJA}`"),
            BuildSystem::Meson => format!("`meson setup build-log && {NINJA}`"),
            BuildSystem::Make => format!("`make -Bn -C {} > nvcc.log`", quoted(&path.parent())),
            BuildSystem::Shell => format!("`bash -x {} 2> nvcc.log`, which builds", quoted(path)),
            BuildSystem::Batch => format!("`{} > nvcc.log`, with `echo on`", path.file_name()),
            BuildSystem::Other => {
                format!("its most verbose output, or `{TRACE}` before a clean build")
            }
        }
    }
}
