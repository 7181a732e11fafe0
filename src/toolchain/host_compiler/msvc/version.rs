//! A toolset's version, and the `msvc` pin. No I/O.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::util::text::Invalid;

/// The name of a folder in `VC\Tools\MSVC`, such as 14.44.35207. Unlike cl's banner, it is the same
/// in every language.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToolsetVersion {
    major: u16,
    minor: u16,
    build: u32,
}

/// `14.44.35207` is one toolset, `14.44` any build of it, and `14.4` any of 14.40 to 14.49.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolsetPin {
    major: u16,
    minors: RangeInclusive<u16>,
    build: Option<u32>,
}

/// cl's major version is the toolset's plus this: 14.44 defines `_MSC_VER` as 1944.
const COMPILER_OFFSET: u32 = 5;

impl ToolsetVersion {
    pub fn parse(name: &str) -> Option<Self> {
        let [major, minor, build] = name.split('.').collect::<Vec<_>>()[..] else { return None };
        let (major, minor) = (major.parse().ok()?, minor.parse().ok()?);
        Some(Self { major, minor, build: build.parse().ok()? })
    }

    /// `_MSC_VER`.
    pub fn level(self) -> u32 {
        (u32::from(self.major) + COMPILER_OFFSET) * 100 + u32::from(self.minor)
    }
}

impl fmt::Display for ToolsetVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.build)
    }
}

/// The toolset that defines this `_MSC_VER`: 14.49 for 1949.
pub fn toolset_of(level: u32) -> String {
    format!("{}.{:02}", (level / 100).saturating_sub(COMPILER_OFFSET), level % 100)
}

/// The Visual Studio Installer's component with the newest toolset up to this `_MSC_VER`.
pub fn component_up_to(level: u32) -> String {
    // 14.44, of Visual Studio 17.14, is the last of its line.
    let minor = level.min(1944) % 100;
    let release = minor.saturating_sub(30);
    let (label, id): (&str, &str) = match level {
        ..1920 => ("v141 - VS 2017", "v141.x86.x64"),
        1920..1930 => ("v142 - VS 2019 (v14.29-16.11)", "14.29.16.11.x86.x64"),
        1930..1950 => (
            &format!("v143 - VS 2022 (v14.{minor}-17.{release})"),
            &format!("14.{minor}.17.{release}.x86.x64"),
        ),
        1950.. => ("(Latest)", "Tools.x86.x64"),
    };
    format!("the x64/x86 build tools of MSVC {label}, Microsoft.VisualStudio.Component.VC.{id}")
}

impl ToolsetPin {
    pub fn accepts(&self, version: ToolsetVersion) -> bool {
        self.major == version.major
            && self.minors.contains(&version.minor)
            && self.build.is_none_or(|build| build == version.build)
    }

    /// The highest `_MSC_VER` that it accepts.
    pub fn level(&self) -> u32 {
        ToolsetVersion { major: self.major, minor: *self.minors.end(), build: 0 }.level()
    }
}

impl FromStr for ToolsetPin {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let read = || {
            let mut parts = text.splitn(3, '.');
            let major = parts.next()?.parse().ok()?;
            let (digits, build) = (parts.next()?, parts.next());
            let minor = u16::from(digits.parse::<u8>().ok()?);
            let is_series = digits.len() == 1 && build.is_none();
            let minors = if is_series { minor * 10..=minor * 10 + 9 } else { minor..=minor };
            Some(Self { major, minors, build: build.map(str::parse).transpose().ok()? })
        };
        let help = "write it as `ptxbuild doctor` lists it, such as \"14.44\" or \"14.44.35207\"";
        let invalid =
            || Invalid::new(format!("msvc = \"{text}\" is not a toolset's version"), help);
        // 17.14 is Visual Studio's own version, and 19.44 is cl's.
        read().filter(|pin| pin.major == 14).ok_or_else(invalid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(name: &str) -> ToolsetVersion {
        ToolsetVersion::parse(name).unwrap()
    }

    #[test]
    fn a_folders_name_gives_msc_ver() {
        assert_eq!(version("14.44.35207").level(), 1944);
        assert_eq!(version("14.16.27023").level(), 1916);
        assert_eq!(toolset_of(1949), "14.49");
        assert!(version("14.44.9999") < version("14.44.35207"));
        assert_eq!(ToolsetVersion::parse("14.44.35207.old"), None);
    }

    #[test]
    fn a_pin_names_a_build_a_toolset_or_a_series() {
        let accepts =
            |pin: &str| pin.parse::<ToolsetPin>().unwrap().accepts(version("14.44.35207"));
        assert!(["14.44.35207", "14.44", "14.4"].into_iter().all(accepts));
        assert!(!["14.44.3520", "14.40", "14.3", "14.5"].into_iter().any(accepts));
    }

    #[test]
    fn other_numbers_of_visual_studio_are_no_pins() {
        for text in ["2022", "17.14", "19.44", "v143", "14", "14.", "14.44.x", "14.999", ""] {
            assert!(text.parse::<ToolsetPin>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_component_is_the_newest_within_the_bound() {
        for (level, id) in [
            (1916, "VC.v141.x86.x64"),
            (1929, "VC.14.29.16.11.x86.x64"),
            (1939, "VC.14.39.17.9.x86.x64"),
            (1949, "VC.14.44.17.14.x86.x64"),
            (u32::MAX, "VC.Tools.x86.x64"),
        ] {
            assert!(component_up_to(level).ends_with(id), "{level}");
        }
    }
}
