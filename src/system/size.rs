//! An amount of disk space.

use std::fmt;
use std::str::FromStr;

use crate::util::text::Invalid;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

const UNITS: [(&str, u32); 5] = [("B", 0), ("KiB", 10), ("MiB", 20), ("GiB", 30), ("TiB", 40)];

/// Takes `500M`, `1.5 GB` or `2GiB`. Every unit is a power of 1024.
impl FromStr for Size {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let upper = text.trim().to_uppercase();
        let bare = upper.trim_end_matches('B').trim_end_matches('I');
        let split = |&(unit, shift): &(&str, u32)| Some((bare.strip_suffix(&unit[..1])?, shift));
        let (number, shift) = UNITS[1..].iter().find_map(split).unwrap_or((bare, 0));
        let number = number.trim().parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
        let bytes = number.map(|number| Self((number * (1_u64 << shift) as f64) as u64));
        bytes.ok_or_else(|| Invalid::not(text, "a size", "write one such as 500M or 2G"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((unit, shift)) = UNITS[1..].iter().rfind(|(_, shift)| self.0 >> shift > 0) else {
            return write!(f, "{} B", self.0);
        };
        write!(f, "{:.1} {unit}", self.0 as f64 / (1_u64 << shift) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_people_write_them() {
        let shown = |text: &str| text.parse::<Size>().map(|size| size.to_string()).ok();
        assert_eq!(
            ["0", "500m", "1.5 GB", "2GiB"].map(|text| shown(text).unwrap()),
            ["0 B", "500.0 MiB", "1.5 GiB", "2.0 GiB"]
        );
        assert_eq!(["lots", "-1", ""].map(shown), [None, None, None]);
    }
}
