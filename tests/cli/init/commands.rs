//! `--commands`, on the logs of real builds and on those of other machines.

use super::{ARITHMETIC, follow, project};
use crate::audit_lab::ptx;
use crate::support::{CUDA_12_8, CUDA_13_1, Project, Run, examples, kernel, tools};

/// Each build gives gpu/tuned.cu these, in its own quoting. Neither could be guessed: the nearest
/// scale.h is another, and the macros' values stand only in the command.
const TUNED: &str = r#"--use_fast_math -DGAIN=3 '-DLABEL="a b"' '-Iown headers'"#;

fn sources() -> Project {
    let mut project = project();
    let tuned = kernel("tuned", &format!("({ARITHMETIC}) * GAIN * SCALE + label[n]"));
    project
        .write(
            "gpu/tuned.cu",
            format!("#include <scale.h>\n__device__ char label[] = LABEL;\n{tuned}"),
        )
        .write("gpu/plain.cu", kernel("plain", ARITHMETIC))
        .write("gpu/unused.cu", kernel("unused", "1"))
        .write("gpu/near/scale.h", "#define SCALE 2\n")
        .write("own headers/scale.h", "#define SCALE 5\n");
    project.put_first_on_path(&tools::build_systems()).set("CC", "gcc");
    project.put_first_on_path(&tools::toolkit(CUDA_12_8).join("bin"));
    project
}

fn shell(project: &Project, line: &str) {
    Run::of(project.program("sh").args(["-ec", line])).ok();
}

/// `built` is the folder in which the project's own build left both files.
#[track_caller]
fn gives_the_builds_ptx(project: &Project, log: &str, built: &str) {
    let run = project.json(&format!("init --commands {log}")).ok().finds(&[]);
    assert_eq!(run.json()["left_out"], serde_json::json!(["gpu/unused.cu"]));
    follow(project, &run);
    for name in ["tuned.ptx", "plain.ptx"] {
        assert_eq!(project.read(&format!("ptx/{name}")), project.read(&format!("{built}/{name}")));
    }
}

#[test]
fn cmakes_commands_give_its_ptx() {
    let script = r#"cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES CUDA)
add_library(k OBJECT gpu/tuned.cu gpu/plain.cu)
set_target_properties(k PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 61-virtual CUDA_STANDARD 14)
target_include_directories(k PRIVATE "own headers")
set_source_files_properties(gpu/tuned.cu PROPERTIES
    COMPILE_OPTIONS --use_fast_math COMPILE_DEFINITIONS [[GAIN=3;LABEL="a b"]])
"#;
    // With make, CMake keeps the header folders in a file of options.
    for (generator, logging, log) in [
        ("Ninja", "ninja -C out -t commands > nvcc.log", "nvcc.log"),
        ("'Unix Makefiles'", ":", "out/compile_commands.json"),
    ] {
        let project = sources();
        project.write("CMakeLists.txt", script);
        let configure = format!("cmake -B out -G {generator} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
        shell(&project, &format!("{configure}; cmake --build out; {logging}"));
        gives_the_builds_ptx(&project, log, "out/CMakeFiles/k.dir/gpu");
    }
}

#[test]
fn mesons_commands_give_its_ptx() {
    let project = sources();
    let script = r#"project('app')
configure_file(output: 'gain.h', configuration: {'GAIN': 3})
own = {'tuned': ['--use_fast_math', '-DLABEL="a b"', '-I', '../own headers', '-I.'], 'plain': []}
foreach name, flags : own
  custom_target(input: 'gpu' / name + '.cu', output: name + '.ptx', build_by_default: true,
    command: [find_program('nvcc'), '-ptx', '-arch=sm_80', flags, '@INPUT@', '-o', '@OUTPUT@'])
endforeach
"#;
    project.write("meson.build", script).replace(
        "gpu/tuned.cu",
        "#include",
        "#include <gain.h>\n#include",
    );
    shell(&project, "meson setup out; ninja -C out; ninja -C out -t commands > nvcc.log");
    gives_the_builds_ptx(&project, "nvcc.log", "out");
    assert!(project.read("kernels.toml").contains("${GENERATED_ROOT}"));
}

#[test]
fn makes_commands_give_its_ptx_and_prove_what_it_left_in_the_project() {
    let project = sources();
    let flags = TUNED.replace("-Iown", "-I../own");
    let rules = format!(
        "all: $(TO)/tuned.ptx $(TO)/plain.ptx\n$(TO)/tuned.ptx: FLAGS = {flags}\n\
         $(TO)/%.ptx: %.cu\n\tnvcc -ptx -arch=sm_70 $(FLAGS) \\\n\t  $< -o $@\n"
    );
    project
        .write("gpu/Makefile", rules)
        .write("build/kept", "")
        .write(".gitignore", "/gpu/*.ptx\n");
    shell(&project, "make -C gpu TO=../build; make -Bn -C gpu TO=../build > nvcc.log");
    gives_the_builds_ptx(&project, "nvcc.log", "build");

    shell(&project, "make -C gpu TO=. > nvcc.log");
    let run = project.json("init --dry-run --commands nvcc.log gpu").ok();
    let proven = ["gpu/plain.ptx reproduced", "gpu/tuned.ptx reproduced"];
    assert_eq!(run.rows("files", &["path", "status"]), proven);
}

#[test]
fn msbuilds_commands_give_its_ptx() {
    let mut project = sources();
    let step = |name: &str, flags: &str| {
        let flags = flags.replace('"', "&quot;");
        format!(
            r#"<Exec Command="nvcc -ptx -arch=sm_86 {flags} gpu/{name}.cu -o obj/{name}.ptx" />"#
        )
    };
    let steps = step("tuned", TUNED) + &step("plain", "");
    let target = format!(r#"<Target Name="Build"><MakeDir Directories="obj" />{steps}</Target>"#);
    project.write("App.csproj", format!("<Project>{target}</Project>"));
    let home = project.home();
    project.put_first_on_path(&tools::dotnet_root()).set("HOME", home);
    project
        .set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        .set("DOTNET_CLI_TELEMETRY_OPTOUT", "1");
    shell(&project, "dotnet msbuild -v:n -tl:off -nodeReuse:false > nvcc.log");
    gives_the_builds_ptx(&project, "nvcc.log", "obj");
}

#[test]
fn cargos_commands_give_its_ptx() {
    let project = sources();
    let script = r#"fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let tuned = ["--use_fast_math", "-DGAIN=3", "-DLABEL=\"a b\"", "-Iown headers"];
    for (name, flags) in [("tuned", &tuned[..]), ("plain", &[])] {
        let mut nvcc = std::process::Command::new(env!("NVCC"));
        nvcc.args(["--ptx", "--gpu-architecture=sm_89"]).args(flags);
        nvcc.arg(format!("gpu/{name}.cu")).args(["--output-directory", &out]);
        println!("running: {nvcc:?}");
        assert!(nvcc.status().unwrap().success());
    }
}"#;
    let manifest = "[package]\nname = \"app\"\nedition = \"2021\"\n[workspace]\n";
    project.write("Cargo.toml", manifest).write("build.rs", script).write("src/lib.rs", "");
    let mut cargo = examples::cargo_command(&project);
    cargo.args(["build", "-vv", "--target-dir", "target"]).env("NVCC", tools::nvcc(CUDA_12_8));
    let run = Run::of(&mut cargo).ok();
    project.write("nvcc.log", run.stderr + &run.stdout);
    let built = project.files().into_keys().find(|path| path.ends_with("/tuned.ptx")).unwrap();
    gives_the_builds_ptx(&project, "nvcc.log", built.trim_end_matches("/tuned.ptx"));
}

/// Visual Studio's CUDA targets print their commands in this form.
#[test]
fn a_log_from_windows_is_mapped_onto_the_project() {
    let project = sources();
    let line = |name: &str, flags: &str| {
        format!(
            r#"  1>D:\my work\App\msvc>"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v13.1\bin\nvcc.exe" -gencode=arch=compute_80,code=\"sm_80,compute_80\" --use-local-env -ccbin "C:\VS\bin\HostX64\x64" -x cu -I"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v13.1\include" {flags} --keep-dir x64\Release -maxrregcount=0 --machine 64 -ptx -cudart static -Xcompiler "/EHsc /W3 /O2" -o x64\Release\{name}.ptx "d:\My Work\app\GPU\{name}.cu""#
        )
    };
    let log =
        [line("tuned", r#"--options-file x64\tuned.rsp -D"LABEL=\"a b\"""#), line("plain", "")];
    let utf16 = format!("\u{FEFF}{}\r\n", log.join("\r\n"));
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("logs/nvcc.log", utf16).write("build/kept", "");
    project
        .without_writing("init --commands logs/nvcc.log")
        .exits(2)
        .says("tuned.rsp, which is not here");

    project.write("logs/x64/tuned.rsp", "-use_fast_math\r\n-DGAIN=3 -I\"..\\own headers\"\r\n");
    for (name, flags) in [("tuned", TUNED), ("plain", "")] {
        let to = format!("gpu/{name}.cu -o build/{name}.ptx");
        project.nvcc(CUDA_13_1, &format!("-ptx -arch=sm_80 -std=c++14 {flags} {to}"));
    }
    gives_the_builds_ptx(&project, "logs/nvcc.log", "build");
}

#[test]
fn each_command_keeps_its_kind_its_architectures_and_its_place() {
    let project = project();
    for name in ["a", "b", "c"] {
        project.write(&format!("gpu/{name}.cu"), kernel(name, ARITHMETIC));
    }
    let commands = [
        "-fatbin -gencode arch=compute_75,code=[sm_75,sm_86] -gencode arch=compute_90,code=compute_90 gpu/a.cu -o ptx/a.fatbin",
        "-cubin -arch=sm_75 -Xptxas -O1 gpu/b.cu -o ptx/b_75.cubin",
        "-cubin -arch=sm_80 -Xptxas -O1 gpu/b.cu -o ptx/b_80.cubin",
        "-ptx -arch=sm_75 -fmad=false gpu/b.cu -o ptx/b.ptx",
        "-c -arch=sm_86 -ftz=true gpu/c.cu",
    ];
    project
        .write("nvcc.log", commands.map(|it| format!("/opt/cuda-12.8/bin/nvcc {it}\n")).concat());
    let run = project.json("init --commands nvcc.log").ok().finds(&[]).says("into the program");
    assert_eq!(
        run.rows("files", &["path", "images", "flags"]),
        [
            "ptx/a.fatbin sm_75 sm_86 compute_90 []",
            r#"ptx/b.ptx null ["-fmad=false"]"#,
            r#"ptx/b_75.cubin sm_75 ["-Xptxas=-O1"]"#,
            r#"ptx/b_80.cubin sm_80 ["-Xptxas=-O1"]"#,
        ]
    );
    follow(&project, &run);
    let ours = project.files();
    project.nvcc(CUDA_12_8, commands[2]);
    assert!(project.files() == ours, "nvcc makes another cubin");

    let named = project.json("init --dry-run --commands nvcc.log . gpu/c.cu").ok();
    let rows = named.rows("files", &["path", "target", "flags"]);
    assert!(rows.contains(&r#"ptx/c.ptx sm_86 ["-ftz=true"]"#.to_owned()), "{rows:?}");
}

#[test]
fn what_a_log_says_in_vain_is_named_and_nothing_in_it_is_run() {
    let project = project();
    let trap = project.script("../nvcc", "echo > ran");
    project.write("../idle/include/idle.h", "").write("../used/include/used.h", "");
    project.write("k.cu", "#include <used.h>\n".to_owned() + &kernel("k", "1"));
    let (trap, sandbox) = (trap.display(), project.sandbox.display());
    let folders = format!("-I{sandbox}/idle/include -I{sandbox}/used/include -I/absent/sdk");
    project.write(
        "nvcc.log",
        format!(
            "{trap} -ccbin {trap} -Xcompiler -wrapper,{trap} -ptx --novel {folders} k.cu\n\
             nvcc -ptx -arch=sm_75 generated/other.cu\n\
             nvcc -ptx -arch=compute_$cc k.cu -o k_$cc.ptx\n"
        ),
    );
    let run = project.json("init --commands nvcc.log").ok().finds(&["skipped nvcc.log"; 5]);
    let run = ["--novel", "/absent/sdk", "generated/other.cu", "SHELL=", "--arch"]
        .into_iter()
        .fold(run, Run::says);
    assert_eq!(run.rows("files", &["include"]), [r#"["${USED_ROOT}/include"]"#]);
    follow(&project, &run);
    assert!(!project.path("ran").exists());
}

#[test]
fn a_log_that_gives_nothing_to_adopt_is_an_error_with_its_cause() {
    let project = Project::empty("project");
    for folder in ["a", "b"] {
        project.write(&format!("{folder}/k.cu"), kernel("k", "1"));
    }
    for (log, cause) in [
        ("gcc -c main.c\n", "has no nvcc command"),
        (r#"[{"command": 1}]"#, "is not a compile_commands.json"),
        ("nvcc -ptx -arch=sm_75 k.cu", "could be one of several"),
        ("nvcc -c a/k.cu", "--force . FILE"),
        ("nvcc -optix-ir -arch=sm_75 a/k.cu", "add --build-time"),
        ("nvcc -ptx a/k.cu -optf nvcc.log", "options from nvcc.log"),
    ] {
        project
            .write("nvcc.log", log)
            .without_writing("init --commands nvcc.log")
            .exits(2)
            .says(cause);
    }
    project.without_writing("init --commands absent.log").exits(2).says("absent.log");
}

#[test]
fn optix_ir_is_planned_for_build_time() {
    let project = project();
    let source = "extern \"C\" __device__ float __direct_callable__shade(float x) { return x; }";
    project
        .write("shade.cu", source)
        .write("nvcc.log", "nvcc --optix-ir -arch=sm_75 -rdc=true shade.cu");
    follow(&project, &project.json("init --build-time --commands nvcc.log").ok().finds(&[]));
    assert!(project.path("build/ptx/shade.optixir").is_file());
}

#[test]
fn each_logged_variant_gets_an_output_though_another_is_committed() {
    let project = project();
    project.write("k.cu", kernel("k", "N")).write("m.cpp", kernel("m", "1"));
    project.nvcc(CUDA_12_8, "-ptx -arch=sm_75 -DN=3 k.cu -o ptx/k.ptx");
    let log = [
        "nvcc -ptx -arch=sm_86 -DN=5 k.cu -o build/86/k.ptx",
        "nvcc -ptx -arch=sm_75 -UN -DN=3 k.cu -o build/75/k.ptx",
        "nvcc -ptx -arch=sm_75 -DN=1 k.cu -o /dev/null",
        "nvcc -ptx -arch=sm_75 -x cu m.cpp -o build/module.ptx",
    ];
    project.write("nvcc.log", log.join("\n"));
    let run = project.json("init --commands nvcc.log --arch sm_90").ok().finds(&[]);
    assert_eq!(
        run.rows("files", &["source", "status", "target", "flags"]),
        [r#"k.cu new sm_86 ["-DN=5"]"#, r#"k.cu reproduced sm_75 ["-DN=3"]"#, "m.cpp new sm_75 []"]
    );
    follow(&project, &run);

    project.write("nvcc.log", log[3]).remove("kernels.lock");
    follow(&project, &project.json("init --force --build-time --commands nvcc.log").ok());
    assert!(project.read("build/ptx/module.ptx").contains(".entry m"));
}

#[test]
fn what_kernels_toml_cannot_say_of_a_command_gets_a_warning() {
    let pairs = "-gencode arch=compute_75,code=sm_86 -gencode arch=compute_80,code=sm_80";
    for (command, said) in [
        ("-fatbin -arch=sm_75 -o res/k.bin", "writes k.bin, which ptxbuild can only call k.fatbin"),
        (&format!("-fatbin {pairs}"), "sm_86 from compute_75"),
        ("-fatbin -gencode arch=compute_80,code=lto_80", "lto_80"),
        ("-ptx -arch=sm_90 -o build/k.ptx", "for sm_90, but it is for sm_75"),
    ] {
        let project = Project::empty("project");
        project.write("k.cu", kernel("k", "1")).write("k.ptx", ptx("8.7", "sm_75"));
        project.write("nvcc.log", format!("nvcc {command} k.cu"));
        project.run("init --commands nvcc.log").ok().says(said);
    }
}

#[test]
fn a_trace_is_followed_into_its_folders_and_says_where_that_is_a_guess() {
    let project = Project::empty("project");
    project.write("k.cu", kernel("k", "1")).write("v2/k.cu", kernel("k", "2"));
    let [old, new] = ["75", "86"].map(|arch| format!("nvcc -ptx -arch=sm_{arch} k.cu\n"));
    for (log, findings) in [
        (format!("+ {old}+ cd v2\n+ {new}"), &["skipped nvcc.log"][..]),
        (format!("+ cd /w; {old}+ cd /w/v2; {new}"), &[]),
    ] {
        let run = project.write("nvcc.log", log).json("init --dry-run --commands nvcc.log");
        let planned = run.ok().finds(findings).rows("files", &["path", "target"]);
        assert_eq!(planned, ["k.ptx sm_75", "v2/k.ptx sm_86"]);
    }
}

#[test]
fn a_macro_that_an_option_for_host_code_defines_is_kept_where_a_source_tests_it() {
    let project = Project::empty("project");
    project.write("a.cu", format!("#ifdef __OPTIMIZE__\n#endif\n{}", kernel("a", "1")));
    project
        .write("b.cu", kernel("b", "1"))
        .write("nvcc.log", "nvcc -ptx -arch=sm_75 -O3 a.cu b.cu");
    let flags = project.json("init --commands nvcc.log").ok().rows("files", &["flags"]);
    assert_eq!(flags, [r#"["-D__OPTIMIZE__"]"#, "[]"]);
}
