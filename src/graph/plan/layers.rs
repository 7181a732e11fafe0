//! From the tables that apply to one kernel to its outputs.

use std::path::Path;
use std::sync::Arc;

use crate::config::document::Placed;
use crate::config::flags::Flag;
use crate::config::keys;
use crate::config::{
    ArchChoice, BinaryTable, FileKind, Glob, Include, InputPath, Kernel, Kernels, LOCK_FILE, OUT,
    OUT_VARIABLE, Policy, RelPath, SOURCE_EXAMPLE, Settings, Standard, Template, Toolchain,
    Toolchains, paths, shell,
};
use crate::cuda::{Arch, Pin, Suffix, compat};
use crate::diagnostic::{Error, IoContext, Result};
use crate::graph::build_time::{BuildTime, Targets};
use crate::graph::output::search_folders;
use crate::graph::{FrozenOutput, Output, TypesWanted};
use crate::util::files;
use crate::util::text::{self, Invalid};

impl Glob {
    /// With a slash, a pattern of `kernels` is for sources' paths; without one, for names.
    pub fn names_kernel(&self, name: &str, source: Option<&RelPath>) -> bool {
        self.matches(name) || source.is_some_and(|source| self.is_path() && self.covers(source))
    }
}

pub fn applies_to(pattern: &Glob, kernel: &Kernel) -> bool {
    pattern.names_kernel(&kernel.name, kernel.source.as_ref())
}

impl BinaryTable {
    pub fn takes(&self, kernel: &Kernel) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|it| applies_to(&it.value, kernel))
    }
}

/// How closely a table applies to a kernel. The closest decides a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Default,
    Glob,
    ExactName,
    ExactPath,
    Own,
}

impl Rank {
    fn of(pattern: &Glob, kernel: &Kernel) -> Self {
        if !pattern.is_exact() {
            Self::Glob
        } else if pattern.as_str() == kernel.name {
            Self::ExactName
        } else if kernel.source.as_ref().is_some_and(|source| source.as_str() == pattern.as_str()) {
            Self::ExactPath
        }
        // A folder.
        else {
            Self::Glob
        }
    }
}

/// The tables that apply to one kernel, in the file's order.
pub struct Layers<'a> {
    kernel: &'a Kernel,
    file: &'a Kernels,
    layers: Vec<(Rank, &'a Settings)>,
}

impl<'a> Layers<'a> {
    pub fn of(kernel: &'a Kernel, file: &'a Kernels) -> Self {
        let overrides = file.overrides.iter().filter_map(|table| {
            let matching =
                table.kernels.iter().filter(|pattern| applies_to(&pattern.value, kernel));
            let rank = matching.map(|pattern| Rank::of(&pattern.value, kernel)).max()?;
            Some((rank, &table.settings))
        });
        let layers = [(Rank::Default, &file.defaults)]
            .into_iter()
            .chain(overrides)
            .chain([(Rank::Own, &kernel.settings)]);
        Self { kernel, file, layers: layers.collect() }
    }

    fn decide<T: PartialEq>(
        &self,
        key: &str,
        get: impl Fn(&'a Settings) -> &'a Option<Placed<T>>,
    ) -> Result<Option<&'a Placed<T>>> {
        let set = || {
            self.layers.iter().filter_map(|(rank, settings)| Some((*rank, get(settings).as_ref()?)))
        };
        let closest = set().map(|(rank, _)| rank).max();
        let mut equals = set().filter(|(rank, _)| Some(*rank) == closest).map(|(_, value)| value);
        let Some(first) = equals.next() else { return Ok(None) };
        let Some(other) = equals.find(|other| other.value != first.value) else {
            return Ok(Some(first));
        };
        let (line, name) = (first.place.line(), &self.kernel.name);
        let problem = format!("this and line {line} give `{name}` different values of `{key}`");
        let help =
            "make them agree, or let just one name the kernel exactly: an exact name beats a glob";
        Err(other.place.error(problem, help))
    }

    fn added<T: Clone + 'a>(&self, get: impl Fn(&'a Settings) -> &'a [T]) -> Vec<T> {
        self.layers.iter().flat_map(|(_, settings)| get(settings)).cloned().collect()
    }

    pub fn is_frozen(&self) -> Result<bool> {
        Ok(self
            .decide(keys::FROZEN.name, |settings| &settings.frozen)?
            .is_some_and(|set| set.value))
    }

    fn missing(&self, key: &str, example: &str) -> Error {
        let problem = format!("`{key}` is missing for the kernel `{}`", self.kernel.name);
        self.file.place.error(problem, format!("add a line such as: {example}"))
    }

    fn archs(&self, toolchain: &Toolchain, build: Option<&BuildTime>) -> Result<Placed<Vec<Arch>>> {
        let set = self.decide(keys::ARCH.name, |settings| &settings.arch)?;
        let is_top_level = set.is_none() || set == self.file.defaults.arch.as_ref();
        let given = build.and_then(|build| build.wishes.arch.as_ref());
        let choice = match (given.filter(|_| is_top_level), set) {
            (Some(given), _) => Placed { value: given.clone(), place: self.template()?.place },
            (None, Some(set)) => set.clone(),
            (None, None) => return Err(self.missing("arch", "arch = \"sm_75\"")),
        };
        let (fallback, ceiling) = (&self.file.fallback_archs, self.policy()?.ceiling);
        let mut archs = Targets { build, fallback, toolchain, ceiling }.of(&choice)?.all();
        // PTX for the oldest of a machine's GPUs runs on them all, unless a suffix ties it down.
        let serves_all = archs.first().is_some_and(|oldest| oldest.suffix == Suffix::None);
        let is_open = !matches!(choice.value, ArchChoice::Named(_));
        if is_open && serves_all && !self.template()?.value.has_arch() {
            archs.truncate(1);
        }
        Ok(Placed { value: archs, place: choice.place })
    }

    pub fn is_build_time(&self) -> Result<bool> {
        Ok(self.template()?.value.is_build_time())
    }

    fn binaries(&self) -> impl Iterator<Item = &'a BinaryTable> {
        self.file.binaries.iter().filter(|table| table.takes(self.kernel))
    }

    /// PTX that is not kept has its record in the project if any of its binaries is there.
    fn template(&self) -> Result<Placed<Template>> {
        let set = self.decide(keys::OUTPUT.name, |settings| &settings.output)?;
        let set = set.ok_or_else(|| self.missing("output", "output = \"gpu/ptx\""))?;
        set.then(|template| match template {
            Some(template) => Ok(template.clone()),
            None if self.binaries().next().is_none() => Err(Invalid::new(
                format!("`{}` keeps no PTX, and no [[binary]] is made from it", self.kernel.name),
                "add a [[binary]] for it, or give it an `output`",
            )),
            None => Ok(Template::unkept(self.binaries().all(|it| it.output.value.is_build_time()))),
        })
    }

    fn path(&self, arch: Option<Arch>) -> Result<RelPath> {
        Ok(self
            .template()?
            .then(|template| template.expand(&self.kernel.name, &self.kernel.folder, arch))?
            .value)
    }

    fn assemble(&self) -> Result<bool> {
        let set = self.decide(keys::ASSEMBLE.name, |settings| &settings.assemble)?;
        let kinds = Vec::from_iter(self.binaries().map(|it| it.output.value.kind));
        let is_for_optix = !kinds.is_empty() && kinds.iter().all(|it| *it == FileKind::OptixIr);
        Ok(set.map_or(!is_for_optix, |set| set.value))
    }

    fn policy(&self) -> Result<Policy> {
        let ceiling = self.decide(keys::MAX_PTX_VERSION.name, |settings| &settings.ceiling)?;
        let gpus = self.decide(keys::GPUS.name, |settings| &settings.gpus)?;
        let most = self.decide(keys::MAX_SPILL_BYTES.name, |settings| &settings.max_spill_bytes)?;
        Ok(Policy {
            max_spill_bytes: most.map(|set| set.value).or(self.file.policy.max_spill_bytes),
            ceiling: ceiling.map_or(self.file.policy.ceiling, |set| set.value),
            gpus: gpus.map_or(&self.file.policy.gpus, |set| &set.value).clone(),
        })
    }

    /// The GPUs whose resources are recorded. Of PTX that ptxas cannot judge, none are.
    fn resources(&self, archs: &[Arch]) -> Result<&'a [Arch]> {
        let set = self.decide(keys::RESOURCES.name, |settings| &settings.resources)?;
        if !self.assemble()? {
            return Ok(&[]);
        }
        let (name, is_limited) = (&self.kernel.name, self.policy()?.max_spill_bytes.is_some());
        let runs_on = |gpu: &Arch| compat::nearest_ptx(archs.iter().copied(), *gpu).is_some();
        let limit = format!("`max-spill-bytes` holds for `{name}`");
        match set {
            None if is_limited => Err(self.file.place.error(
                format!("{limit}, but no GPU is named to count its spills on"),
                "above the first table, add a line such as: resources = \"sm_86\"",
            )),
            // A build's architecture is its user's choice, which the project cannot foresee.
            Some(set)
                if is_limited && !set.value.iter().any(runs_on) && !self.is_build_time()? =>
            {
                let archs = text::join(archs, " or ");
                Err(set.place.error(
                    format!("{limit}, but it runs on none of these GPUs"),
                    format!("add {archs} here, or give it its own `resources` in an [[override]]"),
                ))
            }
            _ => Ok(set.map_or(&[], |set| &set.value)),
        }
    }

    fn toolchain(&self, toolchains: &Toolchains) -> Result<Arc<Toolchain>> {
        let name = self.decide(keys::TOOLCHAIN.name, |settings| &settings.toolchain)?;
        name.map_or_else(|| Ok(Arc::clone(&toolchains.default)), |name| toolchains.named(name))
    }

    fn include(&self, root: &Path) -> Result<Vec<Include>> {
        // A generated source does not lie in the folder that names its outputs.
        let dir = self.kernel.source.as_ref().map_or(self.kernel.folder.clone(), RelPath::parent);
        let parse = |text: &String| Include::parse(&text.replace("{dir}", dir.as_str()), root);
        self.added(|settings| &settings.include)
            .iter()
            .map(|it| Ok(it.then(parse)?.value))
            .collect()
    }

    pub fn absolute_folders(&self, root: &Path) -> Result<Vec<String>> {
        let (include, flags) = (self.include(root)?, self.added(|settings| &settings.flags));
        let folders = search_folders(&include, &flags).filter(|it| paths::is_absolute(it));
        Ok(folders.map(str::to_owned).collect())
    }

    /// The files that each pattern of `inputs` matches, but for the lock and `output` itself.
    fn inputs(&self, root: &Path, output: &RelPath) -> Result<Vec<(Glob, Vec<InputPath>)>> {
        let mut inputs = Vec::new();
        for Placed { value, place } in self.added(|settings| &settings.inputs) {
            let dir = &self.kernel.folder;
            let mut text =
                value.replace("{name}", &self.kernel.name).replace("{dir}", dir.as_str());
            if root.join(text.replace('\\', "/")).is_dir() {
                text += "/**";
            }
            let pattern: Glob = text.parse().map_err(|invalid| place.invalid(invalid))?;
            let mut files = pattern.sources(root, |_| false)?;
            files.retain(|path| path != output && path.as_str() != LOCK_FILE);
            if files.is_empty() {
                let help = "paths start at the folder of kernels.toml; remove the entry if its files are gone";
                return Err(place.error(format!("no file matches `{text}`"), help));
            }
            inputs.push((pattern, files.iter().map(InputPath::from).collect()));
        }
        Ok(inputs)
    }

    /// `build` is `None` for a kernel that is committed.
    pub fn outputs(
        &self,
        root: &Path,
        toolchains: &Toolchains,
        build: Option<&BuildTime>,
    ) -> Result<Vec<Output>> {
        let kernel = self.kernel;
        let source = kernel.source.as_ref().ok_or_else(|| {
            let help = format!(
                "add a line such as: {SOURCE_EXAMPLE}; or for PTX that has none, frozen = true"
            );
            kernel.place.error("`source` is missing", help)
        })?;
        shell::check_path(source.as_str()).map_err(|invalid| kernel.place.invalid(invalid))?;
        let toolchain = self.toolchain(toolchains)?;
        let (archs, template) = (self.archs(&toolchain, build)?, self.template()?);
        if archs.value.len() > 1 && !template.value.has_arch() {
            return Err(archs.place.error(
                format!(
                    "`{}` has several architectures, but they would share one output",
                    kernel.name
                ),
                "put {arch} in `output`, as in \"gpu/ptx/{name}_{arch}.ptx\"",
            ));
        }
        if let Some(pattern) = self.added(|settings| &settings.inputs).first() {
            let problem =
                format!("`inputs` is for frozen kernels, and `{}` is compiled", kernel.name);
            return Err(pattern
                .place
                .error(problem, "remove it: a compile records all that it reads"));
        }
        if matches!(toolchain.pin, Pin::Range(_)) && build.is_none() {
            let (name, range) = (&kernel.name, &toolchain.name);
            let problem = format!(
                "`{name}` is committed, but its toolchain `{range}` is a range of releases"
            );
            let help = "each release gives other bytes: write one in toolchains.toml, such as \"12.8\", or start `output` with {out}";
            return Err(template.place.error(problem, help));
        }
        let has_types =
            self.decide(keys::TYPES.name, |settings| &settings.types)?.is_some_and(|set| set.value);
        let resources = self.resources(&archs.value)?;
        let std = self
            .decide(keys::STD.name, |settings| &settings.std)?
            .map_or(Standard::CPP17, |set| set.value);
        let assemble = self.assemble()?;
        let (mut include, mut flags) =
            (self.include(root)?, self.added(|settings| &settings.flags));
        if let Some(BuildTime { wishes, .. }) = build {
            include.extend_from_slice(&wishes.include);
            flags.extend_from_slice(&wishes.flags);
        } else if include.iter().any(|folder| folder.variable() == Some(OUT_VARIABLE)) {
            let problem =
                format!("`{}` is committed, but its `include` has a folder in {OUT}", kernel.name);
            return Err(template
                .place
                .error(problem, "start `output` with {out}, or commit those headers"));
        }
        let is_linked = self.binaries().any(|table| table.is_linked);
        flags.extend(
            (is_linked && !flags.iter().any(Flag::makes_relocatable)).then(Flag::relocatable),
        );

        let mut outputs = Vec::new();
        for &arch in &archs.value {
            outputs.push(Output {
                name: kernel.name.clone(),
                path: self.path(Some(arch))?,
                types: if has_types { TypesWanted::Yes } else { TypesWanted::No },
                resources: resources
                    .iter()
                    .copied()
                    .filter(|gpu| {
                        compat::nearest_ptx(archs.value.iter().copied(), *gpu) == Some(arch)
                    })
                    .collect(),
                source: source.clone(),
                folder: kernel.folder.clone(),
                arch,
                std,
                include: include.clone(),
                flags: flags.clone(),
                assemble,
                is_linked,
                toolchain: Arc::clone(&toolchain),
                policy: self.policy()?,
            });
        }
        Ok(outputs)
    }

    /// `arch` only names a frozen file. Its target is what the file says.
    pub fn frozen_outputs(
        &self,
        root: &Path,
        toolchains: &Toolchains,
    ) -> Result<Vec<FrozenOutput>> {
        let Kernel { name, source, place, settings, .. } = self.kernel;
        let toolchain = self.toolchain(toolchains)?;
        if self.is_build_time()? {
            let problem =
                format!("`{name}` is frozen, but its `output` is made anew by each build");
            return Err(self.template()?.place.error(
                problem,
                "give it a [[kernel]], with the `output` where its file is committed",
            ));
        }
        let archs = match self.template()?.value.has_arch() {
            true => self.archs(&toolchain, None)?.value.into_iter().map(Some).collect(),
            false => vec![None],
        };
        let mut outputs = Vec::new();
        for arch in archs {
            let path = self.path(arch)?;
            if !files::is_file(&path.under(root)).cannot("read", &path)? {
                let set = self
                    .decide(keys::FROZEN.name, |settings| &settings.frozen)?
                    .map(|set| &set.place);
                let place =
                    settings.output.as_ref().map(|output| &output.place).or(set).unwrap_or(place);
                let help = "restore it from version control, or correct `output`; to have it built, take `frozen` off this kernel";
                return Err(
                    place.error(format!("{path} is frozen, but there is no such file"), help)
                );
            }
            outputs.push(FrozenOutput {
                name: name.clone(),
                inputs: self.inputs(root, &path)?,
                path,
                source: source.clone(),
                toolchain: Arc::clone(&toolchain),
                assemble: self.assemble()?,
                policy: self.policy()?,
            });
        }
        Ok(outputs)
    }
}
