package plan

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/store/internal/tomlfile"
)

// File is a plan file that is being edited. Edits only add lines or comment them out,
// so its comments and layout stay, and nothing is deleted.
type File struct {
	src     Source
	data    []byte
	newline string
	plan    *Plan
}

// Edit reads a plan file for editing. It must be valid, but for having no tasks or no proofs yet.
func Edit(src Source) (*File, error) {
	data, err := tomlfile.Read(src.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.Name, err)
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, fmt.Errorf("%s is not UTF-8, and pawl edits no other encoding; save it as UTF-8", src.Name)
	}
	f := &File{src: src, data: data, newline: "\n"}
	if bytes.Contains(data, []byte("\r\n")) {
		f.newline = "\r\n"
	}
	return f, f.parse()
}

func (f *File) parse() error {
	parsed, problems := Parse(f.src, f.data, Options{Lenient: true})
	if parsed == nil {
		return problems.Errors()
	}
	f.plan = parsed
	return nil
}

// NextID returns the id with that letter after the highest that the file has ever held, in comments too.
func (f *File) NextID(letter string) string {
	highest := 0
	note := func(digits string) {
		n, _ := strconv.Atoi(digits)
		highest = max(highest, n)
	}
	for _, match := range regexp.MustCompile(`\bid\s*=\s*["']`+letter+`([0-9]{1,9})["']`).FindAllSubmatch(f.data, -1) {
		note(string(match[1]))
	}
	if letter == "C" {
		highest = max(highest, firstOwnCondition-1)
		for _, task := range f.plan.Tasks {
			for _, condition := range f.plan.ConditionsOf(task) {
				note(strings.TrimPrefix(condition.ID, letter))
			}
		}
	}
	return letter + strconv.Itoa(highest+1)
}

// Add appends the tasks, gates, conditions and rules of more.
func (f *File) Add(more *Plan) error {
	if match := regexp.MustCompile(`(?m)^(task|gate|condition|rule)\s*=\s*\[`).FindAllSubmatch(f.data, -1); match != nil {
		for _, m := range match {
			if bytes.Contains(Format(more), []byte("[["+string(m[1])+"]]")) {
				return fmt.Errorf("%s writes %s = [ … ] as one list, which cannot be added to; write each entry under [[%[2]s]], or edit it by hand", f.src.Name, m[1])
			}
		}
	}
	if len(f.data) > 0 && !bytes.HasSuffix(f.data, []byte("\n")) {
		f.data = append(f.data, f.newline...)
	}
	f.data = append(f.data, bytes.ReplaceAll(Format(more), []byte("\n"), []byte(f.newline))...)
	return f.parse()
}

// DropCondition comments out one of the plan's conditions.
func (f *File) DropCondition(id string) error {
	before := f.plan
	i := slices.IndexFunc(before.Conditions, func(c *Condition) bool { return c.ID == id })
	if i < 0 {
		return fmt.Errorf("%s has no condition %q for the whole plan; a task's own are edited in its done_when", f.src.Name, id)
	}
	lines := strings.SplitAfter(string(f.data), "\n")
	first := before.Conditions[i].line - 1
	// The table ends at the first line after which the rest of the plan reads as it did.
	want := *before
	want.Conditions = slices.Delete(slices.Clone(before.Conditions), i, i+1)
	for n := first; n >= 0 && n < len(lines) && (n == first || !strings.HasPrefix(strings.TrimSpace(lines[n]), "[[")); n++ {
		lines[n] = "# dropped: " + lines[n]
		f.data = []byte(strings.Join(lines, ""))
		if f.parse() == nil && bytes.Equal(Format(f.plan), Format(&want)) {
			return nil
		}
	}
	return fmt.Errorf("condition %s shares its lines in %s with something else; comment it out by hand", id, f.src.Name)
}

// Save replaces the file, whole or not at all.
func (f *File) Save() error {
	path := paths.Real(f.src.Path)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".plan-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(f.data)
	if err := errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}

// Create writes a new plan at .pawl/plans/<id>/, with a PLAN.md if narrative is not empty. It overwrites nothing.
func Create(root, id string, p *Plan, narrative string) (Source, error) {
	src, err := Place(root, id)
	if err != nil {
		return src, err
	}
	data := Format(p)
	if parsed, problems := Parse(Source{ID: id, Name: src.Name}, data, Options{Lenient: true}); parsed == nil {
		return src, problems.Errors()
	}
	if err := os.MkdirAll(filepath.Dir(src.Path), 0o777); err != nil {
		return src, err
	}
	if err := createFile(src.Path, data); err != nil || narrative == "" {
		return src, err
	}
	if err := createFile(filepath.Join(filepath.Dir(src.Path), narrativeFile), []byte(narrative)); !errors.Is(err, os.ErrExist) {
		return src, err
	}
	return src, nil
}

func createFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Successor returns the id with its closing number raised by one, or with a 1 added where it has none.
func Successor(id string) string {
	stem := strings.TrimRight(id, "0123456789")
	n, _ := strconv.Atoi(id[len(stem):])
	return stem + strconv.Itoa(n+1)
}
