package main

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// workspace is a Linear on loopback, named acme, with the team ENG. Its pages hold two items, the newest first.
// The key is that of "tester". "guest" is a guest, "customer" writes through an integration, and all others are members.
//
// Each request is checked against Linear's schema. The behaviour, such as the words of errors and what becomes of Markdown,
// is an imitation that was never compared with the real service.
type workspace struct {
	sync.Mutex
	teams    []*linearTeam
	issues   []*linearIssue
	projects []*linearProject
	blocks   []linearRelation
	faults   []hubFault
	// requests names the operations that arrived. made counts the ids that were given out, and serves as the clock.
	requests []string
	made     int
}

type linearTeam struct {
	id, key string
	states  []*linearState
}

// linearState is a state of a team's workflow, or a status of projects.
type linearState struct {
	id, name, kind string
	position       int
}

type linearIssue struct {
	id, key, author, label, title, body string
	made                                int
	team                                *linearTeam
	state                               *linearState
	project                             *linearProject
	comments                            []*linearComment
	links                               []string
	trashed                             bool
}

type linearComment struct {
	id, author, body string
	made             int
}

type linearProject struct {
	id, name string
	status   *linearState
}

type linearRelation struct {
	id          string
	blocker, of *linearIssue
}

var projectStatuses = []*linearState{
	{"s1", "Backlog", "backlog", 0},
	{"s2", "Planned", "planned", 1},
	{"s3", "In Progress", "started", 2},
	{"s4", "Paused", "paused", 0},
	{"s5", "Completed", "completed", 4},
	{"s6", "Canceled", "canceled", 5},
}

var workspaces sync.Map // by $WORK

// linear is the script command `linear`.
//
//	linear                              start, set LINEAR_API_KEY and LINEAR_URL, and add [linear] to the user's settings
//	linear show                         print all projects, and all issues with their text and comments
//	linear is KEY FIELD=VALUE...        assert an issue's state, title, project, attachments or blocked-by; lists are joined by ","
//	linear await KEY FIELD=VALUE...     wait until that holds
//	linear requests                     print the names of the operations that arrived since it was last used
//	linear issue AUTHOR LABEL TITLE BODY    add an issue to the backlog of the newest team; a BODY of <FILE is read from that file
//	linear comment KEY AUTHOR BODY
//	linear move KEY STATE | trash KEY | block KEY OTHER
//	linear team KEY                     add a team that has no state for review
//	linear fail REGEXP HOW              spoil the next request whose body matches
//
// HOW is a status code; limit or long-limit; forbidden; unsuccessful; lose, which does the work and drops the connection;
// or down, which drops the connection of every request until `linear up`.
func linear(ts *testscript.TestScript, args []string) {
	if len(args) == 0 {
		startLinear(ts)
		return
	}
	started, _ := workspaces.Load(ts.Getenv("WORK"))
	w, ok := started.(*workspace)
	if !ok {
		ts.Fatalf("`linear` with no arguments comes first")
	}
	if len(args) > 2 && (args[0] == "is" || args[0] == "await") {
		w.expect(ts, args[1], args[2:], map[string]time.Duration{"await": time.Minute}[args[0]])
		return
	}
	w.Lock()
	defer w.Unlock()
	issue := func(key string) *linearIssue {
		found := w.issue(key)
		if found == nil {
			ts.Fatalf("there is no issue %s:\n%s", key, w.show())
		}
		return found
	}
	body := func(arg string) string {
		if file, isFile := strings.CutPrefix(arg, "<"); isFile {
			return ts.ReadFile(file)
		}
		return arg
	}
	switch verb, args := args[0], args[1:]; fmt.Sprint(verb, " ", len(args)) {
	case "show 0":
		fmt.Fprint(ts.Stdout(), w.show())
	case "requests 0":
		fmt.Fprint(ts.Stdout(), strings.Join(w.requests, "\n"))
		w.requests = nil
	case "issue 4":
		w.addIssue(&linearIssue{team: w.teams[len(w.teams)-1], author: args[0], label: args[1], title: args[2], body: body(args[3])})
	case "comment 3":
		w.addComment(issue(args[0]), args[1], body(args[2]))
	case "move 2":
		issue(args[0]).state = stateNamed(issue(args[0]).team.states, args[1])
	case "trash 1":
		issue(args[0]).trashed = true
	case "block 2":
		w.blocks = append(w.blocks, linearRelation{w.newID(), issue(args[0]), issue(args[1])})
	case "team 1":
		w.addTeam(args[0], "Done:completed", "Doing:started", "Todo:unstarted", "Backlog:backlog", "Canceled:canceled")
	case "fail 2":
		w.faults = append(w.faults, hubFault{regexp.MustCompile(args[0]), args[1]})
	case "up 0":
		w.faults = nil
	default:
		ts.Fatalf("linear has no verb %s with %d arguments", verb, len(args))
	}
}

// expect fails the script unless an issue has the wanted facts, now or within the patience.
func (w *workspace) expect(ts *testscript.TestScript, key string, want []string, patience time.Duration) {
	for poll, deadline := time.Tick(10*time.Millisecond), time.Now().Add(patience); ; <-poll {
		var facts []string
		w.Lock()
		if issue := w.issue(key); issue != nil {
			facts = w.facts(issue)
		}
		w.Unlock()
		if !slices.ContainsFunc(want, func(fact string) bool { return !slices.Contains(facts, fact) }) {
			return
		}
		if !time.Now().Before(deadline) {
			ts.Fatalf("%s has %q, want %q", key, facts, want)
		}
	}
}

func newWorkspace() *workspace {
	w := &workspace{}
	w.addTeam("ENG", "Triage:triage", "Backlog:backlog", "Todo:unstarted", "In Progress:started", "In Review:started", "QA:started",
		"Done:completed", "Duplicate:duplicate", "Canceled:canceled")
	return w
}

func startLinear(ts *testscript.TestScript) {
	w := newWorkspace()
	server := httptest.NewServer(w)
	workspaces.Store(ts.Getenv("WORK"), w)
	ts.Defer(server.Close)
	ts.Setenv("LINEAR_API_KEY", linearKey)
	ts.Setenv("LINEAR_URL", server.URL+"/graphql")
	settings := filepath.Join(ts.Getenv("XDG_CONFIG_HOME"), "pawl", "config.toml")
	ts.Check(os.WriteFile(settings, fmt.Appendf([]byte(ts.ReadFile(settings)), "[linear]\nurl = %q\n", ts.Getenv("LINEAR_URL")), 0o600))
}

func (w *workspace) newID() string {
	w.made++
	return fmt.Sprintf("00000000-0000-4000-8000-%012d", w.made)
}

// addTeam takes its states as NAME:TYPE.
func (w *workspace) addTeam(key string, states ...string) {
	team := &linearTeam{id: w.newID(), key: key}
	for position, state := range states {
		name, kind, _ := strings.Cut(state, ":")
		team.states = append(team.states, &linearState{w.newID(), name, kind, position})
	}
	w.teams = append(w.teams, team)
}

func (w *workspace) addIssue(issue *linearIssue) *linearIssue {
	number := 1
	for _, other := range w.issues {
		if other.team == issue.team {
			number++
		}
	}
	issue.id, issue.key = cmp.Or(issue.id, w.newID()), fmt.Sprint(issue.team.key, "-", number)
	issue.made, issue.state = w.made, cmp.Or(issue.state, stateNamed(issue.team.states, "Backlog"))
	w.issues = append(w.issues, issue)
	return issue
}

func (w *workspace) addComment(issue *linearIssue, author, body string) {
	id := w.newID()
	issue.comments = append(issue.comments, &linearComment{id, author, body, w.made})
}

func first[T any](all []*T, fits func(*T) bool) *T {
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i]
	}
	return nil
}

func stateNamed(states []*linearState, nameOrID string) *linearState {
	return first(states, func(s *linearState) bool { return s.name == nameOrID || s.id == nameOrID })
}

func (w *workspace) issue(keyOrID string) *linearIssue {
	return first(w.issues, func(i *linearIssue) bool { return i.key == keyOrID || i.id == keyOrID })
}

func (w *workspace) project(id string) *linearProject {
	return first(w.projects, func(p *linearProject) bool { return p.id == id })
}

func (w *workspace) facts(issue *linearIssue) []string {
	var blockers []string
	for _, relation := range w.blocks {
		if relation.of == issue {
			blockers = append(blockers, relation.blocker.key)
		}
	}
	return []string{
		"title=" + issue.title, "state=" + issue.state.name, "project=" + cmp.Or(issue.project, &linearProject{}).name,
		"attachments=" + strings.Join(issue.links, ","), "blocked-by=" + strings.Join(blockers, ","),
	}
}

func (w *workspace) show() string {
	var out strings.Builder
	for _, project := range w.projects {
		fmt.Fprintf(&out, "project %s: %s\n", project.status.name, project.name)
	}
	for _, issue := range w.issues {
		fmt.Fprintf(&out, "issue %s %s\n  %s\n", issue.key, strings.Join(w.facts(issue), "; "), strings.ReplaceAll(issue.body, "\n", "\n  "))
		for _, comment := range issue.comments {
			fmt.Fprintf(&out, "  comment by %s: %s\n", comment.author, strings.ReplaceAll(comment.body, "\n", " "))
		}
	}
	for _, fault := range w.faults {
		fmt.Fprintf(&out, "unused fault %s\n", fault.request)
	}
	return out.String()
}
