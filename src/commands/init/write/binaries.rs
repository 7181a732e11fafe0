//! The `[[binary]]` tables: as few as give each binary its path and its images.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{self, Layout, PlannedKernel};
use super::toml::{list, string};
use crate::commands::init::Adopted;
use crate::commands::init::hints::targets::Targets;
use crate::config::FileKind;

pub fn tables(layout: &Layout) -> String {
    let all = || layout.kernels().flat_map(|it| it.binaries.iter().map(move |file| (it, *file)));
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for template in all().flat_map(|(kernel, file)| templates(kernel, file)) {
        *uses.entry(template).or_default() += 1;
    }
    // A template with `{arch}` stands for all the cubins of a kernel.
    let mut images: BTreeMap<(String, &str), (&PlannedKernel, &Adopted, Targets)> = BTreeMap::new();
    for (kernel, file) in all() {
        let best = templates(kernel, file).into_iter().rev().max_by_key(|it| uses[it]);
        let template = best.unwrap_or_else(|| file.path.to_string());
        let own = file.targets.clone().unwrap_or_default();
        let entry = images.entry((template, &kernel.name)).or_insert((kernel, file, own.clone()));
        entry.2.real.extend(own.real);
    }
    let mut tables: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for ((template, name), (kernel, file, targets)) in images {
        let keys = string("output", template) + &image_keys(kernel, file, &targets);
        tables.entry(keys).or_default().insert(name);
    }
    let table = |(keys, names): (String, BTreeSet<&str>)| {
        let is_for_all = names.len() == layout.kernels().count();
        format!("\n[[binary]]\n{}{keys}", list("kernels", names.iter().filter(|_| !is_for_all)))
    };
    tables.into_iter().map(table).collect()
}

fn templates(kernel: &PlannedKernel, file: &Adopted) -> Vec<String> {
    let is_by_path = kernel.name.contains('/');
    layout::templates(file, if is_by_path { file.source.stem() } else { &kernel.name })
}

fn image_keys(
    kernel: &PlannedKernel,
    file: &Adopted,
    Targets { real, ptx, .. }: &Targets,
) -> String {
    let arch = if real.is_empty() { "arch = []\n".to_owned() } else { list("arch", real) };
    match FileKind::of_code(&file.path) {
        Some(FileKind::OptixIr) => String::new(),
        Some(FileKind::FatBinary) if ptx.is_empty() => arch + "ptx = false\n",
        Some(FileKind::FatBinary) if !ptx.iter().eq(&kernel.archs) => arch + &list("ptx", ptx),
        _ => arch,
    }
}
