//! One thing that is wrong: what, where, why it matters, and what to do.

use std::fmt::{self, Display};

use super::Code;

/// Whether a finding fails the command.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The command fails.
    Error,
    /// Worth knowing; the command still passes.
    Warning,
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// One thing that ptxbuild found wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    pub(crate) path: Option<String>,
    pub(crate) line: Option<usize>,
    /// The file that was compiled, if the details are what its compiler said.
    pub(super) source: Option<String>,
    pub(super) wording: Wording,
    pub(crate) details: Vec<String>,
    pub(crate) help: String,
    /// The help to give when several files share this finding, if `help` names just one.
    pub(crate) help_for_many: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Wording {
    /// Follows the path, so that files with one cause can share a message.
    Predicate(String),
    Sentence(String),
}

impl Finding {
    /// The finding's code, such as `isa-too-new`. `ptxbuild explain` describes each.
    pub fn code(&self) -> &'static str {
        self.code.name()
    }

    /// Whether it fails the check.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The file concerned, relative to the project's root.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// What is wrong, followed by any lines of detail.
    pub fn message(&self) -> String {
        self.details.iter().fold(self.headline(), |message, line| message + "\n" + line)
    }

    /// An error about a file. `predicate` completes "the file ...", in the singular.
    pub(crate) fn about(code: Code, path: impl Display, predicate: impl Into<String>) -> Self {
        Self::worded(code, Wording::Predicate(predicate.into())).at(path)
    }

    /// An error that is a sentence of its own.
    pub(crate) fn statement(code: Code, sentence: impl Into<String>) -> Self {
        Self::worded(code, Wording::Sentence(sentence.into()))
    }

    fn worded(code: Code, wording: Wording) -> Self {
        Self {
            code,
            severity: Severity::Error,
            path: None,
            line: None,
            source: None,
            wording,
            details: Vec::new(),
            help: format!("see `ptxbuild explain {}`", code.name()),
            help_for_many: None,
        }
    }

    pub(crate) fn at(mut self, path: impl Display) -> Self {
        self.path = Some(path.to_string());
        self
    }

    pub(crate) fn on_line(mut self, line: impl Into<Option<usize>>) -> Self {
        self.line = line.into();
        self
    }

    #[cfg(feature = "build")]
    pub(crate) fn of_compiling(mut self, source: impl Display) -> Self {
        self.source = Some(source.to_string());
        self
    }

    #[cfg(feature = "cli")]
    pub(crate) fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// Marks this finding as one that quotes the details of `other`.
    #[cfg(feature = "cli")]
    pub(crate) fn of_the_same_compile(self, other: &Self) -> Self {
        Self { source: other.source.clone(), ..self }
    }

    pub(crate) fn warning(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    pub(crate) fn detail(self, line: impl Into<String>) -> Self {
        self.details([line])
    }

    pub(crate) fn details(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.details.extend(lines.into_iter().map(Into::into));
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self.help_for_many = None;
        self
    }

    pub(crate) fn help_for_many(mut self, help: impl Into<String>) -> Self {
        self.help_for_many = Some(help.into());
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What follows the path, unless the finding is a sentence of its own.
    #[cfg(feature = "build")]
    pub(crate) fn predicate(&self) -> Option<&str> {
        match &self.wording {
            Wording::Predicate(predicate) => Some(predicate),
            Wording::Sentence(_) => None,
        }
    }

    pub(crate) fn headline(&self) -> String {
        let path = self.path().unwrap_or_default();
        match &self.wording {
            Wording::Predicate(predicate) => format!("{path} {predicate}"),
            Wording::Sentence(sentence) => sentence.clone(),
        }
    }

    pub(super) fn shared_help(&self) -> &str {
        self.help_for_many.as_ref().unwrap_or(&self.help)
    }
}
