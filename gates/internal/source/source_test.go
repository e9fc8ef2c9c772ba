package source

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() {
	// Flags on the command line are parsed later, and still win.
	_ = flag.Set("rapid.seed", "1")
}

func spell(tokens []Token) string {
	var texts []string
	for _, token := range tokens {
		texts = append(texts, token.Text)
	}
	return strings.Join(texts, "|")
}

func TestCodeLeavesOutCommentsAndKeepsStringsWhole(t *testing.T) {
	for _, c := range []struct {
		language      Language
		program, want string
	}{
		{Go, "a := `x // y` // z\r\nb /* c */ == 1.5", "a|:=|x // y|b|==|1.5"},
		{Python, "a = '''x # y''' # z\nb // 2", "a|=|x # y|b|/|/|2"},
		{Rust, `fn f<'a>(c: char) { c == 'x' }`, "fn|f|<|'|a|>|(|c|:|char|)|{|c|==|x|}"},
		{JavaScript, `f("a \" // b")`, `f|(|a \" // b|)`},
	} {
		assert.Equal(t, c.want, spell(Code(c.language, c.program)), c.program)
	}
}

func TestTestsAreFoundByName(t *testing.T) {
	for file, c := range map[string]struct{ program, want string }{
		"a_test.go": {
			"func TestMain(m *M) {}\nfunc help() {}\nfunc TestA(t *T) { f(func() {}) }\nfunc (s *S) TestB() { g() }\n// func TestC() {}",
			"TestA TestB",
		},
		"a.test.ts": {
			"describe('d', () => { it('adds', () => {}); test.skip(\"it's\", f); test.each([1])('row', f) }); /x/.test('no')",
			"adds it's row",
		},
		"test_a.py": {
			"def helper(): pass\nclass T:\n  @mark(\n1)\n  def test_a(self):\n    pass\nasync def test_b(): pass\n'''\ndef test_c(): pass'''",
			"test_a test_b",
		},
		"lib.rs":  {"#[cfg(test)]\nfn help() {}\n#[test]\n#[ignore]\nfn a() { f() }\n#[tokio::test]\nasync fn b() { f() }", "a b"},
		"AT.java": {"class A { @BeforeEach void up() {} @Test void a() { f(); } @ParameterizedTest @CsvSource({\"1\"}) void b(int n) {} }", "a b"},
	} {
		var names []string
		for _, test := range Tests(LanguageOf(file), Code(LanguageOf(file), c.program)) {
			names = append(names, test.Name)
		}
		assert.Equal(t, c.want, strings.Join(names, " "), file)
	}
}

func TestWhetherATestCanFail(t *testing.T) {
	frames := map[Language]string{
		Go: "func TestA(t *testing.T) {\n\t%\n}", JavaScript: "it('a', () => {\n\t%\n})", Python: "def test_a(self):\n\t%",
		Rust: "#[test]\nfn a() {\n\t%\n}", Java: "@Test void a() {\n\t%\n}",
	}
	for _, c := range []struct {
		language Language
		body     string
		want     bool
	}{
		{Go, `if f() != 1 { t.Fatal("no") }`, true},
		{Go, `if !Equal(1, 1) { t.Fatal("no") }`, true},
		{Rust, `assert!(same(1, 1));`, true},
		{Python, `assert verify("a", "b")`, true},
		{Java, `assertThat(true, is(true));`, false},
		{Go, `runCases(t, cases)`, true},
		{Go, `t.Log(f())`, false},
		{Go, "return\n\tassert.Equal(t, 1, f())", false},
		{JavaScript, `expect(f()).toBe(1)`, true},
		{JavaScript, `expect(true).toBe(true)`, false},
		{JavaScript, `expect(f).toBeDefined()`, false},
		{Python, `assert f() == 1`, true},
		{Python, `self.round_trips("x")`, true},
		{Python, `assert f(x) == f(x)`, false},
		{Python, `pass # assert f() == 1`, false},
		{Rust, `assert_eq!(f(), 1);`, true},
		{Rust, `f();`, false},
		{Java, `assertEquals(1, f());`, true},
		{Java, `assertTrue(true);`, false},
	} {
		tests := Tests(c.language, Code(c.language, strings.Replace(frames[c.language], "%", c.body, 1)))
		require.Len(t, tests, 1, c.body)
		assert.Equal(t, c.want, tests[0].Asserts(nil), c.body)
	}
}

func TestAnyTextGivesTokensAndTestsInOrder(t *testing.T) {
	piece := rapid.SampledFrom(strings.Split("func TestA|def test_a|it|test.each|#[test]|fn a|@Test|@|void a|import|use|assert|return|"+
		"=>|(|)|{|}|[|]|:|;|.|'|\"|`|'''|r#\"|/*|//|#|/|\\|\n|\r\n| |\t|1|é|\xff", "|"))
	rapid.Check(t, func(t *rapid.T) {
		program := strings.Join(rapid.SliceOfN(piece, 0, 40).Draw(t, "program"), "")
		for language := Unknown; language <= Java; language++ {
			at := 0
			for _, token := range Tokens(language, program) {
				require.True(t, at <= token.Start && token.Start < token.End && token.End <= len(program))
				require.Equal(t, 1+strings.Count(program[:token.Start], "\n"), token.Line)
				at = token.End
			}
			at = 0
			for _, test := range Tests(language, Code(language, program)) {
				require.True(t, at <= test.Start && test.Start < test.End)
				at = test.End
			}
		}
	})
}
