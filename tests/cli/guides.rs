//! Follows each guide of docs/guides from top to bottom, as its reader would.
//!
//! | block                                    | what is done with it                              |
//! |------------------------------------------|---------------------------------------------------|
//! | its first line is `// PATH` or `# PATH`  | written to that file                              |
//! | its first line is `# PATH, at the end`   | appended to that file                             |
//! | `diff`, and its first line is `--- PATH` | applied to that file                              |
//! | `console`                                | each `$` line is run, and must print what follows |
//!
//! A line `...` stands for any lines, and `/home/me` for the sandbox. A command must fail if and only
//! if it shows an error. With `PTXBUILD_TEST_BLESS=1`, output that differs is written into the guide.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::support::{CUDA_12_8, CUDA_13_1, KERNELS, Project, Run, TOOLCHAINS, tools};

const HOME: &str = "/home/me";
const SCALE: &str =
    "extern \"C\" __global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }\n";
const SIGMOID: &str = "extern \"C\" __global__ void sigmoid(float* x) { x[threadIdx.x] = 1 / (1 + expf(-x[threadIdx.x])); }\n";

/// An empty repository, with both toolkits and the programs that the guides use.
fn repository() -> Project {
    let mut project = Project::empty("project");
    let bin = project.sandbox.join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(env!("CARGO_BIN_EXE_ptxbuild"), bin.join("ptxbuild")).unwrap();
    for name in ["cat", "grep"] {
        symlink(which::which(name).unwrap(), bin.join(name)).unwrap();
    }
    project.offer(&[CUDA_12_8, CUDA_13_1]).put_first_on_path(&bin);
    project.git("init").ok();
    project.git("config user.name me").ok();
    project.git("config user.email me@example.invalid").ok();
    project
}

fn commit(project: &Project) {
    project.git("add --all").ok();
    project.git("commit --message kernels").ok();
}

fn configured() -> Project {
    let project = repository();
    project.write("kernels.toml", KERNELS).write("toolchains.toml", TOOLCHAINS);
    project
}

/// A repository that already uses ptxbuild, with these files in `gpu/`.
fn adopted(sources: &[(&str, &str)]) -> Project {
    let project = configured();
    for (name, source) in sources {
        project.write(&format!("gpu/{name}.cu"), source);
    }
    project.run("rebuild").ok();
    commit(&project);
    project
}

fn follow(guide: &str, project: &Project) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("docs/guides/{guide}.md"));
    let page = fs::read_to_string(&path).unwrap();
    let mut reader = Reader { project, exports: String::new(), commands: 0 };
    let mut parts: Vec<String> = page.split("```").map(str::to_owned).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("console", session) => *block = format!("console\n{}", reader.type_in(session)),
            ("diff", patch) => reader.apply(patch),
            (_, code) => reader.save(code),
        }
    }
    assert!(reader.commands > 0, "{guide} has no command");
    if parts.join("```") != page {
        fs::write(path, parts.join("```")).unwrap();
    }
}

struct Reader<'a> {
    project: &'a Project,
    /// The `export` lines so far, since each command gets a shell of its own.
    exports: String,
    commands: usize,
}

impl Reader<'_> {
    fn save(&self, code: &str) {
        let (first, rest) = code.split_once('\n').unwrap();
        let Some(name) = first.strip_prefix("// ").or(first.strip_prefix("# ")) else { return };
        if let Some(path) = name.strip_suffix(", at the end") {
            self.project.append(path, rest);
        } else if !name.contains(' ') {
            self.project.write(&name.replace(HOME, ".."), code);
        }
    }

    fn apply(&self, patch: &str) {
        let (path, lines) = patch.strip_prefix("--- ").unwrap().split_once('\n').unwrap();
        let without = |sign: char| -> String {
            let kept = lines.split_inclusive('\n').filter(|line| !line.starts_with(sign));
            kept.map(|line| &line[1..]).collect()
        };
        self.project.replace(&path.replace(HOME, ".."), &without('+'), &without('-'));
    }

    /// Returns the session as the guide should have it.
    fn type_in(&mut self, session: &str) -> String {
        let mut steps: Vec<(&str, String)> = Vec::new();
        for line in session.lines() {
            match line.strip_prefix("$ ") {
                Some(command) => steps.push((command, String::new())),
                None => steps.last_mut().unwrap().1 += &format!("{line}\n"),
            }
        }
        let lines = steps.into_iter().map(|(command, shown)| {
            let output = self.run(command, shown);
            format!("$ {command}\n{output}")
        });
        lines.collect()
    }

    #[allow(clippy::disallowed_methods, reason = "the variable is the test's own")]
    fn run(&mut self, command: &str, mut shown: String) -> String {
        let sandbox = self.project.sandbox.to_str().unwrap();
        let script = format!("{}{}\n", self.exports, command.replace(HOME, sandbox));
        let run = Run::of(self.project.program("sh").args(["-c", &script]));
        if command.starts_with("export ") {
            self.exports = script;
        }
        self.commands += 1;

        let printed = run.stdout.replace(sandbox, HOME);
        if !fits(&shown.lines().collect::<Vec<_>>(), &printed.lines().collect::<Vec<_>>()) {
            let blesses = std::env::var_os("PTXBUILD_TEST_BLESS").is_some();
            assert!(blesses, "$ {command}\n--- the guide shows\n{shown}{run}");
            shown = printed;
        }
        assert_eq!(run.code != Some(0), shown.contains("error["), "$ {command}{run}");
        shown
    }
}

fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

#[test]
fn a_first_project() {
    follow("first-project", &repository());
}

#[test]
fn adopting_a_project() {
    let project = repository();
    project.write("gpu/scale.cu", SCALE).write("gpu/sigmoid.cu", SIGMOID);
    project
        .write("src/Gpu.cs", "module.GetFunction(\"scale\");\nmodule.GetFunction(\"sigmoid\");\n");
    fs::create_dir(project.path("ptx")).unwrap();
    project.nvcc(CUDA_12_8, "-ptx -arch=sm_75 gpu/scale.cu -o ptx/scale.ptx");
    project.nvcc(CUDA_13_1, "-ptx -arch=sm_75 --use_fast_math gpu/sigmoid.cu -o ptx/sigmoid.ptx");
    commit(&project);
    follow("adopt", &project);
}

#[test]
fn an_old_project() {
    let project = repository();
    project.write("gpu/scale.cu", SCALE);
    fs::create_dir(project.path("ptx")).unwrap();
    // CUDA 10.2 cannot be installed, so a newer file gets its heading.
    project
        .nvcc(CUDA_12_8, "-ptx -arch=sm_75 gpu/scale.cu -o ptx/scale.ptx")
        .replace("ptx/scale.ptx", "release 12.8, V12.8.93", "release 10.2, V10.2.89")
        .replace("ptx/scale.ptx", ".version 8.7", ".version 6.5")
        .replace("ptx/scale.ptx", "sm_75", "sm_30");
    follow("old-project", &project);
}

#[test]
fn compiling_at_build_time() {
    let mut project = repository();
    // What `fallback-arch` gives, even where the tests have a GPU.
    project.set("CUDA_COMPUTE_CAP", "75");
    follow("build-time", &project);
}

#[test]
fn bindings_for_csharp() {
    let image = include_str!("../../examples/bindings/gpu/image.cu");
    follow("csharp", &adopted(&[("image", image)]));
}

#[test]
fn faster_start_up() {
    follow("start-up", &adopted(&[("scale", SCALE)]));
}

#[test]
fn changing_a_kernels_parameters() {
    follow("parameters", configured().configure("types = true"));
}

#[test]
fn upgrading_cuda() {
    let histogram = include_str!("../../native/kernels/histogram.cu");
    follow("upgrade", &adopted(&[("scale", SCALE), ("histogram", histogram)]));
}

#[test]
fn choosing_a_compiler() {
    let body = "__shared__ float tile[64]; tile[threadIdx.x] = *x; __syncthreads(); *x = tile[n];";
    let shuffle = format!("extern \"C\" __global__ void shuffle(float* x, int n) {{ {body} }}\n");
    let mut project = adopted(&[("scale", SCALE), ("shuffle", &shuffle)]);
    follow("compiler", project.set("PTXBUILD_CUDA_PATHS", tools::nvrtc(CUDA_12_8)));
}

#[test]
fn an_sdks_or_a_librarys_headers() {
    follow("headers", &configured());
}

#[test]
fn several_projects() {
    let project = repository();
    project.write("audio/gpu/scale.cu", SCALE).write("vision/gpu/sigmoid.cu", SIGMOID);
    follow("several-projects", &project);
}
