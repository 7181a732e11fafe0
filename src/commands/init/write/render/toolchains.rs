//! toolchains.toml

use std::collections::BTreeSet;

use super::toml::{comment, list, string};
use crate::commands::init::search::pins::{Pinned, Proposal};
use crate::commands::init::{Adopted, InitOptions};
use crate::config::{HostChoice, Toolchains};
use crate::cuda::Library;
use crate::util::text;

const MAIN_TOOLCHAIN: &str = "portable";
pub const ANY_TOOLKIT: &str = ">=12.0";

pub fn toolchain_name(pinned: Pinned) -> String {
    format!("cuda-{}", pinned.pin.to_string().replace('.', "-"))
}

/// What `previous` said about this machine is kept: no PTX file could tell it again.
pub fn toolchains(
    files: &[Adopted],
    proposal: &Proposal,
    previous: Option<&Toolchains>,
    options: &InitOptions,
) -> String {
    let mut text =
        comment("Which compiler ptxbuild uses, and why. `ptxbuild doctor` shows what it finds.")
            + "\n";
    if !proposal.others.is_empty() {
        text += &string("default", MAIN_TOOLCHAIN);
    }
    text += &list("search", previous.iter().flat_map(|previous| &previous.search));
    if previous.is_none_or(|previous| !previous.auto_install) {
        text += "# ";
    }
    text += "auto-install = true # fetch a missing toolkit instead of failing\n";

    let HostChoice { compiler, msvc, allow_unsupported } =
        previous.map(|previous| previous.default.host.clone()).unwrap_or_default();
    let host = [
        compiler.map(|compiler| string("host-compiler", compiler)),
        msvc.map(|msvc| string("msvc", msvc)),
        allow_unsupported.then(|| "allow-unsupported-compiler = true\n".to_owned()),
    ];
    let host: String = host.into_iter().flatten().collect();
    let table = |name: &str, pinned: Pinned, reason: &str| {
        let built = files.iter().filter(|file| file.frozen.is_none() && file.toolchain == pinned);
        let libraries: BTreeSet<&Library> = built
            .flat_map(|file| &file.libraries)
            .chain(previous.iter().flat_map(|previous| &previous.default.libraries))
            .collect();
        format!(
            "\n[toolchain.{name}]\n{}{}{}{host}",
            string(
                "cuda",
                if options.takes_any_toolkit(proposal) && name == MAIN_TOOLCHAIN {
                    ANY_TOOLKIT.to_owned()
                } else {
                    pinned.pin.to_string()
                }
            ),
            list("libraries", libraries),
            string("reason", reason)
        )
    };
    let reason = match options.build_time {
        true => "the kernels compile on each user's machine",
        false => {
            "its PTX must stay within `max-ptx-version` in kernels.toml, or older drivers refuse it"
        }
    };
    text += &table(MAIN_TOOLCHAIN, proposal.main, reason);
    for other in proposal.others.values().collect::<BTreeSet<_>>() {
        let archs =
            proposal.others.iter().filter(|(_, pinned)| *pinned == other).map(|(arch, _)| arch);
        text += &table(
            &toolchain_name(*other),
            *other,
            &format!("for the kernels that target {}", text::join(archs, ", ")),
        );
    }
    text
}
