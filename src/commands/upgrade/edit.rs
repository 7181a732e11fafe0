//! Changes a value in a TOML file, and leaves all else in it as it is.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use crate::config::{KERNELS_FILE, TOOLCHAINS_FILE};
use crate::cuda::{Driver, Isa};
use crate::diagnostic::{Code, Finding, Result};
use crate::util::text;

/// A new value for `[policy]`, in the terms in which it was given.
#[derive(Debug, Clone, Copy)]
pub enum Ceiling {
    Isa(Isa),
    Driver(Driver),
}

/// Sets `key` of the toolchain `name`.
pub fn with_setting(toolchains: &[u8], name: &str, key: &str, value: &str) -> Result<Vec<u8>> {
    edit(TOOLCHAINS_FILE, toolchains, |document| {
        let table = document.get_mut("toolchain")?.get_mut(name)?.as_table_like_mut()?;
        set(table, key, value);
        Some(())
    })
}

pub fn with_ceiling(kernels: &[u8], ceiling: Ceiling) -> Result<Vec<u8>> {
    let (key, other, value) = match ceiling {
        Ceiling::Isa(isa) => ("max-ptx-version", "min-driver", isa.to_string()),
        Ceiling::Driver(driver) => ("min-driver", "max-ptx-version", driver.branch.to_string()),
    };
    edit(KERNELS_FILE, kernels, |document| {
        let policy = document.get_mut("policy")?.as_table_like_mut()?;
        // Of the two keys the stricter counts, so one that is there has to move too.
        let equivalent = match ceiling {
            Ceiling::Isa(isa) => isa.oldest_driver().map(|driver| driver.branch.to_string()),
            Ceiling::Driver(driver) => driver.ceiling().ok().map(|isa| isa.to_string()),
        };
        let has_other = policy.contains_key(other);
        match equivalent.filter(|_| has_other) {
            Some(equivalent) => set(policy, other, &equivalent),
            None => drop(policy.remove(other)),
        }
        if policy.contains_key(key) || !policy.contains_key(other) {
            set(policy, key, &value);
        }
        Some(())
    })
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let mut value = Value::from(text);
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == Some(text) => {}
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, value.into())),
    }
}

/// The file keeps its line ends and its byte order mark. UTF-16 becomes UTF-8.
fn edit(
    name: &str,
    bytes: &[u8],
    change: impl FnOnce(&mut DocumentMut) -> Option<()>,
) -> Result<Vec<u8>> {
    let decoded = text::without_encoding(bytes);
    let edited = str::from_utf8(&decoded).ok().and_then(|old| {
        let mut document: DocumentMut = old.parse().ok()?;
        change(&mut document)?;
        let new = document.to_string().replace("\r\n", "\n");
        Some(if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new })
    });
    let help =
        "save it as UTF-8; or change it by hand, and run `ptxbuild rebuild --accept isa-too-new`";
    let edited = edited.ok_or_else(|| {
        Finding::about(Code::InvalidConfig, name, "cannot be edited without losing something of it")
            .help(help)
    })?;
    let mark =
        if text::Encoding::of(bytes) == text::Encoding::Utf8WithMark { "\u{FEFF}" } else { "" };
    Ok([mark, &edited].concat().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_changes() {
        let old = "\u{FEFF}# why\r\n[toolchain.a]\r\ncuda = 12.8  # here\r\n\r\n[toolchain.b]\r\ncuda = '12.4'\r\n";
        let new = with_setting(old.as_bytes(), "a", "cuda", "13.1").unwrap();
        assert_eq!(String::from_utf8(new).unwrap(), old.replace("12.8", "\"13.1\""));
    }

    #[test]
    fn a_ceiling_keeps_the_key_that_it_was_written_with() {
        let raise = |old: &str| {
            String::from_utf8(
                with_ceiling(old.as_bytes(), Ceiling::Driver(Driver::new(590))).unwrap(),
            )
            .unwrap()
        };
        assert_eq!(
            raise("[policy]\n# old\nmax-ptx-version = \"8.7\"\n"),
            "[policy]\n# old\nmax-ptx-version = \"9.1\"\n"
        );
        assert_eq!(raise("policy = { min-driver = 570 }\n"), "policy = { min-driver = \"590\" }\n");
    }
}
