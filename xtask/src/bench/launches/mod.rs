//! Bindings in each language: a launch beside one packed by hand, and a compile with 20 MB embedded beside one without.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure::{Sample, Table, time};
use super::tools::Tools;

const LAUNCHES: u32 = 100_000_000;
/// Of random data. It becomes about 10 MB of PTX, and as much of machine code.
const TABLE_WORDS: u64 = 560_000;

const KERNELS: &str = r#"
sources = ["image.cu"]
output = "."
arch = "sm_75"
policy.max-ptx-version = "9.9"
binary = [{ output = "image.fatbin", arch = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90"], ptx = false }]
bindings = [
    { language = "csharp", path = "Kernels.cs", embed = EMBED },
    { language = "rust", path = "kernels.rs", embed = EMBED },
    { language = "c", path = "kernels.h", embed = EMBED },
]
"#;

const CSPROJ: &str = r#"<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <OutputType>Exe</OutputType><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
  <AllowUnsafeBlocks>true</AllowUnsafeBlocks><UseAppHost>false</UseAppHost>
</PropertyGroup></Project>"#;

struct Language {
    cases: [&'static str; 2],
    compile: &'static str,
    start: &'static str,
}

const LANGUAGES: [Language; 3] = [
    Language {
        cases: ["launches from C#", "`dotnet build` with embedded code"],
        compile: "dotnet build -c Release -o out --no-incremental --disable-build-servers",
        start: "dotnet out/program.dll",
    },
    Language {
        cases: ["launches from Rust", "`rustc -O` with embedded code"],
        compile: "rustc --edition=2024 -O main.rs -L. -o from-rust",
        start: "./from-rust",
    },
    Language {
        cases: ["launches from C", "`gcc -O2` with embedded code"],
        compile: "gcc -O2 main.c -L. -ldriver -o from-c",
        start: "./from-c",
    },
];

pub fn run(tools: &Tools, folder: &Path, cuda: &str, rounds: u32, table: &mut Table) -> Result<()> {
    let dotnet = crate::programs::find("dotnet", "dotnet-sdk")?;
    let run = |root: &Path, line: &str| -> Result<Sample> {
        let mut words = line.split(' ');
        let mut command = match words.next().unwrap_or_default() {
            "dotnet" => Command::new(&dotnet),
            program => Command::new(program),
        };
        command.args(words).current_dir(root).env("LD_LIBRARY_PATH", root);
        time(command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"))
    };
    let [plain, embedding] = ["plain", "embedding"].map(|name| folder.join(name));
    for (root, embeds) in [(&plain, false), (&embedding, true)] {
        write_project(root, cuda, embeds)?;
        time(&mut tools.ptxbuild(root, &["rebuild"]))?;
        run(root, "gcc -O2 -shared -fPIC driver.c -o libdriver.so")?;
    }
    for _ in 0..rounds {
        for Language { cases: [launches, compiles], compile, start } in LANGUAGES {
            table.add(compiles, run(&embedding, compile)?, "without it", run(&plain, compile)?);
            let launch = |way| run(&plain, &format!("{start} {way} {LAUNCHES}"));
            table.add(launches, launch("bound")?, "packed by hand", launch("by-hand")?);
        }
    }
    let megabytes = |name| anyhow::Ok(fs::metadata(embedding.join(name))?.len() / 1_000_000);
    let (ptx, fatbin) = (megabytes("image.ptx")?, megabytes("image.fatbin")?);
    table.note(format!("{LAUNCHES} launches; {ptx} MB of PTX, and a fat binary of {fatbin} MB."));
    Ok(())
}

fn write_project(root: &Path, cuda: &str, embeds: bool) -> Result<()> {
    let mut source = include_str!("../../../../examples/bindings/gpu/image.cu").to_owned();
    if embeds {
        let words = (0..TABLE_WORDS)
            .map(|at| format!("{},", (at * at).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32));
        source += &format!("__device__ unsigned table[] = {{{}}};\n", String::from_iter(words));
    }
    fs::create_dir(root)?;
    for (name, text) in [
        ("image.cu", source.as_str()),
        ("kernels.toml", &KERNELS.replace("EMBED", &embeds.to_string())),
        ("toolchains.toml", &format!("[toolchain.bench]\ncuda = \"{cuda}\"\n")),
        ("driver.c", include_str!("driver.c")),
        ("main.c", include_str!("main.c")),
        ("main.rs", include_str!("main.rs.in")),
        ("Program.cs", include_str!("Program.cs")),
        ("program.csproj", CSPROJ),
    ] {
        fs::write(root.join(name), text)?;
    }
    Ok(())
}
