"""What is read from source code, in each language that has a grammar and in one that has none."""

import pytest

from pytest_pairmark.mining.source_text import SourceText
from pytest_pairmark.runners.cargo import with_original_tests
from pytest_pairmark.runners.known import declares_tests
from pytest_pairmark.syntax.source import Source

TRIPLE = '"' * 3


@pytest.mark.parametrize(
    ("path", "code", "texts"),
    [
        ("a.py", f'a = r{TRIPLE}say "hi" \\\\ now{TRIPLE}\nb = "next one"', [r'say "hi" \\ now', "next one"]),
        ("a.py", f'def f():\n    r{TRIPLE}No "text".{TRIPLE}\n    return "a text"', ["a text"]),
        ("a.py", '\ufeffé = "größe 🙂" # it\'s\nb = f"{é!r} \udcff"', ["größe 🙂", "<repr of é> \udcff"]),
        ("a.py", 'a = "no such keys: " + ", ".join(keys)', ["no such keys: ", ", "]),
        ("a.rs", "fn f<'a>(x: &'a str) -> &'a str { g('\"', \"too long\") }", ["too long"]),
        ("a.rs", 'fn f() { panic!(r#"no "{name}" here"#) }', ['no "<name>" here']),
        ("A.java", f'class A {{ String s = {TRIPLE}\nsay "hi" now{TRIPLE}; }}', ['say "hi" now']),
        ("a.go", 'package a\nvar a = `ends in \\`\nvar b = "next one"\n', ["ends in \\", "next one"]),
        ("a.tsx", "const a = <p>it's {f('one text')}, isn't it</p>", ["it's ", "one text", ", isn't it"]),
        ("a.js", "function f(a) { return /'/.test(a) ? 'one text' : '' }", ["one text"]),
        ("a.rb", "=begin\nit's\n=end\na = %q(it's so)\nb = \"no #{name}\"", ["it's so", "no <name>"]),
        ("a.sh", "# it's\nls a/*; echo \"no file ${name}\" $# 'b c' a*/", ["no file <name>", "b c"]),
    ],
)
def test_texts_are_told_from_code_and_comments(path, code, texts):
    assert [literal.readable for literal in SourceText(path, code).literals()] == texts


DECLARATIONS = {
    "a.py": (
        "A, B = 1, 2\nclass C(D):\n  def __init__(self, a: int = 1, *b: int):\n    self.c = d = 1\n"
        "  @property\n  def e(self):\n    def inner(f): pass\n",
        "A; B; C(a=1, *b); C.a; C.c; C.e",
    ),
    "a.ts": (
        "export const f = (a: number) => { function inner() {} }, N = 1, M = g(1);\nconst hidden = 1;\n"
        "export class C { constructor(a, /* b */ c,) {} m<T>(d: T) { if (d) {} } }\ninterface I {}",
        "f(a: number); N; M; C(a, c); C.m(d: T); I",
    ),
    "a.js": ("exports.a = 1; B.prototype.c = function (d) {}; exports.e = (f) => f", "a; c(d); e(f)"),
    "a.go": (
        "package a\ntype S struct{ A, B int }\nfunc (s *S) M(a int) { var b int }\nconst C = 1\n",
        "S; S.A; S.B; S.M(a int); C",
    ),
    "a.rs": (
        "pub struct S<'a> { pub a: &'a str }\nimpl<'a> S<'a> { pub fn new(a: &'a str, b: &'a u8) {} }",
        "S; S.a; S.new(a: &'a str, b: &'a u8)",
    ),
    "a.rb": (
        "module M\n class A\n  def initialize(a, b: 1); end\n  def even?; end\n end\nend\n",
        "M; M.A(a, b: 1); M.A.b; M.A.even?",
    ),
    "A.java": (
        "class A { int n; A(int n) {} public static List<String> split(String text) throws E { int i; } }",
        "A(int n); A.n; A.split(String text)",
    ),
}


@pytest.mark.parametrize("path", DECLARATIONS)
def test_declarations_have_their_owner_and_parameters(path):
    code, expected = DECLARATIONS[path]
    assert "; ".join(each.full_name + each.parameters for each in Source(path, code).declarations) == expected


@pytest.mark.parametrize(
    ("path", "code", "names"),
    [
        ("a.py", "def test_a(): 'def test_b(): pass'", ["test_a"]),
        ("a.go", "package a\n/*\nfunc TestOld(t *T) {}\n*/\nfunc TestNew(t *T) {}\n", ["TestNew"]),
        (
            "a.rs",
            "#[test]\n#[ignore]\nfn a() {}\nfn helper() {}\n#[tokio::test]\nasync fn b() {}",
            ["a", "b"],
        ),
        ("a.js", "describe('a', () => { it.only('b c', f) }) // it('d', f)", ["b c"]),
        ("a.rb", "def test_a; end\nit 'b c' do end\n# def test_d; end", ["test_a", "b c"]),
        ("A.java", "class A { @Test void adds() {} void helper() {} }", ["adds"]),
    ],
)
def test_tests_are_found_by_name(path, code, names):
    assert [name for name, _ in Source(path, code).tests] == names


@pytest.mark.parametrize(
    ("path", "code", "expected"),
    [
        ("a.py", "# def test_a():\nSAMPLE = 'class TestA: pass'", False),
        ("a.py", "def helper(:\n", False),
        ("a.py", "def test_a(:\n", True),
        ("a.py", "x = (\ndef test_a():\n    pass\n", True),
        ("a.py", "class A(unittest.TestCase): pass", True),
        ("a.js", "it('a', () => {", True),
        ("a.js", "test.each`a`('b', f)", True),
        ("a.js", "/a/.test('b')", False),
        ("a.go", "package a\nfunc TestMain(m *M) {}\n", False),
        ("a.go", "package a\nfunc f() {\nfunc TestA(t *T) {}\n", True),
        ("a.rs", "proptest! { #[test] fn a(b in 0..1) {} }", True),
        ("a.sh", "test -f a", False),
    ],
)
def test_a_file_declares_tests_even_with_a_syntax_error(path, code, expected):
    assert declares_tests(path, code) is expected


def test_a_rust_test_module_is_put_back_whatever_its_strings_hold():
    before = b'fn a() {}\n#[cfg(test)]\nmod tests {\n    const A: &str = "\n}\n";\n}\n'
    after = "// é\nfn b() {}\n#[cfg(test)]\nmod tests {}\n".encode()
    assert with_original_tests(before, after) == before.replace(b"fn a", "// é\nfn b".encode())
    assert with_original_tests(before, b"fn b() {}\n") is None
