//! The format for MSBuild and the IDEs on it: each finding on one line, which starts with the file to open.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Report, human};
use crate::config::{OUT, RelPath};
use crate::diagnostic::{Code, Finding, Severity, plain};
use crate::graph::Project;
use crate::util::text;

/// Where findings' paths start, and the project that lies there.
#[derive(Default)]
pub struct Places {
    pub base: PathBuf,
    pub project: Option<Project>,
    /// The project whose NuGet package runs this, and whose user may have no `ptxbuild` command.
    pub csproj: Option<PathBuf>,
}

/// A compiler's message about a line of a source.
struct Message<'a> {
    file: &'a str,
    line: usize,
    severity: Severity,
    text: &'a str,
}

pub fn render(report: &Report, places: &Places) -> String {
    let mut seen = HashSet::new();
    // A fault in a header comes once from each kernel that reads it.
    let lines =
        report.findings.iter().flat_map(|it| places.lines(it)).filter(|it| seen.insert(it.clone()));
    let (blocks, summary) = (report.blocks.clone(), report.summary.clone());
    let prose = Report { blocks, summary, ..Report::default() };
    let prose = human::render(&prose, anstream::ColorChoice::Never, None);
    lines.chain(prose.lines().map(inert)).map(|line| line + "\n").collect()
}

impl Places {
    fn lines(&self, finding: &Finding) -> Vec<String> {
        let line = |file: Option<&str>, line: Option<usize>, severity: Severity, text: &str| {
            let origin = file.map_or("ptxbuild".to_owned(), |it| self.full_path(it));
            let line = line.map(|line| format!("({line})")).unwrap_or_default();
            let code =
                if severity == finding.severity { finding.code } else { Code::CompilerWarning };
            plain::printable(&format!("{origin}{line}: {severity} {}: {text}", code.name()))
        };
        let (mut lines, mut parts, mut is_quote) = (Vec::new(), vec![finding.headline()], false);
        for detail in &finding.details {
            is_quote &= detail.starts_with(' ');
            if let Some(it) = finding.source().and(Message::parse(detail)) {
                let severity = it.severity.max(finding.severity);
                lines.push(line(Some(it.file), Some(it.line), severity, it.text));
                is_quote = true;
            } else if !is_quote {
                parts.push(detail.trim().to_owned());
            }
        }
        if finding.is_error() || lines.is_empty() {
            parts.push(format!("help: {}", finding.help));
            parts.extend(self.with_only_the_package(&finding.help));
            lines.push(line(
                self.to_open(finding),
                finding.line,
                finding.severity,
                &text::join(parts, "; "),
            ));
        }
        lines
    }

    fn with_only_the_package(&self, help: &str) -> Option<String> {
        let rebuild = format!("dotnet build \"{}\" -t:RebuildPtx", self.csproj.as_ref()?.display());
        let hints = [
            ("--accept", format!("run `{rebuild} -p:PtxBuildArgs=--accept-changes`")),
            ("ptxbuild rebuild", format!("run `{rebuild}`")),
            ("toolchain install", "set `auto-install = true` in toolchains.toml".to_owned()),
        ];
        let (_, hint) = hints.into_iter().find(|(words, _)| help.contains(words))?;
        Some(format!("with only the package, {hint}"))
    }

    /// What is wrong with an output is mostly mended in its source.
    fn to_open<'a>(&'a self, finding: &'a Finding) -> Option<&'a str> {
        let path = finding.path()?;
        let planned = || self.project.as_ref()?.artifact(&RelPath::root().join(path))?.source();
        let is_about_the_file = finding.line.is_some() || finding.code == Code::Edited;
        let source =
            finding.source().or_else(|| Some(planned()?.as_str())).filter(|_| !is_about_the_file);
        source.or((!path.starts_with(OUT)).then_some(path))
    }

    fn full_path(&self, path: &str) -> String {
        // Collecting gives it the system's separators.
        PathBuf::from_iter(&self.base.join(Path::new(path))).display().to_string()
    }
}

impl<'a> Message<'a> {
    /// nvcc, NVRTC and cl write `a.cu(3): error`, and gcc `a.cu:3:14: error`.
    fn parse(detail: &'a str) -> Option<Self> {
        let kinds = [": error", ": fatal error", ": catastrophic error", ": warning"];
        let (at, kind) = kinds.into_iter().filter_map(|it| Some((detail.find(it)?, it))).min()?;
        let (place, rest) = (&detail[..at], &detail[at + kind.len()..]);
        let (file, line) = match place.strip_suffix(')') {
            Some(place) => place.rsplit_once('(')?,
            None => {
                let (start, last) = place.rsplit_once(':')?;
                start
                    .rsplit_once(':')
                    .filter(|(_, it)| it.parse::<usize>().is_ok())
                    .unwrap_or((start, last))
            }
        };
        let severity = if kind == ": warning" { Severity::Warning } else { Severity::Error };
        let line = line.split(',').next()?.parse().ok().filter(|_| !file.starts_with(' '))?;
        Some(Self { file, line, severity, text: rest.trim_start_matches([':', ' ']) })
    }
}

/// MSBuild takes any line for a finding in which a colon follows one of these words.
fn inert(line: &str) -> String {
    let lower = line.to_ascii_lowercase();
    let at = ["error", "warning"].iter().filter_map(|word| lower.find(word)).min();
    let (start, rest) = line.split_at(at.unwrap_or(line.len()));
    format!("{start}{}", rest.replace(':', ";"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_messages_keep_their_lines() {
        let parsed = |detail| Message::parse(detail).map(|it| (it.file, it.line, it.text));
        assert_eq!(
            parsed("a (1).cu(3): error: no `x`: warning"),
            Some(("a (1).cu", 3, "no `x`: warning"))
        );
        assert_eq!(parsed("a.cu(3): warning #177-D: unused"), Some(("a.cu", 3, "#177-D: unused")));
        assert_eq!(
            parsed(r"C:\a.h(3,9): fatal error C1083: gone"),
            Some((r"C:\a.h", 3, "C1083: gone"))
        );
        assert_eq!(parsed("a.cu:3:10: fatal error: b.h: gone"), Some(("a.cu", 3, "b.h: gone")));
        assert_eq!(parsed("a.cu:3: warning: redefined"), Some(("a.cu", 3, "redefined")));
        assert_eq!(parsed("  puts(\"a.cu(3): error: quoted\");"), None);
    }

    #[test]
    fn prose_is_never_taken_for_a_finding() {
        let mut report = Report::default();
        report.line("note: an Error kernel: new");
        assert_eq!(render(&report, &Places::default()), "note: an Error kernel; new\n");
    }
}
