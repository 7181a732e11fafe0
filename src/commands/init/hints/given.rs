//! The header folders and flags of the command line. They hold for every kernel, and no search drops them.

use std::path::{Path, PathBuf};

use super::settings::{BuildSettings, KnownFlag};
use crate::commands::init::scan::inventory::ProjectFiles;
use crate::config::flags::Flag;
use crate::config::{Include, RelPath, Roots, Standard, shell};
use crate::diagnostic::{Error, Result, usage_error};
use crate::system::{Environment, git};

pub struct Given {
    pub include: Vec<Include>,
    /// Where the SDKs among them lie on this machine.
    pub roots: Roots,
    /// The variables that init named, which the user has yet to set.
    pub unset: Vec<(String, PathBuf)>,
    std: Option<Standard>,
    known_flags: Vec<KnownFlag>,
    other_flags: Vec<String>,
}

impl Given {
    pub fn new(
        environment: &Environment,
        inventory: &ProjectFiles,
        folders: &[String],
        flags: &[String],
    ) -> Result<Self> {
        let mut given = Self {
            include: Vec::new(),
            roots: Roots::new(inventory.root),
            unset: Vec::new(),
            std: None,
            known_flags: Vec::new(),
            other_flags: Vec::new(),
        };
        for folder in folders {
            given.add_folder(environment, inventory, folder)?;
        }
        let mut rest = Vec::new();
        for flag in flags {
            match flag.trim_start_matches('-').strip_prefix("std=") {
                Some(std) => given.std = Some(std.parse().map_err(usage_error)?),
                None => rest.push(flag),
            }
        }
        for flag in Flag::parse_all(&rest).map_err(|(_, invalid)| usage_error(invalid))? {
            let words = flag.arguments();
            if let Some(folders) = flag.include_folders() {
                for folder in folders.split(',') {
                    given.add_folder(environment, inventory, folder)?;
                }
            } else if let Some(known) = KnownFlag::parse(&words[0], || Some(words.get(1)?.as_str()))
            {
                given.known_flags.push(known);
            } else {
                given.other_flags.push(words.join(" "));
            }
        }
        Ok(given)
    }

    pub fn apply(&self, mut settings: BuildSettings) -> BuildSettings {
        settings.std = self.std.unwrap_or(settings.std);
        for flag in &self.known_flags {
            settings.flags.set(flag.clone(), true);
        }
        settings.other_flags.retain(|flag| !self.other_flags.contains(flag));
        settings.other_flags.extend_from_slice(&self.other_flags);
        settings.include.retain(|folder| !self.include.contains(folder));
        settings.include.splice(..0, self.include.iter().cloned());
        settings
    }

    pub fn sdk_has(&self, header: &str) -> bool {
        self.include.iter().any(|include| match include {
            Include::Sdk(folder) => self.roots.locate(folder).join(header).is_file(),
            _ => false,
        })
    }

    pub fn relative_folders(&self) -> Vec<RelPath> {
        let relative = self.include.iter().filter_map(|include| match include {
            Include::Relative(folder) => Some(folder.clone()),
            _ => None,
        });
        relative.collect()
    }

    /// How kernels.toml names the folder at `place`. What a build generated there is in no checkout.
    pub fn by_place(
        &mut self,
        environment: &Environment,
        inventory: &ProjectFiles,
        place: &Path,
    ) -> Result<Include> {
        let (root, folder) = (inventory.root, existing_folder(place, &place.to_string_lossy())?);
        let is_generated =
            RelPath::between(root, &folder).is_some_and(|way| inventory.is_a_builds(&way));
        match way_in_checkout(root, &folder) {
            Some(way) if !is_generated => Ok(Include::Relative(way)),
            Some(_) => self.by_variable(environment, &folder, Some("GENERATED")),
            None => self.by_variable(environment, &folder, None),
        }
    }

    fn add_folder(
        &mut self,
        environment: &Environment,
        inventory: &ProjectFiles,
        typed: &str,
    ) -> Result<()> {
        let root = self.roots.project.clone();
        let include = match Include::parse(typed, &root).map_err(usage_error)? {
            Include::Sdk(folder) => {
                let variable = folder.in_sdk().map_or("", |(variable, _)| variable);
                let Some(sdk) = environment.path(variable) else {
                    let problem = format!("`{variable}` is not set, and -I {folder} needs it");
                    let help = format!("set {variable} to the SDK's folder");
                    return Err(Error::usage(problem, help));
                };
                self.roots.set(variable, sdk);
                existing_folder(&self.roots.locate(&folder), typed)?;
                Include::Sdk(folder)
            }
            _ => {
                self.by_place(environment, inventory, &existing_folder(&root.join(typed), typed)?)?
            }
        };
        if !self.include.contains(&include) {
            self.include.push(include);
        }
        Ok(())
    }

    /// `folder` lies somewhere else on each machine, so kernels.toml must not hold its path.
    fn by_variable(
        &mut self,
        environment: &Environment,
        folder: &Path,
        name: Option<&str>,
    ) -> Result<Include> {
        let (sdk, rest) = match folder.parent() {
            Some(parent) if folder.ends_with("include") => (parent, "/include"),
            Some(parent) if folder.ends_with("inc") => (parent, "/inc"),
            _ => (folder, ""),
        };
        let name = name.or(folder.join("optix.h").is_file().then_some("OPTIX"));
        let variable = match variable_that_names(environment, sdk) {
            Some(variable) => variable,
            None => self.new_variable(environment, sdk, name),
        };
        self.roots.set(&variable, sdk.to_owned());
        Include::parse(&format!("${{{variable}}}{rest}"), &self.roots.project).map_err(usage_error)
    }

    fn new_variable(
        &mut self,
        environment: &Environment,
        sdk: &Path,
        name: Option<&str>,
    ) -> String {
        if let Some((variable, _)) = self.unset.iter().find(|(_, known)| known == sdk) {
            return variable.clone();
        }
        let own = sdk.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.map_or_else(|| stem(&own), str::to_owned);
        let (mut variable, mut number) = (format!("{stem}_ROOT"), 1);
        while self.roots.sdk(&variable).is_some() || environment.get(&variable).is_some() {
            number += 1;
            variable = format!("{stem}_ROOT_{number}");
        }
        self.unset.push((variable.clone(), sdk.to_owned()));
        variable
    }
}

fn existing_folder(place: &Path, typed: &str) -> Result<PathBuf> {
    let Some(folder) = dunce::canonicalize(place).ok().filter(|folder| folder.is_dir()) else {
        let problem = format!("-I {typed}: there is no folder {}", place.display());
        return Err(Error::usage(problem, "name the folder that holds the headers"));
    };
    let spelled = folder.to_string_lossy().replace('\\', "/");
    shell::check_path(&spelled).map_err(usage_error)?;
    Ok(folder)
}

/// The way to a folder that every checkout has in the same place: in the project, or in its repository.
fn way_in_checkout(root: &Path, folder: &Path) -> Option<RelPath> {
    let top = git::checkout_of(root).unwrap_or(root);
    if folder.starts_with(top) { RelPath::between(root, folder) } else { None }
}

fn variable_that_names(environment: &Environment, sdk: &Path) -> Option<String> {
    // Others, such as OLDPWD, name it by chance.
    const ENDINGS: [&str; 6] = ["_ROOT", "_DIR", "_HOME", "_PATH", "_SDK", "_INCLUDE"];
    let mut names = Vec::new();
    for (name, value) in environment.all() {
        let Some(name) = name.to_str() else { continue };
        if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && ENDINGS.iter().any(|ending| name.to_uppercase().ends_with(ending))
            && Path::new(&value).is_absolute()
            && dunce::canonicalize(&value).is_ok_and(|folder| folder == sdk)
        {
            names.push(name.to_owned());
        }
    }
    names.into_iter().min()
}

/// A folder's name up to its version: `cutlass-3.5` gives `CUTLASS`.
fn stem(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<&str> =
        words.take_while(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())).collect();
    if words.is_empty() { "SDK".to_owned() } else { words.join("_").to_uppercase() }
}
