//! `--commands`: real nvcc command lines, which are exact for any build system. Nothing in them is run.

mod doubts;
mod lines;
mod places;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::arguments::Arguments;
use super::command::{Logged, NvccCommand};
use super::given::Given;
use super::settings::KnownFlags;
use super::targets::Targets;
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::commands::init::scan::new_outputs::is_lasting;
use crate::config::flags::Flag;
use crate::config::{Include, RelPath, Standard};
use crate::cuda::{Arch, Release};
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::system::Environment;
use crate::util::files::{self, Limit};
use crate::util::text;
use doubts::{Doubt, Doubts};
use lines::{Invocation, Shell};
use places::{Frame, Places};

/// Files of options may name each other without end.
const MOST_OPTIONS_FILES: usize = 64;

#[derive(Default)]
pub struct Logs {
    pub paths: Vec<RelPath>,
    by_source: BTreeMap<RelPath, Vec<NvccCommand>>,
    pub findings: Vec<Finding>,
}

struct Reader<'a> {
    environment: &'a Environment,
    inventory: &'a ProjectFiles<'a>,
    given: &'a mut Given,
    log: &'a RelPath,
    doubts: Doubts,
}

impl Logs {
    /// `given` learns where the header folders outside the project lie.
    pub fn read(
        environment: &Environment,
        inventory: &ProjectFiles,
        given: &mut Given,
        files: &[PathBuf],
    ) -> Result<Self> {
        let (root, mut logs) = (inventory.root, Self::default());
        for file in files {
            let place = root.join(file);
            let log = RelPath::between(root, &place);
            let log = log.unwrap_or_else(|| RelPath::root().join(&file.to_string_lossy()));
            let doubts = Doubts::default();
            let mut reader = Reader { environment, inventory, given, log: &log, doubts };
            for command in reader.commands(&place)? {
                let Some(source) = command.source.clone() else { continue };
                logs.by_source.entry(source).or_default().push(command);
            }
            logs.findings.extend(reader.doubts.warnings(&log));
            logs.paths.push(log);
        }
        Ok(logs)
    }

    /// Adds what only a log shows: sources with another ending, and the files that its build left,
    /// which prove that it was understood even if git ignores them.
    pub fn complete(&self, inventory: &mut ProjectFiles) {
        let for_device = self.commands().filter(|command| command.kind.is_some());
        for (source, output) in for_device.filter_map(|command| command.paths.clone()) {
            if is_lasting(inventory, &output) && output.under(inventory.root).is_file() {
                inventory.files.insert(output);
            }
            inventory.logged_sources.insert(source);
        }
    }

    pub fn of_source(&self, source: &RelPath) -> impl Iterator<Item = &NvccCommand> {
        self.by_source.get(source).into_iter().flatten()
    }

    pub fn commands(&self) -> impl Iterator<Item = &NvccCommand> {
        self.by_source.values().flatten()
    }
}

fn read_text(place: &Path) -> Result<String> {
    let bytes = files::read(place, Limit::SOURCE).cannot("read", place)?;
    Ok(String::from_utf8_lossy(&text::without_encoding(&bytes)).into_owned())
}

impl Reader<'_> {
    fn commands(&mut self, place: &Path) -> Result<Vec<NvccCommand>> {
        let (log, text) = (self.log, read_text(place)?);
        let is_json =
            text.trim_start().strip_prefix('[').is_some_and(|it| it.trim_start().starts_with('{'));
        let invocations = match is_json {
            true => lines::of_database(&text).map_err(|fault| {
                let finding = Finding::about(Code::Usage, log, "is not a compile_commands.json");
                finding.detail(fault.to_string()).help("have the build write it again")
            })?,
            false => lines::of_log(&text),
        };
        let places = Places::new(self.inventory, log, &[]);
        let mut runs = Vec::new();
        for invocation in &invocations {
            runs.push((invocation, self.arguments(invocation, &places)?));
        }
        let sources = runs.iter().flat_map(|(run, arguments)| {
            arguments.sources.iter().map(|it| lines::joined(run.folder.as_deref(), it))
        });
        let sources = Vec::from_iter(sources);
        if sources.is_empty() {
            let help = "have the build print all its commands: `make -Bn`, `ninja -t commands`, \
                        MSBuild's `-t:Rebuild -v:n`, `cargo build -vv`, `bash -x`. Clean first, \
                        and name a target that is not built by default. \
                        A compile_commands.json lacks the custom commands of CMake and Meson";
            let problem = "has no nvcc command that compiles a .cu file";
            return Err(Finding::about(Code::Usage, log, problem).help(help).into());
        }
        let places = Places::new(self.inventory, log, &sources);
        let mut commands = Vec::new();
        for (run, arguments) in &runs {
            let is_kept = |source: &&String| {
                !text::is_among(&arguments.output_for(source), "/dev/null NUL nul")
            };
            for source in arguments.sources.iter().filter(is_kept) {
                commands.extend(self.command(run, arguments, source, &places)?);
            }
        }
        Ok(commands)
    }

    /// With the words of each file of options in its place.
    fn arguments(&self, run: &Invocation, places: &Places) -> Result<Arguments> {
        let (mut words, mut missing) = (Vec::new(), None);
        let mut pending = Vec::from_iter(run.words.iter().rev().cloned());
        let mut budget = 0..MOST_OPTIONS_FILES;
        while let Some(word) = pending.pop() {
            let files = match word.split_once('=').unwrap_or((&word, "")) {
                ("--options-file" | "-optf", "") => pending.pop().unwrap_or_default(),
                ("--options-file" | "-optf", files) => files.to_owned(),
                _ if word.starts_with('@') => word[1..].to_owned(),
                _ => {
                    words.push(word);
                    continue;
                }
            };
            for file in files.rsplit(',') {
                let path = lines::joined(run.folder.as_deref(), file);
                match budget.next().and_then(|_| places.options_file(&path, file)) {
                    Some(place) => {
                        let text = read_text(&place)?;
                        pending.extend(run.shell.split(&text).into_iter().rev());
                    }
                    None => missing = Some(file.to_owned()),
                }
            }
        }
        let arguments = Arguments::read(&words);
        let makes_object =
            words.iter().any(|word| text::is_among(word, "-c -dc --compile --device-c -dlink"));
        match missing {
            Some(file) if arguments.kind.is_some() || !makes_object => {
                let problem =
                    format!("has a command that takes options from {file}, which is not here");
                let help = "copy that file, by that path, into the log's folder; \
                            Ninja keeps such files with `-d keeprsp`";
                Err(Error::from(
                    Finding::about(Code::Usage, self.log, problem).on_line(run.line).help(help),
                ))
            }
            _ => Ok(arguments),
        }
    }

    fn command(
        &mut self,
        run: &Invocation,
        arguments: &Arguments,
        source: &str,
        places: &Places,
    ) -> Result<Option<NvccCommand>> {
        let whole = |path: &str| lines::joined(run.folder.as_deref(), path);
        let output = whole(&arguments.output_for(source));
        let folders = arguments.folders.iter().chain(&arguments.system_folders);
        let folders = Vec::from_iter(folders.map(|folder| whole(folder)));
        let others = [&folders[..], &[format!("{output}/..")]].concat();
        // A command for an object counts only if its source is named, so it is no cause for alarm.
        let mut doubts = Vec::new();
        let variable = run.words.iter().find(|word| word.contains(['$', '`']));
        let command = match (variable, places.frame(&whole(source), &others, &run.visited)) {
            (Some(word), _) => {
                doubts.push((Doubt::Variable, word.clone()));
                None
            }
            (None, None) => {
                doubts.push((Doubt::Source, source.to_owned()));
                None
            }
            (None, Some(frame)) => {
                doubts.extend(
                    frame.is_guessed.then(|| (Doubt::WorkingFolder, frame.source.to_string())),
                );
                let include = self.include(&frame, &folders, &mut doubts)?;
                let mut command = self.settings(run, arguments, include, &mut doubts);
                for header in &arguments.pre_includes {
                    let way = frame.way_to(&whole(header));
                    let flag = format!("-include {way}");
                    match self.inventory.files.contains(&way) && Flag::parse_all(&[&flag]).is_ok() {
                        true => command.other_flags.push(flag),
                        false => doubts.push((Doubt::Flag, format!("-include {header}"))),
                    }
                }
                let output = frame.way_to(&output);
                // A later step may copy the file, so only its name tells which committed one it is.
                command.output = Some(RelPath::root().join(output.file_name()));
                command.source = Some(frame.source.clone());
                command.paths = Some((frame.source.clone(), output));
                Some(command)
            }
        };
        let is_named = |it: &NvccCommand| it.source.iter().any(|it| self.inventory.scope.names(it));
        if arguments.kind.is_some() || command.as_ref().is_some_and(is_named) {
            for (doubt, word) in doubts {
                self.doubts.add(doubt, run.line, word);
            }
        }
        Ok(command)
    }

    /// The command, but for its paths.
    fn settings(
        &self,
        run: &Invocation,
        arguments: &Arguments,
        include: Vec<Include>,
        doubts: &mut Vec<(Doubt, String)>,
    ) -> NvccCommand {
        let release = release_of(&run.program);
        let mut targets = arguments.targets.clone();
        match release {
            _ if targets.oldest().is_some() => {}
            // nvcc's own default.
            Some(release) if !arguments.has_open_arch => {
                targets =
                    Targets::of(Arch::plain(if release < Release::new(13, 0) { 52 } else { 75 }));
            }
            _ => doubts.extend(arguments.sources.iter().map(|it| (Doubt::Arch, it.clone()))),
        }
        doubts.extend(arguments.unread.iter().map(|word| (Doubt::Flag, word.clone())));
        doubts.extend(arguments.targets_lost().map(|pair| (Doubt::Pair, pair)));
        let flags: KnownFlags = arguments.switches.iter().cloned().collect();
        let hosts_own = if run.shell == Shell::Cmd { Standard::CPP14 } else { Standard::CPP17 };
        NvccCommand {
            script: self.log.clone(),
            line: run.line,
            kind: arguments.kind,
            flags: flags.with_math(flags.math()),
            other_flags: arguments.other_flags.clone(),
            std: arguments.std.or(Some(hosts_own)),
            targets,
            source: None,
            output: None,
            paths: None,
            is_specific: true,
            is_complete: true,
            has_open_arch: arguments.has_open_arch,
            logged: Some(Logged { include, release, implied: arguments.implied.clone() }),
        }
    }

    /// Without the toolkit's folders and the system's, which the compiler has by itself.
    fn include(
        &mut self,
        frame: &Frame,
        folders: &[String],
        doubts: &mut Vec<(Doubt, String)>,
    ) -> Result<Vec<Include>> {
        let mut all = Vec::new();
        for folder in folders.iter().filter(|folder| *folder != "/usr/include") {
            let Some(place) = frame.locate(folder).filter(|place| place.is_dir()) else {
                if release_of(folder).is_none() && !folder.contains("/cuda/") {
                    doubts.push((Doubt::Folder, folder.clone()));
                }
                continue;
            };
            if ["cuda_runtime.h", "../cuda_runtime.h"].iter().any(|it| place.join(it).is_file()) {
                continue;
            }
            let include = self.given.by_place(self.environment, self.inventory, &place)?;
            if !all.contains(&include) {
                all.push(include);
            }
        }
        Ok(all)
    }
}

/// Toolkits lie in folders such as `cuda-12.8` and `CUDA\v12.8`.
fn release_of(nvcc: &str) -> Option<Release> {
    let path = places::here(nvcc).map_or(nvcc.into(), |place| files::resolved(&place));
    let path = path.to_string_lossy().to_lowercase();
    let numbers = path.split_once("cuda")?.1.rsplit(|c: char| !c.is_ascii_digit() && c != '.');
    let is_it = |number: &str, it: &Release| format!("{number}.").starts_with(&format!("{it}."));
    numbers.into_iter().find_map(|number| Release::published().find(|it| is_it(number, it)))
}
