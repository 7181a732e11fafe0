//! Every kind of type, name and path, in each language.

use std::process::Command;

use serde_json::{Value, json};

use super::compilers::{self, HOSTS, Host};
use crate::support::{Project, Run};

const ODD_PATH: &str = "odd */\"\"\"??/</summary>\u{202e}`é.ptx";

/// Frozen, so it has no types.
const ODD_PTX: &str = ".version 8.0\n.target sm_90\n// \"\"\"\" */ ??/\\\n.global .b8 bytes[6];\n\
    .entry odd(.param .u64 a, .param .align 16 .b8 b[32], .param .f32 c)\n\
    .reqntid 8, 4 .explicitcluster .reqnctapercluster 2 { ret; }\n";

const KERNELS: &str = r#"
sources = ["hard.cu"]
output = "ptx/{name}.{arch}.ptx"
arch = "sm_75"
policy.max-ptx-version = "8.7"
bindings = [
    { language = "csharp", path = "csharp/Kernels.g.cs", namespace = "Hard.event", embed = true },
    { language = "rust", path = "rust/src/kernels.rs", embed = true },
    { language = "c", path = "c/kernels.h", namespace = "ex", embed = true },
    { language = "json", path = "kernels.json", embed = true },
]
kernel = [
    { name = "type", source = "other.cu", arch = ["sm_75", "sm_86"] },
    { name = "odd", output = 'ODD_PATH', frozen = true, reason = "written by hand" },
]
"#;

fn hard_project() -> Project {
    let project = Project::with_kernels(&[]);
    project
        .write("kernels.toml", KERNELS.replace("ODD_PATH", ODD_PATH))
        .write("hard.cu", include_str!("hard.cu"))
        .write("other.cu", include_str!("other.cu"))
        .write(ODD_PATH, ODD_PTX)
        .write("csharp/Program.cs", include_str!("hard.cs"))
        .write("rust/src/main.rs", include_str!("hard.rs.in"))
        .write("c/main.c", include_str!("hard.c"));
    project.run("rebuild").ok();
    project
}

fn numbers(text: &str, separator: &str) -> Vec<u8> {
    text.split(separator).map(|number| number.parse().unwrap()).collect()
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|item| item[key] == name).unwrap()
}

#[test]
fn hard_types_and_names_compile_in_each_language_and_a_launch_passes_the_devices_bytes() {
    let project = hard_project();
    let ptx = project.read("ptx/hard.sm_75.ptx");
    let document: Value = serde_json::from_str(&project.read("kernels.json")).unwrap();
    the_json_has_it_all(&document);

    let hard = named(&document["modules"], "kernel", "hard");
    let parameters = named(&hard["entries"], "name", "hard")["parameters"].as_array().unwrap();
    let sizes: Vec<String> = parameters.iter().map(|it| it["size"].to_string()).collect();
    let (_, everything) = ptx.split_once(&format!(" expected[{}] = {{", sizes[1])).unwrap();
    let expected = [
        vec![254],
        numbers(everything.split_once('}').unwrap().0, ", "),
        0x1122_3344_5566_7788_u64.to_le_bytes().to_vec(),
        vec![0x00, 0x3e],
        vec![0x49, 0x40],
        vec![1],
        7_u64.to_le_bytes().to_vec(),
    ];
    let table_size = 6 * parameters[1]["size"].as_u64().unwrap();

    for host in HOSTS.into_iter().chain([Host::Rust("2021")]) {
        host.compile(&project).ok();
        let output = Run::of(host.command(&project).args(&sizes)).ok().stdout;
        let mut lines = output.splitn(expected.len() + 3, '\n');
        for (index, expected) in expected.iter().enumerate() {
            let passed = numbers(lines.next().unwrap(), " ");
            // In the struct, a zero may be padding.
            let agrees = |(a, b): (&u8, &u8)| a == b || (index == 1 && *b == 0);
            assert!(
                passed.iter().zip(expected).all(agrees),
                "{host:?}: {passed:?} for {expected:?}"
            );
        }
        assert_eq!(lines.next().unwrap(), format!("128 1 {table_size}"), "{host:?}");
        assert_eq!(lines.next().unwrap(), ODD_PATH, "{host:?}");
        // White space at the ends of lines is no part of PTX.
        let trimmed = |text: &str| {
            text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>()
        };
        let embedded: Vec<_> = lines.next().unwrap().split('\0').map(trimmed).collect();
        assert!(embedded == [ODD_PTX, &ptx, ""].map(trimmed), "{host:?}: {embedded:?}");
    }

    project.write("rust/src/lib.rs", "//! A library.\n#![no_std]\n#![forbid(unsafe_code, missing_docs)]\n/// Ours.\npub mod kernels;\n");
    let mut library = compilers::clippy("2024", "rust/src/lib.rs");
    Run::of(library.args(["--crate-type=lib", "--emit=metadata"]).current_dir(&project.root)).ok();
    Run::of(
        Command::new("rustfmt")
            .args(["--edition=2024", "--check"])
            .arg(project.path("rust/src/kernels.rs")),
    )
    .ok();

    // What modules agree on is declared once, and nothing keeps a name that two things could have.
    let rust = project.read("rust/src/kernels.rs");
    for present in [
        "struct Agreed ",
        "struct Hidden ",
        "struct HardDisputed ",
        "struct TypeSm86Holder ",
        "mod type_sm_75 ",
    ] {
        assert!(rust.contains(present), "{present}");
    }
    for absent in ["struct Disputed ", "struct Holder ", "const FOO_BAR:", "const OVERLOADED:"] {
        assert!(!rust.contains(absent), "{absent}");
    }
    for file in ["csharp/Kernels.g.cs", "rust/src/kernels.rs", "c/kernels.h", "kernels.json"] {
        assert!(project.read(file).is_ascii(), "{file}");
    }
}

fn the_json_has_it_all(document: &Value) {
    let odd = named(&document["modules"], "kernel", "odd");
    assert_eq!(
        (&odd["path"], odd["ptx"].as_str().map(str::trim_end)),
        (&json!(ODD_PATH), Some(ODD_PTX.trim_end()))
    );
    assert_eq!(
        odd["entries"][0]["bounds"],
        json!({"max_threads": null, "required_block": [8, 4, 1], "required_cluster": [2, 1, 1],
            "max_cluster_blocks": null, "needs_cluster": true})
    );
    assert_eq!(
        odd["entries"][0]["parameters"][2],
        json!({"name": null, "type": "float", "size": 4, "align": 4})
    );

    let hard = named(&document["modules"], "kernel", "hard");
    let parameters = &named(&hard["entries"], "name", "hard")["parameters"];
    assert_eq!(
        parameters[2],
        json!({"name": "data", "type": "float*", "size": 8, "align": 8, "pointee": "float"})
    );
    assert_eq!(
        named(&parameters[1]["fields"], "name", "flags")["fields"][0],
        json!({"name": "a", "type": "unsigned int", "offset": 0, "size": 4, "bits": [0, 3]})
    );
    assert_eq!(
        named(&hard["variables"], "name", "gain"),
        &json!({"name": "gain", "type": "float", "size": 4})
    );
    assert_eq!(
        named(&hard["types"], "name", "Mode")["values"][2],
        json!({"name": "top", "value": 255})
    );
    for (name, align) in
        [("Everything", 32), ("float4", 16), ("__half2", 4), ("Packed", 1), ("Flags", 4)]
    {
        assert_eq!(named(&hard["types"], "name", name)["align"], align, "{name}");
    }
}
