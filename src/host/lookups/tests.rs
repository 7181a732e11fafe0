//! The reader, on snippets. In each, the strings that count are `yes`.

use super::form::Found;
use super::{Form, Forms, Symbol};
use crate::util::syntax::{FALLBACK, Syntax};

fn read(extension: &str, code: &str) -> Found<'static> {
    let syntax = Syntax::of(&format!("a.{extension}")).unwrap_or(&FALLBACK);
    let texts = ["get", "try_get", "load(module, name)", "load(_, module, _, name)"];
    let forms = Forms::new(texts.map(|text| Form::new(text, Symbol::Entry, false)).into());
    forms.find(code.as_bytes(), syntax)
}

/// Fails with every snippet that `is_right` refuses, under any line ends.
#[track_caller]
fn assert_each(snippets: &[(&str, &str)], is_right: impl Fn(&str, &Found) -> bool) {
    let is_wrong = |(extension, code): &&(&str, &str)| {
        let codes = ["\n", "\r\n", "\r"].map(|end| code.replace('\n', end));
        !codes.iter().all(|code| is_right(code, &read(extension, code)))
    };
    let wrong: Vec<_> = snippets.iter().filter(is_wrong).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn has_each_yes(code: &str, found: &Found) -> bool {
    let mut names: Vec<&str> = found.lookups.iter().map(|it| &*it.name.text).collect();
    let wanted = vec!["yes"; code.matches("yes").count()];
    // A constant may be asked for more than once.
    if wanted.len() == 1 {
        names.dedup();
    }
    names == wanted
}

#[track_caller]
fn assert_reads(snippets: &[(&str, &str)]) {
    assert_each(snippets, has_each_yes);
}

/// Each snippet also has so many calls that cannot be followed.
#[track_caller]
fn assert_leaves(unfollowed: usize, snippets: &[(&str, &str)]) {
    assert_each(snippets, |code, found| {
        has_each_yes(code, found) && found.unfollowed.len() == unfollowed
    });
}

#[test]
fn a_literal_counts_in_every_plain_form() {
    assert_reads(&[
        ("cs", r#"m.get("yes"); m?.try_get ("yes", "no"); get<A<B, C>>(out f, g(a, b), "yes")"#),
        ("cs", r#"get(name: "yes"); get("yes"u8); get(@"yes"); get($"yes"); get("""yes""")"#),
        ("cs", r#"get(/* a, "no" */ Encoding.UTF8.GetBytes("yes\0"))"#),
        ("rs", r##"get(c"yes"); get(b"yes\0".as_ptr() as *const i8); get(r#"yes"#); get!("yes")"##),
        ("rs", r#"get::<(u8, T)>("yes".into()); get(&String::from("yes"),); get(cstr!("yes"))"#),
        (
            "rs",
            r#"get(&mut f, m, std::ffi::CString::new("yes").expect("no").as_ptr().cast::<i8>())"#,
        ),
        ("rs", r#"get(&CString::new("yes")?)"#),
        (
            "cpp",
            r#"get(&f, m, (const char *)"yes"); get(std::string("yes").c_str()); get(u8"yes"sv)"#,
        ),
        ("cpp", r#"m->get(R"x(yes)x"); get(("yes"))"#),
        ("go", r#"C.get(&f, m, C.CString("yes")); get[T](`yes`)"#),
        ("py", r#"get('yes'); get(m, name=b"yes"); get("yes".encode("utf-8")); get("""yes""")"#),
        ("java", r#"get(f, m, new BytePointer("yes"))"#),
        ("vb", r#"get(name:="yes")"#),
        ("other", "get('yes') # get('no')"),
    ]);
}

#[test]
fn a_computed_name_is_passed_over() {
    assert_reads(&[
        ("cs", r#"get("no" + x); get(x + "no"); get($"no{x}"); get(a ?? "no")"#),
        (
            "cs",
            r#"get("no".ToUpper()); get(names["no"]); get(Name("no"), "no"); get("n\x6f"); get("")"#,
        ),
        (
            "cs",
            r#"get(x => "no"); get(x == "no"); get(string.Format("no", x)); get(new Name("no"))"#,
        ),
        ("rs", r#"get(&format!("no")); get(&kernel_name::<T>("no"), M); "#),
        ("rs", r#"get(name).expect("no"); get("no".to_owned() + x); get(concat!("no", "no"))"#),
        ("c", r#"get("no" "no"); get(PREFIX "no"); get("no" SUFFIX)"#),
        ("py", r#"get(f"no{x}"); get("no%s" % x); get(a or str("no"))"#),
        ("kt", r#"get("no$x")"#),
        ("js", "get(`no${x}`)"),
        ("lua", r#"get("no" .. data)"#),
    ]);
}

#[test]
fn only_a_call_of_the_whole_name_counts() {
    assert_reads(&[
        ("cs", r#"forget("no"); get2("no"); éget("no"); Get("no"); f(get, "no"); get = ("no")"#),
        ("cs", r#"IntPtr get(string name = "no") => get("yes");"#),
        ("py", "def get(self, name='no'): return get('yes')"),
    ]);
}

#[test]
fn comments_and_strings_hide_calls_and_end_where_the_language_says() {
    assert_reads(&[
        ("cs", "// get(\"no\")\n/* /* get(\"no\") */ get(\"yes\")"),
        ("cs", r#""// \" get("; @"c:\"; '"'; '\''; get("yes"); @"""get(""no"")""#),
        ("cs", r#"$"{(a ? "/*" : "}")} {{"; $@"{a}\"; get("yes")"#),
        ("cs", "$$\"\"\"\"\n\"\"\" get(\"no\") {\n\"\"\"\"; \"\"; get(\"yes\")"),
        ("cs", "#region it's \"odd\nget(\"yes\")"),
        ("rs", r###"/* /* */ get("no") */ r##" "# get("no") "##; r"\"; r#type; get("yes")"###),
        ("rs", "fn f<'a>(x: &'a str, c: [u8; b'\"']) { \"\nget('no')\"; get(\"yes\") }"),
        ("cpp", "R\"x(\n)\" get(\"no\") )x\"; 1'000; get(\"yes\"); \"a\\\nget(\"; get(\"yes\")"),
        ("py", "'''\nget('no')\n''' # get('no')\na // get('yes'); r'\\''; get('yes')"),
        ("go", "`\nget(\"no\")\\`; get(\"yes\")"),
        ("ts", "`${a ? `get('no')` : '`'}\nget('no')`; /\\/*/; get('yes')"),
        ("lua", "--[[\nget('no') ]] get('yes') -- get('no')\n[[get('no')]]"),
        ("m", "a = b'; get('yes'); c = 'it''s %'; get('yes') % get('no')"),
        ("jl", "#= #= =#\nget(\"no\") =# a'; get(\"yes\")"),
        ("fs", "fold (*) (* get(\"no\") *) get(\"yes\")"),
        ("F90", "call get(f, 'yes') ! get('no')"),
    ]);
}

#[test]
fn what_only_looks_like_a_comment_or_a_string_hides_nothing() {
    assert_reads(&[
        ("js", "a = /[/*]/.test(p);\nget('yes'); f(/`/, /'/g); get('yes'); x = /[//]/; get('yes')"),
        ("js", "if (a) /[/*]/.test(p); get('yes'); return/\"/; get('yes'); /get('no')/"),
        ("js", "a = b / get('yes') / c; a = f(b)/get('yes')/2; i++ / get('yes') / 2"),
        ("ts", "`${p.replace(/[`{]/g, '')}`; get('yes'); `${a /* ` */}`; get('yes')"),
        ("tsx", "<p>don't use src/*.js or http://a {get('yes')}</p>; <A b={c} />{get('yes')}</B>"),
        ("groovy", "p = ~/[/*]/\nget('yes')"),
        ("rb", "a.split /#/; get('yes'); %w[# a]; get('yes'); c == ?#; get('yes')"),
        ("rb", "x =begin\nget('yes')\nend\n=begin\nget('no')\n=end"),
        (
            "pl",
            "$#a; get('yes'); $b =~ /'/; get('yes'); qw(# a); get('yes')\n=pod\nget('no')\n=cut",
        ),
        ("cs", "#region src/*.cs\nget(\"yes\");\n#warning @\"\nget(\"yes\");"),
        ("swift", "#\"\\\"#; get(\"yes\"); #/a/*/#; get(\"yes\")"),
        ("d", "/+ /+ +/ /* get(\"no\") +/ r\"\\\"; get(\"yes\"); \"\n/*\"; get(\"yes\")"),
        ("dart", "r'\\'; get('yes'); /* /* */ get('no') */ '${a['/*']}'; get('yes')"),
        ("nim", "r\"\\\"; get(\"yes\")"),
        ("lua", "[=[ ]] get('no') --[[ ]=] get('yes') --[==[ ]]\nget('no') ]==] get('yes')"),
        ("hs", "a --> get(\"yes\")"),
        ("fs", "(* (* *) (*) get(\"no\") *) \"\n(*\"; get(\"yes\")"),
        ("jl", "`ls #=`; get(\"yes\")"),
        ("r", "r\"(\\)\"; get('yes'); '\nget(\"no\")'"),
        ("m", "%{a, b} is a cell\nget('yes')\n%{\nget('no')\n%}"),
    ]);
}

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
fn a_declaration_is_not_a_call() {
    assert_leaves(
        0,
        &[
            (
                "cs",
                "public nint get(string name) => 0; static extern int get(out nint f, nint m, [A(1)] string? n);",
            ),
            ("java", "List<A> get(final String name) { }"),
            ("c", "int get(void **, const char *); F *get(Module *m, const char *name) {}"),
            ("cpp", "F A::get(std::string_view name);"),
            ("rs", "fn get<T>(&self, name: &str) {}"),
            ("py", "def get(self, name): pass"),
            ("js", "function get(name) {} class A { async get(name) { } }"),
            ("ts", "interface A { get(name: string): F }"),
            ("go", "func (m *M) get(name string) {}"),
            ("lua", "function M.get(name) end"),
        ],
    );
    assert_leaves(
        1,
        &[
            ("cs", "return get(out var f, name);"),
            ("cs", "void F() { get(a > b ? c : d); }"),
            ("rs", "fn f() { if get(name) { } }"),
            ("rs", "fn f() { get(name as *const i8); }"),
            ("py", "get(a if b else c)"),
        ],
    );
}

#[test]
fn a_form_says_which_argument_is_which() {
    let asked = |code: &str| {
        let found = read("cs", code);
        let each = found.lookups.iter().map(|it| format!("{} {:?}", it.name.text, it.modules));
        format!("{}; {}", crate::util::text::join(each, ", "), found.unfollowed.len())
    };
    assert_eq!(asked(r#"const string M = "m.cu"; load(M, "a", "more");"#), r#"a ["m.cu"]; 0"#);
    assert_eq!(asked(r#"load(Make<A, B>("x"), "m", "y", "a")"#), r#"a ["m"]; 0"#);
    assert_eq!(asked(r#"load(name: "a", module: c ? "m" : "n")"#), r#"a ["m", "n"]; 0"#);
    assert_eq!(asked(r#"load(c ? "m" : other, "a")"#), "a []; 1");
    assert_eq!(asked(r#"load(entry: "a", file: "m"); load("m"); load("m", a)"#), "; 3");
    // With no form, a constant before the usual place of the name is not the name.
    assert_eq!(asked(r#"const string M = "m"; get(M, "a"); get(M, b);"#), "a []; 1");
}

#[test]
fn the_line_is_that_of_the_literal() {
    let code = "/*\n*/ get(\n  module, // why\n  \"a\");\nvar n = \"b\";\ntry_get(n)";
    assert_each(&[("cs", code)], |_, found| {
        found.lookups.iter().map(|it| (&*it.name.text, it.name.line)).eq([("a", 4), ("b", 5)])
    });
}

#[test]
fn deep_nesting_and_long_chains_exhaust_neither_the_stack_nor_the_time() {
    let pieces = ["$\"{", "get(", "(", "get(a ? ", "get<", "{ var n = n; get(n); ", "/[", "n = "];
    for (piece, extension) in pieces.iter().flat_map(|piece| [(piece, "cs"), (piece, "js")]) {
        let code = format!("get({}\n;get(\"a\")", piece.repeat(3_000));
        assert_eq!(read(extension, &code).lookups.len(), 1, "{piece}");
    }
    let doubling = (1..60).map(|n| format!("const string n{n} = c ? n{0} : n{0};", n - 1));
    let code = format!("const string n0 = n59; {} get(n59);", doubling.collect::<String>());
    assert_eq!(read("cs", &code).unfollowed.len(), 1);
}
