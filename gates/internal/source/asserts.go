package source

import (
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
)

var assertionWord = lazy.Regexp(`(?i)^_*(assert|expect|should|verify|check|must|ensure|debug_assert|prop_assert)` +
	`|^(require|fail(f|now)?|fatalf?|errorf|panic|throws?|raises?|rejects|warns|unwrap|unreachable)$` +
	`|^(ok|is|not|true|false|truthy|falsy|same|match|snapshot|(not|deep|strict)*_?(equals?|eq))$`)

// IsAssertionWord reports whether a token is one with which tests usually state what must hold.
func IsAssertionWord(t Token) bool { return t.Kind == Word && assertionWord().MatchString(t.Text) }

// Asserts reports whether a test states anything that could be false. Where that cannot be told, it says yes.
// Helpers are the test side's functions that its file knows, any of which may assert for it.
func (t Test) Asserts(helpers map[string]bool) bool {
	expectsFailure := func(t Token) bool { return t.Is("should_panic", "expected", "raises") }
	if strings.HasPrefix(t.Name, "Example") || slices.ContainsFunc(t.Data, expectsFailure) {
		return true
	}
	body := reachable(t.Body)
	for i := 0; i < len(body); i++ {
		if assertsAt(body, i, helpers) {
			end := statementEnd(body, i)
			if helpers[body[i].Text] || !isVacuous(body[i:end+1]) {
				return true
			}
			i = end
		}
	}
	return false
}

func assertsAt(body []Token, i int, helpers map[string]bool) bool {
	token, before, after := body[i], At(body, i-1), At(body, i+1)
	switch {
	case token.Kind != Word:
		return token.Is("?") && before.Is(")") // Rust's way to fail on an error.
	case token.Is("assert", "raise", "throw"):
		return true
	case token.Is("t", "done"):
		return before.Is("(", ",") && after.Is(",", ")") // What can fail the test is handed to a helper.
	case token.Is("Error"):
		return before.Is(".") && At(body, i+2).Text != ")"
	case after.Is("(") && (helpers[token.Text] || At(body, i-2).Is("self", "this") && !token.Is("skip", "skipTest")):
		return true
	case before.Is("!", "if"):
		return false // A condition, such as a call of the project's own Equal. What follows it asserts.
	}
	return IsAssertionWord(token) && !token.IsLiteral() && !token.Is("not", "is") && after.Is("(", ".", "!") ||
		before.Is(".") && token.Is("is", "not", "true", "false")
}

// reachable cuts a body at a return that is always taken.
func reachable(body []Token) []Token {
	for i := 0; i < len(body); i = statementEnd(body, i) + 1 {
		bare := At(body, i+1).Is(";") || At(body, i+1).Line != body[i].Line
		if body[i].Is("return") && bare && body[i].Column <= body[0].Column {
			return body[:i]
		}
	}
	return body
}

// isVacuous reports whether an assertion is about constants, compares a thing with itself, or only asks that a name exist.
func isVacuous(statement []Token) bool {
	if statement[0].Is("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow", "fail", "panic", "raise", "throw", "?") {
		return false // What it is about stands in the condition before it.
	}
	var operands []Token
	calls, existence := false, false
	for i, token := range statement {
		switch {
		case token.Is("toBeDefined", "assertIsNotNone", "assertNotNull", "NotNil", "callable", "hasattr", "typeof"):
			existence = true
		case token.Is("None") && At(statement, i-1).Is("not"):
			existence = true
		case token.Kind != Word || token.IsLiteral() || token.Is("t", "self"):
		case IsAssertionWord(token) && !callsOwnCode(statement, i), At(statement, i-1).Is(".") && matcher().MatchString(token.Text):
		default:
			operands = append(operands, token)
			calls = calls || At(statement, i+1).Is("(")
		}
	}
	if len(operands) == 0 {
		return IsAssertionWord(statement[0])
	}
	half := len(operands) / 2
	return existence && !calls || !slices.ContainsFunc(statement, Token.IsLiteral) && Same(operands[:half], operands[half:])
}

// callsOwnCode reports whether a word that could assert is rather the function under test, as in assert!(same(1, 1)).
func callsOwnCode(statement []Token, i int) bool {
	return At(statement, i-1).Is("(", ",", "!", "assert") && At(statement, i+1).Is("(") && !statement[i].Is("is", "not")
}

var matcher = lazy.Regexp(`^to([A-Z]\w*)?$|^(be|pass)$`)

var helperModule = lazy.Regexp(`(?i)helper|support|conftest|test[-_]?util|^tests$`)

// Helpers names the functions that a file defines, and what it imports from modules of test helpers.
func Helpers(language Language, tokens []Token) map[string]bool {
	names := map[string]bool{}
	for i, token := range tokens {
		name, after := At(tokens, i+1), At(tokens, i+2)
		switch {
		case token.Is("func", "function", "def", "fn", "fun") && name.Kind == Word:
			names[name.Text] = true
		case language == JavaScript && token.Is("const") && after.Is("=") && At(tokens, i+3).Is("(", "async", "function"):
			names[name.Text] = true
		case At(tokens, i-1).Line != token.Line && token.Is("import", "from", "use", "const"):
			statement := tokens[i : statementEnd(tokens, i)+1]
			ofHelpers := func(t Token) bool { return helperModule().MatchString(t.Text) }
			if isImport(statement) && slices.ContainsFunc(statement, ofHelpers) {
				for _, imported := range statement {
					names[imported.Text] = true
				}
			}
		case language == Java && token.Is("void") && after.Is("("):
			names[name.Text] = true
		}
	}
	return names
}
