package proc

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAConfinedJobInheritsNoOpenFile(t *testing.T) {
	job := confined(t, "")
	file, err := os.OpenFile(job.Dir+"/../outside", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	inherited, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD, 77)
	require.NoError(t, err)
	defer unix.Close(inherited)
	job.Argv[2] = fmt.Sprintf("echo x >&%d", inherited)
	exit, err := Supervise(t.Context(), job)
	require.NoError(t, err)
	assert.Equal(t, 1, exit.Code)
}

func TestAnOldLandlockIsRefusedOrNamedAsWeaker(t *testing.T) {
	for _, c := range []struct {
		version int
		err     error
		refused bool
		want    string
	}{
		{-1, syscall.ENOSYS, true, "lacks Landlock"},
		{-1, syscall.EOPNOTSUPP, true, "switched off"},
		{1, nil, true, "truncation"},
		{2, nil, true, "truncation"},
		{3, nil, false, "Landlock 3, which does not stop signals"},
		{6, nil, false, "Landlock 6<nil>"},
	} {
		name, err := describeLandlock(c.version, c.err)
		assert.Equal(t, c.refused, err != nil, c.want)
		assert.Contains(t, fmt.Sprint(name, err), c.want)
	}
}
