//! What the user's flags mean for a compile.

use std::path::Path;

use crate::config::flags::Flag;
use crate::diagnostic::{Code, Finding};
use crate::graph::Output;
use crate::toolchain::host_compiler::{Family, PreparedCompiler};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose<'a> {
    Ptx,
    OptixIr,
    /// With a path, nvcc starts from that preprocessed source.
    DebugInformation(Option<&'a Path>),
    /// The same, with these lines after the source.
    Questions(&'a str),
}

impl Purpose<'_> {
    pub fn flags(self, output: &Output) -> impl Iterator<Item = &Flag> {
        output.flags.iter().filter(move |flag| !self.is_for_types() || !flag.is_about_debugging())
    }

    pub fn is_for_types(self) -> bool {
        !matches!(self, Self::Ptx | Self::OptixIr)
    }

    /// Code that asks whether it is compiled with `-G` must not take another turn than it did for the PTX.
    pub fn prelude(self, output: &Output) -> &'static str {
        let is_as_it_was = !self.is_for_types() || output.flags.iter().any(Flag::is_device_debug);
        if is_as_it_was { "" } else { "#undef __CUDACC_DEBUG__\n" }
    }
}

impl Flag {
    /// `NAME=value`, for a `-D`.
    pub fn definition(&self) -> Option<&str> {
        self.value_of(&["D", "define-macro"])
    }

    pub fn is_for_ptxas(&self) -> bool {
        matches!(self.parts().0, "Xptxas" | "ptxas-options")
    }

    /// `--threads`, in any spelling. It only lets nvcc work on several architectures at once.
    pub fn sets_threads(&self) -> bool {
        let name = self.parts().0.trim_end_matches(|c: char| c.is_ascii_digit());
        matches!(name, "t" | "threads")
    }

    pub fn is_device_debug(&self) -> bool {
        matches!(self.parts().0, "G" | "device-debug")
    }

    /// Whether it would clash with the `-G` of the compile for types.
    pub fn is_about_debugging(&self) -> bool {
        matches!(
            self.parts().0,
            "G" | "device-debug"
                | "lineinfo"
                | "generate-line-info"
                | "dopt"
                | "split-compile"
                | "split-compile-extended"
        )
    }

    /// Whether nvcc's output then varies from run to run, or from folder to folder.
    pub fn defeats_reproducibility(&self) -> bool {
        match self.parts() {
            ("G" | "device-debug", _) => true,
            ("split-compile" | "split-compile-extended", threads) => threads != Some("1"),
            _ => false,
        }
    }
}

pub fn varying_bytes(output: &Output) -> Option<Finding> {
    let flag = output.flags.iter().find(|flag| flag.defeats_reproducibility())?;
    let problem =
        format!("is built with {}, so its bytes may differ from run to run", flag.arguments()[0]);
    let help = "drop the flag from what you commit; -lineinfo is reproducible";
    Some(Finding::about(Code::NotReproducible, &output.path, problem).help(help).warning())
}

/// The front end's option that keeps the project's folder out of the checksum in private names.
pub fn fixed_path(output: &Output) -> String {
    // Its value cannot be quoted. It only feeds that checksum, so any fixed spelling does.
    let is_unsafe = |c: char| !c.is_ascii_alphanumeric() && !"/._-".contains(c);
    format!("--orig_src_path_name={}", output.source.as_str().replace(is_unsafe, "_"))
}

/// gcc would make the path of an `-isystem` header absolute wherever that is shorter, and so put the
/// project's folder into `__FILE__`.
pub fn relative_system_headers(output: &Output, host: &PreparedCompiler) -> Option<&'static str> {
    let mut folders = output.flags.iter().filter_map(Flag::system_folder);
    let applies = host.compiler.family == Family::Gcc
        && folders.any(|folder| Path::new(folder).is_relative());
    applies.then_some("-Xcompiler=-fno-canonical-system-headers")
}
