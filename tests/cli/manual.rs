//! The README and the manual say what the program does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::story::drifted_project;
use crate::support::{CUDA_12_8, CUDA_13_1, Project, kernel};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = walkdir::WalkDir::new(root.join("docs")).into_iter();
    let docs = docs.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
    docs.chain([root.join("README.md")]).map(read).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn the_readmes_sample_is_real_output() {
    let mut project = drifted_project();
    project.offer(&[CUDA_12_8]);
    let sample = blocks(include_str!("../../README.md"), "console").next().unwrap();
    let sessions: Vec<_> = sample
        .split("$ ptxbuild ")
        .skip(1)
        .map(|session| session.split_once('\n').unwrap())
        .collect();
    assert_eq!(sessions.len(), 2);
    for (arguments, output) in sessions {
        assert_eq!(project.run(arguments).stdout, output);
    }
}

#[test]
fn the_configuration_pages_files_build_and_its_commands_run() {
    let mut project = Project::empty("documented");
    project.offer(&[CUDA_12_8, CUDA_13_1]);
    for block in blocks(include_str!("../../docs/configuration.md"), "toml") {
        project.write(block.lines().next().unwrap().trim_start_matches("# "), block);
    }
    for name in ["reduce", "scale", "gemm_mma", "act_relu"] {
        project.write(&format!("gpu/{name}.cu"), kernel(name, "1"));
    }
    project.write("vendor/ptx/theirs.ptx", ".version 8.0\n.target sm_75\n");
    let commands: Vec<_> =
        blocks(include_str!("../../docs/commands.md"), "sh").flat_map(str::lines).collect();
    assert!(commands.len() >= 8);
    for command in commands {
        project.run(command.strip_prefix("ptxbuild ").unwrap()).ok();
    }
    assert_eq!(project.json("check").ok().rows("modules", &["path"]).len(), 5);
}

#[test]
fn every_option_that_a_page_gives_a_command_exists() {
    let project = Project::empty("help");
    let mut checked = 0;
    for (path, page) in pages() {
        for mention in page.split("ptxbuild ").skip(1) {
            let words: Vec<&str> = mention
                .split(['`', '\n', '#', '|', '"'])
                .next()
                .unwrap()
                .split_whitespace()
                .collect();
            let options: Vec<_> = words
                .iter()
                .filter(|word| word.starts_with("--"))
                .map(|word| word.split('=').next().unwrap())
                .collect();
            if options.is_empty() {
                continue;
            }
            let command =
                words.iter().take_while(|word| word.chars().all(|c| c.is_ascii_lowercase()));
            let depth = if matches!(words[0], "toolchain" | "cache") { 2 } else { 1 };
            let help = project.run(&format!(
                "{} --help",
                command.take(depth).copied().collect::<Vec<_>>().join(" ")
            ));
            for option in options {
                assert!(
                    help.stdout.contains(option),
                    "{}: ptxbuild {}{help}",
                    path.display(),
                    words.join(" ")
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 10);
}

#[test]
fn every_link_leads_to_a_file() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}
