//! `toolchain install` from NVIDIA's archives, against a mirror on the loopback interface.

mod archives;
mod libraries;
mod server;

use std::fs;
use std::path::{Path, PathBuf};

use self::archives::{Content, Entries, cuda_12, cuda_13, text};
use self::server::{Reply, Server};
use crate::install::{installed, toolkits};
use crate::support::{Project, Run};

const NEEDS_EVERY_PART: &str = "#include <cuda_fp16.h>\n#include <cuda/std/limits>\n\
    extern \"C\" __global__ void wave(half* out) { *out = sinf(*out) * cuda::std::numeric_limits<float>::epsilon(); }\n";

fn serve(folder: PathBuf) -> Server {
    Server::mirror(move |path, _| Reply::file(&folder, path))
}

fn user_of(mirror: &Server) -> Project {
    let mut project = Project::empty("project");
    project.set("PTXBUILD_MIRROR", mirror.url());
    project
}

/// A release whose first archive holds `entries`, and whose others hold nothing.
fn publish_small(folder: &Path, label: &str, build: &str, format: &str, entries: Entries) {
    let components = [("cuda_cudart", entries), ("cuda_cccl", vec![]), ("cuda_nvcc", vec![])];
    archives::publish(folder, label, build, format, components);
}

/// Asserts that the install fails, and leaves nothing.
#[track_caller]
fn refused(project: &Project, version: &str) -> Run {
    let run = project.run(&format!("toolchain install {version}")).exits(2);
    assert_eq!(installed(project), [""; 0], "{run}");
    run
}

#[test]
fn auto_install_downloads_the_locked_build_which_gives_the_committed_bytes() {
    let mut project = Project::with_kernels(&[]);
    project.write("gpu/wave.cu", NEEDS_EVERY_PART).run("rebuild").ok();
    let (newer, real) = (project.sandbox.join("newer"), cuda_12());
    publish_small(&newer, "12.8.3", "12.8.200", "tar.xz", vec![]);
    let mirror = Server::mirror(move |path, _| {
        Reply::file(if newer.join(path).exists() { &newer } else { &real }, path)
    });
    // A mirror wins over a conda client.
    let client = project.script("bin/micromamba", "exit 1");
    project.offer(&[]).set("PTXBUILD_MIRROR", mirror.url());
    project.put_first_on_path(client.parent().unwrap());
    project.replace("toolchains.toml", "[toolchain", "auto-install = true\n[toolchain");

    project.without_writing("rebuild --force --offline").exits(2);
    assert_eq!(mirror.heads(), [""; 0]);
    project
        .without_writing("rebuild --force")
        .ok()
        .kernels(&["wave compiled"])
        .says("under NVIDIA's licence: https://docs.nvidia.com/cuda/eula/");
    assert_eq!(mirror.components(), ["cuda_cudart", "cuda_cccl", "cuda_nvcc"]);
    assert_eq!(installed(&project), ["cuda-12.8.93"]);
    let toolkit = toolkits(&project).join("cuda-12.8.93");
    assert_eq!(fs::read_to_string(toolkit.join("LICENSE-cuda_cccl")).unwrap(), "cuda_cccl");
    assert!(toolkit.join("bin/nvcc-link").is_symlink() && toolkit.join("bin/nvcc-link").is_file());
}

#[test]
fn cuda_13_compiles_after_a_busy_server_a_broken_line_and_a_damaged_copy() {
    let folder = cuda_13();
    let mirror = Server::mirror(move |path, earlier| match (Reply::file(&folder, path), earlier) {
        (Reply::Body(_), 0) if path.ends_with(".json") => Reply::Status(503),
        (Reply::Body(bytes), 0) if path.starts_with("cuda_crt") => Reply::CutShort(bytes),
        (Reply::Body(bytes), 1) if path.starts_with("cuda_crt") => {
            Reply::Body(vec![0; bytes.len()])
        }
        // This is how a bucket says that it has no such file.
        (Reply::Status(404), _) => Reply::Status(403),
        (reply, _) => reply,
    });
    let mut project = user_of(&mirror).configured(&[]).without_std();
    project.offer(&[]).write("gpu/wave.cu", NEEDS_EVERY_PART);
    project.replace("toolchains.toml", "12.8", "13.1").replace("kernels.toml", "8.7", "9.1");

    project.run("toolchain install").ok().says("answers 503; trying again").says("SHA-256");
    assert_eq!(
        mirror.components().join(" "),
        "cuda_cudart cuda_cccl cuda_crt cuda_crt cuda_crt libnvvm cuda_nvcc"
    );
    project.run("rebuild").ok().says("new: ISA 9.1");

    let asked = mirror.heads().len();
    project.run("toolchain install").ok().says("was already installed");
    assert_eq!(mirror.heads().len(), asked);
}

#[test]
fn a_release_takes_its_newest_update_and_a_missing_build_names_those_that_exist() {
    let folder = tempfile::tempdir().unwrap();
    publish_small(folder.path(), "12.6.1", "12.6.68", "tar.xz", vec![]);
    publish_small(folder.path(), "12.6.3", "12.6.85", "tar.xz", vec![]);
    let mirror = serve(folder.path().to_owned());
    let project = user_of(&mirror);

    refused(&project, "12.6").says("it has no nvcc");
    assert!(mirror.heads().last().unwrap().contains("12.6.85-archive"));
    refused(&project, "12.6.1");
    assert!(mirror.heads().last().unwrap().contains("12.6.68-archive"));
    refused(&project, "12.6.77").says("has only nvcc 12.6.68, 12.6.85 of CUDA 12.6");
    refused(&project, "12.7").says("has no redistrib_12.7.N.json");
}

#[test]
fn an_archive_that_differs_from_its_manifest_is_never_unpacked() {
    type Fault = fn(Vec<u8>) -> Reply;
    let faults: [(Fault, _, _); 3] = [
        (|bytes| Reply::Body(vec![0; bytes.len()]), "but the manifest says", 4),
        (|bytes| Reply::Body(bytes.repeat(2)), "it is larger than", 1),
        (|_| Reply::Status(404), "a mirror needs each archive", 1),
    ];
    for (fault, message, attempts) in faults {
        let folder = tempfile::tempdir().unwrap();
        publish_small(folder.path(), "12.8.1", "12.8.93", "tar.xz", vec![]);
        let mirror = Server::mirror(move |path, _| match Reply::file(folder.path(), path) {
            Reply::Body(bytes) if path.ends_with(".xz") => fault(bytes),
            reply => reply,
        });
        refused(&user_of(&mirror), "12.8").says(message);
        assert_eq!(mirror.components(), vec!["cuda_cudart"; attempts]);
    }
}

#[test]
fn nothing_is_unpacked_outside_the_toolkit() {
    let mut project = Project::empty("project");
    let (folder, outside) = (project.sandbox.join("mirror"), project.home());
    project.set("PTXBUILD_MIRROR", serve(folder.clone()).url());
    let through = |destination: &str| {
        vec![
            ("up".to_owned(), Content::Link(destination.to_owned())),
            ("up/x".to_owned(), text("")),
        ]
    };
    for format in ["tar.xz", "zip"] {
        let climbing = vec![("../../../x".to_owned(), text(""))];
        for entries in [climbing, through("../../.."), through(outside.to_str().unwrap())] {
            publish_small(&folder, "12.8.1", "12.8.93", format, entries);
            refused(&project, "12.8").says("could lead outside the toolkit");
            assert!(!outside.join("x").exists());
        }
    }
}

#[test]
fn a_page_in_a_manifests_place_or_a_silent_server_is_named() {
    let mirror = Server::mirror(|_, _| Reply::Body("<html>Log in</html>".into()));
    refused(&user_of(&mirror), "12.8").says("it is not a manifest");

    let mut project = user_of(&Server::mirror(|_, _| Reply::Silence));
    project.set("PTXBUILD_DOWNLOAD_TIMEOUT", "1");
    refused(&project, "12.8").says("PTXBUILD_DOWNLOAD_TIMEOUT gives the seconds");
}

#[test]
fn a_failed_download_gives_every_other_way_and_no_password() {
    let mirror = Server::mirror(|_, _| Reply::Status(401));
    let mut project = user_of(&mirror);
    project.set("PTXBUILD_MIRROR", format!("http://me:secret@{}/redist/", mirror.address));
    refused(&project, "12.8 -v")
        .says(&format!("{}/redistrib_12.8.9.json: the server answers 401", mirror.url()))
        .says("micromamba, mamba, conda or pixi on PATH")
        .says("micromamba create -p DIR -c conda-forge cuda-nvcc-tools=12.8")
        .says("PTXBUILD_CUDA_PATHS")
        .never_says("secret")
        .never_says("trying again");
    assert!(mirror.heads()[0].contains("Basic bWU6c2VjcmV0"));
}

#[test]
fn a_login_is_sent_decoded_and_follows_a_redirect_only_to_the_same_host() {
    for (login, header) in [
        ("me:p%40ss%2F%25", "Basic bWU6cEBzcy8l"),
        ("me%40corp:a:b", "Basic bWVAY29ycDphOmI="),
        ("token", "Basic dG9rZW46"),
    ] {
        let other = Server::mirror(|_, _| Reply::Status(401));
        let elsewhere = format!("http://localhost:{}/redist/x", other.address.port());
        let mirror = Server::mirror(move |path, _| {
            Reply::Redirect(if path == "moved" { elsewhere.clone() } else { "moved".to_owned() })
        });
        let mut project = user_of(&mirror);
        project.set("PTXBUILD_MIRROR", format!("http://{login}@{}/redist", mirror.address));
        refused(&project, "12.8 -v").never_says(login);
        let has_login = |server: &Server| -> Vec<bool> {
            server.heads().iter().map(|head| head.contains(&format!("{header}\r\n"))).collect()
        };
        assert_eq!((has_login(&mirror), has_login(&other)), (vec![true, true], vec![false]));
    }
}

#[test]
fn a_variable_that_is_no_address_is_a_usage_error() {
    let mirror = Server::mirror(|_, _| Reply::Status(404));
    for (variable, value) in [("PTXBUILD_MIRROR", "/srv/cuda"), ("http_proxy", "not a proxy")] {
        let mut project = user_of(&mirror);
        project.set(variable, value);
        refused(&project, "12.8").says(&format!("error[usage]: {variable} is not"));
    }
    assert_eq!(mirror.heads(), [""; 0]);
}

#[test]
fn https_goes_through_the_proxy_and_needs_a_trusted_certificate() {
    let mut project = Project::empty("project");
    let (folder, trusted) = (project.sandbox.join("mirror"), project.sandbox.join("trusted.pem"));
    publish_small(&folder, "12.8.0", "12.8.61", "zip", vec![]);
    let (mirror, certificate) = Server::secure_mirror(&folder);
    let proxy = Server::proxy(&mirror);
    project
        .set("PTXBUILD_MIRROR", format!("https://{}/redist", mirror.address))
        .set("HTTPS_PROXY", format!("http://me:p%40ss@{}", proxy.address));

    refused(&project, "12.8.93").says("through HTTPS_PROXY").says("SSL_CERT_FILE");
    assert_eq!(mirror.heads(), [""; 0]);

    fs::write(&trusted, certificate).unwrap();
    project.set("SSL_CERT_FILE", &trusted);
    refused(&project, "12.8.93").says("has only nvcc 12.8.61");
    let tunnels = proxy.heads();
    assert_eq!(tunnels.len(), mirror.heads().len() + 1);
    assert!(tunnels[0].starts_with(&format!("CONNECT {}", mirror.address)));
    assert!(tunnels[0].contains("Proxy-Authorization: Basic bWU6cEBzcw=="));

    project.set("no_proxy", "localhost,127.0.0.1");
    refused(&project, "12.8.93").says("has only nvcc 12.8.61");
    assert_eq!(proxy.heads(), tunnels);
}
