//! A compile target, such as `sm_86` or `sm_90a`.

use std::fmt;
use std::str::FromStr;

use crate::util::text::{self, Invalid};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suffix {
    None,
    /// `a`: features of exactly one compute capability.
    Specific,
    /// `f`: features of one family.
    Family,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch {
    /// Ten times the major version, plus the minor.
    pub number: u16,
    pub suffix: Suffix,
}

const SPELLINGS: &str = "write it as sm_86, compute_86, 86 or 8.6, with an optional `a` or `f`";

impl Arch {
    pub const fn plain(number: u16) -> Self {
        Self { number, suffix: Suffix::None }
    }

    /// Parses one architecture or several, as PyTorch lists them, `8.6;8.9+PTX`, or one on each line.
    pub fn parse_list(list: &str) -> Result<Vec<Self>, Invalid> {
        Self::words(list).map(str::parse).collect()
    }

    pub fn words(list: &str) -> impl Iterator<Item = &str> {
        list.split([';', ',', ' ', '\t', '\n']).map(str::trim).filter(|word| !word.is_empty())
    }
}

impl FromStr for Arch {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = |help: &str| Invalid::not(text.trim(), "an architecture", help);
        let lower = text.trim().to_ascii_lowercase();
        let bare = lower.strip_suffix("+ptx").unwrap_or(&lower);
        if ["native", "all", "all-major"].contains(&bare) {
            return Err(invalid("its meaning depends on the machine: name one, such as sm_75"));
        }
        let prefixes = ["sm_", "compute_", "sm"];
        let bare = prefixes.iter().find_map(|prefix| bare.strip_prefix(prefix)).unwrap_or(bare);
        let (digits, suffix) = match (bare.strip_suffix('a'), bare.strip_suffix('f')) {
            (Some(digits), _) => (digits, Suffix::Specific),
            (_, Some(digits)) => (digits, Suffix::Family),
            _ => (bare, Suffix::None),
        };
        let digits = match digits.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => digits.to_owned(),
        };
        let number = super::version::number(&digits).filter(|number| (10..1000).contains(number));
        match (number.ok_or_else(|| invalid(SPELLINGS))?, suffix) {
            (..90, Suffix::Specific) => Err(invalid("`a` targets begin with sm_90a: drop the `a`")),
            (..100, Suffix::Family) => Err(invalid("`f` targets begin with sm_100f: drop the `f`")),
            (number, suffix) => Ok(Self { number, suffix }),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.suffix {
            Suffix::None => "",
            Suffix::Specific => "a",
            Suffix::Family => "f",
        };
        write!(f, "sm_{}{suffix}", self.number)
    }
}

text::serde_as_text!(Arch);

#[cfg(test)]
mod tests {
    use super::*;

    fn named(list: &str) -> String {
        text::join(Arch::parse_list(list).unwrap(), " ")
    }

    #[test]
    fn every_spelling_is_understood() {
        assert_eq!(named("sm_86 compute_86 86 8.6 SM_86 sm86"), ["sm_86"; 6].join(" "));
        assert_eq!(
            named("sm_90a,9.0a,sm_100f,10.0F,sm_121a"),
            "sm_90a sm_90a sm_100f sm_100f sm_121a"
        );
        assert_eq!(named("8.0+PTX;8.6;8.9"), "sm_80 sm_86 sm_89");
    }

    #[test]
    fn what_does_not_exist_is_refused() {
        for text in ["8.0a", "sm_90f", "8.10", "8", "", "sm_", "native", "+86", "sm_99999999"] {
            assert!(text.parse::<Arch>().is_err(), "{text}");
        }
    }
}
