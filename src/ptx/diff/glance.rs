//! Whether code changed, where that shows without the cost of a comparison.

use std::collections::{HashMap, HashSet};

use memchr::memmem;

use super::statements;
use crate::ptx::Module;

/// A module's text, cut at its functions.
struct Parts<'a> {
    /// By name, each with the linkage that stands before it.
    functions: HashMap<&'a str, &'a [u8]>,
    /// The tokens of each other statement.
    declarations: HashSet<Vec<&'a [u8]>>,
}

/// Whether a function or variable that both modules have differs. `None` if only a comparison can tell.
pub fn is_edited(sides: [(&[u8], &Module); 2]) -> Option<bool> {
    let [old, new] = sides.map(|(text, module)| Parts::of(text, module));
    let mut is_same = old.declarations.is_subset(&new.declarations);
    for (name, was) in old.functions {
        match new.functions.get(name) {
            Some(is) if unnumbered(was) == unnumbered(is) => {}
            Some(is) if opcodes(was).ne(opcodes(is)) => return Some(true),
            // One that is gone may have been renamed, and edited too.
            _ => is_same = false,
        }
    }
    is_same.then_some(false)
}

impl<'a> Parts<'a> {
    fn of(text: &'a [u8], module: &'a Module) -> Self {
        let (mut functions, mut gaps, mut start) = (HashMap::new(), Vec::new(), 0);
        for function in &module.functions {
            let before = &text[start..function.span.start];
            let gap = &before[..memchr::memrchr(b'\n', before).unwrap_or(0)];
            functions.insert(&*function.name, &text[start + gap.len()..function.span.end]);
            gaps.push(gap);
            start = function.span.end;
        }
        let outside = gaps.into_iter().chain([&text[start..]]).flat_map(statements::split);
        let declarations = outside.map(|it| it.0.iter().map(|token| token.text).collect());
        Self { functions, declarations: declarations.collect() }
    }
}

/// What stands between labels' prefixes. Those hold the function's place in the file, as `$L__BB3_` does, which a new kernel shifts.
fn unnumbered(code: &[u8]) -> Vec<&[u8]> {
    const START: &[u8] = b"$L__BB";
    let label = memmem::find(code, START).map_or(&[][..], |at| &code[at..]);
    let digits = label.iter().skip(START.len()).take_while(|it| it.is_ascii_digit()).count();
    let prefix = label.get(..=START.len() + digits).filter(|it| it.ends_with(b"_"));
    let Some(prefix) = prefix else { return vec![code] };
    let mut start = 0;
    let ends = memmem::find_iter(code, prefix).chain([code.len()]);
    ends.map(|end| &code[std::mem::replace(&mut start, end + prefix.len())..end]).collect()
}

fn opcodes(code: &[u8]) -> impl Iterator<Item = &str> {
    statements::split(code).filter_map(|statement| statement.opcode())
}
