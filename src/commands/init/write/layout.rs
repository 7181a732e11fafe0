//! Describes the outputs in the fewest words: one template, globs for the sources, and a
//! `[[kernel]]` for each output that does not fit.

use std::collections::{BTreeMap, BTreeSet};

use super::patterns::{Patterns, is_plain};
use crate::commands::init::Adopted;
use crate::commands::init::hints::settings::BuildSettings;
use crate::commands::init::scan::foreign::Foreign;
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::commands::init::scan::new_outputs::USUAL_FOLDER;
use crate::commands::init::search::freeze::Obstacle;
use crate::commands::init::search::pins::Pinned;
use crate::commands::init::search::vote::most_common;
use crate::config::{FileKind, OUT, RelPath};
use crate::cuda::{Arch, Compiler, Isa};

pub struct Layout<'a> {
    pub patterns: Patterns,
    /// `None` if most kernels keep no PTX.
    pub template: Option<String>,
    /// What `sources` finds.
    pub found: Vec<PlannedKernel<'a>>,
    pub named: Vec<PlannedKernel<'a>>,
    /// Each with its kernel's name.
    pub foreign: Vec<(String, &'a Foreign)>,
}

pub struct PlannedKernel<'a> {
    /// What an override calls it: its name, or its path if another kernel has that name.
    pub name: String,
    /// Its first output, whose source and settings the others share.
    pub file: &'a Adopted,
    pub archs: Vec<Arch>,
    /// Whether the template does not give its path.
    pub needs_output: bool,
    pub binaries: Vec<&'a Adopted>,
}

/// Every template that gives this file's path to a kernel called `name`, the plainest first.
pub fn templates(file: &Adopted, name: &str) -> Vec<String> {
    let (folder, home) = (file.path.parent(), file.source.parent());
    let mut folders = vec![folder.to_string()];
    if folder == home {
        folders.push("{dir}".to_owned());
    }
    folders.extend(below(&folder, &home).map(|rest| format!("{{dir}}/{rest}")));
    let top = folder.as_str().strip_suffix(&format!("/{home}"));
    folders.extend(top.map(|top| format!("{top}/{{dir}}")));
    if home != RelPath::root() {
        folders.extend(below(&folder, &home.parent()).map(|rest| format!("{{dir}}/../{rest}")));
    }
    let Some((before, after)) = file.path.file_name().split_once(name) else { return Vec::new() };
    if !is_plain(file.path.in_out().unwrap_or(file.path.as_str())) {
        return Vec::new();
    }
    let literal: Vec<String> =
        folders.iter().map(|folder| format!("{folder}/{before}{{name}}{after}")).collect();
    // With `{arch}`, a fat binary would become one file for each.
    let arch = match &file.targets {
        Some(targets) => targets.real.first().copied().filter(|_| is_cubin(file)),
        None => Some(file.arch),
    };
    let general = literal.iter().filter_map(|template| with_any_arch(template, arch?));
    general.chain(literal.clone()).collect()
}

/// The values of `output` that suit the file's kernel. That of a binary keeps no PTX.
fn outputs_for(file: &Adopted, name: &str) -> Vec<Option<String>> {
    match file.targets {
        Some(_) => vec![None],
        None => templates(file, name).into_iter().map(Some).collect(),
    }
}

fn is_cubin(file: &Adopted) -> bool {
    FileKind::of_code(&file.path) == Some(FileKind::Cubin)
}

/// The architectures that its source is compiled for.
fn compiled(file: &Adopted) -> Vec<Arch> {
    file.targets.as_ref().map_or(vec![file.arch], |it| it.compiled.iter().copied().collect())
}

/// `template` with `{arch}` or `{cc}` where it spells out `arch`.
fn with_any_arch(template: &str, arch: Arch) -> Option<String> {
    let name = arch.to_string();
    let number = name.trim_start_matches("sm_");
    let (mut general, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once(number) {
        general += before;
        // `sm_90` must not be taken out of `sm_90a`, nor `75` out of `175`.
        let is_whole = !after.starts_with(char::is_alphanumeric)
            && (!general.ends_with(char::is_alphanumeric)
                || ["sm", "cc", "compute"].iter().any(|prefix| general.ends_with(prefix)));
        match general.strip_suffix("sm_") {
            _ if !is_whole => general += number,
            Some(start) => general = format!("{start}{{arch}}"),
            None => general += "{cc}",
        }
        rest = after;
    }
    Some(general + rest).filter(|general| general != template)
}

/// All that the outputs of one kernel must agree on.
type Shared<'a> = (&'a BuildSettings, (Pinned, Compiler), bool, Option<(String, Option<Isa>)>);

fn shared(file: &Adopted) -> Shared<'_> {
    let frozen = file.frozen.as_ref().map(Obstacle::reason).map(|reason| (reason, file.isa));
    (&file.settings, (file.toolchain, file.compiler), file.assemble, frozen)
}

impl<'a> PlannedKernel<'a> {
    /// `outputs` is not empty.
    fn of(name: String, outputs: &[&'a Adopted], needs_output: bool) -> Self {
        let archs = BTreeSet::from_iter(outputs.iter().flat_map(|file| compiled(file)));
        let binaries = outputs.iter().copied().filter(|file| file.targets.is_some()).collect();
        Self { name, file: outputs[0], archs: archs.into_iter().collect(), needs_output, binaries }
    }

    /// Whether its PTX is just what `binary` is made from.
    fn serves(&self, binary: &Adopted) -> bool {
        (&self.file.source, shared(self.file), &self.archs)
            == (&binary.source, shared(binary), &compiled(binary))
    }
}

impl<'a> Layout<'a> {
    /// `damaged` is PTX that is neither built nor frozen, and would fail `check` as an orphan.
    pub fn of(
        inventory: &ProjectFiles,
        files: &'a [Adopted],
        foreign: &'a [Foreign],
        damaged: &[&RelPath],
    ) -> Self {
        // A binary beside PTX of the same source may need no kernel of its own.
        let has_ptx =
            |source: &RelPath| files.iter().any(|it| it.targets.is_none() && it.source == *source);
        let (riders, own): (Vec<&Adopted>, Vec<&Adopted>) =
            files.iter().partition(|file| file.targets.is_some() && has_ptx(&file.source));
        let options = own.iter().flat_map(|file| outputs_for(file, file.source.stem()));
        let folder =
            if files.iter().any(|file| file.path.in_out().is_some()) { OUT } else { USUAL_FOLDER };
        let template = most_common(options).unwrap_or(Some(format!("{folder}/{{name}}.ptx")));
        let (mut found, placed) = found_kernels(files, &own, &template);

        let mut taken: BTreeSet<String> =
            found.iter().map(|kernel| kernel.file.source.stem().to_owned()).collect();
        let mut named: Vec<PlannedKernel> = Vec::new();
        for file in own.into_iter().filter(|file| !placed.contains(&file.path)).chain(riders) {
            let mut kernels = found.iter_mut().chain(&mut named).filter(|_| file.targets.is_some());
            if let Some(kernel) = kernels.find(|kernel| kernel.serves(file)) {
                kernel.binaries.push(file);
            } else {
                let name = free_name(&file.path, &mut taken);
                let needs_output = !outputs_for(file, &name).contains(&template);
                named.push(PlannedKernel::of(name, &[file], needs_output));
            }
        }
        let foreign = foreign.iter().map(|it| (free_name(&it.path, &mut taken), it)).collect();
        let sources = found.iter().map(|kernel| &kernel.file.source).collect();
        let mut patterns = Patterns::of(inventory.root, &sources, inventory.scope);
        patterns.exclude_ptx(inventory);
        patterns.exclude.extend(damaged.iter().map(ToString::to_string).filter(|it| is_plain(it)));
        let template = template.map(|it| it.strip_suffix("/{name}.ptx").unwrap_or(&it).to_owned());
        Self { patterns, template, found, named, foreign }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &PlannedKernel<'a>> {
        self.found.iter().chain(&self.named)
    }
}

/// The kernels that `sources` and `template` can give of `own`, and the paths of their outputs.
fn found_kernels<'a>(
    all: &[Adopted],
    own: &[&'a Adopted],
    template: &Option<String>,
) -> (Vec<PlannedKernel<'a>>, BTreeSet<&'a RelPath>) {
    let mut fitting: BTreeMap<&RelPath, Vec<&Adopted>> = BTreeMap::new();
    for file in own {
        if outputs_for(file, file.source.stem()).contains(template)
            && is_plain(file.source.as_str())
        {
            fitting.entry(&file.source).or_default().push(file);
        }
    }
    let (mut found, mut placed) = (Vec::new(), BTreeSet::new());
    for (&source, outputs) in &fitting {
        let mut outputs = outputs.clone();
        if outputs.iter().any(|file| file.frozen.is_none()) {
            outputs.retain(|file| file.frozen.is_none());
        }
        // Machine code is made from the nearest PTX of its kernel, so that must have no other.
        let kind = |file: &&'a Adopted| {
            let is_its_own =
                file.targets.as_ref().is_none_or(|it| is_cubin(file) && it.real == it.compiled);
            (shared(file), (!is_its_own).then(|| compiled(file)))
        };
        let usual = most_common(outputs.iter().map(kind));
        outputs.retain(|file| Some(kind(file)) == usual);
        let mut name = source.stem().to_owned();
        if fitting.keys().any(|other| *other != source && other.stem() == name) {
            // An override by path would also reach a [[kernel]] with this source.
            if all.iter().filter(|file| file.source == *source).count() > outputs.len() {
                continue;
            }
            let start = if source.parent() == RelPath::root() { "./" } else { "" };
            name = format!("{start}{source}");
        }
        placed.extend(outputs.iter().map(|file| &file.path));
        found.push(PlannedKernel::of(name, &outputs, false));
    }
    (found, placed)
}

/// A name for the kernel of the file at `path`.
fn free_name(path: &RelPath, taken: &mut BTreeSet<String>) -> String {
    let stem = path.stem().replace(|c: char| !is_plain(c.encode_utf8(&mut [0; 4])), "_");
    let folder = path.parent().file_name().replace(|c: char| !c.is_alphanumeric(), "_");
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let mut names = [stem.clone(), format!("{folder}_{stem}")].into_iter().chain(numbered);
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// What follows `folder` in `path`.
fn below<'a>(path: &'a RelPath, folder: &RelPath) -> Option<&'a str> {
    match folder.as_str() {
        "." => Some(path.as_str()),
        folder => path.as_str().strip_prefix(folder)?.strip_prefix('/'),
    }
}
