//! The programs of examples/bindings, which must stop compiling when a kernel changes under them.

mod compilers;
mod hard;

use std::fs;
use std::path::Path;

use crate::support::{CUDA_12_8, Project, Run};
use compilers::{HOSTS, Host};

fn example() -> Project {
    let mut project = Project::empty("project");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/bindings");
    let is_built = |name: &std::ffi::OsStr| ["target", "bin", "obj"].iter().any(|it| name == *it);
    for entry in
        walkdir::WalkDir::new(&folder).into_iter().filter_entry(|it| !is_built(it.file_name()))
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

#[test]
fn the_examples_compile_and_run_until_a_parameter_is_added_or_changes_its_type() {
    let project = example();
    project.json("check").ok().finds(&[]);
    project.write("driver.cpp", include_str!("bindings/cpu_driver.cpp"));
    Run::of(
        project
            .program("g++")
            .args("-std=c++17 -shared -fPIC driver.cpp -o libcuda.so.1".split(' ')),
    )
    .ok();
    for host in HOSTS {
        host.compile(&project).ok();
        Run::of(host.command(&project).env("LD_LIBRARY_PATH", &project.root)).ok().says(": right");
    }

    project.replace("gpu/image.cu", "float* target", "float* target, int more");
    project.run("rebuild --accept-changes").ok();
    let count = "requires 7 arguments, but only 6 given";
    none_compiles(&project, ["CS9035", "missing field `more`", count, count]);

    // The PTX has the same signature as at first.
    project.replace("gpu/image.cu", "float* target, int more", "int* target");
    project.run("rebuild --accept-changes").ok();
    none_compiles(
        &project,
        ["CS0029", "mismatched types", "incompatible types", "no match for 'operator='"],
    );
}

#[test]
fn a_wrong_name_a_number_for_a_pointer_and_another_kernels_arguments_do_not_compile() {
    let project = example();
    project
        .replace("csharp/Program.cs", "Pitch = 8", "Stride = 8")
        .replace("csharp/Program.cs", "Pixels = source", "Pixels = 8")
        .replace("csharp/Program.cs", "arguments.For(kernel)", "arguments.For(kernels.Crop)")
        .replace("rust/src/main.rs", "pitch: 8", "stride: 8")
        .replace("rust/src/main.rs", "pixels: source", "pixels: 8")
        .replace("rust/src/main.rs", "[image::RAMP, image::SQUARE]", "[image::CROP]")
        .replace("c/main.c", ".pitch = 8", ".stride = 8")
        .replace("c/main.c", ".pixels = source", ".pixels = 8")
        .replace("c/main.c", "ex_crop_pack(crop,", "ex_crop_pack(steps[0],");
    let errors = [
        ["CS0117", "CS0029", "CS1503"],
        ["no field named `stride`", "expected `DevicePtr<f32>`, found integer", "E0271"],
        [
            "no member named 'stride'",
            "incompatible types when assigning",
            "incompatible type for argument 1",
        ],
        ["no member named 'stride'", "no match for 'operator='", "could not convert"],
    ];
    for (host, errors) in HOSTS.into_iter().zip(errors) {
        errors.into_iter().fold(host.compile(&project).exits(1), Run::says);
    }

    let project = example();
    project.replace("c/main.c", ".target = target", ".source = target");
    Host::C.compile(&project).exits(1).says("initialized field overwritten");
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
    }
}
