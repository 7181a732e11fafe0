//! Host compilers on Windows: MSVC's toolsets, each set up as its developer prompt would be.

mod options;
mod setup;
mod toolset;
mod variables;
mod vcvars;
mod version;

use std::path::PathBuf;

use super::{Compilers, Family, HostCompiler, PreparedCompiler};
use crate::config::{CompilerChoice, TOOLCHAINS_FILE};
use crate::diagnostic::{Code, Error, Finding, Result};
use crate::system::Machine;
use crate::system::process::ansi;
use crate::toolchain::{Attempt, Unusable, layout};
use crate::util::text::Invalid;
pub use options::trim_file_macro_arguments;
use toolset::Toolset;
pub use variables::plain_variables;
use variables::{path_list, variables_with_path};
use version::ToolsetPin;
pub use version::toolset_of;

/// The kind of compiler to advise.
pub const FAMILY: Family = Family::Msvc;
/// Microsoft's C++ library has a version check of its own, on nvcc.
pub const ALLOW_UNSUPPORTED: &[&str] =
    &["-allow-unsupported-compiler", "-D_ALLOW_COMPILER_AND_STL_VERSION_MISMATCH"];
pub const PREPROCESS: &[&str] = &["/nologo", "/E"];

fn pin(choice: &CompilerChoice) -> Result<Option<ToolsetPin>, Invalid> {
    choice.msvc.as_deref().map(str::parse).transpose()
}

/// The open developer prompt's toolset, then all others from the newest. `host-compiler` is for Linux.
pub fn discover(machine: &Machine, choice: &CompilerChoice) -> Result<Compilers> {
    pin(choice).map_err(|Invalid { problem, help }| -> Error {
        Finding::statement(Code::InvalidConfig, problem).at(TOOLCHAINS_FILE).help(help).into()
    })?;
    let open = setup::toolset_of(machine.environment);
    let mut others = toolset::installed(machine)?;
    others.retain(|other| !open.iter().any(|open| layout::is_same(&open.folder, &other.folder)));
    let describe = |toolset: Toolset, note: &str| HostCompiler {
        path: toolset.compiler(),
        family: Family::Msvc,
        level: toolset.version.level(),
        name: format!("MSVC {}{note}", toolset.version),
        system_folders: Vec::new(),
    };
    let open = open.map(|toolset| describe(toolset, " (this prompt)"));
    let all = open.into_iter().chain(others.into_iter().map(|toolset| describe(toolset, "")));
    // An uninstalled toolset often leaves its folder behind.
    let working = all.filter(|compiler| compiler.path.is_file()).collect();
    Ok(Compilers { working, broken: Vec::new() })
}

/// Why `choice` rules `compiler` out, if it does.
pub fn exclusion(compiler: &HostCompiler, choice: &CompilerChoice) -> Option<String> {
    let (pin, written) = (pin(choice).ok()??, choice.msvc.as_ref()?);
    let version = Toolset::of_compiler(&compiler.path)?.version;
    (!pin.accepts(version)).then(|| format!("{} is not msvc = \"{written}\"", compiler.name))
}

pub fn prepare(machine: &Machine, compiler: &HostCompiler) -> Attempt<PreparedCompiler> {
    let toolset = Toolset::of_compiler(&compiler.path);
    let toolset = toolset.ok_or_else(|| none_found(&CompilerChoice::default()))?;
    let setup = vcvars::setup_for(machine, &toolset)?;
    let mut variables = variables_with_path(machine.environment, &setup.path);
    variables.push(("INCLUDE".into(), path_list(&setup.include)));
    variables.extend(setup.others.into_iter().map(|(name, value)| (name.into(), value.into())));
    let spellings = |folder: &PathBuf| [layout::resolve(folder), ansi::spelling(folder)];
    let system_folders = setup.include.iter().flat_map(spellings).collect();
    let compiler = HostCompiler { system_folders, ..compiler.clone() };
    let arguments = options::for_toolset(compiler.level);
    Ok(PreparedCompiler { arguments, compiler, variables, package_headers: Vec::new() })
}

pub fn how_to_get(level: u32) -> String {
    format!("in the Visual Studio Installer, add {}", version::component_up_to(level))
}

pub fn none_found(choice: &CompilerChoice) -> Unusable {
    match (pin(choice), &choice.msvc) {
        (Ok(Some(pin)), Some(written)) => Unusable::new(
            format!("no installed toolset matches msvc = \"{written}\""),
            format!("{}; or change `msvc` in {TOOLCHAINS_FILE}", how_to_get(pin.level())),
        ),
        _ => Unusable::new(
            "there is no Visual Studio with MSVC for x64, and nvcc needs its cl.exe",
            "install Build Tools for Visual Studio 2022 with the workload \"Desktop development with C++\", Microsoft.VisualStudio.Workload.VCTools",
        ),
    }
}
