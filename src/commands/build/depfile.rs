//! Has make and Ninja run the build every time. They cannot watch a variable, a GPU or a toolkit.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::commit::{Owner, ownership};
use crate::config::KERNELS_FILE;
use crate::diagnostic::{Code, Finding, IoContext, Result};
use crate::system::write::write_whole;
use crate::util::files::{self, Limit};
use crate::util::text;

/// No such file exists, so what depends on it is never up to date. `ninja -d explain` shows the name.
const MISSING: &str = "ptxbuild-runs-every-time";
const BETWEEN_INPUTS: &str = " \\\n  ";

fn rules(targets: &str, inputs: &[&str]) -> String {
    // A rule for each keeps make from stopping at one that is missing. Older CMake, such as 3.21,
    // reads such a rule only with a space after its colon.
    let empty_rules: String = inputs.iter().map(|input| format!("\n{input}: \n")).collect();
    format!("{targets}:{BETWEEN_INPUTS}{}\n{empty_rules}", text::join(inputs, BETWEEN_INPUTS))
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
        // Release 0.1 listed the project's files.
        let is_own = inputs == [MISSING] || inputs.iter().any(|it| it.ends_with(KERNELS_FILE));
        (is_own && !targets.contains('\n')).then(|| rules(targets, &inputs))
    };
    ownership::owner_of_bytes(&bytes, written_again().as_ref().map(String::as_bytes))
}

pub fn write(file: &Path, targets: &[PathBuf]) -> Result<()> {
    let targets: Vec<String> = targets.iter().map(|path| escape(path)).collect::<Result<_>>()?;
    let text =
        if targets.is_empty() { String::new() } else { rules(&targets.join(" "), &[MISSING]) };
    // CMake reads it again whenever its time has changed.
    if fs::read(file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    write_whole(file, &[text.as_bytes()]).cannot("write", file)
}

/// Fails for a target that [`write`] could not name.
pub fn check_name(target: &Path) -> Result<()> {
    escape(target).map(drop)
}

pub fn touch(stamp: &Path, time: SystemTime) -> Result<()> {
    let touch = || {
        stamp.parent().map(fs::create_dir_all).transpose()?;
        File::options().append(true).create(true).open(stamp)?.set_modified(time)
    };
    touch().cannot("write", stamp)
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
