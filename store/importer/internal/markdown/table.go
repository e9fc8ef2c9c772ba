package markdown

import (
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
)

// Table is a header and its rows.
type Table struct {
	Span
	Header []string
	Rows   []Row
}

// Row is a line of a table.
type Row struct {
	Line  int
	Cells []string
}

var delimiterRow = lazy.Regexp(`^\s*\|[\s:|]*-[\s:|-]*$`)

// Tables reads tables as planrails does, not as GitHub does: a pipe in a code span splits no cell, and a blank line ends no table.
func (d *Document) Tables() (tables []*Table) {
	var open *Table
	for i, line := range d.Lines {
		switch line = strings.TrimSpace(line); {
		case line == "" || delimiterRow().MatchString(line):
		case d.inert[i] || line[0] != '|':
			open = nil
		case open == nil || i+1 < len(d.Lines) && delimiterRow().MatchString(d.Lines[i+1]):
			open = &Table{Span: Span{i, i + 1}, Header: cells(line)}
			tables = append(tables, open)
		default:
			open.Rows, open.End = append(open.Rows, Row{i, cells(line)}), i+1
		}
	}
	return tables
}

var cellToken = lazy.Regexp("\\\\\\||\\||`+|\\\\|[^|`\\\\]+")

func cells(row string) (cells []string) {
	tokens := cellToken().FindAllString(row[1:], -1)
	last := map[string]int{}
	for i, token := range tokens {
		last[token] = i
	}
	var cell strings.Builder
	opener := ""
	for i, token := range tokens {
		switch {
		case token == "|" && opener == "":
			cells = append(cells, strings.TrimSpace(cell.String()))
			cell.Reset()
			continue
		case token == `\|`:
			token = "|"
		case token == opener:
			opener = ""
		case opener == "" && token[0] == '`' && last[token] > i:
			opener = token
		}
		cell.WriteString(token)
	}
	if cell.Len() > 0 {
		cells = append(cells, strings.TrimSpace(cell.String()))
	}
	return cells
}
