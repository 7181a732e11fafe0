//! Which headers belong to which library, and which libraries a toolkit has.

use std::path::Path;

use super::{Toolkit, Unusable, layout, nvrtc};
use crate::config::{TOOLCHAINS_FILE, Toolchain};
use crate::cuda::{Library, Pin};
use crate::diagnostic::Finding;
use crate::util::text;

impl Library {
    /// The library that has this header, named as in an `#include`.
    pub fn of_header(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|library| library.headers().contains(&name))
    }

    /// The header that the preprocessor could not find, and its library, if it belongs to one.
    fn of_missing_header(messages: &str) -> Option<(&str, Self)> {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-./\\".contains(c);
        if let Some(header) = nvrtc::log::missing_header(messages) {
            return Some((header, Self::of_header(header)?));
        }
        // gcc, clang and cl all name the header after these words, and the includer before.
        let complaints = messages.lines().filter_map(|line| line.split_once("fatal error"));
        let mut words = complaints.flat_map(|(_, complaint)| complaint.split(|c| !is_in_name(c)));
        words.find_map(|word| Some((word, Self::of_header(word)?)))
    }

    /// The header that stands for the whole library.
    pub(super) fn main_header(self) -> &'static str {
        self.headers()[0]
    }

    /// The main one comes first. Whole names, since a project may have a `cublas_utils.h` of its own.
    fn headers(self) -> &'static [&'static str] {
        match self {
            Self::Cublas => {
                &["cublas_v2.h", "cublas.h", "cublasLt.h", "cublasXt.h", "cublas_api.h"]
            }
            Self::Cufft => &["cufft.h", "cufftXt.h", "cufftw.h", "cudalibxt.h"],
            Self::Curand => &[
                "curand_kernel.h",
                "curand.h",
                "curand_discrete.h",
                "curand_discrete2.h",
                "curand_globals.h",
                "curand_lognormal.h",
                "curand_mrg32k3a.h",
                "curand_mtgp32.h",
                "curand_mtgp32_host.h",
                "curand_mtgp32_kernel.h",
                "curand_mtgp32dc_p_11213.h",
                "curand_normal.h",
                "curand_normal_static.h",
                "curand_philox4x32_x.h",
                "curand_poisson.h",
                "curand_precalc.h",
                "curand_uniform.h",
            ],
            Self::Cusparse => &["cusparse.h", "cusparse_v2.h"],
        }
    }
}

impl Toolkit {
    /// The libraries whose headers its compiler finds. The disk is asked each time, and not the
    /// remembered probe, since a package manager may add one at any moment.
    pub fn libraries(&self) -> Vec<Library> {
        let folders = &self.facts.include_folders;
        let has = |header| folders.iter().any(|folder| folder.join(header).is_file());
        Library::ALL.into_iter().filter(|library| has(library.main_header())).collect()
    }

    /// The libraries among `wanted` that this toolkit lacks.
    pub fn missing_libraries(&self, wanted: &[Library]) -> Vec<Library> {
        let present = self.libraries();
        wanted.iter().copied().filter(|library| !present.contains(library)).collect()
    }
}

/// The libraries in a folder that ptxbuild installed, even if its nvcc is gone.
pub fn installed_in(folder: &Path) -> Vec<Library> {
    // conda on Windows puts everything below `Library`.
    let roots = [folder.to_owned(), folder.join("Library")];
    let has = |header| roots.iter().any(|root| layout::header_below(root, header).is_some());
    Library::ALL.into_iter().filter(|library| has(library.main_header())).collect()
}

/// Why a toolkit of the right version does not match.
pub fn lacking(missing: &[Library], pin: Pin) -> Unusable {
    let missing = text::join(missing, ", ");
    let fetch =
        format!("run `ptxbuild toolchain install {pin}`, which fetches a toolkit that has them");
    let help = format!("{fetch}; or add them to this one, the way it was installed");
    let problem = format!("lacks the headers of {missing}, which `libraries` asks for");
    Unusable::advising_install(problem, help)
}

/// Gives a failed compile the fix, if its `messages` say that it missed a library's header.
pub fn explain_missing_library(failure: Finding, toolchain: &Toolchain, messages: &str) -> Finding {
    let Some((header, library)) = Library::of_missing_header(messages) else { return failure };
    let failure = failure.detail(format!("{header} belongs to the library {library}"));
    if toolchain.libraries.contains(&library) {
        return failure.help(format!(
            "`libraries` names {library} already, and this toolkit has only a part of it: \
             remove the toolkit, and install it again"
        ));
    }
    let all = toolchain.libraries.iter().chain([&library]);
    let all = text::join(all.map(|library| text::toml_string(library.name())), ", ");
    let change = format!("set `libraries = [{all}]` for toolchain `{}`", toolchain.name);
    failure.help(format!("{change} in {TOOLCHAINS_FILE}, then run `ptxbuild toolchain install`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_belongs_to_a_library_only_by_its_whole_name() {
        for library in Library::ALL {
            assert_eq!(Library::of_header(library.main_header()), Some(library));
        }
        for name in ["cublas_utils.h", "mine/curand.h", "cuda_fp16.h"] {
            assert_eq!(Library::of_header(name), None, "{name}");
        }
    }

    #[test]
    fn a_missing_header_is_read_from_each_compilers_message() {
        for message in [
            "a.cu:1:10: fatal error: curand.h: No such file or directory",
            "a.cu:1:10: fatal error: 'curand.h' file not found",
            "a.cu(1): fatal error C1083: Cannot open include file: 'curand.h': No such file",
        ] {
            assert_eq!(Library::of_missing_header(message), Some(("curand.h", Library::Curand)));
        }
        for message in [
            "curand.h:1:10: fatal error: mine.h: No such file or directory",
            "a.cu:1:10: fatal error: mine/curand.h: No such file or directory",
            "curand.h(3): error: expected a declaration",
        ] {
            assert_eq!(Library::of_missing_header(message), None, "{message}");
        }
    }
}
