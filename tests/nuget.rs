//! The NuGet package in target/dist, in .NET projects that have no other feed, and no ptxbuild or Cargo on `PATH`.

#[allow(dead_code, unused_imports, reason = "tests/cli uses the rest")]
#[path = "cli/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::time::SystemTime;

use support::{CUDA_12_8, Project, Run, kernel, tools};

const DIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/dist");
const REFERENCE: &str = concat!(
    r#"<PackageReference Include="PtxBuild" Version=""#,
    env!("CARGO_PKG_VERSION"),
    r#"" />"#
);
const EXE: &str = "<OutputType>Exe</OutputType>";
const BINDINGS: &str = "[[bindings]]\nlanguage = 'csharp'\npath = 'app/Kernels.cs'\n";
const PRINT_THE_PTX: &str = "System.Console.Write(System.Text.Encoding.ASCII.GetString(Gpu.AModule.Files.Choose(12080, 8, 6).Bytes));";
const COMPILING: &str = "Roslyn/bincore/csc.dll";

/// Its folder's name has what a shell or MSBuild could take apart.
fn solution() -> Project {
    let mut project = Project::empty("a (ü) & 100%").configured(&["a"]);
    let (home, feed) = (project.home(), project.sandbox.join("feed"));
    fs::create_dir(&feed).unwrap();
    let sources =
        format!(r#"<add key="a" value="{DIST}" /><add key="b" value="{}" />"#, feed.display());
    let sources = format!(
        "<configuration><packageSources><clear />{sources}</packageSources></configuration>"
    );
    project.write("nuget.config", sources).write("app/Program.cs", PRINT_THE_PTX);
    project.set("HOME", home).set("PATH", "/usr/bin:/bin").set("DOTNET_ROOT", tools::dotnet_root());
    for name in
        ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "DOTNET_CLI_TELEMETRY_OPTOUT", "DOTNET_NOLOGO"]
    {
        project.set(name, "1");
    }
    project.set("MSBUILDDISABLENODEREUSE", "1").set("UseSharedCompilation", "false");
    // Each slows the start of the many short processes.
    project.set("DOTNET_TieredPGO", "0").set("DOTNET_EnableWriteXorExecute", "0");
    add(&project, "app", EXE, REFERENCE);
    project
}

fn add(project: &Project, name: &str, properties: &str, items: &str) {
    let framework = "<TargetFramework>net8.0</TargetFramework>";
    let framework = if properties.contains("TargetFrameworks") { "" } else { framework };
    let groups = format!(
        "<PropertyGroup>{framework}{properties}</PropertyGroup><ItemGroup>{items}</ItemGroup>"
    );
    project.write(
        &format!("{name}/{name}.csproj"),
        format!(r#"<Project Sdk="Microsoft.NET.Sdk">{groups}</Project>"#),
    );
}

fn dotnet(project: &Project, arguments: &str) -> Run {
    Run::of(project.program(tools::dotnet_root().join("dotnet")).args(arguments.split(' ')))
}

/// What the program in `folder` would give to the driver.
fn loaded(project: &Project, folder: &str) -> String {
    let ptx =
        Run::of(project.program(project.path(folder).join("app")).current_dir("/")).ok().stdout;
    assert!(ptx.contains(".entry a(") && ptx.ends_with('\0'), "{ptx}");
    ptx
}

fn at(project: &Project, place: &str) -> String {
    project.path(place).display().to_string()
}

const ONE: &str = "1065353216";
const TWO: &str = "1073741824";

#[test]
fn committed_ptx_is_checked_with_no_cuda_mended_and_shipped() {
    let mut project = solution();
    project.append("kernels.toml", BINDINGS);
    dotnet(&project, "build app -t:RebuildPtx").ok();
    project.offer(&[]);
    dotnet(&project, "build app -v:n").ok().says(COMPILING).says("0 Warning(s)");
    dotnet(&project, "build app -v:n").ok().never_says(COMPILING);
    assert!(loaded(&project, "app/bin/Debug/net8.0").contains(ONE));

    project.write("gpu/a.cu", kernel("a", "2"));
    let stale = at(&project, "gpu/a.cu : error stale: ptx/a.ptx is stale");
    dotnet(&project, "build app").exits(1).says(&stale).says("RebuildPtx").never_says("MSB3073");
    dotnet(&project, "publish app --no-build -c Debug").exits(1).says(&stale);
    project.offer(&[CUDA_12_8]);
    dotnet(&project, "build app -t:RebuildPtx").ok();
    // Its content counts, and not its time.
    let ptx = File::options().write(true).open(project.path("ptx/a.ptx")).unwrap();
    ptx.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    dotnet(&project, "publish app -c Debug -o published").ok();
    for folder in ["published", "app/bin/Debug/net8.0"] {
        assert!(loaded(&project, folder).contains(TWO));
    }

    project.replace("gpu/a.cu", "int n", "unsigned n");
    dotnet(&project, "build app -t:RebuildPtx").exits(1).says("a.cu : error signature-changed");
    dotnet(&project, "build app -t:RebuildPtx -p:PtxBuildArgs=--accept-changes").ok();
}

#[test]
fn what_goes_to_out_is_compiled_in_the_build_and_shipped() {
    let project = solution();
    project.replace("kernels.toml", "\"ptx\"", "\"{out}\"");
    project.append("kernels.toml", &BINDINGS.replace("app", "{out}"));
    let in_the_ide = "build app -p:DesignTimeBuild=true -p:SkipCompilerExecution=true -t:Compile -getItem:Compile";
    dotnet(&project, in_the_ide).ok();
    let out = project.path("app/obj/Debug/net8.0/ptxbuild");
    assert!(out.exists() && !out.join("out/a.ptx").exists());
    dotnet(&project, "build app -c Release -p:PtxBuildBuildArgs=--arch=80").ok();
    dotnet(&project, "build app").ok();
    dotnet(&project, "publish app --no-build -o as-built").ok();
    assert!(loaded(&project, "as-built").contains(".target sm_80"));
    dotnet(&project, "build app -v:n").ok().never_says(COMPILING);

    project.write("gpu/a.cu", "\n\n".to_owned() + &kernel("a", "missing"));
    dotnet(&project, "build app").exits(1).says(&at(&project, "gpu/a.cu(3): error compile-failed"));
    dotnet(&project, in_the_ide).ok().says("out/Kernels.cs");
    project.write("gpu/a.cu", kernel("a", "2"));
    dotnet(&project, "publish app -o published").ok();
    assert!(loaded(&project, "published").contains(TWO));
    dotnet(&project, "clean app").ok();
    assert!(!out.exists());
}

#[test]
fn two_libraries_keep_their_own_kernels_of_one_name() {
    let project = solution();
    for (name, value) in [("Gpu", "1"), ("Other", "2")] {
        add(&project, name, "", REFERENCE);
        let bindings = format!("{}namespace = '{name}'", BINDINGS.replace("app/", ""));
        project.write(&format!("{name}/kernels.toml"), project.read("kernels.toml") + &bindings);
        project.write(&format!("{name}/toolchains.toml"), project.read("toolchains.toml"));
        project
            .write(&format!("{name}/gpu/a.cu"), kernel("a", value))
            .run(&format!("-C {name} rebuild"))
            .ok();
    }
    add(
        &project,
        "app",
        EXE,
        r#"<ProjectReference Include="../Gpu/Gpu.csproj;../Other/Other.csproj" />"#,
    );
    project.append("app/Program.cs", &PRINT_THE_PTX.replace("Gpu", "Other"));
    dotnet(&project, "build app").ok();
    let both = loaded(&project, "app/bin/Debug/net8.0");
    assert!(both.contains(ONE) && both.contains(TWO));
}

#[test]
fn embedded_code_becomes_resources_and_so_part_of_a_single_file() {
    let project = solution();
    // No project's folder holds these bindings, and `de` is no culture.
    project
        .append("kernels.toml", &BINDINGS.replace("app", "generated"))
        .append("kernels.toml", "embed = true\n");
    project.append("kernels.toml", "[[binary]]\noutput = 'bin/{name}.de.fatbin'\narch = 'sm_90'\n");
    project.append("kernels.toml", "[[binary]]\noutput = '{out}/late.cubin'\narch = 'sm_90'\n");
    project.append("app/Program.cs", "\nSystem.Console.Error.Write(Gpu.AModule.Fatbin.Length);");
    project.append(
        "app/Program.cs",
        "\nSystem.Console.Error.Write(typeof(Gpu.Dim3).Assembly.GetManifestResourceNames()[0]);",
    );
    project.run("rebuild").ok();
    let single = "-p:PublishSingleFile=true -p:EnableSingleFileAnalyzer=false --no-self-contained";
    dotnet(&project, &format!("publish app -o published {single}")).ok();
    assert!(loaded(&project, "published").contains(ONE));
    assert_eq!(
        fs::read_dir(project.path("published/ptx/app")).unwrap().count(),
        1,
        "only late.cubin is a file"
    );
    let size = project.path("bin/a.de.fatbin").metadata().unwrap().len();
    Run::of(&mut project.program(project.path("published/app"))).says(&format!("{size}ptx/a.ptx"));
}

#[test]
fn a_library_for_several_frameworks_packs_its_kernels_and_does_not_depend_on_ptxbuild() {
    let project = solution();
    project.append("kernels.toml", &BINDINGS.replace("app", "lib")).run("rebuild").ok();
    let frameworks = "<TargetFrameworks>net8.0;net8.0-browser</TargetFrameworks>";
    add(&project, "lib", frameworks, REFERENCE);
    dotnet(&project, "build lib -t:RebuildPtx").ok().says("1 fresh");
    dotnet(&project, "pack lib -m -o ../feed").ok().never_says("warning");

    add(&project, "app", EXE, r#"<PackageReference Include="lib" Version="1.0.0" />"#);
    project.remove("kernels.toml").remove("ptx/a.ptx");
    dotnet(&project, "publish app -o published").ok();
    assert!(loaded(&project, "published").contains(ONE));
    assert!(!project.read("app/obj/project.assets.json").contains("PtxBuild"));
}

#[test]
fn several_projects_share_one_kernels_toml() {
    let project = solution();
    project.append("kernels.toml", &BINDINGS.replace("app", "lib"));
    project
        .append("kernels.toml", "[[binary]]\noutput = '{out}'\narch = 'sm_90'\n")
        .run("rebuild")
        .ok();
    add(&project, "lib", "", REFERENCE);
    add(
        &project,
        "app",
        EXE,
        &format!(r#"{REFERENCE}<ProjectReference Include="../lib/lib.csproj" />"#),
    );
    add(&project, "second", "", REFERENCE);
    project.replace(
        "app/app.csproj",
        "../lib/lib.csproj",
        "../lib/lib.csproj;../second/second.csproj",
    );
    dotnet(&project, "publish app -m -o published").ok().never_says("warning");
    assert!(
        loaded(&project, "published").contains(ONE)
            && project.path("published/ptx/a.fatbin").exists()
    );

    add(&project, "app", EXE, r#"<ProjectReference Include="../lib/lib.csproj" />"#);
    dotnet(&project, "publish app -o again").ok();
    assert!(loaded(&project, "again").contains(ONE));
}

#[test]
fn a_system_with_no_binary_gets_one_line_and_can_name_its_own() {
    let project = solution();
    project.append("kernels.toml", BINDINGS).run("rebuild").ok();
    let build = "build app -p:_PtxBuildSystem=osx-arm64";
    dotnet(&project, build)
        .exits(1)
        .says("PtxBuild has no binary for osx-arm64")
        .says("1 Error(s)");
    dotnet(&project, &format!("{build} -p:PtxBuild={}", env!("CARGO_BIN_EXE_ptxbuild"))).ok();
}
