package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/session/hooks"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// ForHooks collects what the hooks of a task's next session need. Root is as for Prompt.
func ForHooks(p *plan.Plan, rules *scope.Rules, st *state.State, task *plan.Task, root string) *hooks.Task {
	scrubbed := func(s string) string {
		if !strings.Contains(s, root) {
			return s
		}
		return withoutPath(s, root)
	}
	t := &hooks.Task{
		Plan:  hooks.Plan{ID: p.ID, Paths: p.Paths, Brief: scrubbed(overview(p, st, task))},
		Files: task.Files, Scripts: rules.Scripts(),
	}
	for _, rule := range p.Rules {
		t.Plan.Rules = append(t.Plan.Rules, &plan.Rule{ID: rule.ID, When: rule.When, Repeat: rule.Repeat, Text: scrubbed(rule.Text)})
	}
	for _, condition := range p.ConditionsOf(task) {
		t.Conditions = append(t.Conditions, condition.ID)
	}
	t.Protected = slices.DeleteFunc(rules.Guarded(task), func(file string) bool {
		return slices.Contains(t.Scripts, file) && !rules.Protects(task, file)
	})
	for _, gate := range p.Gates {
		t.Reserved = append(t.Reserved, gate.Protect...)
	}
	return t
}

// overview is the plan's brief for a session of a run. It lacks what the prompt holds already,
// and the steps of working by hand, which such a session is refused.
func overview(p *plan.Plan, st *state.State, own *plan.Task) string {
	var lines, beside []string
	add := func(label, value string, size int) {
		if value != "" {
			lines = append(lines, label+text.Clip(text.Line(value), size))
		}
	}
	done := 0
	for _, task := range p.Tasks {
		switch now := st.Task(task.ID); {
		case now.Phase == state.Done || now.Phase == state.Imported:
			done++
		case task != own && (now.HasSession() || now.Phase == state.ByHand):
			beside = append(beside, task.ID+" ("+text.Clip(task.Title, 70)+")")
		}
	}
	add("# Plan ", strings.TrimSuffix(p.ID+": "+p.Title, ": "), 200)
	add("", fmt.Sprintf("%d of %d done. This is background: do only task %s.", done, len(p.Tasks), own.ID), 200)
	add("NOW, by others: ", text.List(beside, 6), 900)
	for _, log := range slices.Backward(st.Logs) {
		if log.Next != "" {
			add("RESUME, for whoever leads the plan: ", log.Next, 400)
			break
		}
	}
	for _, log := range slices.Backward(st.Logs[max(0, len(st.Logs)-3):]) {
		add("LOG: ", log.Task+" "+log.What, 260)
	}
	return strings.Join(lines, "\n")
}
