//! What a PTX file gives away about its flags. It only orders the search; a compile decides.

use super::settings::{DEBUG, KnownFlag, KnownFlags, LINE_INFO, Math, NO_ASSERTS, RELOCATABLE};
use crate::commands::shared::sources::optix::is_optix_word;
use crate::util::tokens::without_c_comments;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Clue {
    /// No instruction that the option would change.
    #[default]
    Irrelevant,
    Unknown,
    /// An intrinsic, or the math library's own code, can look the same.
    Suggests(bool),
    Shows(bool),
}

#[derive(Debug, Clone, Default)]
pub struct Evidence {
    /// The clues are in the order of [`Math::values`].
    math: [Clue; 4],
    approximates: bool,
    has_line_info: bool,
    is_debug: bool,
    has_asserts: bool,
    is_relocatable: bool,
    /// ptxas cannot judge such a program.
    pub is_optix: bool,
    /// Machine code gives nothing away.
    is_blind: bool,
}

/// The opcodes of a file's floating-point instructions, each split at its dots.
fn float_opcodes(ptx: &str) -> Vec<Vec<&str>> {
    let mut is_authors = false;
    let generated = ptx.lines().map(str::trim).filter(|line| {
        // No flag changes inline assembly.
        is_authors = (is_authors || *line == "// begin inline asm") && *line != "// end inline asm";
        !is_authors
    });
    let opcodes =
        generated.filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('@')));
    let floats = opcodes.filter(|opcode| opcode.ends_with(".f32") || opcode.ends_with(".f64"));
    floats.map(|opcode| opcode.split('.').collect()).collect()
}

impl Evidence {
    pub fn of_machine_code() -> Self {
        Self { math: [Clue::Unknown; 4], approximates: true, is_blind: true, ..Self::default() }
    }

    /// `needs_link` says whether it uses names that it does not define, as a kernel launch does.
    pub fn of(ptx: &[u8], needs_link: bool) -> Self {
        let ptx = &*String::from_utf8_lossy(ptx);
        let opcodes = float_opcodes(ptx);
        let ptx = &without_c_comments(ptx);
        let count = |names: &[&str], parts: &[&str]| {
            let named =
                opcodes.iter().filter(|opcode| names.is_empty() || names.contains(&opcode[0]));
            named.filter(|opcode| parts.iter().all(|part| opcode.contains(part))).count()
        };
        let any = |names: &[&str], parts: &[&str]| count(names, parts) > 0;

        let flushable = ["add", "sub", "mul", "fma", "div", "min", "max", "abs", "neg", "setp"];
        let ftz = match (count(&flushable, &["f32", "ftz"]), count(&flushable, &["f32"])) {
            (0, 0) if opcodes.iter().any(|opcode| !["ld", "st", "mov"].contains(&opcode[0])) => {
                Clue::Unknown
            }
            (0, 0) => Clue::Irrelevant,
            (0, _) => Clue::Shows(false),
            (flushed, all) if flushed == all => Clue::Shows(true),
            (flushed, all) => Clue::Suggests(flushed * 2 > all),
        };
        // With -fmad=false each of these names its rounding, which keeps ptxas from fusing it.
        let fusable = ["add", "sub", "mul"];
        let rounded: usize =
            ["rn", "rz", "rm", "rp"].iter().map(|mode| count(&fusable, &[mode])).sum();
        let fmad = match count(&fusable, &[]) {
            0 if any(&["fma"], &[]) => Clue::Unknown,
            0 => Clue::Irrelevant,
            all if all == rounded => Clue::Suggests(false),
            _ => Clue::Shows(true),
        };
        let precision = |names: &[&str], rough: &str| match any(names, &["rn", "f32"]) {
            true if !any(names, &[rough]) => Clue::Suggests(true),
            false if rough == "full" && any(names, &[rough]) => Clue::Suggests(false),
            _ if any(names, &["f32"]) => Clue::Unknown,
            _ => Clue::Irrelevant,
        };
        let has_line = |start: &str, word: &str| {
            ptx.lines().any(|line| line.trim_start().starts_with(start) && line.contains(word))
        };
        let is_debug = has_line(".target", "debug");
        // -G makes these visible too.
        let exports = has_line(".visible .func", "") || has_line(".visible .global", "");
        let imports =
            needs_link || has_line(".extern .global", "") || has_line(".extern .const", "");
        let mut words = ptx.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        Self {
            math: [ftz, fmad, precision(&["div", "rcp"], "full"), precision(&["sqrt"], "approx")],
            approximates: any(&[], &["approx"]),
            has_line_info: has_line(".file", "\""),
            is_debug,
            has_asserts: ptx.contains("__assertfail"),
            is_relocatable: imports || (exports && !is_debug),
            is_optix: words.any(is_optix_word),
            is_blind: false,
        }
    }

    /// Whether a compile with `flags` cannot have given this file.
    pub fn rules_out(&self, flags: &KnownFlags) -> bool {
        let has_lines = flags.has(LINE_INFO) || flags.has(DEBUG);
        self.denies(flags.math()) || (self.has_line_info != has_lines && !self.is_blind)
    }

    fn denies(&self, math: Math) -> bool {
        self.math.iter().zip(math.values()).any(|(clue, value)| *clue == Clue::Shows(!value))
    }

    /// How many clues speak against `math`.
    pub fn doubts(&self, math: Math) -> usize {
        let against = |(clue, value): &(&Clue, bool)| {
            [Clue::Shows(!value), Clue::Suggests(!value)].contains(clue)
        };
        self.math.iter().zip(math.values()).filter(against).count()
    }

    /// The floating-point options that could have given this file, the likeliest first.
    pub fn maths(&self) -> Vec<Math> {
        let may_be_fast = self.approximates
            || self.doubts(Math::base(true)) < self.doubts(Math::base(false))
            || self.math[0] == Clue::Shows(true);
        let bases = [true, false].into_iter().filter(|fast| may_be_fast || !fast).map(Math::base);
        let mut all: Vec<Math> = Vec::new();
        for base in bases {
            for flips in 0..16 {
                let is_flipped = |at: usize| flips >> at & 1 == 1;
                if (0..4).all(|at| !is_flipped(at) || self.math[at] != Clue::Irrelevant) {
                    let values = std::array::from_fn(|at| base.values()[at] != is_flipped(at));
                    all.push(base.with(values));
                }
            }
        }
        all.retain(|math| !self.denies(*math));
        all.sort_by_key(|math| {
            (self.doubts(*math), KnownFlags::default().with_math(*math).iter().count())
        });
        all
    }

    /// `flags`, corrected by what the file shows. `source_asserts` says whether it could show asserts.
    pub fn correct(&self, flags: &KnownFlags, source_asserts: bool) -> KnownFlags {
        if self.is_blind {
            return flags.clone();
        }
        let given = flags.math();
        let likelier = if self.doubts(given) > 0 { self.maths().first().copied() } else { None };
        let mut flags = flags.with_math(likelier.unwrap_or(given));
        flags.set(KnownFlag::known(DEBUG), self.is_debug);
        flags.set(KnownFlag::known(LINE_INFO), self.has_line_info && !self.is_debug);
        if self.has_asserts || source_asserts {
            flags.set(KnownFlag::known(NO_ASSERTS), !self.has_asserts);
        }
        if self.is_relocatable {
            flags.set(KnownFlag::known(RELOCATABLE), true);
        }
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guess(ptx: &str) -> String {
        Evidence::of(ptx.as_bytes(), false).correct(&KnownFlags::default(), false).to_string()
    }

    #[test]
    fn instructions_suggest_their_flags() {
        assert_eq!(guess("mul.f32 a, b, c;\nex2.approx.ftz.f32 a, b;"), "no flags");
        assert_eq!(guess("mul.ftz.f32 a, b, c;"), "--use_fast_math");
        assert_eq!(guess("div.rn.ftz.f32 a, b, c;"), "-ftz=true");
        assert_eq!(guess("div.full.f32 a, b, c;"), "-prec-div=false");
        assert_eq!(guess("@%p1 mul.rn.f64 a, b, c;\n.file 1 \"k.cu\""), "-fmad=false -lineinfo");
    }

    #[test]
    fn inline_assembly_suggests_nothing() {
        assert_eq!(
            guess("// begin inline asm\nmul.rn.ftz.f32 a, b, c;\n// end inline asm"),
            "no flags"
        );
    }
}
