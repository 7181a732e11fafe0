//! Whether the Cargo that runs this build script may use the network. It does not say.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use super::Environment;

const VARIABLE: &str = "CARGO_NET_OFFLINE";

/// `None` where Cargo's command line cannot be read, and the variable is not set.
pub fn is_offline(environment: &Environment) -> Option<bool> {
    let by_variable = environment.get(VARIABLE).map(|_| environment.is_on(VARIABLE));
    let Some((mut arguments, folder)) = command_line(environment) else { return by_variable };
    let files = configuration_files(environment, &folder);
    // An alias may hold flags, and lead to another.
    let mut expanded = Vec::new();
    while let Some((at, words)) = arguments.iter().enumerate().find_map(|(at, name)| {
        let words = files.iter().find_map(|file| alias(file, name))?;
        (!expanded.contains(name)).then_some((at, words))
    }) {
        expanded.extend(arguments.splice(at..=at, words));
    }
    let own = arguments.split(|argument| argument == "--").next().unwrap_or_default();
    if own.iter().any(|argument| argument == "--offline" || argument == "--frozen") {
        return Some(true);
    }
    let apart = own.windows(2).filter(|pair| pair[0] == "--config").map(|pair| &*pair[1]);
    let given = apart.chain(own.iter().filter_map(|it| it.strip_prefix("--config=")));
    let given = given.filter_map(|it| read(&folder.join(it)).or_else(|| it.parse().ok()));
    let setting = |table: &Table| table.get("net")?.get("offline")?.as_bool();
    let by_option = given.filter_map(|table| setting(&table)).next_back();
    Some(by_option.or(by_variable).or_else(|| files.iter().find_map(setting)).unwrap_or(false))
}

/// Cargo's arguments and its working folder, if it is this process's parent.
#[cfg(unix)]
fn command_line(environment: &Environment) -> Option<(Vec<String>, PathBuf)> {
    let parent = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
    if !same_file::is_same_file(parent.join("exe"), environment.path("CARGO")?).ok()? {
        return None;
    }
    let line = fs::read(parent.join("cmdline")).ok()?;
    let arguments = String::from_utf8_lossy(&line).split('\0').map(str::to_owned).collect();
    Some((arguments, parent.join("cwd").read_link().ok()?))
}

#[cfg(not(unix))]
fn command_line(_: &Environment) -> Option<(Vec<String>, PathBuf)> {
    None
}

/// The nearest comes first.
fn configuration_files(environment: &Environment, folder: &Path) -> Vec<Table> {
    let home = || Some(environment.user_folder()?.join(".cargo"));
    let folders = folder.ancestors().map(|above| above.join(".cargo"));
    let folders = folders.chain(environment.path("CARGO_HOME").or_else(home));
    folders
        .filter_map(|it| read(&it.join("config")).or_else(|| read(&it.join("config.toml"))))
        .collect()
}

fn read(file: &Path) -> Option<Table> {
    fs::read_to_string(file).ok()?.parse().ok()
}

fn alias(file: &Table, name: &str) -> Option<Vec<String>> {
    Some(match file.get("alias")?.get(name)? {
        Value::Array(words) => words.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        line => line.as_str()?.split_whitespace().map(str::to_owned).collect(),
    })
}
