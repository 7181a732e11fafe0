//! `audit`: will this file run on that GPU?
//!
//! One file is open at a time.

mod gpus;
mod inputs;
mod report;
mod smi;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::config::{RelPath, root};
use crate::cuda::{Driver, Gpu};
use crate::diagnostic::{Code, Error, Finding, IoContext, Result, usage_error};
use crate::graph::Project;
use crate::images::OldestDriver;
use crate::images::fit::{Runs, Target};
use crate::images::load::Load;
use crate::images::read::{self, Found, Search};
use crate::images::span::Span;
use crate::images::unit::Unit;
use crate::images::unreadable::Readable;
use crate::images::verdict::Verdict;
use crate::system::driver::LiveDriver;
use crate::util::files::Limit;
use crate::util::text;
use inputs::Input;
pub use report::{AuditReport, EmbeddedRow, ImageRow, VerdictRow};

/// One GPU of each generation that is still in wide use, oldest first.
const GENERATIONS: [u16; 12] = [61, 70, 75, 80, 86, 89, 90, 100, 103, 110, 120, 121];

fn generations(driver: Option<Driver>) -> Vec<Target> {
    GENERATIONS.map(|number| Target { gpu: Gpu { number }, driver }).into()
}

#[derive(Debug, Default, clap::Args)]
pub struct AuditOptions {
    /// PTX, cubins, fat binaries, objects, archives, libraries, executables, wheels or folders
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A GPU that the files must run on: sm_80, 8.0, A100, "RTX 4090". Repeat it, or list several
    /// with commas; or give what nvidia-smi prints, with - for standard input [default: `gpus` in the project's policy]
    #[arg(long, value_name = "GPU")]
    gpu: Vec<String>,
    /// The driver that they must run with: 580, 580.65.06, 32.0.15.8088, or a CUDA version such as 13.0
    #[arg(long)]
    driver: Option<Driver>,
    /// Fail where the driver would have to compile PTX
    #[arg(long)]
    require_native: bool,
    /// Only warn where some of a file runs, as in a library that picks kernels by GPU
    #[arg(long)]
    allow_partial: bool,
    /// Also judge the PTX that text files hold, such as scripts and manuals
    #[arg(long)]
    embedded: bool,
    /// Also load the files with this machine's driver, and look up each kernel
    #[arg(long)]
    load: bool,
    /// List every image
    #[arg(long)]
    list: bool,
}

impl AuditOptions {
    /// The GPUs that the files must run on, each with its driver.
    /// With none, and no `load`, every generation is shown and none is required.
    fn targets(&self, cwd: &Path) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        let target = |gpu| Target { gpu, driver: self.driver };
        for typed in &self.gpu {
            let list = &if typed == "-" { standard_input()? } else { typed.clone() };
            if smi::is_table(list) {
                let pasted = smi::parse(list).map_err(usage_error)?.into_iter();
                targets.extend(pasted.map(|it| Target { driver: self.driver.or(it.driver), ..it }));
            } else {
                targets.extend(
                    gpus::parse_list(list.trim_end()).map_err(usage_error)?.into_iter().map(target),
                );
            }
        }
        if self.gpu.is_empty() && !self.load {
            let project = root::find(cwd).map(Project::load).transpose()?;
            targets.extend(project.into_iter().flat_map(|project| project.policy.gpus).map(target));
            if targets.is_empty() && self.require_native {
                let problem = "`--require-native` needs a GPU to require it of";
                return Err(Error::usage(problem, "name one, such as `--gpu sm_80`"));
            }
        }
        Ok(targets)
    }
}

fn standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(Limit::CONFIG.bytes())
        .read_to_end(&mut bytes)
        .cannot("read", "standard input")?;
    Ok(String::from_utf8_lossy(&text::without_encoding(&bytes)).into_owned())
}

/// The toolchain of the project that builds the file at `path`. Its kernels.toml is then the place to mend it.
fn maker_of(path: &Path) -> Option<wording::Maker> {
    let path = dunce::canonicalize(path).ok()?;
    let project = Project::load(root::find(&path)?).ok()?;
    let artifact = project.artifact(&RelPath::between(&project.root, &path)?)?;
    let toolchain = &artifact.action()?.output().toolchain;
    let name = (project.toolchains.all.len() > 1).then(|| toolchain.name.clone());
    Some(wording::Maker { release: toolchain.pin.release(), name })
}

struct Audit<'a> {
    options: &'a AuditOptions,
    verbose: bool,
    live: Option<LiveDriver>,
    targets: Vec<Target>,
    report: AuditReport,
}

/// Audits the options' paths, which start at `base`.
pub fn run(options: &AuditOptions, base: &Path, verbose: bool) -> Result<AuditReport> {
    let mut audit = Audit::new(options, options.targets(base)?, verbose)?;
    for given in &options.paths {
        let shown = given.display().to_string();
        let input = Input { path: base.join(given), shown, is_named: true };
        if input.path.is_dir() {
            audit.folder(&input)?;
        } else if let Some(why) = audit.file(&input)? {
            audit.without_device_code(&input.shown, why);
        }
    }
    Ok(audit.report)
}

impl<'a> Audit<'a> {
    fn new(options: &'a AuditOptions, mut targets: Vec<Target>, verbose: bool) -> Result<Self> {
        let live = options.load.then(LiveDriver::open).transpose()?;
        let is_survey = targets.is_empty() && live.is_none();
        if is_survey {
            targets = generations(options.driver);
        } else if targets.is_empty()
            && let Some(live) = &live
        {
            let driver = options.driver.or(live.driver);
            targets =
                live.devices.iter().map(|device| Target { gpu: device.gpu, driver }).collect();
        }
        let mut seen = BTreeSet::new();
        targets.retain(|target| seen.insert((target.gpu, target.driver)));
        let gpus = Vec::from_iter(targets.iter().map(|target| target.gpu));
        let unknown = gpus.iter().copied().filter(|&gpu| OldestDriver::of_gpu(gpu).is_none());
        let findings = unknown.map(wording::unknown_gpu).collect();
        let (images, loads) = (options.list.then(Vec::new), options.load.then(Vec::new));
        let report = AuditReport { gpus, is_survey, findings, images, loads, ..Default::default() };
        Ok(Self { options, verbose, live, targets, report })
    }

    /// A folder holds other files too, so only one with no device code at all is at fault.
    fn folder(&mut self, folder: &Input) -> Result<()> {
        let mut holds_code = false;
        for input in inputs::below(folder)? {
            if !input.path.exists() {
                let why = "it is a link that leads nowhere";
                self.report.findings.push(wording::skipped(&input.shown, why));
            } else {
                holds_code |= self.file(&input)?.is_none();
            }
        }
        if !holds_code {
            self.without_device_code(&folder.shown, "no file in the folder has any");
        }
        Ok(())
    }

    fn without_device_code(&mut self, path: &str, why: &str) {
        self.report.refuse(path, wording::no_device_code(path, why));
    }

    /// Audits a file, or else returns why it has no device code.
    fn file(&mut self, input: &Input) -> Result<Option<&'static str>> {
        let file = Span::open(&input.path).cannot("read", &input.shown)?;
        self.span(&file, input)
    }

    fn span(&mut self, file: &Span, input: &Input) -> Result<Option<&'static str>> {
        // A wheel is a product, which must be sound. Any other zip file may hold anything.
        let is_wheel = input.path.extension().is_some_and(|extension| extension == "whl");
        match self.judge(file, input) {
            Ok(why) => Ok(why),
            Err(fault) if fault.is_bad_zip() && !input.is_named && !is_wheel => {
                self.report.findings.push(wording::skipped(&input.shown, fault.to_string()));
                Ok(Some("it does not unzip"))
            }
            Err(fault) => {
                self.report.refuse(&input.shown, fault.into_finding(&input.shown)?);
                Ok(None)
            }
        }
    }

    fn read(&self, file: &Span, Input { path, is_named, .. }: &Input) -> Readable<Found> {
        if *is_named {
            read::refuse_pointer(file, path)?;
        }
        let search = if self.options.embedded { Search::Everything } else { Search::Binaries };
        read::units_with(search, file, path)
    }

    fn judge(&mut self, file: &Span, input: &Input) -> Readable<Option<&'static str>> {
        let path = &input.shown;
        if input.path.extension().is_some_and(|extension| extension == "optixir") {
            let finding = wording::skipped(
                path,
                "it is OptiX-IR, which OptiX compiles, and the driver never loads",
            );
            self.report.findings.push(
                finding.help("the release notes of your OptiX SDK name the driver that it needs"),
            );
            return Ok(None);
        }
        let found = self.read(file, input)?;
        self.report.findings.extend(found.skipped.into_iter().map(|it| wording::unread(path, it)));
        let Some(units) = found.units else {
            return Ok(Some(
                "it is not PTX, a cubin, a fat binary, an object, an archive, a library, \
                 an executable or a wheel",
            ));
        };
        if units.is_empty() {
            return Ok(Some("nothing in it is a fat binary, a cubin or PTX"));
        }
        let verdicts = self.targets.iter().map(|&target| Verdict::new(&units, target));
        let verdicts: Vec<Verdict> = verdicts.collect::<Readable<_>>()?;
        if verdicts.iter().all(|verdict| verdict.worst().is_none()) {
            return Ok(Some("its images define no kernel and no variable"));
        }
        self.record(input, &units, &verdicts).map(|()| None)
    }

    fn record(&mut self, input: &Input, units: &[Unit], verdicts: &[Verdict]) -> Readable<()> {
        let (path, mut findings) = (&input.shown, Vec::new());
        if !self.report.is_survey {
            for verdict in verdicts {
                findings.extend(self.finding(input, verdict)?);
            }
        } else if verdicts.iter().all(|verdict| verdict.runs == Runs::No) {
            findings.extend(self.runs_nowhere(input, units)?);
        }
        findings.dedup();
        if findings.iter().all(|finding| finding.code != Code::UnknownCompatibility) {
            findings.extend(wording::unknown_images(path, units));
        }
        let mut loads = Vec::new();
        if let Some(live) = &self.live {
            for device in &live.devices {
                loads.push(Load::new(live, device, path, units)?);
            }
        }
        findings.extend(loads.iter().filter_map(|load| load.finding(self.options.allow_partial)));
        // A file gets all of its results, or none.
        self.report.add_rows(path, units, verdicts)?;
        self.report.findings.extend(findings);
        if let Some(all) = &mut self.report.loads {
            all.extend(loads);
        }
        Ok(())
    }

    fn finding(&self, input: &Input, verdict: &Verdict) -> Readable<Option<Finding>> {
        let AuditOptions { require_native, allow_partial, .. } = *self.options;
        let worst_allowed = if require_native { Runs::Native } else { Runs::Jit };
        let is_error = match verdict.runs {
            Runs::Native => return Ok(None),
            Runs::Jit if !require_native => return Ok(None),
            Runs::Jit | Runs::Unknown => require_native,
            Runs::No => !(allow_partial && verdict.has_a_unit_within(worst_allowed)?),
        };
        let Some(worst) = verdict.worst() else { return Ok(None) };
        let mut finding = wording::finding(&input.shown, verdict, worst, self.verbose)?;
        if let Some(help) = maker_of(&input.path).and_then(|maker| maker.fix(worst, verdict.target))
        {
            finding = finding.help(help);
        }
        Ok(Some(if is_error { finding } else { finding.warning() }))
    }

    /// A file that runs on no generation, nor on a GPU that it was built for, is wrong whoever asks.
    fn runs_nowhere(&self, input: &Input, units: &[Unit]) -> Readable<Option<Finding>> {
        let images = units.iter().flat_map(Unit::with_inputs).flat_map(|unit| &unit.images);
        let gpus: BTreeSet<_> =
            images.map(|image| Gpu { number: image.label.arch.number }).collect();
        let mut last = None;
        for gpu in gpus {
            let verdict = Verdict::new(units, Target { gpu, driver: self.options.driver })?;
            if verdict.runs != Runs::No || verdict.is_partial()? {
                return Ok(None);
            }
            last = Some(verdict);
        }
        last.map_or(Ok(None), |verdict| self.finding(input, &verdict))
    }
}

/// Reads and judges bytes as the command would, for the fuzzer and the property tests.
#[cfg(any(test, fuzzing))]
pub fn judge_bytes(bytes: &[u8], embedded: bool) -> Result<AuditReport> {
    let options = AuditOptions { embedded, list: true, ..AuditOptions::default() };
    let mut audit = Audit::new(&options, generations(None), false)?;
    let input = Input { path: PathBuf::new(), shown: "input".to_owned(), is_named: true };
    if let Some(why) = audit.span(&Span::of_bytes(bytes), &input)? {
        audit.without_device_code("input", why);
    }
    Ok(audit.report)
}
