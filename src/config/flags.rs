//! The user's nvcc flags: split, vetted, and understood where ptxbuild depends on them.

use super::{Include, shell};
use crate::util::text::Invalid;

/// One option, with the value that belongs to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flag {
    /// As given to nvcc: one argument, or two.
    arguments: Vec<String>,
}

/// Options that would take over ptxbuild's job, and what to do instead.
const TAKEN_OVER: &[(&[&str], &str)] = &[
    (&["o", "output-file", "odir", "output-directory"], "use the `output` key"),
    (
        &["arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code"],
        "use the `arch` key",
    ),
    (&["std"], "use the `std` key"),
    (
        &["ccbin", "compiler-bindir", "use-local-env"],
        "use the `host-compiler` or `msvc` key of toolchains.toml",
    ),
    (
        &["allow-unsupported-compiler"],
        "use the `allow-unsupported-compiler` key of toolchains.toml",
    ),
    (&["optf", "options-file"], "list that file's flags in `flags`, where the lock can see them"),
    (&["dc", "device-c", "dw", "device-w"], "for relocatable PTX write -rdc=true"),
    (
        &[
            "ptx",
            "cubin",
            "fatbin",
            "cuda",
            "c",
            "compile",
            "E",
            "preprocess",
            "lib",
            "link",
            "dlink",
            "device-link",
            "shared",
            "run",
            "optix-ir",
            "ltoir",
            "dlto",
            "lto",
            "dlink-time-opt",
            "x",
            "dryrun",
            "V",
            "version",
            "h",
            "help",
        ],
        "remove it: ptxbuild always compiles with -ptx, to the place that the `output` key gives",
    ),
    (
        &[
            "M",
            "MM",
            "MD",
            "MMD",
            "MF",
            "MT",
            "MP",
            "generate-dependencies",
            "generate-nonsystem-dependencies",
            "generate-dependencies-with-compile",
            "generate-nonsystem-dependencies-with-compile",
            "dependency-output",
            "keep",
            "keep-dir",
            "save-temps",
            "clean",
            "clean-targets",
            "objtemp",
            "objdir-as-tempdir",
            "time",
        ],
        "remove it: ptxbuild tracks headers and temporary files itself",
    ),
];

const MACRO_OPTIONS: [&str; 4] = ["D", "U", "define-macro", "undefine-macro"];
const FOLDER_OPTIONS: [&str; 2] = ["I", "include-path"];
const SYSTEM_FOLDER_OPTIONS: [&str; 2] = ["isystem", "system-include"];
const HEADER_OPTIONS: [&str; 2] = ["include", "pre-include"];

impl Flag {
    /// Parses a `flags` list. On an error, also returns the index of the item at fault.
    pub fn parse_all<T: AsRef<str>>(items: &[T]) -> Result<Vec<Self>, (usize, Invalid)> {
        let mut flags: Vec<(usize, Self)> = Vec::new();
        for (index, item) in items.iter().enumerate() {
            for word in split(item.as_ref()) {
                match flags.last_mut() {
                    Some((_, last)) if last.takes(word) => last.arguments.push(word.to_owned()),
                    _ => flags.push((index, Self { arguments: vec![word.to_owned()] })),
                }
            }
        }
        flags
            .into_iter()
            .map(|(index, flag)| flag.vetted().map_err(|invalid| (index, invalid)))
            .collect()
    }

    pub fn relocatable() -> Self {
        Self { arguments: vec!["-rdc=true".to_owned()] }
    }

    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The option's name without dashes, and its value.
    pub fn parts(&self) -> (&str, Option<&str>) {
        let first = &self.arguments[0];
        let bare = first.trim_start_matches('-');
        match (self.arguments.get(1), bare.as_bytes()) {
            (Some(value), _) => (bare, Some(value)),
            (None, [b'D' | b'U' | b'I', _, ..]) if !first.starts_with("--") => {
                (&bare[..1], Some(bare[1..].trim_start_matches('=')))
            }
            _ => bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value))),
        }
    }

    /// Whether `word`, coming next, is this option's value.
    fn takes(&self, word: &str) -> bool {
        let (name, value) = self.parts();
        let forwards_options = name.starts_with('X') || name.ends_with("-options");
        value.is_none() && (forwards_options || !word.starts_with('-'))
    }

    pub fn value_of(&self, names: &[&str]) -> Option<&str> {
        let (name, value) = self.parts();
        value.filter(|_| names.contains(&name))
    }

    fn vetted(self) -> Result<Self, Invalid> {
        let (first, (name, value)) = (&self.arguments[0], self.parts());
        if !first.starts_with('-') {
            return Err(Invalid::new(
                format!("`{first}` is not a flag"),
                "flags start with `-`; files go in `sources`",
            ));
        }
        if let Some((_, help)) = TAKEN_OVER.iter().find(|(names, _)| names.contains(&name)) {
            return Err(Invalid::new(format!("`{first}` would take over ptxbuild's job"), *help));
        }
        let needs_value = MACRO_OPTIONS
            .iter()
            .chain(&FOLDER_OPTIONS)
            .chain(&SYSTEM_FOLDER_OPTIONS)
            .chain(&HEADER_OPTIONS);
        if value.is_none()
            && (name.starts_with('X') || needs_value.into_iter().any(|known| *known == name))
        {
            return Err(Invalid::new(
                format!("`{first}` has no value"),
                "add its value, or remove it",
            ));
        }
        let forwarded = self.value_of(&["Xcompiler", "compiler-options"]).unwrap_or_default();
        let searches = |word: &str| {
            ["-I", "/I", "-isystem", "-iquote", "-idirafter"]
                .iter()
                .any(|option| word.starts_with(option))
        };
        if forwarded.split([' ', ',']).any(searches) {
            return Err(Invalid::new(
                format!("`{forwarded}` adds a header folder that ptxbuild cannot watch"),
                "use the `include` key",
            ));
        }
        if let Some(definition) = self.value_of(&MACRO_OPTIONS) {
            shell::check_macro(definition)?;
        } else if let Some(folder) = self.include_folders() {
            folder.split(',').try_for_each(Include::check)?;
        } else if let Some(path) = self.path() {
            shell::check_path(path)?;
        } else {
            self.arguments.iter().try_for_each(|argument| shell::check_unquoted(argument))?;
        }
        Ok(self)
    }

    /// Whether the PTX may call functions that another module defines.
    pub fn makes_relocatable(&self) -> bool {
        self.value_of(&["rdc", "relocatable-device-code"]) == Some("true")
            || matches!(self.parts().0, "ewp" | "extensible-whole-program")
    }

    /// False for macros and headers, which can only act through the PTX.
    pub fn may_reach_ptxas(&self) -> bool {
        self.value_of(&MACRO_OPTIONS).is_none() && self.path().is_none()
    }

    /// The comma-separated folders of `-I`, which ptxbuild treats as an `include`.
    pub fn include_folders(&self) -> Option<&str> {
        self.value_of(&FOLDER_OPTIONS)
    }

    pub fn system_folder(&self) -> Option<&str> {
        self.value_of(&SYSTEM_FOLDER_OPTIONS)
    }

    pub fn pre_include(&self) -> Option<&str> {
        self.value_of(&HEADER_OPTIONS)
    }

    /// The file or folder that this option names, other than by `-I`.
    pub fn path(&self) -> Option<&str> {
        self.system_folder().or(self.pre_include())
    }
}

/// Splits an item typed as on a command line, but not a value with a space in it: `-DT=long long`.
fn split(item: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = item.trim();
    while !rest.is_empty() {
        let (head, _) = rest.split_once(' ').unwrap_or((rest, ""));
        let head_has_value = Flag { arguments: vec![head.to_owned()] }.parts().1.is_some();
        let starts_option = |&at: &usize| {
            rest[at..].trim_start_matches([' ', '-']).starts_with(|c: char| c.is_ascii_alphabetic())
                && !rest[at..].starts_with(" - ")
        };
        let end = if head.starts_with('-') && !head_has_value {
            head.len()
        } else {
            rest.match_indices(" -").map(|(at, _)| at).find(starts_option).unwrap_or(rest.len())
        };
        words.push(rest[..end].trim_end());
        rest = rest[end..].trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grouped(items: &[&str]) -> Vec<String> {
        Flag::parse_all(items).unwrap().iter().map(|flag| flag.arguments.join("|")).collect()
    }

    #[test]
    fn a_command_line_in_one_string_is_split_but_a_value_is_not() {
        assert_eq!(
            grouped(&["-O3  --use_fast_math -D A -Xptxas -v "]),
            ["-O3", "--use_fast_math", "-D|A", "-Xptxas|-v"]
        );
        assert_eq!(
            grouped(&["-DT=long long", "-DN=(a - b) -DM"]),
            ["-DT=long long", "-DN=(a - b)", "-DM"]
        );
    }

    #[test]
    fn a_forwarded_option_is_not_mistaken_for_nvccs_own() {
        assert_eq!(grouped(&["-Xptxas", "-c"]), ["-Xptxas|-c"]);
    }

    #[test]
    fn a_flag_that_takes_over_names_the_key() {
        for (flag, key) in [
            ("-o x", "`output`"),
            ("--gpu-architecture=sm_80", "`arch`"),
            ("-std=c++20", "`std`"),
            ("-Xcompiler -O2,-Ix", "`include`"),
        ] {
            assert!(Flag::parse_all(&[flag]).unwrap_err().1.help.contains(key), "{flag}");
        }
    }

    #[test]
    fn nothing_that_a_shell_obeys_gets_through() {
        for flag in [
            "-DA=$(id)",
            "-DA=`id`",
            "-DA=\";id;\"",
            "-DA=\\\\\";id",
            "-Xcompiler=-O2;id",
            "-I$HOME",
            "-Xcicc >x",
        ] {
            assert!(Flag::parse_all(&[flag]).is_err(), "{flag}");
        }
        assert!(Flag::parse_all(&["-DA=f(x)<<2", "-DB=\\\"text\\\"", "-Imy (own) dir"]).is_ok());
    }
}
