package conditions

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// MaxReport is the size, in bytes, of the largest report that is read.
const MaxReport = 1 << 20

// These bound what the journal keeps of a report.
const (
	maxText  = 2000
	maxItems = 200
)

// LastBlock returns the content of a message's last fenced block with that label.
func LastBlock(message, label string) (content string, found bool) {
	block := regexp.MustCompile("(?ms)^[ \t]*(?:```+|~~~+)[ \t]*" + regexp.QuoteMeta(label) + "[ \t]*\n(.*?)\n[ \t]*(?:```+|~~~+)[ \t]*$")
	matches := block.FindAllStringSubmatch(message, -1)
	if len(matches) == 0 {
		return "", false
	}
	return matches[len(matches)-1][1], true
}

// ReadReport reads a session's acceptance report: the file that it wrote, or else the block in its last message.
// It returns nil where there is neither. Keys may be in any case style, and unknown ones are passed over.
func ReadReport(file []byte, lastMessage string) *journal.Report {
	if len(file) > MaxReport {
		return &journal.Report{TooLarge: true, Unreadable: "it is larger than the limit of 1 MiB"}
	}
	source, err := text.Decode(file)
	if err == nil && strings.TrimSpace(source) == "" {
		var found bool
		if source, found = LastBlock(lastMessage, "acceptance-report"); !found {
			return nil
		}
	}
	for _, label := range []string{"acceptance-report", "json", ""} {
		if fenced, found := LastBlock(source, label); found {
			source = fenced
		}
	}
	var report *journal.Report
	if err == nil {
		report, err = parseReport(source)
	}
	if err != nil {
		return &journal.Report{Unreadable: text.Clip(text.Line(err.Error()), 300)}
	}
	return report
}

func parseReport(source string) (*journal.Report, error) {
	var written map[string]json.RawMessage
	if err := json.Unmarshal([]byte(source), &written); err != nil {
		return nil, fmt.Errorf("it is not a JSON object: %w", err)
	}
	fields := map[string]json.RawMessage{}
	for key, value := range written {
		fields[strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(key))] = value
	}
	var (
		report   journal.Report
		answers  []struct{ ID, Status, Evidence string }
		commands []journal.ClaimedCommand
		problems []error
	)
	read := func(key string, target any) {
		if raw, ok := fields[strings.ToLower(key)]; ok && json.Unmarshal(raw, target) != nil {
			problems = append(problems, fmt.Errorf("%s does not have the form that the prompt shows", key))
		}
	}
	words := func(key string) []string {
		var one string
		var list []string
		if json.Unmarshal(fields[strings.ToLower(key)], &one) == nil {
			if one == "" {
				return nil
			}
			return []string{clean(one)}
		}
		read(key, &list)
		for i := range list {
			list[i] = clean(list[i])
		}
		return list[:min(len(list), maxItems)]
	}
	read("criteriaSatisfied", &answers)
	read("commandsRun", &commands)
	report.ChangedFiles, report.Tests, report.Risks = words("changedFiles"), words("testsAddedOrUpdated"), words("residualRisks")
	report.Summary = strings.Join(words("diffSummary"), "\n")
	report.Notes = strings.Join(slices.Concat(words("notes"), words("manualNotes")), "\n")
	for _, a := range answers[:min(len(answers), maxItems)] {
		id := strings.TrimSpace(clean(a.ID))
		if id != "" && slices.ContainsFunc(report.Answers, func(other journal.Answer) bool { return strings.EqualFold(other.ID, id) }) {
			problems = append(problems, fmt.Errorf("%s is answered twice", id))
		}
		report.Answers = append(report.Answers, journal.Answer{ID: id, Status: statusOf(a.Status), Evidence: clean(a.Evidence)})
	}
	for _, c := range commands[:min(len(commands), maxItems)] {
		report.Commands = append(report.Commands, journal.ClaimedCommand{Command: clean(c.Command), Result: clean(c.Result)})
	}
	return &report, errors.Join(problems...)
}

func clean(s string) string { return text.Clip(text.Clean(s), maxText) }

func statusOf(word string) string {
	switch word = strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(word))); word {
	case "met", "done", "ok", "passed":
		return Satisfied
	case "n/a", "skipped":
		return NotApplicable
	default:
		return text.Clip(text.Line(word), 40)
	}
}
