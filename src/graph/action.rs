//! One run of one tool, with the actions whose results it takes.

use std::fmt;
use std::hash::{self, Hasher};
use std::mem::{self, Discriminant};

use super::artifact::Artifact;
use super::binary::Binary;
use super::output::Output;
use crate::config::{FileKind, RelPath, Roots};
use crate::cuda::{Arch, Compiler, compat};
use crate::util::hash::Hash;

#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    Compile(&'a Output),
    /// A second compile, whose debug information holds the types.
    DebugCompile(&'a Output),
    Types(&'a Output),
    /// Whether a driver would load the PTX.
    Verdict(&'a Output),
    /// What each entry takes of a GPU.
    Resources(&'a Output, Arch),
    /// Machine code, as a cubin.
    Image(&'a Output, Arch),
    /// A fat binary.
    Pack(&'a Binary),
    /// One cubin from those of several kernels.
    Link(&'a Binary, Arch),
    /// What each entry of that takes.
    LinkedResources(&'a Binary, Arch),
    /// A compile of its own.
    OptixIr(&'a Binary),
}

impl<'a> Action<'a> {
    /// The action that counts the resources of `output` on `gpu`.
    pub fn resources(output: &'a Output, gpu: Arch) -> Self {
        Self::Resources(output, compat::machine_target(output.arch, gpu))
    }

    pub fn images(binary: &'a Binary) -> impl Iterator<Item = Self> {
        binary.images.iter().map(|(arch, output)| Self::Image(output, *arch))
    }

    /// The cubins that the binary holds.
    pub fn cubins(binary: &'a Binary) -> Vec<Self> {
        match binary.is_linked {
            true => binary.image_archs().into_iter().map(|arch| Self::Link(binary, arch)).collect(),
            false => Self::images(binary).collect(),
        }
    }

    /// Those whose results the binary's record holds.
    pub fn counts(binary: &'a Binary) -> impl Iterator<Item = Self> {
        let archs = binary.image_archs().into_iter().filter(|_| binary.counts_resources());
        archs.map(|arch| Self::LinkedResources(binary, arch))
    }

    pub fn inputs(self) -> Vec<Self> {
        match self {
            Self::Compile(_) | Self::DebugCompile(_) => Vec::new(),
            Self::Types(output) => vec![Self::Compile(output), Self::DebugCompile(output)],
            Self::Verdict(output) | Self::Resources(output, _) | Self::Image(output, _) => {
                vec![Self::Compile(output)]
            }
            Self::Pack(binary) => {
                Self::cubins(binary).into_iter().chain(binary.inputs().map(Self::Compile)).collect()
            }
            Self::Link(binary, arch) | Self::LinkedResources(binary, arch) => {
                let both = |output| [Self::Image(output, arch), Self::Compile(output)];
                binary.outputs_for(arch).flat_map(both).collect()
            }
            Self::OptixIr(binary) => vec![Self::Compile(binary.first())],
        }
    }

    /// The output whose toolchain and flags it runs with.
    pub fn output(self) -> &'a Output {
        match self {
            Self::Compile(output)
            | Self::DebugCompile(output)
            | Self::Types(output)
            | Self::Verdict(output)
            | Self::Resources(output, _)
            | Self::Image(output, _) => output,
            Self::Pack(binary)
            | Self::Link(binary, _)
            | Self::LinkedResources(binary, _)
            | Self::OptixIr(binary) => binary.first(),
        }
    }

    /// The architecture that its toolkit must know.
    pub fn arch(self) -> Arch {
        match self {
            Self::Resources(_, arch)
            | Self::Image(_, arch)
            | Self::Link(_, arch)
            | Self::LinkedResources(_, arch) => arch,
            _ => self.output().arch,
        }
    }

    /// Whether its success makes the [verdict](Self::Verdict) needless. ptxas holds the instructions
    /// to the PTX's own target, but under a suffix it allows more shared memory.
    pub fn proves_loading(self) -> bool {
        matches!(self, Self::Resources(output, arch) | Self::Image(output, arch)
            if arch == output.arch || arch == Arch::plain(arch.number))
    }

    /// What decides its result, besides the toolkit and the files that a compile reads. The lock's
    /// seals, the reasons for staleness and the cache's keys all come from the same facts.
    ///
    /// `ptx_of` gives the hash of an output's PTX. Without one that is needed, there is no description.
    pub fn description(self, ptx_of: impl Fn(&'a Output) -> Option<Hash>) -> Option<Vec<String>> {
        let recipe = || self.output().recipe().facts().map(|(_, value)| value);
        let mut facts = vec![self.step().unwrap_or_default()];
        match self {
            Self::Compile(_) | Self::DebugCompile(_) => facts.extend(recipe()),
            Self::Types(output) => {
                facts.extend(recipe().into_iter().chain([ptx_of(output)?.to_string()]));
            }
            Self::Verdict(output) | Self::Resources(output, _) | Self::Image(output, _) => {
                facts.push(output.for_ptxas(ptx_of(output)?));
            }
            Self::Pack(binary) => facts.push(binary.seal(ptx_of)?.to_string()),
            Self::Link(binary, arch) | Self::LinkedResources(binary, arch) => {
                for output in binary.outputs_for(arch) {
                    facts.push(output.for_ptxas(ptx_of(output)?));
                }
            }
            // The folder decides it too.
            Self::OptixIr(_) => return None,
        }
        Some(facts)
    }

    /// A guess at how long it takes, in the bytes of PTX that nvcc makes in that time.
    pub fn cost(self, roots: &Roots) -> u64 {
        // What each compile spends on CUDA's own headers.
        let headers = match self.output().toolchain.compiler {
            Compiler::Nvcc => 200_000,
            Compiler::Nvrtc => 10_000,
        };
        let size = guess_ptx_size(roots, &self.output().source, &self.output().path);
        match self {
            Self::Compile(_) | Self::OptixIr(_) => headers + size,
            Self::DebugCompile(_) => headers / 2 + size / 3,
            Self::Verdict(_) => size / 3,
            Self::Resources(..) | Self::Image(..) => size / 2,
            Self::Types(_) | Self::Pack(_) | Self::Link(..) | Self::LinkedResources(..) => 0,
        }
    }

    /// Equal for two results that count as the same.
    pub fn hash_of(self, result: &[u8]) -> Hash {
        match self {
            Self::Compile(_) => FileKind::Ptx.hash(result),
            // It is large, and nothing is known by its hash.
            Self::DebugCompile(_) => Hash::UNKNOWN,
            _ => Hash::of_bytes(result),
        }
    }

    /// The binary for which alone it runs.
    pub fn binary(self) -> Option<&'a Binary> {
        match self {
            Self::Pack(binary)
            | Self::Link(binary, _)
            | Self::LinkedResources(binary, _)
            | Self::OptixIr(binary) => Some(binary),
            _ => None,
        }
    }

    /// What tells it from the other actions of its output. The compile needs nothing.
    fn step(self) -> Option<String> {
        Some(match self {
            Self::Compile(_) => return None,
            Self::DebugCompile(_) => "with -G".to_owned(),
            Self::Types(_) => "types".to_owned(),
            Self::Verdict(_) => "ptxas".to_owned(),
            Self::Resources(_, arch) => format!("resources on {arch}"),
            Self::Image(_, arch) => arch.to_string(),
            Self::Pack(_) => "fat binary".to_owned(),
            Self::Link(_, arch) => format!("link for {arch}"),
            Self::LinkedResources(_, arch) => format!("linked resources on {arch}"),
            Self::OptixIr(_) => "OptiX-IR".to_owned(),
        })
    }

    fn identity(self) -> (Discriminant<Self>, &'a RelPath, Arch) {
        let path = self.binary().map_or(&self.output().path, |binary| &binary.path);
        (mem::discriminant(&self), path, self.arch())
    }
}

/// The size of the last PTX tells more than that of the source does.
pub fn guess_ptx_size(roots: &Roots, source: &RelPath, ptx: &RelPath) -> u64 {
    const PTX_BYTES_PER_SOURCE_BYTE: u64 = 4;
    let size = |path| roots.place(path).metadata().map(|file| file.len());
    size(ptx).unwrap_or_else(|_| size(source).unwrap_or(0) * PTX_BYTES_PER_SOURCE_BYTE)
}

impl Artifact {
    /// The action whose result it holds. Bindings need no tool, so `check::HostView` makes them.
    pub fn action(&self) -> Option<Action<'_>> {
        match self {
            Self::Ptx(output) => Some(Action::Compile(output)),
            Self::Binary(binary) => match binary.kind {
                FileKind::Cubin => Action::cubins(binary).pop(),
                FileKind::OptixIr => Some(Action::OptixIr(binary)),
                _ => Some(Action::Pack(binary)),
            },
            Self::Frozen(_) | Self::Bindings(_) => None,
        }
    }
}

impl PartialEq for Action<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Action<'_> {}

impl hash::Hash for Action<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

/// `reduce`, or `reduce (sm_90)`
impl fmt::Display for Action<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.binary().map_or(&self.output().name, |binary| &binary.name))?;
        self.step().map_or(Ok(()), |step| write!(f, " ({step})"))
    }
}
