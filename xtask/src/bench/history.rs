//! `log`, beside git's own log of the same files, and with ten times the commits.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::measure::{Table, interleaved, time};
use super::tools::Tools;

const COMMITS: [usize; 2] = [300, 3_000];
const KERNELS: usize = 30;

/// `project` is a checkout, which is only read.
pub fn run(
    tools: &Tools,
    folder: &Path,
    project: Option<&Path>,
    rounds: u32,
    table: &mut Table,
) -> Result<()> {
    let generated = |commits: usize| folder.join(commits.to_string());
    for commits in COMMITS {
        generate(&generated(commits), commits)?;
    }
    let log = |root: &Path| time(&mut tools.ptxbuild(root, &["log"]));
    let root = &project.map_or(generated(COMMITS[0]), Path::to_owned);
    let listed = git(root, &["ls-files", "*.ptx"]).output()?.stdout;
    let paths = String::from_utf8(listed)?;
    for _ in 0..rounds {
        let mut peer = || time(git(root, &["log", "-p", "--"]).args(paths.lines()));
        let [ours, theirs] = interleaved([&mut || log(root), &mut peer])?;
        table.add("`log` of all PTX", ours, "`git log -p`", theirs);
        let pair = [log(&generated(COMMITS[0]))?, log(&generated(COMMITS[1]))?];
        table.add_growth("`log`, commits", COMMITS, pair);
    }
    Ok(())
}

fn git(root: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.current_dir(root).args(arguments);
    git
}

/// Each commit edits a kernel. Every fifth forgets its PTX, and every fiftieth edits the header too.
fn generate(root: &Path, commits: usize) -> Result<()> {
    let mut stream = String::new();
    for at in 0..commits {
        let name = format!("k{}", at % KERNELS);
        let source =
            format!("#include \"all.h\"\n__global__ void {name}(int* x) {{ *x = {at}; }}\n");
        let body = (0..500)
            .map(|line| format!("\tadd.s32 %r1, %r1, {};\n", at * usize::from(line == 9) + line));
        let ptx = format!(
            ".version 8.7\n.target sm_75\n.address_size 64\n.visible .entry {name}()\n{{\n.reg .b32 %r<2>;\n{}ret;\n}}\n",
            body.collect::<String>()
        );
        let mut files = vec![(format!("gpu/{name}.cu"), source)];
        files.extend(
            (at < KERNELS || at % 5 != at / KERNELS % 5).then(|| (format!("ptx/{name}.ptx"), ptx)),
        );
        files.extend(
            (at % 50 == 0).then(|| ("gpu/all.h".to_owned(), format!("#define ALL {at}\n"))),
        );
        writeln!(stream, "commit refs/heads/main\ncommitter bench <> {at} +0000\ndata 4\nEdit")?;
        for (path, text) in files {
            writeln!(stream, "M 100644 inline {path}\ndata {}\n{text}", text.len())?;
        }
    }
    fs::create_dir_all(root)?;
    let script = root.with_extension("stream");
    fs::write(&script, stream)?;
    time(&mut git(root, &["init", "--quiet", "--initial-branch=main"]))?;
    let imported = git(root, &["fast-import", "--quiet"]).stdin(File::open(script)?).status()?;
    ensure!(imported.success(), "git fast-import ended with {imported}");
    time(&mut git(root, &["repack", "--quiet", "-adf"]))?;
    time(&mut git(root, &["reset", "--quiet", "--hard"])).map(drop)
}
