// Package sandbox decides where confined processes may write and, if it is strict, what they may read, inherit and reach.
// Package proc holds them to it.
//
// The rules for macOS's keychain and mktemp follow published descriptions of both, and were never run on macOS.
// Of what the strict sandbox keeps from a process, only the proxy's refusals leave a record. Package managers were
// tested in it only against local servers and folders, over plain HTTP.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/shared/proc"
)

// Policy is what holds for all confined processes of a repository.
type Policy struct {
	// Named are the absolute paths that the user opened to all of them.
	Named []string
	// Guarded are the places that no named path and no agent's state may contain, or lie within.
	Guarded []Place
	// Strict is nil where only writing is confined.
	Strict *Strict
}

// Place is a file or folder, and what to call it.
type Place struct{ Path, Name string }

// State is where an agent program keeps its own files. Absent folders are made; absent files stay so.
type State struct {
	Folders, Files []string
	// The rest counts only in the strict sandbox. Reads are more paths to show, and Programs are shown with their installations.
	Provider        Provider
	Reads, Programs []string
}

// sharedMemory is needed by POSIX semaphores, and so by Python's multiprocessing and by browsers.
const sharedMemory = "/dev/shm"

// opening is a path from outside pawl's own folders that is to be writable.
type opening struct {
	path, real string
	// ofAgent means that gates do not get it.
	ofAgent, onlyIfPresent bool
}

// Check refuses a named path, or one of the state's, that would undo the sandbox. It creates nothing.
func (p *Policy) Check(state State) error {
	_, err := p.openings(state)
	if err == nil && p.IsStrict() {
		return state.Provider.Settings.check()
	}
	return err
}

// Confine returns the confinement of one process. Own are existing folders of pawl's, free of links, and are taken as they are.
// A strict one has no way out to the network yet.
func (p *Policy) Confine(state State, own ...string) (*proc.Confinement, error) {
	openings, err := p.openings(state)
	if err != nil {
		return nil, err
	}
	writable := slices.Clone(own)
	for _, o := range openings {
		_, err := os.Lstat(o.real)
		if errors.Is(err, fs.ErrNotExist) {
			if o.onlyIfPresent {
				continue
			}
			err = os.MkdirAll(o.real, 0o700)
		}
		if err != nil {
			return nil, o.refusal("cannot be made: " + err.Error())
		}
		writable = append(writable, o.real)
	}
	confinement := &proc.Confinement{Writable: writable, Mktemp: !p.guardsAnyIn(macTemp)}
	if p.IsStrict() {
		confinement.Isolation = &proc.Isolation{}
		confinement.Isolation.Mounts, err = p.mounts(state, writable)
	}
	return confinement, err
}

func (p *Policy) openings(state State) (needed []opening, err error) {
	var all []opening
	add := func(list []string, kind opening) {
		for _, path := range list {
			kind.path, kind.real = filepath.Clean(path), paths.Real(filepath.Clean(path))
			all = append(all, kind)
		}
	}
	add(p.Named, opening{})
	add(state.Folders, opening{ofAgent: true})
	add(state.Files, opening{ofAgent: true, onlyIfPresent: true})
	if p.overlap(paths.Real(sharedMemory)) == "" {
		add([]string{sharedMemory}, opening{onlyIfPresent: true})
	}
	for _, o := range all {
		if problem := p.overlap(o.real); problem != "" {
			return nil, o.refusal(problem)
		}
		// Whoever can write a folder on the way could put a link there, and so choose what the next process may write.
		i := slices.IndexFunc(all, func(other opening) bool { return o.leadsThrough(other.real) })
		switch {
		case i < 0:
			needed = append(needed, o)
		case !within(o.real, all[i].real) || all[i].ofAgent && !o.ofAgent:
			return nil, o.refusal("is reached through " + all[i].path + ", where a session could redirect it")
		}
	}
	return needed, nil
}

// overlap says how a path touches what must stay closed, or is "".
func (p *Policy) overlap(path string) string {
	for _, place := range p.Guarded {
		switch guarded := paths.Real(place.Path); {
		case within(guarded, path):
			return fmt.Sprintf("would open %s (%s)", place.Name, place.Path)
		case within(path, guarded):
			return fmt.Sprintf("lies within %s (%s)", place.Name, place.Path)
		}
	}
	for _, temp := range []string{os.TempDir(), systemTemp} {
		if within(paths.Real(temp), path) {
			return fmt.Sprintf("would open the temporary files of pawl and of other sessions (%s)", temp)
		}
	}
	return ""
}

func (o opening) leadsThrough(folder string) bool {
	for dir := filepath.Dir(o.path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if within(paths.Real(dir), folder) {
			return true
		}
	}
	return within(filepath.Dir(o.real), folder)
}

func (o opening) refusal(problem string) error {
	if o.ofAgent {
		return fmt.Errorf("the sandbox cannot hold: the agent keeps its state in %s, which %s; move one of the two", o.path, problem)
	}
	return fmt.Errorf("the sandbox cannot hold: %s in sandbox_paths %s; name a narrower path, or take it out", o.path, problem)
}

// within compares files as well as names, for the sake of bind mounts and file systems that ignore case. Both paths are free of links.
func within(path, folder string) bool {
	if path == folder || strings.HasPrefix(path, folder+"/") {
		return true
	}
	wanted, err := os.Stat(folder)
	for ; err == nil; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, wanted) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}
