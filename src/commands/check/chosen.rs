//! `check PATH...`: a file is judged by the project that holds it, and a folder by every project
//! below it too.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{CheckReport, CheckedModule};
use crate::check::{PtxFile, policy};
use crate::commands::shared::load_project;
use crate::commands::shared::planned::PlannedFiles;
use crate::config::{FileKind, KERNELS_FILE, RelPath, root};
use crate::cuda::Isa;
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::system::Environment;
use crate::util::files::{self, Limit, resolved};
use crate::util::parallel;
use crate::util::walk::{self, Repeats};

pub struct Chosen<'a> {
    environment: &'a Environment,
    /// The PTX files, by their paths as given, each with its real one.
    files: Vec<(PathBuf, PathBuf)>,
    /// The real paths of all that was chosen.
    places: HashSet<PathBuf>,
    projects: BTreeSet<PathBuf>,
}

impl<'a> Chosen<'a> {
    pub fn find(
        environment: &'a Environment,
        paths: &[PathBuf],
        with_projects: bool,
    ) -> Result<Self> {
        let cwd = environment.cwd();
        let (files, places, projects) = Default::default();
        let mut chosen = Self { environment, files, places, projects };
        for path in paths {
            let full = cwd.join(path);
            chosen.places.insert(resolved(&full));
            if with_projects && full.is_file() && chosen.add_project_of(&full) {
                continue;
            }
            if !full.is_dir() {
                chosen.files.push((path.clone(), resolved(&full)));
                continue;
            }
            let mut is_empty = true;
            for file in walk::files(&full, Repeats::Skip, |below| !walk::is_hidden(below))? {
                if walk::is_ptx(&file) {
                    chosen.files.push((path.join(&file), resolved(&full.join(file))));
                    is_empty = false;
                } else if with_projects && file.ends_with(KERNELS_FILE) {
                    let root = resolved(&full.join(file).with_file_name(""));
                    chosen.places.insert(root.clone());
                    chosen.projects.insert(root);
                    is_empty = false;
                } else if with_projects && is_empty && chosen.add_project_of(&full.join(file)) {
                    is_empty = false;
                }
            }
            if is_empty {
                let problem = format!("there is no .ptx file in {}", path.display());
                return Err(Error::usage(problem, "check the path"));
            }
        }
        // A link among the files may lead out of the chosen folders.
        chosen.places.extend(chosen.files.iter().map(|(_, real)| real.clone()));
        Ok(chosen)
    }

    /// Binaries, bindings and host files are judged by their project alone. Returns whether `file` is one.
    fn add_project_of(&mut self, file: &Path) -> bool {
        let name = RelPath::root().join(&file.file_name().unwrap_or_default().to_string_lossy());
        if !FileKind::of(&name).is_some_and(|kind| kind.is_binary() || kind == FileKind::Bindings) {
            return false;
        }
        let root = root::find(&resolved(file)).map(Path::to_owned);
        self.projects.extend(root.clone());
        root.is_some()
    }

    pub fn check_against(&self, ceiling: Isa) -> Result<CheckReport> {
        let mut seen = HashSet::new();
        let files = self.files.iter().filter(|(_, real)| seen.insert(real));
        self.check_files(&files.map(|(path, _)| (path, ceiling)).collect::<Vec<_>>())
    }

    pub fn check_by_their_projects(&self) -> Result<CheckReport> {
        let cwd = self.environment.cwd();
        // What no project holds is held to the policy of the one that the command runs in.
        let mut holders: BTreeMap<PathBuf, Option<PathBuf>> = BTreeMap::new();
        let folder_of = |path: &Path| cwd.join(path).with_file_name("");
        for (path, _) in &self.files {
            holders.entry(folder_of(path)).or_insert_with_key(|folder| {
                root::find(&resolved(folder)).or_else(|| root::find(cwd)).map(Path::to_owned)
            });
        }

        let mut report = CheckReport::default();
        let (mut ceilings, mut judged) = (BTreeMap::new(), HashSet::new());
        for root in BTreeSet::from_iter(self.projects.iter().chain(holders.values().flatten())) {
            ceilings.insert(root, self.check_project(root, &mut report, &mut judged)?);
        }
        let mut rest = Vec::new();
        for (path, _) in self.files.iter().filter(|(_, real)| judged.insert(real.clone())) {
            match &holders[&folder_of(path)] {
                Some(holder) => rest.push((path, ceilings[holder])),
                None if ceilings.is_empty() => return Err(no_policy(path)),
                None => {
                    let problem = "belongs to no project, so no policy was applied to it";
                    let help = "check it in a command of its own, with --max-ptx-version";
                    let finding = Finding::about(Code::Skipped, path.display(), problem);
                    report.findings.push(finding.help(help).warning());
                }
            }
        }
        let CheckReport { findings, modules, .. } = self.check_files(&rest)?;
        report.findings.extend(findings);
        report.modules.extend(modules);
        Ok(report)
    }

    /// Adds what the project's own check says of the chosen places, and returns its ceiling.
    fn check_project(
        &self,
        root: &Path,
        report: &mut CheckReport,
        judged: &mut HashSet<PathBuf>,
    ) -> Result<Isa> {
        // Paths start at the project that the command runs in, or else where it runs.
        let cwd = self.environment.cwd();
        let way =
            RelPath::between(root::find(cwd).unwrap_or(cwd), root).unwrap_or_else(RelPath::root);
        let relocated = |finding: Finding| match (finding.path(), RelPath::between(cwd, root)) {
            (Some(path), Some(folder)) if way != RelPath::root() => {
                let is_absolute = Path::new(path).is_absolute();
                let path = if is_absolute { path.to_owned() } else { way.join(path).to_string() };
                let mut finding = advised_in(finding.at(path), &folder);
                // An excerpt names its file.
                for line in &mut finding.details {
                    *line = line.replacen("--> ", &format!("--> {way}/"), 1);
                }
                finding
            }
            _ => finding,
        };
        let checked = load_project(self.environment, root)
            .and_then(|project| Ok((project.policy.ceiling, CheckReport::of(&project)?)));
        let (ceiling, own) = checked.map_err(|error| relocated(error.finding().clone()))?;

        let mut is_chosen = |path: &str| {
            let place = resolved(&root.join(path));
            let is_chosen = place.ancestors().any(|above| self.places.contains(above));
            judged.insert(place);
            is_chosen
        };
        for finding in own.findings {
            // No record counts while the lock has a conflict.
            if finding.code == Code::LockConflict || finding.path().is_some_and(&mut is_chosen) {
                report.findings.push(relocated(finding));
            }
        }
        if is_chosen("") {
            report.unfollowed_lookups += own.unfollowed_lookups;
        }
        for module in own.modules.into_iter().filter(|module| is_chosen(&module.path)) {
            let path = way.join(&module.path).to_string();
            report.modules.push(CheckedModule { path, ..module });
        }
        Ok(ceiling)
    }

    fn check_files(&self, files: &[(&PathBuf, Isa)]) -> Result<CheckReport> {
        let cwd = self.environment.cwd();
        let read = |(path, _): &(&PathBuf, Isa)| -> Result<PtxFile> {
            Ok(PtxFile::of(&files::read(&cwd.join(path), Limit::PTX).cannot("read", path)?))
        };
        let read = parallel::map(files, parallel::threads_for_files(files.len()), read);
        let (mut report, mut planned) = (CheckReport::default(), PlannedFiles::default());
        for ((path, ceiling), file) in files.iter().zip(read) {
            let (shown, file) = (path.display().to_string(), file?);
            report.findings.extend(policy::file_findings(&shown, &file, *ceiling));
            let undefined = policy::what_ptxas_would_refuse(&shown, &file);
            report.findings.extend(undefined.filter(|_| !planned.contains(&cwd.join(path))));
            if let Ok(interface) = file.interface {
                let (resources, trusted) = Default::default();
                report.modules.push(CheckedModule { path: shown, interface, resources, trusted });
            }
        }
        Ok(report)
    }
}

/// With its advice for a project in `folder`.
fn advised_in(mut finding: Finding, folder: &RelPath) -> Finding {
    let folder = shlex::try_quote(folder.as_str()).unwrap_or_default();
    for help in [&mut finding.help].into_iter().chain(&mut finding.help_for_many) {
        *help = help.replace("`ptxbuild rebuild", &format!("`ptxbuild -C {folder} rebuild"));
    }
    finding
}

fn no_policy(path: &Path) -> Error {
    let path = path.display();
    let problem =
        format!("there is no kernels.toml above {path}, so no policy to check it against");
    Error::usage(problem, "add --max-ptx-version 8.7, or run `ptxbuild init`")
}
