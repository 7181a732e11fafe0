//! The reader, on snippets. In each, the strings that count are `yes`.

mod following;

use proptest::prelude::*;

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
    assert_eq!(asked(r#"load(name: "a", module: c ? "m" : "n")"#), r#"a ["m", "n"]; 1"#);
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

const PIECES: &str = "get( load( get n n n K this ( ) { } [ ] < > , ; : :: := = => -> ? . & * \\ / \n \n \"a\" ' \
    const let class #define if else match switch as unsafe CString::new( .as_ptr";

proptest! {
    #[test]
    fn no_order_of_tokens_is_a_fault(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split(' '))), 0..24),
        start in prop::sample::select(vec!["", "get(", "get(n); const n =", "get(K.n); class K {"]),
    ) {
        for extension in ["cs", "rs", "c", "py", "tsx"] {
            let found = read(extension, &format!("{start} {}", pieces.join(" ")));
            prop_assert!(found.lookups.iter().all(|lookup| lookup.name.line > 0));
        }
    }
}
