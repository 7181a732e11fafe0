//! Which relocatable units a device link was made from.
//!
//! nvcc gives each relocatable unit a module id, and a device link's object lists the ids that it
//! took. The host linker joins the sections of both in one order.

use std::collections::{HashMap, HashSet};

use crate::images::unit::{Role, Unit};

/// The id of every unit that is not relocatable.
const NO_ID: &str = "__NV_MODULE_ID";
/// Precedes each id that a device link took.
const TAKEN: &str = "def ";

/// What a host file tells the CUDA runtime about its containers.
pub struct Registry {
    /// One structure for each container: a magic number, a version and two pointers.
    pub wrappers: Vec<u8>,
    pub ids: Vec<String>,
    pub is_object: bool,
}

impl Registry {
    pub fn assign_roles(&self, loaded: &mut [Unit], relocatable: &mut [Unit]) {
        let links = self.links().filter(|links| links.len() == loaded.len());
        let is_traced = links.is_some();
        for (unit, modules) in loaded.iter_mut().zip(links.unwrap_or_default()) {
            if !modules.is_empty() {
                unit.role = Role::Link { modules };
            }
        }
        let taken: HashSet<&str> =
            self.ids.iter().filter_map(|id| id.strip_prefix(TAKEN)).collect();
        let own: Vec<&String> =
            self.ids.iter().filter(|id| *id != NO_ID && !id.starts_with(TAKEN)).collect();
        let has_ids = own.len() == relocatable.len();
        for (index, unit) in relocatable.iter_mut().enumerate() {
            let module = has_ids.then(|| own[index].clone());
            unit.source = unit.source.take().or_else(|| source_in(module.as_ref()?));
            // With no trace of which link took it, that link is judged by its own images alone.
            let is_taken_untraced = match &module {
                Some(id) => !is_traced && taken.contains(id.as_str()),
                None => !self.is_object && !loaded.is_empty(),
            };
            unit.role = if is_taken_untraced { Role::Linked } else { Role::Unlinked { module } };
        }
    }

    /// For each container that the driver loads, the ids that it was linked from.
    fn links(&self) -> Option<Vec<Vec<String>>> {
        let mut ids = self.ids.iter().peekable();
        let mut links = Vec::new();
        let mut follows_link = false;
        for word in self.wrappers.as_chunks::<8>().0 {
            let [0xB1, 0x43, 0x62, 0x46, version @ (1 | 2), 0, 0, 0] = word else { continue };
            if *version == 2 {
                let taken = std::iter::from_fn(|| ids.next_if(|id| id.starts_with(TAKEN)));
                let taken: Vec<_> = taken.map(|id| id[TAKEN.len()..].to_owned()).collect();
                // Nothing marks where the ids of two links in a row part.
                if follows_link {
                    return None;
                }
                follows_link = !taken.is_empty();
                links.push(taken);
            } else {
                follows_link = false;
                if ids.next()? == NO_ID {
                    links.push(Vec::new());
                }
            }
        }
        Some(links)
    }
}

/// The file's name in an id such as `_2bc4f6f7_8_scale_cu_830cac3f`, whose dot became `_`.
fn source_in(id: &str) -> Option<String> {
    let [_, _checksum, length, rest] = id.splitn(4, '_').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (stem, extension) = rest.get(..length.parse().ok()?)?.rsplit_once('_')?;
    Some(format!("{stem}.{extension}"))
}

/// Moves each relocatable unit into the link that took it, if that is among `units`.
pub fn attach_inputs(units: Vec<Unit>) -> Vec<Unit> {
    let mut takers = HashMap::new();
    for (index, unit) in units.iter().enumerate() {
        if let Role::Link { modules } = &unit.role {
            for module in modules {
                takers.entry(module.clone()).or_insert(index);
            }
        }
    }
    let mut places: Vec<Option<Unit>> = units.into_iter().map(Some).collect();
    for index in 0..places.len() {
        let Some(Unit { role: Role::Unlinked { module: Some(module) }, .. }) = &places[index]
        else {
            continue;
        };
        let Some(&taker) = takers.get(module) else { continue };
        if let (Some(mut input), Some(link)) = (places[index].take(), &mut places[taker]) {
            input.role = Role::Linked;
            link.inputs.push(input);
        }
    }
    places.into_iter().flatten().collect()
}

/// Keeps a link from taking any more inputs.
pub fn close(mut unit: Unit) -> Unit {
    if let Role::Link { modules } = &mut unit.role {
        modules.clear();
    }
    unit
}
