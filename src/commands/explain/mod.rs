//! `explain`: the cause and the fix of each finding. docs/findings.md is made from this.

pub mod driver;

use serde::Serialize;

use crate::diagnostic::Code;

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub code: &'static str,
    /// That of a driver's error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u16>,
    pub cause: &'static str,
    pub fix: &'static str,
}

pub fn all() -> impl Iterator<Item = Explanation> {
    Code::ALL.iter().copied().map(explain)
}

pub fn explain(code: Code) -> Explanation {
    let (cause, fix) = match code {
        Code::IsaTooNew => (
            "The PTX's `.version` is above the limit in `[policy]`, or a rebuild would raise it. A driver refuses any \
             ISA newer than its own, whatever the code does, so the program stops loading for users of older drivers.",
            "Rebuild with a toolkit that emits an allowed ISA. Raise `max-ptx-version` only if you mean to drop \
             those drivers. A rise within the limit needs `--accept isa-too-new`.",
        ),
        Code::Stale => (
            "The source, a header, the flags or the CUDA version changed after the PTX was built. Or a new file would \
             be read in place of a header. The committed PTX is not what the source says.",
            "Run `ptxbuild rebuild`, and commit the PTX with kernels.lock. A frozen file needs new bytes, or \
             `--accept stale` if the change does not touch it.",
        ),
        Code::Edited => (
            "An output is not the file that kernels.lock describes: it was edited, or built by something else. In PTX, \
             white space at the ends of lines and of the file does not count.",
            "Run `ptxbuild rebuild` to restore it. To keep a change, make it in the source. For a frozen file, \
             `--accept edited` records the new bytes.",
        ),
        Code::Unlocked => (
            "kernels.lock has no record of this output, so nothing ties it to its source.",
            "Run `ptxbuild rebuild`, and commit kernels.lock. To replace a file that nvcc did not make, it needs \
             `--accept unlocked`. In a build folder nothing can be accepted: move the file away.",
        ),
        Code::Replaced => (
            "A command replaced a file that ptxbuild had not written, such as an output that was edited, or built \
             by something else, and that git's HEAD does not hold. A copy of it is kept below \
             .ptxbuild/replaced, which git ignores.",
            "If the old file held a change of yours, make that in the source. Delete the copy once you do not need it.",
        ),
        Code::MissingOutput => (
            "kernels.toml asks for this file, and it does not exist.",
            "Run `ptxbuild rebuild`, and commit the file. Check that .gitignore does not hide it.",
        ),
        Code::Orphan => (
            "A `.ptx` file lies among the outputs, with no source and no record. ptxbuild cannot rebuild it and \
             never deletes it. `[policy]` still applies to it. Or a file of any kind has lost its record, and \
             was kept because ptxbuild may not have written it.",
            "Delete it if nothing loads it. Or add its source to kernels.toml, or a `[[kernel]]` with `frozen = true`.",
        ),
        Code::TargetMismatch => (
            "The PTX's `.target` is not the architecture that kernels.toml gives it. A higher target does not run \
             on older GPUs; a lower one may lack features.",
            "If the file is right, add an `[[override]]` with its `arch`. If kernels.toml is, run \
             `ptxbuild rebuild --accept target-mismatch`.",
        ),
        Code::EntryAdded => (
            "The new PTX has an entry point that the old one lacks. Beside `entry-removed`, that is often a rename \
             or a lost `extern \"C\"`.",
            "If it is meant, run `ptxbuild rebuild --accept entry-added`.",
        ),
        Code::EntryRemoved => (
            "An entry point, or a whole locked output, is gone. A program that looks it up by name fails at run time.",
            "Restore it, or update its callers and run `ptxbuild rebuild --accept entry-removed`.",
        ),
        Code::SignatureChanged => (
            "An entry kept its name, but its parameters or launch bounds changed, or it needs dynamic shared memory \
             now. With `types = true`, a parameter's C++ type and place count too. The driver does not check \
             arguments, so an old caller passes garbage.",
            "Update its callers, then run `ptxbuild rebuild --accept signature-changed`.",
        ),
        Code::VariableChanged => (
            "A `__constant__` or `__device__` variable was removed, renamed or resized, or lost its initial value. \
             Or one with no initial value was added. With `types = true`, its C++ type counts too. The host fills or \
             reads a variable by its name and size.",
            "Update the host's code, then run `ptxbuild rebuild --accept variable-changed`.",
        ),
        Code::UnknownEntry => (
            "The host's code, in a file that a `[[host]]` table names, asks for an entry or a variable that no output \
             has, or that the module which it asks does not have. That lookup fails at run time. It is a warning \
             if only some of the policy's GPUs lack the name.",
            "Correct the name, or add the kernel. If the program copes with the miss, list the name under `allow`.",
        ),
        Code::StaleBindings => (
            "A file of `[[bindings]]` is missing, or is not what kernels.lock and the outputs give. The host would be \
             compiled against kernels that are not the ones it loads.",
            "Run `ptxbuild rebuild`, which needs no CUDA for this, and commit the file. Keep formatters away from it.",
        ),
        Code::NoTypes => (
            "The C++ types come from a second compile with `-G`. It failed, or disagreed with the PTX, so only this \
             output's names and sizes are compared. It is an error if bindings need those types. If the lock \
             has types that would be lost, it needs `--accept no-types`. Or the warning names single types that \
             cannot be described, and all the others are guarded.",
            "Make the source compile with `-G`, and run `ptxbuild rebuild --force`. Or set `types = false` for that \
             kernel in an `[[override]]`, and leave it out of the bindings.",
        ),
        Code::BlockLimit => (
            "The threads of a block share 65,536 registers. This entry now takes so many that a launch with 1,024 \
             threads, or with as many as its own bound allows, fails.",
            "Launch it with no more threads than the warning names. Or give it `__launch_bounds__(N)`, and ptxas \
             leaves room for N threads.",
        ),
        Code::Spills => (
            "An entry has more values than registers, so ptxas stores some in memory, which is slow. It is a warning \
             when an entry spills more than before, and an error past `max-spill-bytes`.",
            "Loosen its `__launch_bounds__` or `-maxrregcount`, unroll less, or split the kernel. If it is fast enough, \
             raise `max-spill-bytes` for it in an `[[override]]`.",
        ),
        Code::UnloadableBytes => (
            "The file has a byte order mark, is UTF-16, or holds a non-ASCII character or a NUL. The driver refuses \
             it. Editors and PowerShell's `>` do this.",
            "Run `ptxbuild rebuild`, or save the file as plain ASCII.",
        ),
        Code::InvalidPtx => (
            "The file is not a whole PTX module: it is empty, cut short, a Git LFS pointer, or has conflict markers. \
             Or no driver loads it: its `.version` is below its target's or does not exist, its addresses have 32 \
             bits, a name has a dot or is defined twice, it has more shared memory, constant memory or parameters \
             than a GPU takes, or it uses a function that nothing defines.",
            "Run `ptxbuild rebuild`. For an LFS pointer, run `git lfs pull`. Relocatable code needs a device link, \
             or a place in kernels.toml with `-rdc=true`.",
        ),
        Code::AssembleFailed => (
            "ptxas rejects this PTX for its own target, so the driver would reject it too. Typical causes: \
             inline assembly that the target lacks, too much shared memory, an undefined function.",
            "Fix the source, or raise the kernel's `arch`. For PTX that ptxas cannot judge, such as OptiX programs, \
             set `assemble = false` with a `reason`.",
        ),
        Code::CompileFailed => (
            "The compiler failed, or gave no usable PTX. Its own message is part of the finding.",
            "Fix the source or its flags. `-v` shows the command.",
        ),
        Code::ToolchainNotFound => (
            "No usable toolkit has the CUDA version that toolchains.toml asks for. ptxbuild never uses another.",
            "`ptxbuild doctor` says why each toolkit was passed over. `ptxbuild toolchain install` fetches that version. \
             `search` or `PTXBUILD_CUDA_PATHS` names one in an unusual place.",
        ),
        Code::UnsupportedArch => (
            "The CUDA version in toolchains.toml cannot build an architecture in kernels.toml.",
            "Choose another architecture, or give those kernels another `toolchain` in an `[[override]]`.",
        ),
        Code::NotReproducible => (
            "Compiling the source does not give the committed bytes, or a flag such as `-G` makes nvcc's output vary.",
            "`ptxbuild rebuild --force` replaces the file with what the source gives; `ptxbuild diff` shows the change.",
        ),
        Code::Unverified => (
            "`init` could not compile a file with the nvcc that made it, or read a build file's commands, so flags in kernels.toml are guessed \
             from the PTX and the scripts. A wrong guess can change results at the next rebuild.",
            "`ptxbuild init --force --install` fetches that nvcc, and `--commands` reads a build's log. Or check the flags by hand.",
        ),
        Code::ScriptMismatch => (
            "A build script gives a kernel other flags than those that built its committed PTX, so running that \
             script would change the kernel. `init` wrote the flags that the PTX has.",
            "If the script is right, change `flags` in kernels.toml. Then retire the script, or let it call \
             `ptxbuild rebuild`.",
        ),
        Code::NoImage => (
            "There is no code that the named GPU and driver can run, so loading or launching fails there.",
            "Build for that GPU's architecture, or include PTX for an older one. Relocatable code that calls out must \
             be linked first.",
        ),
        Code::UnknownCompatibility => (
            "The GPU, the driver or an image lies outside ptxbuild's tables, and the general rules do not decide.",
            "Upgrade ptxbuild, or run `ptxbuild audit --load` on such a machine.",
        ),
        Code::InvalidBinary => (
            "A cubin, fat binary, object, archive or wheel is cut short, has a header that contradicts it, or is past \
             one of audit's limits of size. Or it is a Git LFS pointer, or git or an editor changed it as if it were text. \
             Or the images of a fat binary disagree on an entry or a variable.",
            "Build or download it again. For an LFS pointer, run `git lfs pull`. Mark device code `binary` in \
             .gitattributes. Keep `__CUDA_ARCH__` out of what the host relies on.",
        ),
        Code::LoadFailed => (
            "This machine's driver refused the code, or did not find one of its kernels. Its own error is part of the finding.",
            "`ptxbuild audit --gpu` with this GPU gives the reason, if the headers show one. If not, build the file again.",
        ),
        Code::NoDriver => (
            "`--load` found no NVIDIA driver, or the driver found no GPU.",
            "Run it on a machine with a GPU, or predict with `--gpu` and `--driver`.",
        ),
        Code::ForeignHeader => (
            "A compile read a header by an absolute path outside the project, its `include` folders, the toolkit and \
             the system. `check` cannot tell when it changes, and every `rebuild` compiles that kernel again.",
            "Copy it into the project, or reach it through `include`.",
        ),
        Code::IncludeCase => (
            "An `#include`, or a path in kernels.toml, differs from the file's name in letter case, or has a \
             backslash. Windows finds the file; Linux does not.",
            "Write the path as it is on disk, with `/`.",
        ),
        Code::MixedBuilds => (
            "Outputs of one toolchain were built by several patch releases of nvcc. toolchains.toml allows them all, but `verify` \
             needs each of those builds.",
            "`ptxbuild rebuild --force` builds them all with one. To keep it so, set `cuda` to a full build, such as \"12.8.93\".",
        ),
        Code::CompilerWarning => (
            "nvcc compiled the kernel, and had something to say about it.",
            "Fix the source, or silence the warning with `-diag-suppress` in `flags`.",
        ),
        Code::NoEntry => (
            "The source compiled to a module with no kernel. A template gives none until it is instantiated, and an \
             `#if` may have switched the rest off.",
            "Instantiate the kernel, as in `template __global__ void fill<float>(float*);`. If the file is only \
             there to be included, `exclude` it.",
        ),
        Code::HostDifference => (
            "MSVC treats something in this kernel or its settings otherwise than gcc does, so Windows and Linux build \
             different PTX from it. Or it uses `wchar_t`, whose sign differs on an Arm host.",
            "The message names the cause and the remedy. Or build this kernel on one system only.",
        ),
        Code::ProjectCompiler => (
            "`verify` ran an nvcc or a host compiler that the project itself holds or names. Whoever wrote the project \
             could have made that program give any bytes.",
            "To verify a change that you do not trust, use a toolkit of your own: name it with `--nvcc`.",
        ),
        Code::Skipped => (
            "Something among the inputs could not be read or understood, so the result says nothing of it.",
            "The message names it and the cause. Remove the cause, or leave it out of the command.",
        ),
        Code::Ignored => (
            "A rule of git's ignores an output or kernels.lock. It would never be committed, so `check` would fail in CI.",
            "Change the rule that `git check-ignore -v PATH` shows, or use `git add --force`.",
        ),
        Code::LockConflict => (
            "kernels.lock has merge conflict markers.",
            "Resolve the sources, then run `ptxbuild rebuild`. It keeps each record that matches the files.",
        ),
        Code::InvalidLock => (
            "kernels.lock is damaged, or was written by a later ptxbuild.",
            "Restore it from version control, or upgrade ptxbuild.",
        ),
        Code::InvalidConfig => (
            "kernels.toml or toolchains.toml is missing or has a mistake.",
            "The message shows the line and the fix. `ptxbuild init` writes both files.",
        ),
        Code::InstallFailed => (
            "A toolkit could not be installed. Nothing half-installed is left.",
            "Remove the cause in the message, or install CUDA yourself and name its folder in `PTXBUILD_CUDA_PATHS`.",
        ),
        Code::Usage => {
            ("The command line, or a `PTXBUILD_` variable, has a mistake.", "See `ptxbuild help`.")
        }
        Code::Io => (
            "A file could not be read or written.",
            "Remove the cause in the message, and run the command again.",
        ),
        Code::Interrupted => (
            "Ctrl-C or a termination signal stopped the command and its compilers.",
            "Run it again. Finished compiles are cached.",
        ),
    };
    Explanation { code: code.name(), number: None, cause, fix }
}
