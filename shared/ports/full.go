package ports

import (
	"errors"
	"syscall"
)

// FullMessage tells a caller of an error for which IsFull holds.
const FullMessage = "the control plane's disk is full; free some room beside the data folder of `muster serve`, and try again"

// IsFull reports whether a local store or blob folder failed for want of room.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
