package hooks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDeleter(t *testing.T) {
	for script, want := range map[string]string{
		`rm a`: "rm", `/bin/rm -rf "$dir"`: "rm", `\rm a`: "rm", `'r'"m" a`: "rm", `cd x && rmdir y`: "rmdir",
		`echo $(unlink a)`: "unlink", `for f in *; do shred $f; done`: "shred", "rm a\u00a0b": "rm",
		`sudo -u me env A=1 timeout 5 rm a`: "rm", `ls | xargs -0 -n 1 rm`: "rm", `command rm -v a`: "rm",
		`bash -ec 'cd x; rm a'`: "rm", `eval "rm $a"`: "rm", "sh <<EOF\nrm a\nEOF": "rm",
		`find . -name '*.o' -delete`: "find -delete", `find . -exec echo {} \; -exec rm {} +`: "rm",
		`git -C x rm a`: "git rm", `git clean -fd`: "git clean",

		`echo rm a`: "", `git commit -m "rm a; rm b"`: "", "cat <<EOF\nrm a\nEOF": "", `ls # rm a`: "", `grep -r rm .`: "",
		`docker run --rm x`: "", `command -v rm`: "", `git rm --cached a`: "", `git clean -nd`: "", `./format a`: "",
		`find . -name rm`: "", `sudo`: "", `bash -c`: "", `echo "unclosed`: "", strings.Repeat("(", 100_000): "",
	} {
		assert.Equal(t, want, deleter(script, 0), "%.80s", script)
	}
}
