//! Gives sccache the one step that is worth caching, in a form that names no folder.
//!
//! Wrapped around nvcc, sccache makes the source's path absolute, so two checkouts never share a
//! result. Here ptxbuild runs the preprocessing step of `nvcc --dryrun` itself, takes this machine's
//! folders out of the line markers, and has sccache run only cicc.

use std::fs;
use std::path::{Path, PathBuf};

use crate::diagnostic::{IoContext, Result};
use crate::system::Variables;
use crate::system::process::{Command, Finished};
use crate::tools::nvcc::command::LOWERED_FILE;
use crate::tools::product::OUTPUT_FILE;
use crate::util::files::{self, Limit};

/// cicc's working folder. With `-lineinfo` it enters the PTX, perhaps from another machine.
const WORKING_FOLDER: &str = "ptxbuild-shared";

/// The folders of one compile that differ from machine to machine.
pub struct Places<'a> {
    pub root: &'a Path,
    pub scratch: &'a Path,
    pub header_folders: &'a [PathBuf],
}

/// `wrap` puts sccache before a command. `None` if nvcc's steps are not the two that are known here.
pub fn run(
    wrap: impl Fn(Command) -> Command,
    nvcc: &Command,
    places: &Places,
) -> Result<Option<Finished>> {
    let listing = nvcc.clone().arg("--dryrun").run()?;
    let Some(steps) = NvccSteps::parse(&listing.text()).filter(|_| listing.succeeded()) else {
        return Ok(None);
    };
    let nvcc = nvcc.clone().variables(steps.variables.clone());
    let mut preprocessing =
        nvcc.clone().instead(&steps.preprocess[0], &steps.preprocess[1..]).run()?;
    if !preprocessing.succeeded() {
        return Ok(Some(preprocessing));
    }

    let folder = places.scratch.join(WORKING_FOLDER);
    let aliases = aliases(places);
    let source = files::read(&steps.input, Limit::SOURCE).cannot("read", &steps.input)?;
    let portable = edit_lines(&source, b"# ", |marker| {
        aliases.iter().fold(marker, |line, (real, alias)| line.replacen(real, alias, 1))
    });
    let input = folder.join(steps.input.file_name().unwrap_or_default());
    fs::create_dir(&folder).and_then(|()| fs::write(&input, portable)).cannot("write", &input)?;

    let prefixes = [places.scratch, places.root].map(|folder| format!("{}/", folder.display()));
    let relative = |argument: &String| {
        let inside = prefixes.iter().find_map(|prefix| argument.strip_prefix(prefix));
        inside.unwrap_or(argument).to_owned()
    };
    let arguments: Vec<String> = steps.cicc_arguments.iter().map(relative).collect();
    let mut run = wrap(nvcc.instead(&steps.cicc, &arguments).cwd(&folder)).run()?;
    preprocessing.stderr.append(&mut run.stderr);
    run.stderr = preprocessing.stderr;

    // Only a compile for debug information has it, and its caller notices if it is missing.
    let _ = fs::rename(folder.join(LOWERED_FILE), places.scratch.join(LOWERED_FILE));
    if let Ok(ptx) = files::read(&folder.join(OUTPUT_FILE), Limit::PTX) {
        let local = edit_lines(&ptx, b".file", |line| {
            if let Some((_, in_project)) = line.split_once(&format!("/{WORKING_FOLDER}/"))
                && let Some((directive, _)) = line.split_once('"')
            {
                return format!("{directive}\"{in_project}");
            }
            aliases.iter().fold(line, |line, (real, alias)| line.replacen(alias, real, 1))
        });
        fs::write(places.scratch.join(OUTPUT_FILE), local).cannot("write to", places.scratch)?;
    }
    Ok(Some(run))
}

/// This machine's folders as they open a quoted path, each with a name that every machine shares.
fn aliases(places: &Places) -> Vec<(String, String)> {
    let headers = places.header_folders.iter().map(PathBuf::as_path);
    let alias = |(index, folder): (usize, &Path)| {
        (format!("\"{}/", folder.display()), format!("\"/ptxbuild/{index}/"))
    };
    [places.scratch].into_iter().chain(headers).enumerate().map(alias).collect()
}

fn edit_lines(text: &[u8], starting: &[u8], edit: impl Fn(String) -> String) -> Vec<u8> {
    let mut edited = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.trim_ascii_start().starts_with(starting).then(|| str::from_utf8(line)) {
            Some(Ok(line)) => edited.extend(edit(line.to_owned()).as_bytes()),
            _ => edited.extend(line),
        }
    }
    edited
}

struct NvccSteps {
    variables: Variables,
    preprocess: Vec<String>,
    cicc: PathBuf,
    cicc_arguments: Vec<String>,
    input: PathBuf,
}

impl NvccSteps {
    fn parse(listing: &str) -> Option<Self> {
        let (mut settings, mut commands) = (Vec::new(), Vec::new());
        let is_name = |name: &str| name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'));
        for line in listing.lines().filter_map(|line| line.strip_prefix("#$ ")) {
            match line.split_once('=').filter(|(name, _)| is_name(name)) {
                Some(setting) => settings.push(setting),
                None => commands.push(shlex::split(line)?),
            }
        }
        let [preprocess, cicc] = <[Vec<String>; 2]>::try_from(commands).ok()?;
        let (_, folder) = settings.iter().rfind(|(name, _)| *name == "CICC_PATH")?;
        let [program, .., input, option, _] = &cicc[..] else { return None };
        let is_known = preprocess.iter().any(|word| word == "-E")
            && program.ends_with("cicc")
            && option == "-o";
        is_known.then(|| Self {
            variables: settings.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
            preprocess,
            cicc: Path::new(folder).join("cicc"),
            cicc_arguments: cicc[1..].to_vec(),
            input: input.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "#$ CICC_PATH=/a b/nvvm/bin\n#$ \"/usr/bin\"/g++ -DA=1 -E \"k.cu\" -o \"/s/k.ii\"\n\
                           #$ \"$CICC_PATH/cicc\" -ftz=0 \"/s/k.ii\" -o \"/s/out.ptx\"\n";

    #[test]
    fn only_the_two_known_steps_are_taken_apart() {
        let steps = NvccSteps::parse(LISTING).unwrap();
        assert_eq!(
            (&*steps.preprocess[0], steps.cicc),
            ("/usr/bin/g++", Path::new("/a b/nvvm/bin").join("cicc"))
        );
        assert!(NvccSteps::parse(&format!("{LISTING}#$ ptxas out.ptx\n")).is_none());
    }
}
