//go:build integration && linux

package agents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pawl-run/pawl/shared/proc"
)

// nodeIsRecent fails before 22.19, which pi needs.
const nodeIsRecent = `const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major * 1000 + minor >= 22019 ? 0 : 1)`

// install puts Node in bin and the programs in the user's cache, and returns the folders of the programs.
func install(bin string) (path []string, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "pawl-ci", "agents")
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(cache, "lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()

	if _, tooOld := output("", "node", "-e", nodeIsRecent); tooOld != nil {
		node := filepath.Join(cache, "node-24")
		if err := once(node, "", "micromamba", "create", "--yes", "--quiet", "--prefix", node, "--channel", "conda-forge", "nodejs=24"); err != nil {
			return nil, fmt.Errorf("the tests need Node 22.19 or later, or micromamba to install it: %w", err)
		}
		if err := os.Setenv("PATH", filepath.Join(node, "bin")+":"+os.Getenv("PATH")); err != nil {
			return nil, err
		}
	}
	for _, p := range programs {
		dir := filepath.Join(cache, filepath.Base(p.npm))
		if err := once(dir, dir, "sh", "-c", `echo '{"private":true}' >package.json && npm install --no-audit --no-fund "$0"`, p.npm); err != nil {
			return nil, err
		}
		dir = filepath.Join(dir, "node_modules", ".bin")
		// Were it missing, one of this machine could be found in its place.
		if _, err := proc.LookPath(filepath.Join(dir, p.name)); err != nil {
			return nil, err
		}
		path = append(path, dir)
	}
	return path, link(bin, "node")
}

// once runs a command in dir that fills target, unless an earlier one succeeded.
func once(target, dir string, argv ...string) error {
	done := filepath.Join(target, ".installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	err := os.RemoveAll(target)
	if dir != "" {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	if err != nil {
		return err
	}
	if _, err := output(dir, argv...); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o600)
}

func output(dir string, argv ...string) (string, error) {
	out, err := proc.Capture(context.Background(), proc.Command{Argv: argv, Dir: dir})
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, out)
	}
	return string(out), nil
}
