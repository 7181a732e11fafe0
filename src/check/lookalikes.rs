//! Names under which a project's file would replace a header that it never names itself.
//!
//! Include folders are searched before the system's. Which headers the system's own ask for depends
//! on the host, so the lock cannot list them and stay the same on every machine. It records the few
//! matches of these fixed lists instead. They are part of the lock's format: a new name here would
//! make existing outputs stale.

use std::path::Path;

use crate::config::{InputPath, Roots};
use crate::diagnostic::Result;
use crate::util::walk::{self, Repeats};

/// Whose headers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Library {
    System,
    /// Only for a record that lacks the very names that the toolkit asked for.
    Cuda,
}

const SYSTEM_FILES: &str = "\
    alloca.h assert.h ctype.h endian.h errno.h features.h fenv.h float.h inttypes.h limits.h locale.h \
    math.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h strings.h time.h wchar.h \
    algorithm array atomic cassert cctype cerrno cfloat climits cmath cstddef cstdint cstdio cstdlib cstring \
    ctime functional initializer_list iterator limits memory new tuple type_traits typeinfo utility \
    concepts features-time64.h stdc-predef.h syslimits.h corecrt.h crtdefs.h sal.h vcruntime.h \
    asm/errno.h gnu/stubs.h gnu/stubs-64.h linux/errno.h linux/limits.h \
    sys/cdefs.h sys/select.h sys/single_threaded.h sys/types.h \
    debug/assertions.h debug/debug.h ext/numeric_traits.h ext/type_traits.h";

const CUDA_FILES: &str = "\
    builtin_types.h channel_descriptor.h cuda.h cuda_bf16.h cuda_device_runtime_api.h cuda_fp16.h cuda_fp8.h \
    cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_types.h driver_types.h \
    library_types.h surface_types.h texture_types.h vector_functions.h vector_types.h";

impl Library {
    /// Its files, and the folders that are its own as a whole.
    fn names(self) -> (&'static str, [&'static str; 3]) {
        match self {
            Self::System => (SYSTEM_FILES, ["bits", "pstl", "tr1"]),
            Self::Cuda => (CUDA_FILES, ["crt", "cuda/std", "nv"]),
        }
    }

    fn lists(self, name: &str) -> bool {
        self.names().0.split(' ').any(|listed| listed == name)
    }

    pub fn lookalikes_in(self, roots: &Roots, folder: &InputPath) -> Result<Vec<InputPath>> {
        let (files, folders) = self.names();

        let is_header = |name: &str| match name.rsplit_once('.') {
            Some((_, extension)) => matches!(extension, "h" | "tcc"),
            None => self == Self::Cuda && !name.contains(char::is_uppercase),
        };
        let leads_to_one = |below: &Path| {
            files.split(' ').chain(folders).any(|name| Path::new(name).starts_with(below))
        };

        let mut found = Vec::new();
        for path in walk::files(&roots.locate(folder), Repeats::Keep, leads_to_one)? {
            let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let (parent, file) = name.rsplit_once('/').unwrap_or_default();
            if self.lists(&name) || (folders.contains(&parent) && is_header(file)) {
                found.push(folder.join(&name));
            }
        }
        Ok(found)
    }
}
