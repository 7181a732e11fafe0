//! Verdicts in words: the reason, the units and kernels concerned, and the flag that fixes it.

use std::collections::BTreeSet;

use crate::cuda::{Arch, Driver, Gpu, Release};
use crate::diagnostic::{Code, Finding};
use crate::images::fit::{self, Obstacle, Requirement, Runs, Target, UnitFit};
use crate::images::image::{ImageKind, Label};
use crate::images::read::{Skipped, Unread};
use crate::images::unit::{Role, Unit};
use crate::images::unreadable::Readable;
use crate::images::verdict::Verdict;
use crate::ptx::{Refusal, names};
use crate::util::text;

/// How many units, and kernels of each, a finding names without `-v`.
const MOST_UNITS: usize = 8;
const MOST_KERNELS: usize = 4;
const ASK_THE_DRIVER: &str =
    "upgrade ptxbuild, or ask the driver itself with `--load` on such a machine";

/// The distinct images among `units`.
pub fn labels<'a>(units: impl IntoIterator<Item = &'a Unit>) -> String {
    let images = units.into_iter().flat_map(|unit| &unit.images);
    let labels: BTreeSet<Label> = images.map(|image| image.label).collect();
    if labels.is_empty() { "no image".to_owned() } else { text::join(labels, ", ") }
}

/// What is wrong inside the unit's PTX, if that is its obstacle.
fn refusal(fit: &UnitFit) -> Readable<Option<Refusal>> {
    let image = match (fit.obstacle, &fit.unit.images[..]) {
        (Some(Obstacle::Refused), _) => fit.image,
        // A file of PTX. In an object, the link is what is missing, whatever the code calls.
        (Some(Obstacle::Unlinked), [only]) if only.size == fit.unit.bytes.len() => Some(only),
        _ => None,
    };
    image.map_or(Ok(None), |image| Ok(fit.unit.contents_of(image)?.refusal))
}

/// Why a unit fares as it does, in a few words.
pub fn reason(fit: &UnitFit) -> Readable<String> {
    Ok(refusal(fit)?.map_or_else(|| reason_from_headers(fit), |refusal| refusal.to_string()))
}

fn reason_from_headers(fit: &UnitFit) -> String {
    let held = labels([fit.unit]);
    let image = fit.image.map(|image| image.label.to_string()).unwrap_or_default();
    match fit.obstacle {
        None if fit.is_relinked => format!("the driver repeats the device link, from {image}"),
        None if fit.runs == Runs::Jit => format!("the driver compiles {image}"),
        None => format!("has {image}"),
        Some(Obstacle::NoImage) if fit.unit.inputs.is_empty() => match fit.unit.alternatives() {
            Some(set) => {
                let held = text::join(&set.labels, ", ");
                format!("one of {} alternatives, which have only {held}", set.count)
            }
            None => format!("has only {held}"),
        },
        Some(Obstacle::NoImage) => {
            format!("was device-linked only for {held}, from {}", labels(&fit.unit.inputs))
        }
        Some(Obstacle::LtoIrOnly) => {
            format!("has only LTO IR ({held}), which was never device-linked")
        }
        Some(Obstacle::Unlinked) => {
            format!("is relocatable code ({held}) that was never device-linked")
        }
        Some(Obstacle::LeftOut(arch)) => {
            format!("has only {held}, so the device link for {arch} left it out")
        }
        Some(Obstacle::Driver(driver, requirement)) => match requirement {
            Requirement::Gpu => format!("the GPU needs {driver}"),
            Requirement::Isa(_) => format!("{image} needs {driver}"),
            Requirement::Zstd => format!("{image} is compressed with zstd, which needs {driver}"),
            Requirement::Toolkit(release) => {
                format!("{image} was built by CUDA {release}, which needs {driver}")
            }
        },
        Some(Obstacle::Dropped(last)) => format!("{last} is the last driver that supports the GPU"),
        Some(Obstacle::UnknownKind) => format!("has {held}, and no known image that runs"),
        Some(Obstacle::UnloadableBytes) => text::join(fit.unit.unloadable, ""),
        Some(Obstacle::Refused) => format!("the driver refuses {image}"),
    }
}

fn gencode(gpu: Gpu) -> String {
    let arch = Arch::plain(gpu.number);
    format!("`-gencode arch={},code={arch}`", arch.compute_name())
}

fn add_image(unit: &Unit, gpu: Gpu) -> String {
    let (arch, number) = (Arch::plain(gpu.number), gpu.number);
    let toolkit = match (arch.first_release(), arch.dropped_in(), unit.toolkit) {
        (_, Some(dropped), _) => format!(", with a CUDA before {dropped}"),
        (Some(first), _, Some(used)) if used < first => format!(", with CUDA {first} or later"),
        _ => String::new(),
    };
    let is_ptx = unit.images.iter().all(|image| matches!(image.label.kind, ImageKind::Ptx(_)));
    if unit.embedded.is_some() && is_ptx {
        let option = format!("-arch={}", arch.compute_name());
        return format!("embed PTX that is built with `{option}` or lower{toolkit}");
    }
    let step = if unit.role == Role::Whole { "compile" } else { "compile and device-link" };
    format!("{step} with {}{toolkit} (in CMake, add {number} to CUDA_ARCHITECTURES)", gencode(gpu))
}

fn fix(fit: &UnitFit, Target { gpu, driver }: Target) -> String {
    let older_toolkit = match driver.and_then(Driver::supports) {
        Some((release, _)) => format!("CUDA {release} or earlier"),
        None => "an older CUDA".to_owned(),
    };
    let suits_gpu = fit::feeds(fit.unit, Arch::plain(gpu.number));
    match fit.obstacle {
        _ if fit.runs == Runs::Unknown => ASK_THE_DRIVER.to_owned(),
        None | Some(Obstacle::NoImage | Obstacle::LeftOut(_) | Obstacle::UnknownKind) => {
            add_image(fit.unit, gpu)
        }
        Some(Obstacle::LtoIrOnly | Obstacle::Unlinked) if !suits_gpu => add_image(fit.unit, gpu),
        Some(obstacle @ (Obstacle::LtoIrOnly | Obstacle::Unlinked)) => format!(
            "device-link it with `nvcc -dlink{} -arch={gpu}` (in CMake, set \
             CUDA_RESOLVE_DEVICE_SYMBOLS), and audit the archive or program that holds the result",
            if obstacle == Obstacle::LtoIrOnly { " -dlto" } else { "" }
        ),
        Some(Obstacle::Driver(oldest, requirement)) => match requirement {
            Requirement::Gpu => format!("use {oldest}"),
            Requirement::Zstd => format!("compile with `--compress-mode=none`, or use {oldest}"),
            Requirement::Toolkit(_) => format!("build with {older_toolkit}, or use {oldest}"),
            Requirement::Isa(_) => {
                let add = format!("add machine code with {}", gencode(gpu));
                format!("build with {older_toolkit}, {add}, or use {oldest}")
            }
        },
        Some(Obstacle::Dropped(last)) => format!("use driver {last} or earlier"),
        Some(Obstacle::UnloadableBytes) => "save it as plain ASCII".to_owned(),
        Some(Obstacle::Refused) => "build it again".to_owned(),
    }
}

/// The toolchain that builds an output of a project.
pub struct Maker {
    pub release: Release,
    /// If the project has several.
    pub name: Option<String>,
}

impl Maker {
    /// The fix, where it is not the usual one. kernels.toml refuses nvcc's `-gencode`.
    pub fn fix(&self, fit: &UnitFit, Target { gpu, driver }: Target) -> Option<String> {
        let binary = format!("in kernels.toml, give it a [[binary]] whose `arch` has \"{gpu}\"");
        Some(match fit.obstacle.filter(|_| fit.runs != Runs::Unknown) {
            None if fit.runs == Runs::Jit => format!("{binary}, and load that"),
            Some(Obstacle::NoImage) => {
                format!("{binary}; the kernel's own `arch` must be that or older")
            }
            Some(Obstacle::Unlinked) => format!("{binary}, with `link = true`"),
            Some(Obstacle::Driver(oldest, Requirement::Isa(_) | Requirement::Toolkit(_))) => {
                let (branch, (release, _)) = (driver?.branch, driver?.supports()?);
                let upgrade = match &self.name {
                    None => format!("run `ptxbuild upgrade {release} --min-driver {branch}`"),
                    Some(name) => format!(
                        "run `ptxbuild upgrade {release} --toolchain {name}`, with `--min-driver {branch}` for the last toolchain"
                    ),
                };
                // Machine code loads on every driver of its major release.
                let or_binary = (self.release.major <= release.major)
                    .then(|| format!("; or {binary}, and load that"));
                format!("{upgrade}{}; or use {oldest}", or_binary.unwrap_or_default())
            }
            _ => return None,
        })
    }
}

/// `scale, reduce<float>(float*) and 3 more`.
fn kernels(unit: &Unit, most: usize) -> Readable<Option<String>> {
    let mut kernels = unit.contents()?.kernels.clone();
    if kernels.is_empty() {
        for input in &unit.inputs {
            kernels.extend_from_slice(&input.contents()?.kernels);
        }
    }
    kernels.sort_by_key(|name| names::is_library_filler(name));
    let spell = |name: &String| {
        // A template's name can fill a screen.
        const LONGEST: usize = 80;
        let spelling = names::spelled(name);
        match spelling.char_indices().nth(LONGEST) {
            Some((end, _)) if most < usize::MAX => format!("{}...", &spelling[..end]),
            _ => spelling,
        }
    };
    Ok((!kernels.is_empty()).then(|| text::join_some(kernels.iter().map(spell), most)))
}

/// A line or two for each unit that decides the verdict.
fn deciding_units(verdict: &Verdict, verbose: bool) -> Readable<Vec<String>> {
    let [most_units, most_kernels] =
        if verbose { [usize::MAX; 2] } else { [MOST_UNITS, MOST_KERNELS] };
    let mut lines = Vec::new();
    let mut named = 0;
    for (index, fit) in verdict.deciding().iter().enumerate() {
        if named == most_units {
            let more = text::count(verdict.deciding().len() - index, "more unit");
            lines.push(format!("and up to {more}; `-v` names them all"));
            break;
        }
        if !fit.unit.is_needed()? {
            continue;
        }
        named += 1;
        lines.push(fit.unit.with_place(&reason(fit)?));
        let inputs: Vec<_> =
            fit.unit.inputs.iter().filter_map(|input| input.source.as_ref()).collect();
        if !inputs.is_empty() {
            let more = if inputs.len() > most_units { ", ..." } else { "" };
            let shown = text::join(inputs.iter().take(most_units), ", ");
            lines.push(format!("  linked from: {shown}{more}"));
        }
        lines.extend(kernels(fit.unit, most_kernels)?.map(|names| format!("  kernels: {names}")));
    }
    Ok(lines)
}

/// The finding for a verdict other than `native`, as an error.
pub fn finding(path: &str, verdict: &Verdict, worst: &UnitFit, verbose: bool) -> Readable<Finding> {
    let Target { gpu, driver } = verdict.target;
    let on = driver.map_or(gpu.to_string(), |driver| format!("{gpu} with driver {driver}"));
    let (code, predicate) = match (verdict.runs, worst.obstacle) {
        (_, Some(Obstacle::UnloadableBytes)) => (Code::UnloadableBytes, "does not load".to_owned()),
        (_, Some(Obstacle::Refused)) => (Code::InvalidPtx, "does not load".to_owned()),
        (Runs::No, Some(Obstacle::LtoIrOnly | Obstacle::Unlinked)) => {
            (Code::NoImage, format!("does not run on {gpu}"))
        }
        (Runs::No, _) => (Code::NoImage, format!("does not run on {on}")),
        (Runs::Unknown, _) => (Code::UnknownCompatibility, format!("may or may not run on {on}")),
        (Runs::Native | Runs::Jit, _) => (Code::NoImage, format!("has no machine code for {gpu}")),
    };
    let rest = "the rest of the file runs; `--allow-partial` accepts a library that picks its kernels by GPU";
    let finding = Finding::about(code, path, predicate).details(deciding_units(verdict, verbose)?);
    let help = match refusal(worst)? {
        Some(refusal) => refusal.help().to_owned(),
        None => fix(worst, verdict.target),
    };
    Ok(finding.details(verdict.is_partial()?.then_some(rest)).help(help))
}

/// Names the images that no verdict could take into account.
pub fn unknown_images(path: &str, units: &[Unit]) -> Option<Finding> {
    let images = units.iter().flat_map(Unit::with_inputs).flat_map(|unit| &unit.images);
    let unknown = images.filter(|image| image.label.kind.is_unknown());
    let labels: BTreeSet<String> = unknown.map(|image| image.label.to_string()).collect();
    (!labels.is_empty()).then(|| {
        Finding::about(Code::UnknownCompatibility, path, "holds code that ptxbuild cannot judge")
            .details(labels)
            .help(ASK_THE_DRIVER)
            .warning()
    })
}

/// The warning about something that the audit could not look into.
pub fn skipped(path: &str, why: impl Into<String>) -> Finding {
    Finding::about(Code::Skipped, path, "was not audited")
        .detail(why)
        .help("if it holds device code, unpack or restore it and audit the result")
        .warning()
}

pub fn unread(path: &str, Skipped { member, unread }: Skipped) -> Finding {
    let path = member.map_or(path.to_owned(), |member| format!("{path}({member})"));
    let unjudged =
        || Finding::about(Code::Skipped, &path, "holds code that was not judged").warning();
    match unread {
        Unread::File(why) => skipped(&path, why),
        Unread::HostIr => skipped(&path, "the host compiler's `-flto` left it as its own IR")
            .help("audit the program or library that it is linked into"),
        Unread::Pieces(pieces) => {
            let pieces = pieces.iter().map(|(offset, what)| format!("{what} at byte {offset}"));
            let help = "if the program completes and loads it, audit what it loads; \
                        if not, build the file again";
            unjudged().detail(text::join_some(pieces, 4)).help(help)
        }
        Unread::InText => unjudged()
            .detail("it is text, where PTX may as well be an example, or source for a build")
            .help("if a program loads that PTX, add `--embedded`"),
    }
}

pub fn no_device_code(path: &str, why: &str) -> Finding {
    let help = "audit the library or program that holds the kernels; \
                `--embedded` judges PTX in text files; code that is compressed, \
                or built with the host's `-flto` and not yet linked, is out of sight";
    Finding::about(Code::NoImage, path, "holds no device code").detail(why).help(help)
}

pub fn unknown_gpu(gpu: Gpu) -> Finding {
    let newest = text::join(Release::known().next_back(), "");
    Finding::statement(Code::UnknownCompatibility, format!("{gpu} is not in ptxbuild's tables"))
        .detail("the general rules judged it; which drivers support it is unknown")
        .help(format!("check the number, or upgrade ptxbuild: its tables end at CUDA {newest}"))
        .warning()
}
