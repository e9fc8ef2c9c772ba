package formats

import (
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/importer/internal/markdown"
)

var (
	validationHeading = lazy.Regexp(`^\d*validationcommands?$`)
	codeSpan          = lazy.Regexp("``(.+?)``|`([^`]+)`")
	onlyJoins         = lazy.Regexp(`(?i)^([\s,;.&+]|and|then)*$`)
	setsTheScene      = lazy.Regexp(`^(cd|export|source|\.|set) [^;&|]*$|^\w+=\S*$`)
	trailingComment   = lazy.Regexp(`\s+#\s[^"']*$`)
)

// readValidation makes checks of the commands under "Validation Commands" that can serve as gates.
func (p *page) readValidation() {
	for i, heading := range p.Headings {
		if !validationHeading().MatchString(keyword(heading.Text)) {
			continue
		}
		// Task sections may follow at a lower level.
		section := heading.Span
		for _, task := range p.taken {
			if section.Holds(task.Start) {
				section.End = task.Start
			}
		}
		for _, below := range p.Headings[i+1:] {
			if section.Holds(below.Start) && strings.HasPrefix(keyword(below.Text), "manual") {
				p.plan.Guess("nothing from the heading %q on is made a check", text.Clip(below.Text, 60))
				section.End = below.Start
			}
		}
		p.readCommands(section)
	}
}

func (p *page) readCommands(section markdown.Span) {
	for _, item := range p.ItemsIn(section) {
		p.readCommandLine(item.Text, codeSpan().ReplaceAllString(item.Label, ""))
	}
	for i := section.Start; i < section.End; i++ {
		if line := strings.TrimSpace(p.Lines[i]); !p.Inert(i) && line != "" && codeSpan().FindString(line) == line {
			p.readCommandLine(line, "")
		}
	}
	for _, fence := range p.Fences {
		if section.Holds(fence.Start) && slices.Contains([]string{"", "sh", "bash", "zsh", "shell", "console"}, fence.Language) {
			p.readScript(fence)
		}
	}
}

func (p *page) readCommandLine(line, label string) {
	spans, remark := codeSpan().FindAllStringSubmatch(line, -1), codeSpan().ReplaceAllString(line, " ")
	commands := make([]string, len(spans))
	for i, span := range spans {
		commands[i] = strings.TrimPrefix(strings.TrimSpace(span[1]+span[2]), "$ ")
	}
	switch {
	case len(spans) == 0 && draft.LooksLikeCommand(line):
		commands = []string{line}
	case len(spans) > 0 && onlyJoins().MatchString(remark):
	case len(spans) == 1 && (draft.LooksLikeCommand(commands[0]) || strings.HasPrefix(line, "`") && strings.Contains(commands[0], " ")):
	default:
		p.plan.Guess("%q is not made a check: it is not plainly one command", text.Clip(line, 120))
		return
	}
	for _, command := range commands {
		p.addCheck("", command, label+" "+remark)
	}
}

// readScript makes a check of each command, as each gets a shell of its own. A lone cd or export holds for those after it.
func (p *page) readScript(fence *markdown.Fence) {
	prompted := slices.ContainsFunc(fence.Code, func(line string) bool { return strings.HasPrefix(line, "$ ") })
	var scene, command, remark string
	for _, line := range fence.Code {
		line, hasPrompt := strings.CutPrefix(line, "$ ")
		switch isOutput := prompted && !hasPrompt; {
		case command == "" && strings.HasPrefix(line, "#"):
			remark += line
			continue
		case command == "" && (line == "" || isOutput):
			remark = ""
			continue
		}
		remark += trailingComment().FindString(line)
		command += trailingComment().ReplaceAllString(line, "")
		const longest = 4000
		if unfinished := strings.HasSuffix(command, `\`) || isUnfinished(command); unfinished && len(command) < longest {
			command += "\n"
			continue
		}
		if setsTheScene().MatchString(command) && len(scene) < longest {
			scene += command + " && "
		} else {
			p.addCheck(scene, command, remark)
		}
		if command = ""; !strings.HasPrefix(remark, "#") {
			remark = ""
		}
	}
	if command != "" {
		p.addCheck(scene, strings.TrimSpace(command), remark)
	}
}

var opensMore = lazy.Regexp(`(&&|\||[({])$|^(if|for|while|case|\(|\{)\s|<<`)

func isUnfinished(command string) bool {
	return opensMore().MatchString(command) && shell.Check(command) != nil
}

func (p *page) addCheck(scene, command, remark string) {
	if p.plan.Vet(command, remark) {
		p.plan.Checks = append(p.plan.Checks, scene+command)
	}
}
