//! The format for GitHub Actions: a workflow command for each finding.

use super::{Report, human};
use crate::diagnostic::{Finding, plain};

/// `prefix` leads from the repository's root, where annotations start, to where paths start.
pub fn render(report: &Report, prefix: &str) -> String {
    let (blocks, summary) = (report.blocks.clone(), report.summary.clone());
    let prose = Report { blocks, summary, ..Report::default() };
    let annotations = report.findings.iter().map(|finding| annotation(finding, prefix));
    let prose = human::render(&prose, anstream::ColorChoice::Never, None);
    annotations.chain(prose.lines().map(|line| inert(line) + "\n")).collect()
}

fn annotation(finding: &Finding, prefix: &str) -> String {
    let mut properties = Vec::new();
    if let Some(path) = finding.path() {
        let prefix = if std::path::Path::new(path).is_absolute() { "" } else { prefix };
        properties.push(format!("file={}", property(&format!("{prefix}{path}"))));
    }
    properties.extend(finding.line.map(|line| format!("line={line}")));
    properties.push(format!("title={}", finding.code()));
    let lines = [finding.headline()].into_iter().chain(finding.details.clone());
    let lines: Vec<String> =
        lines.chain([format!("help: {}", finding.help)]).map(|line| data(&line)).collect();
    format!("::{} {}::{}\n", finding.severity, properties.join(","), lines.join("%0A"))
}

fn data(text: &str) -> String {
    plain::printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The runner obeys a line that starts with `::`, and an older syntax, `##[`, anywhere in one.
fn inert(line: &str) -> String {
    let line = line.replace("##[", "## [");
    if line.trim_start().starts_with("::") { format!("| {line}") } else { line }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Code;

    #[test]
    fn a_name_cannot_start_a_workflow_command() {
        let stale = Finding::about(Code::Stale, "a,b:\n::error::%.ptx", "is stale");
        let mut report = Report::of(vec![stale.help("fix")]);
        report.line("::set-output name=x::y");
        assert_eq!(
            render(&report, "gpu/"),
            "::error file=gpu/a%2Cb%3A%0A%3A%3Aerror%3A%3A%25.ptx,title=stale::a,b:%0A::error::%25.ptx is stale%0Ahelp: fix\n\
             | ::set-output name=x::y\n"
        );
    }
}
