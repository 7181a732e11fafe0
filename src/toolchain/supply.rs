//! The toolkit for each output of a project. `rebuild` and `verify` get them here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::install::Consent;
use super::{Finder, Toolkit, locked_build};
use crate::config::{RelPath, Toolchain};
use crate::cuda::{Arch, NvccVersion, Pin};
use crate::diagnostic::Result;
use crate::graph::{Output, Project};
use crate::system::Machine;

#[derive(Debug, Default)]
pub struct SupplyOptions {
    /// Use this compiler and no other.
    pub nvcc: Option<PathBuf>,
    pub offline: bool,
}

pub struct ToolkitSupply<'a> {
    machine: &'a Machine<'a>,
    project: &'a Project,
    finder: Finder<'a>,
    consent: Consent,
    /// By the toolchain's name, and the exact build if one was asked for.
    chosen: BTreeMap<(String, Option<NvccVersion>), Arc<Toolkit>>,
}

impl<'a> ToolkitSupply<'a> {
    pub fn new(
        machine: &'a Machine<'a>,
        project: &'a Project,
        options: &SupplyOptions,
    ) -> Result<Self> {
        let finder = Finder::for_project(machine, project, options.nvcc.as_deref())?;
        let consent = Consent::new(
            project.toolchains.auto_install && options.nvcc.is_none(),
            options.offline,
        );
        Ok(Self { machine, project, finder, consent, chosen: BTreeMap::new() })
    }

    /// A toolkit that satisfies `output`'s pin and builds its architecture. `exact` narrows the pin.
    pub fn for_output(
        &mut self,
        output: &Output,
        exact: Option<NvccVersion>,
    ) -> Result<Arc<Toolkit>> {
        let key = (output.toolchain.name.clone(), exact);
        let toolkit = match self.chosen.get(&key) {
            Some(toolkit) => Arc::clone(toolkit),
            None => Arc::new(self.obtain(&output.toolchain, exact, self.consent)?),
        };
        self.chosen.insert(key, Arc::clone(&toolkit));
        self.require_arch(&output.path, output.arch, &toolkit)?;
        Ok(toolkit)
    }

    pub fn require_arch(&self, path: &RelPath, arch: Arch, toolkit: &Toolkit) -> Result<()> {
        self.finder
            .unsupported_arch(path, arch, toolkit)
            .map_or(Ok(()), |finding| Err(finding.into()))
    }

    /// The toolkit for `toolchain`, if there is one without installing.
    pub fn at_hand(&mut self, toolchain: &Toolchain) -> Option<Arc<Toolkit>> {
        let toolkit = Arc::new(self.obtain(toolchain, None, Consent::No).ok()?);
        self.chosen.insert((toolchain.name.clone(), None), Arc::clone(&toolkit));
        Some(toolkit)
    }

    fn obtain(
        &mut self,
        toolchain: &Toolchain,
        exact: Option<NvccVersion>,
        consent: Consent,
    ) -> Result<Toolkit> {
        let locked = exact.or_else(|| locked_build(self.project.records(), toolchain.pin));
        let wanted =
            Toolchain { pin: exact.map_or(toolchain.pin, Pin::Build), ..toolchain.clone() };
        let toolkit = self.finder.obtain(&wanted, locked, consent)?;
        let (build, nvcc) = (toolkit.facts.build, toolkit.nvcc.display());
        self.machine.progress.status(&format!("using nvcc {build} at {nvcc}"));
        Ok(toolkit)
    }
}
