//! What the project's build scripts say of each kernel. They are read, and never run.
//!
//! This follows variables, lists of names and the conditions that test them, and no more. What it
//! finds is a hint, and where it cannot follow a command it says so.

mod mentions;
mod scopes;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::arguments::{Arguments, is_unresolved};
use super::command::NvccCommand;
use super::settings::{KnownFlag, KnownFlags};
use super::targets::Targets;
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::config::{RelPath, paths};
use crate::cuda::Arch;
use crate::util::files::Limit;
use crate::util::tokens::without_c_comments;
use scopes::{Namer, Scope};
use syntax::{ScriptLine, ScriptVariables};

const EXTENSIONS: &str =
    "bat cmd ps1 sh bash zsh mk make cmake py rs yml yaml csproj targets props";
/// Stands in a variable for flags that may or may not have been added. One would pass for the source.
const UNKNOWN_FLAGS: &str = "$? $?";

pub struct Script {
    pub path: RelPath,
    lines: Vec<ScriptLine>,
}

pub fn find(inventory: &ProjectFiles) -> Vec<Script> {
    let is_script = |path: &&RelPath| {
        EXTENSIONS.split(' ').any(|extension| path.has_extension(extension))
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
    pub fn new(path: RelPath, text: &str) -> Self {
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
        let Arguments { folders, system_folders, .. } = self.everything();
        folders.iter().chain(&system_folders).filter_map(|folder| known_end(folder)).collect()
    }

    /// The number of the first line that holds `text`, in any case, and not in a comment.
    pub fn line_with(&self, text: &str) -> Option<usize> {
        let text = text.to_lowercase();
        self.lines.iter().find(|line| line.text.to_lowercase().contains(&text)).map(|it| it.number)
    }

    /// Its commands for each of `kernels`, which are the stems of sources and of PTX files.
    pub fn claims<'a>(&self, kernels: &BTreeSet<&'a str>) -> Vec<(&'a str, NvccCommand)> {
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
            // Setting `NVCC_FLAGS` runs nothing.
            let assigned = syntax::assignment(&line.text).map(|assigned| assigned.name);
            if let Some(name) = assigned.filter(|name| name.to_lowercase().contains("nvcc")) {
                text = text.replacen(name, "_", 1);
            }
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

    fn follow(&self, steps: &[ScriptStep], kernel: &str) -> Vec<NvccCommand> {
        let (mut variables, mut claims, mut is_singled_out) =
            (ScriptVariables::default(), Vec::new(), false);
        let admitted = steps.iter().filter(|step| step.scope.admits(kernel));
        for ScriptStep { line, scope, command } in admitted {
            if let Some(command) = command {
                let is_specific = is_singled_out || scope.only.is_some();
                let command = variables.expand(command);
                let command = with_oldest_arch(&command).unwrap_or(command);
                claims.extend(self.claim(line, &command, is_specific));
            }
            if let Some(assigned) = syntax::assignment(&line.text) {
                is_singled_out |= scope.only.is_some();
                let has_flags = |value: &str| {
                    let value = variables.expand(value);
                    let Arguments { switches, kind, std, .. } =
                        Arguments::read(&syntax::words(&value));
                    !switches.is_empty()
                        || kind.is_some()
                        || std.is_some()
                        || value.contains("code=")
                };
                let clears_flags =
                    || !assigned.appends && has_flags(&format!("${{{}}}", assigned.name));
                if scope.is_in_doubt() && (has_flags(assigned.value) || clears_flags()) {
                    variables.put(assigned.name, UNKNOWN_FLAGS, true);
                } else {
                    variables.assign(&assigned);
                }
            }
        }
        claims
    }

    /// Whether it includes other scripts, or is there to be included. Those may set any flag.
    fn shares_variables(&self) -> bool {
        let includes = |line: &ScriptLine| {
            ["include ", "-include ", "source ", ". "].iter().any(|it| line.text.starts_with(it))
        };
        ["mk", "make", "cmake"].iter().any(|it| self.path.has_extension(it))
            || self.lines.iter().any(includes)
    }

    fn claim(&self, line: &ScriptLine, command: &str, is_specific: bool) -> Option<NvccCommand> {
        let words = syntax::words(command);
        let is_nvcc =
            |word: &String| word.to_lowercase().contains("nvcc") && !word.starts_with('-');
        let prints = |word: &String| ["echo", "write-host"].contains(&&*word.to_lowercase());
        let start = words.iter().position(is_nvcc)?;
        let is_printed = start < 3 && words[..start].iter().any(prints);
        let arguments = Arguments::read(&words[start + 1..]);
        let kind = arguments.kind.filter(|_| !is_printed)?;
        let source = arguments.sources.last();
        let output = arguments.output_for(source.map_or("$?", String::as_str));
        let flags: KnownFlags = arguments.switches.iter().cloned().collect();
        let known_source = source.and_then(|path| known_end(path));
        // Where no word is plainly the source, one variable is. Python's have no sigil to tell them by.
        let is_complete = arguments.unresolved <= usize::from(source.is_none())
            && !["py", "rs"].iter().any(|it| self.path.has_extension(it))
            && !self.shares_variables();
        Some(NvccCommand {
            script: self.path.clone(),
            line: line.number,
            kind: Some(kind),
            flags: flags.with_math(flags.math()),
            // The search can tell what PTX needs, but these hardly show in machine code.
            other_flags: arguments
                .other_flags
                .iter()
                .filter(|_| kind.is_binary())
                .cloned()
                .collect(),
            std: arguments.std,
            is_specific: is_specific || known_source.is_some(),
            source: known_source,
            output: known_end(&output).filter(|_| arguments.names_output()),
            paths: source.and_then(|path| in_full(path)).zip(in_full(&output)),
            is_complete,
            has_open_arch: arguments.has_open_arch,
            targets: match arguments.targets.oldest() {
                // Part of a list could leave out every GPU in use. The oldest one's PTX serves them all.
                Some(oldest) if !is_complete => Targets::of(oldest),
                _ => arguments.targets,
            },
            logged: None,
        })
    }
}

/// `command` with the oldest architecture for the variable of a loop over several. The others
/// are not followed.
fn with_oldest_arch(command: &str) -> Option<String> {
    let (name, rest) = command.split_once("for ")?.1.split_once(" in ")?;
    let (list, _) = rest.split_once(';')?;
    let oldest = Arch::words(list).min_by_key(|word| word.parse::<Arch>().ok())?;
    oldest.parse::<Arch>().ok()?;
    let mut variables = ScriptVariables::default();
    variables.put(name, oldest, false);
    let more = if Arch::words(list).count() > 1 { UNKNOWN_FLAGS } else { "" };
    Some(format!("{} {more}", variables.expand(&command.replace("$$", "$"))))
}

/// A line that sets a variable, runs nvcc, or both.
struct ScriptStep<'a> {
    line: &'a ScriptLine,
    scope: Scope<'a>,
    command: Option<String>,
}

/// The end of a path, from after its last variable.
fn known_end(path: &str) -> Option<RelPath> {
    let parts = path.rsplit(['/', '\\']).take_while(|part| !is_unresolved(part) && *part != "..");
    let end =
        parts.fold(RelPath::root(), |end, part| RelPath::root().join(part).join(end.as_str()));
    (end != RelPath::root()).then_some(end)
}

fn in_full(path: &str) -> Option<RelPath> {
    (!is_unresolved(path) && !paths::is_absolute(path)).then(|| RelPath::root().join(path))
}
