//! The examples that end each command's `--help`.

/// A command's arguments, and what they do.
const EXAMPLES: &[(&str, &str)] = &[
    ("init", "adopt the PTX and .cu files below this folder"),
    ("init gpu -I gpu/include", "only those in gpu/, with a header folder"),
    ("init --build-time", "compile in the build, and commit no PTX"),
    ("rebuild", "compile what has changed"),
    ("rebuild softmax --force", "compile one kernel again"),
    ("rebuild --accept entry-added", "let a new entry point in"),
    ("build --out-dir build/ptx", "for the GPUs of this machine, if arch is native"),
    ("build --out-dir out --arch sm_86", "for another GPU"),
    ("build --out-dir out --depfile out.d", "and have make run it every time"),
    ("check", "the project here"),
    ("check --format github", "in GitHub Actions"),
    ("check a.ptx --min-driver 525", "any PTX, with no configuration"),
    ("verify", "every kernel"),
    ("verify softmax", "one kernel"),
    ("diff --base HEAD", "what is not yet committed"),
    ("diff --base main --format markdown", "for a pull request"),
    ("diff old.ptx new.ptx -v", "two files, with their code"),
    ("log gpu/ptx/softmax.ptx", "when its ISA rose, and when it was not rebuilt"),
    ("log --since v1.2", "all device code, since a release"),
    ("upgrade 13.1 --dry-run", "what it would cost"),
    ("upgrade 13.1 --min-driver 590", "do it, and drop older drivers"),
    ("doctor", "what is found, and what is selected"),
    ("doctor --format json", "for a bug report"),
    ("audit libkernels.so --load", "on the GPU and driver of this machine"),
    ("audit app.exe --gpu sm_86 --driver 535", "on a customer's"),
    ("audit app --embedded", "also search its data for PTX"),
    ("toolchain list", "the toolkits on this machine"),
    ("toolchain install", "those that toolchains.toml asks for"),
    ("toolchain install 12.8", "one release"),
    ("cache", "its place and size"),
    ("cache prune", "shrink it to its limit"),
    ("explain isa-too-new", "one code"),
    ("explain 222", "an error of the driver, by number or name"),
    ("explain", "every code"),
    ("completions bash", "print the script for bash"),
    ("completions powershell", "or for PowerShell"),
];

/// Adds its examples to `command`, which is one of ptxbuild's subcommands.
pub fn add(command: clap::Command) -> clap::Command {
    let own =
        || EXAMPLES.iter().filter(|(typed, _)| typed.split(' ').next() == Some(command.get_name()));
    let lines = own().map(|(typed, effect)| format!("\n  # {effect}\n  ptxbuild {typed}"));
    let text = format!("Examples:{}", lines.collect::<String>());
    command.after_help(text)
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn each_command_ends_its_help_with_examples_that_parse() {
        for (typed, _) in EXAMPLES {
            Cli::try_parse_from(["ptxbuild"].into_iter().chain(typed.split(' '))).unwrap();
        }
        for command in Cli::command().get_subcommands_mut() {
            let help = command.render_help().to_string();
            let examples = help.rsplit_once("Examples:").unwrap().1;
            assert!(matches!(examples.matches("\n  ptxbuild ").count(), 2 | 3), "{help}");
        }
    }
}
