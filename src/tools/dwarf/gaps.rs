//! Takes out each type whose description is not true of the code, and notes why.

use crate::cuda::{NvccVersion, Release};
use crate::ptx::{Interface, Shape};
use crate::types::{Definition, Field, Type, Types, UNSOUND};

pub fn cut_out_the_untrue(types: &mut Types, interface: &Interface, nvcc: Option<NvccVersion>) {
    let is_affected = |it: &Release| (Release::new(13, 0)..Release::new(13, 2)).contains(it);
    if let Some(release) = nvcc.map(|nvcc| nvcc.release).filter(is_affected) {
        let mislaid = types.definitions.iter().filter(|(_, it)| has_late_empty_member(types, it));
        let cause = format!(
            "CUDA {release} gives room to an empty [[no_unique_address]] member that follows another, \
             although sizeof does not: put such members first"
        );
        remove(types, mislaid.map(|(name, _)| name.clone()).collect(), &cause);
    }
    remove(types, types.unsound().cloned().collect(), &format!("it {UNSOUND}"));

    let misfit = |types: &Types, ty: &Type, shape: &Shape| {
        shape.size().filter(|size| types.size_of(ty) != Some(*size))
    };
    for entry in interface.entries.iter().chain(&interface.functions) {
        let Some(mut parameters) = types.parameters.remove(&entry.name) else { continue };
        let shapes = &entry.signature.parameters;
        // PTX widens the small parameters of a device function.
        let is_entry =
            || interface.functions.binary_search_by_key(&&entry.name, |it| &it.name).is_err();
        for (index, (parameter, shape)) in parameters.iter_mut().zip(shapes).enumerate() {
            if let Some(size) = misfit(types, &parameter.ty, shape)
                && (types.size_of(&parameter.ty).is_none() || is_entry())
            {
                parameter.ty = Type::bytes(size);
                let cause = format!("parameter {} is known only as {size} bytes", index + 1);
                types.gaps.entry(entry.name.clone()).or_insert(cause);
            }
        }
        types.parameters.insert(entry.name.clone(), parameters);
    }
    for (name, shape) in &interface.variables {
        if let Some(size) = types.variables.get(name).and_then(|ty| misfit(types, ty, shape)) {
            types.variables.insert(name.clone(), Type::bytes(size));
            types.gaps.entry(name.clone()).or_insert(format!("it is known only as {size} bytes"));
        }
    }
}

fn remove(types: &mut Types, names: Vec<String>, cause: &str) {
    for name in names {
        types.definitions.remove(&name);
        types.gaps.entry(name).or_insert_with(|| cause.to_owned());
    }
}

/// Whether an empty member shares its place with data that is declared before it.
fn has_late_empty_member(types: &Types, definition: &Definition) -> bool {
    let Definition::Struct { fields, .. } = definition else { return false };
    let mut end_of_data = 0;
    fields.iter().any(|Field { ty, offset, bits, .. }| {
        if types.is_empty_struct(ty) {
            return *offset < end_of_data;
        }
        let size = bits.map_or(types.size_of(ty).unwrap_or(0), |bits| bits.end.div_ceil(8));
        end_of_data = offset.saturating_add(size).max(end_of_data);
        false
    })
}
