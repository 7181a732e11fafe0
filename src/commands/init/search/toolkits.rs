//! The toolkits to compile with: those that made the files, and those that will be pinned.

use std::collections::{BTreeMap, BTreeSet};

use super::candidates::Supply;
use super::pins;
use super::trials::toolchain_for;
use crate::commands::init::hints::subject::Subject;
use crate::config::CompilerChoice;
use crate::cuda::{Compiler, Isa, Library, NvccVersion, Pin};
use crate::diagnostic::{Code, Finding, Result};
use crate::toolchain::install::Consent;
use crate::toolchain::{Finder, Toolkit};

type Wish = (Compiler, Pin, Vec<Library>);

pub struct Toolkits<'a> {
    finder: Finder<'a>,
    pub host_compiler: CompilerChoice,
    may_install: bool,
    /// An install is tried once, and its failure kept.
    installs: BTreeMap<Wish, Option<Finding>>,
    selected: BTreeMap<(Wish, Option<NvccVersion>), Option<Toolkit>>,
}

impl<'a> Toolkits<'a> {
    pub fn new(finder: Finder<'a>, host_compiler: CompilerChoice, may_install: bool) -> Self {
        let (installs, selected) = Default::default();
        Self { finder, host_compiler, may_install, installs, selected }
    }

    /// The very build that made the subject's file, or else another of its release, which often
    /// emits the same.
    pub fn maker_of(
        &mut self,
        compiler: Compiler,
        subject: &Subject,
        may_install: bool,
    ) -> Result<Option<Toolkit>> {
        let Some(file) = &subject.committed else { return Ok(None) };
        let (isa, libraries) = (file.emitted_isa(), &subject.source.libraries);
        let here = self
            .finder
            .builds(compiler)
            .map(|build| build.release)
            .find(|it| it.isa() == Some(isa));
        let Some(release) = file.build.map(|build| build.release).or(here).or(isa.release()) else {
            return Ok(None);
        };
        if pins::is_in_archives(release) && may_install {
            self.install(
                compiler,
                file.build.map_or(Pin::Release(release), Pin::Build),
                libraries,
            )?;
            self.install(compiler, Pin::Release(release), libraries)?;
        }
        self.select(compiler, Pin::Release(release), file.build, libraries)
    }

    pub fn for_pin(
        &mut self,
        compiler: Compiler,
        pin: Pin,
        libraries: &[Library],
    ) -> Result<Option<Toolkit>> {
        self.install(compiler, pin, libraries)?;
        self.select(compiler, pin, None, libraries)
    }

    /// What a build would take from a range: the newest toolkit here that will do.
    pub fn newest_for(
        &mut self,
        compiler: Compiler,
        subjects: &[Subject],
        ceiling: Option<Isa>,
    ) -> Result<Option<Pin>> {
        let will_do = |toolkit: Toolkit| {
            ceiling.is_none_or(|ceiling| toolkit.facts.isa <= ceiling)
                && subjects.iter().flat_map(Subject::archs).all(|arch| toolkit.can_build(arch))
        };
        let releases = self.supply(compiler)?.at_hand.into_iter().rev();
        for release in releases.filter(|it| pins::is_on_conda(*it) && it.isa().is_some()) {
            if self.select(compiler, Pin::Release(release), None, &[])?.is_some_and(will_do) {
                return Ok(Some(Pin::Release(release)));
            }
        }
        Ok(None)
    }

    /// An old release is at hand only if it works: no install could replace it.
    pub fn supply(&mut self, compiler: Compiler) -> Result<Supply> {
        let mut supply = Supply { compiler, ..Supply::default() };
        for release in BTreeSet::from_iter(self.finder.builds(compiler).map(|build| build.release))
        {
            let pin = Pin::Release(release);
            if pins::is_on_conda(release) || self.select(compiler, pin, None, &[])?.is_some() {
                supply.at_hand.insert(release);
            }
        }
        for ((_, pin, _), failure) in self.installs.iter().filter(|(key, _)| key.0 == compiler) {
            if let (Pin::Release(release), Some(_)) = (pin, failure) {
                supply.failed.insert(*release);
            }
        }
        Ok(supply)
    }

    pub fn failed_installs(&self) -> impl Iterator<Item = Finding> {
        self.installs.values().flatten().cloned()
    }

    fn install(&mut self, compiler: Compiler, pin: Pin, libraries: &[Library]) -> Result<()> {
        let key = (compiler, pin, libraries.to_vec());
        if !self.may_install || self.installs.contains_key(&key) {
            return Ok(());
        }
        let toolchain = toolchain_for(pin, compiler, libraries, self.host_compiler.clone());
        let failure = match self.finder.obtain(&toolchain, None, Consent::Yes) {
            Ok(_) => None,
            Err(error) if error.finding().code == Code::Interrupted => return Err(error),
            Err(error) => Some(error.finding().clone()),
        };
        self.installs.insert(key, failure);
        self.selected.clear();
        Ok(())
    }

    fn select(
        &mut self,
        compiler: Compiler,
        pin: Pin,
        preferred: Option<NvccVersion>,
        libraries: &[Library],
    ) -> Result<Option<Toolkit>> {
        let key = ((compiler, pin, libraries.to_vec()), preferred);
        if !self.selected.contains_key(&key) {
            let toolchain = toolchain_for(pin, compiler, libraries, self.host_compiler.clone());
            let mut toolkit = self.finder.select(&toolchain, preferred)?.ok();
            // A condition may skip the library's `#include`, and only a compile can tell.
            if toolkit.is_none() && !libraries.is_empty() {
                toolkit = self.select(compiler, pin, preferred, &[])?;
            }
            self.selected.insert(key.clone(), toolkit);
        }
        Ok(self.selected[&key].clone())
    }
}
