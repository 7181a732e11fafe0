//! When `init` writes nothing.

use std::path::Path;

use super::account::{Item, Sort};
use super::scan::device::Maker;
use super::search::adoption::Adoption;
use super::search::freeze::Obstacle;
use super::{Adopted, InitOptions};
use crate::config::{KERNELS_FILE, TOOLCHAINS_FILE};
use crate::diagnostic::{Code, Finding, Result};

const MOST_REASONS: usize = 8;

pub fn overwriting(root: &Path) -> Result<()> {
    let exists = |name: &&str| root.join(name).symlink_metadata().is_ok();
    let Some(name) = [KERNELS_FILE, TOOLCHAINS_FILE].into_iter().find(exists) else {
        return Ok(());
    };
    let help = "--dry-run shows what init would write, and --force replaces both TOML files";
    Err(Finding::about(Code::Usage, name, "exists already").help(help).into())
}

/// A slip in `--flag` is no reason to freeze a file.
pub fn unknown_flags(files: &[Adopted], options: &InitOptions) -> Result<()> {
    for file in files.iter().filter(|_| !options.flags.is_empty()) {
        if let Some(Obstacle::Compile(failure, ..)) = &file.frozen
            && let Some(line) = failure.details.iter().find(|line| {
                line.starts_with("nvcc fatal") || line.starts_with("NVRTC cannot obey")
            })
        {
            let finding = Finding::statement(
                Code::Usage,
                format!("{} refuses the flags that were given", file.compiler),
            );
            let help = "correct --flag; `nvcc --help` lists them";
            return Err(finding.detail(line).help(help).into());
        }
    }
    Ok(())
}

/// PTX alone is enough, unless its sources were probably overlooked.
pub fn nothing_adopted(
    Adoption { discovery, files, foreign, proposal, .. }: &Adoption,
    failed: &[Adopted],
    account: &[Item],
    warnings: &[Finding],
) -> Result<()> {
    let inventory = discovery.ground.inventory;
    let is_unnamed = |it: &&Item| it.sort == Sort::Source && !inventory.scope.holds(&it.path);
    let is_all_seen = inventory.skipped.is_empty() && !account.iter().any(|it| is_unnamed(&it));
    let stands_alone = |maker| maker == Maker::Llvm || (maker == Maker::Unknown && is_all_seen);
    if !files.is_empty() || foreign.iter().any(|file| stands_alone(file.maker)) {
        return Ok(());
    }
    if let Some(Adopted { path, frozen: Some(obstacle), .. }) = failed.first() {
        return Err(obstacle.finding(path, "cannot be built", proposal.usable_arch).into());
    }
    let skipped = warnings.iter().filter(|it| it.code == Code::Skipped).map(Finding::headline);
    if let Some(path) = discovery.unpaired().find(|it| it.is_ptx()).map(|found| &found.path) {
        let problem =
            format!("there is PTX here, such as {path}, but no .cu file that makes any of it");
        let help = "run `init` in a folder above both, and if you give it paths, \
            name the sources too; for PTX with no source, \
            `ptxbuild check PATH --max-ptx-version 8.7` needs no configuration";
        let finding = Finding::statement(Code::Usage, problem).help(help);
        return Err(finding.details(discovery.namesake_note(path)).details(skipped).into());
    }
    let open =
        account.iter().filter(|it| it.sort != Sort::BuildFile && inventory.scope.holds(&it.path));
    let omissions = Vec::from_iter(open.filter_map(|it| Some((&it.path, it.omission.as_ref()?))));
    let reasons = omissions.iter().map(|(path, omission)| format!("{path}: {}", omission.reason));
    let of_log = warnings.iter().find(|it| it.code == Code::Skipped).map(|it| &*it.help);
    let remedy = omissions.first().map(|(_, omission)| &*omission.remedy);
    let help = of_log.or(remedy).unwrap_or("run `init` in a folder above the sources");
    let finding =
        Finding::statement(Code::Usage, "init found nothing that it can adopt").help(help);
    Err(finding.details(reasons.take(MOST_REASONS)).details(skipped).into())
}
