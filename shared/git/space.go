package git

import (
	"errors"
	"syscall"

	"github.com/pawl-run/pawl/shared/lazy"
)

// Git tells of a full disk only in words, which LC_ALL=C keeps English.
var noSpace = lazy.Regexp(`(?i)no space left on device|out of diskspace|quota exceeded`)

// IsDiskFull reports whether an operation failed for want of space, and so may succeed later.
func IsDiskFull(err error) bool {
	var failure *Error
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.As(err, &failure) && noSpace().MatchString(failure.Stderr)
}
