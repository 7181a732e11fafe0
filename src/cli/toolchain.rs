//! `ptxbuild toolchain`, and the list of toolkits that `doctor` shares.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::context::Context;
use super::render::{Report, row};
use crate::commands::install;
use crate::cuda::{Compiler, Isa, Library, NvccVersion, Pin};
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
        /// nvcc or nvrtc [default: what toolchains.toml asks for, or else nvcc]
        #[arg(long, value_name = "NAME")]
        compiler: Option<Compiler>,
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
        ToolchainAction::Install { version, compiler, offline } => {
            describe_installed(&mut report, &install::run(&machine, *version, *compiler, *offline)?)
        }
    }
    Ok(report)
}

#[derive(Serialize)]
struct InstalledJson<'a> {
    compiler: Compiler,
    version: NvccVersion,
    path: String,
    libraries: &'a [Library],
    new: bool,
}

fn describe_installed(report: &mut Report, toolkits: &[Installed]) {
    let mut installed = Vec::new();
    for Installed { folder, compiler, build, libraries, is_new } in toolkits {
        let path = folder.display().to_string();
        let state = if *is_new { "is now" } else { "was already" };
        let mut line = format!("{compiler} {build} {state} installed in {path}");
        if !libraries.is_empty() {
            line += &format!(", with the headers of {}", text::join(libraries, ", "));
        }
        report.summary.push(line);
        installed.push(InstalledJson {
            compiler: *compiler,
            version: *build,
            path,
            libraries,
            new: *is_new,
        });
    }
    report.field("installed", installed);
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
        if toolchain.pin.accepts(toolkit.facts.build) && toolchain.compiler == toolkit.compiler() {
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
    } else if inventory.choices.iter().all(|it| it.toolchain.compiler != toolkit.compiler()) {
        format!("usable, with `compiler = \"{}\"`", toolkit.compiler().name())
    } else {
        "usable, but not the version asked for".to_owned()
    }
}

#[derive(Serialize)]
struct ToolkitJson<'a> {
    #[serde(flatten)]
    path: BTreeMap<Compiler, String>,
    version: Option<NvccVersion>,
    ptx_version: Option<Isa>,
    libraries: Option<Vec<Library>>,
    usable: bool,
    selected: bool,
    origins: Vec<String>,
    problem: Option<&'a str>,
    details: &'a [String],
    help: Option<&'a str>,
}

pub fn describe_toolkits(report: &mut Report, inventory: &Inventory) {
    let (mut rows, mut toolkits, mut libraries) = (Vec::new(), Vec::new(), Vec::new());
    for inspection in &inventory.inspections {
        let (version, ptx_version, unusable) = match &inspection.result {
            Ok(toolkit) => (Some(toolkit.facts.build), Some(toolkit.facts.isa), None),
            Err(unusable) => (inspection.build, unusable.isa, Some(unusable)),
        };
        let (compiler, path) = (inspection.candidate.compiler, inspection.candidate.path.display());
        let toolkit = ToolkitJson {
            path: [(compiler, path.to_string())].into(),
            version,
            ptx_version,
            libraries: inspection.result.as_ref().ok().map(Toolkit::libraries),
            usable: unusable.is_none(),
            selected: inventory.is_selected(inspection),
            origins: inspection.candidate.origins.iter().map(ToString::to_string).collect(),
            problem: unusable.map(|unusable| &*unusable.problem),
            details: unusable.map_or(&[], |unusable| &unusable.details),
            help: unusable.map(|unusable| &*unusable.help),
        };
        let mark = if toolkit.selected { "*" } else { " " };
        let kind = if compiler == Compiler::Nvrtc { "NVRTC " } else { "" };
        rows.push(vec![
            format!(
                "{mark} {kind}{}",
                version.map_or("?".to_owned(), |version| version.to_string())
            ),
            ptx_version.map_or(String::new(), |isa| format!("ISA {isa}")),
            format!("{path} (from: {})", toolkit.origins.join(", ")),
        ]);
        let mut notes = vec![verdict(inventory, inspection)];
        notes.extend_from_slice(toolkit.details);
        notes.extend(toolkit.help.map(|help| format!("fix: {help}")));
        rows.extend(notes.into_iter().map(|note| row!["", "", note]));
        if compiler == Compiler::Nvcc { &mut toolkits } else { &mut libraries }.push(toolkit);
    }
    if rows.is_empty() {
        report.line("  no toolkit was found; `ptxbuild toolchain install VERSION` fetches one");
    }
    report.table(&[], rows);
    inventory.finder.skipped.iter().for_each(|skipped| report.line(format!("  {skipped}")));
    report.field("toolkits", toolkits);
    report.field("nvrtc", libraries);
    report.field("skipped", &inventory.finder.skipped);
}
