//! What the project's build scripts say of each kernel. They are read, and never run.
//!
//! This follows variables, lists of names and the conditions that test them, and no more. What it
//! finds is a hint, and where it cannot follow a command it says so.

mod arguments;
mod mentions;
mod scopes;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::settings::{KnownFlag, KnownFlags};
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::config::{RelPath, Standard};
use crate::cuda::Arch;
use crate::util::files::Limit;
use crate::util::tokens::without_c_comments;
use arguments::Arguments;
use scopes::{Namer, Scope};
use syntax::{ScriptLine, ScriptVariables};

const WINDOWS_EXTENSIONS: [&str; 3] = ["bat", "cmd", "ps1"];
const OTHER_EXTENSIONS: [&str; 14] = [
    "sh", "bash", "zsh", "mk", "make", "cmake", "py", "rs", "yml", "yaml", "csproj", "targets",
    "props", "ninja",
];
/// Stands in a variable for flags that may or may not have been added. One would pass for the source.
const UNKNOWN_FLAGS: &str = "$? $?";

pub struct Script {
    pub path: RelPath,
    lines: Vec<ScriptLine>,
}

/// One nvcc command of a script, as it would run for one kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScriptCommand {
    pub script: RelPath,
    pub line: usize,
    pub flags: KnownFlags,
    pub std: Option<Standard>,
    pub arch: Option<Arch>,
    /// The source and the output, where the command spells out their names.
    source: Option<RelPath>,
    output: Option<RelPath>,
    /// Whether the script singles this kernel out.
    pub is_specific: bool,
    /// Whether every variable that could hold a flag was followed.
    pub is_complete: bool,
}

pub fn find(inventory: &ProjectFiles) -> Vec<Script> {
    let is_script = |path: &&RelPath| {
        let mut extensions = WINDOWS_EXTENSIONS.iter().chain(&OTHER_EXTENSIONS);
        extensions.any(|extension| path.has_extension(extension))
            || !path.file_name().contains('.')
            || path.file_name() == "CMakeLists.txt"
            || is_makefile(path)
    };
    read_all(inventory, is_script)
}

/// Pages that may tell how the PTX is made, for a project that has no script for it.
pub fn find_instructions(inventory: &ProjectFiles) -> Vec<Script> {
    read_all(inventory, |path| {
        path.has_extension("md") && path.stem().eq_ignore_ascii_case("readme")
    })
}

fn read_all(inventory: &ProjectFiles, is_wanted: impl Fn(&&RelPath) -> bool) -> Vec<Script> {
    let mut scripts = Vec::new();
    for path in inventory.files.iter().chain(&inventory.set_aside).filter(is_wanted) {
        let text = inventory.text(path, Limit::CONFIG);
        let lower = text.to_lowercase();
        let builds_ptx =
            lower.contains("nvcc") || (lower.contains("cuda") && lower.contains("ptx"));
        if builds_ptx && !text.contains('\0') && !inventory.scope.excludes(path) {
            scripts.push(Script::new(path.clone(), &text));
        }
    }
    scripts
}

/// Comments that fill or end a line are left to `syntax`.
fn without_block_comments(path: &RelPath, text: &str) -> String {
    match path.file_name().rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        "rs" => without_c_comments(text),
        "ps1" => without_blocks(text, "<#", "#>"),
        "cmake" | "txt" => without_blocks(text, "#[[", "]]"),
        "csproj" | "targets" | "props" | "md" => without_blocks(text, "<!--", "-->"),
        _ => text.to_owned(),
    }
}

/// `text` with a space for each comment from `open` to `close`. Lines keep their numbers.
fn without_blocks(text: &str, open: &str, close: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once(open)
        && let Some((comment, after)) = inside.split_once(close)
    {
        kept.extend([before, " "].into_iter().chain(comment.matches('\n')));
        rest = after;
    }
    kept + rest
}

fn is_makefile(path: &RelPath) -> bool {
    path.file_name().to_lowercase().contains("makefile") || path.has_extension("mk")
}

impl Script {
    fn new(path: RelPath, text: &str) -> Self {
        let is_batch = path.has_extension("bat") || path.has_extension("cmd");
        Self { lines: syntax::lines(&without_block_comments(&path, text), is_batch), path }
    }

    fn words_of(line: &ScriptLine) -> Vec<String> {
        let text = syntax::assignment(&line.text).map_or(&*line.text, |assigned| assigned.value);
        syntax::words(&text.replace('(', " "))
    }

    fn everything(&self) -> Arguments {
        Arguments::read(&self.lines.iter().flat_map(Self::words_of).collect::<Vec<_>>())
    }

    /// Every flag that it mentions, wherever.
    pub fn switches(&self) -> Vec<KnownFlag> {
        self.everything().switches
    }

    /// The known ends of the folders that it gives to `-I`.
    pub fn include_folders(&self) -> Vec<RelPath> {
        self.everything().folders
    }

    /// Its commands for each of `kernels`, which are the stems of sources and of PTX files.
    pub fn claims<'a>(&self, kernels: &BTreeSet<&'a str>) -> Vec<(&'a str, ScriptCommand)> {
        let mut variables = ScriptVariables::default();
        let assignments = self.lines.iter().filter_map(|line| syntax::assignment(&line.text));
        assignments.for_each(|assigned| variables.assign(&assigned));
        let functions = scopes::functions(&self.lines);
        let namer = Namer { kernels, variables: &variables, functions: &functions };
        let scopes = namer.scopes(&self.lines, |line| {
            let before_nvcc =
                line.text.to_ascii_lowercase().find("nvcc").map(|at| &line.text[..at]);
            let head = syntax::assignment(&line.text).map(|assigned| assigned.head);
            head.or(before_nvcc).unwrap_or(&line.text)
        });

        let mut steps: Vec<ScriptStep> = Vec::new();
        for (line, mut scope) in self.lines.iter().zip(scopes) {
            let called = functions.get(line.text.split([' ', '(']).next().unwrap_or_default());
            let mut text = line.text.clone();
            if let Some(body) = called
                && !line.text.contains("()")
            {
                text = format!("{body} {} {UNKNOWN_FLAGS}", line.text.replace('(', " "));
                let (_, arguments) = line.text.split_once([' ', '(']).unwrap_or_default();
                let named = namer.named_in(arguments);
                scope.only = Some(named).filter(|named| !named.is_empty()).or(scope.only);
            }
            let command = variables.expand(&text).to_lowercase().contains("nvcc").then_some(text);
            if command.is_some() || syntax::assignment(&line.text).is_some() {
                steps.push(ScriptStep { line, scope, command });
            }
        }
        if is_makefile(&self.path) {
            // make reads every variable before it runs any recipe.
            steps.sort_by_key(|step| syntax::assignment(&step.line.text).is_none());
        }
        let mut claims = Vec::new();
        for &kernel in kernels {
            claims.extend(self.follow(&steps, kernel).into_iter().map(|claim| (kernel, claim)));
        }
        claims
    }

    fn follow(&self, steps: &[ScriptStep], kernel: &str) -> Vec<ScriptCommand> {
        let (mut variables, mut claims, mut is_singled_out) =
            (ScriptVariables::default(), Vec::new(), false);
        let admitted = steps.iter().filter(|step| step.scope.admits(kernel));
        for ScriptStep { line, scope, command } in admitted {
            if let Some(command) = command {
                let is_specific = is_singled_out || scope.only.is_some();
                claims.extend(self.claim(line, &variables.expand(command), is_specific));
            }
            if let Some(assigned) = syntax::assignment(&line.text) {
                is_singled_out |= scope.only.is_some();
                let words = || syntax::words(&variables.expand(assigned.value));
                if scope.is_in_doubt() && !Arguments::read(&words()).switches.is_empty() {
                    variables.put(assigned.name, UNKNOWN_FLAGS, true);
                } else {
                    variables.assign(&assigned);
                }
            }
        }
        claims
    }

    fn claim(&self, line: &ScriptLine, command: &str, is_specific: bool) -> Option<ScriptCommand> {
        let words = syntax::words(command);
        let is_nvcc =
            |word: &String| word.to_lowercase().contains("nvcc") && !word.starts_with('-');
        let prints = |word: &String| ["echo", "write-host"].contains(&&*word.to_lowercase());
        let start = words.iter().position(is_nvcc)?;
        let is_printed = start < 3 && words[..start].iter().any(prints);
        let words = &words[start + 1..];
        if is_printed || !words.iter().any(|word| word == "-ptx" || word == "--ptx") {
            return None;
        }
        let Arguments { switches, std, arch, source, output, unresolved, has_source, .. } =
            Arguments::read(words);
        let flags: KnownFlags = switches.into_iter().collect();
        Some(ScriptCommand {
            script: self.path.clone(),
            line: line.number,
            flags: flags.with_math(flags.math()),
            std,
            arch,
            is_specific: is_specific || source.is_some(),
            source,
            output,
            // Where no word is plainly the source, one variable is. Python's have no sigil to tell them by.
            is_complete: unresolved <= usize::from(!has_source)
                && !self.path.has_extension("py")
                && !self.path.has_extension("rs"),
        })
    }
}

/// A line that sets a variable, runs nvcc, or both.
struct ScriptStep<'a> {
    line: &'a ScriptLine,
    scope: Scope<'a>,
    command: Option<String>,
}

impl ScriptCommand {
    /// Whether this command could be the one that compiles `source` to `output`.
    pub fn covers(&self, source: &RelPath, output: Option<&RelPath>) -> bool {
        let fits = |spelled: &Option<RelPath>, path: &RelPath| {
            let Some(spelled) = spelled else { return true };
            spelled.as_str().rsplit('/').zip(path.as_str().rsplit('/')).all(|(a, b)| a == b)
        };
        fits(&self.source, source) && output.is_none_or(|output| fits(&self.output, output))
    }

    /// Whether the command spells out both the source and the output.
    pub fn names(&self, source: &RelPath, output: &RelPath) -> bool {
        self.source.is_some() && self.output.is_some() && self.covers(source, Some(output))
    }

    pub fn is_for_windows(&self) -> bool {
        WINDOWS_EXTENSIONS.iter().any(|extension| self.script.has_extension(extension))
    }
}
