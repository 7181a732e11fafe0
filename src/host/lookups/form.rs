//! Which argument of a call is the name, and which the module.

use std::collections::HashMap;

use memchr::memmem::Finder;

use super::calls::{self, Argument, Call, Calls, Name, Value};
use super::catalog::Symbol;
use crate::util::syntax::Syntax;

/// A call as a `[[host]]` table lists it.
#[derive(Debug, Clone, Copy)]
pub struct Form<'a> {
    function: &'a str,
    /// `module, _, name`. With none, the call's first string is the name.
    arguments: Option<&'a str>,
    pub symbol: Symbol,
    pub is_optional: bool,
}

/// One name that a call asks for.
#[derive(Debug, Clone)]
pub struct Lookup<'a> {
    pub form: Form<'a>,
    pub name: Name,
    /// The modules that it may be asked of. None means any.
    pub modules: Vec<String>,
}

/// The lookups of one file, in the order of their lines.
#[derive(Debug, Default)]
pub struct Found<'a> {
    pub lookups: Vec<Lookup<'a>>,
    /// The calls whose name or module may be one that is not known, each by its `position`.
    pub unfollowed: Vec<usize>,
}

pub struct Forms<'a> {
    all: Vec<Form<'a>>,
    finders: Vec<Finder<'a>>,
}

impl<'a> Form<'a> {
    /// `text` is spelled as the configuration leaves it.
    pub fn new(text: &'a str, symbol: Symbol, is_optional: bool) -> Self {
        let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let function = parts.map_or(text, |(function, _)| function);
        Self { function, arguments: parts.map(|(_, list)| list), symbol, is_optional }
    }

    fn roles(self) -> impl Iterator<Item = &'a str> {
        self.arguments.into_iter().flat_map(|list| list.split(", "))
    }

    /// Labels may put the arguments in any order. A single one has nothing to trade places with.
    fn argument<'c>(self, role: &str, call: &'c Call) -> Option<&'c Argument<'c>> {
        let placed = call.arguments.get(self.roles().position(|it| it == role)?)?;
        let labelled = || call.arguments.iter().filter(|it| it.label.is_some());
        let is_in_place = placed.label.is_none() || labelled().count() == 1;
        labelled().find(|it| it.label == Some(role.as_bytes())).or(is_in_place.then_some(placed))
    }
}

impl<'a> Forms<'a> {
    pub fn new(all: Vec<Form<'a>>) -> Self {
        // The search for `GetFunction` also finds `TryGetFunction`.
        let names = || all.iter().map(|form| form.function);
        let is_covered = |name: &str| names().any(|it| it != name && name.contains(it));
        let finders = names().filter(|name| !is_covered(name)).map(Finder::new).collect();
        Self { all, finders }
    }

    /// Most files mention none of them, and are never split into tokens.
    pub fn find(&self, text: &[u8], syntax: &Syntax) -> Found<'a> {
        let mentions = self.finders.iter().filter_map(|finder| finder.find_iter(text).last());
        let Some(last) = mentions.max() else { return Found::default() };
        let is_wanted = |word: &[u8]| self.all.iter().any(|it| it.function.as_bytes() == word);
        calls::with_calls(text, syntax, last, is_wanted, |calls| self.among(calls))
    }

    fn among(&self, calls: &Calls) -> Found<'a> {
        let mut found = Found::default();
        let firsts = FirstStrings::new(calls);
        for call in &calls.all {
            // Of a function's overloads, the longest that fits.
            let forms = self.all.iter().filter(|form| form.function == call.function);
            let fitting = forms.filter(|form| form.roles().count() <= call.arguments.len());
            let Some(&form) = fitting.max_by_key(|form| form.roles().count()) else {
                found.unfollowed.push(call.position);
                continue;
            };
            let value =
                |role| form.argument(role, call).map(|it| calls.value(it)).unwrap_or_default();
            let name = if form.arguments.is_some() { value("name") } else { firsts.of(call) };
            let module = value("module");
            let lacks_module = !module.is_followed && form.roles().any(|role| role == "module");
            // Of a choice among modules, nothing says which is asked for which name.
            if !name.is_followed || lacks_module || module.names.len() > 1 {
                found.unfollowed.push(call.position);
            }
            let known = if module.is_followed { module.names } else { Vec::new() };
            let modules: Vec<String> = known.into_iter().map(|name| name.text).collect();
            let lookup = |name| Lookup { form, name, modules: modules.clone() };
            found.lookups.extend(name.names.into_iter().map(lookup));
        }
        found.lookups.sort_by_key(|lookup| lookup.name.line);
        found
    }
}

/// Finds the name in a call that has no form to say where it is.
pub struct FirstStrings<'c, 'a> {
    calls: &'c Calls<'c, 'a>,
    /// Where this file's calls have their first literal, by function and number of arguments.
    positions: HashMap<(&'a str, usize), usize>,
}

impl<'c, 'a> FirstStrings<'c, 'a> {
    pub fn new(calls: &'c Calls<'c, 'a>) -> Self {
        let position = |call: &Call<'a>| {
            Some(((call.function, call.arguments.len()), calls.first_literal(call)?))
        };
        Self { calls, positions: calls.all.iter().filter_map(position).collect() }
    }

    /// A constant may as well be a path or a message. So it counts where other calls have their
    /// literal, or else if no other argument could be the name.
    pub fn of(&self, call: &Call) -> Value {
        if let Some(named) = call.arguments.iter().find(|it| it.label == Some(b"name")) {
            return self.calls.value(named);
        }
        let usual = || self.positions.get(&(call.function, call.arguments.len())).copied();
        if let Some(position) = self.calls.first_literal(call).or_else(usual) {
            return self.calls.value(&call.arguments[position]);
        }
        let is_name = |name: &Name| !name.text.contains(['.', '/', ' ']);
        let could_be = |value: &Value| !value.names.is_empty() && value.names.iter().all(is_name);
        let mut values = call.arguments.iter().map(|it| self.calls.value(it)).filter(could_be);
        match (values.next(), values.next()) {
            (Some(only), None) => only,
            _ => Value::default(),
        }
    }
}
