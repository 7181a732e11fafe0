//! A function's code with the compiler's numbering taken out, and the difference between two.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, TextDiff};

use super::statements::{self, Statement};
use crate::ptx::lexer::Token;

/// Stands in a shape for a number. No loadable PTX holds it.
const NUMBER: char = '\0';
/// After this long a diff is still right, but no longer the shortest.
const TIME_TO_ALIGN: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Body {
    lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Line {
    shape: String,
    /// Of its registers, labels and locals, counted in the order in which the body first uses them.
    numbers: Vec<usize>,
}

/// What the rest of the module calls a name, if it declares it.
pub type Globals<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The names that mean something inside one function only.
#[derive(Default)]
struct Locals<'a> {
    /// Each name, with the stem that it is shown by.
    named: HashMap<&'a str, &'a str>,
    /// `%r`, for `%r<8>`.
    register_stems: HashSet<&'a str>,
    parameters: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
    /// The names of the module that the lines so far have used.
    uses: BTreeSet<String>,
}

fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}

impl<'a> Locals<'a> {
    fn declare(&mut self, statement: &Statement<'a>) {
        match (statement.label(), statement.space()) {
            (Some(label), _) => drop(self.named.insert(label, "L")),
            (_, Some(".reg")) if statement.has("<") => {
                self.register_stems.extend(statement.declared())
            }
            (_, Some(".reg")) => {
                let numbered = statement.declared().filter(|name| stem(name) != *name);
                self.named.extend(numbered.map(|name| (name, stem(name))));
            }
            (_, Some(space)) => {
                self.named.extend(statement.declared().map(|name| (name, &space[1..])))
            }
            _ => {}
        }
    }

    fn stem_of(&self, name: &'a str) -> Option<&'a str> {
        let register =
            Some(stem(name)).filter(|stem| *stem != name && self.register_stems.contains(stem));
        self.named.get(name).copied().or(register)
    }

    fn line(&mut self, statement: &Statement<'a>, globals: Globals) -> Line {
        let (tokens, mut numbers) = (&statement.0, Vec::new());
        let mut opcode = statement.opcode();
        let declares_registers = tokens[0].is(".reg");
        // How many registers there are is numbering too.
        let counts = |at: &usize| declares_registers && *at > 0 && tokens[at - 1].is("<");
        let kept: Vec<Token> =
            (0..tokens.len()).filter(|at| !counts(at)).map(|at| tokens[at]).collect();
        let shape = statements::spell(&kept, |shape, word| {
            // A kernel may well be called `add`.
            if opcode.take_if(|opcode| *opcode == word).is_some() {
                return shape.push_str(word);
            }
            // A vector's element, `%v1.x`, follows the name.
            let (name, element) = word.split_at(word.find('.').unwrap_or(word.len()));
            if let Some(stem) = self.stem_of(name) {
                *shape += stem;
                if !declares_registers {
                    let next = self.numbers.len();
                    numbers.push(*self.numbers.entry(name).or_insert(next));
                    shape.push(NUMBER);
                }
            } else if let Some(place) = self.parameters.iter().position(|own| *own == name) {
                *shape += &format!("param_{place}");
            } else if let Some(global) = globals(name) {
                *shape += &global;
                self.uses.insert(global);
            } else {
                *shape += name;
            }
            *shape += element;
        });
        Line { shape, numbers }
    }
}

impl Body {
    pub const EMPTY: &Self = &Self { lines: Vec::new() };

    /// Reads a body, and also returns the names of the module that it uses.
    pub fn read<'a>(
        parameters: Vec<&'a str>,
        statements: &[Statement<'a>],
        globals: Globals,
    ) -> (Self, BTreeSet<String>) {
        let mut locals = Locals { parameters, ..Locals::default() };
        let code = || statements.iter().filter(|statement| !statement.is_debug_information());
        code().for_each(|statement| locals.declare(statement));
        let operands = code().filter(|statement| statement.label().is_none());
        let mentioned: HashSet<&[u8]> =
            operands.flat_map(|statement| &statement.0).map(|token| token.text).collect();
        // Debug information adds labels that nothing jumps to.
        let needed = code().filter(|statement| {
            statement.label().is_none_or(|label| mentioned.contains(label.as_bytes()))
        });
        // nvcc declares shared memory in any order, so the code numbers it, and its declarations follow that.
        let (shared, rest): (Vec<_>, Vec<_>) =
            needed.partition(|statement| statement.space() == Some(".shared"));
        let mut line = |statement| locals.line(statement, globals);
        let rest: Vec<Line> = rest.into_iter().map(&mut line).collect();
        let mut lines: Vec<Line> = shared.into_iter().map(line).collect();
        lines.sort_by(|a, b| a.numbers.cmp(&b.numbers));
        lines.extend(rest);
        (Self { lines }, locals.uses)
    }

    /// Lines with nothing in them to renumber.
    pub fn literal(lines: impl IntoIterator<Item = String>) -> Self {
        Self { lines: lines.into_iter().map(|shape| Line { shape, numbers: Vec::new() }).collect() }
    }

    /// How many lines one has and the other lacks, in any order and with any registers.
    pub fn distance(&self, other: &Self) -> usize {
        let mut surplus: HashMap<&str, isize> = HashMap::new();
        for (body, sign) in [(self, 1), (other, -1)] {
            body.lines.iter().for_each(|line| *surplus.entry(&line.shape).or_default() += sign);
        }
        surplus.values().map(|count| count.unsigned_abs()).sum()
    }

    /// The hunks of a unified diff.
    pub fn hunks(&self, new: &Self) -> String {
        let mut partners = self.partners(new);
        let mut unused =
            self.lines.iter().flat_map(|line| &line.numbers).max().map_or(0, |last| last + 1)..;
        let old = self.text(|number| number);
        let new = new.text(|number| {
            *partners.entry(number).or_insert_with(|| unused.next().unwrap_or_default())
        });
        let diff = TextDiff::configure().timeout(TIME_TO_ALIGN).diff_lines(&old, &new);
        diff.unified_diff().to_string()
    }

    /// Our number for each of `new`'s, going by the lines that align. Without this, one new
    /// register would renumber, and so change, every line after it.
    fn partners(&self, new: &Self) -> HashMap<usize, usize> {
        let [ours, theirs] =
            [self, new].map(|body| body.lines.iter().map(|line| &*line.shape).collect::<Vec<_>>());
        let deadline = Some(Instant::now() + TIME_TO_ALIGN);
        let (mut partners, mut taken) = (HashMap::new(), HashSet::new());
        let myers = Algorithm::Myers;
        for operation in similar::capture_diff_slices_deadline(myers, &ours, &theirs, deadline) {
            let DiffOp::Equal { old_index, new_index, len } = operation else { continue };
            for (old, new) in self.lines[old_index..][..len].iter().zip(&new.lines[new_index..]) {
                for (&old, &new) in old.numbers.iter().zip(&new.numbers) {
                    if !partners.contains_key(&new) && taken.insert(old) {
                        partners.insert(new, old);
                    }
                }
            }
        }
        partners
    }

    fn text(&self, mut shown: impl FnMut(usize) -> usize) -> String {
        let mut text = String::new();
        for Line { shape, numbers } in &self.lines {
            let mut numbers = numbers.iter();
            for piece in shape.split(NUMBER) {
                text += piece;
                text.extend(numbers.next().map(|&number| shown(number).to_string()));
            }
            text.push('\n');
        }
        text
    }
}
