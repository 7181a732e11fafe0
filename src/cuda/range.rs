//! A range of CUDA releases, as Cargo writes one: `>=12.0, <13`.

use std::fmt;
use std::str::FromStr;

use super::Release;
use super::version::dotted;
use crate::util::text::Invalid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    first: Release,
    /// The first release that is too new.
    end: Option<Release>,
}

impl Range {
    pub fn is_meant_by(text: &str) -> bool {
        text.contains(['<', '>'])
    }

    pub fn holds(self, release: Release) -> bool {
        self.first <= release && self.end.is_none_or(|end| release < end)
    }

    pub fn newest_known(self) -> Release {
        Release::published().rfind(|release| self.holds(*release)).unwrap_or(self.first)
    }

    fn narrowed_by(self, bound: &str) -> Option<Self> {
        let (operator, version) = bound.split_at(bound.find(|c: char| c.is_ascii_digit())?);
        // `13` stands for every 13.x, so what lies above it begins with 14.0.
        let (at, after) = match dotted(version)?[..] {
            [major] => (Release::new(major, 0), Release::new(major.checked_add(1)?, 0)),
            [major, minor] => {
                (Release::new(major, minor), Release::new(major, minor.checked_add(1)?))
            }
            _ => return None,
        };
        let before =
            |end: Release| Self { end: Some(self.end.map_or(end, |own| own.min(end))), ..self };
        match operator.trim() {
            ">=" => Some(Self { first: self.first.max(at), ..self }),
            ">" => Some(Self { first: self.first.max(after), ..self }),
            "<" => Some(before(at)),
            "<=" => Some(before(after)),
            _ => None,
        }
    }
}

const ALL: Range = Range { first: Release::new(0, 0), end: None };

impl FromStr for Range {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let help = "write \">=12.0\", or \">=12.0, <13\"";
        match text.split(',').map(str::trim).try_fold(ALL, Self::narrowed_by) {
            Some(range) if range.holds(range.first) => Ok(range),
            Some(_) => Err(Invalid::new(format!("no release lies in `{text}`"), help)),
            None => Err(Invalid::not(text, "a range of CUDA releases", help)),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.end {
            None => write!(f, ">={}", self.first),
            Some(end) if self.first == ALL.first => write!(f, "<{end}"),
            Some(end) => write!(f, ">={}, <{end}", self.first),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_without_a_minor_version_means_the_whole_major_release() {
        for (typed, meant) in [
            (">=12.0, <13", ">=12.0, <13.0"),
            ("> 12", ">=13.0"),
            ("<=12", "<13.0"),
            (">12.4,<=12.8", ">=12.5, <12.9"),
        ] {
            assert_eq!(typed.parse::<Range>().unwrap().to_string(), meant);
        }
        for wrong in [">=13, <12", ">=12.0.1", "=>12", ">=12 <13", ">"] {
            assert!(wrong.parse::<Range>().is_err(), "{wrong}");
        }
    }
}
