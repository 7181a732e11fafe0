//! Keeps the clock and this machine's folders out of what NVRTC writes. It has no option for either. No I/O.

use std::ops::Range;
use std::path::PathBuf;

use memchr::memmem;

use crate::util::syntax::PLAIN_C;
use crate::util::text;
use crate::util::tokens::{Token, Tokens};

/// Where each `__DATE__` and `__TIME__` starts.
fn clock_macros(source: &[u8]) -> impl Iterator<Item = usize> {
    let has_one = [b"__DATE__", b"__TIME__"].iter().any(|it| memmem::find(source, *it).is_some());
    Tokens::new(source, &PLAIN_C).take_while(move |_| has_one).filter_map(|token| match token {
        Token::Word(word @ (b"__DATE__" | b"__TIME__")) => {
            Some(word.as_ptr().addr() - source.as_ptr().addr())
        }
        _ => None,
    })
}

pub fn names_the_clock(source: &str) -> bool {
    clock_macros(source.as_bytes()).next().is_some()
}

/// With the macros of prelude.h, which are as long, so that no column moves.
pub fn without_clock(source: &[u8]) -> Vec<u8> {
    let mut fixed = source.to_vec();
    clock_macros(source).for_each(|start| fixed[start + 1] = b'p');
    fixed
}

/// Relocatable code keeps the function of prelude.h, and two such modules could not be linked.
pub fn without_anchor(ptx: &str) -> String {
    let function = || -> Option<Range<usize>> {
        let start = ptx.find(".visible .func ptxbuild_anchor()")?;
        Some(start..start + ptx[start..].find("\n}\n")? + "\n}\n".len())
    };
    let Range { start, end } = function().unwrap_or_default();
    [&ptx[..start], &ptx[end..]].concat().replacen("\t// .globl\tptxbuild_anchor\n", "", 1)
}

/// Shortens each string that `__FILE__` made of a header in one of `folders` to what nvcc would give.
pub fn without_folders(ptx: &str, folders: &[PathBuf]) -> String {
    // A string stands as `$str[3] = {104, 105};`.
    let spelled = |folder: &PathBuf| {
        let bytes = folder.as_os_str().as_encoded_bytes();
        (bytes.len() + 1, format!("] = {{{}, ", text::join(bytes, ", ")))
    };
    let mut starts = Vec::from_iter(folders.iter().map(spelled));
    starts.sort_by(|one, other| other.cmp(one));
    let shortened = |line: &str| {
        starts.iter().find_map(|(length, start)| {
            let (head, rest) = line.split_once(start)?;
            let rest = rest.strip_prefix("47, ").or(rest.strip_prefix("92, "))?;
            let (name, size) = head.rsplit_once('[').filter(|(name, _)| name.contains("$str"))?;
            Some(format!(
                "{name}[{}] = {{{rest}",
                size.parse::<usize>().ok()?.checked_sub(*length)?
            ))
        })
    };
    let mut kept = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        kept += line
            .starts_with(".global")
            .then(|| shortened(line))
            .flatten()
            .as_deref()
            .unwrap_or(line);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_macro_is_taken_for_the_clock() {
        let fixed = without_clock(b"__DATE__ \"__DATE__\" my__TIME__ __TIME__ // __TIME__");
        assert_eq!(fixed, b"_pDATE__ \"__DATE__\" my__TIME__ _pTIME__ // __TIME__");
    }
}
