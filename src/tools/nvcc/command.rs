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

use crate::diagnostic::{IoContext, Result};
use crate::graph::Output;
use crate::system::process::Command;
use crate::toolchain::Toolkit;
use crate::toolchain::host_compiler::PreparedCompiler;
use crate::tools::flags::{self, Purpose};
use crate::tools::inputs::origins::Origins;
use crate::tools::product::OUTPUT_FILE;

const ANCHOR: &str = include_str!("anchor.h");
const ANCHOR_FILE: &str = "ptxbuild_anchor.h";
/// The C that cicc lowers the source to, in the scratch folder of a compile for debug information.
pub const LOWERED_FILE: &str = "lowered.gpu";

/// It leaves the PTX and the preprocessed source in the scratch folder.
pub fn command(
    output: &Output,
    purpose: Purpose<'_>,
    toolkit: &Toolkit,
    host: &PreparedCompiler,
    origins: &Origins,
    has_launcher: bool,
) -> Result<Command> {
    let scratch = origins.scratch;
    let anchor = [ANCHOR, purpose.prelude(output)].concat();
    fs::write(scratch.join(ANCHOR_FILE), anchor).cannot("write to", scratch)?;

    let folders = origins.include_folders();
    let folders: Vec<&str> = folders.iter().map(String::as_str).collect();
    let sdks = origins.sdk_folders();
    let (source, is_cuda): (OsString, _) = match (purpose, output.source.as_str()) {
        (Purpose::DebugInformation(Some(preprocessed)), _) => (preprocessed.into(), true),
        (Purpose::Questions(questions), _) => {
            let path = scratch.join("questions.cu");
            let source = output.source.under(&origins.working_folder);
            let text = format!("#include \"{}\"\n{questions}", source.display());
            fs::write(&path, text).cannot("write", &path)?;
            (path.into(), true)
        }
        (_, path) if path.starts_with('-') => (format!("./{path}").into(), path.ends_with(".cu")),
        (_, path) => (path.into(), path.ends_with(".cu")),
    };
    // A launcher may make the source's path absolute, and nvcc.exe does.
    let root = (has_launcher || cfg!(windows)).then_some(origins.root);
    let own = toolkit.facts.include_folders.iter().map(AsRef::as_ref);
    let trimmed = sdks.iter().map(AsRef::as_ref).chain(root).chain(own);
    Ok(host
        .nvcc_command(&toolkit.path, scratch)
        .cwd(&origins.working_folder)
        .arg(if purpose == Purpose::OptixIr { "--optix-ir" } else { "-ptx" })
        .arg(format!("-arch={}", output.arch.compute_name()))
        .args([&format!("-std={}", output.std), "-Wno-deprecated-gpu-targets"])
        .args(["-Xcudafe", &flags::fixed_path(output)])
        .args(["-Xcicc", "--signed_chars"])
        .args((!cfg!(windows)).then_some("-Xcompiler=-fsigned-char"))
        .args(["-include".as_ref(), scratch.join(ANCHOR_FILE).as_os_str()])
        .args(trimmed.flat_map(|folder| host.trim_file_macro_arguments(folder)))
        .args(host.include_arguments(&folders))
        .args(flags::relative_system_headers(output, host))
        .args(purpose.flags(output).flat_map(|flag| flag.arguments()))
        .args(if purpose.is_for_types() { debug_arguments(scratch) } else { Vec::new() })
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
