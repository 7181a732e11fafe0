//! A step that follows a compile. Each is a job of its own, in the scheduler and in the cache.

use serde::de::DeserializeOwned;

use crate::compile::machine::Part;
use crate::compile::{Compiler, Outcome, Provenance};
use crate::config::RelPath;
use crate::cuda::{Arch, NvccVersion};
use crate::diagnostic::Result;
use crate::graph::Output;
use crate::lock::Record;
use crate::pipeline::spool::Spooled;
use crate::toolchain::Toolkit;
use crate::util::hash::Hash;

pub struct Task<'a> {
    pub output: &'a Output,
    /// The file that it is for.
    pub path: &'a RelPath,
    pub step: Step,
    /// A hash over the files that go in.
    pub inputs: Hash,
    /// That of the PTX, as a guess at the time.
    pub size: u64,
    /// The build that the lock names for `path`.
    pub build: Option<NvccVersion>,
}

pub enum Step {
    /// Whether ptxas accepts this PTX, which has so many entries.
    Gate(Spooled, usize),
    Types(Box<Record>),
    Usage(Arch, Spooled),
    Image(Arch, Spooled),
    Pack {
        images: Vec<(Arch, Spooled)>,
        ptx: Vec<(Arch, Spooled)>,
    },
}

pub struct Finished {
    pub content: Spooled,
    pub messages: Vec<String>,
    pub provenance: Provenance,
    pub build: NvccVersion,
}

/// The error is the lines that say why the task failed.
pub type Done = Result<Finished, Vec<String>>;

/// Whether ptxas, by making code for `arch`, shows that a driver would load `output`. It holds the
/// instructions to the PTX's own target, but under a suffix it allows more shared memory.
pub fn proves_loading(output: &Output, arch: Arch) -> bool {
    arch == output.arch || arch == Arch::plain(arch.number)
}

impl Task<'_> {
    fn label(&self) -> String {
        match &self.step {
            Step::Gate(..) => "ptxas".to_owned(),
            Step::Types(_) => "types".to_owned(),
            Step::Usage(arch, _) => format!("resources on {arch}"),
            Step::Image(arch, _) => arch.to_string(),
            Step::Pack { .. } => "fat binary".to_owned(),
        }
    }

    pub fn name(&self) -> String {
        format!("{} ({})", self.output.name, self.label())
    }

    /// `None` if nothing would notice a change of what it reads.
    pub fn cache_key(&self) -> Option<Hash> {
        let is_known =
            !matches!(&self.step, Step::Types(record) if record.inputs.has_foreign_headers);
        is_known.then(|| {
            Hash::of_parts(
                [&*self.label(), &self.inputs.to_string()]
                    .into_iter()
                    .chain(self.output.machine_arguments()),
            )
        })
    }

    pub fn run(&self, compiler: &Compiler, toolkit: &Toolkit) -> Result<Outcome> {
        let (output, assembler) = (self.output, &compiler.assembler);
        match &self.step {
            Step::Gate(ptx, entries) => assembler.check(output, toolkit, &ptx.bytes()?, *entries),
            Step::Types(record) => compiler.types(output, toolkit, record),
            Step::Usage(arch, ptx) => assembler.usage(output, toolkit, &ptx.bytes()?, *arch),
            Step::Image(arch, ptx) => assembler.image(output, toolkit, &ptx.bytes()?, *arch),
            Step::Pack { images, ptx } => {
                let images =
                    images.iter().map(|(arch, image)| Ok(Part::Image(*arch, image.bytes()?)));
                let ptx = ptx.iter().map(|(arch, ptx)| Ok(Part::Ptx(*arch, ptx.bytes()?)));
                assembler.pack(output, toolkit, &images.chain(ptx).collect::<Result<Vec<_>>>()?)
            }
        }
    }
}

impl Finished {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Vec<String>> {
        let bytes = self.content.bytes().map_err(|error| vec![error.finding().message()])?;
        serde_json::from_slice(&bytes).map_err(|error| vec![error.to_string()])
    }
}
