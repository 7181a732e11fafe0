//! The flags of a script that has no nvcc command to follow, such as a CMakeLists.txt.

use super::Script;
use super::syntax::ScriptLine;
use crate::commands::init::hints::arguments::{Arguments, is_unresolved};
use crate::commands::init::hints::settings::{self, KnownFlag};
use crate::config::RelPath;

impl Script {
    /// The flags that it seems to give `source`. Of those under a condition, which may not hold, it
    /// takes only the ones that allow more C++ and change nothing else.
    pub fn flags_for(&self, source: &RelPath) -> Vec<KnownFlag> {
        let name = source.file_name();
        let has = |word: &str| self.lines.iter().any(|line| line.text.contains(word));
        let folder = self.path.parent();
        let is_above =
            folder == RelPath::root() || source.as_str().starts_with(&format!("{folder}/"));
        if !has(name) && !(is_above && (has("ptx") || has("PTX"))) {
            return Vec::new();
        }
        let mut flags = Vec::new();
        // The indents of the conditions that are open.
        let mut conditions: Vec<usize> = Vec::new();
        for line in &self.lines {
            conditions.retain(|indent| *indent < line.indent);
            if is_condition(line) {
                conditions.push(line.indent);
            }
            let words = Self::words_of(line);
            let is_for_others =
                words.iter().any(|word| word.ends_with(".cu") && !is_unresolved(word))
                    && !line.text.contains(name);
            let is_certain = conditions.is_empty() && !line.text.to_lowercase().contains("debug");
            for flag in Arguments::read(&words).switches {
                if !is_for_others && (is_certain || settings::LANGUAGE.contains(&flag.as_str())) {
                    flags.push(flag);
                }
            }
        }
        flags
    }
}

fn is_condition(line: &ScriptLine) -> bool {
    const KEYWORDS: [&str; 11] = [
        "if", "elif", "else", "elseif", "ifeq", "ifneq", "ifdef", "ifndef", "case", "match",
        "switch",
    ];
    let mut words = line.text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    line.text.contains("$<") || words.any(|word| KEYWORDS.contains(&&*word.to_lowercase()))
}
