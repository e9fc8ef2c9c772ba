package status

import (
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Listed is a plan in a line.
type Listed struct {
	ID        string            `json:"plan"`
	Title     string            `json:"title"`
	File      string            `json:"file"`
	Lifecycle journal.Lifecycle `json:"lifecycle"`
	Running   bool              `json:"running"`
	Tasks     int               `json:"tasks"`
	Done      int               `json:"done"`
	// Problem is why the plan cannot be read.
	Problem string `json:"problem,omitempty"`
}

// List describes each of a project's plans, also those that cannot be read.
func List(proj *project.Project) []Listed {
	plans := []Listed{}
	for _, source := range proj.Sources() {
		listed := Listed{ID: source.ID, File: source.Name}
		if p, err := proj.Load(source, plan.Options{Lenient: true}); err != nil {
			listed.Problem = err.Error()
		} else {
			listed.Title, listed.Lifecycle, listed.Running, listed.Tasks = p.Title, p.Store.Lifecycle, p.Dir.Running(), len(p.Tasks)
			for _, task := range p.Tasks {
				if phase := p.Store.Task(task.ID).Phase; phase == state.Done || phase == state.Imported {
					listed.Done++
				}
			}
		}
		plans = append(plans, listed)
	}
	return plans
}

// Gate is a gate, and what is known of it.
type Gate struct {
	Name         string         `json:"gate"`
	Run          string         `json:"run"`
	Kind         plan.GateKind  `json:"kind,omitempty"`
	Question     string         `json:"question,omitempty"`
	NotTheSameAs string         `json:"not_the_same_as,omitempty"`
	BlindSpot    string         `json:"could_pass_while_wrong_if,omitempty"`
	Verification string         `json:"verification"`
	LastResult   journal.Result `json:"last_result,omitempty"`
}

// GatesOf describes all of a plan's gates and checks.
func GatesOf(p *project.Plan) []Gate {
	gates := []Gate{}
	for _, g := range p.AllGates() {
		gate := Gate{
			Name: g.Name(), Run: g.Run, Kind: g.Kind, Question: g.Question, NotTheSameAs: g.NotTheSameAs,
			BlindSpot: g.CouldPassWhileWrongIf, Verification: p.Store.Verification(g),
		}
		if run := p.Store.NewestRun(g.Digest()); run != nil {
			gate.LastResult = run.Result
		}
		gates = append(gates, gate)
	}
	return gates
}
