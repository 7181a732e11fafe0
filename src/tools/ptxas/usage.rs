//! Reads what `ptxas -v` prints.

use std::collections::{BTreeMap, HashMap};

use crate::lock::Usage;
use crate::ptx::Module;
use crate::ptx::function::Users;

/// A call through a pointer names the callee's signature with this.
const INDIRECT_CALL: &str = ".callprototype";

/// By entry, with what the functions that it calls take. `relocatable` is the PTX, if it is such code.
pub fn parse(listing: &str, relocatable: Option<&[u8]>) -> BTreeMap<String, Usage> {
    let mut entries: BTreeMap<String, Usage> = BTreeMap::new();
    let (mut functions, mut totals) = (HashMap::new(), HashMap::new());
    let (mut entry, mut described) = ("", "");
    for line in listing.lines() {
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            entry = rest.split('\'').next().unwrap_or_default();
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            described = name.trim();
        } else if let Some(stack_bytes) = number_before(line, " bytes stack frame") {
            let spill_bytes = number_before(line, " bytes spill stores").unwrap_or(0);
            let frame = Usage { spill_bytes, stack_bytes, ..Usage::default() };
            // Only in a whole program is an entry followed by the functions that it calls.
            if described == entry || (relocatable.is_none() && !entry.is_empty()) {
                add(entries.entry(entry.to_owned()).or_default(), frame);
            } else if frame != Usage::default() {
                functions.insert(described, frame);
            }
        } else if let Some(registers) = number_before(line, " registers")
            && line.contains("Used ")
            && let Some(usage) = entries.get_mut(entry)
        {
            usage.registers = registers;
            usage.shared_bytes = number_before(line, " bytes smem").unwrap_or(0);
            totals.extend(number_before(line, " bytes cumulative stack").map(|it| (entry, it)));
        }
    }
    if let Some(ptx) = relocatable {
        add_callees(&mut entries, &functions, ptx);
        return entries;
    }
    // ptxas knows the deepest path, unless there is recursion. The sum stands in for that.
    for (entry, total) in totals {
        entries.entry(entry.to_owned()).or_default().stack_bytes = total;
    }
    entries
}

/// The PTX says who calls what. A function that other modules may call counts as an entry too.
fn add_callees(entries: &mut BTreeMap<String, Usage>, frames: &HashMap<&str, Usage>, ptx: &[u8]) {
    let Ok(Module { functions, interface, .. }) = &Module::scan(ptx) else { return };
    let users = Users::find(ptx, functions, [INDIRECT_CALL]);
    for (&name, &frame) in frames {
        for caller in users.of([name, INDIRECT_CALL]) {
            entries.entry(functions[caller].name.clone()).and_modify(|usage| add(usage, frame));
        }
    }
    let offered = interface.functions.iter().map(|function| &function.name);
    entries.extend(offered.filter_map(|name| Some((name.clone(), *frames.get(&**name)?))));
}

fn add(usage: &mut Usage, frame: Usage) {
    usage.spill_bytes += frame.spill_bytes;
    usage.stack_bytes += frame.stack_bytes;
}

pub fn number_before(line: &str, label: &str) -> Option<u64> {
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
        let own = Usage { registers: 40, spill_bytes: 12, stack_bytes: 16, shared_bytes: 1024 };
        assert_eq!(parse(listing, None)["tile"], Usage { spill_bytes: 111, ..own });
        let relocatable = |body: &str| {
            let ptx =
                format!(".version 8.7 .target sm_86 .func helper() {{}} .entry tile() {{{body}}}");
            parse(listing, Some(ptx.as_bytes()))["tile"]
        };
        assert_eq!(relocatable("ret;"), own);
        for body in ["call helper;", "p: .callprototype _ (); call %rd1, p;"] {
            assert_eq!(relocatable(body), Usage { spill_bytes: 111, stack_bytes: 115, ..own });
        }
    }
}
