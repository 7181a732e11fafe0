//! nvcc's command line, such that the same inputs give the same bytes in any folder, at any time.
//!
//! | what would vary                           | remedy                                          |
//! |-------------------------------------------|-------------------------------------------------|
//! | a checksum of the source's path, in names | `--orig_src_path_name`                          |
//! | nvcc's process id, in names               | `anchor.h`                                      |
//! | `__FILE__`, `assert`                      | relative paths; the toolkit's folder is trimmed |
//! | `__DATE__`, `__TIME__`, `__TIMESTAMP__`   | `SOURCE_DATE_EPOCH`, `anchor.h`                 |
//! | `.file` lines of `-lineinfo`              | rewritten by `origins`                          |
//! | the C++ standard, which follows the host  | `-std` is always passed                         |
//! | the sign of `char`, which follows the host  | it is always signed                           |
//! | `NVCC_APPEND_FLAGS`, `CPATH` and the like | an allow-listed environment                     |

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::origins::Origins;
use crate::diagnostic::{IoContext, Result};
use crate::graph::Output;
use crate::system::process::Command;
use crate::toolchain::Toolkit;
use crate::tools::flags;
use crate::tools::product::OUTPUT_FILE;

const ANCHOR: &str = include_str!("anchor.h");
const ANCHOR_FILE: &str = "ptxbuild_anchor.h";
/// The C that cicc lowers the source to, in the scratch folder of a compile for debug information.
pub const LOWERED_FILE: &str = "lowered.gpu";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose<'a> {
    Ptx,
    /// With a path, it starts from that preprocessed source.
    DebugInformation(Option<&'a Path>),
}

/// It leaves the PTX and the preprocessed source in the scratch folder.
pub fn new(
    output: &Output,
    purpose: Purpose<'_>,
    toolkit: &Toolkit,
    origins: &Origins,
    has_launcher: bool,
) -> Result<Command> {
    let (scratch, mut anchor, mut own_flags) =
        (origins.scratch, ANCHOR.to_owned(), output.flags.clone());
    if purpose != Purpose::Ptx {
        // Code that asks for this macro must not take another turn than it did for the PTX.
        if !own_flags.iter().any(|flag| matches!(flag.parts().0, "G" | "device-debug")) {
            anchor += "#undef __CUDACC_DEBUG__\n";
        }
        own_flags.retain(|flag| !flag.is_about_debugging());
    }
    fs::write(scratch.join(ANCHOR_FILE), anchor).cannot("write to", scratch)?;

    // This option's value cannot be quoted. It only feeds a checksum, so any fixed spelling does.
    let is_unsafe = |c: char| !c.is_ascii_alphanumeric() && !"/._-".contains(c);
    let label = output.source.as_str().replace(is_unsafe, "_");
    let folders = origins.include_folders();
    let folders: Vec<&str> = folders.iter().map(String::as_str).collect();
    let sdks = origins.sdk_folders();
    let (source, is_cuda): (OsString, _) = match (purpose, output.source.as_str()) {
        (Purpose::DebugInformation(Some(preprocessed)), _) => (preprocessed.into(), true),
        (_, path) if path.starts_with('-') => (format!("./{path}").into(), path.ends_with(".cu")),
        (_, path) => (path.into(), path.ends_with(".cu")),
    };
    Ok(toolkit
        .nvcc_command(scratch)
        .cwd(&origins.working_folder)
        .args(["-ptx", &format!("-arch={}", output.arch.compute_name())])
        .args([&format!("-std={}", output.std), "-Wno-deprecated-gpu-targets"])
        .args(["-Xcudafe", &format!("--orig_src_path_name={label}")])
        .args(["-Xcicc", "--signed_chars"])
        .args((!cfg!(windows)).then_some("-Xcompiler=-fsigned-char"))
        .args(["-include".as_ref(), scratch.join(ANCHOR_FILE).as_os_str()])
        .args(sdks.iter().flat_map(|sdk| toolkit.host_compiler.trim_file_macro_arguments(sdk)))
        .args(toolkit.file_macro_arguments(origins.root, has_launcher))
        .args(toolkit.host_compiler.include_arguments(&folders))
        .args(flags::relative_system_headers(output, toolkit))
        .args(own_flags.iter().flat_map(|flag| flag.arguments()))
        .args(if purpose == Purpose::Ptx { Vec::new() } else { debug_arguments(scratch) })
        // The kept source names every header for free, where -MD would preprocess again.
        .args(["--keep".as_ref(), "--keep-dir".as_ref(), scratch.as_os_str()])
        .args(if is_cuda { &[][..] } else { &["-x", "cu"] })
        .args([source, "-o".into(), scratch.join(OUTPUT_FILE).into()]))
}

/// cicc writes its lowered C only if it is told where to put two more files.
fn debug_arguments(scratch: &Path) -> Vec<String> {
    let files = [
        ("--gen_device_file_name", LOWERED_FILE),
        ("--gen_c_file_name", "host.c"),
        ("--stub_file_name", "stub.c"),
    ];
    // nvcc takes a backslash for an escape, and passes quotes on to the shell.
    let folder = scratch.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
    let options = files.map(|(option, name)| [option.to_owned(), format!("\"{folder}/{name}\"")]);
    let for_cicc = options.into_iter().flatten().flat_map(|word| ["-Xcicc".to_owned(), word]);
    for_cicc.chain(["-G".to_owned()]).collect()
}
