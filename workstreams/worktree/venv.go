package worktree

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pawl-run/pawl/shared/paths"
)

// userVenv is an active virtualenv that lies in the user's checkout, or has it installed as editable.
// Python run from it would import the checkout's code, whichever worktree it ran in.
type userVenv struct {
	dir string
	// site is the folder of its packages, and hooks are the files there that add to Python's search path.
	site  string
	hooks []string
}

func isVenv(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "pyvenv.cfg"))
	return err == nil
}

// absolutePath matches a path that stands alone on a line, or in quotes.
var absolutePath = regexp.MustCompile(`(?m)(^|['"])/[^'"\n]*`)

// redirect makes the paths in a hook that lead into root lead into dir. Those into the virtualenv itself stay.
func (v *userVenv) redirect(hook []byte, root, dir string) []byte {
	return absolutePath.ReplaceAllFunc(hook, func(match []byte) []byte {
		quote, path, _ := strings.Cut(string(match), "/")
		if resolved := paths.Real("/" + path); within(resolved, root) && !within(resolved, paths.Real(v.dir)) {
			return []byte(quote + dir + resolved[len(root):])
		}
		return match
	})
}

func findUserVenv(root string) *userVenv {
	dir := os.Getenv("VIRTUAL_ENV")
	if dir == "" || !isVenv(dir) {
		return nil
	}
	sites, _ := fs.Glob(os.DirFS(dir), "lib/python*/site-packages")
	if len(sites) == 0 {
		return nil
	}
	venv := &userVenv{dir: dir, site: sites[0]}
	venv.hooks, _ = doublestar.Glob(os.DirFS(dir), venv.site+"/{*.pth,__editable__*.py,_*editable*.py}")
	leadsIn := within(paths.Real(dir), root)
	for _, hook := range venv.hooks {
		content, _ := os.ReadFile(filepath.Join(dir, hook))
		leadsIn = leadsIn || !bytes.Equal(content, venv.redirect(content, root, ""))
	}
	if !leadsIn {
		return nil
	}
	return venv
}

// standInForVenv gives the worktree a virtualenv with the packages and scripts of the user's, whose editable
// installs lead into the worktree. It names the user's packages as a plain folder, in which Python reads no hooks.
func (s *Slot) standInForVenv() error {
	if s.venv != "" {
		return nil
	}
	user := findUserVenv(s.pool.repo.Root)
	if user == nil {
		return nil
	}
	dir := filepath.Join(s.side, "venv")
	err := errors.Join(
		os.RemoveAll(dir),
		os.MkdirAll(filepath.Join(dir, user.site), 0o700),
		os.MkdirAll(filepath.Join(dir, "bin"), 0o700),
		os.Symlink("lib", filepath.Join(dir, "lib64")),
		os.Symlink(filepath.Join(user.dir, "pyvenv.cfg"), filepath.Join(dir, "pyvenv.cfg")),
		os.WriteFile(filepath.Join(dir, user.site, "00-packages.pth"), []byte(filepath.Join(user.dir, user.site)+"\n"), 0o600),
	)
	for _, hook := range user.hooks {
		content, readErr := os.ReadFile(filepath.Join(user.dir, hook))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, hook), user.redirect(content, s.pool.repo.Root, s.Dir), 0o600))
	}
	programs, readErr := os.ReadDir(filepath.Join(user.dir, "bin"))
	for _, program := range programs {
		err = errors.Join(err, standInForProgram(user.dir, dir, program.Name()))
	}
	if err := errors.Join(err, readErr); err != nil {
		return &SetUpError{Reason: "cannot stand in for your virtualenv; deactivate it, and run again: " + err.Error()}
	}
	s.venv = dir
	return nil
}

// standInForProgram links to a program, or copies it if it is a script that names its interpreter.
func standInForProgram(userVenv, standIn, name string) error {
	from, to := filepath.Join(userVenv, "bin", name), filepath.Join(standIn, "bin", name)
	const largestScript = 1 << 20
	if info, err := os.Lstat(from); err == nil && info.Mode().IsRegular() && info.Size() < largestScript {
		script, err := os.ReadFile(from)
		if err == nil && bytes.HasPrefix(script, []byte("#!")) {
			for _, spelling := range []string{userVenv, paths.Real(userVenv)} {
				script = bytes.ReplaceAll(script, []byte(spelling+"/bin/"), []byte(standIn+"/bin/"))
			}
			return os.WriteFile(to, script, info.Mode().Perm())
		}
	}
	return os.Symlink(from, to)
}
