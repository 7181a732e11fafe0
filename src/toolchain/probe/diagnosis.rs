//! Names the cause of a failed probe from what nvcc said. No I/O.

use std::path::Path;

use crate::system::process::{Finished, ansi};
use crate::toolchain::Unusable;

/// A toolkit that lacks a part, or has a bad one.
pub fn damaged(problem: impl Into<String>) -> Unusable {
    let help = "reinstall it, or let `ptxbuild toolchain install` fetch a whole one";
    Unusable::advising_install(problem, help)
}

/// The first of a program's own words.
pub fn said(run: &Finished) -> impl Iterator<Item = String> {
    // nvcc.exe announces its source.
    let lines = run.message_lines().into_iter();
    lines.filter(|line| !line.starts_with('#') && line != "probe.cu").take(4)
}

/// nvcc.exe turns what the system's code page lacks into `?`, and then finds no such file.
pub fn beyond_ascii(paths: &[&Path], run: &Finished) -> Option<Unusable> {
    let path = paths.iter().find(|path| !ansi::spelling(path).as_os_str().is_ascii())?;
    let problem = format!("nvcc.exe cannot spell {} in this system's code page", path.display());
    let help = "move it to a folder with an ASCII name; PTXBUILD_HOME moves ptxbuild's own";
    (cfg!(windows) && run.text().contains('?')).then(|| Unusable::new(problem, help))
}

/// Names the cause of a failed probe, where its message is a known one.
pub fn diagnose(run: &Finished) -> Unusable {
    let said =
        run.text().lines().filter(|line| !line.starts_with("#$")).collect::<Vec<_>>().join("\n");
    let has = |words: &str| said.contains(words);
    // C1083 is cl's number for a missing header, in every language.
    let lacks = |header: &str| {
        has(&format!("{header}: No such file"))
            || said.lines().any(|line| line.contains("C1083") && line.contains(header))
    };
    if has("cicc") && (has("not found") || has("No such file") || has("not recognized")) {
        damaged("it has no cicc: the nvvm part of the toolkit is missing")
    } else if lacks("cuda_runtime.h") || lacks("host_config.h") {
        damaged("it has no headers: the cudart or crt part of the toolkit is missing")
    } else if has("exception specification is incompatible") && has("mathcalls") {
        let help = "use a host compiler with an older C library, such as conda-forge's gxx_linux-64, and name it in `host-compiler`";
        Unusable::new("its math header clashes with glibc 2.41 and later", help)
    } else if has("unsupported") && has("version") {
        let help = "name an older one in `host-compiler` (on Windows, `msvc`), or try allow-unsupported-compiler = true in toolchains.toml";
        Unusable::new("it does not support the host compiler", help)
    } else {
        damaged(format!("it cannot compile a probe kernel: nvcc {}", run.exit))
    }
}
