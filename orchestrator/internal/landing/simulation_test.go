package landing

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/gates/sides"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// night is a plan with one check, whose sessions, builds, gate runs and moves take simulated time.
// The queue, the prover and the state are the real ones.
type night struct {
	tasks, sessions int
	Limits
	// session says how long each takes, and faulty whether an attempt's work fails the check, as all that is built on it does.
	session func() time.Duration
	faulty  func(task string, attempt int) bool
	check   time.Duration
}

// A build and a move take about this long on a real repository.
const buildTime, moveTime = 50 * time.Millisecond, 20 * time.Millisecond

type simulation struct {
	night
	bench
	prover *proof.Prover
	now    time.Duration
	// due holds what is under way, by name.
	due    map[string]occurrence
	idle   []string
	tip    string
	red    map[string]bool // by commit
	paid   int
	gating map[string]bool
	// landedAt has the time of each landing. Checks counts the runs that were started, and moves those of the branch.
	landedAt      []time.Duration
	checks, moves int
}

type occurrence struct {
	at     time.Duration
	happen func()
}

func (s *simulation) Judge(change proof.Change) proof.Verdict { return s.prover.Judge(s.state, change) }

func (n night) simulate(t testing.TB) *simulation {
	var source strings.Builder
	fmt.Fprintln(&source, "checks = ['check']")
	s := &simulation{night: n, due: map[string]occurrence{}, tip: "base", red: map[string]bool{}, gating: map[string]bool{}}
	for i := range n.tasks {
		s.idle = append(s.idle, fmt.Sprint("T", i))
		fmt.Fprintf(&source, "[[task]]\nid = 'T%d'\ntitle = 't'\n", i)
	}
	p, problems := plan.Parse(plan.Source{ID: "p"}, []byte(source.String()), plan.Options{})
	require.NotNil(t, p, "%v", problems)
	s.Queue, s.prover = New(p, state.New()), proof.New(p, proof.Options{Batch: n.Batch})
	s.recordRun(proof.Run{Gate: s.prover.Checks()[0], On: proof.Checkout{Commit: s.tip, Tree: s.tip}})
	for len(s.landedAt) < n.tasks {
		s.advance(t)
		require.NotEmpty(t, s.due, "the queue is stuck")
		s.now = slices.MinFunc(slices.Collect(maps.Values(s.due)), func(a, b occurrence) int { return int(a.at - b.at) }).at
		var names []string
		for name, next := range s.due {
			if next.at == s.now {
				names = append(names, name)
			}
		}
		for _, name := range slices.Sorted(slices.Values(names)) {
			s.due[name].happen()
			delete(s.due, name)
		}
	}
	return s
}

// after has something happen later, unless it is under way.
func (s *simulation) after(wait time.Duration, name string, happen func()) {
	if _, underWay := s.due[name]; !underWay {
		s.due[name] = occurrence{s.now + wait, happen}
	}
}

// advance does what the driver would.
func (s *simulation) advance(t testing.TB) {
	var wanted []proof.Run
	for seq := -1; seq != s.state.Seq; {
		seq, wanted = s.state.Seq, nil
		for _, step := range s.Advance(s.tip, s.Limits, s) {
			switch step.Action {
			case StartBuild:
				s.startBuild(step)
			case RunGates:
				wanted = append(wanted, step.Verdict.Runs...)
			case Land:
				s.startMove(t, step)
			default:
				id := step.Entry.Task.ID
				require.True(t, step.Action == Reject && s.isFaulty(id), "%s pays for the fault of another", id)
				rejection, _ := s.Reject(step, 100)
				s.record(rejection)
				s.idle = slices.Insert(s.idle, 0, id)
			}
		}
	}
	s.runGates(wanted)
	for ; s.paid < s.sessions && len(s.idle) > 0; s.idle = s.idle[1:] {
		id := s.idle[0]
		s.paid++
		s.after(s.session(), "session "+id, func() {
			s.paid--
			s.enqueue(id)
		})
	}
}

func (s *simulation) isFaulty(task string) bool {
	return s.faulty(task, s.state.Task(task).Work.Attempt)
}

func (s *simulation) startBuild(step Step) {
	task, build := step.Entry.Task, step.Entry.Build
	c := *s.state.Task(task.ID).Work
	c.Onto, c.Commit = build.Onto, journal.GateRunID(build.Onto, fmt.Sprint(task.ID, " ", c.Attempt), false)
	c.Tree, s.red[c.Commit] = c.Commit, s.red[c.Onto] || s.isFaulty(task.ID)
	selection := s.prover.Select(s.state, task, step.Ahead)
	change := selection.Change(c)
	change.Parent.Tree, change.Sides = c.Onto, selection.Sides(sides.Split([]sides.File{{Path: "code"}}, nil), nil)
	s.after(buildTime, fmt.Sprint("build ", c.Commit, s.now), func() { build.Change = &change })
}

func (s *simulation) runGates(wanted []proof.Run) {
	ids := map[string]bool{}
	for _, run := range wanted {
		ids[run.ID()] = true
	}
	for id := range s.gating {
		if !ids[id] {
			delete(s.gating, id)
			delete(s.due, id)
		}
	}
	for _, run := range wanted {
		if id := run.ID(); !s.gating[id] && len(s.gating) < s.GateJobs {
			s.gating[id] = true
			s.checks++
			s.after(s.check, id, func() { s.recordRun(run) })
		}
	}
}

func (s *simulation) recordRun(run proof.Run) {
	result := map[bool]journal.Result{true: journal.Fail, false: journal.Pass}[s.red[run.On.Commit]]
	s.record(event.GateRan{Task: run.Task, Run: run.Record(journal.GateRun{
		ID: run.ID(), Gate: run.Gate.Gate, Digest: run.Gate.Key, Commit: run.On.Commit, Tree: run.On.Tree,
		Verdict: journal.Verdict{Result: result, Tests: &journal.Tests{}},
	})})
}

func (s *simulation) startMove(t testing.TB, step Step) {
	if s.state.Landing != nil {
		return
	}
	events, err := s.Announce(step)
	require.NoError(t, err)
	s.record(events...)
	s.after(moveTime, "move", func() {
		s.tip, s.moves = s.state.Landing.Commit, s.moves+1
		run := s.state.GateRun(journal.GateRunID(s.tip, s.prover.Checks()[0].Key, false))
		require.True(t, run != nil && run.Result == journal.Pass, "the branch moved to a commit on which the check has not passed")
		for _, landed := range Settle(s.state, true) {
			s.record(landed)
			s.landedAt = append(s.landedAt, s.now)
		}
	})
}

func TestHowOftenTheCheckRuns(t *testing.T) {
	for name, c := range map[string]struct {
		Limits
		tasks  int
		faulty []string
		// rounds is the time that it all takes, in that of a check, which is also that of a session.
		checks, moves, rounds int
	}{
		"without batches":               {Limits: Limits{1, 1}, tasks: 8, checks: 8, moves: 8, rounds: 9},
		"once for a batch":              {Limits: Limits{1, 8}, tasks: 8, checks: 1, moves: 1, rounds: 2},
		"or for each of several":        {Limits: Limits{1, 8}, tasks: 20, checks: 3, moves: 3, rounds: 4},
		"full ones side by side":        {Limits: Limits{4, 8}, tasks: 24, checks: 3, moves: 3, rounds: 2},
		"a failure is bisected":         {Limits: Limits{1, 8}, tasks: 8, faulty: []string{"T5"}, checks: 6, moves: 4, rounds: 7},
		"and so are two":                {Limits: Limits{1, 8}, tasks: 8, faulty: []string{"T0", "T7"}, checks: 10, moves: 5, rounds: 11},
		"a short queue is not screened": {Limits: Limits{30, 1}, tasks: 8, checks: 8, moves: 8, rounds: 2},
		"a long one is":                 {Limits: Limits{30, 1}, tasks: 24, faulty: []string{"T5", "T11", "T17", "T23"}, checks: 47, moves: 24, rounds: 4},
	} {
		s := night{
			tasks: c.tasks, sessions: c.tasks, Limits: c.Limits, check: time.Minute, session: func() time.Duration { return time.Minute },
			faulty: func(task string, attempt int) bool { return attempt == 1 && slices.Contains(c.faulty, task) },
		}.simulate(t)
		assert.Equal(t, []int{c.checks, c.moves, c.rounds}, []int{s.checks, s.moves, int(s.now / time.Minute)}, name)
	}
}

// sessionsFed simulates sessions of 5 to 15 minutes and a check of 2, in which one piece of work in ten fails.
// It returns how many of the sessions the queue keeps up with, going by the landings of the night's middle half.
func sessionsFed(t testing.TB, sessions, tasks, gateJobs int) (fed float64, s *simulation) {
	const failures, meanSession = 0.1, 10 * time.Minute
	random, faults := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
	s = night{
		tasks: tasks, sessions: sessions, Limits: Limits{GateJobs: gateJobs}, check: 2 * time.Minute,
		session: func() time.Duration { return meanSession/2 + time.Duration(random.IntN(600))*time.Second },
		faulty: func(task string, attempt int) bool {
			work := fmt.Sprint(task, " ", attempt)
			if _, drawn := faults[work]; !drawn {
				faults[work] = random.Float64() < failures
			}
			return faults[work]
		},
	}.simulate(t)
	perSession := float64(tasks/2) * float64(meanSession) / float64(s.landedAt[tasks*3/4]-s.landedAt[tasks/4])
	return perSession / (1 - failures), s
}

func TestFailuresDoNotBoundWhatTheQueueLands(t *testing.T) {
	fed, _ := sessionsFed(t, 150, 450, 75)
	assert.Greater(t, fed, 140.0)
}

// BenchmarkSessionsFed gives the figures of docs/speed.md.
//
// If the queue only stacked, each failure would throw away the runs behind it. About ten tasks would land in the time of
// one check, which is the work of 50 sessions, however many gate jobs there were. With screening, each piece of work costs
// one run, and nine in ten cost a second. A session thus needs 1.9 runs of 2 minutes every 10 minutes, or 0.38 gate jobs.
//
// Screening finds only a task's own faults. Two tasks that pass alone and fail together still cost the runs that are
// stacked behind them, and the simulation has no such pairs.
func BenchmarkSessionsFed(b *testing.B) {
	for _, c := range []struct{ sessions, gateJobs int }{{500, 10}, {500, 100}, {500, 250}, {900, 450}} {
		fed, s := sessionsFed(b, c.sessions, 6*c.sessions, c.gateJobs)
		fmt.Printf("%d sessions, %3d gate jobs: the queue keeps up with %3.0f, at %.2f runs of the check for each landing\n",
			c.sessions, c.gateJobs, fed, float64(s.checks)/float64(s.tasks))
	}
	b.ReportMetric(0, "ns/op")
}
