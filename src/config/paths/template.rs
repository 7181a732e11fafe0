//! An output's path, with placeholders still in it.

use std::str::FromStr;

use super::{OUT, UNKEPT};
use crate::config::{FileKind, RelPath};
use crate::cuda::Arch;
use crate::util::text::{self, Invalid};

const PLACEHOLDERS: [&str; 5] = ["{name}", "{arch}", "{cc}", "{dir}", OUT];

#[derive(Debug, Clone, PartialEq)]
pub struct Template {
    /// As written: a `..` may follow `{dir}`, which is not known yet.
    text: String,
    pub kind: FileKind,
}

impl Template {
    /// A path with no ending is a folder, for files of the first kind that `suits`.
    fn parse(text: &str, suits: fn(FileKind) -> bool) -> Result<Self, Invalid> {
        let kinds = FileKind::CODE.iter().filter(|(_, kind)| suits(*kind));
        let endings: Vec<String> = kinds.map(|(ending, _)| format!(".{ending}")).collect();
        let path: RelPath = text.parse()?;
        let rest = PLACEHOLDERS.iter().fold(text.to_owned(), |rest, known| rest.replace(known, ""));
        if let Some(start) = rest.find(['{', '}']) {
            let unknown = rest[start..].split_inclusive('}').next().unwrap_or_default();
            let help = text::suggest(unknown, "placeholders", PLACEHOLDERS);
            return Err(Invalid::new(format!("`{unknown}` is not a placeholder"), help));
        }
        let is_folder = FileKind::of_code(&path).is_none() && !path.file_name().contains("{name}");
        let whole =
            if is_folder { format!("{text}/{{name}}{}", endings[0]) } else { text.to_owned() };
        let path = RelPath::root().join(&whole);
        if text.matches(OUT).count() != usize::from(path.in_out().is_some()) {
            return Err(Invalid::new(
                "{out} is the folder of a build, so a path starts with it and stays in it",
                "write it as in \"{out}/{name}.ptx\"",
            ));
        }
        let endings = endings.join(" or ");
        let help = match FileKind::of_code(&path) {
            Some(kind) if suits(kind) => return Ok(Self { text: whole, kind }),
            Some(kind) if kind.is_binary() => {
                "machine code is made from the PTX, by a [[binary]] table".to_owned()
            }
            _ => format!("add {endings}, or name only a folder"),
        };
        Err(Invalid::new(format!("`{text}` does not end in {endings}"), help))
    }

    pub fn of_binary(text: &str) -> Result<Self, Invalid> {
        Self::parse(text, FileKind::is_binary)
    }

    /// Stands in for the path of PTX that is not kept. It gives the lock a name for its record.
    pub fn unkept(is_build_time: bool) -> Self {
        let store = if is_build_time { OUT } else { "." };
        Self {
            text: format!("{store}/{UNKEPT}/{{dir}}/{{name}}.{{arch}}.ptx"),
            kind: FileKind::Ptx,
        }
    }

    /// The stem without the architecture, or else the folder's name, if that is the same for every kernel.
    pub fn common_name(&self) -> Option<String> {
        if self.text.contains("{name}") || self.text.contains("{dir}") {
            return None;
        }
        let path = RelPath::root().join(&self.text);
        let bare = |name: &str| {
            let name = name.replace("{arch}", "").replace("{cc}", "").replace(OUT, "");
            Some(name.trim_matches(['_', '-', '.']).to_owned()).filter(|it| !it.is_empty())
        };
        bare(path.stem()).or_else(|| bare(path.parent().file_name()))
    }

    /// What stands before and after `{name}`, if that is its one placeholder.
    pub fn pattern(&self) -> Option<(String, String)> {
        let path = RelPath::root().join(&self.text);
        let (before, after) = path.as_str().split_once("{name}")?;
        (!before.contains('{') && !after.contains('{'))
            .then(|| (before.to_owned(), after.to_owned()))
    }

    pub fn has_arch(&self) -> bool {
        ["{arch}", "{cc}"].iter().any(|placeholder| self.text.contains(placeholder))
    }

    pub fn is_build_time(&self) -> bool {
        self.text.contains(OUT)
    }

    /// The path, if it is the same for every kernel.
    pub fn fixed(&self) -> Option<RelPath> {
        Some(RelPath::root().join(&self.text)).filter(|path| !path.as_str().contains('{'))
    }

    /// `arch` is needed only if it [has one](Self::has_arch).
    pub fn expand(
        &self,
        name: &str,
        folder: &RelPath,
        arch: Option<Arch>,
    ) -> Result<RelPath, Invalid> {
        let arch = arch.map(|arch| arch.to_string()).unwrap_or_default();
        let text =
            self.text.replace("{arch}", &arch).replace("{cc}", arch.trim_start_matches("sm_"));
        let folder = folder.as_str().replace("..", if text.contains(UNKEPT) { "_" } else { ".." });
        let path = RelPath::root().join(&text.replace("{dir}", &folder).replace("{name}", name));
        if path.in_out().is_some() != self.is_build_time() {
            Err(Invalid::new(
                format!("`{name}` would go to {path}, outside {OUT}"),
                "leave {dir} out of `output`",
            ))
        } else if path.leaves_root() {
            let help = "outputs stay under the folder of kernels.toml: move that file up, or the output down";
            Err(Invalid::new(format!("{path} is outside the project"), help))
        } else {
            Ok(path)
        }
    }
}

impl FromStr for Template {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::parse(text, |kind| kind == FileKind::Ptx)
    }
}
