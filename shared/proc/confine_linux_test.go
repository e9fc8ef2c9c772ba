package proc

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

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
