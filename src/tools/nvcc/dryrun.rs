//! What nvcc makes of a kernel's flags for ptxas and fatbinary. It is asked, with `--dryrun`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::config::flags::Flag;
use crate::diagnostic::{IoContext, Result};
use crate::graph::Output;
use crate::system::Machine;
use crate::toolchain::host_compiler::PreparedCompiler;
use crate::tools::options::Options;
use crate::util::parallel::locked;

const SOURCE: &str = "kernel.cu";
/// ptxas's options, which a fat binary records as they are spelled.
const RECORDED_OPTIONS: &str = "--cmdline=";

/// The answers so far, by nvcc's path and the flags.
#[derive(Default)]
pub struct DryRuns(Mutex<HashMap<(PathBuf, String), Answer>>);

/// The error is the lines that say why nvcc did not tell.
type Answer = Result<Arc<Options>, Vec<String>>;

impl DryRuns {
    pub fn options(
        &self,
        machine: &Machine,
        output: &Output,
        nvcc: &Path,
        host: &PreparedCompiler,
    ) -> Result<Answer> {
        let key = (nvcc.to_owned(), output.ptxas_arguments().join("\n"));
        let mut known = locked(&self.0);
        if let Some(answer) = known.get(&key) {
            return Ok(answer.clone());
        }
        let answer = Options::ask(machine, output, nvcc, host)?;
        Ok(known.entry(key).or_insert(answer).clone())
    }
}

impl Options {
    fn ask(
        machine: &Machine,
        output: &Output,
        nvcc: &Path,
        host: &PreparedCompiler,
    ) -> Result<Answer> {
        let folder = machine.scratch_folder()?;
        fs::write(folder.path().join(SOURCE), "").cannot("write to", folder.path())?;
        let (real, compute) = (output.arch, output.arch.compute_name());
        // With threads, CUDA 12 fails a dry run, and CUDA 13 ends each step in redirections.
        let flags = output.flags.iter().filter(|it| it.may_reach_ptxas() && !it.sets_threads());
        let run = host
            .nvcc_command(nvcc, folder.path())
            .cwd(folder.path())
            .time_limit(machine.probe_time_limit()?)
            .args([
                "--dryrun",
                "-fatbin",
                &format!("-gencode=arch={compute},code={real}"),
                &format!("-gencode=arch={compute},code={compute}"),
            ])
            .args(flags.flat_map(Flag::arguments))
            .arg(SOURCE)
            .run()?;
        let options = if run.succeeded() { Self::parse(&run.text(), &output.flags) } else { None };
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

    fn parse(listing: &str, flags: &[Flag]) -> Option<Self> {
        let step = |program: &str| {
            listing
                .lines()
                .find_map(|line| line.strip_prefix("#$ ")?.strip_prefix(program)?.strip_prefix(' '))
        };
        // The files come last, and are the only words in quotes.
        let ptxas = words(step("ptxas")?.split('"').next()?);
        let mut fatbinary = words(step("fatbinary")?);
        fatbinary.retain(|word| !word.starts_with("--create") && !word.starts_with("--image"));
        for word in &mut fatbinary {
            if let Some(options) = word.strip_prefix(RECORDED_OPTIONS) {
                *word = format!("{RECORDED_OPTIONS}{}", spaced_as_on_linux(options, flags));
            }
        }
        ptxas.iter().any(|word| word.starts_with("-arch=")).then_some(Self { ptxas, fatbinary })
    }
}

/// On Linux, nvcc puts one more space between the options that it passes on and those that it adds.
fn spaced_as_on_linux(options: &str, flags: &[Flag]) -> String {
    if options.starts_with(' ') || options.contains("  ") {
        return options.to_owned();
    }
    let for_ptxas = flags.iter().filter(|flag| flag.is_for_ptxas()).filter_map(|it| it.parts().1);
    let passed = for_ptxas.flat_map(|list| list.split([',', ' '])).filter(|it| !it.is_empty());
    let passed = passed.count() + usize::from(options.contains("--compile-only"));
    let mut words = options.split_inclusive(' ');
    let first: String = words.by_ref().take(passed).collect();
    format!("{first} {}", words.collect::<String>())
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
    use crate::cuda::Arch;

    #[test]
    fn options_keep_their_order_and_lose_their_files() {
        let listing = r#"#$ PATH=/bin
#$ ptxas --warning-as-error -arch=sm_75 -m64 --fmad false  "C:\a b\k.ptx"  -o "k.cubin"
#$ fatbinary --create="k.fatbin" -64 --cicc-cmdline="-ftz=0 -fmad=0 " "--image3=kind=elf,sm=75,file=a b.cubin" --device-c"#;
        let options = Options::parse(listing, &[]).unwrap();
        assert_eq!(
            options.ptxas(Arch::plain(86)),
            ["--warning-as-error", "-arch=sm_86", "-m64", "--fmad", "false"]
        );
        assert_eq!(options.fatbinary, ["-64", "--cicc-cmdline=-ftz=0 -fmad=0 ", "--device-c"]);
        assert_eq!(Options::parse("#$ cicc k.ii", &[]), None);
    }
}
