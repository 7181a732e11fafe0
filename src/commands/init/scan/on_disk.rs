//! The project's folder as the place of its sources and headers.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::inventory::ProjectFiles;
use crate::commands::init::hints::given::Given;
use crate::commands::shared::sources::SourceTree;
use crate::config::RelPath;
use crate::util::files::Limit;
use crate::util::tokens::without_c_comments;

pub struct OnDisk<'a> {
    inventory: &'a ProjectFiles<'a>,
    given: &'a Given,
    /// The ends of the folders that scripts give to `-I`.
    hinted: BTreeSet<RelPath>,
    by_name: BTreeMap<&'a str, Vec<&'a RelPath>>,
    texts: RefCell<BTreeMap<RelPath, Arc<str>>>,
}

impl<'a> OnDisk<'a> {
    pub fn new(inventory: &'a ProjectFiles, given: &'a Given, hinted: BTreeSet<RelPath>) -> Self {
        let mut by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for path in inventory.files.union(&inventory.set_aside) {
            by_name.entry(path.file_name()).or_default().push(path);
        }
        Self { inventory, given, hinted, by_name, texts: RefCell::default() }
    }
}

impl SourceTree for OnDisk<'_> {
    fn code(&self, path: &RelPath) -> Arc<str> {
        let read = || without_c_comments(&self.inventory.text(path, Limit::SOURCE)).into();
        Arc::clone(self.texts.borrow_mut().entry(path.clone()).or_insert_with(read))
    }

    fn is_file(&self, path: &RelPath) -> bool {
        path.under(self.inventory.root).is_file()
    }

    fn named(&self, name: &str) -> Vec<RelPath> {
        self.by_name.get(name).into_iter().flatten().copied().cloned().collect()
    }

    fn given_folders(&self) -> Vec<RelPath> {
        self.given.relative_folders()
    }

    fn sdk_has(&self, header: &str) -> bool {
        self.given.sdk_has(header)
    }

    fn is_hinted(&self, folder: &str) -> bool {
        self.hinted.iter().any(|end| format!("/{folder}").ends_with(&format!("/{end}/")))
    }

    fn is_excluded(&self, path: &RelPath) -> bool {
        self.inventory.scope.excludes(path)
    }
}
