//! `ptxbuild explain`

use super::render::Report;
use crate::commands::explain::{self, Explanation, driver};
use crate::diagnostic::{Error, Result, usage_error};

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// A finding's code, such as isa-too-new; or an error of CUDA's driver, by number, name or message [default: every code]
    code: Vec<String>,
}

pub fn run(args: &ExplainArgs) -> Result<Report> {
    let explanations = match &args.code[..] {
        [] => explain::all().collect(),
        words => vec![one(&words.join(" "))?],
    };
    let mut report = Report { is_answer: true, ..Report::default() };
    for Explanation { code, number, cause, fix } in &explanations {
        report.heading(number.map_or(code.to_string(), |number| format!("{code} ({number})")));
        report.line(*cause);
        report.line(format!("Fix: {fix}"));
    }
    report.field("codes", explanations);
    Ok(report)
}

fn one(typed: &str) -> Result<Explanation> {
    match (typed.parse(), driver::find(typed)) {
        (Ok(code), _) => Ok(explain::explain(code)),
        (_, Some(explanation)) => Ok(explanation),
        (Err(invalid), None) if typed.bytes().all(|it| it.is_ascii_lowercase() || it == b'-') => {
            Err(usage_error(invalid))
        }
        (Err(_), None) => Err(Error::usage(
            format!("`{typed}` is no error of loading or launching that ptxbuild knows"),
            format!("give one name, or one of these numbers: {}", driver::numbers()),
        )),
    }
}
