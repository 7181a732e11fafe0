//! What `init` must find out about a file: its standard, its flags and its include folders.

use std::collections::BTreeSet;
use std::fmt;

use crate::config::flags::Flag;
use crate::config::{Include, Standard};
use crate::util::text;

pub const FAST_MATH: &str = "--use_fast_math";
pub const LINE_INFO: &str = "-lineinfo";
pub const DEBUG: &str = "-G";
pub const NO_ASSERTS: &str = "-DNDEBUG";
pub const RELOCATABLE: &str = "-rdc=true";
pub const RELAXED_CONSTEXPR: &str = "--expt-relaxed-constexpr";
pub const EXTENDED_LAMBDA: &str = "--extended-lambda";
pub const RESTRICT: &str = "--restrict";
const KEEP_FUNCTIONS: &str = "--keep-device-functions";
/// These allow more C++, and change nothing for a source that does not use it.
pub const LANGUAGE: [&str; 2] = [RELAXED_CONSTEXPR, EXTENDED_LAMBDA];

/// The options that shape PTX, as we write them and by nvcc's other names. A script's other options
/// are never passed on: some of them would run its author's programs.
const PLAIN: [(&str, &[&str]); 8] = [
    (FAST_MATH, &[]),
    (LINE_INFO, &["generate-line-info"]),
    (DEBUG, &["device-debug"]),
    (RELAXED_CONSTEXPR, &[]),
    (EXTENDED_LAMBDA, &["expt-extended-lambda"]),
    (RESTRICT, &[]),
    ("--extra-device-vectorization", &[]),
    (KEEP_FUNCTIONS, &[]),
];
const WITH_VALUE: [(&str, &[&str]); 7] = [
    ("-ftz", &[]),
    ("-fmad", &[]),
    ("-prec-div", &[]),
    ("-prec-sqrt", &[]),
    ("-rdc", &["relocatable-device-code"]),
    ("-maxrregcount", &[]),
    ("-dopt", &[]),
];

/// A flag that can change PTX, in one spelling, and fit for kernels.toml.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct KnownFlag(String);

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct KnownFlags(BTreeSet<KnownFlag>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct BuildSettings {
    pub std: Standard,
    pub flags: KnownFlags,
    /// The flags that were given or logged, and that init knows nothing about.
    pub other_flags: Vec<String>,
    pub include: Vec<Include>,
}

impl BuildSettings {
    /// The items of the `flags` key.
    pub fn all_flags(&self) -> Vec<&str> {
        let others = self.other_flags.iter().map(String::as_str);
        self.flags.iter().map(KnownFlag::as_str).chain(others).collect()
    }

    /// Whether a device function that nothing calls stays in the PTX.
    pub fn keeps_functions(&self) -> bool {
        self.flags.has(RELOCATABLE) || self.flags.has(KEEP_FUNCTIONS)
    }

    pub fn nvcc_flags(&self) -> Vec<Flag> {
        Flag::parse_all(&self.all_flags()).unwrap_or_default()
    }
}

/// The floating-point options. Fast math changes the defaults of the others, and more besides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Math {
    pub fast: bool,
    pub ftz: bool,
    pub fmad: bool,
    pub precise_div: bool,
    pub precise_sqrt: bool,
}

impl KnownFlag {
    /// Reads `word`, and calls `next` if its value is the following word.
    pub fn parse<'a>(word: &'a str, next: impl FnOnce() -> Option<&'a str>) -> Option<Self> {
        let bare = word.strip_prefix('-')?.trim_start_matches('-');
        let (name, value) =
            bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
        let find = |table: &[(&'static str, &[&str])]| {
            let is_named = |(own, others): &&(&str, &[&str])| {
                own.trim_start_matches('-') == name || others.contains(&name)
            };
            table.iter().find(is_named).map(|(own, _)| *own)
        };
        let text = if let Some(own) = find(&PLAIN) {
            own.to_owned()
        } else if let Some(own) = find(&WITH_VALUE) {
            let is_word = |value: &&str| value.bytes().all(|byte| byte.is_ascii_alphanumeric());
            format!("{own}={}", value.or_else(next).filter(is_word)?)
        } else if name == "D" || name == "define-macro" {
            format!("-D{}", value.or_else(next)?)
        } else {
            format!("-D{}", word.strip_prefix("-D")?)
        };
        let is_one_flag = Flag::parse_all(&[&text]).is_ok_and(|flags| flags.len() == 1);
        (is_one_flag && !text.contains(['%', '!', '{'])).then_some(Self(text))
    }

    /// One of this module's constants.
    pub fn known(text: &'static str) -> Self {
        Self(text.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn key(&self) -> &str {
        self.0.split('=').next().unwrap_or_default()
    }

    pub fn macro_name(&self) -> Option<&str> {
        self.key().strip_prefix("-D")
    }

    pub fn is_math(&self) -> bool {
        self.0 == FAST_MATH || Math::OPTIONS.contains(&self.key())
    }
}

impl KnownFlags {
    pub fn iter(&self) -> impl Iterator<Item = &KnownFlag> {
        self.0.iter()
    }

    pub fn has(&self, text: &str) -> bool {
        self.iter().any(|switch| switch.0 == text)
    }

    /// As on a command line, the later of two values wins.
    pub fn set(&mut self, switch: KnownFlag, is_on: bool) {
        self.0.retain(|other| other.key() != switch.key());
        if is_on {
            self.0.insert(switch);
        }
    }

    pub fn toggled(&self, switch: &KnownFlag) -> Self {
        let mut toggled = self.clone();
        toggled.set(switch.clone(), !self.0.contains(switch));
        toggled
    }

    pub fn math(&self) -> Math {
        let base = Math::base(self.has(FAST_MATH));
        let value =
            |option: &str, default: bool| default != self.has(&format!("{option}={}", !default));
        let defaults = base.values();
        base.with(std::array::from_fn(|at| value(Math::OPTIONS[at], defaults[at])))
    }

    /// With these options in place of its own, in as few flags as say so.
    pub fn with_math(&self, math: Math) -> Self {
        let values = Math::OPTIONS.iter().zip(math.values()).zip(Math::base(math.fast).values());
        let unusual = values.filter(|((_, value), default)| value != default);
        let parts = unusual.map(|((option, value), _)| KnownFlag(format!("{option}={value}")));
        let others = self.iter().filter(|switch| !switch.is_math()).cloned();
        others.chain(parts).chain(math.fast.then(|| KnownFlag::known(FAST_MATH))).collect()
    }
}

impl FromIterator<KnownFlag> for KnownFlags {
    fn from_iter<T: IntoIterator<Item = KnownFlag>>(switches: T) -> Self {
        let mut all = Self::default();
        switches.into_iter().for_each(|switch| all.set(switch, true));
        all
    }
}

impl Math {
    const OPTIONS: [&str; 4] = ["-ftz", "-fmad", "-prec-div", "-prec-sqrt"];

    pub fn base(fast: bool) -> Self {
        Self { fast, ftz: fast, fmad: true, precise_div: !fast, precise_sqrt: !fast }
    }

    /// The values come in the order of [`Self::OPTIONS`].
    pub fn values(self) -> [bool; 4] {
        [self.ftz, self.fmad, self.precise_div, self.precise_sqrt]
    }

    pub fn with(self, [ftz, fmad, precise_div, precise_sqrt]: [bool; 4]) -> Self {
        Self { fast: self.fast, ftz, fmad, precise_div, precise_sqrt }
    }
}

impl fmt::Display for KnownFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.is_empty() {
            true => f.write_str("no flags"),
            false => f.write_str(&text::join(self.iter().map(KnownFlag::as_str), " ")),
        }
    }
}

/// Shows the settings as nvcc's arguments.
impl fmt::Display for BuildSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "-std={}", self.std)?;
        self.all_flags().iter().try_for_each(|flag| write!(f, " {flag}"))?;
        self.include.iter().try_for_each(|folder| write!(f, " -I{}", folder.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(word: &str, next: &str) -> Option<String> {
        KnownFlag::parse(word, || Some(next)).map(|switch| switch.0)
    }

    #[test]
    fn every_spelling_of_a_flag_is_one_switch() {
        for (word, next) in [("-fmad=false", ""), ("--fmad=false", ""), ("--fmad", "false")] {
            assert_eq!(read(word, next).as_deref(), Some("-fmad=false"));
        }
        assert_eq!(read("-use_fast_math", "").as_deref(), Some(FAST_MATH));
        assert_eq!(read("-D", "N=4").as_deref(), Some("-DN=4"));
    }

    #[test]
    fn nothing_that_could_run_a_program_is_taken_from_a_script() {
        for word in ["-Xcompiler=-wrapper,x", "-ccbin=x", "-DA=$(x)", "-DA=1 -Xcicc x", "-fmad=a;b"]
        {
            assert_eq!(read(word, ""), None, "{word}");
        }
    }

    #[test]
    fn math_is_written_in_the_fewest_flags() {
        let math = Math { fmad: false, ..Math::base(true) };
        let flags = KnownFlags::default().with_math(math);
        assert_eq!(
            (flags.to_string().as_str(), flags.math()),
            ("--use_fast_math -fmad=false", math)
        );
    }
}
