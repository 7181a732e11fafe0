//! What a person reads.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

use crate::support::{Project, kernel};

/// All that a command writes to a terminal that is so wide.
fn on_a_terminal(project: &Project, arguments: &str, columns: u16) -> String {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::unlockpt(&ours).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs =
        rustix::fs::open(pty::ptsname(&ours, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
    termios::tcsetwinsize(
        &theirs,
        Winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 },
    )
    .unwrap();
    let mut command = project.command(arguments);
    command.env("TERM", "xterm").env("NO_COLOR", "1").stdin(Stdio::null());
    let mut child = command.stdout(theirs.try_clone().unwrap()).stderr(theirs).spawn().unwrap();
    drop(command);
    let mut bytes = Vec::new();
    // A terminal's end is an error.
    let _ = File::from(ours).read_to_end(&mut bytes);
    child.wait().unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn an_error_in_a_shared_header_is_shown_once_with_the_files_that_it_stops() {
    let project = Project::with_kernels(&[]);
    project.write("gpu/common.cuh", "__device__ int f() { return missing; }\n");
    for (name, value) in [("a", "1"), ("b", "1"), ("c", "also_missing")] {
        project.write(
            &format!("gpu/{name}.cu"),
            format!("#include \"common.cuh\"\n{}", kernel(name, value)),
        );
    }
    let run = project.run("rebuild").exits(1).says("- ptx/a.ptx\n  - ptx/b.ptx\n  - ptx/c.ptx\n");
    for message in
        ["identifier \"missing\" is undefined", "identifier \"also_missing\" is undefined"]
    {
        assert_eq!(run.stdout.matches(message).count(), 1, "{run}");
    }
    assert_eq!(project.json("rebuild").stdout.matches("identifier \\\"missing").count(), 3);
}

#[test]
fn warnings_come_from_the_cache_too_and_rows_say_whether_the_code_changed() {
    let project = Project::with_kernels(&[]);
    project
        .write("gpu/a.cu", kernel("a", "1; int unused"))
        .run("rebuild")
        .ok()
        .says("never referenced");
    let run = project.remove("ptx/a.ptx").run("rebuild").ok();
    run.says("1 cached").says("never referenced");
    project
        .append("gpu/a.cu", "// a note\n")
        .run("rebuild")
        .ok()
        .says("1 entry, same interface, same bytes");
    project
        .write("gpu/a.cu", kernel("a", "2"))
        .run("rebuild")
        .ok()
        .says("1 entry, same interface, new code");
}

#[test]
fn long_lists_are_cut_with_a_count_unless_all_is_asked_for() {
    let project = Project::with_kernels(&[]);
    for number in 10..40 {
        project.write(&format!("gpu/k{number}.cu"), "");
    }
    project
        .run("check")
        .exits(1)
        .says("each of 30 files")
        .says("and 18 more; -v shows all")
        .never_says("k39");
    project.run("check -v").exits(1).says("k39").never_says("more");
    assert_eq!(project.json("check").rows("findings", &["path"]).len(), 30);
}

#[test]
fn tables_fit_the_terminal_and_the_bar_names_what_is_running() {
    let mut project = Project::with_kernels(&["first", "second"]);
    // The bar is drawn a few times a second.
    project.fake_nvcc("sleep 0.3");
    let shown = on_a_terminal(&project, "rebuild -j 1", 80);
    // The larger source goes first.
    assert!(shown.contains("] 0/2 second") && shown.contains("] 1/2 first"), "{shown}");
    assert!(!shown.contains("] 1/2 second"), "{shown}");

    project.commit().write("gpu/first.cu", kernel("a_kernel_with_quite_a_long_name", "2"));
    project.run("rebuild --accept-changes").ok();
    let widest = |text: &str| {
        text.lines().filter(|line| line.starts_with("  ")).map(|line| line.trim_end().len()).max()
    };
    assert!(widest(&project.run("diff --base HEAD").stdout) > Some(60));
    assert!(widest(&on_a_terminal(&project, "diff --base HEAD", 60)) <= Some(60));
}

#[test]
fn diff_leads_with_kernels_and_takes_the_order_of_shared_memory_for_noise() {
    let project = Project::empty("project");
    let module = |value: u32, declarations: &str| {
        let variables = (0..20).map(|index| {
            format!(".global .u32 table{index} = {value};\n.const .u32 gain{index}[{value}];\n")
        });
        format!(
            ".version 8.0\n.target sm_75\n.address_size 64\n{}.entry work() {{ .reg .b32 %r<2>; {declarations} \
             mov.u32 %r1, {value}; st.shared.u32 [x], %r1; st.shared.u32 [y], 0; ret; }}\n",
            variables.collect::<String>()
        )
    };
    let (x, y) = (".shared .b8 x[8];", ".shared .b8 y[64];");
    project
        .write("old.ptx", module(1, &[x, y].concat()))
        .write("new.ptx", module(1, &[y, x].concat()));
    project.run("diff old.ptx new.ptx").ok().says("1 with the same code");
    project.write("new.ptx", module(1, ".shared .b8 x[64]; .shared .b8 y[8];"));
    project.run("diff old.ptx new.ptx").ok().says("1 kernel with other code");

    let run =
        project.write("new.ptx", module(2, &[x, y].concat())).run("diff old.ptx new.ptx").ok();
    let place = |name: &str| run.stdout.find(name).unwrap_or_else(|| panic!("{name}{run}"));
    assert!(place("work") < place("table") && place("work") < place("gain"), "{run}");
    run.says("grew from 4 to 8 bytes");
}

#[test]
fn quiet_keeps_what_was_asked_for() {
    let project = Project::empty("project");
    for command in ["completions bash", "explain stale"] {
        let whole = project.run(command).ok().stdout;
        assert!(!whole.is_empty() && project.run(&format!("{command} -q")).ok().stdout == whole);
    }
}

#[test]
fn a_header_that_is_named_after_its_source_is_a_shared_cause_too() {
    let project = Project::with_kernels(&["a", "b"]);
    project.write("gpu/a.cuh", "int x = mistake;\n");
    for source in ["gpu/a.cu", "gpu/b.cu"] {
        project.append(source, "#include \"a.cuh\"\n");
    }
    let run = project.run("rebuild").exits(1);
    assert_eq!(run.stdout.matches("a.cuh(1): error").count(), 1, "{run}");
    assert_eq!(run.stdout.matches("int x = mistake").count(), 1, "{run}");
}

#[test]
fn msbuild_gets_each_finding_on_one_line_at_the_file_to_open() {
    let project = Project::built(&["a", "b"]);
    let at = |place: &str| format!("{}/{place}", project.root.display());
    project.append("ptx/b.ptx", "// edited\n").write("gpu/a.cu", "\n#include \"gone.h\"\n");
    let checked = project.run("-C gpu check -q --format msbuild").exits(1);
    let starts = Vec::from_iter(checked.stdout.lines().filter_map(|it| it.split(": ptx/").next()));
    assert_eq!(starts, [at("gpu/a.cu: error stale"), at("ptx/b.ptx: error edited")]);
    project
        .run("rebuild --format msbuild")
        .exits(1)
        .says(&at("gpu/a.cu(2): error compile-failed: gone.h"));
    project.configure("\nsorces = 1");
    project
        .run("check --format msbuild")
        .exits(2)
        .says(&at("kernels.toml(2): error invalid-config"));
}
