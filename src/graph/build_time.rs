//! What only a build knows: its folder, the GPUs that it is for, and what its build system asks for.

use std::path::Path;

use crate::config::document::Placed;
use crate::config::flags::Flag;
use crate::config::{ArchChoice, Archs, Glob, Include, Toolchain};
use crate::cuda::{Arch, Isa};
use crate::diagnostic::Result;

/// It applies to all that goes to `{out}`.
#[derive(Debug, Default)]
pub struct Wishes {
    /// Replaces the top-level `arch`, and each `native`.
    pub arch: Option<ArchChoice>,
    pub flags: Vec<Flag>,
    pub include: Vec<Include>,
    /// None means all.
    pub kernels: Vec<Glob>,
}

pub struct BuildTime<'a> {
    /// Canonical.
    pub out: &'a Path,
    /// Whether no other project builds there, as in Cargo's `OUT_DIR`. Then any checkout of this one may.
    pub is_private: bool,
    pub wishes: &'a Wishes,
    pub host: &'a dyn Host,
}

/// The machine that builds.
pub trait Host {
    /// What `native` means, given `fallback-arch`. Never empty.
    fn native(&self, fallback: &[Arch]) -> Result<Vec<Arch>>;
    /// What the toolkit for `toolchain` builds, within that ISA limit. Sorted.
    fn buildable(&self, toolchain: &Toolchain, ceiling: Isa) -> Result<Vec<Arch>>;
}

/// What turns an `arch` key into architectures.
pub struct Targets<'a> {
    /// `None` for a file that is committed.
    pub build: Option<&'a BuildTime<'a>>,
    pub fallback: &'a [Arch],
    pub toolchain: &'a Toolchain,
    pub ceiling: Isa,
}

impl Targets<'_> {
    pub fn of(&self, choice: &Placed<ArchChoice>) -> Result<Archs> {
        let given = self.build.and_then(|build| build.wishes.arch.as_ref());
        let value = given.filter(|_| choice.value == ArchChoice::Native).unwrap_or(&choice.value);
        match (value, self.build) {
            (ArchChoice::Named(archs), _) => Ok(archs.clone()),
            (ArchChoice::Native, Some(build)) => {
                Ok(Archs::plain(build.host.native(self.fallback)?))
            }
            (&ArchChoice::All { is_major_only }, Some(build)) => {
                let all = build.host.buildable(self.toolchain, self.ceiling)?;
                let is_major = |arch: &Arch| arch.number.is_multiple_of(10);
                let is_wanted =
                    |it: &Arch| !is_major_only || is_major(it) || Some(it) == all.first();
                // As nvcc has it.
                let with_ptx = Some(all.iter().copied().rfind(is_major).into_iter().collect());
                Ok(Archs { real: all.iter().copied().filter(is_wanted).collect(), with_ptx })
            }
            (_, None) => {
                let word = if *value == ArchChoice::Native { "native" } else { "all" };
                Err(choice.place.error(
                    format!("`{word}` is not an architecture for a file that is committed"),
                    "its meaning depends on the machine: \
                     name one, such as sm_75, or start `output` with {out}",
                ))
            }
        }
    }
}
