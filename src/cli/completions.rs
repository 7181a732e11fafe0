//! `ptxbuild completions`

use super::render::Report;

#[derive(Debug, clap::Args)]
pub struct CompletionsArgs {
    /// The shell to complete for
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &CompletionsArgs, mut command: clap::Command) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "ptxbuild", &mut script);
    let script = String::from_utf8_lossy(&script);
    let mut report = Report { is_answer: true, ..Report::default() };
    report.field("script", &script);
    report.code("sh", script);
    report
}
