//! What there is to say of a compile that has run.

use std::path::Path;

use super::portability;
use crate::check::{PtxFile, policy};
use crate::config::Include;
use crate::diagnostic::{Code, Finding};
use crate::graph::Output;
use crate::ptx::{Interface, names};
use crate::system::process::{Exit, Finished};
use crate::toolchain::{Toolkit, explain_missing_library};
use crate::tools::inputs::headers::Reading;
use crate::tools::{flags, nvrtc};

/// The compiler exited with an error.
pub fn rejected(root: &Path, output: &Output, toolkit: &Toolkit, run: &Finished) -> Finding {
    let mut finding = failure(output, run, &run.exit.to_string());
    for include in &output.include {
        if let Include::Relative(folder) = include
            && !folder.under(root).is_dir()
        {
            finding =
                finding.detail(format!("`include` names {folder}, and there is no such folder"));
        }
    }
    if toolkit.host_compiler.is_none() {
        finding = nvrtc::explain(finding, toolkit, &run.text());
    }
    explain_missing_library(finding, &output.toolchain, &run.text())
}

/// What the compiler said, without the source's name, which nvcc.exe announces on every compile.
fn messages(output: &Output, run: &Finished) -> Vec<String> {
    let lines = if run.succeeded() { run.message_lines() } else { run.error_lines() };
    lines.into_iter().filter(|line| line != output.source.file_name()).collect()
}

pub fn stale_already(output: &Output, changed: &str) -> Finding {
    Finding::about(Code::Stale, &output.path, "is stale already")
        .detail(format!("{changed} changed during its compile"))
        .help("run `ptxbuild rebuild` again")
}

pub fn no_markers(output: &Output, run: &Finished) -> Finding {
    let cause = "kept no preprocessed source with line markers, so its headers are unknown";
    failure(output, run, cause)
}

pub fn not_utf8(output: &Output, run: &Finished, header: &Path) -> Finding {
    let cause =
        format!("read {}, whose name is not UTF-8, so it cannot be recorded", header.display());
    failure(output, run, &cause).help("rename that header")
}

/// `cause` completes "nvcc ...".
pub fn failure(output: &Output, run: &Finished, cause: &str) -> Finding {
    let help = match run.exit {
        Exit::TimedOut(_) => "if it really needs that long, raise PTXBUILD_COMPILE_TIMEOUT",
        Exit::Status(status) if status.code().is_some_and(|code| matches!(code, 1..128 | 255)) => {
            "fix the source or its flags; -v shows the command"
        }
        _ => {
            "check that there is memory and disk space to spare (-j 1 needs least), and run `ptxbuild doctor`"
        }
    };
    Finding::about(Code::CompileFailed, &output.path, "could not be compiled")
        .of_compiling(&output.source)
        .detail(format!(
            "{} for {}: {} {cause}",
            output.source, output.arch, output.toolchain.compiler
        ))
        .details(messages(output, run))
        .help(help)
}

/// Holds new PTX to the rules that no `--accept-changes` lifts.
pub fn check_new_ptx(
    output: &Output,
    toolkit: &Toolkit,
    run: &Finished,
    ptx: &[u8],
) -> Result<Interface, Finding> {
    let file = PtxFile::scan(ptx, output.assemble);
    let broken = |cause: String| failure(output, run, &cause);
    let interface = file
        .interface
        .clone()
        .map_err(|fault| broken(format!("reported success, but its output {fault}")))?;
    if let Some(fault) =
        policy::file_findings(&output.path, &file, output.policy.ceiling).into_iter().next()
    {
        return Err(fault
            .detail("this is the new PTX, which was not written")
            .help("look at the source's inline assembly, and run `ptxbuild doctor`"));
    }
    if let Some(build) = file.build.filter(|build| *build != toolkit.facts.build) {
        return Err(broken(format!(
            "gave output from {build}, not {}: the toolkit has changed",
            toolkit.facts.build
        )));
    }
    if interface.target != output.arch {
        let finding = Finding::about(
            Code::TargetMismatch,
            &output.path,
            format!("came out for {}, not {}", interface.target, output.arch),
        );
        return Err(finding
            .help("remove the flag, or the wrapper around nvcc, that changes the architecture"));
    }
    Ok(interface)
}

pub fn warnings(
    output: &Output,
    toolkit: &Toolkit,
    run: &Finished,
    reading: &Reading,
    ptx: &[u8],
    scratch: &Path,
) -> Vec<Finding> {
    let about = |code, predicate: &str| Finding::about(code, &output.path, predicate);
    let mut warnings = portability::warnings(output, toolkit, reading, ptx, scratch);
    if let lines @ [_, ..] = &messages(output, run)[..] {
        warnings.push(
            about(Code::CompilerWarning, &format!("drew a message from {}", toolkit.compiler()))
                .of_compiling(&output.source)
                .details(lines)
                .help("fix it, or silence it with -diag-suppress"),
        );
    }
    if !reading.unknown.is_empty() {
        let finding = about(
            Code::Skipped,
            "tests for a header whose name macros put together, so `check` cannot tell when it appears",
        );
        warnings.push(
            finding
                .details(&reading.unknown)
                .help("write the name out, or run `ptxbuild verify` in CI"),
        );
    }
    let foreign = reading.foreign.iter().map(|header| header.display().to_string());
    warnings.extend(
        policy::foreign_headers(output, &reading.inputs).map(|finding| finding.details(foreign)),
    );
    warnings.extend(flags::varying_bytes(output));
    if !toolkit.facts.hides_source_path && names::mentions_path(ptx) {
        let finding = about(
            Code::NotReproducible,
            "has names that depend on the project's folder, which this nvcc cannot hide",
        );
        warnings.push(finding.help("ask for another CUDA release in toolchains.toml"));
    }
    warnings.into_iter().map(Finding::warning).collect()
}
