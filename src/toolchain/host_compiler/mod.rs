//! The C++ compiler that nvcc needs for preprocessing. Which one does not change the PTX.

mod bounds;
mod compiler;
// Both are built on both systems, so that the tests of each run everywhere.
#[cfg_attr(windows, expect(dead_code))]
mod gnu;
#[cfg_attr(not(windows), expect(dead_code, unused_imports))]
mod msvc;

use std::fs;
use std::path::Path;

pub use bounds::Bounds;
pub use compiler::{
    BrokenCompiler, Compilers, Family, HostCompiler, PreparedCompiler, sealed_command,
};
#[cfg(not(windows))]
use gnu as native;
#[cfg(windows)]
use msvc as native;
pub use native::{discover, plain_variables};

use super::{Attempt, Unusable};
use crate::config::CompilerChoice;
use crate::diagnostic::IoContext;
use crate::system::Machine;
use crate::util::text;

/// What to say when [`discover`] finds nothing that works.
pub fn none_found(compilers: &Compilers, choice: &CompilerChoice) -> Unusable {
    let broken = compilers.broken.first();
    or_nvrtc(broken.map_or_else(|| native::none_found(choice), BrokenCompiler::unusable))
}

fn or_nvrtc(mut unusable: Unusable) -> Unusable {
    unusable.help += "; or use NVRTC, which needs no host compiler: `ptxbuild upgrade --compiler nvrtc`, \
                      or in a new project `ptxbuild init --compiler nvrtc`";
    unusable
}

/// Why a toolkit with these bounds would not be given `compiler`, if that is so.
#[cfg(feature = "cli")]
pub fn objection(
    compiler: &HostCompiler,
    bounds: &Bounds,
    choice: &CompilerChoice,
) -> Option<String> {
    bounds.objection(compiler).or_else(|| msvc::exclusion(compiler, choice))
}

/// The compilers that a toolkit with these bounds takes, or why there is none.
pub fn supported<'a>(
    found: &'a Compilers,
    bounds: &Bounds,
    choice: &CompilerChoice,
) -> Result<Vec<&'a HostCompiler>, Unusable> {
    let compilers = &found.working;
    let exclusion = |compiler: &HostCompiler| msvc::exclusion(compiler, choice);
    let allowed = compilers.iter().filter(|compiler| exclusion(compiler).is_none());
    let (fit, unfit): (Vec<_>, Vec<_>) =
        allowed.partition(|compiler| bounds.objection(compiler).is_none());
    match (fit.is_empty(), unfit.is_empty()) {
        (false, _) => Ok(fit),
        (true, true) => {
            Err(none_found(found, choice).details(compilers.iter().filter_map(exclusion)))
        }
        (true, false) if choice.allow_unsupported => Ok(unfit),
        (true, false) => {
            let objections = unfit.iter().filter_map(|compiler| bounds.objection(compiler));
            let problem = format!("no host compiler fits: {}", text::join(objections, "; "));
            let get = native::how_to_get(*bounds.range(native::FAMILY).end());
            let help =
                format!("{get}; or try allow-unsupported-compiler = true in toolchains.toml");
            // The one that would fit may be among these.
            let broken = found.broken.iter().map(BrokenCompiler::unusable);
            let broken = broken.flat_map(|it| [it.problem].into_iter().chain(it.details));
            Err(or_nvrtc(Unusable::new(problem, help).details(broken)))
        }
    }
}

impl PreparedCompiler {
    pub fn prepare(
        machine: &Machine,
        compiler: &HostCompiler,
        choice: &CompilerChoice,
    ) -> Attempt<Self> {
        let mut prepared = native::prepare(machine, compiler)?;
        if choice.allow_unsupported {
            prepared.arguments.extend(native::ALLOW_UNSUPPORTED.iter().map(Into::into));
        }
        Ok(prepared)
    }

    /// nvcc's arguments that drop `folder` from `__FILE__`.
    pub fn trim_file_macro_arguments(&self, folder: &Path) -> Vec<String> {
        native::trim_file_macro_arguments(&self.compiler, folder)
    }

    /// Stops if the compiler fails even without nvcc. Then no toolkit is to blame.
    pub fn try_alone(&self, machine: &Machine, scratch: &Path) -> Attempt<()> {
        let source = scratch.join("host.cpp");
        // Every compile reads this header, and a compiler may be installed without its library.
        fs::write(&source, "#include <cmath>\n").cannot("write", &source)?;
        let command = self.command(&self.compiler.path, scratch).cwd(scratch);
        let command = command.args(native::PREPROCESS).arg("host.cpp");
        let run = command.time_limit(machine.probe_time_limit()?).run()?;
        if run.succeeded() {
            return Ok(());
        }
        Err(or_nvrtc(BrokenCompiler::of(&self.compiler.path, run).unusable()).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names of the toolsets that CUDA 13.0 would try, or why there is none.
    fn tried(
        installed: &[&str],
        pin: Option<&str>,
        allow_unsupported: bool,
    ) -> Result<String, Unusable> {
        let toolset = |version: &&str| HostCompiler {
            path: format!("/vs/VC/Tools/MSVC/{version}.1/bin/Hostx64/x64/cl.exe").into(),
            family: Family::Msvc,
            level: version.replace("14.", "19").parse().unwrap(),
            name: version.to_string(),
            system_folders: Vec::new(),
        };
        let working = installed.iter().map(toolset).collect();
        let compilers = Compilers { working, broken: Vec::new() };
        let bounds = Bounds::of_header(
            "#if _MSC_VER < 1920 || _MSC_VER >= 1950\n#error -- unsupported Microsoft Visual Studio version!",
        );
        let choice =
            CompilerChoice { compiler: None, msvc: pin.map(Into::into), allow_unsupported };
        let fit = supported(&compilers, &bounds, &choice)?;
        Ok(text::join(fit.iter().map(|compiler| &compiler.name), " "))
    }

    #[test]
    fn only_toolsets_within_the_bounds_and_the_pin_are_tried() {
        let installed = ["14.50", "14.44", "14.38", "14.16"];
        assert_eq!(tried(&installed, None, true).unwrap(), "14.44 14.38");
        assert_eq!(tried(&installed, Some("14.38"), false).unwrap(), "14.38");
        assert_eq!(tried(&installed, Some("14.50"), true).unwrap(), "14.50");
    }

    #[test]
    fn a_pin_never_falls_back_to_another_toolset() {
        let too_new = tried(&["14.50", "14.44"], Some("14.50"), false).unwrap_err();
        assert!(too_new.problem.ends_with("supports up to MSVC 14.49 (_MSC_VER 1949)"));
        let absent = tried(&["14.44"], Some("14.38"), true).unwrap_err();
        assert_eq!(absent.details, ["14.44 is not msvc = \"14.38\""]);
    }
}
