//! Describes the outputs in the fewest words: one template, globs for the sources, and a
//! `[[kernel]]` for each output that does not fit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::patterns::{Patterns, is_plain};
use crate::commands::init::Adopted;
use crate::commands::init::hints::settings::BuildSettings;
use crate::commands::init::scan::scope::Scope;
use crate::commands::init::search::freeze::Obstacle;
use crate::commands::init::search::pins::Pinned;
use crate::commands::init::search::vote::most_common;
use crate::config::RelPath;
use crate::cuda::{Arch, Compiler, Isa};

pub struct Layout<'a> {
    pub patterns: Patterns,
    pub template: String,
    /// What `sources` finds.
    pub found: Vec<PlannedKernel<'a>>,
    pub named: Vec<PlannedKernel<'a>>,
}

pub struct PlannedKernel<'a> {
    /// What an override calls it: its name, or its path if another kernel has that name.
    pub name: String,
    /// Its first output, whose source and settings the others share.
    pub file: &'a Adopted,
    pub archs: Vec<Arch>,
    /// Whether the template does not give its path.
    pub needs_output: bool,
}

/// Every template that gives this file's path to a kernel called `name`, the plainest first.
fn templates(file: &Adopted, name: &str) -> Vec<String> {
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
    let general = literal.iter().filter_map(|template| with_any_arch(template, file.arch));
    general.chain(literal.clone()).collect()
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

impl<'a> Layout<'a> {
    /// `files` is not empty.
    pub fn of(root: &Path, files: &'a [Adopted], scope: &Scope) -> Self {
        let options: Vec<Vec<String>> =
            files.iter().map(|file| templates(file, file.source.stem())).collect();
        let template =
            most_common(options.iter().flatten()).cloned().unwrap_or("ptx/{name}.ptx".to_owned());
        let mut fitting: BTreeMap<&RelPath, Vec<&Adopted>> = BTreeMap::new();
        for (file, options) in files.iter().zip(&options) {
            if options.contains(&template) && is_plain(file.source.as_str()) {
                fitting.entry(&file.source).or_default().push(file);
            }
        }

        let (mut found, mut placed): (Vec<PlannedKernel>, BTreeSet<&RelPath>) = Default::default();
        for (&source, outputs) in &fitting {
            let mut outputs = outputs.clone();
            if outputs.iter().any(|file| file.frozen.is_none()) {
                outputs.retain(|file| file.frozen.is_none());
            }
            let usual = most_common(outputs.iter().map(|file| shared(file)));
            outputs.retain(|file| Some(shared(file)) == usual);
            let mut name = source.stem().to_owned();
            if fitting.keys().any(|other| *other != source && other.stem() == name) {
                // An override by path would also reach a [[kernel]] with this source.
                if files.iter().filter(|file| file.source == *source).count() > outputs.len() {
                    continue;
                }
                let start = if source.parent() == RelPath::root() { "./" } else { "" };
                name = format!("{start}{source}");
            }
            let mut archs: Vec<Arch> = outputs.iter().map(|file| file.arch).collect();
            archs.sort();
            placed.extend(outputs.iter().map(|file| &file.path));
            found.push(PlannedKernel { name, file: outputs[0], archs, needs_output: false });
        }

        let mut taken: BTreeSet<String> =
            found.iter().map(|kernel| kernel.file.source.stem().to_owned()).collect();
        let named = files.iter().filter(|file| !placed.contains(&file.path)).map(|file| {
            let stem =
                file.path.stem().replace(|c: char| !is_plain(c.encode_utf8(&mut [0; 4])), "_");
            let folder =
                file.path.parent().file_name().replace(|c: char| !c.is_alphanumeric(), "_");
            let numbered = (2..).map(|number| format!("{stem}_{number}"));
            let mut names = [stem.clone(), format!("{folder}_{stem}")].into_iter().chain(numbered);
            let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
            let needs_output = !templates(file, &name).contains(&template);
            PlannedKernel { name, file, archs: vec![file.arch], needs_output }
        });
        let named = named.collect();
        let sources = found.iter().map(|kernel| &kernel.file.source).collect();
        let patterns = Patterns::of(root, &sources, scope);
        let template = template.strip_suffix("/{name}.ptx").unwrap_or(&template).to_owned();
        Self { patterns, template, found, named }
    }
}

/// What follows `folder` in `path`.
fn below<'a>(path: &'a RelPath, folder: &RelPath) -> Option<&'a str> {
    match folder.as_str() {
        "." => Some(path.as_str()),
        folder => path.as_str().strip_prefix(folder)?.strip_prefix('/'),
    }
}
