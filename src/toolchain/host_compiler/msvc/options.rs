//! The options that make cl preprocess as gcc does.

use std::ffi::OsString;
use std::path::Path;

use crate::system::process::ansi;
use crate::toolchain::host_compiler::HostCompiler;

/// Each with the first `_MSC_VER` that knows it. An earlier cl would warn on every compile.
const OPTIONS: [(&str, u32); 5] = [
    // Otherwise it reads sources in this machine's code page.
    ("/utf-8", 0),
    // Otherwise a recent SDK's `INFINITY` is a float that overflows, which nvcc warns of or refuses.
    ("/D_UCRT_LEGACY_INFINITY", 0),
    // Otherwise `__cplusplus` is 199711 under every standard.
    ("/Zc:__cplusplus", 1914),
    // The traditional preprocessor expands macros otherwise, and CCCL refuses it from CUDA 13.2.
    ("/Zc:preprocessor", 1925),
    // The conforming one warns of the headers of SDKs before Windows 11's.
    ("/wd5105", 1925),
];

/// nvcc's arguments for every compile with the cl of this `_MSC_VER`.
pub fn for_toolset(level: u32) -> Vec<OsString> {
    // This keeps nvcc from running vcvarsall again, for the default toolset.
    let mut arguments = vec!["--use-local-env".into()];
    for (option, first_level) in OPTIONS {
        if level >= first_level {
            arguments.extend(["-Xcompiler".into(), option.into()]);
        }
    }
    arguments
}

/// The option is undocumented, so the compile looks for what it has left in the PTX.
pub fn trim_file_macro_arguments(compiler: &HostCompiler, folder: &Path) -> Vec<String> {
    // Public projects use it from Visual Studio 2019 on.
    const FIRST_LEVEL: u32 = 1920;
    if compiler.level < FIRST_LEVEL {
        return Vec::new();
    }
    let folder = ansi::spelling(folder).display().to_string();
    // Inside the quotes, the last backslash would escape the closing one.
    let option = format!(r#""/d1trimfile:{}"\"#, folder.trim_end_matches('\\'));
    vec!["-Xcompiler".to_owned(), option]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toolset_gets_only_the_options_that_it_knows() {
        let has = |level, option: &str| for_toolset(level).contains(&option.into());
        assert!(has(1925, "/Zc:preprocessor") && !has(1924, "/Zc:preprocessor"));
        assert!(has(1914, "/Zc:__cplusplus") && !has(1913, "/Zc:__cplusplus"));
    }
}
