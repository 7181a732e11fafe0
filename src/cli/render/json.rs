//! The format for programs: one object.

use serde::Serialize;

use super::Report;

/// Rises only if a field changes its meaning. New fields do not raise it.
const SCHEMA: u32 = 1;

#[derive(Serialize)]
struct ReportJson<'a> {
    schema: u32,
    ok: bool,
    findings: Vec<FindingJson<'a>>,
    #[serde(flatten)]
    own: &'a serde_json::Value,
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
    let (ok, findings) = (report.is_ok(), findings.collect());
    let whole = ReportJson { schema: SCHEMA, ok, findings, own: &report.json };
    serde_json::to_string_pretty(&whole).unwrap_or_default() + "\n"
}
