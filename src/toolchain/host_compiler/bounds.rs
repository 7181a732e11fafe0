//! Which host compilers a toolkit supports, as its own `crt/host_config.h` states.

use std::ops::RangeInclusive;
use std::path::Path;

use super::{Family, HostCompiler, msvc};
use crate::toolchain::layout;
use crate::util::files::{self, Limit};

#[derive(Debug, Default)]
pub struct Bounds {
    header: String,
}

impl Bounds {
    /// A toolkit whose header cannot be found allows everything, and its probe decides.
    pub fn of_toolkit(nvcc: &Path) -> Self {
        let bytes =
            layout::host_config(nvcc).and_then(|path| files::read(&path, Limit::CONFIG).ok());
        Self::of_header(&String::from_utf8_lossy(&bytes.unwrap_or_default()))
    }

    pub fn of_header(header: &str) -> Self {
        Self { header: header.to_owned() }
    }

    /// The levels that pass the condition before the header's "unsupported" error.
    pub fn range(&self, family: Family) -> RangeInclusive<u32> {
        let (symbol, complaint) = match family {
            Family::Gcc => ("__GNUC__", "unsupported GNU version"),
            Family::Clang => ("__clang_major__", "unsupported clang version"),
            Family::Msvc => ("_MSC_VER", "unsupported Microsoft Visual Studio version"),
        };
        let before = self.header.split_once(complaint).map_or("", |(before, _)| before);
        let tests_it = |line: &&str| line.starts_with("#if") && line.contains(symbol);
        let condition = before.lines().rfind(tests_it).unwrap_or_default();
        let (mut oldest, mut newest) = (0, u32::MAX);
        for test in condition.split(symbol).skip(1) {
            let mut words = test.split([' ', ')']).filter(|word| !word.is_empty());
            match (words.next(), words.next().and_then(|number| number.parse::<u32>().ok())) {
                (Some("<"), Some(number)) => oldest = number,
                (Some(">"), Some(number)) => newest = number,
                (Some(">="), Some(number)) => newest = number.saturating_sub(1),
                _ => {}
            }
        }
        oldest..=newest
    }

    /// Why the toolkit refuses `compiler`, if it does.
    pub fn objection(&self, compiler: &HostCompiler) -> Option<String> {
        let range = self.range(compiler.family);
        let named = |level: &u32| match compiler.family {
            Family::Gcc => format!("gcc {level}"),
            Family::Clang => format!("clang {level}"),
            Family::Msvc => format!("MSVC {} (_MSC_VER {level})", msvc::toolset_of(*level)),
        };
        let HostCompiler { name, level, .. } = compiler;
        let (oldest, newest) = (range.start(), range.end());
        if level > newest {
            let newest = named(newest);
            return Some(format!("{name} is too new: this toolkit supports up to {newest}"));
        }
        (level < oldest).then(|| format!("{name} is too old: this toolkit needs {}", named(oldest)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_family_has_the_range_of_its_own_condition() {
        let bounds = Bounds::of_header(
            "#if __GNUC__ >= 4\n#endif\n#if __GNUC__ > 14\n\n#error -- unsupported GNU version!\n\
             #if (__clang_major__ >= 20) || (__clang_major__ < 3) || ((__clang_major__ == 3) && (__clang_minor__ < 3))\n\
             #error -- unsupported clang version!\n\
             #if _MSC_VER < 1910 || _MSC_VER >= 1950\n#error -- unsupported Microsoft Visual Studio version!\n",
        );
        assert_eq!(bounds.range(Family::Gcc), 0..=14);
        assert_eq!(bounds.range(Family::Clang), 3..=19);
        assert_eq!(bounds.range(Family::Msvc), 1910..=1949);
        assert_eq!(Bounds::default().range(Family::Gcc), 0..=u32::MAX);
    }
}
