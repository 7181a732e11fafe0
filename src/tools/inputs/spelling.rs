//! How a path is spelt on disk. Windows opens a file under any letter case, and Linux under one.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::config::RelPath;
use crate::util::files;

/// Lists each folder once.
#[derive(Default)]
pub struct Speller(RefCell<HashMap<PathBuf, BTreeSet<String>>>);

impl Speller {
    /// `path`, with each name as its folder lists it. A name that is not there stays as it is.
    pub fn on_disk(&self, base: &Path, path: &RelPath) -> RelPath {
        let mut listings = self.0.borrow_mut();
        path.as_str().split('/').fold(RelPath::root(), |folder, name| {
            let listed = listings.entry(folder.under(base)).or_insert_with_key(|folder| {
                let entries = files::list(folder).into_iter();
                entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
            });
            folder.join(pick(listed, name))
        })
    }
}

fn pick<'a>(listed: &'a BTreeSet<String>, name: &'a str) -> &'a str {
    if listed.contains(name) {
        return name;
    }
    let folded = name.to_lowercase();
    listed.iter().find(|own| own.to_lowercase() == folded).map_or(name, String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_beats_one_in_another_case() {
        let listed = ["UTIL.h", "util.h"].map(String::from).into();
        assert_eq!(pick(&listed, "util.h"), "util.h");
        assert_eq!(pick(&listed, "Util.H"), "UTIL.h");
    }

    #[test]
    fn every_part_of_a_path_takes_the_case_on_disk() {
        let base = tempfile::tempdir().unwrap();
        crate::system::write::write_whole(&base.path().join("Common/Zoë.CUH"), &[]).unwrap();
        let spelt = |path: &str| {
            Speller::default().on_disk(&base.path().join("Common"), &path.parse().unwrap())
        };
        assert_eq!(spelt("../common/ZOË.cuh").as_str(), "../Common/Zoë.CUH");
        assert_eq!(spelt("Absent.h").as_str(), "Absent.h");
    }
}
