//! `ptxbuild doctor`

use std::collections::BTreeSet;

use serde_json::json;

use super::context::Context;
use super::render::Report;
use super::toolchain::describe_toolkits;
use crate::commands::doctor::{self, DoctorReport, HostFit, JudgedCompiler, Loadable};
use crate::cuda::Arch;
use crate::diagnostic::Result;
use crate::system::driver::LiveDriver;
use crate::toolchain::{Choice, host_compiler};
use crate::util::text;

#[derive(Debug, clap::Args)]
pub struct DoctorArgs {
    /// Judge this nvcc and no other
    #[arg(long, value_name = "PATH")]
    nvcc: Option<std::path::PathBuf>,
}

pub fn run(args: &DoctorArgs, context: &Context) -> Result<Report> {
    let machine = context.machine();
    let DoctorReport {
        inventory,
        found_compilers,
        host_compilers,
        archs,
        driver,
        loadable,
        findings,
    } = doctor::run(&machine, args.nvcc.as_deref())?;
    let mut report = Report { findings, ..Report::default() };

    report.heading("Toolkits");
    describe_toolkits(&mut report, &inventory);
    report.heading("Host compilers");
    if host_compilers.is_empty() && found_compilers.broken.is_empty() {
        let none = host_compiler::none_found(&found_compilers, &inventory.host_choice());
        report.line(format!("  {}: {}", none.problem, none.help));
    }
    describe_host_compilers(&mut report, &host_compilers, &found_compilers.broken);
    for (choice, archs) in inventory.choices.iter().zip(&archs) {
        report.heading(format!(
            "Toolchain `{}`: CUDA {}",
            choice.toolchain.name, choice.toolchain.pin
        ));
        describe_choice(&mut report, choice, archs);
    }
    report.heading("Driver");
    match &driver {
        Ok(live) => describe_driver(&mut report, live, &loadable),
        Err(error) => {
            report.line(format!("  {}", error.finding().headline()));
            report.line("  only `ptxbuild audit --load` needs one");
            report.field("driver", ());
        }
    }
    report.summary.push(match (inventory.choices.is_empty(), report.is_ok()) {
        (true, _) => {
            "There is no project here, so no toolkit is selected. `ptxbuild init` starts one."
                .to_owned()
        }
        (false, true) => "This machine can rebuild the project.".to_owned(),
        (false, false) => {
            "This machine cannot rebuild the project yet. `ptxbuild check` works without a toolkit."
                .to_owned()
        }
    });
    Ok(report)
}

fn describe_host_compilers(
    report: &mut Report,
    compilers: &[JudgedCompiler],
    broken: &[host_compiler::BrokenCompiler],
) {
    let (mut rows, mut described) = (Vec::new(), Vec::new());
    for JudgedCompiler { compiler, fits } in compilers {
        let fits = fits.iter().map(|(build, fit)| match fit {
            HostFit::Used => format!("used with nvcc {build}"),
            HostFit::Fits => format!("fits nvcc {build}"),
            HostFit::Refused(reason) => format!("not for nvcc {build}: {reason}"),
        });
        let (path, verdict) = (compiler.path.display().to_string(), text::join(fits, "; "));
        described.push(
            json!({ "name": compiler.name, "path": path, "verdict": verdict, "details": [] }),
        );
        rows.push(vec![compiler.name.clone(), path, verdict]);
    }
    for compiler in broken {
        let name = compiler.path.file_name().unwrap_or_default().display().to_string();
        let path = compiler.path.display().to_string();
        let verdict = format!("does not work: it {}", compiler.ending);
        described.push(
            json!({ "name": name, "path": path, "verdict": verdict, "details": compiler.said }),
        );
        rows.push(vec![name, path, verdict]);
        rows.extend(
            compiler.said.iter().map(|line| vec![String::new(), String::new(), line.clone()]),
        );
    }
    report.table(&[], rows);
    report.field("host_compilers", described);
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
    let gpus = live.devices.iter().map(|device| json!({ "name": device.name, "gpu": device.gpu }));
    let driver = json!({
        "version": live.version,
        "cuda": live.release.to_string(),
        "ptx_version": isa,
        "gpus": gpus.collect::<Vec<_>>(),
    });
    report.field("driver", driver);
}
