//! JSON Schemas of both TOML files, for editors. tests/cli/schemas.rs ties them to the parser.
//!
//! They know the keys and their shapes, and are as lenient as the parser about how a value is typed.

use serde_json::{Value, json};

use super::File;

pub fn files() -> [File; 2] {
    [("kernels", kernels()), ("toolchains", toolchains())].map(|(name, table)| {
        let head = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "$comment": "`cargo xtask generate` writes this file.",
            "title": format!("ptxbuild's {name}.toml"),
        });
        (format!("schemas/{name}.schema.json"), format!("{:#}\n", merged([head, table])))
    })
}

fn merged<const N: usize>(objects: [Value; N]) -> Value {
    objects.iter().filter_map(Value::as_object).flatten().map(|(k, v)| (k, v.clone())).collect()
}

fn table(required: &[&str], properties: Value) -> Value {
    json!({
        "type": "object",
        "additionalProperties": false,
        "required": required,
        "properties": properties,
    })
}

fn text(description: &str, example: &str) -> Value {
    json!({ "description": description, "type": "string", "examples": [example] })
}

/// A version may be typed as a number, and is then read as written.
fn version(description: &str, example: &str) -> Value {
    merged([text(description, example), json!({ "type": ["string", "number"] })])
}

fn switch(description: &str, default: bool) -> Value {
    json!({ "description": description, "type": "boolean", "default": default })
}

/// A list of `item`. One item may stand for a list of one.
fn list(item: Value) -> Value {
    let kinds = item["type"].as_array().cloned().unwrap_or_else(|| vec![item["type"].clone()]);
    let either = [vec![json!("array")], kinds].concat();
    json!({
        "description": item["description"],
        "type": either,
        "items": { "type": item["type"] },
        "examples": [item["examples"]],
    })
}

fn tables(description: &str, table: Value) -> Value {
    json!({ "description": description, "type": "array", "items": table })
}

fn output() -> Value {
    text(
        "A folder, or a path ending in .ptx with {name}, {arch}, {cc} or {dir} in it. {out} is the folder of a build.",
        "gpu/ptx",
    )
}

fn compile_keys() -> Value {
    json!({
        "arch": list(version("The architecture to compile for. Several need {arch} in `output`. `native` is for {out}.", "sm_75")),
        "std": version("The C++ standard. The default is c++17.", "c++17"),
        "include": list(text("Folders to search for headers. {dir} and a leading ${VARIABLE} work. They add up in file order.", "gpu/include")),
        "flags": list(text("More flags for nvcc. They add up in file order.", "--use_fast_math")),
    "types": switch("Also lock the C++ names and types of parameters and variables. It costs a second compile.", false),
    "resources": list(version("Record each entry's registers, spills and memory on these architectures.", "sm_86")),
    })
}

fn policy_keys() -> Value {
    json!({
        "max-ptx-version": version("The newest PTX ISA that may be committed.", "8.7"),
        "min-driver": version("The oldest driver branch that must load the PTX.", "570"),
        "gpus": list(version("Each kernel needs an output that runs on each of these.", "sm_86")),
    "max-spill-bytes": { "description": "The most that one entry may spill. It needs `resources`.", "type": ["integer", "string"], "examples": [0] },
    })
}

/// What both an `[[override]]` and a `[[kernel]]` may set.
fn setting_keys() -> Value {
    let own = json!({
        "toolchain": text("The name of a toolchain in toolchains.toml.", "portable"),
        "assemble": switch("Whether ptxas must accept the PTX. Turning it off needs a `reason`.", true),
        "frozen": switch("Record the output as it stands, and never compile it.", false),
        "reason": text("Why these kernels differ.", "mma.sync on bf16 needs Ampere"),
    });
    merged([compile_keys(), policy_keys(), own])
}

fn some_kernels() -> Value {
    list(text("Kernel names or globs. The default is all.", "*"))
}

fn binary() -> Value {
    table(
        &["output", "arch"],
        json!({
            "kernels": some_kernels(),
            "output": text("A path that ends in .fatbin or .cubin, with the placeholders of `output`.", "bin/{name}.fatbin"),
            "arch": list(version("The architectures to make machine code for.", "sm_86")),
            "ptx": switch("Whether a fat binary also holds the PTX, for later GPUs.", true),
        }),
    )
}

fn bindings() -> Value {
    table(
        &["language", "path"],
        json!({
            "language": text("csharp, rust, c or json.", "csharp"),
            "path": text("The file to generate.", "src/Kernels.g.cs"),
            "namespace": text("The namespace in C#, or the prefix in C.", "Example.Cuda"),
            "kernels": some_kernels(),
            "embed": switch("Make the modules' bytes part of the program.", false),
        }),
    )
}

fn host() -> Value {
    table(
        &["files"],
        json!({
            "files": list(text("Globs of the host program's source files.", "src/**/*.cs")),
            "exclude": list(text("Globs of files to leave out of `files`.", "src/tests/**")),
            "lookups": list(text("Functions whose first string literal names an entry.", "GetFunction")),
            "optional": list(text("The same, but a missing entry is a warning.", "TryGetFunction")),
            "allow": list(text("Names that are known to be absent.", "probe")),
        }),
    )
}

fn kernels() -> Value {
    let ceiling = json!({ "description": "What `check` holds every PTX file to. It needs `max-ptx-version` or `min-driver`, unless all goes to {out}.", });
    let overriding = json!({ "kernels": list(text("Kernel names or globs. With a slash, globs of sources' paths.", "*_mma")) });
    let named = json!({
        "name": text("The kernel's name. The default is the source's stem.", "reduce_f16"),
        "source": text("The file to compile. A frozen kernel may have none.", "gpu/reduce.cu"),
        "output": output(),
    });
    let own = json!({
        "sources": list(text("Globs of the files to compile. A kernel's name is its file's stem.", "gpu/*.cu")),
        "exclude": list(text("Globs of files to leave out of `sources`.", "gpu/bench_*.cu")),
        "output": output(),
        "launcher": list(text("A program to run nvcc through, with its arguments.", "sccache")),
        "policy": merged([ceiling, table(&[], policy_keys())]),
        "override": tables(
            "Other settings for some kernels. An exact name beats a glob.",
            table(&["kernels"], merged([overriding, setting_keys()])),
        ),
        "fallback-arch": list(version("What `native` means where there is no GPU.", "sm_75")),
        "binary": tables("Machine code, made from the PTX.", binary()),
        "bindings": tables("Generated code that lets the host's compiler check each launch.", bindings()),
        "host": tables("Host code whose lookups of entries by name are checked.", host()),
        "kernel": tables(
            "One source built a second way, or an output with its own name.",
            table(&[], merged([named, setting_keys()])),
        ),
    });
    table(&[], merged([own, compile_keys()]))
}

fn toolchains() -> Value {
    let toolchain = json!({
        "cuda": version("The pin: \"12.8\" for any 12.8, or \"12.8.93\" for one nvcc build. For {out}, a range such as \">=12.0\".", "12.8"),
        "libraries": list(text("Libraries whose headers the toolkit must have: cublas, cufft, curand or cusparse. Installing fetches them.", "curand")),
        "reason": text("Why this version. It is shown when the pin cannot be met.", "emits PTX ISA 8.7"),
        "host-compiler": text("The host compiler's name or path.", "g++-13"),
        "msvc": version("On Windows, the MSVC toolset to use.", "14.44"),
        "allow-unsupported-compiler": switch("Try a host compiler that the toolkit does not support.", false),
    });
    let top = json!({
        "default": text("The toolchain of kernels that name none. Needed when there are several.", "portable"),
        "search": list(text("More folders that may hold toolkits. Globs, ~ and ${VARIABLE} work.", "/opt/cuda-*")),
        "auto-install": switch("Install a missing pin, and do not fail.", false),
        "toolchain": {
            "description": "The toolchains, each under its name.",
            "type": "object",
            "minProperties": 1,
            "additionalProperties": table(&["cuda"], toolchain),
        },
    });
    table(&["toolchain"], top)
}
