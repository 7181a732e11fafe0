//! Keeps the clock and this machine's folders out of what NVRTC writes. It has no option for either. No I/O.

use std::collections::HashMap;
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

/// Of two registers with the same constant NVRTC keeps either, as the addresses of its memory fall.
pub fn differ_only_in_registers(one: &[u8], other: &[u8]) -> bool {
    in_order_of_use(one).eq(in_order_of_use(other))
}

/// Each piece between two `%`, with the register that it starts with numbered by its first use in its function.
fn in_order_of_use(ptx: &[u8]) -> impl Iterator<Item = (&[u8], usize, &[u8])> {
    let (mut seen, mut depth) = (HashMap::new(), 0);
    ptx.split(|&byte| byte == b'%').map(move |piece| {
        let kind = piece.iter().take_while(|it| it.is_ascii_lowercase()).count();
        let digits = piece[kind..].iter().take_while(|it| it.is_ascii_digit()).count();
        // The others are the hardware's, such as `%clock64`.
        let is_own = text::is_among(&String::from_utf8_lossy(&piece[..kind]), "p rs r rd f fd");
        let (register, rest) = piece.split_at(if is_own { kind + digits } else { 0 });
        let next = seen.len();
        let number = *seen.entry(register).or_insert(next);
        // Inline assembly has braces too.
        let mut has_ended = false;
        for brace in memchr::memchr2_iter(b'{', b'}', rest) {
            depth += if rest[brace] == b'{' { 1 } else { -1 };
            has_ended |= depth == 0;
        }
        if has_ended {
            seen.clear();
        }
        (&piece[..kind], number, rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_may_be_renamed_but_not_exchanged() {
        let is_alike = |other: &str| {
            differ_only_in_registers(b"mov %f2, %clock64; add %f3, %f2;", other.as_bytes())
        };
        assert!(is_alike("mov %f1, %clock64; add %f3, %f1;"));
        assert!(!is_alike("mov %f2, %clock64; add %f3, %f3;"));
        assert!(!is_alike("mov %f2, %clock32; add %f3, %f2;"));
        assert!(!is_alike("mov %r2, %clock64; add %f3, %r2;"));
        let with_block =
            |last: &str| format!("{{ add %f1, %f2; {{\n}}\n div {last}; }}").into_bytes();
        assert!(!differ_only_in_registers(&with_block("%f1, %f2"), &with_block("%f2, %f1")));
    }

    #[test]
    fn only_a_macro_is_taken_for_the_clock() {
        let fixed = without_clock(b"__DATE__ \"__DATE__\" my__TIME__ __TIME__ // __TIME__");
        assert_eq!(fixed, b"_pDATE__ \"__DATE__\" my__TIME__ _pTIME__ // __TIME__");
    }
}
