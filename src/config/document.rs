//! A TOML file in which every value knows its place, so that an error can point at it.
//!
//! Values are read as people type them: a number for a version, one item for a list.

use std::ops::Range;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keys::{Key, Scope};
use super::stray;
use crate::diagnostic::{Code, Error, Finding, IoContext, Result};
use crate::util::files::{self, Limit};
use crate::util::text::{self, Invalid};

#[derive(Debug, PartialEq)]
struct TomlFile {
    name: &'static str,
    text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    source: Arc<TomlFile>,
    span: Range<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

#[derive(Debug)]
enum Value {
    /// A string, or a number exactly as written: 8.10 must not become 8.1.
    Text(String),
    Bool(bool),
    List(Vec<Placed<Value>>),
    Table(Table),
}

#[derive(Debug)]
pub struct Table {
    entries: Vec<(Placed<String>, Placed<Value>)>,
    pub place: Place,
}

type Parser<T> = fn(&str) -> Result<T, Invalid>;

const BACKSLASH_HELP: &str =
    "in \"double quotes\" a backslash starts an escape: write / or use 'single quotes'";

impl Place {
    pub fn line(&self) -> usize {
        text::line_at(self.source.text.as_bytes(), self.span.start)
    }

    pub fn error(&self, problem: impl Into<String>, help: impl Into<String>) -> Error {
        let TomlFile { name, text } = &*self.source;
        let mark = AnnotationKind::Primary.span(self.span.clone());
        let snippet = Snippet::source(text).path(*name).annotation(mark);
        let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        let finding =
            Finding::statement(Code::InvalidConfig, problem).at(name).on_line(self.line());
        finding.details(excerpt.lines()).help(help).into()
    }

    pub fn invalid(&self, invalid: Invalid) -> Error {
        self.error(invalid.problem, invalid.help)
    }

    fn at(&self, span: Range<usize>) -> Self {
        Self { source: Arc::clone(&self.source), span }
    }
}

impl<T> Placed<T> {
    /// Converts the value, and blames this place if that fails.
    pub fn then<U>(&self, convert: impl FnOnce(&T) -> Result<U, Invalid>) -> Result<Placed<U>> {
        let value = convert(&self.value).map_err(|invalid| self.place.invalid(invalid))?;
        Ok(Placed { value, place: self.place.clone() })
    }
}

/// Takes whatever encoding and line ends an editor or a shell saved it with.
pub fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&text::with_lf(&text::without_encoding(bytes))).replace('\r', "\n")
}

impl Table {
    pub fn decode(name: &'static str, bytes: &[u8]) -> Result<Self> {
        Self::parse(name, decode(bytes))
    }

    pub fn parse(name: &'static str, text: String) -> Result<Self> {
        let start = Place { source: Arc::new(TomlFile { name, text }), span: 0..0 };
        let text = &start.source.text;
        if let Some(at) = text::find_conflict_marker(text.as_bytes()) {
            return Err(start
                .at(at..at + 7)
                .error("unresolved merge conflict", "choose a side, and delete the markers"));
        }
        let table = DeTable::parse(text).map_err(|error| syntax_error(&start, &error))?;
        Ok(Self::convert(table.get_ref(), start.clone()))
    }

    fn convert(table: &DeTable, place: Place) -> Self {
        let entries = table.iter().map(|(key, value)| {
            (
                Placed { value: key.get_ref().to_string(), place: place.at(key.span()) },
                convert_value(value, &place),
            )
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|(key, _)| key.place.span.start);
        Self { entries, place }
    }

    /// Refuses any key that such a table may not hold.
    pub fn allow(&self, scope: Scope) -> Result<()> {
        let stray = self.entries.iter().find(|(key, _)| !scope.has(&key.value));
        let Some((Placed { value: name, place }, _)) = stray else { return Ok(()) };
        Err(place.error(format!("unknown key `{name}`"), stray::help(scope, name)))
    }

    fn find(&self, key: Key) -> Option<&Placed<Value>> {
        self.entries.iter().find(|(name, _)| name.value == key.name).map(|(_, value)| value)
    }

    pub fn place_of(&self, key: Key) -> Option<&Place> {
        self.find(key).map(|value| &value.place)
    }

    /// The values under `key`: none if it is absent, and one if it is not a list.
    fn items(&self, key: Key) -> &[Placed<Value>] {
        match self.find(key) {
            Some(Placed { value: Value::List(items), .. }) => items,
            value => value.map(std::slice::from_ref).unwrap_or_default(),
        }
    }

    pub fn text(&self, key: Key) -> Result<Option<Placed<String>>> {
        self.find(key).map(|value| as_text(key.name, value)).transpose()
    }

    pub fn required<T>(&self, key: Key, parse: Parser<T>) -> Result<Placed<T>> {
        self.parsed_by(key, parse)?.ok_or_else(|| self.missing(key))
    }

    /// Free text such as a `reason`, which may span lines.
    pub fn prose(&self, key: Key) -> Result<Option<String>> {
        let prose = self.find(key).map(|value| match &value.value {
            Value::Text(text) => Ok(text::join(text.split_whitespace(), " ")),
            _ => Err(wrong_type(key.name, value, "a string")),
        });
        Ok(prose.transpose()?.filter(|text| !text.is_empty()))
    }

    pub fn parsed<T: FromStr<Err = Invalid>>(&self, key: Key) -> Result<Option<Placed<T>>> {
        self.parsed_by(key, str::parse)
    }

    pub fn parsed_by<T>(&self, key: Key, parse: Parser<T>) -> Result<Option<Placed<T>>> {
        self.text(key)?.map(|text| text.then(|text| parse(text))).transpose()
    }

    pub fn texts(&self, key: Key) -> Result<Vec<Placed<String>>> {
        self.items(key).iter().map(|item| as_text(key.name, item)).collect()
    }

    pub fn all_parsed<T: FromStr<Err = Invalid>>(&self, key: Key) -> Result<Vec<Placed<T>>> {
        self.texts(key)?.iter().map(|text| text.then(|text| text.parse())).collect()
    }

    /// A list whose items may each hold several values. It is sorted, without repeats.
    pub fn list<T: Ord>(&self, key: Key, parse: Parser<Vec<T>>) -> Result<Option<Placed<Vec<T>>>> {
        let mut value = Vec::new();
        for item in self.texts(key)? {
            value.extend(item.then(|text| parse(text))?.value);
        }
        value.sort();
        value.dedup();
        Ok(self.place_of(key).map(|place| Placed { value, place: place.clone() }))
    }

    pub fn switch(&self, key: Key) -> Result<Option<Placed<bool>>> {
        let Some(value) = self.find(key) else { return Ok(None) };
        let on = match &value.value {
            Value::Bool(on) => Some(*on),
            Value::Text(text) => text.trim().to_lowercase().parse().ok(),
            _ => None,
        };
        let on = on.ok_or_else(|| wrong_type(key.name, value, "true or false"))?;
        Ok(Some(Placed { value: on, place: value.place.clone() }))
    }

    pub fn table(&self, key: Key) -> Result<Option<&Self>> {
        self.find(key).map(|value| as_table(key.name, value)).transpose()
    }

    pub fn read_tables<T>(&self, key: Key, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        self.items(key).iter().map(|item| read(as_table(key.name, item)?)).collect()
    }

    /// Each key with its value, if all the values are tables.
    pub fn named_tables(&self) -> Option<Vec<(&str, &Self)>> {
        let named =
            self.entries.iter().map(|(key, value)| Some((&*key.value, as_table("", value).ok()?)));
        named.collect()
    }

    pub fn missing(&self, Key { name, example, .. }: Key) -> Error {
        self.place.error(format!("`{name}` is missing"), format!("add a line such as: {example}"))
    }
}

/// The bytes of one of the two files.
pub fn read(root: &Path, name: &'static str) -> Result<Vec<u8>> {
    let bytes = files::read_if_present(&root.join(name), Limit::CONFIG).cannot("read", name)?;
    let help = "beside kernels.toml, write a toolchains.toml of two lines: [toolchain.main] and cuda = \"12.8\"; or let `ptxbuild init` write both";
    Ok(bytes.ok_or_else(|| Finding::about(Code::InvalidConfig, name, "is missing").help(help))?)
}

fn convert_value(value: &Spanned<DeValue>, parent: &Place) -> Placed<Value> {
    let place = parent.at(value.span());
    let value = match value.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Boolean(on) => Value::Bool(*on),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| convert_value(item, parent)).collect())
        }
        DeValue::Table(table) => Value::Table(Table::convert(table, place.clone())),
        _ => Value::Text(place.source.text.get(value.span()).unwrap_or_default().to_owned()),
    };
    Placed { value, place }
}

fn as_text(key: &str, value: &Placed<Value>) -> Result<Placed<String>> {
    let Value::Text(text) = &value.value else { return Err(wrong_type(key, value, "a string")) };
    let text = text.trim_matches(' ');
    value.then(|_| {
        if text.contains(char::is_control) {
            Err(Invalid::new(format!("`{key}` holds a control character"), BACKSLASH_HELP))
        } else if text.contains(char::REPLACEMENT_CHARACTER) {
            Err(Invalid::new(
                format!("`{key}` holds bytes that are not UTF-8"),
                "save the file as UTF-8",
            ))
        } else if text.is_empty() {
            Err(Invalid::new(
                format!("`{key}` holds an empty string"),
                "give it a value, or remove it",
            ))
        } else {
            Ok(text.to_owned())
        }
    })
}

fn as_table<'a>(key: &str, value: &'a Placed<Value>) -> Result<&'a Table> {
    match &value.value {
        Value::Table(table) => Ok(table),
        _ => Err(wrong_type(key, value, "a table")),
    }
}

fn wrong_type(key: &str, value: &Placed<Value>, wanted: &str) -> Error {
    let found = match value.value {
        Value::Text(_) => "a string or number",
        Value::Bool(_) => "true or false",
        Value::List(_) => "a list",
        Value::Table(_) => "a table",
    };
    value
        .place
        .error(format!("`{key}` takes {wanted}, not {found}"), format!("write {wanted} here"))
}

fn syntax_error(start: &Place, error: &toml::de::Error) -> Error {
    let place = start.at(error.span().unwrap_or(0..0));
    let line = start.source.text.lines().nth(place.line() - 1).unwrap_or_default();
    let help = if line.contains(['\u{201C}', '\u{201D}', '\u{2018}', '\u{2019}', '\u{A0}']) {
        "this line has typographic quotes or spaces: retype them as plain ones"
    } else if line.contains('\\') && line.contains('"') {
        BACKSLASH_HELP
    } else if error.message().contains("duplicate") {
        "keep one of them; a table that repeats is written with [[double brackets]]"
    } else {
        "correct the syntax; names, paths and versions such as \"12.8.1\" need quotes"
    };
    place.error(format!("invalid TOML: {}", error.message()), help)
}
