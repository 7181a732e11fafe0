//! `ptxbuild upgrade`. What matters most comes first.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::context::Context;
use super::rebuild::Writing;
use super::render::Report;
use super::{moves, rebuilt};
use crate::commands::upgrade::{self, Ceiling, ChangedKernel, UpgradeOptions, UpgradeReport};
use crate::config::root;
use crate::cuda::{Arch, Driver, Gpu, Isa, Pin};
use crate::diagnostic::{Code, Finding, Result};
use crate::exec::Provenance;
use crate::ptx::names;
use crate::util::text::{self, Invalid};

#[derive(Debug, clap::Args)]
pub struct UpgradeArgs {
    /// The CUDA release to move to, such as 13.1; or one nvcc build, such as 13.1.115
    #[arg(value_name = "VERSION")]
    pin: Pin,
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

pub fn run(args: &UpgradeArgs, context: &Context) -> Result<Report> {
    let options = UpgradeOptions {
        pin: args.pin,
        toolchain: args.toolchain.clone(),
        gpus: args.gpu.iter().map(|gpu| Arch::plain(gpu.number)).collect(),
        ceiling: args.max_ptx_version.map(Ceiling::Isa).or(args.min_driver.map(Ceiling::Driver)),
        rebuild: args.writing.options(),
    };
    let upgraded =
        upgrade::run(&context.machine(), root::require(context.environment.cwd())?, options)?;
    let UpgradeReport { toolchain, pins: [from, to], lost_archs, cost, rebuilt } = &upgraded;

    let mut report = Report::default();
    report.heading(format!("CUDA {from} -> {to}, for toolchain `{toolchain}`"));
    report.table(
        &["what", "effect"],
        headlines(&upgraded)
            .into_iter()
            .map(|(what, effect)| vec![what.to_owned(), effect])
            .collect(),
    );
    moves::describe(&mut report, "Registers and memory, by one ptxas for both sides", &cost.moves);
    if !cost.changed.is_empty() {
        report.heading("Code, the most changed first");
        report.long_table(
            &["kernel", "instructions", "added or removed"],
            cost.changed.iter().map(row).collect(),
        );
    }

    let side = |pin: &Pin, isa: Option<Isa>| json!({ "cuda": pin, "version": isa, "oldest_driver": isa.and_then(Isa::oldest_driver).map(|driver| driver.branch) });
    report.field("toolchain", toolchain);
    report.field("old", side(from, cost.isas[0]));
    report.field("new", side(to, cost.isas[1]));
    report.field("lost_architectures", lost_archs);
    let changed = cost.changed.iter().map(|it| json!({ "path": it.path, "entry": it.entry, "old_instructions": it.instructions[0], "new_instructions": it.instructions[1] }));
    report.field("changed", changed.collect::<Value>());
    rebuilt::conclude(&mut report, rebuilt);
    if rebuilt.committed && from != to {
        report.summary.push(format!(
            "toolchains.toml asks for CUDA {to} now; see that its comments, and any `reason`, still hold"
        ));
    }
    Ok(report)
}

fn headlines(
    UpgradeReport { lost_archs, cost, rebuilt, .. }: &UpgradeReport,
) -> Vec<(&'static str, String)> {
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
        lines.push(("drivers", drivers));
        lines.push((
            "PTX ISA",
            if old == new { format!("{new}, as before") } else { format!("{old} -> {new}") },
        ));
    }
    let lost = format!(
        "{} can no longer be built; this toolchain commits nothing for them",
        text::join(lost_archs, ", ")
    );
    lines.push((
        "architectures",
        if lost_archs.is_empty() { "none is lost".to_owned() } else { lost },
    ));

    let is_of_the_interface = |it: &&Finding| {
        matches!(
            it.code,
            Code::EntryAdded
                | Code::EntryRemoved
                | Code::SignatureChanged
                | Code::VariableChanged
                | Code::TargetMismatch
        )
    };
    let failed =
        rebuilt.kernels.iter().filter(|kernel| kernel.provenance == Provenance::Failed).count();
    if failed > 0 {
        lines.push((
            "failures",
            format!("{} did not compile, and so cannot be compared", text::count(failed, "file")),
        ));
    }
    lines.push((
        "interface",
        match rebuilt.findings.iter().chain(&rebuilt.accepted).filter(is_of_the_interface).count() {
            0 => "the same".to_owned(),
            changes => format!("{}, listed below", text::count(changes, "change")),
        },
    ));
    if !cost.gpus.is_empty() {
        let gpus = text::join(&cost.gpus, ", ");
        let worse = cost.moves.iter().filter(|it| it.new.spill_bytes > it.old.spill_bytes).count();
        lines.push((
            "spills",
            if worse == 0 {
                format!("none is new on {gpus}")
            } else {
                format!("more in {} on {gpus}", text::count(worse, "kernel"))
            },
        ));
        let tally = |order| {
            cost.moves.iter().filter(|it| it.new.registers.cmp(&it.old.registers) == order).count()
        };
        let registers = match (tally(Ordering::Greater), tally(Ordering::Less)) {
            (0, 0) => "the same".to_owned(),
            (more, fewer) => format!("more in {}, fewer in {fewer}", text::count(more, "kernel")),
        };
        lines.push(("registers", registers));
    }
    lines.push((
        "code",
        if cost.changed.is_empty() {
            "the same".to_owned()
        } else {
            format!("changed in {} of {}", cost.changed.len(), text::count(cost.kernels, "kernel"))
        },
    ));
    lines
}

fn row(
    ChangedKernel { entry, instructions: [old, new], distance, .. }: &ChangedKernel,
) -> Vec<String> {
    vec![
        names::without_parameters(entry).unwrap_or_else(|| entry.clone()),
        format!("{old} -> {new}"),
        distance.to_string(),
    ]
}
