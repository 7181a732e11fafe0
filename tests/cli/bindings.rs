//! The programs of examples/bindings, which must stop compiling when a kernel changes under them.

mod compilers;
mod hard;
mod launches;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{CUDA_12_8, Project, Run};
use compilers::{HOSTS, Host};

fn example() -> Project {
    let mut project = Project::empty("project");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/bindings");
    let is_built =
        |path: &Path| ["target", "csharp/bin", "csharp/obj"].iter().any(|it| path.ends_with(it));
    for entry in walkdir::WalkDir::new(&folder).into_iter().filter_entry(|it| !is_built(it.path()))
    {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            project.write(
                path.strip_prefix(&folder).unwrap().to_str().unwrap(),
                fs::read(&path).unwrap(),
            );
        }
    }
    project.offer(&[CUDA_12_8]);
    project
}

/// `errors` are in the order of [`HOSTS`].
#[track_caller]
fn none_compiles(project: &Project, errors: [&str; 4]) {
    for (host, error) in HOSTS.into_iter().zip(errors) {
        host.compile(project).exits(1).says(error);
    }
}

/// The examples take the file that suits the machine that they are told of, or say why none does.
fn each_machine_gets_its_file(command: impl Fn() -> Command) {
    let told = |machine: &str| Run::of(command().args(machine.split(' ')));
    told("13000 9 0").ok().says("from image.fatbin: right");
    // Its machine code needs only a driver of the same major release.
    told("12020 9 0").ok().says("from image.fatbin: right");
    told("12080 8 6").ok().says("from image.ptx: right");
    told("13000 12 0").ok().says("from image.ptx: right");
    told("12040 8 6").exits(3).says(
        "image needs driver 570 (CUDA 12.8) or later, and this machine has driver 550 (CUDA 12.4).",
    );
    told("10020 9 0").exits(3).says(
        "image needs driver 525 (CUDA 12.0) or later, and this machine has a driver for CUDA 10.2.",
    );
    told("13000 6 1")
        .exits(3)
        .says("image is built for sm_75, sm_90, and does not run on this GPU (sm_61).");
}

#[test]
fn the_examples_compile_and_run_until_a_parameter_is_added_or_changes_its_type() {
    let project = example();
    project.json("check").ok().finds(&[]);
    project.write("driver.cpp", include_str!("bindings/cpu_driver.cpp"));
    let arguments = "-std=c++17 -shared -fPIC driver.cpp -o libcuda.so.1";
    Run::of(project.program("g++").args(arguments.split(' '))).ok();
    for host in HOSTS {
        host.compile(&project).ok();
        each_machine_gets_its_file(|| {
            let mut command = host.command(&project);
            command.env("LD_LIBRARY_PATH", &project.root);
            command
        });
    }

    project.replace("gpu/image.cu", "window, float* target", "window, float* target, int more");
    project.run("rebuild --accept-changes").ok();
    let few = "too few arguments";
    none_compiles(&project, ["CS7036", "missing field `more`", few, few]);

    // The PTX has the same signature as at first.
    project.replace("gpu/image.cu", "float* target, int more", "int* target");
    project.run("rebuild --accept-changes").ok();
    none_compiles(
        &project,
        ["CS1503", "mismatched types", "incompatible type", "could not convert"],
    );
}

/// Each line of a misuse is added to the example, and must get an error of its own.
#[test]
fn no_misuse_compiles() {
    let project = example();
    let csharp = [
        ("kernels.Crop.Launch(driver, default, source, stride: 8, window, target);", "CS1739"),
        ("kernels.Crop.Launch(driver, default, source, 8, window);", "CS7036"),
        ("kernels.Ramp.Launch(driver, default, source, count: 1, count: 2);", "CS1740"),
        ("kernels.Ramp.Launch(driver, default, 8, 8);", "CS1503"),
        ("kernels.Ramp.Launch(driver, default, source, 8, window, target);", "CS1501"),
        ("kernels.CopyU8.Launch(driver, default, source, target);", "CS1503"),
        ("_ = holdsBytes ? kernels.CopyU8 : kernels.CopyF32;", "CS0173"),
        ("RampKernel other = kernels.Crop;", "CS0029"),
    ];
    let rust = [
        ("let _ = RampArguments { pixels: source, size: 8 };", "E0560"),
        ("let _ = RampArguments { pixels: source };", "E0063"),
        ("let _ = RampArguments { pixels: source, count: 1, count: 2 };", "E0062"),
        ("let _ = RampArguments { pixels: 8, count: 8 };", "E0308"),
        ("crop.launch(launch, &block(1), RampArguments { pixels: source, count: 8 })?;", "E0308"),
        ("let _ = if holds_bytes { of_bytes } else { of_floats };", "E0308"),
    ];
    let c = [
        ("require(ex_crop_launch(crop, launch, ex_config(1, 1, 0), source, 8, window));", "error"),
        ("require(ex_ramp_launch(steps[0], launch, ex_config(1, 1, 0), source, 8, 8));", "error"),
        ("require(ex_ramp_launch(steps[0], launch, ex_config(1, 1, 0), 8, 8));", "error"),
        ("require(ex_ramp_launch(crop, launch, ex_config(1, 1, 0), source, 8));", "error"),
        ("require(ex_ramp_launch(steps[0], launch, ex_config(1, 1, 0), from, 8));", "error"),
    ];
    let refuses = |hosts: &[Host], path: &str, before: &str, misuses: &[(&str, &str)]| {
        let start = project.read(path).split_once(before).unwrap().0.matches('\n').count() + 1;
        let lines: String = misuses.iter().flat_map(|(line, _)| [line, "\n"]).collect();
        project.replace(path, before, &(lines + before));
        for host in hosts {
            let run = host.compile(&project).exits(1);
            let said = run.stdout + &run.stderr;
            for (number, (misuse, error)) in (start..).zip(misuses) {
                let places = [format!("({number},"), format!(":{number}:")];
                let is_there = |line: &&str| places.iter().any(|place| line.contains(place));
                let found = said.lines().filter(is_there).any(|line| line.contains(error));
                assert!(found, "{host:?}: {misuse}\n{said}");
            }
        }
    };
    refuses(&HOSTS[..1], "csharp/Program.cs", "float[] pixels", &csharp);
    refuses(&HOSTS[1..2], "rust/src/main.rs", "let mut pixels", &rust);
    refuses(&HOSTS[2..], "c/main.c", "float pixels[6]", &c);

    // An address that outlives its launch.
    for (host, path, old, new, error) in [
        (
            HOSTS[0],
            "csharp/Driver.cs",
            "    public static nint LoadModule",
            "static ReadOnlySpan<nint> s_kept;\npublic static nint LoadModule",
            "CS8345",
        ),
        (
            HOSTS[1],
            "rust/src/main.rs",
            "kernel.launch(launch,",
            "kernel.launch(|_, _, kept| driver::Result::Ok(kept),",
            "lifetime may not live long enough",
        ),
    ] {
        host.compile(example().replace(path, old, new)).exits(1).says(error);
    }
}

#[test]
fn the_guide_quotes_the_example_as_it_is() {
    let project = example();
    let quotes: Vec<_> = include_str!("../../docs/guides/csharp.md")
        .split("<!-- from examples/bindings/")
        .skip(1)
        .collect();
    assert!(!quotes.is_empty());
    for quote in quotes {
        let (path, rest) = quote.split_once(" -->\n```").unwrap();
        let (_, code) = rest.split("```").next().unwrap().split_once('\n').unwrap();
        assert!(project.read(path).contains(code), "{path} no longer holds:\n{code}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_examples_compute_the_right_values_on_a_gpu() {
    let project = example();
    for host in HOSTS {
        host.compile(&project).ok();
        Run::of(&mut host.command(&project)).ok().says(": right");
        Run::of(host.command(&project).args(["12080", "7", "5"])).ok().says("image.ptx: right");
    }
}
