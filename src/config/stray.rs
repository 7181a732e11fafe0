//! What to say of a key that its table may not hold.

use super::keys::{self, Scope};
use crate::util::text;

/// Where the key belongs, or else what may have been meant.
pub fn help(scope: Scope, name: &str) -> String {
    let top = if scope == Scope::Toolchain { Scope::Toolchains } else { Scope::Top };
    match scope {
        Scope::Bindings if name == keys::OUTPUT.name => "here it is called `path`".to_owned(),
        // Each is one letter from a key of this table.
        Scope::Override if name == keys::KERNEL.name => suggest(scope, name),
        Scope::Kernel if name == keys::SOURCES.name => suggest(scope, name),
        Scope::Toolchains if Scope::Toolchain.has(name) => {
            format!("`{name}` belongs in a [toolchain.NAME] table")
        }
        Scope::Toolchains => suggest(scope, name),
        _ if top.has(name) => format!("move `{name}` above the first table"),
        Scope::Toolchain => suggest(scope, name),
        _ if Scope::Policy.has(name) => format!("`{name}` belongs in the [policy] table"),
        _ if Scope::Override.has(name) && Scope::Kernel.has(name) => {
            format!("`{name}` belongs in an [[override]] or a [[kernel]]")
        }
        _ => suggest(scope, name),
    }
}

fn suggest(scope: Scope, name: &str) -> String {
    let mut names: Vec<_> = scope.keys().map(|key| key.name).collect();
    // Only the top level lists `include` before `flags`.
    let include = names.iter().position(|name| *name == keys::INCLUDE.name);
    if let (Some(at), false) = (include, scope == Scope::Top) {
        names.swap(at, at + 1);
    }
    text::suggest(name, "keys here", names)
}
