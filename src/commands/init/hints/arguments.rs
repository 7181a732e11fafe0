//! Reads the words of an nvcc command, whether a script's or a log's.

use std::iter::Peekable;

use super::settings::{KnownFlag, RELOCATABLE};
use super::targets::Targets;
use crate::config::{FileKind, RelPath, Standard};
use crate::cuda::Arch;
use crate::util::text::is_among;

/// These leave device code as it is, or are ptxbuild's own job.
const IDLE: &str = "c compile g debug w disable-warnings v verbose m64 MD MMD MP keep pg profile \
    shared use-local-env allow-unsupported-compiler forward-unknown-to-host-compiler \
    forward-unknown-to-host-linker forward-unknown-opts res-usage resource-usage Wreorder \
    Wno-deprecated-gpu-targets Wno-deprecated-declarations Wall Wextra fPIC pthread err-no \
    display-error-number";
const IDLE_WITH_VALUE: &str = "m machine x t threads ccbin compiler-bindir cudart \
    cudadevrt MF MT keep-dir Werror Xcudafe Xlinker linker-options Xnvlink L l \
    diag-suppress diag-warn diag-error";
/// These may shape device code and name no program. `init` passes them on, and never tries them itself.
const PASSED_ON: &str = "ewp extensible-whole-program src-in-ptx source-in-ptx device-int128 \
    no-compress";
const PASSED_ON_WITH_VALUE: &str = "Xptxas ptxas-options Xcicc Xfatbin compress-mode \
    Ofc Ofast-compile jtd \
    jump-table-density static-global-template-stub device-entity-has-hidden-visibility";

/// What a command's words, or a whole script's, ask of nvcc.
#[derive(Default)]
pub struct Arguments {
    /// `None` for a command that makes host code.
    pub kind: Option<FileKind>,
    pub switches: Vec<KnownFlag>,
    pub other_flags: Vec<String>,
    /// The macros that options for host code define.
    pub implied: Vec<KnownFlag>,
    pub std: Option<Standard>,
    pub targets: Targets,
    /// The virtual architecture that each real one is made from.
    pairs: Vec<(Arch, Arch)>,
    /// Whether a variable or the machine decides an architecture.
    pub has_open_arch: bool,
    /// These six are paths as they were spelled.
    pub folders: Vec<String>,
    pub system_folders: Vec<String>,
    pub pre_includes: Vec<String>,
    pub sources: Vec<String>,
    output: Option<String>,
    output_folder: Option<String>,
    /// The options that were not understood, or cannot be passed on.
    pub unread: Vec<String>,
    /// How many words hold a variable that could stand for a source. One in an option counts twice.
    pub unresolved: usize,
}

/// Whether a word still holds a variable.
pub fn is_unresolved(word: &str) -> bool {
    word.contains(['$', '%', '!', '{', '*'])
}

impl Arguments {
    pub fn read(words: &[String]) -> Self {
        let mut found = Self::default();
        // `-arch` and `-code` go together, wherever they stand.
        let (mut arch, mut code) = (String::new(), String::new());
        let takes_any =
            words.windows(2).any(|it| it == ["-x", "cu"]) || words.iter().any(|it| it == "-x=cu");
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let Some((name, attached)) = option(word) else {
                let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
                if ending == "cu" || (takes_any && is_among(ending, "c cc cpp cxx cuh")) {
                    found.sources.push(word.to_owned());
                } else {
                    found.unresolved += usize::from(is_unresolved(word));
                }
                continue;
            };
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            let list = |value: &str| Vec::from_iter(value.split(',').map(str::to_owned));
            match name {
                "ptx" => found.kind = Some(FileKind::Ptx),
                "fatbin" => found.kind = Some(FileKind::FatBinary),
                "cubin" => found.kind = Some(FileKind::Cubin),
                "optix-ir" => found.kind = Some(FileKind::OptixIr),
                "dc" | "device-c" => found.switches.push(KnownFlag::known(RELOCATABLE)),
                "std" => found.std = value().parse().ok(),
                "arch" | "gpu-architecture" => value().clone_into(&mut arch),
                "code" | "gpu-code" => code += &with_codes(value(), &mut words),
                "gencode" | "generate-code" => found.add_targets(&with_codes(value(), &mut words)),
                "o" | "output-file" => found.output = Some(value().to_owned()),
                "odir" | "output-directory" => found.output_folder = Some(value().to_owned()),
                "I" | "include-path" => found.folders.extend(list(value())),
                "isystem" | "system-include" => found.system_folders.extend(list(value())),
                "include" | "pre-include" => found.pre_includes.extend(list(value())),
                "D" | "define-macro" => found.define(value()),
                "U" | "undefine-macro" => found.undefine(value()),
                "O" | "optimize" => found.imply("-D__OPTIMIZE__", value() != "0"),
                "default-stream" => {
                    found.imply("-DCUDA_API_PER_THREAD_DEFAULT_STREAM", value() == "per-thread")
                }
                "Xcompiler" | "compiler-options" => found.read_hosts(value()),
                _ if is_among(name, IDLE) => {}
                _ if is_among(name, IDLE_WITH_VALUE) => drop(value()),
                _ if is_among(name, PASSED_ON) => found.other_flags.push(format!("-{name}")),
                _ if is_among(name, PASSED_ON_WITH_VALUE) => found.pass_on(word, value()),
                _ => match KnownFlag::parse(word, || words.next()) {
                    // Visual Studio says so for no limit.
                    Some(switch) if switch.as_str() == "-maxrregcount=0" => {}
                    Some(switch) => found.switches.push(switch),
                    None => found.give_up(word),
                },
            }
        }
        if !arch.is_empty() {
            found.add_targets(&format!("{arch} {code}"));
        }
        found
    }

    /// Where it writes what it makes of `source`.
    pub fn output_for(&self, source: &str) -> String {
        let source = RelPath::root().join(source);
        let name = source.stem();
        let ending = self.kind.and_then(FileKind::ending).unwrap_or("o");
        let folder = self.output_folder.as_deref().unwrap_or(".");
        self.output.clone().unwrap_or_else(|| format!("{folder}/{name}.{ending}"))
    }

    pub fn names_output(&self) -> bool {
        self.output.is_some()
    }

    fn add_targets(&mut self, text: &str) {
        self.pairs.extend(self.targets.add(text));
        self.unread.extend(text.contains("lto_").then(|| format!("-gencode {}", text.trim())));
        self.has_open_arch |= is_unresolved(text) || self.targets.oldest().is_none();
    }

    /// The machine code that is not made from the nearest PTX, which a `[[binary]]` cannot say.
    pub fn targets_lost(&self) -> impl Iterator<Item = String> {
        let pairs = self.pairs.iter();
        let lost = pairs.filter(|(from, real)| self.targets.compiled_for(*real) != Some(*from));
        lost.map(|(from, real)| format!("{real} from {}", from.compute_name()))
    }

    fn imply(&mut self, flag: &'static str, is_so: bool) {
        self.implied.retain(|other| other.as_str() != flag);
        self.implied.extend(is_so.then(|| KnownFlag::known(flag)));
    }

    fn define(&mut self, definition: &str) {
        let name = definition.split('=').next().unwrap_or_default();
        self.other_flags.retain(|flag| flag.strip_prefix("-U") != Some(name));
        let word = format!("-D{}", escaped(definition));
        match KnownFlag::parse(&word, || None) {
            Some(switch) => self.switches.push(switch),
            None => self.give_up(&word),
        }
    }

    fn undefine(&mut self, name: &str) {
        self.switches.retain(|switch| switch.macro_name() != Some(name));
        match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            true => self.other_flags.push(format!("-U{name}")),
            false => self.give_up(&format!("-U{name}")),
        }
    }

    /// The host compiler is also the preprocessor of device code, so its macros and folders count.
    fn read_hosts(&mut self, options: &str) {
        for option in options.split([' ', ',']).filter_map(|it| it.strip_prefix(['-', '/'])) {
            match option.split_at_checked(1) {
                Some(("D", definition)) => self.define(definition),
                Some(("I", folder)) => self.folders.push(folder.to_owned()),
                Some(("O", level)) => {
                    self.imply("-D__OPTIMIZE__", option.len() == 2 && "123s".contains(level))
                }
                _ if option.ends_with("openmp") => self.imply("-D_OPENMP=201511", true),
                _ => {}
            }
        }
    }

    /// Nothing that could be a file's name gets through, and nothing that only asks for messages.
    fn pass_on(&mut self, word: &str, values: &str) {
        let option = word.split('=').next().unwrap_or_default();
        for value in values.split([' ', ',']) {
            let bare = value.trim_start_matches('-');
            let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-=_".contains(c));
            let name = bare.split('=').next().unwrap_or_default();
            if !is_plain || is_among(name, "o output-file optf options-file") {
                self.give_up(&format!("{option}={value}"));
            } else if !is_among(bare, "v verbose") && !bare.starts_with("warn") && !bare.is_empty()
            {
                self.other_flags.push(format!("{option}={value}"));
            }
        }
    }

    fn give_up(&mut self, word: &str) {
        self.unresolved += 2 * usize::from(is_unresolved(word));
        self.unread.push(word.to_owned());
    }
}

/// An option's name without dashes, and the value that stands in the same word.
fn option(word: &str) -> Option<(&str, Option<&str>)> {
    let bare = word.strip_prefix('-')?;
    match bare.as_bytes() {
        [b'D' | b'U' | b'I' | b'L', _, ..] | [b'O', b'0'..=b'9'] => {
            Some((&bare[..1], Some(bare[1..].trim_start_matches('='))))
        }
        _ => {
            let bare = bare.trim_start_matches('-');
            Some(bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value))))
        }
    }
}

/// `value` with the words that belong to it. A script's are split at commas.
fn with_codes<'a>(value: &str, words: &mut Peekable<impl Iterator<Item = &'a str>>) -> String {
    let is_code = |word: &&str| {
        !word.contains('.') && ["code=", "sm_", "compute_"].iter().any(|it| word.starts_with(it))
    };
    std::iter::from_fn(|| words.next_if(is_code))
        .fold(format!(" {value}"), |all, it| all + " " + it)
}

/// A macro's definition as `flags` must spell it. nvcc takes a quote with or without its
/// backslash, but only bare quotes protect a comma.
fn escaped(definition: &str) -> String {
    let (mut text, mut is_quoted) = (String::new(), false);
    for c in definition.chars() {
        let is_bare = !text.ends_with('\\');
        is_quoted ^= c == '"' && is_bare;
        if is_bare && (c == '"' || (c == ',' && is_quoted)) {
            text.push('\\');
        }
        text.push(c);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Arguments {
        Arguments::read(&shlex::split(line).unwrap())
    }

    #[test]
    fn each_way_to_name_architectures_gives_nvccs_images() {
        for (line, compiled, images) in [
            ("-arch=sm_80", 1, "sm_80 compute_80"),
            ("-arch compute_80", 1, "compute_80"),
            ("-code sm_75,sm_86 -arch=compute_75", 1, "sm_75 sm_86"),
            (r#"'-gencode=arch=compute_52,code=\"sm_52,compute_52\"'"#, 1, "sm_52 compute_52"),
            (
                "--generate-code arch=compute_70,code=sm_70 -gencode arch=compute_90a code=sm_90a",
                2,
                "sm_70 sm_90a",
            ),
            ("-arch=native", 0, ""),
        ] {
            let targets = read(line).targets;
            assert_eq!((targets.compiled.len(), &*targets.to_string()), (compiled, images));
        }
    }

    #[test]
    fn macros_count_wherever_they_stand() {
        let found = read(r#"-DA -D B=2 '-DS="a,b"' -Xcompiler '/W3 /DC' -UA -Xcompiler=-O2,-DE"#);
        let switches = Vec::from_iter(found.switches.iter().map(KnownFlag::as_str));
        assert_eq!(switches, ["-DB=2", r#"-DS=\"a\,b\""#, "-DC", "-DE"]);
        assert_eq!(found.other_flags, ["-UA"]);
        assert_eq!(read("-UA -DA").other_flags, [""; 0]);
    }

    #[test]
    fn what_could_name_a_program_or_a_file_is_never_passed_on() {
        let found = read("-ccbin x -Xcompiler -wrapper,x -Xptxas -O1,-v,-optf=x,/x --run-args=x");
        assert_eq!(found.other_flags, ["-Xptxas=-O1"]);
        assert_eq!(found.unread, ["-Xptxas=-optf=x", "-Xptxas=/x", "--run-args=x"]);
    }
}
