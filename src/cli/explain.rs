//! `ptxbuild explain`

use super::render::Report;
use crate::commands::explain::{self, Explanation};
use crate::diagnostic::{Result, usage_error};

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// A finding's code, such as isa-too-new; without one, every code is explained
    code: Option<String>,
}

pub fn run(args: &ExplainArgs) -> Result<Report> {
    let explanations = match &args.code {
        Some(typed) => vec![explain::explain(typed.parse().map_err(usage_error)?)],
        None => explain::all().collect(),
    };
    let mut report = Report { is_answer: true, ..Report::default() };
    for Explanation { code, cause, fix } in &explanations {
        report.heading(*code);
        report.line(*cause);
        report.line(format!("Fix: {fix}"));
    }
    report.field("codes", explanations);
    Ok(report)
}
