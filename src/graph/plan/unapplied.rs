//! Settings that turn out to do nothing, each as a warning that says why.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::config::Kernels;
use crate::config::document::Placed;
use crate::cuda::Arch;
use crate::diagnostic::{Code, Finding};
use crate::graph::{Binary, Wishes};
use crate::graph::{FrozenOutput, Output};
use crate::util::text;

pub fn spill_limits(outputs: &[Arc<Output>], frozen: &[FrozenOutput]) -> Vec<Finding> {
    let counted = outputs.iter().filter(|it| !it.resources.is_empty());
    let counted: HashSet<_> = counted.map(|it| (&it.name, &it.source)).collect();
    let compiled = outputs.iter().filter(|it| !counted.contains(&(&it.name, &it.source)));
    let compiled = compiled.map(|it| match it.assemble {
        true => (&it.path, &it.policy, "it runs on no GPU of `resources`"),
        false => (&it.path, &it.policy, "it has `assemble = false`"),
    });
    let frozen = frozen.iter().map(|it| (&it.path, &it.policy, "it is frozen"));
    let limited = compiled.chain(frozen).filter(|it| it.1.max_spill_bytes.is_some());
    let warning = |(path, _, cause)| {
        let predicate = format!("is not held to `max-spill-bytes`, since {cause}");
        let help = "if that is meant, set the limit in an [[override]] for the other kernels";
        Finding::about(Code::Skipped, path, predicate).help(help).warning()
    };
    limited.map(warning).collect()
}

/// The GPUs of the top-level `resources` on which nothing is counted.
pub fn resources(file: &Kernels, outputs: &[Arc<Output>]) -> Option<Finding> {
    let set = file.defaults.resources.as_ref()?;
    let runs = |gpu: &Arch| outputs.iter().any(|it| it.resources.contains(gpu));
    let unused = set.value.iter().copied().filter(|gpu| !runs(gpu)).collect();
    unused_archs(Code::Skipped, set, &unused, "nothing is counted on")
}

pub fn unused_archs<T>(
    code: Code,
    key: &Placed<T>,
    archs: &BTreeSet<Arch>,
    effect: &str,
) -> Option<Finding> {
    let problem = format!("{effect} {}, since no kernel's PTX runs there", text::join(archs, ", "));
    let error = key.place.error(problem, "remove it here, or lower the kernels' `arch`");
    let mut finding = error.finding().clone().warning();
    finding.code = code;
    (!archs.is_empty()).then_some(finding)
}

/// A build's flags reach only what it compiles for itself.
pub fn wishes(wishes: &Wishes, binary: &Binary) -> Option<Finding> {
    let has_any = !wishes.flags.is_empty() || !wishes.include.is_empty();
    let committed = binary.inputs().find(|input| has_any && input.path.in_out().is_none())?;
    let problem =
        format!("does not get the build's flags, since `{}` is committed", committed.name);
    let help = "put them in kernels.toml, or start that kernel's `output` with {out}";
    Some(Finding::about(Code::Skipped, &binary.path, problem).help(help).warning())
}
