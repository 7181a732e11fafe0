//! What nvcc makes of a kernel's flags for ptxas and fatbinary. It is asked, with `--dryrun`.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::cuda::Arch;
use crate::diagnostic::{IoContext, Result};
use crate::graph::Output;
use crate::system::Machine;
use crate::toolchain::Toolkit;
use crate::util::parallel::locked;

const SOURCE: &str = "kernel.cu";

#[derive(Debug, PartialEq)]
pub struct Options {
    /// In nvcc's order, which a cubin records.
    ptxas: Vec<String>,
    pub fatbinary: Vec<String>,
}

/// The answers so far, by nvcc's path and the flags.
#[derive(Default)]
pub struct DryRuns(Mutex<HashMap<(PathBuf, String), Answer>>);

/// The error is the lines that say why nvcc did not tell.
type Answer = Result<Arc<Options>, Vec<String>>;

impl DryRuns {
    pub fn options(&self, machine: &Machine, output: &Output, toolkit: &Toolkit) -> Result<Answer> {
        let key = (toolkit.nvcc.clone(), output.ptxas_arguments().join("\n"));
        let mut known = locked(&self.0);
        if let Some(answer) = known.get(&key) {
            return Ok(answer.clone());
        }
        let answer = Options::ask(machine, output, toolkit)?;
        Ok(known.entry(key).or_insert(answer).clone())
    }
}

impl Options {
    fn ask(machine: &Machine, output: &Output, toolkit: &Toolkit) -> Result<Answer> {
        let folder = machine.scratch_folder()?;
        fs::write(folder.path().join(SOURCE), "").cannot("write to", folder.path())?;
        let (real, compute) = (output.arch, output.arch.compute_name());
        let run = toolkit
            .nvcc_command(folder.path())
            .cwd(folder.path())
            .time_limit(machine.probe_time_limit()?)
            .args([
                "--dryrun",
                "-fatbin",
                &format!("-gencode=arch={compute},code={real}"),
                &format!("-gencode=arch={compute},code={compute}"),
            ])
            .args(output.ptxas_arguments())
            .arg(SOURCE)
            .run()?;
        let options = if run.succeeded() { Self::parse(&run.text()) } else { None };
        Ok(options.map(Arc::new).ok_or_else(|| {
            let cause = format!(
                "{}: `nvcc --dryrun` {}, and did not tell how it runs ptxas",
                output.source, run.exit
            );
            [cause]
                .into_iter()
                .chain(run.message_lines().into_iter().filter(|line| !line.starts_with("#$")))
                .collect()
        }))
    }

    fn parse(listing: &str) -> Option<Self> {
        let step = |program: &str| {
            listing
                .lines()
                .find_map(|line| line.strip_prefix("#$ ")?.strip_prefix(program)?.strip_prefix(' '))
        };
        // The files come last, and are the only words in quotes.
        let ptxas = words(step("ptxas")?.split('"').next()?);
        let mut fatbinary = words(step("fatbinary")?);
        fatbinary.retain(|word| !word.starts_with("--create") && !word.starts_with("--image"));
        ptxas.iter().any(|word| word.starts_with("-arch=")).then_some(Self { ptxas, fatbinary })
    }

    pub fn ptxas(&self, arch: Arch) -> Vec<String> {
        let for_arch = |word: &String| {
            if word.starts_with("-arch=") { format!("-arch={arch}") } else { word.clone() }
        };
        self.ptxas.iter().map(for_arch).collect()
    }
}

/// nvcc quotes with `"` alone, and on Windows a backslash is no escape.
fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let ends_a_word = |c: char| {
        is_quoted ^= c == '"';
        c.is_whitespace() && !is_quoted
    };
    line.split(ends_a_word)
        .filter(|word| !word.is_empty())
        .map(|word| word.replace('"', ""))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_keep_their_order_and_lose_their_files() {
        let listing = r#"#$ PATH=/bin
#$ ptxas --warning-as-error -arch=sm_75 -m64 --fmad false  "C:\a b\k.ptx"  -o "k.cubin"
#$ fatbinary --create="k.fatbin" -64 --cicc-cmdline="-ftz=0 -fmad=0 " "--image3=kind=elf,sm=75,file=a b.cubin" --device-c"#;
        let options = Options::parse(listing).unwrap();
        assert_eq!(
            options.ptxas(Arch::plain(86)),
            ["--warning-as-error", "-arch=sm_86", "-m64", "--fmad", "false"]
        );
        assert_eq!(options.fatbinary, ["-64", "--cicc-cmdline=-ftz=0 -fmad=0 ", "--device-c"]);
        assert_eq!(Options::parse("#$ cicc k.ii"), None);
    }
}
