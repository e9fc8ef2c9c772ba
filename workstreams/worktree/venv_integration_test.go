//go:build integration

package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/config"
)

// installEditable writes what pip does for editable installs, of both kinds, and for a package with a script.
const installEditable = `
python3 -m venv --without-pip "$VIRTUAL_ENV"
printf '#!/bin/sh\nexec "%s/bin/python" -c "import dep, by_path, by_finder"\n' "$VIRTUAL_ENV" > "$VIRTUAL_ENV/bin/tool"
chmod +x "$VIRTUAL_ENV/bin/tool"
root=$PWD; cd "$VIRTUAL_ENV"/lib/python*/site-packages
echo 'print("dep")' > dep.py
echo "$root/src" > __editable__.by_path.pth
echo 'import __editable___finder' > __editable__.by_finder.pth
echo "import sys; sys.path.append('$root/lib')" > __editable___finder.py
`

func TestIntegrationEditableInstallsLeadIntoTheWorktree(t *testing.T) {
	for _, venv := range []string{".venv", "../outside"} {
		t.Run(venv, func(t *testing.T) {
			s := newSite(t, `mkdir src lib; echo 'print("checkout")' | tee src/by_path.py > lib/by_finder.py; echo .venv > .gitignore`)
			t.Setenv("VIRTUAL_ENV", filepath.Join(s.repo.Root, venv))
			s.sh(installEditable)
			t.Setenv("PATH", os.Getenv("VIRTUAL_ENV")+"/bin:"+os.Getenv("PATH"))
			require.Equal(t, "dep\ncheckout\ncheckout", s.sh("tool"))

			slot := s.slot(config.Worktree{})
			s.in(slot, `echo 'print("worktree")' | tee src/by_path.py > lib/by_finder.py`)
			for _, command := range []string{"tool", `python -c "import dep, by_path, by_finder"`} {
				out, err := proc.Capture(t.Context(), proc.Command{Argv: []string{"sh", "-c", command}, Dir: slot.Dir, Env: slot.Environment()})
				require.NoError(t, err)
				assert.Equal(t, "dep\nworktree\nworktree\n", string(out))
			}
		})
	}
}
