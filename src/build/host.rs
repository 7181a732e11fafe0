//! Answers the plan's questions about this machine, each once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;

use super::native::Native;
use crate::config::{Toolchain, Toolchains};
use crate::cuda::{Arch, Isa, Pin, Release};
use crate::diagnostic::Result;
use crate::exec::ToolkitOptions;
use crate::graph::Host;
use crate::system::Machine;
use crate::toolchain::{Finder, Toolkit};

pub struct ThisHost<'a> {
    machine: &'a Machine<'a>,
    root: &'a Path,
    options: &'a ToolkitOptions,
    native: OnceCell<Result<Native>>,
    buildable: RefCell<HashMap<(String, Isa), Vec<Arch>>>,
}

impl<'a> ThisHost<'a> {
    pub fn new(machine: &'a Machine<'a>, root: &'a Path, options: &'a ToolkitOptions) -> Self {
        Self { machine, root, options, native: OnceCell::new(), buildable: RefCell::default() }
    }

    /// What `native` meant, if that was asked.
    pub fn into_native(self) -> Option<Native> {
        self.native.into_inner()?.ok()
    }

    /// With no toolkit here, the tables tell what the one that would be installed builds.
    fn ask(&self, toolchain: &Toolchain, ceiling: Isa) -> Result<Vec<Arch>> {
        let (search, compilers) = (Toolchains::load(self.root)?.search, [toolchain.compiler]);
        let finder = match &self.options.nvcc {
            Some(nvcc) => Finder::only(self.machine, nvcc, &compilers)?,
            None => Finder::everywhere(self.machine, Some(self.root), &search, &compilers)?,
        };
        let too_new = |it: &Toolkit| (it.facts.isa > ceiling).then(String::new);
        let toolkit = finder.select_where(toolchain, None, too_new)?.ok().map(|it| it.toolkit);
        let fits = |release: &Release| {
            matches!(toolchain.pin, Pin::Range(range) if range.holds(*release))
                && release.driver().is_some()
                && release.isa().is_none_or(|isa| isa <= ceiling)
        };
        let release = Release::published().rfind(fits).unwrap_or(toolchain.pin.release());
        let all = (50..200).map(Arch::plain);
        let is_built = |arch: &Arch| match &toolkit {
            Some(toolkit) => toolkit.facts.archs.contains(arch),
            None => arch.lowest_isa().is_some() && arch.is_built_by(release),
        };
        Ok(all.filter(is_built).collect())
    }
}

impl Host for ThisHost<'_> {
    fn native(&self, fallback: &[Arch]) -> Result<Vec<Arch>> {
        Ok(self
            .native
            .get_or_init(|| Native::find(self.machine.environment, fallback))
            .clone()?
            .archs)
    }

    fn buildable(&self, toolchain: &Toolchain, ceiling: Isa) -> Result<Vec<Arch>> {
        let (key, mut known) = ((toolchain.name.clone(), ceiling), self.buildable.borrow_mut());
        if !known.contains_key(&key) {
            known.insert(key.clone(), self.ask(toolchain, ceiling)?);
        }
        Ok(known[&key].clone())
    }
}
