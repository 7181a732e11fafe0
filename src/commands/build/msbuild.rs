//! What the NuGet package needs to know of a project. Its PtxBuild.targets is the only reader.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::{Bindings, Language, RelPath};
use crate::diagnostic::{IoContext, Result};
use crate::graph::{Artifact, Project, ShippedNames};
use crate::host::bindings::resources_symbol;
use crate::system::Environment;
use crate::system::write::write_whole;
use crate::util::{files, text};

const ITEMS_FILE: &str = "items.proj";
const ASSETS_FILE: &str = "project.assets.json";
const PACKAGE: &str = "PtxBuild";

/// The package asks through variables, which no shell takes apart.
pub struct MsBuild {
    /// Holds NuGet's account of the dependencies.
    obj: PathBuf,
    /// The folder of MSBuild's project, if that compiles bindings.
    compiling: Option<PathBuf>,
}

impl MsBuild {
    pub fn asking(environment: &Environment) -> Option<Self> {
        let compiling = environment.path("_PTXBUILD_CSHARP").map(|it| files::resolved(&it));
        Some(Self { obj: environment.path("_PTXBUILD_OBJ")?, compiling })
    }

    pub fn tell(&self, project: &Project) -> Result<()> {
        write_if_new(
            &project.store().folder.with_file_name(ITEMS_FILE),
            self.items(project).as_bytes(),
        )?;
        let assets = as_private(&self.obj.join(ASSETS_FILE));
        assets.map_or(Ok(()), |it| {
            write_if_new(&self.obj.join("ptxbuild").join(ASSETS_FILE), it.as_bytes())
        })
    }

    /// A project whose one target returns the bindings to compile, and each output with what to do with it.
    fn items(&self, project: &Project) -> String {
        let item = |path: &RelPath, kind: &str, name: &str| {
            let (path, name) =
                (escaped(&project.roots.place(path).display().to_string()), escaped(name));
            format!(
                "    <Item Include=\"{path}\" PtxBuildKind=\"{kind}\" PtxBuildName=\"{name}\" />\n"
            )
        };
        let (mut items, mut embedded) = (String::new(), HashSet::new());
        for artifact in project.artifacts() {
            if let Artifact::Bindings(table) = artifact
                && self.compiles(project, table)
            {
                items += &item(&table.path, "Bindings", &resources_symbol(table));
                let record = project.committed.lock.versions(&table.path).first();
                items.extend(record.map(|it| format!("    <!-- {} -->\n", it.hash)));
                let knows_all = table.path.in_out().is_some();
                embedded
                    .extend(table.modules.iter().filter(|_| table.embed).map(|it| (it, knows_all)));
            }
        }
        let names = ShippedNames::of(project);
        for artifact in project.artifacts().iter().filter(|it| it.is_shipped()) {
            // Bindings that are committed know only files that are.
            let is_committed = artifact.path().in_out().is_none();
            let has = |ptx| {
                embedded.contains(&(ptx, true))
                    || (is_committed && embedded.contains(&(ptx, false)))
            };
            let is_embedded = match artifact {
                Artifact::Binary(binary) => binary.inputs().any(|it| has(&it.path)),
                _ => has(artifact.path()),
            };
            let kind = if is_embedded { "Resource" } else { "File" };
            items += &item(artifact.path(), kind, &names.get(artifact.path()));
        }
        let target = r#"<Target Name="List" Returns="@(Item)" />"#;
        format!("<Project>\n  <ItemGroup>\n{items}  </ItemGroup>\n  {target}\n</Project>\n")
    }

    /// Bindings in the folder of another C# project are that one's.
    fn compiles(&self, project: &Project, table: &Bindings) -> bool {
        let is_project = |folder: &&Path| {
            files::list(folder)
                .iter()
                .any(|it| it.path().extension().is_some_and(|it| it == "csproj"))
        };
        let place = project.roots.place(&table.path);
        let owner =
            place.ancestors().skip(1).find(is_project).filter(|_| table.path.in_out().is_none());
        table.language == Language::CSharp
            && self
                .compiling
                .as_ref()
                .is_some_and(|own| owner.is_none_or(|it| files::resolved(it) == *own))
    }
}

/// The file as it would be had the reference said `PrivateAssets="all"`. `dotnet pack` takes dependencies from there.
fn as_private(assets: &Path) -> Option<String> {
    let mut all: Value = serde_json::from_slice(&fs::read(assets).ok()?).ok()?;
    for framework in all.pointer_mut("/project/frameworks")?.as_object_mut()?.values_mut() {
        let dependencies = framework.get_mut("dependencies").and_then(Value::as_object_mut);
        for (_, own) in
            dependencies.into_iter().flatten().filter(|it| it.0.eq_ignore_ascii_case(PACKAGE))
        {
            own.as_object_mut()?.insert("suppressParent".to_owned(), "All".into());
        }
    }
    Some(all.to_string())
}

/// Builds for several frameworks share a folder, and Windows replaces no file that one of them is reading.
fn write_if_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let is_there = || fs::read(path).is_ok_and(|old| old == bytes);
    if is_there() {
        return Ok(());
    }
    write_whole(path, &[bytes])
        .or_else(|cause| is_there().then_some(()).ok_or(cause))
        .cannot("write", path)
}

/// MSBuild's own escapes also keep XML's characters out.
fn escaped(plain: &str) -> String {
    let spelled = |c: char| match c.is_ascii_control() || "%*?@$();'\"<>&".contains(c) {
        true => format!("%{:02X}", u32::from(c)),
        false => c.to_string(),
    };
    text::join(plain.chars().map(spelled), "")
}
