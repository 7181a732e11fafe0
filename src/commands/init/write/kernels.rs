//! kernels.toml: what most kernels share, then the exceptions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::binaries;
use super::layout::{Layout, PlannedKernel};
use super::toml::{comment, list, string};
use super::toolchains::own_toolchain;
use crate::commands::init::scan::foreign::Foreign;
use crate::commands::init::scan::host::HostTable;
use crate::commands::init::search::pins::Proposal;
use crate::commands::init::search::vote::most_common;
use crate::commands::init::{Adopted, InitOptions, Proof};
use crate::config::{Glob, Include, Standard};
use crate::cuda::{Arch, Isa};

/// The top level of kernels.toml.
struct Defaults<'a> {
    archs: Vec<Arch>,
    std: Standard,
    include: &'a [Include],
    flags: Vec<&'a str>,
    proposal: &'a Proposal,
}

fn archs(archs: &[Arch]) -> String {
    match archs {
        [only] => string("arch", only),
        several => list("arch", several),
    }
}

impl<'a> Defaults<'a> {
    /// Lists add up, so only what every kernel has can be a default.
    fn of(kernels: &[&PlannedKernel<'a>], proposal: &'a Proposal) -> Option<Self> {
        let all = || kernels.iter().map(|kernel| &kernel.file.settings);
        let first = all().next()?;
        let shared = (0..first.include.len())
            .take_while(|&at| all().all(|other| other.include.get(at) == first.include.get(at)));
        // A new kernel will take it, so the pin must build it. Of equally common ones, the oldest.
        let is_buildable = |arch: &Arch| {
            !proposal.unbuildable.contains(arch) && proposal.for_arch(*arch) == proposal.main
        };
        let mut archs: Vec<&Vec<Arch>> = kernels.iter().map(|kernel| &kernel.archs).collect();
        archs.retain(|archs| archs.iter().all(is_buildable));
        archs.sort_by_key(|archs| (Reverse(archs.len()), *archs));
        let mut flags = first.all_flags();
        flags.retain(|flag| all().all(|other| other.all_flags().contains(flag)));
        Some(Self {
            archs: most_common(archs).cloned().unwrap_or(vec![proposal.usable_arch]),
            std: most_common(all().map(|settings| settings.std))?,
            include: &first.include[..shared.count()],
            flags,
            proposal,
        })
    }

    fn keys(&self, is_native: bool) -> String {
        let mut text = String::new();
        if is_native {
            text += "arch = \"native\" # CUDA_COMPUTE_CAP, else this machine's GPUs, else the next line\nfallback-";
        }
        text += &archs(&self.archs);
        text += &match self.std {
            Standard::CPP14 => {
                "std = \"c++14\" # nvcc's default under MSVC; another standard can change the PTX\n"
                    .to_owned()
            }
            std => string("std", std),
        };
        text + &list("include", self.include.iter().map(Include::as_str))
            + &list("flags", &self.flags)
    }

    /// What `kernel` sets beyond these, each as whole lines.
    fn exceptions(&self, kernel: &PlannedKernel) -> Vec<String> {
        let settings = &kernel.file.settings;
        let mut lines = Vec::new();
        if kernel.archs != self.archs {
            lines.push(archs(&kernel.archs));
        }
        if settings.std != self.std {
            lines.push(string("std", settings.std));
        }
        let include = settings.include[self.include.len()..].iter().map(Include::as_str);
        let flags = settings.all_flags().into_iter().filter(|flag| !self.flags.contains(flag));
        lines.extend([list("include", include), list("flags", flags)]);
        lines.push(self.treatment(kernel.file));
        lines.retain(|lines| !lines.is_empty());
        lines
    }

    /// The keys that take a file out of the usual way. They stay together, since a table has one `reason`.
    fn treatment(&self, file: &Adopted) -> String {
        let (mut lines, mut reasons) = (String::new(), Vec::new());
        if let Some(name) = own_toolchain(file, self.proposal) {
            lines += &string("toolchain", name);
            if file.frozen.is_none() {
                lines += &string("max-ptx-version", self.proposal.ceiling_for(file.arch));
            }
        }
        if let Some(obstacle) = &file.frozen {
            lines += "frozen = true\n";
            reasons.push(obstacle.reason());
            if let Some(isa) = file.isa.filter(|isa| *isa > self.proposal.ceiling) {
                lines += &string("max-ptx-version", isa);
            }
        }
        if !file.assemble && !file.path.has_extension("optixir") {
            lines += "assemble = false\n";
            reasons.push("an OptiX program, which ptxas cannot judge".to_owned());
        }
        if !reasons.is_empty() {
            lines += &string("reason", reasons.join("; "));
        }
        lines
    }
}

/// Says how far the settings can be trusted, since the file outlives the report.
fn preamble(files: &[Adopted]) -> String {
    let named = |proof: Proof| -> Vec<&str> {
        let built = files.iter().filter(|file| file.frozen.is_none());
        built.filter(|file| file.proof == proof).map(|file| file.path.file_name()).collect()
    };
    let mut text = comment("What ptxbuild builds. Paths start at this folder.");
    let reproduced = named(Proof::Reproduced).len();
    if reproduced > 0 {
        let all = Adopted::count(files);
        text += &comment(&format!(
            "`ptxbuild init` reproduced {reproduced} of {all} when it wrote this file."
        ));
    }
    let closest = "Not reproduced when adopted, so the flags were only the closest found";
    let guessed = "The flags were unverified guesses when adopted";
    for (label, proof) in [(closest, Proof::NotReproduced), (guessed, Proof::Unverified)] {
        let names = named(proof);
        match names.len() {
            0 => {}
            all if all == files.len() => text += &comment(&format!("{label}.")),
            _ => text += &comment(&format!("{label}: {}", names.join(", "))),
        }
    }
    text
}

pub fn render(
    files: &[Adopted],
    layout: &Layout,
    proposal: &Proposal,
    options: &InitOptions,
) -> String {
    let defaults = Defaults::of(&Vec::from_iter(layout.kernels()), proposal);
    let mut text = list("sources", &layout.patterns.sources);
    text += &list("exclude", &layout.patterns.exclude);
    if let Some(defaults) = &defaults {
        text += &output(layout.template.as_ref());
        text += &defaults.keys(options.takes_native_arch() && files.iter().all(Adopted::is_ptx));
        if !options.build_time {
            text += "types = true # also refuse a change of a parameter's C++ type, or of their order\n";
        }
    }
    text.insert_str(0, &(preamble(files) + if text.is_empty() { "" } else { "\n" }));
    if options.has_ceiling() {
        text += "\n[policy]\n";
        text += &comment("A driver loads PTX only up to the ISA of its own CUDA release.");
        text += &string("max-ptx-version", proposal.ceiling);
    }
    text.extend(defaults.map(|defaults| exceptions(layout, &defaults)));
    text.extend(layout.foreign.iter().map(|(name, file)| frozen(name, file, proposal.ceiling)));
    text + &binaries::tables(layout)
}

fn output(path: Option<impl Display>) -> String {
    path.map_or("output = false # only the binaries are kept\n".to_owned(), |it| {
        string("output", it)
    })
}

fn frozen(name: &str, file: &Foreign, ceiling: Isa) -> String {
    let mut text =
        format!("\n[[kernel]]\n{}{}", string("name", name), string("output", &file.path));
    text += &list("inputs", &file.inputs);
    text += "frozen = true\n";
    if file.interface.version > ceiling {
        text += &string("max-ptx-version", file.interface.version);
    }
    if !file.is_assembled() {
        text += "assemble = false\n";
    }
    text + &string("reason", file.reason())
}

/// The `[[override]]` and `[[kernel]]` tables.
fn exceptions(layout: &Layout, defaults: &Defaults) -> String {
    let mut text = String::new();
    // The kernels that each setting is for; then settings for the same kernels share a table.
    let mut settings: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for kernel in &layout.found {
        for lines in defaults.exceptions(kernel) {
            settings.entry(lines).or_default().insert(&kernel.name);
        }
    }
    let mut tables: BTreeMap<BTreeSet<&str>, String> = BTreeMap::new();
    for (lines, names) in settings {
        *tables.entry(names).or_default() += &lines;
    }
    for (names, lines) in tables {
        text += &format!("\n[[override]]\n{}{lines}", list("kernels", names));
    }
    for kernel in &layout.named {
        text += "\n[[kernel]]\n";
        text.extend([string("name", &kernel.name), string("source", &kernel.file.source)]);
        if kernel.needs_output {
            text += &output(kernel.file.is_ptx().then_some(&kernel.file.path));
        }
        text.extend(defaults.exceptions(kernel));
    }
    text
}

pub fn host_table(table: &HostTable) -> String {
    let mut text = "\n".to_owned();
    text += &comment("Each entry that these calls ask for by name must exist.");
    text += "[[host]]\n";
    text += &list("files", table.files.iter().map(Glob::as_str));
    text += &list("exclude", table.exclude.iter().map(Glob::as_str));
    text += &list("lookups", &table.lookups);
    text += &list("optional", &table.optional);
    text += &list("variables", &table.variables);
    text
}
