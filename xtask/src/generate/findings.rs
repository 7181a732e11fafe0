//! docs/findings.md: what `ptxbuild explain` says of every code.

use super::File;

const HEAD: &str = "\
# Findings

<!-- `cargo xtask generate` writes this page from src/commands/explain/mod.rs. -->

Every error and warning has one of these codes. `ptxbuild explain CODE` prints the same text.
";

pub fn page() -> File {
    let sections = ptxbuild::internals::codes()
        .map(|[code, cause, fix]| format!("\n## {code}\n\n{cause}\n\n**Fix:** {fix}\n"));
    ("docs/findings.md".to_owned(), HEAD.to_owned() + &sections.collect::<String>())
}
