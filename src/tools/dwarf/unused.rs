//! The compiler does not describe a parameter that is neither used nor copied: a large struct, or a `__grid_constant__`.

use std::collections::{HashMap, HashSet};

use crate::ptx::lexer::Lexer;
use crate::ptx::{Interface, Module, names};
use crate::types::{Parameter, Type, Types};

/// Puts bytes with no name in the place of each. No other parameter is an array, since C++ makes that a pointer.
pub fn fill_in(types: &mut Types, debug_ptx: &[u8], interface: &Interface) {
    let mut bodies = None;
    for function in interface.entries.iter().chain(&interface.functions) {
        let shapes = &function.signature.parameters;
        let described = types.parameters.get_mut(&function.name);
        let Some(described) = described.filter(|list| list.len() < shapes.len()) else { continue };
        let bodies = bodies.get_or_insert_with(|| bodies_by_stable_name(debug_ptx));
        let Some(body) = bodies.remove(&*names::stable(&function.name)) else { continue };
        let numbers = body.filter_map(|token| token.as_str().rsplit_once("_param_"));
        let used: HashSet<usize> = numbers.filter_map(|(_, number)| number.parse().ok()).collect();

        let mut rest = std::mem::take(described).into_iter();
        for (index, shape) in shapes.iter().enumerate() {
            match shape.size().filter(|_| !used.contains(&index)) {
                Some(size) => {
                    let ty = Type::bytes(size);
                    described.push(Parameter { name: None, ty, points_to_const: false });
                }
                None => described.extend(rest.next()),
            }
        }
        described.extend(rest);
    }
}

fn bodies_by_stable_name(ptx: &[u8]) -> HashMap<String, Lexer<'_>> {
    let functions = Module::scan(ptx).into_iter().flat_map(|module| module.functions);
    functions.map(|it| (names::stable(&it.name).into(), Lexer::within(ptx, it.body))).collect()
}
