//! The README and the manual say what the program does.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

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
    project.offer(&[CUDA_12_8]).commit();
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
fn the_readmes_configuration_builds() {
    let project = Project::with_kernels(&["scale"]);
    project.write("kernels.toml", blocks(include_str!("../../README.md"), "toml").next().unwrap());
    project.json("rebuild").ok().kernels(&["scale compiled"]);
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
            let words = match &words[..] {
                ["-C", _, rest @ ..] => rest,
                all => all,
            };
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

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    for (path, page) in pages() {
        let links = page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                path.display()
            );
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = include_str!("../../README.md");
    for (path, _) in pages() {
        let relative = path.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().display();
        assert!(
            path.ends_with("README.md") || readme.contains(&format!("({relative})")),
            "{relative}"
        );
    }
}

/// Asserts that each of `names` is a word of `code` in a page whose path `counts`.
#[track_caller]
fn assert_documented(names: BTreeSet<String>, counts: impl Fn(&Path) -> bool) {
    assert!(names.len() > 20, "{names:?}");
    let pages: Vec<_> = pages().into_iter().filter(|(path, _)| counts(path)).collect();
    let prose = pages.iter().flat_map(|(_, page)| page.split("```").step_by(2));
    let code = prose.flat_map(|prose| prose.split('`').skip(1).step_by(2));
    let words: BTreeSet<&str> = code
        .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)))
        .collect();
    let missing: Vec<_> = names.iter().filter(|name| !words.contains(name.as_str())).collect();
    assert!(missing.is_empty(), "the reference lacks {missing:?}");
}

fn is_reference(path: &Path) -> bool {
    path.parent().unwrap().ends_with("docs")
}

#[test]
fn the_reference_has_every_command_and_option() {
    let (mut names, mut commands) = (BTreeSet::new(), vec![ptxbuild::internals::command()]);
    while let Some(command) = commands.pop() {
        for option in command.get_arguments() {
            names.extend(option.get_long().map(|name| format!("--{name}")));
            names.extend(option.get_short().map(|letter| format!("-{letter}")));
        }
        names.insert(command.get_name().to_owned());
        commands.extend(command.get_subcommands().cloned());
    }
    assert_documented(names, is_reference);
}

#[test]
fn the_reference_has_every_key_of_the_schemas() {
    let schemas = [
        include_str!("../../schemas/kernels.schema.json"),
        include_str!("../../schemas/toolchains.schema.json"),
    ];
    let schemas = schemas.map(|schema| serde_json::from_str::<Value>(schema).unwrap());
    let (mut keys, mut values) = (BTreeSet::new(), Vec::from_iter(&schemas));
    while let Some(value) = values.pop() {
        keys.extend(value["properties"].as_object().into_iter().flat_map(|it| it.keys().cloned()));
        values.extend(value.as_object().into_iter().flat_map(|it| it.values()));
        values.extend(value.as_array().into_iter().flatten());
    }
    assert_documented(keys, is_reference);
}

/// It reads `src/cli` and `src/commands`, and so misses the fields of structs that other layers define.
#[test]
fn the_json_page_has_every_field_that_the_command_line_names() {
    let has = |attributes: &[syn::Attribute], word: &str| {
        let mut lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
        lists.any(|list| list.tokens.to_string().split([' ', ',']).any(|own| own == word))
    };
    let is_named =
        |field: &&syn::Field| !has(&field.attrs, "flatten") && !has(&field.attrs, "skip");
    let mut fields = BTreeSet::new();
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in ["cli", "commands"].iter().flat_map(|it| walkdir::WalkDir::new(src.join(it))) {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let source = fs::read_to_string(path).unwrap();
        let calls = source.split("report.field(\"").skip(1);
        fields.extend(calls.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        for item in syn::parse_file(&source).unwrap().items {
            if let syn::Item::Struct(item) = item
                && has(&item.attrs, "Serialize")
            {
                let named = item.fields.iter().filter(is_named);
                fields.extend(named.flat_map(|field| &field.ident).map(ToString::to_string));
            }
        }
    }
    assert_documented(fields, |path| path.ends_with("docs/json.md"));
}
