//! A `dotnet build` with nothing to do: with the NuGet package, beside one that only copies the PTX.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::contender::Contender;
use super::measure::{QUICK_REPEATS, Table, medians, time};
use crate::{programs, repository};

const PACKAGE: &str = concat!(
    r#"<PackageReference Include="PtxBuild" Version=""#,
    env!("CARGO_PKG_VERSION"),
    r#"" />"#
);
const COPY: &str = r#"<None Include="../**/*.ptx" Exclude="../with*/**" LinkBase="ptx" CopyToOutputDirectory="PreserveNewest" />"#;

pub fn run(contender: &Contender, rounds: u32, table: &mut Table) -> Result<()> {
    let (dotnet, root) = (programs::find("dotnet", "dotnet-sdk")?, &contender.root);
    contender.time(&["rebuild", "--accept-changes"])?;
    let feed =
        format!(r#"<clear /><add key="dist" value="{}/target/dist" />"#, repository().display());
    contender.write(
        "nuget.config",
        &format!("<configuration><packageSources>{feed}</packageSources></configuration>"),
    )?;
    for (name, item) in [("with", PACKAGE), ("without", COPY)] {
        fs::create_dir(root.join(name))?;
        let framework =
            "<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>";
        let groups =
            format!("<PropertyGroup>{framework}</PropertyGroup><ItemGroup>{item}</ItemGroup>");
        contender.write(
            format!("{name}/a.csproj"),
            &format!(r#"<Project Sdk="Microsoft.NET.Sdk">{groups}</Project>"#),
        )?;
    }
    let build = |name| {
        let mut build = Command::new(&dotnet);
        build
            .args(["build", name])
            .current_dir(root)
            .env("NUGET_PACKAGES", root.join("with-packages"));
        time(
            build
                .env("UseSharedCompilation", "false")
                .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
        )
    };
    for _ in 0..rounds {
        let times = medians(QUICK_REPEATS, || Ok(vec![build("with")?, build("without")?]))?;
        table.add("`dotnet build` with nothing to do", times[0], "without the package", times[1]);
    }
    Ok(())
}
