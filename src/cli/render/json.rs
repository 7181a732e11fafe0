//! The format for programs: one object.

use serde::Serialize;

use super::Report;

/// Rises only if a field changes its meaning. New fields do not raise it.
const SCHEMA: u32 = 1;

/// The fields that every command's object starts with.
#[derive(Serialize)]
struct CommonJson<'a> {
    schema: u32,
    ok: bool,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    code: &'a str,
    severity: String,
    path: Option<&'a str>,
    line: Option<usize>,
    message: String,
    help: &'a str,
}

pub fn render(report: &Report) -> String {
    let findings = report.findings.iter().map(|finding| FindingJson {
        code: finding.code(),
        severity: finding.severity.to_string(),
        path: finding.path(),
        line: finding.line,
        message: finding.message(),
        help: &finding.help,
    });
    let common = CommonJson { schema: SCHEMA, ok: report.is_ok(), findings: findings.collect() };
    let common = serde_json::to_string_pretty(&common).expect("it holds only text and numbers");
    // The two objects become one: the first loses its closing brace, and the second its opening one.
    match (common.strip_suffix("\n}"), report.json.strip_prefix("{\n")) {
        (Some(common), Some(own)) => format!("{common},\n{own}\n"),
        _ => common + "\n",
    }
}
