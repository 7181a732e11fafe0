//! What would change the toolkits that a machine offers.

use std::path::Path;

use super::{Finder, candidates};
use crate::check::{CAN_WATCH_LISTINGS, Watched};

impl Finder<'_> {
    /// Adds all but `PATH`. `search` is that of toolchains.toml.
    pub fn watch(&self, search: &[String], watched: &mut Watched) {
        let environment = self.machine.environment;
        watched.variables.extend(candidates::variables(environment, search));
        let compilers = self.identified.iter().map(|(it, _)| &it.path).filter(|it| it.is_file());
        // A package manager gives a new nvcc an old time, but its folder a new one.
        let folders = compilers.clone().filter_map(|nvcc| nvcc.parent());
        let folders = folders.chain(self.listings.iter().map(AsRef::as_ref));
        // Files come and go in the user's own folder all day.
        let user = environment.user_folder();
        let is_quiet = |folder: &&Path| folder.is_dir() && Some(*folder) != user.as_deref();
        if CAN_WATCH_LISTINGS {
            watched.listings.extend(folders.filter(is_quiet).map(Path::to_owned));
        }
        watched.paths.extend(compilers.cloned());
    }

    pub fn has_one_only_on_path(&self) -> bool {
        self.identified.iter().any(|(it, build)| build.is_ok() && it.origins == ["PATH"])
    }
}
