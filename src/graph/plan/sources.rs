//! The kernels that kernels.toml names, and the slips in naming them.

use std::collections::BTreeSet;
use std::path::Path;

use super::layers::{self, Layers};
use crate::config::document::{Place, Placed};
use crate::config::{Glob, Kernel, Kernels, OUT, RelPath, Template};
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::lock::Record;
use crate::util::{files, text};

/// All kernels, but for those whose sources a build generates.
pub fn find(root: &Path, file: &Kernels, recorded: &[&Record]) -> Result<Vec<Kernel>> {
    let mut kernels = find_sources(root, file, recorded)?;
    for kernel in file.named.iter().filter(|it| !it.source.as_ref().is_some_and(is_generated)) {
        match (&kernel.source, kernel.settings.template().and_then(Template::pattern)) {
            (Some(source), _) if !files::is_file(&source.under(root)).cannot("read", source)? => {
                return Err(no_such_source(root, source, &kernel.place));
            }
            (None, Some(pattern)) if kernel.name.is_empty() => {
                kernels.extend(frozen_files(root, kernel, pattern, &file.exclude)?);
            }
            _ => kernels.push(kernel.clone()),
        }
    }
    Ok(kernels)
}

/// One kernel for each file that the table's `output` fits.
fn frozen_files(
    root: &Path,
    table: &Kernel,
    (before, after): (String, String),
    exclude: &[Placed<Glob>],
) -> Result<Vec<Kernel>> {
    let pattern: Glob =
        format!("{before}*{after}").parse().map_err(|it| table.place.invalid(it))?;
    let mut paths = pattern.sources(root, |_| false)?;
    if paths.is_empty() {
        let help = "correct `output`, or remove this table if its files are gone";
        return Err(table.place.error(format!("no file matches `{}`", pattern.as_str()), help));
    }
    paths.retain(|path| !exclude.iter().any(|it| it.value.covers(path)));
    let names =
        paths.iter().filter_map(|it| it.as_str().strip_prefix(&before)?.strip_suffix(&after));
    Ok(names.map(|name| Kernel { name: name.to_owned(), ..table.clone() }).collect())
}

pub fn is_generated(source: &RelPath) -> bool {
    source.as_str() == OUT || source.in_out().is_some()
}

/// The kernels whose sources lie in `{out}`. One that is named outright need not be there yet.
/// The finding is about a pattern that matches nothing so far.
pub fn generated(file: &Kernels, out: Option<&Path>) -> Result<(Vec<Kernel>, Option<Finding>)> {
    let named = file.named.iter().filter(|it| it.source.as_ref().is_some_and(is_generated));
    let (mut kernels, mut awaited) = (Vec::from_iter(named.cloned()), None);
    for Placed { value, place } in &file.sources {
        let whole = RelPath::root().join(value.as_str());
        if !is_generated(&whole) {
            continue;
        }
        let pattern: Glob =
            whole.in_out().unwrap_or(".").parse().map_err(|it| place.invalid(it))?;
        let mut sources = vec![whole.clone()];
        if !pattern.is_exact() || !whole.has_extension("cu") {
            let found = out.map(|out| pattern.sources(out, |_| false)).transpose()?;
            if found.as_ref().is_none_or(Vec::is_empty) {
                let help = "correct it, or have the build generate those files first";
                let error = place.error(format!("no source file matches `{whole}`"), help);
                awaited.get_or_insert(error.finding().clone());
            }
            if let Some(found) = found {
                sources =
                    found.iter().map(|it| RelPath::root().join(OUT).join(it.as_str())).collect();
            }
        }
        sources.retain(|it| !file.exclude.iter().any(|glob| glob.value.covers(it)));
        kernels.extend(sources.into_iter().map(|source| Kernel::found(source, place)));
    }
    Ok((kernels, awaited))
}

/// The compiler and the records know a generated source by its way from the project.
pub fn place_generated(kernel: &mut Kernel, root: &Path, out: &Path) -> Result<()> {
    let way = RelPath::between(root, out).ok_or_else(|| {
        kernel.place.error(
            "a generated source must lie on the project's drive",
            "move the build's folder there",
        )
    })?;
    let inside =
        RelPath::root().join(kernel.source.as_ref().and_then(RelPath::in_out).unwrap_or_default());
    (kernel.source, kernel.folder) = (Some(way.join(inside.as_str())), inside.parent());
    Ok(())
}

fn find_sources(root: &Path, file: &Kernels, recorded: &[&Record]) -> Result<Vec<Kernel>> {
    let is_excluded =
        |path: &RelPath| file.exclude.iter().any(|exclude| exclude.value.covers(path));
    let sources = || recorded.iter().filter_map(|record| record.source_path());
    let locked: BTreeSet<&str> = sources().map(RelPath::as_str).collect();
    let mut seen = BTreeSet::new();
    let mut kernels = Vec::new();
    for pattern in file.sources.iter().filter(|it| !it.value.as_str().starts_with(OUT)) {
        let matches = pattern.value.sources(root, is_excluded)?;
        // A pattern whose last source was deleted is no typo: the gate reports that removal.
        let matched_before = || {
            locked.contains(pattern.value.as_str())
                || sources().any(|source| pattern.value.covers(source))
        };
        // Nor is one whose matches may all lie in excluded folders, which were not read.
        let may_be_excluded = || {
            !file.exclude.is_empty()
                && !pattern.value.sources(root, |_| false).is_ok_and(|all| all.is_empty())
        };
        if matches.is_empty() && !matched_before() && !may_be_excluded() {
            return Err(no_such_source(
                root,
                &RelPath::root().join(pattern.value.as_str()),
                &pattern.place,
            ));
        }
        for source in matches {
            if !is_excluded(&source) && seen.insert(source.clone()) {
                kernels.push(Kernel::found(source, &pattern.place));
            }
        }
    }
    Ok(kernels)
}

fn no_such_source(root: &Path, path: &RelPath, place: &Place) -> Error {
    let mut missing = path.clone();
    while !missing.parent().under(root).is_dir() && !missing.parent().leaves_root() {
        missing = missing.parent();
    }
    let neighbours = files::list(&missing.parent().under(root));
    let neighbours: Vec<String> =
        neighbours.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let help = match text::nearest(missing.file_name(), neighbours.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{}`?", missing.parent().join(near)),
        None => {
            "paths start at the folder of kernels.toml; remove the entry if its sources are gone"
                .to_owned()
        }
    };
    place.error(format!("no source file matches `{path}`"), help)
}

/// Leaves the kernels that a build asks for, with all that they are linked to. Returns the others.
pub fn keep_wished(
    file: &Kernels,
    kernels: &mut Vec<Kernel>,
    wished: &[Glob],
) -> Result<Vec<Kernel>> {
    if let Some(idle) =
        wished.iter().find(|it| !kernels.iter().any(|kernel| layers::applies_to(it, kernel)))
    {
        let help =
            text::suggest(idle.as_str(), "kernels", kernels.iter().map(|kernel| &*kernel.name));
        return Err(Error::new(
            Code::Usage,
            format!("there is no kernel `{}`", idle.as_str()),
            help,
        ));
    }
    let is_wished = |kernel: &Kernel| wished.iter().any(|it| layers::applies_to(it, kernel));
    let links = file.binaries.iter().filter(|table| table.is_linked);
    let links = Vec::from_iter(
        links.filter(|table| kernels.iter().any(|it| table.takes(it) && is_wished(it))),
    );
    let is_left_out = |kernel: &mut Kernel| {
        !wished.is_empty()
            && !is_wished(kernel)
            && !links.iter().any(|table| table.takes(kernel))
            && Layers::of(kernel, file).is_build_time().is_ok_and(|it| it)
    };
    Ok(kernels.extract_if(.., is_left_out).collect())
}

/// A table whose kernel was renamed would leave that kernel without its settings.
pub fn check_patterns_match(file: &Kernels, kernels: &[Kernel]) -> Result<()> {
    let names: BTreeSet<&str> = kernels.iter().map(|kernel| &*kernel.name).collect();
    let is_idle = |Placed { value, .. }: &&Placed<Glob>| {
        !kernels.iter().any(|kernel| layers::applies_to(value, kernel))
    };
    let overrides = file.overrides.iter().map(|table| &table.kernels);
    let binaries = file.binaries.iter().map(|table| &table.kernels);
    let bindings = file.bindings.iter().map(|table| &table.kernels);
    match overrides.chain(binaries).chain(bindings).flatten().find(is_idle) {
        None => Ok(()),
        Some(pattern) => {
            let typed = pattern.value.as_str();
            let help = if pattern.value.is_path() {
                let sources =
                    kernels.iter().filter_map(|kernel| Some(kernel.source.as_ref()?.as_str()));
                format!(
                    "with a slash it is a pattern for sources' paths: {}",
                    text::suggest(typed, "sources", sources)
                )
            } else {
                text::suggest(RelPath::root().join(typed).stem(), "kernels", names)
            };
            Err(pattern.place.error(format!("`{typed}` matches no kernel"), help))
        }
    }
}
