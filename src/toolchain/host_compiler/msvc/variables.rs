//! The environment that Windows' own programs, Visual Studio's scripts and nvcc are given.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::system::process::ansi;
use crate::system::{Environment, Variables};

/// What Windows and Visual Studio's scripts take for granted. None of it reaches the PTX.
const SYSTEM_VARIABLES: [&str; 19] = [
    "ALLUSERSPROFILE",
    "APPDATA",
    "CommonProgramFiles",
    "CommonProgramFiles(x86)",
    "CommonProgramW6432",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PROCESSOR_ARCHITECTURE",
    "ProgramData",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "ProgramW6432",
    "SystemDrive",
    "SystemRoot",
    "TEMP",
    "TMP",
    "USERPROFILE",
    "windir",
];

pub fn system_folder(environment: &Environment) -> PathBuf {
    environment.path("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()).join("System32")
}

pub fn path_list<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> OsString {
    // Joining fails only on a double quote, which no Windows name holds.
    std::env::join_paths(folders.into_iter().map(|folder| ansi::spelling(folder)))
        .unwrap_or_default()
}

/// `PATH` is `first` and Windows' own folders. The user's may be near cmd's limit of 8191
/// characters, and both vcvarsall and nvcc lengthen it and then hand it to cmd.
pub fn variables_with_path(environment: &Environment, first: &[PathBuf]) -> Variables {
    let system = system_folder(environment);
    let own = [system.clone(), system.join("Wbem"), system.join(r"WindowsPowerShell\v1.0")];
    let mut variables = environment
        .select(|name| SYSTEM_VARIABLES.iter().any(|known| known.eq_ignore_ascii_case(name)));
    variables.extend([
        ("PATH".into(), path_list(first.iter().chain(&own))),
        ("PATHEXT".into(), ".COM;.EXE;.BAT;.CMD".into()),
        ("ComSpec".into(), system.join("cmd.exe").into()),
    ]);
    variables
}

/// The environment for asking a program about itself.
pub fn plain_variables(environment: &Environment) -> Variables {
    variables_with_path(environment, &[])
}
