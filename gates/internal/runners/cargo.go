package runners

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
)

// cargoTest stands in for `cargo test`, and reads its ordinary output. A quiet run names no test that passes,
// so it is made as an ordinary one, and printed as a quiet one.
//
// A run that is made quiet by a setting, and not by -q, names only its red tests.
func cargoTest(argv []string, reports string) (int, error) {
	call := readCargoCall(argv)
	if !call.tests {
		return 0, errNoTests
	}
	report, err := createReport(reports, "cargo test")
	if err != nil {
		return 0, err
	}
	defer report.close()

	var mu sync.Mutex
	parser := &cargoParser{inOrder: oneOutput()}
	printer := &cargoPrinter{call: call}
	stream := func(to io.Writer, parse func(line string)) *lineWriter {
		return &lineWriter{handle: func(line string) {
			mu.Lock()
			defer mu.Unlock()
			plain := strings.TrimSuffix(text.Clean(line), "\n")
			parse(plain)
			_, _ = io.WriteString(to, printer.text(line, plain, parser.withinTest()))
		}}
	}
	stdout, stderr := stream(os.Stdout, parser.harnessLine), stream(os.Stderr, parser.cargoLine)
	if parser.inOrder {
		stdout = stream(os.Stdout, parser.line)
		stderr = stdout
	}
	code, err := proc.Relay(call.argv, stdout, stderr)
	if err != nil {
		return 0, err
	}
	stdout.flush()
	stderr.flush()
	for _, test := range parser.results() {
		report.add(test)
	}
	return code, nil
}

// cargoCall is what the arguments of cargo ask for.
type cargoCall struct {
	// argv lacks the flags that ask for quiet.
	argv  []string
	tests bool
	// quiet hides cargo's own progress, and terse has a dot for each test.
	quiet, terse bool
}

func readCargoCall(argv []string) cargoCall {
	call := cargoCall{argv: argv[:1:1]}
	command, forHarness := "", false
	for i := 1; i < len(argv); i++ {
		arg := argv[i]
		switch {
		case arg == "-q" || arg == "--quiet":
			call.quiet, call.terse = call.quiet || !forHarness, true
			continue
		case slices.Contains([]string{"--no-run", "--list", "--help", "-h"}, arg):
			return cargoCall{}
		case arg == "--":
			forHarness = true
		case command == "" && !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") &&
			!slices.Contains([]string{"--color", "--config", "-C", "-Z"}, argv[i-1]):
			command = arg
		}
		call.argv = append(call.argv, arg)
	}
	call.tests = command == "test" || command == "t"
	// A format that is asked for by name outranks the quiet one.
	call.terse = call.terse && !slices.ContainsFunc(argv, func(arg string) bool { return strings.HasPrefix(arg, "--format") })
	return call
}
