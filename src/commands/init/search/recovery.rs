//! Runs the searches, and settles on one C++ standard.

use std::collections::BTreeMap;

use super::reproduce::{Recovery, Search, TrialResult};
use super::trials::{self, Runner};
use super::vote::most_common;
use crate::commands::init::hints::subject::Subject;
use crate::config::{RelPath, Standard};
use crate::diagnostic::Result;
use crate::system::Machine;
use crate::toolchain::Toolkit;
use crate::util::text;

/// For each subject in order, the search's result; `None` where there is no file or no toolkit.
pub fn recover(
    machine: &Machine,
    runner: &Runner,
    subjects: &[Subject],
    makers: &[Option<Toolkit>],
    expected: Standard,
) -> Result<Vec<Option<Recovery>>> {
    let (queue, progress) = (&runner.executor.queue, machine.progress);
    let mut searchable = BTreeMap::new();
    for (index, (subject, maker)) in subjects.iter().zip(makers).enumerate() {
        if let (Some(file), Some(toolkit)) = (&subject.committed, maker) {
            searchable.insert(index, (subject, file, toolkit));
        }
    }
    let search = |index: usize| {
        let (subject, file, toolkit) = searchable[&index];
        Search::new(runner, subject, file, toolkit)
    };
    let job = |&index: &usize| trials::job(&subjects[index], index);

    let jobs: Vec<_> = searchable.keys().map(job).collect();
    progress.status(&format!("reproducing {}", text::count(jobs.len(), "file")));
    let found = queue.run(&jobs, |&index| Ok((index, search(index)?.recover()?)))?;
    let mut found: BTreeMap<usize, Recovery> = found.into_iter().collect();

    if let Some(std) = hosts_standard(&found, expected) {
        let others = found.iter().filter(|(_, recovery)| recovery.best.settings.std != std);
        let others: Vec<_> = others.map(|(index, _)| job(index)).collect();
        if !others.is_empty() {
            progress.status(&format!("some need {std}: trying it on the other {}", others.len()));
            let retry =
                |&index: &usize| Ok((index, search(index)?.with_standard(&found[&index], std)?));
            let settled = queue.run(&others, retry)?;
            found.extend(settled);
        }
    }
    Ok((0..subjects.len()).map(|index| found.remove(&index)).collect())
}

/// Each file with a source that compiles to none of its entries, and that no script ties to it.
pub fn wrong_pairs(
    subjects: &[Subject],
    recoveries: &[Option<Recovery>],
) -> Vec<(RelPath, RelPath)> {
    let mut wrong = Vec::new();
    for (Subject { path, source, claims, .. }, recovery) in subjects.iter().zip(recoveries) {
        if let Some(recovery) = recovery
            && let TrialResult::Differs(difference) = &recovery.best.result
            && difference.is_unrelated
            && !claims.iter().any(|claim| claim.names(&source.path, path))
        {
            wrong.push((path.clone(), source.path.clone()));
        }
    }
    wrong
}

/// With no `-std`, nvcc follows the host: C++14 under MSVC, C++17 under gcc. So if some files need
/// the one that we did not expect, the files that do not care were probably built with it too.
fn hosts_standard(found: &BTreeMap<usize, Recovery>, expected: Standard) -> Option<Standard> {
    let reproduced = found.values().map(|recovery| &recovery.best).filter(|best| best.reproduces());
    let standards = reproduced.map(|best| best.settings.std);
    let is_a_default = |std: &Standard| [Standard::CPP14, Standard::CPP17].contains(std);
    most_common(standards.filter(|std| *std != expected && is_a_default(std)))
}
