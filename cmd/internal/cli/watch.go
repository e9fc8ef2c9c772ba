package cli

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/pawl-run/pawl/cmd/internal/live"
	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
)

// hasScreen reports whether a person is at a terminal on which this command is in the foreground, and wants more than lines.
func hasScreen(cmd *cobra.Command) bool {
	plain, err := cmd.Flags().GetBool("plain")
	if err != nil || plain || debuglog.On() || wantsJSON(cmd) || os.Getenv("CI") != "" || os.Getenv("TERM") == "dumb" {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp() && term.IsTerminal(int(os.Stdout.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

func plainFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("plain", false, "print lines, and no live view")
	return cmd
}

// screen shows the live view for the length of a run. What is said before the run begins stays on the terminal as lines,
// and lines take over again if the view fails.
type screen struct {
	lines *view.Progress
	open  func()
	shown atomic.Bool
	done  sync.WaitGroup
	close context.CancelFunc
}

func newScreen(cmd *cobra.Command, p *project.Plan, lines *view.Progress) *screen {
	s := &screen{lines: lines}
	var ctx context.Context
	ctx, s.close = context.WithCancel(context.WithoutCancel(cmd.Context()))
	s.open = sync.OnceFunc(func() {
		own, err := p.Twin()
		if err != nil {
			return
		}
		s.shown.Store(true)
		s.done.Go(func() {
			defer s.shown.Store(false)
			defer own.Close()
			// The terminal is raw, so Ctrl-C arrives as a key.
			_ = live.Show(ctx, own, func() { _ = syscall.Kill(os.Getpid(), syscall.SIGINT) })
		})
	})
	return s
}

func (s *screen) say(line string) {
	if !s.shown.Load() {
		s.lines.Say(line)
	}
}

func (s *screen) event(line *journal.Event) {
	if _, hasWork := event.Decode(line).(event.LimitChanged); hasWork { // A run sets its limit only if it has work.
		s.open()
	}
	if !s.shown.Load() {
		s.lines.Event(line)
	}
}

func (s *screen) end() {
	s.close()
	s.done.Wait()
}

func watchCommand() *cobra.Command {
	return plainFlag(&cobra.Command{
		Use: "watch [PLAN]", Short: "Follow a run from another terminal", Args: arguments(0, 1),
		Long: `Follow a run from another terminal. In the live view, which a run also shows, the arrow keys
(or k and j) select a task, enter (or f) follows its session, esc goes back, r retries the task,
p pauses the plan or lets it go on, and q leaves.`,
		Example: `  pawl watch
  pawl watch export --plain`,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			if hasScreen(cmd) {
				return live.Show(cmd.Context(), p, nil)
			}
			p.Store.Observe = view.NewProgress(cmd.ErrOrStderr(), p).Event
			for p.Dir.Running() {
				if err := p.Store.Refresh(); err != nil {
					return err
				}
				select {
				case <-cmd.Context().Done():
					return cmd.Context().Err()
				case <-time.After(200 * time.Millisecond):
				}
			}
			now, err := status.Of(cmd.Context(), p)
			if err != nil {
				return err
			}
			return report(cmd, now, view.Status)
		}),
	})
}
