package page

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/report"
	"github.com/pawl-run/pawl/shared/text"
)

// graph has a column for each depth of dependency. Tasks with no edge at all are listed apart, or they would make one endless column.
type graph struct {
	Width, Height int
	Nodes         []node
	Edges         []edge
	Loose         []task
}

type node struct {
	task
	X, Y     int
	Label    string
	Critical bool
}

type edge struct {
	Path     string
	Critical bool
}

const (
	nodeWidth   = 104
	columnWidth = 136
	rowHeight   = 30
)

func layOutGraph(tasks []task, criticalPath []string) (g graph) {
	byID, linked := map[string]task{}, map[string]bool{}
	for _, t := range tasks {
		byID[t.ID] = t
		for _, id := range t.After {
			linked[id], linked[t.ID] = true, true
		}
	}
	type place struct{ column, row int }
	places, taken := map[string]place{}, map[place]bool{}
	// A task goes as near to the row of its first dependency as is free, so that chains run straight.
	var put func(id string) place
	put = func(id string) place {
		at, known := places[id]
		if known {
			return at
		}
		for i, before := range byID[id].After {
			from := put(before)
			if at.column = max(at.column, from.column+1); i == 0 {
				at.row = from.row
			}
		}
		for taken[at] {
			at.row++
		}
		places[id], taken[at] = at, true
		return at
	}
	for _, t := range tasks {
		if !linked[t.ID] {
			g.Loose = append(g.Loose, t)
			continue
		}
		at, step := put(t.ID), slices.Index(criticalPath, t.ID)
		x, y := at.column*columnWidth+2, at.row*rowHeight+2
		g.Nodes = append(g.Nodes, node{t, x, y, text.Clip(t.ID, 13), step >= 0})
		g.Width, g.Height = max(g.Width, x+nodeWidth+2), max(g.Height, y+rowHeight)
		for _, before := range t.After {
			fromX, fromY := places[before].column*columnWidth+2+nodeWidth, places[before].row*rowHeight+13
			g.Edges = append(g.Edges, edge{
				fmt.Sprintf("M%d %dC%d %[2]d %[4]d %[5]d %[6]d %[5]d", fromX, fromY, fromX+20, x-20, y+11, x), step > 0 && criticalPath[step-1] == before,
			})
		}
	}
	return g
}

// timeline has a lane for each task. Places are in percent of its width.
type timeline struct {
	Lanes      []lane
	From, To   string
	Busy       string
	Compressed bool
}

type lane struct {
	Name, Anchor string
	Critical     bool
	Bars         []bar
}

type bar struct {
	Class, Title string
	Left, Width  float64
}

// layOutTimeline shortens long idle times, such as a day between two runs, which would squeeze all else into a line.
func layOutTimeline(tasks []task, r report.Report) (t timeline) {
	spans := slices.SortedFunc(slices.Values(r.Timeline), func(a, b report.Span) int { return a.Start.Compare(b.Start) })
	if len(spans) == 0 {
		return t
	}
	const longestGap = 30 * time.Second
	offsets := make([]time.Duration, len(spans))
	origin, reached := spans[0].Start, spans[0].Start
	for i, span := range spans {
		if gap := span.Start.Sub(reached); gap > longestGap {
			origin, t.Compressed = origin.Add(gap), true
		}
		if offsets[i] = span.Start.Sub(origin); span.End.After(reached) {
			reached = span.End
		}
	}
	total := max(reached.Sub(origin), time.Millisecond)
	t.From, t.To, t.Busy = spans[0].Start.Local().Format("Jan 2 15:04:05"), reached.Local().Format("Jan 2 15:04:05"), view.Duration(total)
	anchors, lanes := map[string]string{}, map[string]int{}
	for _, task := range tasks {
		anchors[task.ID] = task.Anchor
	}
	for i, span := range spans {
		if _, known := lanes[span.Task]; !known {
			lanes[span.Task] = len(t.Lanes)
			t.Lanes = append(t.Lanes, lane{Name: cmp.Or(span.Task, "(the tip)"), Anchor: anchors[span.Task], Critical: slices.Contains(r.CriticalPath, span.Task)})
		}
		class, took := span.Kind, span.End.Sub(span.Start)
		if !span.OK {
			class += " red"
		}
		bars := &t.Lanes[lanes[span.Task]].Bars
		*bars = append(*bars, bar{class, text.Line(span.Label) + ", " + view.Duration(took), 100 * float64(offsets[i]) / float64(total), 100 * float64(took) / float64(total)})
	}
	return t
}
