//! `--load`: what the real driver says of each unit, beside what was predicted.

use serde::Serialize;

use super::alternatives;
use super::fit::{Obstacle, Runs, Target, UnitFit};
use super::unit::Unit;
use super::unreadable::Readable;
use super::verdict::Verdict;
use crate::cuda::Gpu;
use crate::diagnostic::{Code, Finding};
use crate::ptx::names;
use crate::system::driver::{Device, DriverError, LiveDriver, LoadedModule};
use crate::util::text;

/// One file on one of this machine's GPUs.
#[derive(Debug, Serialize)]
pub struct Load {
    pub path: String,
    pub gpu: Gpu,
    pub device: String,
    pub predicted: Runs,
    pub loaded: bool,
    /// How many kernels were looked up and found.
    pub entries: usize,
    /// The name of the driver's first error.
    pub error: Option<String>,
    #[serde(skip)]
    faults: Vec<String>,
    /// The options that make the same prediction on any machine.
    #[serde(skip)]
    options: String,
}

/// What came of loading a unit.
enum Answer {
    /// It loaded, with this many kernels.
    Loaded(usize),
    Refused(DriverError),
    LacksKernel(String, DriverError),
    /// A program cannot even be linked with it, so the driver was not asked.
    Unlinked,
}

impl Load {
    pub fn new(live: &LiveDriver, device: &Device, path: &str, units: &[Unit]) -> Readable<Self> {
        let target = Target { gpu: device.gpu, driver: live.driver };
        let driver = live.driver.map(|driver| format!(" --driver {}", driver.branch));
        let mut load = Self {
            path: path.to_owned(),
            gpu: device.gpu,
            device: device.name.clone(),
            predicted: Verdict::new(units, target)?.runs,
            loaded: true,
            entries: 0,
            error: None,
            faults: Vec::new(),
            options: format!("--gpu {}{}", device.gpu, driver.unwrap_or_default()),
        };
        if let Err(refusal) = live.select(device) {
            load.add(Some("opening the GPU".to_owned()), Answer::Refused(refusal));
            return Ok(load);
        }
        for unit in alternatives::chosen(units, target)? {
            let fits = UnitFit::all(unit, target);
            if !fits.is_empty() && unit.is_needed()? {
                load.add(unit.place(), ask(live, unit, &fits)?);
            }
        }
        Ok(load)
    }

    fn add(&mut self, place: Option<String>, answer: Answer) {
        let (refusal, words) = match &answer {
            Answer::Loaded(entries) => return self.entries += entries,
            Answer::Refused(refusal) => (Some(refusal), refusal.to_string()),
            Answer::LacksKernel(name, refusal) => {
                (Some(refusal), format!("{refusal} for the kernel {}", names::readable(name)))
            }
            Answer::Unlinked => (None, "not tried, since it was never device-linked".to_owned()),
        };
        self.loaded = false;
        self.error = self.error.take().or(refusal.map(|refusal| refusal.name.clone()));
        self.faults.push(place.map(|place| place + ": ").unwrap_or_default() + &words);
    }

    /// False for relocatable code, which the driver was not asked about.
    pub fn was_tried(&self) -> bool {
        self.loaded || self.error.is_some()
    }

    pub fn finding(&self, allow_partial: bool) -> Option<Finding> {
        const SHOWN: usize = 8;
        let Self { path, device, predicted, .. } = self;
        if self.loaded {
            return (*predicted == Runs::No).then(|| {
                let predicate = format!("loads on this {device}, though the prediction was `no`");
                let help = "the driver does more here than NVIDIA promises: do not count on it";
                Finding::about(Code::UnknownCompatibility, path, predicate).help(help).warning()
            });
        }
        let audit = format!("ptxbuild audit {}", self.options);
        let promise = format!("the headers promised `{predicted}`");
        let help = match predicted {
            Runs::No => format!("as predicted: `{audit}` gives the reason and the fix"),
            _ => format!("{promise}, so the fault is inside an image: build it again"),
        };
        let more = self.faults.len().checked_sub(SHOWN).filter(|&more| more > 0);
        let finding =
            Finding::about(Code::LoadFailed, path, format!("does not load on this {device}"))
                .details(self.faults.iter().take(SHOWN))
                .details(more.map(|more| format!("and {}", text::count(more, "more unit"))))
                .help(help);
        let is_allowed = allow_partial && self.entries > 0 && *predicted == Runs::No;
        Some(if is_allowed { finding.warning() } else { finding })
    }
}

/// Loads a unit as a program would, and counts the kernels that it then finds.
fn ask(live: &LiveDriver, unit: &Unit, fits: &[UnitFit]) -> Readable<Answer> {
    let bytes = |unit: &Unit| unit.bytes.head(unit.bytes.len());
    let (own, left_out) = (&fits[0], &fits[1..]);
    if own.obstacle == Some(Obstacle::Unlinked) {
        return Ok(Answer::Unlinked);
    }
    let mut kernels = Vec::new();
    let module = if own.is_relinked {
        let mut taken = Vec::new();
        for input in &unit.inputs {
            if !left_out.iter().any(|fit| std::ptr::eq(fit.unit, input)) {
                taken.push(bytes(input)?);
                kernels.extend_from_slice(&input.contents()?.kernels);
            }
        }
        live.link(&taken)
    } else {
        // Images of one unit may differ in their kernels, so read the one that the driver takes.
        kernels = match own.image {
            Some(image) => unit.contents_of(image)?.kernels,
            None => unit.contents()?.kernels.clone(),
        };
        live.load(&bytes(unit)?)
    };
    for fit in left_out {
        kernels.extend_from_slice(&fit.unit.contents()?.kernels);
    }
    Ok(module.map_or_else(Answer::Refused, |module| look_up(&module, &kernels)))
}

fn look_up(module: &LoadedModule, kernels: &[String]) -> Answer {
    let lacking = kernels.iter().find_map(|name| Some((name.clone(), module.look_up(name).err()?)));
    lacking.map_or(Answer::Loaded(kernels.len()), |(name, error)| Answer::LacksKernel(name, error))
}
