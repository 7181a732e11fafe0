//! The tables that tie the host program to its kernels: `[[bindings]]` and `[[host]]`.

use std::str::FromStr;

use crate::config::document::{Place, Placed, Table};
use crate::config::keys::{self, Key};
use crate::config::{Glob, RelPath, Scope};
use crate::diagnostic::Result;
use crate::util::text::{self, Invalid};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    CSharp,
    Rust,
    C,
    Json,
}

/// A `[[bindings]]` table.
#[derive(Debug, Clone, PartialEq)]
pub struct Bindings {
    pub language: Language,
    pub path: RelPath,
    /// Names joined by dots. In C they become a prefix.
    pub namespace: Option<String>,
    pub embed: bool,
    pub is_internal: bool,
    /// None means all.
    pub kernels: Vec<Placed<Glob>>,
    pub place: Place,
    /// The PTX outputs that it describes, sorted. The plan fills this in.
    pub modules: Vec<RelPath>,
}

/// A `[[host]]` table.
#[derive(Debug, Clone, PartialEq)]
pub struct HostCode {
    pub files: Vec<Placed<Glob>>,
    pub exclude: Vec<Glob>,
    /// The calls that name an entry: `GetFunction`, or `getKernel(module, _, name)`, spelled just so.
    pub lookups: Vec<String>,
    /// The same, but a miss is a warning.
    pub optional: Vec<String>,
    /// The calls that name a variable.
    pub variables: Vec<String>,
    /// Names that are known to be absent.
    pub allow: Vec<String>,
    pub place: Place,
}

impl Language {
    pub const ALL: [Self; 4] = [Self::CSharp, Self::Rust, Self::C, Self::Json];

    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::CSharp => &["cs"],
            Self::Rust => &["rs"],
            Self::C => &["h", "hpp"],
            Self::Json => &["json"],
        }
    }

    pub fn suits(self, path: &RelPath) -> bool {
        self.extensions().iter().any(|extension| path.has_extension(extension))
    }
}

impl FromStr for Language {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match &*text.to_lowercase() {
            "csharp" | "c#" | "cs" => Ok(Self::CSharp),
            "rust" | "rs" => Ok(Self::Rust),
            "c" | "c++" | "cpp" => Ok(Self::C),
            "json" => Ok(Self::Json),
            _ => Err(Invalid::new(
                format!("there are no bindings for `{text}`"),
                "write csharp, rust or c; for another language, generate its code from json",
            )),
        }
    }
}

impl Bindings {
    pub fn read(table: &Table) -> Result<Self> {
        table.allow(Scope::Bindings)?;
        let language: Language = table.required(keys::LANGUAGE, str::parse)?.value;
        let example = &format!("path = \"src/kernels.{}\"", language.extensions()[0]);
        let path = table.required(Key { example, ..keys::PATH }, str::parse)?;
        path.then(|path| check_path(path, language))?;
        let namespace =
            table.text(keys::NAMESPACE)?.map(|name| name.then(|name| namespace(name, language)));
        let is_internal =
            table.text(keys::VISIBILITY)?.map(|it| it.then(|it| is_internal(it, language)));
        Ok(Self {
            language,
            is_internal: is_internal.transpose()?.is_some_and(|it| it.value),
            path: path.value,
            namespace: namespace.transpose()?.map(|name| name.value),
            embed: table.switch(keys::EMBED)?.is_some_and(|switch| switch.value),
            kernels: table.all_parsed(keys::KERNELS)?,
            place: path.place,
            modules: Vec::new(),
        })
    }
}

fn check_path(path: &RelPath, language: Language) -> Result<(), Invalid> {
    if path.leaves_root() {
        let help = "ptxbuild writes only under the folder of kernels.toml: move that file up";
        Err(Invalid::new(format!("{path} is outside the project"), help))
    } else if path.in_out().unwrap_or(path.as_str()).contains(['{', '}']) {
        Err(Invalid::new(
            "this path takes no placeholder but a leading {out}",
            "for several files, write several [[bindings]], each with its `kernels`",
        ))
    } else if !language.suits(path) {
        let endings = text::join(language.extensions().iter().map(|it| format!(".{it}")), " or ");
        Err(Invalid::new(
            format!("{path} does not end in {endings}"),
            "name a file of that language",
        ))
    } else {
        Ok(())
    }
}

fn is_internal(visibility: &str, language: Language) -> Result<bool, Invalid> {
    match &*visibility.to_lowercase() {
        _ if language != Language::CSharp => Err(Invalid::new(
            "`visibility` is only for C#",
            "remove it; in Rust, declare the module without `pub`",
        )),
        "internal" => Ok(true),
        "public" => Ok(false),
        _ => Err(Invalid::not(visibility, "a visibility", "write \"internal\" or \"public\"")),
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn namespace(text: &str, language: Language) -> Result<String, Invalid> {
    if matches!(language, Language::Rust | Language::Json) {
        Err(Invalid::new("`namespace` is for C# and C", "remove it"))
    } else if !text.split('.').all(is_identifier) {
        Err(Invalid::new(
            format!("`{text}` is not a namespace"),
            "write names of letters, digits and _, joined by dots",
        ))
    } else {
        Ok(text.to_owned())
    }
}

impl HostCode {
    pub fn read(table: &Table) -> Result<Self> {
        table.allow(Scope::Host)?;
        let calls = |key| -> Result<Vec<String>> {
            table.texts(key)?.iter().map(|it| Ok(it.then(|it| call_form(it))?.value)).collect()
        };
        let host = Self {
            files: table.all_parsed(keys::FILES)?,
            exclude: table.all_parsed(keys::HOST_EXCLUDE)?.into_iter().map(|it| it.value).collect(),
            lookups: calls(keys::LOOKUPS)?,
            optional: calls(keys::OPTIONAL)?,
            variables: calls(keys::VARIABLES)?,
            allow: table.texts(keys::ALLOW)?.into_iter().map(|name| name.value).collect(),
            place: table.place.clone(),
        };
        if host.files.is_empty() {
            return Err(table.missing(keys::FILES));
        }
        if host.lookups.is_empty() && host.optional.is_empty() && host.variables.is_empty() {
            return Err(table.missing(keys::LOOKUPS));
        }
        Ok(host)
    }
}

/// People write a call as they see it: `module.GetFunction()` is `GetFunction`.
fn call_form(typed: &str) -> Result<String, Invalid> {
    let (path, list) = typed.trim().split_once('(').unwrap_or((typed, ")"));
    let function =
        path.trim_end_matches(['!', ' ']).rsplit(['.', ':', '>']).next().unwrap_or_default();
    let help = "write its name, such as GetFunction, or a form such as getKernel(module, _, name)";
    let (Some(list), true) = (list.strip_suffix(')'), is_identifier(function)) else {
        return Err(Invalid::new(format!("`{typed}` is not a function's name"), help));
    };
    if list.trim().is_empty() {
        return Ok(function.to_owned());
    }
    let arguments: Vec<&str> = list.split(',').map(str::trim).collect();
    let count = |word| arguments.iter().filter(|argument| **argument == word).count();
    if count("name") != 1
        || count("module") > 1
        || 1 + count("module") + count("_") < arguments.len()
    {
        let help = "write `name` once, `module` once at most, and `_` for each other argument";
        return Err(Invalid::new(format!("`{typed}` does not say which argument is which"), help));
    }
    Ok(format!("{function}({})", arguments.join(", ")))
}
