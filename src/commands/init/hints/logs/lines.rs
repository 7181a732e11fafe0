//! Finds nvcc's command lines in a log or a compile_commands.json, and splits them into words.

use serde::Deserialize;

use crate::config::paths::is_absolute;

/// One run of nvcc.
#[derive(Debug, PartialEq)]
pub struct Invocation {
    pub line: usize,
    /// The folder that it ran in, as far as the log tells.
    pub folder: Option<String>,
    /// Where it may have run instead: a trace shows each `cd`, and not the end of its subshell.
    pub visited: Vec<String>,
    pub program: String,
    pub words: Vec<String>,
    pub shell: Shell,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shell {
    Sh,
    Cmd,
}

/// An entry of a compilation database.
#[derive(Deserialize)]
struct Entry {
    directory: Option<String>,
    #[serde(default)]
    command: String,
    arguments: Option<Vec<String>>,
}

/// Such a file has no lines that matter, so each command has its entry's number.
pub fn of_database(text: &str) -> serde_json::Result<Vec<Invocation>> {
    let mut all = Vec::new();
    for (entry, number) in serde_json::from_str::<Vec<Entry>>(text)?.into_iter().zip(1..) {
        let folder = entry.directory.as_deref().unwrap_or_default();
        let shell = Shell::of(&format!(" {folder} {}", entry.command));
        let words = entry.arguments.unwrap_or_else(|| shell.split(&entry.command));
        all.extend(among(&words, number, entry.directory, shell));
    }
    Ok(all)
}

pub fn of_log(text: &str) -> Vec<Invocation> {
    let (mut all, mut entered) = (Vec::new(), Vec::<String>::new());
    let (mut lines, mut visited) = (text.lines().zip(1..), Vec::<String>::new());
    while let Some((first, number)) = lines.next() {
        let mut line = first.trim().to_owned();
        while (line.ends_with(" \\") || line.ends_with("\t\\") || line.ends_with(" ^"))
            && let Some((next, _)) = lines.next()
        {
            line.pop();
            line += next.trim();
        }
        if let Some((_, folder)) = line.split_once(": Entering directory ") {
            entered.push(folder.trim_matches(['\'', '`', '"']).to_owned());
        } else if line.contains(": Leaving directory ") {
            entered.pop();
        } else if line.to_ascii_lowercase().contains("nvcc") {
            let (prompt, command) =
                after_prompt(&line).unwrap_or(("", line.trim_start_matches('+')));
            let folder = Some(prompt.to_owned()).filter(|it| !it.is_empty());
            let shell = Shell::of(&line);
            let words = shell.split(without_cmd(command));
            let runs = among(&words, number, folder.or(entered.last().cloned()), shell);
            all.extend(runs.into_iter().map(|run| Invocation { visited: visited.clone(), ..run }));
        } else if let Some(to) = traced_folder(&line) {
            visited = vec![joined(visited.first().map(String::as_str), &to), to];
        }
    }
    all
}

/// The folder of `+ cd gpu`, or of `make -C gpu` as sh or strace shows it.
fn traced_folder(line: &str) -> Option<String> {
    let words = shlex::split(line).filter(|_| line.starts_with('+') || line.contains("execve("))?;
    let after =
        |mark: &str| words.iter().skip_while(|word| word.trim_end_matches(',') != mark).nth(1);
    let to = after("cd").or(after("pushd")).or(after("-C").filter(|_| line.contains("make")))?;
    Some(to.trim_end_matches([',', ']']).to_owned())
}

impl Shell {
    /// A backslash alone tells nothing, since sh's macros have them too.
    pub fn of(line: &str) -> Self {
        let lower = line.to_ascii_lowercase();
        let has_drive = lower
            .as_bytes()
            .windows(4)
            .any(|it| matches!(it, [b' ' | b'"' | b'>' | b'i', b'a'..=b'z', b':', b'\\']));
        let is_path = |word: &str| {
            word.trim_end_matches('"').ends_with(".cu")
                && word.split('\\').skip(1).any(|it| it.starts_with(char::is_alphabetic))
        };
        if has_drive || lower.contains("nvcc.exe") || lower.split(' ').any(is_path) {
            Self::Cmd
        } else {
            Self::Sh
        }
    }

    pub fn split(self, line: &str) -> Vec<String> {
        match self {
            // Before the command, a log may have prose with an apostrophe in it.
            Self::Sh => shlex::split(line).unwrap_or_else(|| Self::Cmd.split(line)),
            Self::Cmd => windows_words(line),
        }
    }
}

/// As a program's C runtime splits its command line: a backslash only counts before a quote.
fn windows_words(line: &str) -> Vec<String> {
    let (mut words, mut is_quoted) = (vec![String::new()], false);
    for c in line.chars() {
        let last = words.len() - 1;
        let word = &mut words[last];
        if c == '"' {
            let backslashes = word.len() - word.trim_end_matches('\\').len();
            word.truncate(word.len() - backslashes.div_ceil(2));
            is_quoted ^= backslashes.is_multiple_of(2);
            word.extend((backslashes % 2 == 1).then_some('"'));
        } else if c.is_whitespace() && !is_quoted {
            words.push(String::new());
        } else {
            word.push(c);
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The folder and the command of `C:\app>nvcc ...`, as cmd echoes it.
fn after_prompt(line: &str) -> Option<(&str, &str)> {
    let start = line.find(":\\")?.checked_sub(1)?;
    let (folder, command) = line.get(start..)?.split_once('>')?;
    let is_prompt = !folder.contains('"') && command.to_ascii_lowercase().contains("nvcc");
    is_prompt.then_some((folder, command))
}

/// What `cmd.exe /C "..."` runs. The quotes inside are not escaped.
fn without_cmd(line: &str) -> &str {
    let inner = ["/C \"", "/c \""].iter().find_map(|opening| line.split_once(opening));
    let inner = inner.filter(|(program, _)| program.to_ascii_lowercase().contains("cmd"));
    inner.and_then(|(_, rest)| rest.strip_suffix('"')).unwrap_or(line)
}

/// The runs of nvcc among the commands that `words` chain.
fn among(
    words: &[String],
    line: usize,
    mut folder: Option<String>,
    shell: Shell,
) -> Vec<Invocation> {
    let is_joint = |word: &String| ["&&", "||", "|", "&"].contains(&word.as_str());
    let mut all = Vec::new();
    for command in words.split(is_joint).flat_map(|it| it.split_inclusive(|it| it.ends_with(';'))) {
        let command = Vec::from_iter(command.iter().map(|word| without_closing(word)));
        let program = command.iter().position(|word| is_nvcc(word));
        match (&command[..], program) {
            (["cd" | "(cd" | "pushd", .., to], None) => {
                folder = Some(joined(folder.as_deref(), to))
            }
            (["echo", ..], _) => {}
            ([.., "-c", inner], None) => {
                all.extend(among(&shell.split(inner), line, folder.clone(), shell));
            }
            (_, Some(at)) => all.push(Invocation {
                line,
                folder: folder.clone(),
                visited: Vec::new(),
                program: command[at].to_owned(),
                words: arguments(command[at], &command[at + 1..]),
                shell,
            }),
            _ => {}
        }
    }
    all
}

/// Without what ends a command or a subshell.
fn without_closing(word: &str) -> &str {
    let word = word.trim_end_matches(';');
    let is_unopened = word.matches(')').count() > word.matches('(').count();
    word.strip_suffix(')').filter(|_| is_unopened).unwrap_or(word)
}

fn is_nvcc(word: &str) -> bool {
    let name = word.rsplit(['/', '\\', '[', '(', '`']).next().unwrap_or_default();
    let name = name.trim_end_matches(',').to_ascii_lowercase();
    (name == "nvcc" || name == "nvcc.exe") && !word.contains('=')
}

/// Up to a redirection. Python and strace print a list: `["nvcc", "-ptx", "a.cu"]`.
fn arguments(program: &str, rest: &[&str]) -> Vec<String> {
    let is_redirection = |word: &str| word.trim_start_matches(['1', '2']).starts_with(['>', '<']);
    let words = rest.iter().take_while(|word| !is_redirection(word));
    if !program.ends_with(',') {
        return words.map(|word| word.trim_end_matches('`').to_owned()).collect();
    }
    let mut items = Vec::new();
    for item in words.map(|word| word.strip_suffix(',').unwrap_or(word)) {
        let is_last = item.matches(']').count() > item.matches('[').count();
        items
            .push(without_octal(item.rsplit_once(']').filter(|_| is_last).map_or(item, |it| it.0)));
        if is_last {
            break;
        }
    }
    items
}

/// strace writes each byte above 127 as `\303`.
fn without_octal(item: &str) -> String {
    let mut pieces = item.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece
            .get(..3)
            .and_then(|digits| u8::from_str_radix(digits, 8).ok())
            .filter(|it| !it.is_ascii())
        {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[3..].bytes())),
            None => bytes.extend([b'\\'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `path` as seen from where `folder` is.
pub fn joined(folder: Option<&str>, path: &str) -> String {
    match folder {
        Some(folder) if !is_absolute(path) => format!("{folder}/{path}"),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn runs(log: &str) -> Vec<String> {
        let show =
            |it: Invocation| format!("{}: {}", it.folder.unwrap_or_default(), it.words.join("|"));
        of_log(log).into_iter().map(show).collect()
    }

    #[test]
    fn a_command_is_found_however_its_build_prints_it() {
        for (log, folder) in [
            ("nvcc -ptx 'a b.cu'", ""),
            ("[3/9] ccache /opt/cuda/bin/nvcc -ptx \\\n\ta\\ b.cu > log 2>&1", ""),
            ("cd /w/gpu && NVCC=/x/nvcc nvcc -ptx \"a b.cu\" && touch done", "/w/gpu"),
            ("make[1]: Entering directory '/w'\ncd gpu; nvcc -ptx 'a b.cu'; ls", "/w/gpu"),
            (
                "make: Entering directory '/w'\nmake: Leaving directory '/w'\n+ nvcc -ptx 'a b.cu'",
                "",
            ),
            ("/bin/sh -c \"nvcc -ptx 'a b.cu'\"", ""),
            (r#"[app 0.1.0] running: LC_ALL="C" "nvcc" "-ptx" "a b.cu""#, ""),
            ("it's time: nvcc -ptx \"a b.cu\"", ""),
            ("['nvcc', '-ptx', 'a b.cu']", ""),
            ("(cd gpu && nvcc -ptx 'a b.cu')", "gpu"),
            ("++ cd /w/gpu; nvcc -ptx 'a b.cu'", "/w/gpu"),
            (r#"  1>C:\my app>"C:\Program Files\nvcc.exe" -ptx "a b.cu""#, r"C:\my app"),
            (r#"C:\W\cmd.exe /C "cd /D C:\b && "C:\P F\NVCC.EXE" -ptx "a b.cu"""#, r"C:\b"),
            ("nvcc.exe -ptx ^\r\n  \"a b.cu\"\r\n", ""),
        ] {
            assert_eq!(runs(log), [format!("{folder}: -ptx|a b.cu")], "{log}");
        }
    }

    #[test]
    fn escapes_on_linux_are_not_taken_for_paths_of_windows() {
        assert_eq!(runs(r#"nvcc '-DF="%d\n"' k.cu"#), [r#": -DF="%d\n"|k.cu"#]);
        let traced = r#"7 execve("/bin/nvcc", ["nvcc", "\303\251/k.cu"], 0x7f /* 9 vars */) = 0"#;
        assert_eq!(runs(traced), [": [nvcc|é/k.cu"]);
    }

    #[test]
    fn a_command_that_is_only_printed_did_not_run() {
        for log in ["echo nvcc -ptx a.cu", "# nvcc -ptx a.cu", "cmake -DC=/x/nvcc a.cu"] {
            assert_eq!(runs(log), [""; 0], "{log}");
        }
    }

    #[test]
    fn windows_takes_a_backslash_for_itself_unless_a_quote_follows() {
        let words = windows_words(r#"-I"C:\a b\\" -DS=\"x\" gpu\k.cu"#);
        assert_eq!(words, [r"-IC:\a b\", r#"-DS="x""#, r"gpu\k.cu"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whatever_follows_a_command_leaves_it_as_it_is(
            soup in r#"(nvcc|cd |-c |&& |cmd /C |:|é|[>\[\],"'\\^; \n]){0,24}"#,
        ) {
            prop_assert_eq!(&runs(&format!("nvcc -ptx a.cu\n{soup}"))[0], ": -ptx|a.cu");
        }
    }
}
