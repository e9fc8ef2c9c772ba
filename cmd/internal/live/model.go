// Package live is the full-screen view of a run. It reads the journal as any other command does,
// so it is the same inside `pawl run` and in `pawl watch`, and cannot slow the driver down.
package live

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
)

type model struct {
	plan    *project.Plan
	watcher *status.Watcher
	// interrupt stops the run that this view belongs to. It is nil for a view that only watches.
	interrupt func()
	colour    bool

	width, height int
	board         status.Board
	// recent are the newest lines of progress.
	recent []string
	// selected is a task's id, and following is true while its transcript fills the screen.
	selected   string
	following  bool
	transcript []string
	message    string
}

type tick struct{}

const (
	refresh    = 250 * time.Millisecond
	keptRecent = 200
)

// Show runs the view on the terminal until the user leaves it or ctx ends. The plan must be its own.
// With an interrupt, the user cannot leave: Ctrl-C calls that instead.
func Show(ctx context.Context, p *project.Plan, interrupt func()) error {
	m := newModel(p, interrupt)
	program := tea.NewProgram(m, tea.WithOutput(os.Stderr), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil && !errors.Is(err, tea.ErrProgramKilled) {
		return err
	}
	return nil
}

func newModel(p *project.Plan, interrupt func()) *model {
	m := &model{plan: p, watcher: status.Watch(p), interrupt: interrupt, colour: os.Getenv("NO_COLOR") == "", width: 80, height: 24}
	p.Store.Observe = view.NewProgress(m, p).Event
	m.read()
	return m
}

// Write takes a line of progress.
func (m *model) Write(line []byte) (int, error) {
	m.recent = append(m.recent[max(0, len(m.recent)-keptRecent):], strings.TrimSpace(string(line)))
	return len(line), nil
}

func (m *model) read() {
	var err error
	if m.board, err = m.watcher.Board(time.Now()); err != nil {
		m.message = err.Error()
	}
	if m.following {
		m.transcript = m.watcher.Transcript(m.selected, m.height)
	} else {
		m.move(0)
	}
}

func (m *model) move(by int) {
	rows := m.board.Rows
	if len(rows) == 0 {
		m.selected = ""
		return
	}
	at := slices.IndexFunc(rows, func(row status.Row) bool { return row.ID == m.selected })
	m.selected = rows[min(max(at+by, 0), len(rows)-1)].ID
}

func later() tea.Cmd { return tea.Tick(refresh, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Init() tea.Cmd { return later() }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var next tea.Cmd
	switch message := message.(type) {
	case tick:
		next = later()
	case tea.WindowSizeMsg:
		if message.Width > 0 && message.Height > 0 {
			m.width, m.height = message.Width, message.Height
		}
	case tea.KeyPressMsg:
		next = m.press(message.String())
	}
	m.read()
	return m, next
}

func (m *model) press(key string) tea.Cmd {
	m.message = ""
	switch {
	case m.following && (key == "esc" || key == "q" || key == "enter" || key == "f"):
		m.following = false
	case (key == "q" || key == "ctrl+c") && m.interrupt == nil:
		return tea.Quit
	case key == "ctrl+c":
		m.message = "stopping the sessions, and saving their work…"
		m.interrupt()
	case key == "q":
		m.message = "Ctrl-C stops the run; the same command continues it"
	case key == "p" && m.board.Lifecycle == journal.OnHold:
		m.say(lifecycle.Resume(m.plan), "the plan goes on")
	case key == "p":
		m.say(lifecycle.Pause(m.plan), "paused: running sessions finish, and none starts")
	case m.following || m.selected == "":
	case key == "up" || key == "k":
		m.move(-1)
	case key == "down" || key == "j":
		m.move(1)
	case key == "enter" || key == "f":
		m.following = true
	case key == "r":
		m.say(m.plan.Retry(m.selected, ""), m.selected+" will be tried again")
	}
	return nil
}

func (m *model) say(err error, success string) {
	if m.message = success; err != nil {
		m.message = err.Error()
	}
}
