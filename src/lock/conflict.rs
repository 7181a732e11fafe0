//! Reads what can be read of a lock with merge conflict markers.

use super::parse::Tables;
use super::record::Record;

/// Every whole record of either side, ours first. Whether one is true is for its hashes to say.
pub(super) fn records(text: &str) -> impl Iterator<Item = Record> {
    sides(text).into_iter().flat_map(|side| {
        // One table at a time, so that one which the merge tore costs only itself.
        let mut tables = Tables::default();
        for table in side.split("\n[[").skip(1) {
            tables.append(Tables::parse(&format!("[[{table}\n")).unwrap_or_default());
        }
        tables.into_records()
    })
}

/// The text as it would be if every conflict went our way, and if every one went theirs.
fn sides(text: &str) -> [String; 2] {
    const BOTH: [bool; 2] = [true, true];
    let mut sides = [String::new(), String::new()];
    let mut belongs = BOTH;
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => belongs = [true, false],
            Some("|||||||") => belongs = [false, false],
            Some("=======") => belongs = [false, true],
            Some(">>>>>>>") => belongs = BOTH,
            _ => sides
                .iter_mut()
                .zip(belongs)
                .filter(|(_, belongs)| *belongs)
                .for_each(|(side, _)| *side += line),
        }
    }
    sides
}
