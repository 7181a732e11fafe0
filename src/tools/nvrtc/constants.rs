//! NVRTC makes a variable of the module out of every constant, such as `constexpr int TILE = 32`. nvcc makes none.
//!
//! Those that no code refers to are taken out again, or each would count as something that the host relies on. Nothing in the PTX
//! tells them from a `__device__` variable, so only what is surely one goes. No I/O.

use std::collections::{HashMap, HashSet};

use crate::ptx::names;
use crate::util::syntax::PLAIN_C;
use crate::util::tokens::{Token, Tokens};

/// How the mangled names in the toolkit's own namespaces start.
const OF_THE_TOOLKIT: [&str; 7] = [
    "_ZN4cuda",
    "_ZN2nv",
    "_ZN6nvcuda",
    "_ZN18cooperative_groups",
    "_ZN3cub",
    "_ZN6thrust",
    "_ZNSt",
];

/// `sources` are the project's files.
pub fn without_unused(ptx: &str, sources: &[Vec<u8>]) -> String {
    let mut mentions: HashMap<&str, usize> =
        ptx.lines().filter_map(declared).map(|name| (name, 0)).collect();
    if mentions.is_empty() {
        return ptx.to_owned();
    }
    for word in ptx.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '$')) {
        mentions.entry(word).and_modify(|count| *count += 1);
    }
    let constants = host_constants(sources);
    let is_constant = |name: &str| {
        let own_name = || names::spelled(name).rsplit("::").next().unwrap_or_default().to_owned();
        OF_THE_TOOLKIT.iter().any(|start| name.starts_with(start))
            || constants.contains(own_name().as_bytes())
    };
    let goes = |name| mentions[name] == 1 && is_constant(name);
    ptx.split_inclusive('\n').filter(|line| !declared(line).is_some_and(goes)).collect()
}

/// The name in `.global .align 4 .u32 name = 3;`.
fn declared(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(".weak ").unwrap_or(line).strip_prefix(".global .align ")?;
    rest.split(' ').nth(2)?.split(['[', ';']).next()
}

/// The words that follow `const` or `constexpr` in a statement, and that nowhere follow `__device__` in one.
fn host_constants(sources: &[Vec<u8>]) -> HashSet<&[u8]> {
    let (mut constants, mut of_device) = (HashSet::new(), HashSet::new());
    let (mut is_constant, mut is_of_device) = (false, false);
    for token in sources.iter().flat_map(|source| Tokens::new(source, &PLAIN_C)) {
        match token {
            Token::Word(b"const" | b"constexpr") => is_constant = true,
            Token::Word(b"__device__") => is_of_device = true,
            Token::Word(word) if is_of_device => drop(of_device.insert(word)),
            Token::Word(word) if is_constant => drop(constants.insert(word)),
            Token::Mark(b';' | b'{' | b'}' | b'=') => (is_constant, is_of_device) = (false, false),
            _ => {}
        }
    }
    &constants - &of_device
}
