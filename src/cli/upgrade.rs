//! `ptxbuild upgrade`. What matters most comes first.

use serde::Serialize;

use super::context::Context;
use super::rebuild::Writing;
use super::render::{Report, row};
use super::{moves, rebuilt};
use crate::commands::upgrade::{self, Ceiling, ChangedKernel, UpgradeOptions, UpgradeReport};
use crate::commit::resources::Move;
use crate::config::root;
use crate::cuda::{Arch, Compiler, Driver, Gpu, Isa, Pin};
use crate::diagnostic::{Code, Result};
use crate::exec::Provenance;
use crate::ptx::names;
use crate::util::text::{self, Invalid};

const INTERFACE_CHANGES: [Code; 5] = [
    Code::EntryAdded,
    Code::EntryRemoved,
    Code::SignatureChanged,
    Code::VariableChanged,
    Code::TargetMismatch,
];

#[derive(Debug, clap::Args)]
pub struct UpgradeArgs {
    /// The CUDA release to move to, such as 13.1; or one nvcc build, such as 13.1.115
    #[arg(value_name = "VERSION", required_unless_present = "compiler")]
    pin: Option<Pin>,
    /// The compiler to move to: nvcc or nvrtc
    #[arg(long, value_name = "NAME")]
    compiler: Option<Compiler>,
    /// The toolchain of toolchains.toml to move [default: the default one]
    #[arg(long, value_name = "NAME")]
    toolchain: Option<String>,
    /// Compare registers and spills on this GPU [default: those of `resources`, or each kernel's `arch`]
    #[arg(long, value_name = "GPU", value_delimiter = ',')]
    gpu: Vec<Gpu>,
    /// Set the newest PTX ISA that the policy allows
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| text.parse::<Isa>()?.as_ceiling())]
    max_ptx_version: Option<Isa>,
    /// The same, by the oldest driver to support
    #[arg(long, value_name = "DRIVER", conflicts_with = "max_ptx_version", value_parser = known_driver)]
    min_driver: Option<Driver>,
    #[command(flatten)]
    writing: Writing,
}

fn known_driver(text: &str) -> Result<Driver, Invalid> {
    let driver: Driver = text.parse()?;
    driver.ceiling().map(|_| driver)
}

#[derive(Serialize)]
struct SideJson {
    cuda: Pin,
    compiler: Compiler,
    version: Option<Isa>,
    oldest_driver: Option<u16>,
}

pub fn run(args: &UpgradeArgs, context: &Context) -> Result<Report> {
    let options = UpgradeOptions {
        pin: args.pin,
        compiler: args.compiler,
        toolchain: args.toolchain.clone(),
        gpus: args.gpu.iter().map(|gpu| Arch::plain(gpu.number)).collect(),
        ceiling: args.max_ptx_version.map(Ceiling::Isa).or(args.min_driver.map(Ceiling::Driver)),
        rebuild: args.writing.options(&[]),
    };
    let upgraded =
        upgrade::run(&context.machine(), root::require(context.environment.cwd())?, options)?;
    let UpgradeReport { toolchain, pins, compilers, lost_archs, cost, rebuilt, .. } = &upgraded;
    let [from, to] = [0, 1].map(|side| match compilers {
        [old, new] if old == new => pins[side].to_string(),
        _ => format!("{} with {}", pins[side], compilers[side]),
    });

    let mut report = Report::default();
    report.heading(format!("CUDA {from} -> {to}, for toolchain `{toolchain}`"));
    report.table(&["what", "effect"], headlines(&upgraded));
    let heading = "Registers and memory, by one ptxas for both sides";
    moves::describe(&mut report, heading, cost.moves.clone());
    if !cost.changed.is_empty() {
        report.heading("Code, the most changed first");
        let rows = cost.changed.iter().map(cells);
        report.long_table(&["kernel", "instructions", "added or removed"], rows);
    }

    let [old, new] = [0, 1].map(|side| {
        let (cuda, compiler, version) = (pins[side], compilers[side], cost.isas[side]);
        let oldest_driver = version.and_then(Isa::oldest_driver).map(|driver| driver.branch);
        SideJson { cuda, compiler, version, oldest_driver }
    });
    report.field("toolchain", toolchain);
    report.field("old", old);
    report.field("new", new);
    report.field("lost_architectures", lost_archs);
    report.field("changed", &cost.changed);
    rebuilt::conclude(&mut report, rebuilt);
    if rebuilt.committed && from != to {
        let advice = "see that its comments, and any `reason`, still hold";
        report.summary.push(format!("toolchains.toml asks for CUDA {to} now; {advice}"));
    }
    Ok(report)
}

fn headlines(upgraded: &UpgradeReport) -> Vec<Vec<String>> {
    let UpgradeReport { lost_archs, cost, rebuilt, .. } = upgraded;
    let mut lines = Vec::new();
    if let [Some(old), Some(new)] = cost.isas {
        let drivers = match (old.oldest_driver(), new.oldest_driver()) {
            (Some(was), Some(is)) if was < is => {
                format!("{is} or later; until now, {was} was enough")
            }
            (Some(was), Some(is)) if was > is => format!("{is} or later, where it was {was}"),
            (_, Some(is)) => format!("{is} or later, as before"),
            (_, None) => "the oldest that loads it is unknown".to_owned(),
        };
        lines.push(row!["drivers", drivers]);
        for (name, isa) in &upgraded.ahead {
            let stays = format!(
                "stays at ISA {isa}, which needs a newer driver; `--toolchain {name}` moves it"
            );
            lines.push(row![format!("toolchain `{name}`"), stays]);
        }
        let isa = if old == new { format!("{new}, as before") } else { format!("{old} -> {new}") };
        lines.push(row!["PTX ISA", isa]);
    }
    let lost = match text::join(lost_archs, ", ") {
        archs if archs.is_empty() => "none is lost".to_owned(),
        archs => format!("{archs} can no longer be built; this toolchain commits nothing for them"),
    };
    lines.push(row!["architectures", lost]);

    let failed = rebuilt.kernels.iter().filter(|it| it.provenance == Provenance::Failed).count();
    if failed > 0 {
        let files = text::count(failed, "file");
        lines.push(row!["failures", format!("{files} did not compile, and so cannot be compared")]);
    }
    let findings = rebuilt.findings.iter().chain(&rebuilt.accepted);
    let interface = match findings.filter(|it| INTERFACE_CHANGES.contains(&it.code)).count() {
        0 => "the same".to_owned(),
        changes => format!("{}, listed below", text::count(changes, "change")),
    };
    lines.push(row!["interface", interface]);
    if !cost.gpus.is_empty() {
        let gpus = text::join(&cost.gpus, ", ");
        let count = |holds: fn(&&Move) -> bool| cost.moves.iter().filter(holds).count();
        let spills = match count(|it| it.new.spill_bytes > it.old.spill_bytes) {
            0 => format!("none is new on {gpus}"),
            worse => format!("more in {} on {gpus}", text::count(worse, "kernel")),
        };
        let more = count(|it| it.new.registers > it.old.registers);
        let registers = match count(|it| it.new.registers < it.old.registers) {
            0 if more == 0 => "the same".to_owned(),
            fewer => format!("more in {}, fewer in {fewer}", text::count(more, "kernel")),
        };
        lines.extend([row!["spills", spills], row!["registers", registers]]);
    }
    let code = match cost.changed.len() {
        0 => "the same".to_owned(),
        changed => format!("changed in {changed} of {}", text::count(cost.kernels, "kernel")),
    };
    lines.push(row!["code", code]);
    lines
}

fn cells(kernel: &ChangedKernel) -> Vec<String> {
    let ChangedKernel { entry, old_instructions: old, new_instructions: new, .. } = kernel;
    let name = names::without_parameters(entry).unwrap_or_else(|| entry.clone());
    row![name, format!("{old} -> {new}"), kernel.distance]
}
