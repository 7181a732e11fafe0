//! One compile, which may take more than one run.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::copy::{self, Copy};
use super::translation::Translation;
use super::{constants, repeatable};
use crate::config::InputPath;
use crate::diagnostic::{IoContext, Result};
use crate::graph::Output;
use crate::system::Machine;
use crate::system::nvrtc::Job;
use crate::system::process::{Finished, ansi};
use crate::toolchain::Toolkit;
use crate::toolchain::nvrtc::log::{self, LIST_HEADERS};
use crate::tools::flags::{self, Purpose};
use crate::tools::inputs::origins::Origins;
use crate::tools::product::{Attempt, OUTPUT_FILE};
use crate::util::files::{self, Limit};
use crate::util::text;

const SOURCE_FILE: &str = "ptxbuild_source";
const PRELUDE: &str = include_str!("prelude.h");

/// What nvcc takes and NVRTC refuses, and the option that makes NVRTC take it. Each can change the PTX
/// of a source that does not need it, so only that error brings it in.
const CONCESSIONS: [(&str, &str); 3] = [
    ("invalid redeclaration of type name", "-D__PTXBUILD_LONG_LONG"),
    ("overloaded function \"pow\"", "-D__PTXBUILD_OWN_POW"),
    ("not allowed in JIT mode", "--device-as-default-execution-space"),
];

/// Leaves the PTX in the scratch folder, and returns the headers that were read. `foreseen` is what it may touch.
pub fn compile(
    machine: &Machine,
    output: &Output,
    purpose: Purpose,
    toolkit: &Toolkit,
    origins: &Origins,
    foreseen: Vec<InputPath>,
    time_limit: Duration,
) -> Attempt<(Finished, BTreeSet<PathBuf>)> {
    let (scratch, name) = (origins.scratch, output.source.to_string());
    let mut options = options(output, purpose, origins)?;
    options.extend(Translation::of(output, purpose.flags(output))?.nvrtc);
    let folders = toolkit.facts.include_folders.iter().map(|folder| ansi::spelling(folder));
    let folders = Vec::from_iter(folders);
    options.extend(folders.iter().map(|folder| format!("-I{}", folder.display())));

    let (mut source, is_as_it_is) = copy::mended(origins.root, &output.source)?;
    if let Purpose::Questions(questions) = purpose {
        source.extend(["\n\n", questions].concat().bytes());
    }
    // On Windows it reads a source whose name is not ASCII from the disk, whatever text it is given.
    let is_own_text = !is_as_it_is || matches!(purpose, Purpose::Questions(_));
    let is_misread = cfg!(windows) && !name.is_ascii() && is_own_text;
    let searched =
        output.search_folders().into_iter().filter(|it| origins.roots.locate(it).is_dir());
    let paths = Vec::from_iter(searched.chain(foreseen).filter_map(|it| copy::in_project(&it)));
    let headers = paths.iter().filter(|path| **path != output.source);
    let (mut texts, as_they_are): (Vec<_>, Vec<_>) =
        headers.flat_map(|path| copy::mended(origins.root, path)).unzip();
    texts.push(source.clone());
    let needs_copy = is_misread || as_they_are.contains(&false);
    let mut copy = needs_copy.then(|| Copy::make(origins.root, &paths, scratch)).transpose()?;
    copy.iter().try_for_each(|copy| copy.write(&output.source, &source))?;
    let root = copy.as_ref().map_or(&origins.working_folder, |copy| &copy.root);
    let [path, ptx] = [SOURCE_FILE, OUTPUT_FILE].map(|name| scratch.join(name));
    fs::write(&path, source).cannot("write", &path)?;
    let mut job = Job { folder: root.into(), name, options, source: path, ptx };

    loop {
        machine.progress.detail(&format!("NVRTC {} {}", job.name, job.options.join(" ")));
        let mut run = machine.workers.run(machine.environment, &toolkit.path, &job, time_limit)?;
        let (headers, said) = (log::take_headers(&mut run), run.text());
        if run.succeeded() {
            if purpose == Purpose::Ptx {
                tidy(
                    &job,
                    output,
                    &[folders, origins.sdk_folders()].concat(),
                    &texts,
                    copy.as_ref(),
                )?;
            }
            return Ok((run, headers));
        }
        let is_due = |(error, option): &(&str, &str)| {
            said.contains(error) && job.options.iter().all(|it| it != option)
        };
        let due = Vec::from_iter(CONCESSIONS.into_iter().filter(is_due));
        let missing = copy.as_mut().zip(log::missing_header(&said));
        if !missing.map_or(Ok(false), |(copy, name)| copy.add_missing(name))? && due.is_empty() {
            return Ok((run, headers));
        }
        job.options.extend(due.into_iter().map(|(_, option)| option.to_owned()));
    }
}

/// All that come before the user's flags.
fn options(output: &Output, purpose: Purpose, origins: &Origins) -> Result<Vec<String>> {
    let prelude = origins.scratch.join("ptxbuild_prelude.h");
    fs::write(&prelude, [PRELUDE, purpose.prelude(output)].concat()).cannot("write", &prelude)?;
    let mut options = vec![
        format!("-arch={}", output.arch.compute_name()),
        format!("-std={}", output.std),
        LIST_HEADERS.to_owned(),
        // As nvcc does, it then takes `$` in names.
        "-Xcudafe=--dollar".to_owned(),
        format!("-Xcudafe={}", flags::fixed_path(output)),
        format!("--pre-include={}", prelude.display()),
    ];
    // As with nvcc and gcc.
    options.extend((!cfg!(windows)).then(|| "--device-int128".to_owned()));
    options.extend(purpose.is_for_types().then(|| "-G".to_owned()));
    options.extend((purpose == Purpose::OptixIr).then(|| "--optix-ir".to_owned()));
    options.extend(origins.include_folders().iter().map(|folder| format!("-I{folder}")));
    Ok(options)
}

fn tidy(
    Job { ptx: path, .. }: &Job,
    output: &Output,
    folders: &[PathBuf],
    sources: &[Vec<u8>],
    copy: Option<&Copy>,
) -> Result<()> {
    let written = text::with_lf(&files::read(path, Limit::PTX).cannot("read", path)?);
    let mut ptx = repeatable::without_folders(&String::from_utf8_lossy(&written), folders);
    ptx = constants::without_unused(&ptx, sources);
    if let Some(copy) = copy {
        let restored = |line: &str| copy.original_line(line).unwrap_or_else(|| line.to_owned());
        ptx = ptx.split_inclusive('\n').map(restored).collect();
    }
    // Debug information refers to it.
    if !output.flags.iter().any(|flag| flag.is_device_debug()) {
        ptx = repeatable::without_anchor(&ptx);
    }
    fs::write(path, ptx).cannot("write", path)
}
