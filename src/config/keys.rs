//! Each key of the two files, declared once: for the readers in `tables`, and for
//! `cargo xtask generate`, which writes the JSON Schemas and the reference's tables.

/// A kind of table. `Top` is kernels.toml's top level, and `Toolchains` is toolchains.toml's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Top,
    Policy,
    Override,
    Kernel,
    Binary,
    Bindings,
    Host,
    Toolchains,
    Toolchain,
}

impl Scope {
    pub fn keys(self) -> impl Iterator<Item = &'static Key<'static>> {
        ALL.iter().filter(move |key| key.scopes.contains(&self))
    }

    pub fn has(self, name: &str) -> bool {
        self.keys().any(|key| key.name == name)
    }
}

/// A key of kernels.toml or toolchains.toml.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub name: &'static str,
    /// The tables that may hold it.
    pub scopes: &'static [Scope],
    /// A line of TOML. A switch's gives its default, and a table has none.
    pub example: &'a str,
    #[cfg(feature = "cli")]
    pub shape: Shape,
    #[cfg(feature = "cli")]
    pub is_required: bool,
    /// Markdown, whose links start from docs/.
    #[cfg(feature = "cli")]
    pub description: &'static str,
}

/// What a key's value looks like. A version is text that may be typed as a number.
#[cfg(feature = "cli")]
#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Texts,
    Version,
    Versions,
    Bytes,
    Switch,
    TextOrFalse,
    SwitchOrVersions,
    Table(Scope),
    Tables(Scope),
    NamedTables(Scope),
}

/// Makes a constant of each key, and `ALL`, in whose order messages and the reference list them.
macro_rules! keys {
    ($($(#[doc = $description:literal])+ $constant:ident: $name:literal $(= $example:expr)?,
        $shape:ident $(($inner:ident))? in $($scope:ident)|+ $(, required = $required:literal)?;
    )+) => {
        $(pub const $constant: Key = Key {
            name: $name,
            scopes: &[$(Scope::$scope),+],
            example: concat!($($name, " = ", stringify!($example))?),
            #[cfg(feature = "cli")] shape: Shape::$shape $((Scope::$inner))?,
            #[cfg(feature = "cli")] is_required: false $(|| $required)?,
            #[cfg(feature = "cli")] description: concat!($($description),+).trim_ascii(),
        };)+
        pub const ALL: &[Key] = &[$($constant),+];
    };
}

keys! {
    /// Names or globs. A pattern with a slash, such as `audio/**`, matches the paths of sources. One that matches nothing is an error.
    OVERRIDE_KERNELS: "kernels" = ["reduce", "*_mma"], Texts in Override, required = true;
    /// The kernel's name. Default: the source's stem.
    NAME: "name" = "reduce_f16", Text in Kernel;
    /// The file to compile. A frozen kernel may have none.
    SOURCE: "source" = "gpu/reduce.cu", Text in Kernel;

    /// Files, folders or globs (`*`, `**`, `?`, `[ab]`, `{a,b}`). Each source is a *kernel*, named after its file's stem.
    /// Wildcards skip hidden names, and follow links to folders. `**` enters each folder once. Generated sources start with [`{out}`](build-time.md#generated-sources-and-headers).
    SOURCES: "sources" = ["gpu/*.cu"], Texts in Top;
    /// Files, folders or globs to leave out of `sources`. A PTX file that one ending in `.ptx` matches is no `orphan`.
    EXCLUDE: "exclude" = ["gpu/bench_*.cu"], Texts in Top;
    /// Where the PTX goes: a folder, or a path that ends in `.ptx`, with [the placeholders](#output-paths) `{name}`, `{arch}`, `{cc}`, `{dir}` and `{out}`.
    /// `false` [keeps no PTX](machine-code.md#keeping-no-ptx).
    OUTPUT: "output" = "gpu/ptx", TextOrFalse in Top | Override | Kernel;
    /// One [architecture](#architectures), or a list. A list needs `{arch}` or `{cc}` in `output`. `native`, `all` and `all-major` are for `{out}`.
    ARCH: "arch" = "sm_75", Versions in Top | Override | Kernel;
    /// The C++ standard. Default `"c++17"`. It is always passed, because nvcc's own default follows the host compiler.
    STD: "std" = "c++17", Version in Top | Override | Kernel;
    /// Header folders, which add up. A folder may hold `{dir}`, or start with `{out}` or [a `${VARIABLE}`](#an-sdk-by-variable).
    INCLUDE: "include" = ["gpu/include"], Texts in Top | Override | Kernel;
    /// [nvcc flags](#flags), which add up.
    FLAGS: "flags" = ["--use_fast_math"], Texts in Top | Override | Kernel;
    /// A program to compile through, with its arguments, such as [sccache](teams.md).
    LAUNCHER: "launcher" = ["sccache"], Texts in Top;
    /// [What every output must meet](#the-policy). It needs `max-ptx-version` or `min-driver`, unless all goes to `{out}`.
    POLICY: "policy", Table(Policy) in Top;
    /// Other settings for some kernels. An exact name beats a glob.
    OVERRIDE: "override", Tables(Override) in Top;
    /// One more kernel. Use it to build a source a second way. To replace the kernel that `sources` gives, `exclude` the source.
    KERNEL: "kernel", Tables(Kernel) in Top;
    /// A name from toolchains.toml.
    TOOLCHAIN: "toolchain" = "portable", Text in Override | Kernel;
    /// `false` skips the test by ptxas, for PTX that it cannot judge, such as OptiX programs. It needs a `reason`.
    ASSEMBLE: "assemble" = true, Switch in Override | Kernel;
    /// `true` [records the file as it stands](#frozen-outputs), and never compiles it.
    FROZEN: "frozen" = false, Switch in Override | Kernel;
    /// More files, folders or globs that a frozen file [was made from](#frozen-outputs). They add up, and may hold `{name}` and `{dir}`.
    INPUTS: "inputs" = ["src/{name}.jl"], Texts in Override | Kernel;
    /// Why these kernels differ: a note for the next reader.
    REASON: "reason" = "mma.sync on bf16 needs Ampere", Text in Override | Kernel;
    /// `true` also guards [the C++ types](interface.md#types) of parameters and variables. It costs a second compile.
    TYPES: "types" = false, Switch in Top | Override | Kernel;
    /// The architectures on which to record each entry's [registers, spills and memory](machine-code.md#registers-and-spills).
    RESOURCES: "resources" = ["sm_86"], Versions in Top | Override | Kernel;
    /// What `arch = "native"` means on a machine with no GPU. One architecture, or a list.
    FALLBACK_ARCH: "fallback-arch" = "sm_75", Versions in Top;
    /// [Fat binaries and cubins](machine-code.md#fat-binaries-and-cubins), made from the PTX.
    BINARY: "binary", Tables(Binary) in Top;
    /// [Generated host code](bindings.md#keys), which lets the host's compiler check each launch.
    BINDINGS: "bindings", Tables(Bindings) in Top;
    /// [Host code whose kernel names are checked](lookups.md).
    HOST: "host", Tables(Host) in Top;

    /// The [ISA limit](#choosing-the-isa-limit): the newest `.version` that an output may have.
    MAX_PTX_VERSION: "max-ptx-version" = "8.7", Version in Policy | Override | Kernel;
    /// The ISA limit, given as the oldest driver to support. If both are set, the stricter counts.
    MIN_DRIVER: "min-driver" = "570", Version in Policy | Override | Kernel;
    /// Each kernel needs an output that runs on each of these.
    GPUS: "gpus" = ["sm_86"], Versions in Policy | Override | Kernel;
    /// The most that an entry [may spill](machine-code.md#registers-and-spills). It needs `resources`.
    MAX_SPILL_BYTES: "max-spill-bytes" = 0, Bytes in Policy | Override | Kernel;

    /// `"csharp"`, `"rust"`, `"c"` (a header for C and C++) or `"json"`.
    LANGUAGE: "language" = "csharp", Text in Bindings, required = true;
    /// The file to write. Commit it, unless the path starts with [`{out}`](build-time.md).
    PATH: "path" = "src/Kernels.g.cs", Text in Bindings, required = true;
    /// In C#, the namespace; default `Gpu`. In C, the prefix of every name; default `gpu`.
    NAMESPACE: "namespace" = "Example.Cuda", Text in Bindings;
    /// Kernels' names or globs. Default: all.
    KERNELS: "kernels" = ["*"], Texts in Bindings | Binary;
    /// `true` makes the PTX and the machine code part of the program.
    EMBED: "embed" = false, Switch in Bindings;
    /// In C#, `"internal"` keeps the bindings out of a library's API. Default `"public"`.
    VISIBILITY: "visibility" = "internal", Text in Bindings;
    /// A path that ends in `.fatbin`, `.cubin` or [`.optixir`](machine-code.md#optix-ir), or a folder for fat binaries. It takes the placeholders of the PTX's `output`.
    BINARY_OUTPUT: "output" = "gpu/bin/{name}.fatbin", Text in Binary, required = true;
    /// The architectures to make machine code for. `[]` gives a fat binary of PTX alone. Only OptiX-IR has no such key.
    BINARY_ARCH: "arch" = ["sm_80", "sm_90"], Versions in Binary;
    /// The PTX that a fat binary also holds, for other GPUs: `true` for all, which is the default, `false`, or that for some architectures.
    PTX: "ptx" = ["sm_90"], SwitchOrVersions in Binary;
    /// `true` [links its kernels](machine-code.md#linking) into one module.
    LINK: "link" = false, Switch in Binary;

    /// Files, folders or globs of the host program's code.
    FILES: "files" = ["src/**/*.cs"], Texts in Host, required = true;
    /// Files, folders or globs to leave out of `files`.
    HOST_EXCLUDE: "exclude" = ["src/tests/**"], Texts in Host;
    /// The functions whose first string names an entry. A form such as `getKernel(module, name)` says which argument is which.
    LOOKUPS: "lookups" = ["GetFunction"], Texts in Host;
    /// As `lookups`, but a miss is a warning.
    OPTIONAL: "optional" = ["TryGetFunction"], Texts in Host;
    /// As `lookups`, for the functions that name a variable.
    VARIABLES: "variables" = ["cuModuleGetGlobal"], Texts in Host;
    /// Names that are known to be absent.
    ALLOW: "allow" = ["probe"], Texts in Host;

    /// The toolchain of kernels that name none. Optional when there is one.
    DEFAULT: "default" = "portable", Text in Toolchains;
    /// More places to [look for toolkits](toolkits.md). Globs, `~` and `${VARIABLE}` work. An entry for another system,
    /// or with an unset variable, is skipped, and `doctor` says so. So one file serves every machine.
    SEARCH: "search" = ["/opt/cuda-*"], Texts in Toolchains;
    /// Install a missing toolkit instead of failing.
    AUTO_INSTALL: "auto-install" = false, Switch in Toolchains;
    /// One table for each toolchain, under its name.
    TOOLCHAINS: "toolchain", NamedTables(Toolchain) in Toolchains, required = true;
    /// The CUDA version to compile with, which messages call the *pin*. `"12.8"` is any 12.8, `"12.8.93"` is one nvcc
    /// build, and `"12.8.1"` is the build in that release. A range, such as `">=12.0, <13"`, is allowed if all the
    /// toolchain's outputs are made [at build time](build-time.md).
    CUDA: "cuda" = "12.8", Version in Toolchain, required = true;
    /// `"nvcc"`, the default; or [`"nvrtc"`](nvrtc.md), which is faster and needs no host compiler.
    COMPILER: "compiler" = "nvrtc", Text in Toolchain;
    /// Libraries whose headers the kernels include, such as `["curand"]`; also `cublas`, `cufft` and `cusparse`.
    /// A toolkit [without them](toolkits.md#libraries) does not match, and installing fetches them.
    LIBRARIES: "libraries" = ["curand"], Texts in Toolchain;
    /// Why this version. Shown by `doctor`, and when no toolkit matches.
    TOOLCHAIN_REASON: "reason" = "emits PTX ISA 8.7", Text in Toolchain;
    /// Linux: the name or path of the C++ compiler. Default: the first that the toolkit supports.
    HOST_COMPILER: "host-compiler" = "g++-13", Text in Toolchain;
    /// Windows: the [toolset](windows.md), such as `"14.44"`. Default: the newest that the toolkit supports.
    MSVC: "msvc" = "14.44", Version in Toolchain;
    /// Use a host compiler beyond the toolkit's bounds if no other is there.
    ALLOW_UNSUPPORTED_COMPILER: "allow-unsupported-compiler" = false, Switch in Toolchain;
}
