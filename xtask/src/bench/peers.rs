//! The same compiles as a serial script and as Ninja builds, taken from the project's lock.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::measure::{Sample, time};
use super::tools::Tools;

#[derive(Deserialize)]
struct Lock {
    output: Vec<Output>,
}

#[derive(Deserialize)]
pub struct Output {
    pub path: String,
    pub source: String,
    target: String,
    std: String,
    /// The peers run the nvcc of the same build.
    #[serde(alias = "nvrtc")]
    nvcc: String,
    #[serde(default)]
    include: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
}

pub struct Peers<'a> {
    root: &'a Path,
    pub outputs: Vec<Output>,
    /// For each output, nvcc with its flags and source.
    lines: Vec<String>,
    pub cores: usize,
}

impl<'a> Peers<'a> {
    /// Writes the peers' build files into a project that ptxbuild has built.
    pub fn new(tools: &Tools, root: &'a Path) -> Result<Self> {
        let outputs =
            toml::from_str::<Lock>(&fs::read_to_string(root.join("kernels.lock"))?)?.output;
        let doctor: serde_json::Value = serde_json::from_slice(
            &tools.ptxbuild(root, &["doctor", "--format=json"]).output()?.stdout,
        )?;
        let mut lines = Vec::new();
        for output in &outputs {
            let mut toolkits = doctor["toolkits"].as_array().into_iter().flatten();
            let nvcc = toolkits
                .find(|toolkit| toolkit["usable"] == true && toolkit["version"] == *output.nvcc);
            let nvcc = nvcc
                .and_then(|toolkit| toolkit["nvcc"].as_str())
                .context("doctor finds no nvcc of the locked build")?;
            let mut words = vec![nvcc.to_owned(), format!("-std={}", output.std)];
            words.extend(
                output
                    .include
                    .iter()
                    .map(|folder| format!("-I{folder}"))
                    .chain(output.flags.clone()),
            );
            lines.push(shlex::try_join(words.iter().chain([&output.source]).map(String::as_str))?);
        }
        let peers =
            Self { root, outputs, lines, cores: std::thread::available_parallelism()?.get() };
        let ptx = |compute: &str| format!("-ptx -arch={compute}");
        let script: String =
            peers.commands(&ptx).map(|line| format!("{line} -o serial.ptx\n")).collect();
        fs::write(root.join("serial.sh"), format!("set -e\n{script}"))?;
        peers.write_ninja("plain", "", &ptx)?;
        peers.write_ninja("sccache", "\"$$SCCACHE\" ", &ptx)?;
        Ok(peers)
    }

    /// `what` gives the flags that say what to make from a virtual architecture.
    fn commands(&self, what: &dyn Fn(&str) -> String) -> impl Iterator<Item = String> {
        let command = move |(output, line): (&Output, _)| {
            format!("{line} {}", what(&output.target.replace("sm_", "compute_")))
        };
        self.outputs.iter().zip(&self.lines).map(command)
    }

    fn write_ninja(&self, name: &str, launcher: &str, what: &dyn Fn(&str) -> String) -> Result<()> {
        let mut file = format!(
            "builddir = {name}.out\nrule nvcc\n  command = {launcher}$line -MD -MF $out.d -o $out\n  depfile = $out.d\n  deps = gcc\n"
        );
        for (index, (output, line)) in self.outputs.iter().zip(self.commands(what)).enumerate() {
            file += &format!(
                "build {name}.out/{index:04}.ptx: nvcc {}\n  line = {line}\n",
                output.source.replace(' ', "$ ")
            );
        }
        Ok(fs::write(self.root.join(format!("{name}.ninja")), file)?)
    }

    /// Ninja making fat binaries with these images and the PTX. Each `flag` has a build folder of its own.
    pub fn fat_binaries(&self, archs: &[&str], flag: &str, from_clean: bool) -> Result<Sample> {
        let what = |compute: &str| {
            let images = archs
                .iter()
                .chain([&compute])
                .map(|code| format!(" -gencode=arch={compute},code={code}"));
            format!("-fatbin {flag}{}", images.collect::<String>())
        };
        let name = format!("fat{}", flag.replace('=', ""));
        self.write_ninja(&name, "", &what)?;
        time(&mut self.ninja_command(&name, from_clean)?)
    }

    /// Ninja compiling each source to an object with these images, and linking those into a fat binary.
    pub fn linked(&self, archs: &[&str], from_clean: bool) -> Result<Sample> {
        let images = |compute: &str| {
            String::from_iter(archs.iter().map(|it| format!(" -gencode=arch={compute},code={it}")))
        };
        self.write_ninja("link", "", &|compute| format!("-dc{}", images(compute)))?;
        let path = self.root.join("link.ninja");
        let objects = String::from_iter(
            (0..self.outputs.len()).map(|index| format!(" link.out/{index:04}.o")),
        );
        let nvcc =
            shlex::try_quote(&shlex::split(&self.lines[0]).context("no nvcc")?[0])?.into_owned();
        let link = format!(
            "rule link\n  command = {nvcc} -dlink -fatbin{} $in -o $out\nbuild link.out/all.fatbin: link{objects}\n",
            images("compute_75")
        );
        fs::write(&path, fs::read_to_string(&path)?.replace(".ptx: ", ".o: ") + &link)?;
        time(&mut self.ninja_command("link", from_clean)?)
    }

    pub fn serial(&self) -> Result<Sample> {
        time(Command::new("sh").arg("serial.sh").current_dir(self.root))
    }

    fn ninja_command(&self, name: &str, from_clean: bool) -> Result<Command> {
        let built = self.root.join(format!("{name}.out"));
        if from_clean && built.exists() {
            fs::remove_dir_all(built)?;
        }
        let mut command = Command::new(crate::programs::find("ninja", "ninja")?);
        command
            .args(["-f", &format!("{name}.ninja"), "-j", &self.cores.to_string()])
            .current_dir(self.root);
        Ok(command)
    }

    pub fn ninja(&self, from_clean: bool) -> Result<Sample> {
        time(&mut self.ninja_command("plain", from_clean)?)
    }

    /// Ninja with sccache from clean, twice: with an empty cache, and then with the one just filled.
    pub fn sccache(&self, program: &Path) -> Result<[Sample; 2]> {
        let store = tempfile::tempdir()?;
        let variables: [(&str, PathBuf); 3] = [
            ("SCCACHE", program.to_owned()),
            ("SCCACHE_DIR", store.path().join("cache")),
            ("SCCACHE_SERVER_UDS", store.path().join("socket")),
        ];
        let server = |action| time(Command::new(program).arg(action).envs(variables.clone()));
        server("--start-server")?;
        let [cold, warm] =
            [(); 2].map(|()| time(self.ninja_command("sccache", true)?.envs(variables.clone())));
        server("--stop-server")?;
        Ok([cold?, warm?])
    }
}
