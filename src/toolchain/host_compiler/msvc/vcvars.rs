//! Runs vcvarsall.bat once for a toolset, and remembers the result until the installation changes.

use std::path::PathBuf;
use std::sync::Mutex;

use super::plain_variables;
use super::setup::{self, Setup};
use super::toolset::Toolset;
use super::variables::system_folder;
use crate::diagnostic::Result;
use crate::system::process::{Command, Finished, ansi};
use crate::system::{Environment, Machine};
use crate::toolchain::{Attempt, Unusable};
use crate::util::parallel::locked;

const SCRIPT_FOLDER: &str = r"VC\Auxiliary\Build";
/// The scripts that do the work, below the installation. An update replaces them.
const SCRIPTS: [&str; 3] = [
    r"VC\Auxiliary\Build\vcvarsall.bat",
    r"Common7\Tools\VsDevCmd.bat",
    r"Common7\Tools\vsdevcmd\ext\vcvars.bat",
];

/// Toolkits are probed side by side, and each would otherwise run the script.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// The open developer prompt's setup if it is whole and for this toolset, or else vcvarsall's.
pub fn setup_for(machine: &Machine, toolset: &Toolset) -> Attempt<Setup> {
    if let Some(open) = Setup::read(machine.environment, toolset).filter(has_c_runtime) {
        return Ok(open);
    }
    let _lock = locked(&ONE_AT_A_TIME);
    let key = ("vcvarsall", &toolset.folder);
    if let Some(setup) = machine.recall(&key) {
        return Ok(setup);
    }
    let run = run_script(machine, toolset)?;
    // Its exit code says little: it can fail with 0, and warn of a missing extension with 1.
    let listed = Environment::new(setup::read_listing(&run.stdout), toolset.folder.clone());
    let setup = Setup::read(&listed, toolset).ok_or_else(|| failure(toolset, &run))?;
    if !has_c_runtime(&setup) {
        let problem =
            format!("MSVC {} has no Windows SDK, which holds the C headers", toolset.version);
        let help = "add a Windows SDK under Individual components in the Visual Studio Installer";
        return Err(Unusable::new(problem, help).into());
    }
    machine.remember(&key, &setup, watched_files(toolset, &setup, &listed));
    Ok(setup)
}

fn has_c_runtime(setup: &Setup) -> bool {
    setup.include.iter().any(|folder| folder.join("corecrt.h").is_file())
}

fn run_script(machine: &Machine, toolset: &Toolset) -> Result<Finished> {
    let Toolset { version, .. } = toolset;
    machine.progress.detail(&format!("running vcvarsall.bat for MSVC {version}"));
    // It runs in the script's own folder, so that no path has to survive cmd's quoting.
    let line = format!(r"call .\vcvarsall.bat x64 -vcvars_ver={version} 1>&2 & set");
    let cmd = system_folder(machine.environment).join("cmd.exe");
    Command::new(cmd, plain_variables(machine.environment))
        .variables(vec![("VSCMD_SKIP_SENDTELEMETRY".into(), "1".into())])
        // No AutoRun commands, UTF-16 output, and the usual syntax whatever the registry says.
        .args(["/d", "/u", "/e:on", "/v:off", "/s", "/c", &line])
        .cwd(&toolset.installation().join(SCRIPT_FOLDER))
        // With a cold disk and a virus scanner, it takes far longer than any compiler's start.
        .time_limit(machine.probe_time_limit()? * 4)
        .run()
}

fn failure(toolset: &Toolset, run: &Finished) -> Unusable {
    let ending = if run.succeeded() { String::new() } else { format!(": cmd {}", run.exit) };
    // cmd's own lines are UTF-16 and its children's are not. Without the NULs, both can be read.
    let said: Vec<u8> = run.stderr.iter().copied().filter(|&byte| byte != 0).collect();
    let said = ansi::decode(&said);
    let lines =
        said.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('*'));
    let problem = format!("vcvarsall.bat did not set up MSVC {} for x64{ending}", toolset.version);
    let help =
        format!("repair {} in the Visual Studio Installer", toolset.installation().display());
    Unusable::new(problem, help).details(lines.take(4).map(str::to_owned))
}

fn watched_files(toolset: &Toolset, setup: &Setup, listed: &Environment) -> Vec<PathBuf> {
    let scripts = SCRIPTS.map(|script| toolset.installation().join(script));
    // This folder has an entry for each SDK, so it changes when one comes or goes.
    let sdks = listed.path("WindowsSdkDir").map(|kits| kits.join("Include"));
    let headers = setup.include.iter().cloned();
    scripts.into_iter().chain([toolset.compiler()]).chain(sdks).chain(headers).collect()
}
