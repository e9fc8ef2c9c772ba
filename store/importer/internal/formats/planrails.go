package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/importer/internal/markdown"
	"github.com/pawl-run/pawl/store/plan"
)

type planrailsStatement struct{ ID, Statement, Kind string }

type planrailsTask struct {
	ID, Title, Status, Gate, ManualCheck, Effort, Notes string
	Files, DependsOn                                    words
	Blocked                                             struct{ Reason string }
	Evidence                                            struct{ RunID string }
	DoneWhen                                            []planrailsStatement
}

// readPlanrails reads the folder of planrails 0.1, from its state.json.
//
// Its gate runs are no evidence here. Unlike in planrails, a gate with stdoutMatches must also exit 0.
func readPlanrails(in Input) (*draft.Plan, error) {
	var file struct {
		Title, Status string
		Paths         words
		DoneWhen      []planrailsStatement
		Tasks         []planrailsTask
	}
	if err := decode(in.Content, &file); err != nil {
		return nil, err
	}
	if len(file.Tasks) == 0 {
		return nil, draft.Errorf(0, `there are no tasks here; write "tasks": [{"id": "T1", "title": "…", "status": "todo", "gate": "G1"}]`)
	}
	p := &draft.Plan{Format: "planrails"}
	p.Title, p.Paths = file.Title, file.Paths
	if file.Status != "active" && file.Status != "draft" && file.Status != "" {
		p.Guess("the plan's own status is %q, which does not stop a run", file.Status)
	}
	for _, statement := range answeredInWords(file.DoneWhen) {
		p.Conditions = append(p.Conditions, &plan.Condition{ID: statement.ID, Statement: statement.Statement})
	}
	passed := map[string]bool{}
	err := readRecords(in, "gate-runs.jsonl", func(run struct{ RunID, Kind, Result string }) {
		passed[run.RunID] = run.Kind == "run" && run.Result == "pass"
	})
	for _, entry := range file.Tasks {
		task := entry.task()
		if run := entry.Evidence.RunID; task.Imported && run != "" && !passed[run] {
			p.Guess("%s counts as finished, but it cites the gate run %q, and gate-runs.jsonl has no such pass", task.ID, run)
		}
		p.Tasks = append(p.Tasks, task)
	}
	p.FreeIfLinked()
	return p, cmp.Or(err, readPlanrailsNarrative(p, in), readPlanrailsGates(p, in), readPlanrailsRules(p, in), readPlanrailsMemory(p, in))
}

// answeredInWords leaves out the conditions that pawl checks itself.
func answeredInWords(statements []planrailsStatement) (kept []planrailsStatement) {
	for _, statement := range statements {
		if !strings.HasPrefix(statement.Kind, "auto") && !plan.IsBuiltIn(statement.ID) {
			kept = append(kept, statement)
		}
	}
	return kept
}

func (t planrailsTask) task() *draft.Task {
	task := &draft.Task{Free: true}
	task.Task = plan.Task{ID: t.ID, Title: t.Title, Prompt: t.Notes, Files: t.Files, After: t.DependsOn, Gate: t.Gate, Effort: t.Effort}
	if t.Gate == "" {
		task.Manual = t.ManualCheck
	}
	if setStatus(task, t.Status); task.Blocked != "" {
		task.Blocked = cmp.Or(t.Blocked.Reason, task.Blocked)
	}
	for _, statement := range answeredInWords(t.DoneWhen) {
		task.DoneWhen = append(task.DoneWhen, statement.ID+": "+statement.Statement)
	}
	return task
}

func readPlanrailsNarrative(p *draft.Plan, in Input) error {
	content, err := optional(in.Beside, "PLAN.md")
	if err != nil {
		return err
	}
	document, err := markdown.Parse(content)
	if err == nil {
		p.Narrative = document.Without(nil)
	}
	return inFile("PLAN.md", err)
}

func decodeBeside(in Input, name string, into any) error {
	content, err := optional(in.Beside, name)
	if err != nil || content == "" {
		return err
	}
	return inFile(name, decode(content, into))
}

func readPlanrailsGates(p *draft.Plan, in Input) error {
	var file struct {
		Gates []struct {
			ID, Question, NotTheSameAs, Command, CouldPassWhileWrongIf string
			Kind                                                       plan.GateKind
			PassWhen                                                   json.RawMessage
			TimeoutSec                                                 int
			KnownFail                                                  *struct {
				Command, Description string
				ExpectExit           int
			}
		}
	}
	if err := decodeBeside(in, "gates.json", &file); err != nil {
		return err
	}
	for _, g := range file.Gates {
		var passWhen struct{ StdoutMatches string }
		if len(g.PassWhen) > 0 && string(g.PassWhen) != `"exit0"` && json.Unmarshal(g.PassWhen, &passWhen) != nil {
			return draft.Errorf(0, `gates.json: gate %s: passWhen must be "exit0" or {"stdoutMatches": "…"}`, g.ID)
		}
		gate := &plan.Gate{
			ID: g.ID, Run: g.Command, Kind: g.Kind, Question: g.Question, NotTheSameAs: g.NotTheSameAs, CouldPassWhileWrongIf: g.CouldPassWhileWrongIf,
			StdoutMatches: passWhen.StdoutMatches, Timeout: time.Duration(g.TimeoutSec) * time.Second,
		}
		if known := g.KnownFail; known != nil {
			gate.KnownFail = &plan.KnownFail{Run: known.Command, Why: known.Description, Exit: known.ExpectExit}
		}
		p.Gates = append(p.Gates, gate)
	}
	return nil
}

// readPlanrailsRules takes in the text of a rule's file, so that the plan can be written elsewhere.
func readPlanrailsRules(p *draft.Plan, in Input) error {
	var file struct{ Rules []plan.Rule }
	if err := decodeBeside(in, "rules.json", &file); err != nil {
		return err
	}
	for _, rule := range file.Rules {
		if rule.File != "" {
			err := errors.New("it is outside the plan's folder; move it there")
			if filepath.IsLocal(rule.File) {
				rule.Text, err = in.Beside(rule.File)
			}
			if err != nil {
				return draft.Errorf(0, "rules.json: rule %s: file %q: %v", rule.ID, rule.File, err)
			}
			rule.File = ""
		}
		p.Rules = append(p.Rules, &rule)
	}
	return nil
}
