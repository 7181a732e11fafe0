//! Constants and choices.

use super::assert_leaves;

#[test]
fn a_constant_of_the_same_file_is_followed() {
    assert_leaves(
        0,
        &[
            ("cs", r#"class A { void F() { m.get(N); } private const string N = "yes"; }"#),
            (
                "cs",
                "class A\n{\nstatic readonly string N = \"yes\";\nvoid F()\n{\nLog(N); get(name: N); }\n}",
            ),
            ("cs", r#"const string A = "no", B = "yes"; const string C = B; get(out f, m, C);"#),
            (
                "cs",
                r#"static class K { public const string N = "yes"; } class L { const string N = "no"; void F() { get(K.N); } }"#,
            ),
            ("cs", r#"void F() { var n = "yes"; get(n); } void G() { string n = "yes"; get(n); }"#),
            (
                "cs",
                r#"class A { const string n = "yes"; void F(string n) { Use(n); } void G() { get(n); } }"#,
            ),
            (
                "java",
                r#"class A { @B(1) static final String N = "yes"; void f() { get(f, m, N); get(this.N); } }"#,
            ),
            (
                "rs",
                r#"pub(crate) const N: &'static str = "yes"; fn f() { println!("{}", N); m.get(N)?; }"#,
            ),
            ("rs", r#"static N: &CStr = c"yes"; fn f() { get(N.as_ptr()); }"#),
            ("rs", r#"impl A { const N: &str = "yes"; fn f() { get(Self::N); get(A::N); } }"#),
            (
                "rs",
                r#"fn f(n: &str) { let n = "no"; let n = "yes"; let n = CString::new(n)?; get::<[f32; 4]>(&n); let n = 1; }"#,
            ),
            (
                "rs",
                r#"fn f() { let n = "yes"; { let n = "no"; } if get(n).is_ok() { match m.get(n) {} } }"#,
            ),
            (
                "rs",
                r#"fn f() { let n = unsafe { CStr::from_bytes_with_nul_unchecked(b"yes\0") }; get(n); }"#,
            ),
            ("c", "#include <a.h>\n#define N \\\n \"yes\"\nvoid f() { get(&f, m, N); }"),
            (
                "c",
                "#include <a.h>\nstatic const char *const n = \"yes\"; void f() { get(&f, m, n); }",
            ),
            (
                "cpp",
                r#"constexpr char n[] = "yes"; const std::string s = n; void f() { get(s.c_str()); }"#,
            ),
            ("py", "import a\nN = 'yes'\ndef f(m):\n    print(N)\n    return m.get(N.encode())"),
            ("py", "def f(m):\n    n: str = 'yes'\n    if m.get(n):\n        pass"),
            ("js", "export const n = 'yes'\nfunction f() { get(n) }"),
            ("ts", "let n: string = 'yes' as const; get(n)"),
            ("go", "const (\nA = \"no\"\nB = \"yes\"\n)\nfunc f() {\nn := B\nget(n)\n}"),
            ("kt", "object K {\nconst val N = \"yes\"\n}\nfun f() = get(K.N)"),
            ("swift", "func f() {\nlet n = \"yes\"\nget(name: n)\n}"),
            ("lua", "local n = 'yes'\nget(n)"),
            ("vb", "Const N As String = \"yes\"\nget(N)"),
            ("f90", "character(*), parameter :: n = 'yes'\ncall get(f, n)"),
        ],
    );
}

#[test]
fn a_name_that_may_have_another_value_is_counted_and_not_guessed() {
    assert_leaves(
        1,
        &[
            ("cs", r#"class A { const string n = "no"; void F(string n) { get(n); } }"#),
            ("cs", r#"class A { const string n = "no"; void F(string? n = "no") => get(n); }"#),
            ("cs", r#"class A { const string n = "no"; void F() { all.Select(n => get(n)); } }"#),
            (
                "cs",
                r#"class A { const string n = "no"; void F() { foreach (var n in all) get(n); } }"#,
            ),
            (
                "cs",
                r#"class A { const string n = "no"; class B { void F() { get(n); } string n; } }"#,
            ),
            (
                "cs",
                r#"class A { readonly string n = "no"; A(string s) { this.n = s; } void F() { get(n); } }"#,
            ),
            (
                "cs",
                "class A<T>\n where T : B\n{ public static string n = \"no\"; void F() { get(n); } }",
            ),
            ("cs", r#"void F() { var n = "no"; while (a) { get(n); n += "_2"; } }"#),
            ("cs", r#"void F() { var n = "no"; Pick(out n); get(n); }"#),
            ("cs", r#"void F() { var n = "no"; (a, n) = Pick(); get(n); }"#),
            ("cs", r#"void F() { if (a) n = "no"; get(n); }"#),
            ("cs", r#"void F() { var n = "no"; } void G() { get(n); }"#),
            ("cs", r#"const string N = "no"; get(other.N);"#),
            ("cs", "const string K = \"no\"; var n = K\n + x; get(n);"),
            (
                "cs",
                "#if A\nconst string N = \"no\";\n#else\nconst string N = \"no\";\n#endif\nget(N);",
            ),
            ("cs", r#"const string Path = "a.ptx"; get(Path, name);"#),
            ("cs", r#"const string A = "no", B = "no"; get(A, B);"#),
            ("cs", r#"const string M = "no"; get(M, "k_" + a);"#),
            (
                "java",
                r#"class A { final String n = "no"; void f() { all.forEach((a, n) -> get(n)); } }"#,
            ),
            ("java", r#"@B(1) class A { static String n = "no"; void f() { get(n); } }"#),
            ("rs", r#"fn f() { let mut n = "no"; pick(&mut n); get(n); }"#),
            ("rs", r#"fn f() { let n = "no"; let n = format!("{n}_2"); get(&n); }"#),
            ("rs", r#"fn f() { let n = "no"; for &n in all { get(n); } }"#),
            ("rs", r#"fn f() { let n = "no"; all.map(|a, n, b| get(n)); }"#),
            ("rs", r#"fn f() { let n = "no"; match a { (Some(n), _) => get(n), } }"#),
            ("rs", r#"fn f() { let n = "no"; if let Some(n) = a { get(n); } }"#),
            ("rs", r#"fn f() { let n = "no"; let A { b: n, .. } = a; get(n); }"#),
            ("rs", r#"fn f() { let n = "no"; let (n, b) = a; get(n); }"#),
            ("rs", r#"use a::N; impl A { const N: &str = "no"; fn f() { get(N); } }"#),
            ("rs", r#"trait T { const N: &str = "no"; fn f() { get(Self::N); } }"#),
            ("c", "#ifndef N\n#define N \"no\"\n#endif\nvoid f() { get(N); }"),
            ("c", "const char *n = \"no\";\n#define LOAD(n) get(n)\n"),
            ("c", "const char *n = \"no\"\n SUFFIX; void f() { get(n); }"),
            ("c", r#"void f() { char n[9] = "no"; strcat(n, s); get(n); }"#),
            ("c", r#"const char *n = "no"; void g() { pick(&n); } void f() { get(n); }"#),
            ("c", r#"const char *n = "no"; void g(int a) { if (a) n = b; } void f() { get(n); }"#),
            ("cpp", r#"struct A { const char *n = "no"; void f() { get(n); } };"#),
            ("py", "n = 'no'\ndef f(n):\n    get(n)"),
            ("py", "n = 'no'\nif a:\n    n = b\nget(n)"),
            ("py", "n = 'no'\nf(get(n) for a, n, b in all)"),
            ("py", "n = 'no'\nf(lambda a, n, b: get(n))"),
            ("py", "a, n = 'no', b\nget(n)"),
            ("py", "def f(n='no'):\n    get(n)"),
            ("py", "n = 'no' \\\n    'no'\nget(n)"),
            ("py", "from a import n\nclass A:\n    n = 'no'\nget(n)"),
            ("js", "const n = 'no'; class A { f(n) { get(n) } }"),
            ("js", "const n = 'no'; function f({ a: n }) { get(n) }"),
            ("js", "const n = 'no'; f = async (n) => get(n)"),
            ("js", "const n = 'no'\n  .toUpperCase()\nget(n)"),
            ("js", "let n = 'no'; function f() { get(n); } f(); n = other;"),
            ("js", "let n = 'no'; export function set(a) { n = a } get(n)"),
            ("go", "const n = \"no\"\nfunc (a A) f(n, b string) error { get(n) }"),
            ("lua", "local n = 'no'\nfunction M.f(n)\nget(n)\nend"),
            ("jl", "n = \"no\"\nf(n) = get(n)"),
            ("rb", "n = 'no'\nn.concat(a)\nget(n)"),
        ],
    );
}

#[test]
fn each_branch_of_a_choice_is_followed() {
    assert_leaves(
        0,
        &[
            (
                "cs",
                r#"get(a?.b == "no" ? "yes" : (c ?? d) ? "yes" : "yes"); get(a ? b ? "yes" : "yes" : "yes")"#,
            ),
            (
                "cs",
                "var n = a.b\n switch { \"no\" => \"yes\", > 1 or 2 => \"yes\", _ => throw new E(\"no\") }; get(n);",
            ),
            ("cs", r#"const string A = "yes", B = "yes"; get(c ? A : B);"#),
            (
                "java",
                r#"get(switch (a) { case 1, 2 -> "yes"; case 3 -> { throw e; } default -> "yes"; });"#,
            ),
            ("cpp", r#"get(&f, m, (p->a > b::c ? "yes" : "yes"));"#),
            (
                "rs",
                r#"get(if a == "no" { "yes" } else if let Some(b) = c { log("no"); "yes" } else { "yes" })"#,
            ),
            (
                "rs",
                r#"let n = match a { 1 | 2 => "yes", B { c } if c > 1 => { "yes" } _ => crate::bail!("no"), }; get(n)"#,
            ),
            (
                "rs",
                r#"get(match (a, b) { (1, _) => if c { "yes" } else { "yes" }, _ => return None })"#,
            ),
            ("py", "n = 'yes' if a == 'no' else 'yes' if b else 'yes'\nget(n)"),
            (
                "kt",
                "get(if (a) \"yes\" else \"yes\")\nget(when (a) {\n\"no\" -> \"yes\"\n\"no\" -> \"yes\"\nelse -> \"yes\"\n})",
            ),
            ("fs", r#"get(if a then "yes" else "yes")"#),
        ],
    );
}

#[test]
fn a_choice_that_is_only_partly_known_is_checked_that_far_and_counted() {
    assert_leaves(
        1,
        &[
            ("cs", r#"get(a ? "yes" : b)"#),
            ("cs", r#"get(a ? "no" + b : "yes")"#),
            ("cs", r#"get("no" + (a ? "no" : "no"))"#),
            ("cs", r#"get((a ? "no" : "no") + b)"#),
            ("cs", r#"get(b + a switch { 1 => "no", _ => "no" })"#),
            ("rs", r#"get(match a { 1 => "yes", _ => &format!("no{a}") })"#),
            ("rs", r#"get(match a { _ => "no" }.to_uppercase())"#),
            ("rs", r#"get(if a { "no" } else { "no" }.to_uppercase())"#),
            ("kt", r#"get("no" + if (a) "no" else "no")"#),
            ("py", "get('yes' if a else b)"),
        ],
    );
}

#[test]
fn a_call_that_runs_is_checked_or_counted() {
    assert_leaves(0, &[("js", r#"m.get?.("yes")"#), ("cs", r#"get(log: "no", name: "yes")"#)]);
    assert_leaves(
        1,
        &[
            ("js", r#"`${get("a")}`"#),
            ("c", r#"const char* n = "no"; void f() { get(n); }"#),
            ("cpp", r#"void f() { const char* n = "no"; pick(n); get(n); }"#),
            ("go", "var n = \"no\"\nfunc f() { get(n) }"),
            ("cs", r#"$"{m.get("a")}""#),
            ("py", r#"f"{get('a')}""#),
            ("py", "def f():\n    name = 'no'\ndef g():\n    get(name)"),
        ],
    );
}
