//! PTX that no .cu file here makes. It is frozen, with the files that it was probably made from.

use std::collections::{BTreeMap, BTreeSet};

use super::device::{Found, Maker};
use super::inventory::ProjectFiles;
use crate::check::policy;
use crate::commands::init::write::patterns::is_plain;
use crate::commands::shared::sources::{self, pairing};
use crate::config::RelPath;
use crate::cuda::Isa;
use crate::diagnostic::Finding;
use crate::ptx::Interface;
use crate::tools::includes::identifiers;
use crate::util::files::Limit;

/// The languages that kernels are written in.
const EXTENSIONS: &str = "jl py zig rs cl cu d ll mlir mojo nim slang f90 cuf";
/// A name that more files define is too common to tell anything.
const MOST_DEFINERS: usize = 3;

pub struct Foreign {
    pub path: RelPath,
    pub interface: Interface,
    pub maker: Maker,
    pub inputs: BTreeSet<RelPath>,
    pub is_optix: bool,
    /// Why ptxas refuses it.
    pub unassembled: Option<Finding>,
}

impl Foreign {
    /// Those of `files` that can be frozen: a damaged one would fail every `check`.
    pub fn among<'a>(
        inventory: &ProjectFiles,
        files: impl Iterator<Item = &'a Found>,
    ) -> Vec<Self> {
        let is_sound = |Found { path, file, .. }: &&Found| {
            let faults = policy::file_findings(path, file, Isa::UNLIMITED);
            is_plain(path.as_str()) && !faults.iter().any(Finding::is_error)
        };
        let sound = files.filter(|found| found.is_ptx()).filter(is_sound);
        let mut all = Vec::from_iter(sound.filter_map(|found| {
            Some(Self {
                path: found.path.clone(),
                interface: found.committed()?.interface.clone(),
                maker: found.maker,
                inputs: BTreeSet::new(),
                is_optix: found.evidence.is_optix,
                unassembled: None,
            })
        }));
        let is_input = |path: &&RelPath| {
            EXTENSIONS.split(' ').any(|it| path.has_extension(it)) && is_plain(path.as_str())
        };
        let code =
            Vec::from_iter(inventory.files.iter().filter(|_| !all.is_empty()).filter(is_input));
        let definers = definers(inventory, &code, &all);
        for file in &mut all {
            file.inputs = file.likely_inputs(inventory, &code, &definers);
        }
        all
    }

    pub fn is_assembled(&self) -> bool {
        !self.is_optix && self.unassembled.is_none()
    }

    /// The `reason` to write in kernels.toml.
    pub fn reason(&self) -> String {
        let origin = match self.maker {
            Maker::Llvm => "another compiler made it",
            _ => "no source was found for it when it was adopted",
        };
        match self {
            Self { is_optix: true, .. } => {
                format!("{origin}; an OptiX program, which ptxas cannot judge")
            }
            Self { unassembled: Some(_), .. } => {
                format!("{origin}; ptxas refused it when it was adopted")
            }
            _ => origin.to_owned(),
        }
    }

    /// Its nearest namesakes, the files that define its entries, and those that its line information names.
    fn likely_inputs(
        &self,
        inventory: &ProjectFiles,
        code: &[&RelPath],
        definers: &BTreeMap<String, BTreeSet<&RelPath>>,
    ) -> BTreeSet<RelPath> {
        // Pairing has ruled out that nvcc made it from a .cu file, but clang may have.
        let is_possible = |path: &&RelPath| self.maker == Maker::Llvm || !path.has_extension("cu");
        let nearest = |fits: &dyn Fn(&RelPath) -> bool| {
            let all = code.iter().copied().filter(is_possible).filter(|path| fits(path));
            all.min_by_key(|path| sources::distance(&self.path, path))
        };
        let mut inputs = BTreeSet::from_iter(nearest(&|it| pairing::is_namesake(&self.path, it)));
        for name in pairing::entry_names(&self.interface) {
            let files = definers.get(&name).filter(|files| files.len() <= MOST_DEFINERS);
            inputs.extend(files.into_iter().flatten().copied().filter(is_possible));
        }
        let text = inventory.text(&self.path, Limit::PTX);
        for line in text.lines().filter(|line| line.trim_start().starts_with(".file")) {
            let named = Vec::from_iter(line.split('"').skip(1).step_by(2)).join("/");
            let named = format!("/{}", RelPath::root().join(&named));
            inputs.extend(nearest(&|path| named.ends_with(&format!("/{path}"))));
        }
        inputs.into_iter().cloned().collect()
    }
}

/// For each entry of `files`, those of `code` that define a function of its name.
fn definers<'a>(
    inventory: &ProjectFiles,
    code: &[&'a RelPath],
    files: &[Foreign],
) -> BTreeMap<String, BTreeSet<&'a RelPath>> {
    let names = files.iter().flat_map(|file| pairing::entry_names(&file.interface));
    let mut definers = BTreeMap::from_iter(names.map(|name| (name, BTreeSet::new())));
    for &path in code {
        let text = inventory.text(path, Limit::SOURCE);
        for (keyword, name) in identifiers(&text).zip(identifiers(&text).skip(1)) {
            if ["function", "def", "fn", "void", "proc", "subroutine"].contains(&keyword)
                && let Some(files) = definers.get_mut(name)
            {
                files.insert(path);
            }
        }
    }
    definers
}
