// Package view renders pawl's results for people. It decides nothing.
package view

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
)

// page is text under construction.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *page) heading(format string, args ...any) { p.line("\n"+format, args...) }

// quote sets another program's output apart, so that it cannot pass for pawl's own words.
func (p *page) quote(indent, output string, maxLines int) {
	if output = strings.TrimSpace(output); output == "" {
		return
	}
	for line := range strings.SplitSeq(text.Tail(output, maxLines, 4000), "\n") {
		p.line("%s| %s", indent, text.Clip(line, 300))
	}
}

// table aligns rows in columns.
func (p *page) table(indent string, rows [][]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Line(cell)
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		p.line("%s%s", indent, strings.TrimRight(line, " \n"))
	}
}

// Duration is a time as people read it.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Cost is never zero for what is unknown.
func Cost(spend status.Spend) string {
	switch {
	case spend.CostUSD == nil:
		return "unknown"
	case spend.CostPartial:
		return dollars(*spend.CostUSD) + " + unknown"
	default:
		return dollars(*spend.CostUSD)
	}
}

func dollars(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Tokens is a short count, or "unknown".
func Tokens(spend status.Spend) string {
	switch {
	case spend.Tokens == nil:
		return "unknown"
	case *spend.Tokens >= 10_000_000:
		return fmt.Sprintf("%.1fM", float64(*spend.Tokens)/1e6)
	case *spend.Tokens >= 10_000:
		return fmt.Sprintf("%.1fk", float64(*spend.Tokens)/1e3)
	default:
		return fmt.Sprint(*spend.Tokens)
	}
}
