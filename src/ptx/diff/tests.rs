use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const HEADER: &str = ".version 8.7\n.target sm_75\n.address_size 64\n";
const OPCODES: [&str; 5] = ["add.s32", "sub.s32", "mul.lo.s32", "xor.b32", "shl.b32"];
const REGISTERS: usize = 6;
const LABELS: usize = 3;

fn program(text: &str) -> Program {
    Program::read(format!("{HEADER}{text}").as_bytes()).unwrap()
}

fn glance(old: &str, new: &str) -> Option<bool> {
    let texts = [old, new].map(|text| format!("{HEADER}{text}").into_bytes());
    let modules = texts.each_ref().map(|text| crate::ptx::Module::scan(text).unwrap());
    is_edited([(&texts[0], &modules[0]), (&texts[1], &modules[1])])
}

/// The names of what differs, in order. A glance never says otherwise.
fn edited(old: &str, new: &str) -> Vec<String> {
    let programs = (program(old), program(new));
    let edits = Comparison::of(&programs.0, &programs.1).edits;
    let is_edited = edits.iter().any(|edit| edit.old.is_some() && edit.new.is_some());
    assert_ne!(glance(old, new), Some(!is_edited), "{old}\n{new}");
    edits.iter().map(|edit| edit.name.to_owned()).collect()
}

#[test]
fn a_glance_tells_a_kernel_that_moved_from_one_that_changed() {
    let old =
        ".const .b8 t = 1;\n.visible .entry k() {\n$L__BB0_1: bra $L__BB0_1;\n$L__BB0_2: ret;\n}\n";
    let moved = format!(".visible .entry first() {{ ret; }}\n{}", old.replace("BB0", "BB1"));
    assert_eq!(glance(old, &moved), Some(false));
    assert_eq!(glance(old, &moved.replace("2: ret", "2: exit")), Some(true));
    for (from, to) in
        [("t = 1", "t = 2"), ("bra $L__BB1_1", "bra $L__BB1_2"), (".visible", ".weak")]
    {
        assert_eq!(glance(old, &moved.replace(from, to)), None, "{to}");
    }
}

#[derive(Debug, Clone)]
struct Instruction {
    opcode: usize,
    target: usize,
    operand: usize,
    constant: u16,
    label: usize,
}

/// How one compiler run happens to spell a kernel.
#[derive(Debug, Clone)]
struct Spelling {
    registers: Vec<usize>,
    labels: Vec<usize>,
    line_end: &'static str,
}

fn steps() -> impl Strategy<Value = Vec<Instruction>> {
    let step = (0..OPCODES.len(), 0..REGISTERS, 0..REGISTERS, any::<u16>(), 0..LABELS).prop_map(
        |(opcode, target, operand, constant, label)| Instruction {
            opcode,
            target,
            operand,
            constant,
            label,
        },
    );
    prop::collection::vec(step, 1..12)
}

fn spelling() -> impl Strategy<Value = Spelling> {
    let numbers = || Just((0..40).collect::<Vec<usize>>()).prop_shuffle();
    let line_end =
        prop::sample::select(&["\n", "\r\n", " // add.s32 %r1;\n", "\n\t.loc 1 7 0\n\n"][..]);
    (numbers(), numbers(), line_end).prop_map(|(registers, labels, line_end)| Spelling {
        registers,
        labels,
        line_end,
    })
}

/// Each register gets a value of its own first, so that no two are interchangeable.
fn kernel(steps: &[Instruction], Spelling { registers, labels, line_end }: &Spelling) -> String {
    let mut lines =
        vec![format!(".reg .b32 %r<{}>;", 40 + registers[0]), ".reg .pred %p<2>;".to_owned()];
    lines.extend((0..REGISTERS).map(|at| format!("mov.u32 %r{}, {at};", registers[at])));
    for Instruction { opcode, target, operand, constant, label } in steps {
        let (opcode, target, operand) = (OPCODES[*opcode], registers[*target], registers[*operand]);
        lines.push(format!("{opcode} %r{target}, %r{operand}, {constant};"));
        lines.push(format!("@%p1 bra $L__BB0_{};", labels[*label]));
    }
    lines.extend((0..LABELS).map(|at| format!("$L__BB0_{}: bar.sync {at};", labels[at])));
    format!(".visible .entry k() {{\n{}\n}}", lines.join(line_end))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn renumbering_is_never_a_change(steps in steps(), one in spelling(), other in spelling()) {
        prop_assert_eq!(edited(&kernel(&steps, &one), &kernel(&steps, &other)), [""; 0]);
    }

    #[test]
    fn a_changed_opcode_constant_or_operand_always_is(
        steps in steps(), one in spelling(), other in spelling(), at: prop::sample::Index, by in 1..LABELS,
    ) {
        let old = program(&kernel(&steps, &one));
        let mutations: [fn(&mut Instruction, usize); 5] = [
            |step, by| step.opcode = (step.opcode + by) % OPCODES.len(),
            |step, by| step.constant ^= 1 << by,
            |step, by| step.operand = (step.operand + by) % REGISTERS,
            |step, by| step.target = (step.target + by) % REGISTERS,
            |step, by| step.label = (step.label + by) % LABELS,
        ];
        for mutate in mutations {
            let mut changed = steps.clone();
            mutate(at.get_mut(&mut changed), by);
            let new = program(&kernel(&changed, &other));
            let comparison = Comparison::of(&old, &new);
            prop_assert_eq!(comparison.differing_entries(), ["k"]);
            prop_assert!(!comparison.edits[0].hunks().is_empty());
        }
    }

    #[test]
    fn among_any_tokens_line_ends_are_no_change_and_one_more_instruction_is(
        soup in r#"(\.reg|\.shared|\.b8|\.loc|\.section|\$str|%r1|a|[(){};:,<=@#\[\]" \n9é]){0,24}"#,
    ) {
        let read = |code: &str, line_end: &str| {
            let text = format!("{HEADER}.entry k() {{ {code} {soup} }}").replace('\n', line_end);
            Program::read(text.as_bytes())
        };
        let Ok(plain) = read("ret;", "\n") else { return Err(TestCaseError::reject("no PTX")) };
        prop_assert!(Comparison::of(&plain, &read("ret;", "\r\n").unwrap()).is_empty());
        let longer = read("trap; ret;", "\n").unwrap();
        prop_assert_eq!(Comparison::of(&plain, &longer).differing_entries(), ["k"]);
    }
}

#[test]
fn special_registers_and_qualified_opcodes_are_not_renumbered() {
    let kernel = |code: &str| format!(".entry k() {{ .reg .b32 %r<3>; {code}; }}");
    for (old, new) in [
        ("mov.u32 %r1, %tid.x", "mov.u32 %r1, %tid.y"),
        ("mov.u32 %r1, %envreg1", "mov.u32 %r1, %envreg2"),
        ("ld.shared::cta.u32 %r1, [%r2]", "ld.global::cta.u32 %r1, [%r2]"),
    ] {
        assert_eq!(edited(&kernel(old), &kernel(new)), ["k"], "{old}");
    }
}

#[test]
fn a_kernel_changes_with_the_functions_and_tables_that_it_uses() {
    let module = |value| {
        format!(
            ".const .b8 table[2] = {{1, {value}}};\n.func f() {{ ld.const.u8 a, [table]; }}\n\
             .entry user() {{ call f; }}\n.entry bystander() {{ ret; }}"
        )
    };
    assert_eq!(edited(&module(2), &module(3)), ["user", "table"]);
}

#[test]
fn the_builders_folder_is_noise_but_other_text_is_not() {
    let module = |text: &str, checksum: &str| {
        format!(
            ".global .b8 $str[{}] = {{{}}};\n.entry _ZN36_GLOBAL__N__{checksum}_4_k_cu_49ad9c111aEv() {{ mov.u64 a, $str; }}\n.file 1 \"{text}\"\n",
            text.len() + 1,
            text::join(text.bytes(), ", ")
        )
    };
    let (here, there) = (module("gpu/k.cu", "910f7923"), module("/home/me/gpu/k.cu", "57e980ab"));
    assert_eq!(program(&here).fingerprint, program(&there).fingerprint);
    assert_eq!(edited(&here, &there), [""; 0]);
    let other = module("gpu/j.cu", "910f7923");
    assert_ne!(program(&here).fingerprint, program(&other).fingerprint);
    assert_eq!(edited(&here, &other).len(), 1);
}

#[test]
fn one_new_instruction_is_one_line_of_the_diff() {
    let old = program(".entry k() { .reg .b32 %r<3>; mov.u32 %r1, 1; neg.s32 %r2, %r1; ret; }");
    let new = program(
        ".entry k() { .reg .b32 %r<4>; not.b32 %r1, 0; mov.u32 %r2, 1; neg.s32 %r3, %r2; ret; }",
    );
    let hunks = Comparison::of(&old, &new).edits[0].hunks();
    let changed: Vec<&str> = hunks.lines().filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changed, ["+not.b32 %r2, 0"]);
}

#[test]
fn shared_memory_counts_what_a_kernel_declares_and_uses() {
    let module = |length| {
        program(&format!(
            ".shared .v2 .f32 used[4];\n.shared .b8 unused[99];\n.extern .shared .b8 dynamic[];\n\
             .entry k() {{ .shared .align 4 .u16 own[{length}][2]; mov.u32 a, used; mov.u32 b, dynamic; }}"
        ))
    };
    let (old, new) = (module(1), module(8));
    let edit = &Comparison::of(&old, &new).edits[0];
    let measured = [&edit.old, &edit.new]
        .map(|side| side.as_ref().map(|side| (side.shared_bytes, side.instructions)));
    assert_eq!(measured, [Some((36, 2)), Some((64, 2))]);
}

#[test]
fn a_rename_needs_the_same_code_or_the_same_cpp_name() {
    let kernel = |name: &str, code: &str| {
        format!(".entry {name}(.param .u64 {name}_0) {{ ld.param.u64 a, [{name}_0]; {code}; }}")
    };
    let renames = |new: String| {
        Comparison::of(&program(&kernel("scale", "ret")), &program(&new)).renames.len()
    };
    assert_eq!(renames(kernel("multiply", "ret")), 1);
    assert_eq!(renames(kernel("_Z5scalePf", "trap")), 1);
    assert_eq!(renames(kernel("multiply", "trap")), 0);
}

#[test]
fn an_opcode_is_not_a_use_of_the_kernel_with_its_name() {
    let module = |code: &str| {
        format!(".entry add() {{ {code}; }}\n.entry other() {{ @p add.s32 a, a, 1; }}")
    };
    assert_eq!(edited(&module("ret"), &module("trap")), ["add"]);
}

#[test]
fn code_cannot_hide_behind_line_information() {
    assert_eq!(
        edited(".entry k() { .loc 1 2 3\n ret; }", ".entry k() { .loc 1 2 3 trap;\n ret; }"),
        ["k"]
    );
}

#[test]
fn a_string_that_merely_looks_like_a_path_is_no_noise() {
    let differ = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|text| {
            let bytes = text::join(text.bytes(), ", ");
            format!(".global .b8 $str[] = {{{bytes}}};\n.entry k() {{ mov.u64 a, $str; }}")
        });
        edited(&old, &new).contains(&"k".to_owned())
    };
    for (old, new) in [
        ("%d/x.h", "%x/x.h"),
        ("%d/x.h", "x.h"),
        ("/out/%d/x.h", "/out/%x/x.h"),
        ("see in/x.h", "see out/x.h"),
        ("error:gpu/k.cu", "warning:gpu/k.cu"),
        ("https://a.example/k.cu", "https://b.example/k.cu"),
    ] {
        assert!(differ(old, new), "{old}");
    }
    for (old, new) in [
        ("at gpu/k.cu:%d", "at ../native/gpu/k.cu:%d"),
        ("k.cu", "./gpu/k.cu"),
        ("/home/me/gpu/k.cu", r"C:\My Work\gpu\k.cu"),
        (r"..\gpu\k.cu", "gpu/k.cu"),
    ] {
        assert!(!differ(old, new), "{old}");
    }
}

#[test]
fn each_of_many_renamed_entries_finds_its_own_partner() {
    let module = |name: &dyn Fn(usize) -> String, code: &dyn Fn(usize) -> String| {
        let steps = "add.s32 a, a, 1; ".repeat(12);
        let entry = |at| format!(".entry {}() {{ {steps}{}; }}", name(at), code(at));
        program(&text::join((100..400).map(entry), "\n"))
    };
    let number_in = |entry: &Entry| entry.name.rsplit_once('k').unwrap().1[..3].to_owned();
    let old_names: [&dyn Fn(usize) -> String; 2] =
        [&|at| format!("_ZN5alpha4k{at}Ev"), &|at| format!("solver_k{at}")];
    let new_names: [&dyn Fn(usize) -> String; 2] =
        [&|at| format!("_ZN2io4k{at}Ev"), &|at| format!("solver2_k{at}")];
    let codes: [&dyn Fn(usize) -> String; 2] = [&|_| "ret".to_owned(), &|at| format!("bar {at}")];
    for (old_name, new_name) in old_names.into_iter().zip(new_names) {
        for new_code in codes {
            let (old, new) = (module(old_name, codes[0]), module(new_name, new_code));
            let renames = Comparison::of(&old, &new).renames;
            assert_eq!(renames.len(), 300, "{}", new_name(0));
            assert!(renames.iter().all(|(old, new)| number_in(old) == number_in(new)));
        }
    }
}
