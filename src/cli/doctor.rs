//! `ptxbuild doctor`

use std::collections::BTreeSet;

use serde::Serialize;

use super::context::Context;
use super::render::Report;
use super::toolchain::{ToolkitsJson, describe_toolkits};
use crate::commands::doctor::{self, CompilerFit, JudgedCompiler, Loadable};
use crate::cuda::{Arch, Isa};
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
struct DoctorJson<'a> {
    #[serde(flatten)]
    toolkits: ToolkitsJson<'a>,
    host_compilers: Vec<HostCompilerJson<'a>>,
    driver: Option<DriverJson<'a>>,
}

#[derive(Serialize)]
struct HostCompilerJson<'a> {
    name: String,
    path: String,
    verdict: String,
    details: &'a [String],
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
    let (inventory, found) = (&examined.inventory, &examined.found_compilers);
    let mut report = Report { findings: examined.findings, ..Report::default() };

    report.heading("Toolkits");
    let toolkits = describe_toolkits(&mut report, inventory);
    report.heading("Host compilers");
    if examined.host_compilers.is_empty() && found.broken.is_empty() {
        let none = host_compiler::none_found(found, &inventory.compiler_choice());
        report.line(format!("  {}: {}", none.problem, none.help));
    }
    let host_compilers =
        describe_host_compilers(&mut report, &examined.host_compilers, &found.broken);
    for (choice, archs) in inventory.choices.iter().zip(&examined.archs) {
        let toolchain = &choice.toolchain;
        report.heading(format!("Toolchain `{}`: CUDA {}", toolchain.name, toolchain.pin));
        describe_choice(&mut report, choice, archs);
    }
    report.heading("Driver");
    if let Err(error) = &examined.driver {
        report.line(format!("  {}", error.finding().headline()));
        report.line("  only `ptxbuild audit --load` needs one");
    }
    let live = examined.driver.as_ref().ok();
    let driver = live.map(|live| describe_driver(&mut report, live, &examined.loadable));
    report.set_json(DoctorJson { toolkits, host_compilers, driver });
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

fn describe_host_compilers<'a>(
    report: &mut Report,
    compilers: &[JudgedCompiler],
    broken: &'a [host_compiler::BrokenCompiler],
) -> Vec<HostCompilerJson<'a>> {
    let mut described = Vec::new();
    for JudgedCompiler { compiler, fits } in compilers {
        let fits = fits.iter().map(|(build, fit)| match fit {
            CompilerFit::Used => format!("used with nvcc {build}"),
            CompilerFit::Fits => format!("fits nvcc {build}"),
            CompilerFit::Refused(reason) => format!("not for nvcc {build}: {reason}"),
        });
        let (path, verdict) = (compiler.path.display().to_string(), text::join(fits, "; "));
        described.push(HostCompilerJson {
            name: compiler.name.clone(),
            path,
            verdict,
            details: &[],
        });
    }
    described.extend(broken.iter().map(|compiler| HostCompilerJson {
        name: compiler.path.file_name().unwrap_or_default().display().to_string(),
        path: compiler.path.display().to_string(),
        verdict: format!("does not work: it {}", compiler.ending),
        details: &compiler.said,
    }));
    let mut rows = Vec::new();
    for HostCompilerJson { name, path, verdict, details } in &described {
        rows.push(vec![name.clone(), path.clone(), verdict.clone()]);
        rows.extend(details.iter().map(|line| vec![String::new(), String::new(), line.clone()]));
    }
    report.table(&[], rows);
    described
}

fn describe_choice(report: &mut Report, choice: &Choice, archs: &BTreeSet<Arch>) {
    let Ok(toolkit) = &choice.selected else { return report.line("  no usable toolkit matches") };
    let why = if choice.locked == Some(toolkit.facts.build) {
        "it is the build in kernels.lock"
    } else {
        "it is the newest that suits the project"
    };
    let mut rows = vec![vec!["selected".to_owned(), format!("{}: {why}", toolkit.nvcc.display())]];
    if let Some(reason) = &choice.toolchain.reason {
        rows.push(vec!["reason".to_owned(), reason.clone()]);
    }
    if !choice.toolchain.libraries.is_empty() {
        rows.push(vec!["libraries".to_owned(), text::join(&choice.toolchain.libraries, ", ")]);
    }
    let (buildable, others): (Vec<Arch>, Vec<Arch>) =
        archs.iter().partition(|&&arch| toolkit.can_build(arch));
    for (label, archs) in [("builds", buildable), ("cannot build", others)] {
        if !archs.is_empty() {
            rows.push(vec![label.to_owned(), text::join(archs, ", ")]);
        }
    }
    report.table(&[], rows);
}

fn describe_driver<'a>(
    report: &mut Report,
    live: &'a LiveDriver,
    loadable: &[Loadable],
) -> DriverJson<'a> {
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
    let cuda = live.release.to_string();
    DriverJson { version: live.version.as_deref(), cuda, ptx_version: isa, gpus: &live.devices }
}
