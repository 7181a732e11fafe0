//! `ptxbuild toolchain`, and the list of toolkits that `doctor` shares.

use std::collections::BTreeSet;

use serde_json::json;

use super::context::Context;
use super::render::Report;
use crate::commands::install;
use crate::cuda::Pin;
use crate::diagnostic::Result;
use crate::toolchain::install::Installed;
use crate::toolchain::{Choice, Inspection, Inventory, Toolkit};
use crate::util::text;

#[derive(Debug, clap::Subcommand)]
pub enum ToolchainAction {
    /// List every toolkit on this machine
    List,
    /// Install a toolkit into PTXBUILD_HOME
    Install {
        /// 12.8, 12.8.1 or 12.8.93 [default: each that toolchains.toml asks for, at its locked build]
        version: Option<Pin>,
        /// Fetch nothing; say what to do instead
        #[arg(long)]
        offline: bool,
    },
}

pub fn run(action: &ToolchainAction, context: &Context) -> Result<Report> {
    let machine = context.machine();
    let mut report = Report::default();
    match action {
        ToolchainAction::List => describe_toolkits(&mut report, &Inventory::take(&machine, None)?),
        ToolchainAction::Install { version, offline } => {
            describe_installed(&mut report, &install::run(&machine, *version, *offline)?)
        }
    }
    Ok(report)
}

fn describe_installed(report: &mut Report, toolkits: &[Installed]) {
    let mut described = Vec::new();
    for installed in toolkits {
        let state = if installed.is_new { "is now" } else { "was already" };
        let libraries = match &installed.libraries[..] {
            [] => String::new(),
            libraries => format!(", with the headers of {}", text::join(libraries, ", ")),
        };
        report.summary.push(format!(
            "nvcc {} {state} installed in {}{libraries}",
            installed.build,
            installed.folder.display()
        ));
        described.push(json!({
            "version": installed.build,
            "path": installed.folder.to_string_lossy(),
            "libraries": installed.libraries,
            "new": installed.is_new,
        }));
    }
    report.field("installed", described);
}

fn verdict(inventory: &Inventory, inspection: &Inspection) -> String {
    let toolkit = match &inspection.result {
        Ok(toolkit) => toolkit,
        Err(unusable) => return format!("unusable: {}", unusable.problem),
    };
    if inventory.is_selected(inspection) {
        return "selected".to_owned();
    }
    let mut lacking = BTreeSet::new();
    for Choice { toolchain, .. } in &inventory.choices {
        if toolchain.pin.accepts(toolkit.facts.build) {
            let missing = toolkit.missing_libraries(&toolchain.libraries);
            if missing.is_empty() {
                return "usable".to_owned();
            }
            lacking.extend(missing);
        }
    }
    if !lacking.is_empty() {
        format!("usable, but lacks the headers of {}", text::join(lacking, ", "))
    } else if inventory.choices.is_empty() {
        "usable".to_owned()
    } else {
        "usable, but not the version asked for".to_owned()
    }
}

pub fn describe_toolkits(report: &mut Report, inventory: &Inventory) {
    let (mut rows, mut described) = (Vec::new(), Vec::new());
    for inspection in &inventory.inspections {
        let (build, isa, unusable) = match &inspection.result {
            Ok(toolkit) => (Some(toolkit.facts.build), Some(toolkit.facts.isa), None),
            Err(unusable) => (inspection.build, unusable.isa, Some(unusable)),
        };
        let (nvcc, origins) =
            (inspection.candidate.nvcc.to_string_lossy(), &inspection.candidate.origins);
        let mark = if inventory.is_selected(inspection) { "*" } else { " " };
        let version = build.map_or("?".to_owned(), |build| build.to_string());
        let emitted = isa.map_or(String::new(), |isa| format!("ISA {isa}"));
        rows.push(vec![
            format!("{mark} {version}"),
            emitted,
            format!("{nvcc} (from: {})", text::join(origins, ", ")),
        ]);
        let notes = unusable.into_iter().flat_map(|unusable| {
            unusable.details.iter().cloned().chain([format!("fix: {}", unusable.help)])
        });
        rows.extend(
            [verdict(inventory, inspection)]
                .into_iter()
                .chain(notes)
                .map(|note| vec![String::new(), String::new(), note]),
        );
        described.push(json!({
            "nvcc": nvcc,
            "version": build,
            "ptx_version": isa,
            "libraries": inspection.result.as_ref().ok().map(Toolkit::libraries),
            "usable": unusable.is_none(),
            "selected": inventory.is_selected(inspection),
            "origins": origins.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "problem": unusable.map(|unusable| &unusable.problem),
            "details": unusable.map_or(&[][..], |unusable| &unusable.details),
            "help": unusable.map(|unusable| &unusable.help),
        }));
    }
    if rows.is_empty() {
        report.line("  no toolkit was found; `ptxbuild toolchain install VERSION` fetches one");
    }
    report.table(&[], rows);
    inventory.finder.skipped.iter().for_each(|skipped| report.line(format!("  {skipped}")));
    report.field("toolkits", described);
    report.field("skipped", &inventory.finder.skipped);
}
