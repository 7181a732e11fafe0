//! Proposes the pin and the ceiling, and finds the architectures that the pin cannot build.

use std::collections::{BTreeMap, BTreeSet};

use super::candidates::{Candidates, InUse, Supply, builds};
pub use super::candidates::{PinOptions, Pinned, is_in_archives, is_on_conda};
use crate::commands::init::hints::subject::Subject;
use crate::cuda::{Arch, Compiler, Gpu, Isa, Pin, compat};
use crate::diagnostic::{Error, Result};

/// The oldest architecture that every current toolkit builds.
pub const USUAL_ARCH: Arch = Arch::plain(75);

#[derive(Debug)]
pub struct Proposal {
    pub main: Pinned,
    pub compiler: Compiler,
    pub ceiling: Isa,
    /// For each architecture that the main toolkit cannot build, one that can.
    pub others: BTreeMap<Arch, Pinned>,
    /// The architectures that no toolkit can build.
    pub unbuildable: BTreeSet<Arch>,
    /// One that the main toolkit builds: that of `--arch`, or else the nearest above the unbuildable.
    pub usable_arch: Arch,
    /// Whether the unbuildable move to it. Otherwise they are frozen.
    pub moves_files: bool,
}

impl Proposal {
    pub fn make(subjects: &[Subject], supply: &Supply, asked: PinOptions) -> Result<Self> {
        let mut in_use = InUse::new();
        for subject in subjects {
            let maker = match &subject.committed {
                Some(file) => {
                    let isa = file.emitted_isa();
                    let release = file.build.map(|build| build.release).or(isa.release());
                    release.map(|release| Pinned { isa, pin: Pin::Release(release) })
                }
                None => subject.logged().and_then(|it| Pinned::of(Pin::Release(it.release?))),
            };
            if let Some(maker) = maker {
                // A new file may be for the architecture of `--arch`, which its log's toolkit never built.
                let built = subject.archs().into_iter().filter(|_| subject.committed.is_some());
                in_use.entry(maker).or_default().extend(built);
            }
        }
        let archs = subjects.iter().flat_map(Subject::archs).collect();
        Self::choose(&in_use, &archs, supply, asked)
    }

    fn choose(
        in_use: &InUse,
        archs: &BTreeSet<Arch>,
        supply: &Supply,
        asked: PinOptions,
    ) -> Result<Self> {
        let candidates = Candidates::new(in_use, supply, asked.ceiling);
        let main = match asked.pin {
            Some(pin) => candidates.asked_for(pin, asked.ceiling)?,
            None => candidates.best(archs, asked)?,
        };
        let (mut others, mut unbuildable) = (BTreeMap::new(), BTreeSet::new());
        for &arch in archs.iter().filter(|arch| !builds(in_use, main, **arch)) {
            // A file never gets a second toolkit that did not make one: it is as well off frozen.
            let is_new = in_use.values().all(|built| !built.contains(&arch));
            let unused =
                candidates.unused.iter().filter(|other| is_new && candidates.can_be_had(**other));
            let other = candidates.used.iter().chain(unused).find(|it| builds(in_use, **it, arch));
            match other {
                Some(other) if asked.arch.is_none() => drop(others.insert(arch, *other)),
                _ => drop(unbuildable.insert(arch)),
            }
        }
        let usable_arch = match asked.arch {
            Some(arch) if builds(in_use, main, arch) => arch,
            Some(arch) if !unbuildable.is_empty() => {
                let problem =
                    format!("the toolkit would be CUDA {}, which cannot build it", main.pin);
                let help = "name another --arch, or with --cuda a toolkit that builds this one";
                return Err(Error::usage(format!("--arch {arch}: {problem}"), help));
            }
            _ => {
                let lowest = unbuildable.first().map_or(USUAL_ARCH.number, |arch| arch.number);
                let mut above = (lowest..=USUAL_ARCH.number).map(Arch::plain);
                above.find(|arch| builds(in_use, main, *arch)).unwrap_or(USUAL_ARCH)
            }
        };
        let (ceiling, moves_files) = (asked.ceiling.unwrap_or(main.isa), asked.arch.is_some());
        Ok(Self {
            main,
            compiler: supply.compiler,
            ceiling,
            others,
            unbuildable,
            usable_arch,
            moves_files,
        })
    }

    pub fn for_arch(&self, arch: Arch) -> Pinned {
        self.others.get(&arch).copied().unwrap_or(self.main)
    }

    /// Whether `arch` is among those that `toolchain` was chosen for, or can build besides.
    pub fn builds(&self, toolchain: Pinned, arch: Arch) -> bool {
        let is_its_own = self.for_arch(arch) == toolchain && !self.unbuildable.contains(&arch);
        is_its_own || arch.is_built_by(toolchain.pin.release())
    }

    pub fn ceiling_for(&self, arch: Arch) -> Isa {
        self.ceiling.max(self.for_arch(arch).isa)
    }
}

/// The compute capabilities that run PTX for `from` and not for `to`.
pub fn lost_gpus(from: Arch, to: Arch) -> BTreeSet<Gpu> {
    // ptxas knows sm_82, but no such GPU was made.
    let exists = |number: &u16| *number != 82 && Arch::plain(*number).lowest_isa().is_some();
    let gpus = (10..1000).filter(exists).map(|number| Gpu { number });
    gpus.filter(|gpu| compat::ptx_runs_on(from, *gpu) && !compat::ptx_runs_on(to, *gpu)).collect()
}

/// Completes "ISA 8.7, ...".
pub fn who_loads(isa: Isa) -> String {
    match isa.oldest_driver() {
        Some(driver) => format!("which drivers from {driver} on can load"),
        None => "which only the newest drivers can load".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From files, each a CUDA release and an architecture: the pin, the ceiling, and any other pins.
    fn proposed(
        files: &[(&str, &str)],
        pin: Option<&str>,
        ceiling: Option<&str>,
    ) -> Result<String> {
        let mut in_use = InUse::new();
        for (release, arch) in files {
            let pinned = Pinned::of(release.parse().unwrap()).unwrap();
            in_use.entry(pinned).or_default().insert(arch.parse().unwrap());
        }
        let archs = in_use.values().flatten().copied().collect();
        let asked = PinOptions {
            pin: pin.map(|pin| pin.parse().unwrap()),
            ceiling: ceiling.map(|isa| isa.parse().unwrap()),
            arch: None,
        };
        let Proposal { main, ceiling, others, .. } =
            Proposal::choose(&in_use, &archs, &Supply::default(), asked)?;
        Ok(others.iter().fold(format!("{} {ceiling}", main.pin), |text, (arch, other)| {
            format!("{text}, {arch} {}", other.pin)
        }))
    }

    #[test]
    fn the_oldest_toolkit_in_use_that_builds_everything_is_pinned() {
        assert_eq!(proposed(&[("13.1", "75"), ("12.8", "86")], None, None).unwrap(), "12.8 8.7");
        assert_eq!(
            proposed(&[("12.4", "75"), ("12.8", "120"), ("13.1", "75")], None, None).unwrap(),
            "12.8 8.7"
        );
    }

    #[test]
    fn an_architecture_that_the_pin_lacks_keeps_its_own_toolkit() {
        assert_eq!(
            proposed(&[("12.8", "61"), ("13.0", "121a")], None, None).unwrap(),
            "12.8 8.7, sm_121a 13.0"
        );
    }

    #[test]
    fn a_toolkit_that_only_the_archives_have_is_pinned_only_on_request() {
        let files = [("11.2", "61"), ("11.5", "75")];
        assert_eq!(proposed(&files, None, None).unwrap(), "12.8 8.7");
        assert_eq!(proposed(&files, Some("11.5"), None).unwrap(), "11.5 7.5");
        assert_eq!(proposed(&files, None, Some("7.8")).unwrap(), "11.8 7.8");
        assert!(proposed(&files, Some("11.2"), None).is_err());
        assert!(proposed(&files, None, Some("7.2")).is_err());
    }

    #[test]
    fn a_toolkit_that_builds_the_old_files_beats_one_that_made_the_new() {
        assert_eq!(proposed(&[("11.2", "61"), ("13.1", "75")], None, None).unwrap(), "12.8 8.7");
    }

    #[test]
    fn options_override_the_pin_and_the_ceiling_unless_they_contradict() {
        let files = [("13.1", "75")];
        assert_eq!(proposed(&files, None, Some("8.6")).unwrap(), "12.6 8.6");
        assert_eq!(proposed(&files, Some("12.8.1"), None).unwrap(), "12.8.93 8.7");
        assert!(proposed(&files, Some("13.1"), Some("8.7")).is_err());
    }
}
