//! Host compilers on Linux: g++ under any of its names, and clang++.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use super::compiler::to_compiler;
use super::{BrokenCompiler, Compilers, Family, HostCompiler, PreparedCompiler};
use crate::config::{CompilerChoice, shell};
use crate::diagnostic::Result;
use crate::system::process::{Command, Exit};
use crate::system::{Environment, Machine, Variables};
use crate::toolchain::{Attempt, Unusable};

/// The kind of compiler to advise.
pub const FAMILY: Family = Family::Gcc;
pub const ALLOW_UNSUPPORTED: &[&str] = &["-allow-unsupported-compiler"];
pub const PREPROCESS: &[&str] = &["-E"];

/// The environment for asking a program about itself.
pub fn plain_variables(environment: &Environment) -> Variables {
    // `PATH` is enough for nvcc. Wrappers, and compilers from environment modules, need the others.
    environment.select(|name| matches!(name, "PATH" | "HOME" | "LD_LIBRARY_PATH"))
}

/// Every compiler that `choice` might mean, the preferred first.
pub fn discover(machine: &Machine, choice: &CompilerChoice) -> Result<Compilers> {
    let named = choice.compiler.clone().map(|name| vec![name]);
    let names = named.unwrap_or_else(|| names_on_path(machine.environment));
    let mut seen = Vec::new();
    let mut compilers = Compilers::default();
    for path in names.iter().flat_map(|name| machine.environment.programs(name)) {
        // Two names for one file are one compiler, except for a multi-call wrapper such as ccache.
        let real = dunce::canonicalize(&path).ok();
        let real = real.filter(|real| !real.to_string_lossy().ends_with("ccache"));
        if real.is_none() || !seen.contains(&real) {
            seen.push(real);
            match identify(machine, &path)? {
                Ok(compiler) => compilers.working.push(compiler),
                Err(broken) => compilers.broken.push(broken),
            }
        }
    }
    Ok(compilers)
}

/// The default g++ first, then its other versions from the newest, conda's, and clang++.
fn names_on_path(environment: &Environment) -> Vec<String> {
    let folders = environment.paths("PATH");
    let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let ranked = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let (prefix, version) = name.split_once("g++")?;
        let version =
            if version.is_empty() { u32::MAX } else { version.strip_prefix('-')?.parse().ok()? };
        let kinds = ["", "x86_64-conda-linux-gnu-", "aarch64-conda-linux-gnu-", "clan"];
        let kind = kinds.iter().position(|known| *known == prefix)?;
        Some((kind, Reverse(version), name))
    });
    ranked.collect::<BTreeSet<_>>().into_iter().map(|(_, _, name)| name).collect()
}

fn identify(machine: &Machine, path: &Path) -> Result<Result<HostCompiler, BrokenCompiler>> {
    let key = ("host compiler", path);
    if let Some(compiler) = machine.recall(&key) {
        return Ok(Ok(compiler));
    }
    let command = Command::new(path, plain_variables(machine.environment))
        .args(["-x", "c++", "-E", "/dev/null"])
        .time_limit(machine.probe_time_limit()?);
    let mut run = command.clone().args(["-dM", "-v"]).run()?;
    if run.succeeded()
        && let Some(compiler) = describe(path, &run.text())
    {
        machine.remember(&key, &compiler, [path.to_owned()]);
        return Ok(Ok(compiler));
    }
    // With -v, its complaint is buried in its configuration.
    if matches!(run.exit, Exit::Status(status) if !status.success()) {
        let quiet = command.run()?;
        if !quiet.succeeded() {
            run = quiet;
        }
    }
    Ok(Err(BrokenCompiler::of(path, run)))
}

/// Reads a compiler's predefined macros and search list, which no banner or language setting alters.
fn describe(path: &Path, output: &str) -> Option<HostCompiler> {
    let value = |name: &str| -> Option<u32> {
        output.lines().find_map(|line| {
            line.strip_prefix("#define ")?.strip_prefix(name)?.strip_prefix(' ')?.parse().ok()
        })
    };
    let clang = ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"].map(value);
    let (family, label, [major, minor, patch]) = match clang {
        [Some(_), ..] => (Family::Clang, "clang", clang),
        _ => (Family::Gcc, "gcc", ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"].map(value)),
    };
    let search_list = output.lines().skip_while(|line| !line.starts_with("#include <")).skip(1);
    let folders = search_list
        .map_while(|line| line.strip_prefix(' '))
        .filter_map(|folder| dunce::canonicalize(folder).ok());
    Some(HostCompiler {
        path: path.to_owned(),
        family,
        level: major?,
        name: format!("{label} {}.{}.{}", major?, minor.unwrap_or(0), patch.unwrap_or(0)),
        system_folders: folders.collect(),
    })
}

pub fn prepare(machine: &Machine, compiler: &HostCompiler) -> Attempt<PreparedCompiler> {
    shell::check_path(&compiler.path.to_string_lossy())?;
    let arguments = vec!["-ccbin".into(), compiler.path.clone().into()];
    let variables = plain_variables(machine.environment);
    Ok(PreparedCompiler {
        compiler: compiler.clone(),
        arguments,
        variables,
        package_headers: Vec::new(),
    })
}

pub fn none_found(choice: &CompilerChoice) -> Unusable {
    let Some(name) = &choice.compiler else {
        let problem = "there is no C++ compiler on PATH, and nvcc needs one";
        return Unusable::new(problem, "install g++");
    };
    let problem = format!("the host compiler `{name}` is not on PATH, or is not executable");
    Unusable::new(problem, "install it, or change `host-compiler` in toolchains.toml")
}

pub fn how_to_get(newest: u32) -> String {
    format!("install g++-{newest}, or conda-forge's gxx_linux-64={newest}")
}

pub fn trim_file_macro_arguments(compiler: &HostCompiler, folder: &Path) -> Vec<String> {
    let first_with_option = if compiler.family == Family::Clang { 10 } else { 8 };
    if compiler.level < first_with_option {
        return Vec::new();
    }
    to_compiler(format!("-fmacro-prefix-map={}/=", folder.display())).into()
}
