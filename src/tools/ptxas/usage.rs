//! Reads what `ptxas -v` prints.

use std::collections::BTreeMap;

use crate::lock::Usage;

/// By entry. Each is followed by the functions that it calls, except in relocatable code.
pub fn parse(listing: &str, is_relocatable: bool) -> BTreeMap<String, Usage> {
    let mut entries: BTreeMap<String, Usage> = BTreeMap::new();
    let (mut entry, mut described) = (None, None);
    for line in listing.lines() {
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            entry = rest.split('\'').next();
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            described = Some(name.trim());
        } else if let Some(name) = entry {
            let usage = entries.entry(name.to_owned()).or_default();
            if let Some(registers) = number_before(line, " registers")
                && line.contains("Used ")
            {
                usage.registers = registers;
                usage.shared_bytes = number_before(line, " bytes smem").unwrap_or(0);
            } else if let Some(stack) = number_before(line, " bytes stack frame") {
                if described == entry {
                    usage.stack_bytes = stack;
                }
                if described == entry || !is_relocatable {
                    usage.spill_bytes += number_before(line, " bytes spill stores").unwrap_or(0);
                }
            }
        }
    }
    entries
}

fn number_before(line: &str, label: &str) -> Option<u64> {
    line.split_once(label)?.0.rsplit(' ').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_called_function_adds_its_spills_to_the_entry() {
        let listing = "\
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'tile' for 'sm_86'
ptxas info    : Function properties for tile
    16 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 16 bytes cumulative stack size, 1024 bytes smem, 368 bytes cmem[0]
ptxas info    : Function properties for helper
    99 bytes stack frame, 99 bytes spill stores, 99 bytes spill loads
";
        let usage = Usage { registers: 40, spill_bytes: 12, stack_bytes: 16, shared_bytes: 1024 };
        assert_eq!(parse(listing, true), [("tile".to_owned(), usage)].into());
        assert_eq!(parse(listing, false)["tile"], Usage { spill_bytes: 111, ..usage });
    }
}
