//! Names on which all toolkits agree.
//!
//! CUDA 12 gives a struct's mangled name. CUDA 13 gives `Row<real,2>`, with no scope, and with typedefs that it may
//! define nowhere. So a type is known by its own identifier alone.

use crate::ptx::names;

/// The C++ spelling of an entry or a variable, if its name in PTX is another.
pub fn of_symbol(name: &str) -> Option<String> {
    let stable = names::stable(name);
    let spelling = names::without_parameters(&stable).map(|text| text.replace("_INTERNAL_::", ""));
    spelling.or_else(|| (stable != name).then(|| stable.into_owned()))
}

/// `None` if the source gave it no name. What the compiler makes up depends on the folder and on the headers.
pub fn of_type(name: &str) -> Option<String> {
    let own = without_scope(name)?;
    let identifier = own.split(['<', '[']).next()?;
    let is_made_up = identifier.strip_prefix("__C").is_some_and(|rest| rest.parse::<u64>().is_ok());
    of_member(identifier).filter(|_| !is_made_up)
}

pub fn of_enumerator(name: &str) -> Option<String> {
    without_scope(name).filter(|own| is_identifier(own))
}

/// Of a parameter or a field. The lock writes `_` for one that has no name.
pub fn of_member(name: &str) -> Option<String> {
    (is_identifier(name) && name != "_").then(|| name.to_owned())
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
}

fn without_scope(name: &str) -> Option<String> {
    if !name.starts_with("_Z") {
        return Some(name.to_owned());
    }
    let full = names::demangle(name)?;
    let mut depth = 0;
    let colon = full.rfind(|c| {
        match c {
            '>' | ')' | ']' | '}' => depth += 1,
            '<' | '(' | '[' | '{' => depth -= 1,
            _ => {}
        }
        c == ':' && depth == 0
    });
    Some(full[colon.map_or(0, |at| at + 1)..].to_owned())
}
