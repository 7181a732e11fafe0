//! From the project's files to the outputs to adopt. It starts no compiler.

use std::collections::{BTreeMap, BTreeSet};

use super::inventory::ProjectFiles;
use super::pairing;
use super::sources::{Source, SourceReader};
use crate::check::PtxFile;
use crate::commands::init::hints::evidence::Evidence;
use crate::commands::init::hints::given::Given;
use crate::commands::init::hints::scripts::{self, Script, ScriptCommand};
use crate::commands::init::hints::settings::KnownFlag;
use crate::commands::init::hints::subject::{Committed, Hints, Subject};
use crate::commands::init::search::pins::USUAL_ARCH;
use crate::commands::init::search::vote::most_common;
use crate::config::{RelPath, Standard, shell};
use crate::cuda::Arch;
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::ptx::Refusal;
use crate::util::files::{self, Limit};
use crate::util::text::{self, Invalid};

const EXAMPLE_PATH: &str = "kernels/saxpy.cu";

pub struct Discovery<'a> {
    pub hints: Hints<'a>,
    sources: Vec<Source>,
    scripts: Vec<Script>,
    /// The scripts' commands, by the stem of a source or of a PTX file.
    claims: BTreeMap<String, Vec<ScriptCommand>>,
    /// The commands that a README gives.
    readme: Vec<ScriptCommand>,
    pub ptx: Vec<Found>,
    /// Each output with its source, whether or not it exists yet.
    outputs: Vec<(RelPath, RelPath)>,
    /// Whether the project has no kernel, so that one must be written for the configuration to load.
    pub needs_example: bool,
    pub findings: Vec<Finding>,
}

pub struct Found {
    pub path: RelPath,
    pub file: PtxFile,
    evidence: Evidence,
}

impl<'a> Discovery<'a> {
    /// `ruled_out` holds PTX files with sources that are known not to make them.
    pub fn of(
        inventory: &ProjectFiles,
        given: &'a Given,
        ruled_out: &BTreeSet<(RelPath, RelPath)>,
        build_time: bool,
    ) -> Result<Self> {
        let scripts = scripts::find(inventory);
        let hinted = scripts.iter().flat_map(Script::include_folders).collect();
        let mut reader = SourceReader::new(inventory, &hinted, given);
        let (mut sources, mut findings) = (Vec::new(), inventory.skipped.clone());
        for path in inventory.with_extension("cu") {
            match shell::check_path(path.as_str()) {
                Ok(()) => sources.push(reader.read(path)),
                Err(Invalid { problem, help }) => {
                    let finding = Finding::about(Code::InvalidConfig, path, "is left out");
                    findings.push(finding.detail(problem).help(help).warning());
                }
            }
        }
        let read = |path: &RelPath| {
            let bytes =
                files::read(&path.under(inventory.root), Limit::PTX).cannot("read", path)?;
            let file = PtxFile::of(&bytes);
            let needs_link = file.refusal.as_ref().is_some_and(Refusal::needs_link);
            let evidence = Evidence::of(&text::without_encoding(&bytes), needs_link);
            Ok(Found { path: path.clone(), file, evidence })
        };
        let mut ptx: Vec<Found> = Vec::new();
        if !build_time {
            ptx = inventory.with_extension("ptx").map(read).collect::<Result<_>>()?;
        }

        let paths = sources.iter().map(|source| &source.path).chain(ptx.iter().map(|it| &it.path));
        let stems = paths.map(RelPath::stem).collect();
        let mut claims: BTreeMap<String, Vec<ScriptCommand>> = BTreeMap::new();
        for (stem, claim) in scripts.iter().flat_map(|script| script.claims(&stems)) {
            claims.entry(stem.to_owned()).or_default().push(claim);
        }
        let mut readme = Vec::new();
        for page in scripts::find_instructions(inventory) {
            readme.extend(page.claims(&stems).into_iter().map(|(_, command)| command));
        }
        let paired = ptx.iter().filter_map(|Found { path, file, .. }| {
            let scripted = |source: &RelPath| {
                let mut commands = claims.get(source.stem()).into_iter().flatten();
                commands.any(|claim| claim.names(source, path))
            };
            let possible = sources.iter().filter(|source| {
                !ruled_out.iter().any(|(output, tried)| output == path && *tried == source.path)
            });
            let source =
                pairing::source_of(path, file.interface.as_ref().ok(), scripted, possible)?;
            Some((path.clone(), source.path.clone()))
        });
        let mut outputs: Vec<_> = paired.collect();
        if outputs.is_empty() {
            outputs = starter_outputs(&sources, &ptx);
            if !build_time {
                refuse_to_duplicate(inventory, &outputs)?;
            }
        }
        let needs_example = outputs.is_empty();
        if needs_example {
            if let Some(Found { path, .. }) = ptx.first() {
                let problem = format!(
                    "there is PTX here, such as {path}, but no .cu file that makes any of it"
                );
                let help = "run `init` in a folder above both, and if you give it paths, \
                    name the sources too; for PTX with no source, \
                    `ptxbuild check PATH --max-ptx-version 8.7` needs no configuration";
                let finding = Finding::statement(Code::Usage, problem).help(help);
                let skipped = inventory.skipped.iter().map(Finding::headline);
                return Err(finding.details(namesake_note(path, &sources)).details(skipped).into());
            }
            let example = unused(inventory, RelPath::root().join(EXAMPLE_PATH));
            let output = RelPath::root().join(&format!("ptx/{}.ptx", example.stem()));
            sources.push(reader.read(&example));
            outputs.push((unused(inventory, output), example));
        }
        let used = outputs.iter().map(|(_, source)| source.clone()).collect();
        reader.share_folders(&mut sources, &used);
        let hints = hints(given, &scripts, Vec::from_iter(claims.values().flatten()), &ptx);
        Ok(Self { hints, sources, scripts, claims, readme, ptx, outputs, needs_example, findings })
    }

    /// `arch` is for outputs that have no target to keep.
    pub fn subjects(&self, arch: Option<Arch>) -> Vec<Subject<'_>> {
        let interfaces = self.ptx.iter().filter_map(|found| found.file.interface.as_ref().ok());
        let usual = most_common(interfaces.map(|interface| interface.target));
        let subjects = self.outputs.iter().filter_map(|(path, source)| {
            let source = self.sources.iter().find(|known| known.path == *source)?;
            let found = self.ptx.iter().find(|found| found.path == *path);
            let readable =
                found.and_then(|found| Some((found, found.file.interface.as_ref().ok()?)));
            let target = readable.map(|(_, interface)| interface.target);
            let mut claims = self.claims_for(&source.path, found.map(|found| &found.path));
            if claims.is_empty() {
                let names_both = |command: &&ScriptCommand| command.names(&source.path, path);
                claims.extend(self.readme.iter().find(names_both).cloned());
            }
            let mentioned = if claims.is_empty() { self.mentioned_for(source) } else { Vec::new() };
            // Commands for a source's other architectures say nothing of this file.
            if target.is_some() && claims.iter().any(|claim| claim.arch == target) {
                claims.retain(|claim| claim.arch.is_none() || claim.arch == target);
            }
            let scripted = claims.iter().find_map(|claim| claim.arch);
            let committed = readable.map(|(Found { file, evidence, .. }, interface)| Committed {
                interface: interface.clone(),
                build: file.build,
                evidence: evidence.clone(),
            });
            let arch = target.or(arch).or(scripted).or(usual).unwrap_or(USUAL_ARCH);
            let (path, hints) = (path.clone(), &self.hints);
            Some(Subject { path, source, hints, arch, committed, claims, mentioned })
        });
        subjects.collect()
    }

    fn claims_for(&self, source: &RelPath, output: Option<&RelPath>) -> Vec<ScriptCommand> {
        let of = |path: &RelPath| -> Vec<ScriptCommand> {
            let claims = self.claims.get(path.stem()).into_iter().flatten();
            claims.filter(|claim| claim.covers(source, output)).cloned().collect()
        };
        // A script may go by the output's name, as make does, or by the source's.
        let by_output =
            output.map(of).filter(|claims| claims.iter().any(|claim| claim.is_specific));
        by_output.unwrap_or_else(|| of(source))
    }

    /// A script that has commands for other kernels says nothing of this one.
    fn mentioned_for(&self, source: &Source) -> Vec<KnownFlag> {
        let mut flags = Vec::new();
        for script in &self.scripts {
            if self.claims.values().flatten().all(|claim| claim.script != script.path) {
                flags.extend(script.flags_for(&source.path));
            }
        }
        flags.retain(|flag| flag.macro_name().is_none_or(|name| source.mentions(name)));
        flags
    }

    /// Says why `ptx` was left without a source, if a source has its name.
    pub fn namesake_note(&self, ptx: &RelPath) -> Option<String> {
        namesake_note(ptx, &self.sources)
    }

    /// Sources with kernels that nothing is built from.
    pub fn unbuilt(&self) -> Vec<RelPath> {
        let is_unbuilt = |source: &&Source| {
            source.words.contains("__global__")
                && self.outputs.iter().all(|(_, used)| *used != source.path)
        };
        self.sources.iter().filter(is_unbuilt).map(|source| source.path.clone()).collect()
    }
}

fn hints<'a>(
    given: &'a Given,
    scripts: &[Script],
    claims: Vec<&ScriptCommand>,
    ptx: &[Found],
) -> Hints<'a> {
    let is_built_on_windows =
        !ptx.is_empty() && !claims.is_empty() && claims.iter().all(|claim| claim.is_for_windows());
    let compiler_default = if is_built_on_windows { Standard::CPP14 } else { Standard::CPP17 };
    let std = most_common(claims.iter().map(|claim| claim.std)).flatten();
    let switches = scripts.iter().flat_map(Script::switches).collect();
    Hints { given, std: std.unwrap_or(compiler_default), switches }
}

fn namesake_note(ptx: &RelPath, sources: &[Source]) -> Option<String> {
    let source = sources.iter().find(|source| pairing::is_namesake(ptx, &source.path))?;
    Some(format!("{} has its name, but none of its entry points", source.path))
}

/// For a project with no PTX of its own yet: an output for each source that has kernels and is no program.
fn starter_outputs(sources: &[Source], foreign: &[Found]) -> Vec<(RelPath, RelPath)> {
    let mut kernels: Vec<&Source> =
        sources.iter().filter(|source| source.mentions("__global__")).collect();
    if kernels.iter().any(|source| !source.words.contains("main")) {
        kernels.retain(|source| !source.words.contains("main"));
    }
    let stems: BTreeSet<String> =
        kernels.iter().map(|source| source.path.stem().to_lowercase()).collect();
    let outputs = kernels.iter().map(|Source { path, .. }| {
        let folder = if stems.len() == kernels.len() { RelPath::root() } else { path.parent() };
        (RelPath::root().join(&format!("ptx/{folder}/{}.ptx", path.stem())), path.clone())
    });
    outputs.filter(|(output, _)| foreign.iter().all(|found| found.path != *output)).collect()
}

/// `path`, or a numbered one if something is there.
fn unused(inventory: &ProjectFiles, path: RelPath) -> RelPath {
    let numbered = (2..).map(|number| {
        path.parent().join(&path.file_name().replacen('.', &format!("{number}."), 1))
    });
    let mut all = std::iter::once(path.clone()).chain(numbered);
    all.find(|path| path.under(inventory.root).symlink_metadata().is_err()).unwrap_or(path.clone())
}

/// `outputs` are new ones, each with its source. PTX that lies outside the scope must neither be
/// overwritten, nor get a twin with guessed flags.
fn refuse_to_duplicate(inventory: &ProjectFiles, outputs: &[(RelPath, RelPath)]) -> Result<()> {
    let is_unnamed = |path: &&RelPath| {
        path.has_extension("ptx") && !inventory.scope.holds(path) && !inventory.scope.excludes(path)
    };
    let unnamed: Vec<&RelPath> = inventory.files.iter().filter(is_unnamed).collect();
    for (output, source) in outputs {
        let namesake = || unnamed.iter().copied().find(|path| pairing::is_namesake(path, source));
        let in_the_way = Some(output).filter(|output| {
            !inventory.scope.holds(output) && output.under(inventory.root).exists()
        });
        if let Some(ptx) = in_the_way.or_else(namesake) {
            let problem = format!("{source} seems to make {ptx}, which init was told to pass over");
            let help = "give init both the source and its PTX, or leave out both";
            return Err(Error::usage(problem, help));
        }
    }
    Ok(())
}
