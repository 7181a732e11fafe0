//! A `redistrib_X.Y.Z.json`, and which of its components PTX needs.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::cuda::{Compiler, Library, NvccVersion};
use crate::system::Size;
use crate::util::hash::Hash;
use crate::util::text::Invalid;

const CHECK_THE_MIRROR: &str = "a mirror must serve NVIDIA's manifests as they are";

/// A component under each name that it has had, and the first major version that has it.
const NEEDED: [(&[&str], u16); 6] = [
    (&["cuda_cudart"], 0),
    // cuda_fp16.h and cooperative groups include it. CUDA 13.3 renamed it.
    (&["cuda_cccl", "cccl"], 0),
    // These two were parts of cuda_nvcc before.
    (&["cuda_crt"], 13),
    (&["libnvvm"], 13),
    (&["cuda_nvcc"], 0),
    (&["cuda_nvrtc"], 0),
];

/// Components are read only when needed: the others come in shapes of their own.
#[derive(Debug)]
pub struct Manifest(Map<String, Value>);

#[derive(Debug)]
pub struct Archive {
    pub component: String,
    /// Below the mirror.
    pub path: String,
    pub format: ArchiveFormat,
    pub sha256: Hash,
    pub size: Size,
    /// The rest of a library is host code, hundreds of megabytes that PTX does not need.
    pub headers_only: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArchiveFormat {
    TarXz,
    Zip,
}

#[derive(Deserialize)]
struct Listing {
    relative_path: String,
    sha256: Hash,
    /// NVIDIA writes it as a string.
    size: Value,
}

/// This machine, as the manifests name it.
pub fn platform() -> Result<&'static str, Invalid> {
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => Ok("linux-x86_64"),
        ("linux", "aarch64") => Ok("linux-sbsa"),
        ("windows", "x86_64") => Ok("windows-x86_64"),
        ("windows", "aarch64") => Ok("windows-arm64"),
        (system, processor) => Err(Invalid::new(
            format!("NVIDIA has no toolkit for {system} on {processor}"),
            "rebuild on Linux or Windows; `ptxbuild check` works anywhere",
        )),
    }
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, Invalid> {
        serde_json::from_slice(bytes).map(Self).map_err(|cause| {
            let help = "a login page may stand in its place: open the address in a browser";
            Invalid::new(format!("it is not a manifest: {cause}"), help)
        })
    }

    /// Manifests before CUDA 11.4.2 list no compiler.
    pub fn build_of(&self, compiler: Compiler) -> Option<NvccVersion> {
        self.0.get(&format!("cuda_{}", compiler.name()))?["version"].as_str()?.parse().ok()
    }

    /// A problem completes "the manifest ...".
    pub fn archives(
        &self,
        platform: &str,
        compiler: Compiler,
        libraries: &[Library],
    ) -> Result<Vec<Archive>, Invalid> {
        let major = self.build_of(compiler).map_or(0, |build| build.release.major);
        let of_the_other = if compiler == Compiler::Nvcc { "cuda_nvrtc" } else { "libnvvm" };
        let mut archives = Vec::new();
        for (names, since) in NEEDED {
            if major >= since && names != [of_the_other] {
                archives.push(self.archive(names, platform)?);
            }
        }
        for &library in libraries {
            let archive = self.archive(&[&format!("lib{library}")], platform)?;
            archives.push(Archive { headers_only: true, ..archive });
        }
        Ok(archives)
    }

    fn archive(&self, names: &[&str], platform: &str) -> Result<Archive, Invalid> {
        let listed = names.iter().find_map(|name| Some((*name, self.0.get(*name)?.get(platform)?)));
        let (component, listing) = listed.ok_or_else(|| {
            let help = "this release is not for this system, or needs a later ptxbuild";
            Invalid::new(format!("lists no {} for {platform}", names.join(" or ")), help)
        })?;
        let wrong = |what: String| {
            Invalid::new(format!("is wrong about {component}: {what}"), CHECK_THE_MIRROR)
        };
        let Listing { relative_path: path, sha256, size } =
            Listing::deserialize(listing).map_err(|cause| wrong(cause.to_string()))?;
        let bytes = size.as_u64().or_else(|| size.as_str()?.parse().ok());
        let size = bytes.map(Size).ok_or_else(|| wrong(format!("{size} is not a size")))?;
        let format = match is_plain(&path) {
            true if path.ends_with(".tar.xz") => ArchiveFormat::TarXz,
            true if path.ends_with(".zip") => ArchiveFormat::Zip,
            _ => return Err(wrong(format!("`{path}` is no .tar.xz or .zip below the mirror"))),
        };
        Ok(Archive { component: component.into(), path, format, sha256, size, headers_only: false })
    }
}

/// Whether `path` stays below the mirror, and means the same in an address.
fn is_plain(path: &str) -> bool {
    path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+".contains(&byte))
        && path.split('/').all(|part| !matches!(part, "" | ".."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A manifest in the shape of NVIDIA's, for Linux and Windows.
    fn manifest(nvcc: &str, components: &str) -> Manifest {
        let mut all = json!({ "release_date": "2025-01-01", "libother": { "linux-x86_64": { "cuda12": {} } } });
        for name in components.split(' ') {
            all[name] = json!({ "version": nvcc });
            for (platform, ending) in [("linux-x86_64", "tar.xz"), ("windows-x86_64", "zip")] {
                let path = format!("{name}/{platform}/{name}-{platform}-{nvcc}-archive.{ending}");
                all[name][platform] =
                    json!({ "relative_path": path, "sha256": "0".repeat(64), "size": "7" });
            }
        }
        Manifest::parse(all.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn each_generation_gives_its_own_components_and_no_others() {
        for (nvcc, needed) in [
            ("11.4.152", "cuda_cudart cuda_cccl cuda_nvcc"),
            ("12.8.93", "cuda_cudart cuda_cccl cuda_nvcc"),
            ("13.0.88", "cuda_cudart cuda_cccl cuda_crt libnvvm cuda_nvcc"),
            ("13.5.37", "cuda_cudart cccl cuda_crt libnvvm cuda_nvcc"),
        ] {
            let manifest = manifest(nvcc, &format!("libcublas {needed} libnvvm_samples"));
            let archives = manifest.archives("windows-x86_64", Compiler::Nvcc, &[]).unwrap();
            let names = archives.iter().map(|archive| &archive.component);
            assert_eq!(crate::util::text::join(names, " "), needed);
            assert!(archives.iter().all(|archive| archive.format == ArchiveFormat::Zip));
        }
    }

    #[test]
    fn nvrtc_takes_the_place_of_nvvm() {
        let manifest =
            manifest("13.0.88", "cuda_cudart cuda_cccl cuda_crt libnvvm cuda_nvcc cuda_nvrtc");
        let archives = manifest.archives("linux-x86_64", Compiler::Nvrtc, &[]).unwrap();
        let names = crate::util::text::join(archives.iter().map(|it| &it.component), " ");
        assert_eq!(names, "cuda_cudart cuda_cccl cuda_crt cuda_nvcc cuda_nvrtc");
    }

    #[test]
    fn a_missing_component_or_system_is_named() {
        let manifest = manifest("13.0.88", "cuda_cudart cuda_cccl cuda_crt cuda_nvcc");
        let problem =
            |platform| manifest.archives(platform, Compiler::Nvcc, &[]).unwrap_err().problem;
        assert_eq!(problem("linux-x86_64"), "lists no libnvvm for linux-x86_64");
        assert_eq!(problem("linux-sbsa"), "lists no cuda_cudart for linux-sbsa");
    }

    #[test]
    fn an_archive_cannot_lie_outside_the_mirror() {
        let paths = ["a/b-1.2.zip", "../b.zip", "/b.zip", "http://x/b.zip", "a/%2e%2e/b.zip"];
        assert_eq!(paths.map(is_plain), [true, false, false, false, false]);
    }
}
