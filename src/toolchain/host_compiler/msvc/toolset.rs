//! Every toolset of every Visual Studio and Build Tools installation.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::plain_variables;
use super::version::ToolsetVersion;
use crate::diagnostic::Result;
use crate::system::Machine;
use crate::system::process::Command;
use crate::toolchain::layout;
use crate::util::{files, text};

/// The compiler that runs on x64 and builds for it, which is what nvcc wants.
const CL: [&str; 4] = ["bin", "Hostx64", "x64", "cl.exe"];
const TOOLSETS: [&str; 3] = ["VC", "Tools", "MSVC"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Toolset {
    /// `<installation>\VC\Tools\MSVC\<version>`
    pub folder: PathBuf,
    pub version: ToolsetVersion,
}

impl Toolset {
    pub fn at(folder: &Path) -> Option<Self> {
        let version = ToolsetVersion::parse(folder.file_name()?.to_str()?)?;
        // Collecting drops the trailing separator that vcvarsall's variables have.
        Some(Self { folder: folder.components().collect(), version })
    }

    pub fn of_compiler(cl: &Path) -> Option<Self> {
        Self::at(cl.ancestors().nth(CL.len())?)
    }

    pub fn compiler(&self) -> PathBuf {
        self.folder.join(PathBuf::from_iter(CL))
    }

    pub fn installation(&self) -> &Path {
        self.folder.ancestors().nth(TOOLSETS.len() + 1).unwrap_or(&self.folder)
    }
}

/// The newest first. Visual Studio's own default does not count: it may be too new for CUDA.
pub fn installed(machine: &Machine) -> Result<Vec<Toolset>> {
    let installations = ask_vswhere(machine)?.unwrap_or_else(|| in_usual_places(machine));
    let folders = installations
        .iter()
        .flat_map(|installation| files::list(&installation.join(PathBuf::from_iter(TOOLSETS))));
    let mut toolsets: Vec<_> = folders.filter_map(|entry| Toolset::at(&entry.path())).collect();
    toolsets.sort_by_key(|toolset| Reverse(toolset.version));
    Ok(toolsets)
}

/// `None` if there is no vswhere, or it gives no answer.
fn ask_vswhere(machine: &Machine) -> Result<Option<Vec<PathBuf>>> {
    let Some(programs) = machine.environment.path("ProgramFiles(x86)") else { return Ok(None) };
    let vswhere = programs.join(r"Microsoft Visual Studio\Installer\vswhere.exe");
    // Without `-products *` it hides Build Tools, and without `-all` whatever awaits a restart.
    // `-requires` would hide an installation that has only an older toolset.
    let run = Command::new(vswhere, plain_variables(machine.environment))
        .args(["-all", "-prerelease", "-products", "*", "-format", "json", "-utf8"])
        .time_limit(machine.probe_time_limit()?)
        .run()?;
    let installations = if run.succeeded() { read_instances(&run.stdout) } else { None };
    if installations.is_none() {
        machine.progress.detail(&format!("vswhere listed nothing: it {}", run.exit));
    }
    Ok(installations)
}

fn read_instances(json: &[u8]) -> Option<Vec<PathBuf>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Instance {
        installation_path: Option<PathBuf>,
    }
    // A stray byte in some localised description must not cost us the paths.
    let json = text::without_encoding(json);
    let instances: Vec<Instance> = serde_json::from_str(&String::from_utf8_lossy(&json)).ok()?;
    Some(instances.into_iter().filter_map(|instance| instance.installation_path).collect())
}

fn in_usual_places(machine: &Machine) -> Vec<PathBuf> {
    let programs = ["ProgramFiles", "ProgramFiles(x86)"].map(|name| machine.environment.path(name));
    let below = |folder: &PathBuf| layout::expand(folder, "Microsoft Visual Studio/*/*");
    programs.iter().flatten().flat_map(below).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_are_read_from_vswheres_answer() {
        let json = b"\xef\xbb\xbf[{\"description\": \"G\x82n\x82rer\", \"installationPath\": \"D:\\\\Zo\xc3\xab\"},\r\n{}]";
        assert_eq!(read_instances(json).unwrap(), [Path::new(r"D:\Zoë")]);
        assert_eq!(read_instances(b"[]\r\n"), Some(Vec::new()));
        assert_eq!(read_instances(b"Fehler 0x57: Unbekannter Parameter"), None);
    }

    #[test]
    fn a_compilers_place_names_its_toolset_and_installation() {
        let cl = Path::new("/vs/VC/Tools/MSVC/14.44.35207/bin/Hostx64/x64/cl.exe");
        let toolset = Toolset::of_compiler(cl).unwrap();
        assert_eq!((toolset.installation(), &*toolset.compiler()), (Path::new("/vs"), cl));
        assert_eq!(Toolset::of_compiler(Path::new("/a/loose/copy/of/cl.exe")), None);
    }
}
