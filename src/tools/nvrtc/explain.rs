//! The fix for a source that nvcc would compile, and NVRTC does not.

use crate::diagnostic::Finding;
use crate::toolchain::Toolkit;
use crate::toolchain::nvrtc::{self, Part, log};
use crate::util::text;

const OR_NVCC: &str = "give this kernel a `toolchain` whose `compiler` is nvcc, in an [[override]]";
/// Those of C++ have no ending.
const C_HEADERS: &str = "complex.h ctype.h errno.h fenv.h inttypes.h iso646.h locale.h setjmp.h signal.h stdalign.h \
                         stdarg.h stdatomic.h stdbool.h tgmath.h time.h uchar.h wchar.h wctype.h";

pub fn explain(failure: Finding, toolkit: &Toolkit, messages: &str) -> Finding {
    let folders = &toolkit.facts.include_folders;
    let Some(header) = log::missing_header(messages) else {
        if messages.contains("(1): error: unrecognized token") {
            return failure.help("NVRTC takes no byte order mark in a header outside the project: save it as plain UTF-8");
        }
        let has_host_code = ["JIT mode", "__host__ function", "kernel launch"]
            .iter()
            .any(|it| messages.contains(it));
        return match has_host_code {
            true => failure.help(format!(
                "NVRTC takes no host code: put it under `#ifndef __CUDACC_RTC__`, and instantiate \
                 explicitly each kernel template that it launched; or {OR_NVCC}"
            )),
            false if messages.contains(": error") => failure.help(format!(
                "fix the source or its flags; if nvcc compiles it, put host code under \
                 `#ifndef __CUDACC_RTC__`, or {OR_NVCC}"
            )),
            false => failure,
        };
    };
    if cfg!(windows) && !header.is_ascii() {
        let cause = "on Windows, NVRTC reads the name in an #include in the system's code page";
        return failure.detail(cause).help(format!("give that header an ASCII name; or {OR_NVCC}"));
    }
    if let Some(part) = Part::of_header(header).filter(|part| !part.is_in(folders)) {
        return failure.help(nvrtc::how_to_get(
            &[part],
            &toolkit.path,
            toolkit.facts.build.release,
        ));
    }
    if header.contains(['.', '/']) && !text::is_among(header, C_HEADERS) {
        return failure;
    }
    let own = header
        .strip_suffix(".h")
        .map_or(format!("cuda/std/{header}"), |it| format!("cuda/std/c{it}"));
    let failure =
        failure.detail(format!("<{header}> belongs to the host compiler, and NVRTC has none"));
    match folders.iter().any(|folder| folder.join(&own).is_file()) {
        true => failure.help(format!(
            "include libcu++'s <{own}>, whose names are in `cuda::std`; or {OR_NVCC}"
        )),
        false => failure.help(OR_NVCC),
    }
}
