//! Both TOML files: as people really save and type them, and with every kind of mistake.

use crate::support::{KERNELS, Project, TOOLCHAINS};

#[test]
fn files_as_people_save_and_type_them_mean_what_the_clean_file_means() {
    let project = Project::with_kernels(&["a"]).without_std();
    project
        .write("gpu/inc/x.h", "")
        .configure("include = ['gpu/inc']\nflags = ['-DA', '-DB']")
        .run("rebuild")
        .ok();
    let typed = "sources = '.\\gpu\\*.cu '  \noutput = \"./ptx/\"\narch = 'SM_75'\nstd = 17\ninclude = 'gpu\\inc\\'\nflags = '-DA  -DB '\n\
                 [policy]\nmax-ptx-version = 8.7\n";
    let savings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let lock = project.read("kernels.lock");
    for save in savings {
        project
            .write("kernels.toml", save(typed))
            .write("toolchains.toml", save("[toolchain.x]\ncuda = 12.8\n"));
        project.write("kernels.lock", save(&lock)).json("check").ok().finds(&[]);
    }
}

#[test]
fn a_number_is_read_as_written() {
    let project = Project::with_kernels(&["a"]);
    project
        .write("toolchains.toml", "[toolchain.x]\ncuda = 12.10\n")
        .run("rebuild")
        .exits(2)
        .says("matches CUDA 12.10,");
    project.write("ptx/a.ptx", ".version 8.8\n.target sm_75\n").replace(
        "kernels.toml",
        "\"8.7\"",
        "8.10",
    );
    project.json("check").finds(&["unlocked ptx/a.ptx"]);
}

#[test]
fn overrides_add_up_in_order_and_an_exact_name_beats_a_glob() {
    let project = Project::with_kernels(&["act_relu", "bench_x"]);
    project.configure("exclude = 'gpu/bench_*.cu'\nflags = '-DA'").append(
        "kernels.toml",
        "[[override]]\nkernels = 'act_relu'\narch = 86\nflags = '-DB'\n\
         [[override]]\nkernels = 'act_*'\narch = 80\nflags = '-DC'\n\
         [[kernel]]\nname = 'act_own'\nsource = 'gpu/bench_x.cu'\narch = 89\nflags = '-DD'\n",
    );
    project.run("rebuild").ok();
    assert_eq!(
        project.json("check").ok().rows("modules", &["path", "target"]),
        ["ptx/act_own.ptx sm_89", "ptx/act_relu.ptx sm_86"]
    );
    let lock = project.read("kernels.lock");
    assert!(
        lock.contains(r#"["-DA", "-DB", "-DC"]"#) && lock.contains(r#"["-DA", "-DC", "-DD"]"#),
        "{lock}"
    );
}

#[test]
fn sources_come_from_globs_and_folders_and_outputs_follow_the_template() {
    let project = Project::with_kernels(&["a"]);
    project
        .write("gpu/deep/b.cu", "")
        .write("gpu/old/c.cu", "")
        .write("gpu/.hidden/d.cu", "")
        .write("more/e.cu", "");
    project.write(
        "kernels.toml",
        "sources = ['gpu/**/*.cu', 'more/', 'gpu/a.cu']\nexclude = 'gpu/old'\n\
         output = '{dir}/{name}.{arch}.ptx'\narch = '8.6;8.9+PTX'\npolicy.min-driver = 570\n",
    );
    let expected = ["gpu/a", "gpu/deep/b", "more/e"]
        .map(|stem| [86, 89].map(|arch| format!("{stem}.sm_{arch}.ptx")));
    assert_eq!(project.json("check").rows("findings", &["path"]), expected.concat());
}

/// Each mistake is a replacement in the clean file, the line to blame, and what must be said.
#[track_caller]
fn assert_refused(file: &str, clean: &str, mistakes: &[(&str, &str, u32, &str)]) {
    let project = Project::with_kernels(&["reduce", "scale"]);
    project.write("other/Reduce.cu", "");
    for (old, new, line, advice) in mistakes {
        project.write(file, clean).replace(file, old, new);
        project.without_writing("rebuild").exits(2).finds(&[&format!("invalid-config {file}")]);
        project.run("check").exits(2).says(&format!("{file}:{line}:")).says(advice);
    }
}

#[test]
fn a_mistake_in_kernels_toml_gets_its_line_and_its_fix() {
    let end = "\"8.7\"\n";
    let table = |body: &str| format!("{end}[[override]]\n{body}\n");
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    assert_refused(
        "kernels.toml",
        KERNELS,
        &[
            ("sources", "source", 1, "did you mean `sources`?"),
            ("gpu/*", "gpus/*", 1, "did you mean `gpu`?"),
            ("gpu/*", "gpu/[", 1, "not a valid pattern"),
            ("gpu/*", "gpu\\kernels\\*", 1, "write / or use 'single quotes'"),
            ("gpu/*", "gpu\\tests", 1, "write / or use 'single quotes'"),
            ("\"gpu/*.cu\"", "\"gpu/*.cu\", \"other/*.cu\"", 1, "letter case aside"),
            ("\"ptx\"", "\"../ptx\"", 2, "outside the project"),
            ("\"ptx\"", "\"/tmp/ptx\"", 2, "is absolute"),
            ("\"ptx\"", "\"ptx/{nmae}.ptx\"", 2, "did you mean `{name}`?"),
            ("\"ptx\"", "\u{201C}ptx\u{201D}", 2, "typographic"),
            ("\"ptx\"", "true", 2, "takes a string"),
            ("\"sm_75\"", "\"8.0a\"", 3, "drop the `a`"),
            ("\"sm_75\"", "[75, 86]", 3, "put {arch} in `output`"),
            ("\"sm_75\"", &deep, 3, "invalid TOML"),
            ("arch", "flags = ['-arch=sm_80']\narch", 3, "use the `arch` key"),
            ("arch", "flags = ['-DA=$(id)']\narch", 3, "hand to a shell"),
            ("max-ptx-version = \"8.7\"", "", 5, "a limit that followed the toolkit"),
            ("8.7", "12.8", 6, "CUDA 12.8 emits ISA 8.7"),
            (end, "\"8.7\"\nflags = []\n", 7, "move `flags` above the first table"),
            (end, &table("kernels = ['redcue']"), 8, "did you mean `reduce`?"),
            (end, &table("kernels = '*'\ntoolchain = 'portabel'"), 9, "did you mean `portable`?"),
            (end, &table("kernels = '*'\nassemble = false"), 9, "needs a `reason`"),
            (
                end,
                &table("kernels = 'r*'\narch = 80\n[[override]]\nkernels = '*e'\narch = 86"),
                12,
                "this and line 9",
            ),
            (
                end,
                "\"8.7\"\n[[kernel]]\nsource = 'gpu/scael.cu'\n",
                8,
                "did you mean `gpu/scale.cu`?",
            ),
            (end, "\"8.7\"\n<<<<<<< HEAD\n", 7, "merge conflict"),
        ],
    );
}

#[test]
fn a_mistake_in_toolchains_toml_gets_its_line_and_its_fix() {
    assert_refused(
        "toolchains.toml",
        TOOLCHAINS,
        &[
            ("12.8", "12", 2, "write \"12.8\" for any 12.8"),
            ("12.8", "12.8.7", 2, "the build that `nvcc --version` prints"),
            ("\"12.8\"", "12.8.1", 2, "need quotes"),
            ("cuda", "host_compiler = 'g++'\ncuda", 2, "did you mean `host-compiler`?"),
            ("cuda", "auto-install = true\ncuda", 2, "move `auto-install` above the first table"),
            (".portable", "", 1, "a toolchain needs a name"),
            ("[tool", "[toolchain.other]\ncuda = 13.0\n[tool", 1, "default = \"other\""),
        ],
    );
}

#[test]
fn a_missing_or_oversized_file_says_what_to_do() {
    let project = Project::empty("bare");
    project.run("check").exits(2).says("`ptxbuild init` writes one");
    project.write("kernels.toml", KERNELS).run("check").exits(2).says("toolchains.toml is missing");
    project
        .write("toolchains.toml", "#".repeat(2 << 20))
        .run("check")
        .exits(2)
        .says("limit of 1 MiB");
}
