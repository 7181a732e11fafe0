//! Asks the compiler for the alignments and enums' signs that no lowered C has told. NVRTC writes none at all.
//!
//! Each question is a line after the source. It reaches its type from an entry or a variable, and instantiates a function
//! whose mangled name holds the answer.

use std::collections::{HashSet, VecDeque};

use super::details;
use crate::ptx::{Module, names};
use crate::types::{Definition, Details, Type, Types, vector_align};

const HELPERS: &str = include_str!("questions.h");
const FILE: &str = "ptxbuild-questions";

struct Question {
    name: String,
    /// C++ for the type.
    expression: String,
}

/// `compile` gives the PTX of the source followed by some lines, or else the compiler's messages.
pub fn ask_for_details<E>(
    types: &mut Types,
    compile: impl Fn(&str) -> Result<Vec<u8>, E>,
) -> Result<(), E> {
    let (questions, mut answers) = (questions(types), types.details.clone());
    let mut open = Vec::from_iter(0..questions.len());
    while !open.is_empty() {
        let line = |index: &usize| {
            let ty = &questions[*index].expression;
            format!("#line {} \"{FILE}\"\n__PTXBUILD_ASK({index}, {ty})\n", index + 1)
        };
        let said = compile(&[HELPERS.to_owned(), open.iter().map(line).collect()].concat())?;
        if let Ok(module) = Module::scan(&said) {
            let functions = module.functions.iter();
            answers.extend(functions.filter_map(|it| answer(&it.name, &questions, types)));
            break;
        }
        // Not every type can be named from outside, and one that cannot costs only itself.
        let (said, before) = (String::from_utf8_lossy(&said), open.len());
        open.retain(|index| !said.contains(&format!("{FILE}({}): error", index + 1)));
        if open.len() == before {
            break;
        }
    }
    for Question { name, .. } in questions.into_iter().filter(|it| !answers.contains_key(&it.name))
    {
        let cause = "its alignment is not known, since no name from outside its scope leads to it";
        types.gaps.entry(name).or_insert_with(|| cause.to_owned());
    }
    types.details = details::complete(types, answers);
    Ok(())
}

/// One for each type that has no details and is not one of CUDA's vectors, by the shortest way to it.
fn questions(types: &Types) -> Vec<Question> {
    let mut pending: VecDeque<(&Type, String)> = VecDeque::new();
    for (symbol, parameters) in &types.parameters {
        let function = function_type(symbol);
        let each = parameters.iter().enumerate();
        pending.extend(
            each.map(|(at, it)| (&it.ty, format!("__ptxbuild::_Parameter<{at}, {function}>"))),
        );
    }
    pending.extend(
        types.variables.iter().map(|(symbol, ty)| (ty, format!("decltype({})", spelled(symbol)))),
    );

    let (mut questions, mut seen) = (Vec::new(), HashSet::new());
    while let Some((ty, outer)) = pending.pop_front() {
        let Some(name) = ty.innermost_name().filter(|name| seen.insert(*name)) else { continue };
        let Some(definition) = types.definitions.get(name) else { continue };
        let expression = format!("__ptxbuild::_Inner<{outer}>");
        for field in definition.fields() {
            // An anonymous union's members stand among those of its struct.
            let member = |it| format!("decltype((({expression}*)0)->{it})");
            pending.push_back((&field.ty, field.name.as_ref().map_or(outer.clone(), member)));
        }
        let is_unnamed = name.contains("::") && !matches!(definition, Definition::Enum { .. });
        if !is_unnamed
            && !types.details.contains_key(name)
            && vector_align(name, definition.size()) == 1
        {
            questions.push(Question { name: name.to_owned(), expression });
        }
    }
    questions
}

fn spelled(symbol: &str) -> String {
    names::spelled(&names::stable(symbol)).replace("(anonymous namespace)::", "")
}

/// A mangled name has the parameters' types, and may stand for one of several overloads.
fn function_type(symbol: &str) -> String {
    let (spelled, mut depth) = (spelled(symbol), 0);
    let opens_the_list = |&(_, c): &(usize, char)| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    match spelled.char_indices().rev().find(opens_the_list) {
        Some((at, '(')) => format!("void{}", &spelled[at..]),
        _ => format!("decltype({spelled})"),
    }
}

fn answer(function: &str, questions: &[Question], types: &Types) -> Option<(String, Details)> {
    let spelled = names::without_parameters(&names::stable(function))?;
    let (_, arguments) = spelled.strip_suffix('>')?.split_once("__ptxbuild::__answer<")?;
    let mut arguments = arguments.trim_end().splitn(4, ", ");
    let mut number = || arguments.next()?.parse::<usize>().ok();
    let (name, align, unsigned) = (&questions.get(number()?)?.name, number()?, number()? == 1);
    let is_enum = matches!(types.definitions.get(name)?, Definition::Enum { .. });
    let spelling = details::spelling_of(name, arguments.next()?).filter(|_| !is_enum);
    Some((name.clone(), Details { align: align as u64, unsigned, spelling }))
}
