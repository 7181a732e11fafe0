//! What a build read, in the syntax that make and Ninja share.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::commit::{Owner, ownership};
use crate::config::KERNELS_FILE;
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::system::write::write_whole;
use crate::util::files::{self, Limit};
use crate::util::text;

const BETWEEN_INPUTS: &str = " \\\n  ";

fn rules(targets: &str, inputs: &[impl AsRef<str>]) -> String {
    let inputs = || inputs.iter().map(AsRef::as_ref);
    // A rule for each keeps make from stopping when one is deleted. Older CMake, such as 3.21,
    // reads such a rule only with a space after its colon.
    let empty_rules: String = inputs().map(|input| format!("\n{input}: \n")).collect();
    format!("{targets}:{BETWEEN_INPUTS}{}\n{empty_rules}", text::join(inputs(), BETWEEN_INPUTS))
}

/// Whose file lies where a depfile or a stamp is to go.
///
/// It often outlives the build's folder, so no lock can vouch for it. But a depfile holds all that it
/// was made from: it is ptxbuild's if writing that again gives its very bytes.
pub fn owner(file: &Path) -> Result<Owner> {
    let bytes = files::read_if_present(file, Limit::LOCK).cannot("read", file)?.unwrap_or_default();
    let written_again = || {
        let (first_rule, _) = str::from_utf8(&bytes).ok()?.split_once("\n\n")?;
        let (targets, inputs) = first_rule.split_once(&format!(":{BETWEEN_INPUTS}"))?;
        let inputs: Vec<&str> = inputs.split(BETWEEN_INPUTS).collect();
        let is_of_a_project = inputs.iter().any(|input| input.ends_with(KERNELS_FILE));
        (is_of_a_project && !targets.contains('\n')).then(|| rules(targets, &inputs))
    };
    ownership::owner_of_bytes(&bytes, written_again().as_ref().map(String::as_bytes))
}

pub fn write(file: &Path, targets: &[PathBuf], inputs: &BTreeSet<PathBuf>) -> Result<()> {
    let targets: Vec<String> = targets.iter().map(|path| escape(path)).collect::<Result<_>>()?;
    // Or make would try to link the folder `gpu` from a `gpu.c` beside it.
    let spelled = |path: &PathBuf| Ok(escape(path)? + if path.is_dir() { "/." } else { "" });
    let inputs: Vec<String> = inputs.iter().map(spelled).collect::<Result<_>>()?;
    let text = if targets.is_empty() { String::new() } else { rules(&targets.join(" "), &inputs) };
    // Its folder may be one of the inputs.
    if fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    write_whole(file, &[text.as_bytes()]).cannot("write", file)
}

/// Fails for a folder that [`write`] could not name.
pub fn check_name(folder: &Path) -> Result<()> {
    escape(folder).map(drop)
}

/// `started` is when the build began, so that an edit made while it ran counts as newer.
pub fn touch(stamp: &Path, started: SystemTime) -> Result<()> {
    // In place, since a rename would make its folder newer than it.
    let touch = || {
        stamp.parent().map(fs::create_dir_all).transpose()?;
        File::options().append(true).create(true).open(stamp)?.set_modified(started)
    };
    touch().cannot("write", stamp)
}

/// Gives `folder` the time of `input`. Ninja takes whatever changed after a command started for a
/// reason to run it again, and the build's own writes are none. A failure costs only that one run.
pub fn backdate(folder: &Path, input: &Path) {
    let mut options = File::options();
    options.read(true);
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;
        use windows_sys::Win32::Storage::FileSystem as win;
        options
            .access_mode(win::FILE_WRITE_ATTRIBUTES)
            .custom_flags(win::FILE_FLAG_BACKUP_SEMANTICS);
    }
    let time = input.metadata().and_then(|input| input.modified());
    let _ = time.and_then(|time| options.open(folder)?.set_modified(time));
}

fn escape(path: &Path) -> Result<String> {
    let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    let Some(text) =
        text.filter(|text| !text.contains(|c: char| c.is_control() || "\\;|=%*?".contains(c)))
    else {
        let finding =
            Finding::about(Code::Io, path.display(), "has a name that a depfile cannot hold");
        return Err(finding.help("rename it without any of \\ ; | = % * ?; or run `build` every time, with no --depfile").into());
    };
    let (drive, rest) =
        text.split_at(if cfg!(windows) && text.get(1..2) == Some(":") { 2 } else { 0 });
    Ok(drive.to_owned()
        + &rest.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_a_name_or_is_refused() {
        assert_eq!(escape(Path::new("/my work/#1/$(x).cuh")).unwrap(), r"/my\ work/\#1/$$(x).cuh");
        assert!(escape(Path::new("/a;rm b")).is_err());
        assert!(escape(Path::new("/a\nb")).is_err());
    }
}
