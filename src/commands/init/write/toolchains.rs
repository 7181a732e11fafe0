//! toolchains.toml

use std::collections::{BTreeMap, BTreeSet};

use super::toml::{comment, list, string};
use crate::commands::init::search::pins::{Pinned, Proposal};
use crate::commands::init::{Adopted, InitOptions};
use crate::config::{CompilerChoice, Toolchains};
use crate::cuda::Compiler;
use crate::util::text;

const MAIN_TOOLCHAIN: &str = "portable";
pub const ANY_TOOLKIT: &str = ">=12.0";

/// The name of the toolchain of `file`, unless that is the main one.
pub fn own_toolchain(file: &Adopted, proposal: &Proposal) -> Option<String> {
    let has_own_pin = file.toolchain != proposal.main;
    let kind = if file.compiler == Compiler::Nvrtc { "nvrtc" } else { "cuda" };
    let name = format!("{kind}-{}", file.toolchain.pin.to_string().replace('.', "-"));
    (has_own_pin || file.compiler != proposal.compiler).then_some(name)
}

/// What `previous` said about this machine is kept: no PTX file could tell it again.
pub fn render(
    files: &[Adopted],
    proposal: &Proposal,
    previous: Option<&Toolchains>,
    options: &InitOptions,
) -> String {
    let mut text =
        comment("Which compiler ptxbuild uses, and why. `ptxbuild doctor` shows what it finds.")
            + "\n";
    let others = files.iter().filter_map(|file| Some((own_toolchain(file, proposal)?, file)));
    let others = BTreeMap::from_iter(others);
    if !others.is_empty() {
        text += &string("default", MAIN_TOOLCHAIN);
    }
    text += &list("search", previous.iter().flat_map(|previous| &previous.search));
    if previous.is_none_or(|previous| !previous.auto_install) {
        text += "# ";
    }
    text += "auto-install = true # fetch a missing toolkit instead of failing\n";

    let CompilerChoice { compiler, msvc, allow_unsupported } =
        previous.map(|previous| previous.default.host_compiler.clone()).unwrap_or_default();
    let compiler_keys = [
        compiler.map(|compiler| string("host-compiler", compiler)),
        msvc.map(|msvc| string("msvc", msvc)),
        allow_unsupported.then(|| "allow-unsupported-compiler = true\n".to_owned()),
    ];
    let compiler_keys: String = compiler_keys.into_iter().flatten().collect();
    let table = |name: &str, pinned: Pinned, compiler: Compiler, reason: &str| {
        let built = files.iter().filter(|file| file.frozen.is_none() && file.toolchain == pinned);
        let kept = previous.iter().flat_map(|previous| &previous.default.libraries);
        let libraries = BTreeSet::from_iter(built.flat_map(|file| &file.libraries).chain(kept));
        let takes_any = options.takes_any_toolkit(proposal) && name == MAIN_TOOLCHAIN;
        let cuda = if takes_any { string("cuda", ANY_TOOLKIT) } else { string("cuda", pinned.pin) };
        let (libraries, reason) = (list("libraries", libraries), string("reason", reason));
        match compiler {
            Compiler::Nvcc => {
                format!("\n[toolchain.{name}]\n{cuda}{libraries}{reason}{compiler_keys}")
            }
            Compiler::Nvrtc => {
                format!("\n[toolchain.{name}]\n{cuda}compiler = \"nvrtc\"\n{libraries}{reason}")
            }
        }
    };
    let reason = if options.build_time {
        "the kernels compile on each user's machine"
    } else {
        "its PTX must stay within `max-ptx-version` in kernels.toml, or older drivers refuse it"
    };
    text += &table(MAIN_TOOLCHAIN, proposal.main, proposal.compiler, reason);
    for (name, file) in others {
        let archs =
            proposal.others.iter().filter(|(_, it)| **it == file.toolchain).map(|(arch, _)| arch);
        let reason = match file.compiler == proposal.compiler {
            true => format!("for the kernels that target {}", text::join(archs, ", ")),
            false => format!("for the kernels whose PTX {} made", file.compiler),
        };
        text += &table(&name, file.toolchain, file.compiler, &reason);
    }
    text
}
