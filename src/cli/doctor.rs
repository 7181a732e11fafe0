//! `ptxbuild doctor`

use std::collections::BTreeSet;

use serde::Serialize;

use super::context::Context;
use super::render::{Report, row};
use super::toolchain::describe_toolkits;
use crate::commands::doctor::{self, JudgedCompiler, Loadable};
use crate::cuda::{Arch, Compiler, Isa};
use crate::diagnostic::Result;
use crate::system::driver::{Device, LiveDriver};
use crate::toolchain::{Choice, host_compiler};
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct DoctorArgs {
    /// Judge this nvcc and no other
    #[arg(long, value_name = "PATH")]
    nvcc: Option<std::path::PathBuf>,
}

#[derive(Serialize)]
struct DriverJson<'a> {
    version: Option<&'a str>,
    cuda: String,
    ptx_version: Option<Isa>,
    gpus: &'a [Device],
}

pub fn run(args: &DoctorArgs, context: &Context) -> Result<Report> {
    let machine = context.machine();
    let examined = doctor::run(&machine, args.nvcc.as_deref())?;
    let (inventory, found) = (&examined.inventory, &examined.found);
    let mut report = Report::of(examined.findings);

    report.heading("Toolkits");
    describe_toolkits(&mut report, inventory);
    report.heading("Host compilers");
    let is_nvrtcs = |choice: &Choice| choice.toolchain.compiler == Compiler::Nvrtc;
    if !inventory.choices.is_empty() && inventory.choices.iter().all(is_nvrtcs) {
        report.line("  NVRTC needs none");
    } else if examined.host_compilers.is_empty() {
        let none = host_compiler::none_found(found, &inventory.compiler_choice());
        report.line(format!("  {}: {}", none.problem, none.help));
    }
    let mut rows = Vec::new();
    for JudgedCompiler { name, path, verdict, details } in &examined.host_compilers {
        rows.push(row![name, path, verdict]);
        rows.extend(details.iter().map(|line| row!["", "", line]));
    }
    report.table(&[], rows);
    report.field("host_compilers", &examined.host_compilers);
    for (choice, archs) in inventory.choices.iter().zip(&examined.archs) {
        let toolchain = &choice.toolchain;
        let with = if toolchain.compiler == Compiler::Nvrtc { ", with NVRTC" } else { "" };
        report.heading(format!("Toolchain `{}`: CUDA {}{with}", toolchain.name, toolchain.pin));
        describe_choice(&mut report, choice, archs);
    }
    report.heading("Driver");
    match &examined.driver {
        Ok(live) => describe_driver(&mut report, live, &examined.loadable),
        Err(error) => {
            report.line(format!("  {}", error.finding().headline()));
            report.line("  only `ptxbuild audit --load` needs one");
            report.field("driver", serde_json::Value::Null);
        }
    }
    let conclusion = if inventory.choices.is_empty() {
        "There is no project here, so no toolkit is selected. `ptxbuild init` starts one."
    } else if report.is_ok() {
        "This machine can rebuild the project."
    } else {
        "This machine cannot rebuild the project yet. `ptxbuild check` works without a toolkit."
    };
    report.summary.push(conclusion.to_owned());
    Ok(report)
}

fn describe_choice(report: &mut Report, choice: &Choice, archs: &BTreeSet<Arch>) {
    let Ok(toolkit) = &choice.selected else { return report.line("  no usable toolkit matches") };
    let why = if choice.locked == Some(toolkit.facts.build) {
        "it is the build in kernels.lock".to_owned()
    } else if let Some(variable) = toolkit.named_by {
        format!("{variable} names it")
    } else {
        "it is the newest that suits the project".to_owned()
    };
    let mut rows = vec![row!["selected", format!("{}: {why}", toolkit.path.display())]];
    rows.extend(choice.toolchain.reason.iter().map(|reason| row!["reason", reason]));
    if !choice.toolchain.libraries.is_empty() {
        rows.push(row!["libraries", text::join(&choice.toolchain.libraries, ", ")]);
    }
    let (buildable, others): (Vec<Arch>, Vec<Arch>) =
        archs.iter().partition(|&&arch| toolkit.can_build(arch));
    for (label, archs) in [("builds", buildable), ("cannot build", others)] {
        if !archs.is_empty() {
            rows.push(row![label, text::join(archs, ", ")]);
        }
    }
    report.table(&[], rows);
}

fn describe_driver(report: &mut Report, live: &LiveDriver, loadable: &[Loadable]) {
    let isa = live.release.isa();
    let name = live.version.clone().or(live.driver.map(|driver| driver.to_string()));
    let limit = isa.map(|isa| format!(", PTX ISA {isa}")).unwrap_or_default();
    let supports = format!("supports up to CUDA {}{limit}", live.release);
    let mut rows = vec![vec![name.unwrap_or_default(), supports]];
    for (index, device) in live.devices.iter().enumerate() {
        let answer = match loadable.get(index) {
            None => String::new(),
            Some(Loadable { total: 0, .. }) => {
                "the project has nothing to load: none of its PTX is built".to_owned()
            }
            Some(&Loadable { loaded, total }) => {
                format!("loads {loaded} of {}", text::count(total, "kernel"))
            }
        };
        rows.push(vec![format!("{} ({})", device.name, device.gpu), answer]);
    }
    report.table(&[], rows);
    let (version, cuda) = (live.version.as_deref(), live.release.to_string());
    report.field("driver", DriverJson { version, cuda, ptx_version: isa, gpus: &live.devices });
}
