//! The reader, on snippets. In each, the strings that count are `yes`.

use super::{Functions, Lookup};
use crate::util::syntax::{FALLBACK, Syntax};

fn read(extension: &str, code: &str) -> Vec<Lookup> {
    let syntax = Syntax::of(&format!("a.{extension}")).unwrap_or(&FALLBACK);
    Functions::new(["get", "try_get"]).lookups(code.as_bytes(), syntax)
}

#[track_caller]
fn assert_reads(snippets: &[(&str, &str)]) {
    for (extension, code) in snippets {
        for code in ["\n", "\r\n", "\r"].map(|end| code.replace('\n', end)) {
            let entries: Vec<String> =
                read(extension, &code).into_iter().map(|it| it.entry).collect();
            assert_eq!(entries, vec!["yes"; code.matches("yes").count()], "{extension}: {code}");
        }
    }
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
        (
            "cs",
            r#"get("no" + x); get(x + "no"); get($"no{x}"); get(a ? "no" : "no"); get(a ?? "no")"#,
        ),
        (
            "cs",
            r#"get("no".ToUpper()); get(names["no"]); get(Name("no"), "no"); get("n\x6f"); get("")"#,
        ),
        (
            "cs",
            r#"get(x => "no"); get(x == "no"); get(string.Format("no", x)); get(new Name("no"))"#,
        ),
        (
            "rs",
            r#"get(&format!("no")); get(&kernel_name::<T>("no"), M); get(if a { "no" } else { b })"#,
        ),
        ("rs", r#"get(name).expect("no"); get("no".to_owned() + x); get(concat!("no", "no"))"#),
        ("c", r#"get("no" "no"); get(PREFIX "no"); get("no" SUFFIX); get(a ? b : "no")"#),
        ("py", r#"get(f"no{x}"); get("no%s" % x); get("no" if a else b); get(a or str("no"))"#),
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
fn the_line_is_that_of_the_literal() {
    let found = read("cs", "/*\n*/ get(\n  module, // why\n  \"a\");\ntry_get(\"b\")");
    let found: Vec<_> = found.iter().map(|it| (&*it.function, &*it.entry, it.line)).collect();
    assert_eq!(found, [("get", "a", 4), ("try_get", "b", 5)]);
}

#[test]
fn deep_nesting_does_not_exhaust_the_stack() {
    for opening in ["$\"{", "get(", "("] {
        let code = format!("get({}\n;get(\"a\")", opening.repeat(10_000));
        assert_eq!(read("cs", &code).len(), 1, "{opening}");
    }
}
