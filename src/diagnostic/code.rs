//! Every finding's code. `commands/explain.rs` has the cause and the fix of each.

use std::str::FromStr;

use crate::util::text::{self, Invalid};

macro_rules! codes {
    ($($variant:ident = $name:literal,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($variant),+
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }
    };
}

codes! {
    IsaTooNew = "isa-too-new",
    Stale = "stale",
    Edited = "edited",
    Unlocked = "unlocked",
    Replaced = "replaced",
    MissingOutput = "missing-output",
    Orphan = "orphan",
    TargetMismatch = "target-mismatch",
    EntryAdded = "entry-added",
    EntryRemoved = "entry-removed",
    SignatureChanged = "signature-changed",
    VariableChanged = "variable-changed",
    UnknownEntry = "unknown-entry",
    StaleBindings = "stale-bindings",
    NoTypes = "no-types",
    Spills = "spills",
    BlockLimit = "block-limit",
    UnloadableBytes = "unloadable-bytes",
    InvalidPtx = "invalid-ptx",
    AssembleFailed = "assemble-failed",
    CompileFailed = "compile-failed",
    ToolchainNotFound = "toolchain-not-found",
    UnsupportedArch = "unsupported-arch",
    NotReproducible = "not-reproducible",
    Unverified = "unverified",
    ScriptMismatch = "script-mismatch",
    NoImage = "no-image",
    UnknownCompatibility = "unknown-compatibility",
    InvalidBinary = "invalid-binary",
    LoadFailed = "load-failed",
    NoDriver = "no-driver",
    ForeignHeader = "foreign-header",
    IncludeCase = "include-case",
    MixedBuilds = "mixed-builds",
    CompilerWarning = "compiler-warning",
    NoEntry = "no-entry",
    HostDifference = "host-difference",
    ProjectCompiler = "project-compiler",
    Skipped = "skipped",
    Ignored = "ignored",
    LockConflict = "lock-conflict",
    InvalidLock = "invalid-lock",
    InvalidConfig = "invalid-config",
    InstallFailed = "install-failed",
    Usage = "usage",
    Io = "io",
    Interrupted = "interrupted",
}

impl FromStr for Code {
    type Err = Invalid;

    fn from_str(typed: &str) -> Result<Self, Invalid> {
        let name = typed.trim().to_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|code| code.name() == name).ok_or_else(|| {
            let help = text::suggest(&name, "codes", Self::ALL.iter().map(|code| code.name()));
            Invalid::new(format!("`{typed}` is not a finding's code"), help)
        })
    }
}
