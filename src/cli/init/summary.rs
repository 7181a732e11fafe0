//! What `init` says last: what became of the files, what that costs, and what to run next.

use std::collections::BTreeMap;
use std::path::Path;

use crate::cli::render;
use crate::commands::init::pins::{self, Pinned};
use crate::commands::init::{ANY_TOOLKIT, Adopted, BuildSystem, InitOptions, InitReport, Proof};
use crate::cuda::Compiler;
use crate::cuda::{Arch, Isa};
use crate::util::text;

const MOST_NAMES: usize = 5;

pub fn label(file: &Adopted) -> &'static str {
    match file.proof {
        _ if file.frozen.is_some() => "frozen",
        Proof::Reproduced => "reproduced",
        Proof::NotReproduced => "not reproduced",
        Proof::Unverified => "unverified",
        Proof::New => "to be built",
    }
}

pub fn lines(report: &InitReport, options: &InitOptions) -> Vec<String> {
    let InitReport { files, foreign, proposal, written, variables, overwriters, .. } = report;
    let mut lines = Vec::from_iter((!files.is_empty()).then(|| tally(files)));
    if !foreign.is_empty() {
        let frozen = text::count(foreign.len(), "PTX file");
        lines.push(format!("{frozen} with no .cu source: frozen; check `inputs` in kernels.toml"));
    }
    let (pin, ceiling) = (proposal.main.pin, proposal.ceiling);
    let mut choice = if options.takes_any_toolkit(proposal) {
        format!("each build takes the newest CUDA {ANY_TOOLKIT} that its machine has")
    } else {
        format!("chose CUDA {pin}")
    };
    if proposal.compiler == Compiler::Nvrtc {
        choice += ", with NVRTC";
    }
    if options.has_ceiling() {
        choice += &format!("; the ISA limit is {ceiling}, {}", pins::who_loads(ceiling));
    }
    lines.push(choice);
    for (arch, &Pinned { pin: other, isa }) in &proposal.others {
        let takes = format!("takes CUDA {other}: ISA {isa}, {}", pins::who_loads(isa));
        lines.push(format!("CUDA {pin} cannot build {arch}, so that {takes}"));
    }
    let others = Vec::from_iter(files.iter().filter(|file| file.compiler != proposal.compiler));
    if let Some(Adopted { compiler, .. }) = others.first() {
        let names = text::join_some(others.iter().map(|file| &file.path), MOST_NAMES);
        lines.push(format!("only {compiler} reproduces these, so they keep it: {names}"));
    }
    let moving =
        Vec::from_iter(files.iter().filter(|it| it.made_by.is_some_and(|by| by != it.compiler)));
    if let Some(Adopted { made_by: Some(maker), compiler, .. }) = moving.first() {
        let names = text::join_some(moving.iter().map(|file| &file.path), MOST_NAMES);
        lines.push(format!(
            "{maker} reproduced these, so {compiler} may give them other code: {names}"
        ));
    }
    lines.extend(work_for_rebuild(report));
    for (name, folder) in variables {
        let advice = format!("set {name} wherever kernels are compiled");
        lines.push(format!("{advice}; here it is {}", folder.display()));
        lines.push("  where it is unset, `check` takes the headers there on trust".to_owned());
    }
    if !overwriters.is_empty() {
        let steps =
            text::join(overwriters.iter().map(|(path, line)| format!("{path}:{line}")), ", ");
        lines.push(format!("these run nvcc, and may write over the outputs: {steps}"));
        lines.push("  remove each such step, or have it run `ptxbuild rebuild`".to_owned());
    }
    if options.dry_run {
        lines.push("a dry run: nothing was written".to_owned());
        return lines;
    }
    lines.push(format!("wrote {}", text::join(written.iter().map(|(path, _)| path), ", ")));
    if report.wants_log {
        lines.push(
            "first: some flags are guesses; to have them exact, log the build as the warning says"
                .to_owned(),
        );
    }
    let commands = next_commands(report, options);
    let commands = text::join(commands.iter().map(|command| format!("`{command}`")), ", then ");
    if options.build_time {
        lines.push(format!("next: {commands}, and commit both TOML files"));
    } else {
        let files = "the outputs with both TOML files and kernels.lock";
        lines.push(format!("next: {commands}, and commit {files}"));
        lines.push("in CI, with no CUDA: `ptxbuild check`".to_owned());
    }
    let advice = report.systems.iter().filter_map(|system| advice(*system, options.build_time));
    lines.extend(advice.map(str::to_owned));
    lines
}

/// How a build takes part.
fn advice(system: BuildSystem, build_time: bool) -> Option<&'static str> {
    Some(match (system, build_time) {
        (BuildSystem::Cargo, true) => {
            r#"in build.rs: `ptxbuild::build(env!("CARGO_MANIFEST_DIR"));`, with the feature `build`"#
        }
        (BuildSystem::Cargo, false) => {
            r#"for `cargo test`: a test that calls `ptxbuild::assert_fresh(env!("CARGO_MANIFEST_DIR"))`"#
        }
        (BuildSystem::Dotnet, _) => {
            "for `dotnet build`: a PackageReference to `PtxBuild`, which checks the kernels and ships them"
        }
        (BuildSystem::CMake, true) => {
            "in CMake: include Ptxbuild.cmake, and call `ptxbuild_add_kernels(kernels)` in place of nvcc"
        }
        (BuildSystem::Meson, true) => {
            "in Meson: a `custom_target` that runs `ptxbuild build --out-dir DIR --depfile FILE` in place of nvcc"
        }
        (BuildSystem::Make, true) => {
            "in make: a rule that runs `ptxbuild build --out-dir DIR --stamp $@ --depfile FILE` in place of nvcc"
        }
        _ => return None,
    })
}

fn tally(files: &[Adopted]) -> String {
    let mut counts: BTreeMap<(Option<Proof>, &str), usize> = BTreeMap::new();
    for file in files {
        let order = file.frozen.is_none().then_some(file.proof);
        *counts.entry((order, label(file))).or_default() += 1;
    }
    let counts = render::tally(counts.into_iter().map(|((_, label), count)| (count, label)));
    format!("{}: {counts}", Adopted::count(files))
}

fn work_for_rebuild(InitReport { files, proposal, .. }: &InitReport) -> Vec<String> {
    let count = |is_so: &dyn Fn(&Adopted) -> bool| {
        files.iter().filter(|file| file.frozen.is_none() && is_so(file)).count()
    };
    let has = |files, what: &str| format!("rebuild has {} to {what}", text::count(files, "file"));
    let mut lines = Vec::new();
    let above = count(&|file| file.isa > Some(proposal.ceiling_for(file.arch)));
    if above > 0 {
        lines.push(has(above, "bring down to the ISA limit"));
    }
    // The ISAs of the files that rise to each ISA, and how many files move between two targets.
    let mut raises: BTreeMap<Isa, Vec<Isa>> = BTreeMap::new();
    let mut moves: BTreeMap<(Arch, Arch), usize> = BTreeMap::new();
    for file in files.iter().filter(|file| file.frozen.is_none()) {
        if let Some(from) = file.raised_from() {
            raises.entry(file.toolchain.isa).or_default().push(from);
        }
        if let Some(from) = file.moved_from {
            *moves.entry((from, file.arch)).or_default() += 1;
        }
    }
    for (&to, isas) in &raises {
        let work = has(isas.len(), "raise to the chosen toolkit's ISA");
        let lowest = isas.iter().copied().fold(to, Ord::min);
        lines.push(format!("{work}: {}", lost_drivers(lowest, to)));
    }
    if raises.keys().any(|to| *to > Isa::new(8, 0)) {
        let again = "run init again with `--force --min-driver DRIVER`, such as 525";
        lines.push(format!("to keep more drivers, {again}"));
    }
    for ((from, to), files) in moves {
        let lost = text::join(pins::lost_gpus(from, to), ", ");
        let lost =
            if lost.is_empty() { "no GPU".to_owned() } else { format!("the GPUs of {lost}") };
        lines.push(has(files, &format!("move from {from} to {to}, which loses {lost}")));
    }
    for file in files.iter().filter(|file| !file.lost_archs.is_empty()) {
        let (lost, pin) = (text::join(&file.lost_archs, ", "), file.toolchain.pin);
        lines.push(format!(
            "{} will have no code for {lost}, which CUDA {pin} cannot build",
            file.path
        ));
    }
    let unsigned = count(&|file| file.is_unsigned);
    if unsigned > 0 {
        let work = has(unsigned, "replace in which nvcc's heading is missing");
        lines.push(format!("{work}; it keeps a copy of each that git does not have"));
    }
    let broken = count(&|file| file.breaks_interface);
    if broken > 0 {
        lines.push(has(broken, "give other entry points"));
    }
    let unconfirmed = count(&|file| !file.is_confirmed);
    if unconfirmed > 0 {
        let claim = format!("the chosen CUDA builds {}", text::count(unconfirmed, "file"));
        let remedy = "init with `--force --install` does";
        lines.push(format!("no toolkit here could confirm that {claim}; {remedy}"));
    }
    lines
}

fn lost_drivers(from: Isa, to: Isa) -> String {
    // The tables' oldest driver loads more than an ISA from before them needs.
    let today = if from.release().is_some() { from.oldest_driver() } else { None };
    match (today, to.oldest_driver()) {
        (Some(old), Some(new)) => {
            format!("ISA {to} loses the drivers before {new}, where ISA {from} loads from {old} on")
        }
        (None, Some(new)) => {
            format!("from ISA {from} to {to}, which loses the drivers before {new}")
        }
        (_, None) => format!("from ISA {from} to {to}, {}", pins::who_loads(to)),
    }
}

/// What takes the project from here to a passing `check`.
pub fn next_commands(report: &InitReport, options: &InitOptions) -> Vec<String> {
    let InitReport { files, proposal, variables, .. } = report;
    let built: Vec<&Adopted> = files.iter().filter(|file| file.frozen.is_none()).collect();
    let mut commands = Vec::new();
    if built.iter().any(|file| !file.is_confirmed) {
        let mut install = "ptxbuild toolchain install".to_owned();
        if options.takes_any_toolkit(proposal) {
            install += &format!(" {}", built[0].toolchain.pin);
        }
        commands.push(install);
    }
    commands.extend(variables.iter().map(|(name, folder)| assignment(name, folder)));
    if options.build_time {
        commands.push("ptxbuild build --out-dir build/ptx".to_owned());
        return commands;
    }
    let accept = if files.iter().any(Adopted::needs_accepting) {
        " --accept-changes"
    } else if built.iter().any(|file| file.is_unsigned) {
        " --accept unlocked"
    } else {
        ""
    };
    commands.push(format!("ptxbuild rebuild{accept}"));
    commands
}

/// The command that sets a variable in sh, or on Windows in PowerShell.
fn assignment(name: &str, folder: &Path) -> String {
    let folder = folder.to_string_lossy();
    if cfg!(windows) {
        format!("$env:{name} = '{}'", folder.replace('\'', "''"))
    } else {
        format!("export {name}='{}'", folder.replace('\'', "'\\''"))
    }
}
