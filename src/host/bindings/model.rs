//! What the bindings say in every language.

use std::collections::{BTreeSet, HashMap};

use super::choice::{self, Needs, Offer};
use super::declarations::{Body, Collector, Declarations, Origin};
use super::entry::{Entry, Variable};
use super::module::{File, Module};
use super::names::Name;
use super::signatures::{Signature, Signatures};
use crate::config::{FileKind, RelPath};
use crate::cuda::Release;
use crate::types::{Type, Types};

pub struct Model<'a> {
    pub modules: Vec<Bound<'a>>,
    pub declarations: Declarations,
    pub signatures: Signatures,
    pub embeds: bool,
    /// Whether any entry has such a bound.
    pub has_required_blocks: bool,
    pub has_clusters: bool,
    /// For each file, the first module that has it, and its place among that one's files.
    owners: HashMap<&'a RelPath, (usize, usize)>,
}

/// A module, with a name and a resolved type for all that it offers.
pub struct Bound<'a> {
    /// Its place in the model.
    pub index: usize,
    pub name: Name,
    pub source: &'a Module<'a>,
    /// Any PTX comes first.
    pub files: Vec<BoundFile<'a>>,
    pub entries: Vec<Entry<'a>>,
    pub variables: Vec<Variable<'a>>,
    pub needs: Needs<'a>,
}

pub struct BoundFile<'a> {
    /// `None` for the PTX, whose identifiers are fixed.
    pub name: Option<Name>,
    pub source: &'a File<'a>,
}

impl<'a> Model<'a> {
    pub fn new(sources: &'a [Module<'a>], embeds: bool) -> Self {
        let (mut collector, mut signatures) = (Collector::new(sources), Signatures::default());
        let bind = |(index, source)| Bound::new(index, source, &mut collector, &mut signatures);
        let modules: Vec<_> = sources.iter().enumerate().map(bind).collect();
        let bounds = || modules.iter().flat_map(|module| &module.entries).map(|entry| entry.bounds);
        let declarations = collector.finish();
        signatures.add_untyped(&declarations);
        let mut model = Self {
            has_required_blocks: bounds().any(|it| it.required_block.is_some()),
            has_clusters: bounds().any(|it| it.is_about_clusters()),
            modules,
            declarations,
            signatures,
            embeds,
            owners: HashMap::new(),
        };
        model.place_files();
        model.add_needs();
        model
    }

    fn place_files(&mut self) {
        for module in &self.modules {
            for (place, file) in module.files.iter().enumerate() {
                self.owners.entry(file.source.path).or_insert((module.index, place));
            }
        }
    }

    /// A module may be loaded from any PTX of its kernel that has all that it offers.
    fn add_needs(&mut self) {
        let mut kernels: HashMap<_, Vec<usize>> = HashMap::new();
        for Bound { index, source, .. } in &self.modules {
            kernels.entry(source.kernel).or_default().push(*index);
        }
        let offers: Vec<_> = self.modules.iter().map(|it| self.offer(it)).collect();
        let needs = |Bound { index, source, .. }: &Bound<'a>| {
            let siblings = kernels[source.kernel].iter();
            let siblings = siblings.filter(|it| self.modules[**it].source.may_stand_for(source));
            let serving = siblings.filter(|it| offers[**it].includes(&offers[*index]));
            choice::needs(source, &Vec::from_iter(serving.map(|it| self.modules[*it].source)))
        };
        let needs: Vec<_> = self.modules.iter().map(needs).collect();
        self.modules.iter_mut().zip(needs).for_each(|(module, needs)| module.needs = needs);
    }

    fn offer<'m>(&'m self, module: &'m Bound) -> Offer<'m> {
        let entries = module.entries.iter().map(|entry| (entry.symbol, entry));
        let variables = module.variables.iter().map(|variable| (variable.symbol, &variable.ty));
        Offer { entries: entries.collect(), variables: variables.collect() }
    }

    /// Where the bytes of a file stand. A fat binary may belong to several modules.
    pub fn owner(&self, path: &RelPath) -> (&Bound<'a>, &BoundFile<'a>) {
        let (module, place) = self.owners[path];
        (&self.modules[module], &self.modules[module].files[place])
    }

    pub fn signature(&self, entry: &Entry) -> &Signature {
        &self.signatures.typed[entry.signature]
    }

    /// Each version that `cuDriverGetVersion` may give, up to the newest that is needed, with its driver branch.
    pub fn drivers(&self) -> impl Iterator<Item = (u32, u16)> {
        let choices = self.modules.iter().flat_map(|module| &module.needs.choices);
        let newest = choices.map(|choice| choice.driver_version).max().unwrap_or(0);
        let all =
            Release::known().filter_map(|it| Some((it.driver_version(), it.driver()?.branch)));
        all.enumerate().filter(move |(at, it)| *at == 0 || it.0 <= newest).map(|(_, it)| it)
    }

    /// The types of all parameters and members and of the variables' elements, and those within them.
    pub fn types(&self) -> BTreeSet<&Type> {
        let signatures = self.signatures.typed.iter().chain(&self.signatures.untyped);
        let mut pending = Vec::from_iter(signatures.flat_map(|it| &it.parameters).map(|it| &it.ty));
        let variables = self.modules.iter().flat_map(|module| &module.variables);
        pending.extend(variables.map(|variable| variable.ty.without_arrays()));
        for declaration in self.declarations.values() {
            if let Body::Struct(layout) = &declaration.body {
                pending.extend(layout.members.iter().map(|member| &member.ty));
            }
        }
        let mut types = BTreeSet::new();
        while let Some(ty) = pending.pop() {
            if let (true, Type::Pointer(inner) | Type::Array(inner, _)) = (types.insert(ty), ty) {
                pending.push(inner);
            }
        }
        types
    }
}

impl<'a> Bound<'a> {
    fn new(
        index: usize,
        source: &'a Module<'a>,
        collector: &mut Collector,
        signatures: &mut Signatures,
    ) -> Self {
        let (kernel, path) = (source.kernel, source.path.as_str());
        let with_target = format!("{kernel} {}", source.interface.target);
        let choices =
            vec![kernel.to_owned(), with_target, path.trim_end_matches(".ptx").to_owned()];
        let name = Name { choices, key: path.to_owned() };

        let no_types = Types::default();
        let origin = Origin { name: &name, types: source.types.unwrap_or(&no_types) };
        collector.add_definitions(origin);
        let entries =
            source.entries().map(|entry| Entry::new(entry, origin, collector, signatures));
        let entries = entries.collect();
        let variables = source.variables();
        let variables =
            variables.map(|(name, shape)| Variable::new(name, shape, origin, collector)).collect();
        let binaries = source.binaries.iter().map(|(binary, file)| {
            let kind = match binary.kind {
                FileKind::Cubin => format!("cubin {}", binary.images[0].0),
                FileKind::OptixIr => "optix ir".to_owned(),
                _ => "fatbin".to_owned(),
            };
            let key = file.path.to_string();
            (Some(Name { choices: vec![kind, key.clone()], key }), file)
        });
        let files = source.ptx.iter().map(|ptx| (None, ptx)).chain(binaries);
        let files = files.map(|(name, source)| BoundFile { name, source });
        Self {
            index,
            name,
            source,
            files: files.collect(),
            entries,
            variables,
            needs: Needs::default(),
        }
    }

    /// The names of its fat binaries and cubins.
    pub fn binaries(&self) -> impl Iterator<Item = &Name> {
        self.files.iter().filter_map(|file| file.name.as_ref())
    }
}
