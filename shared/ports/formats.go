package ports

import (
	"errors"
	"fmt"
)

// ErrNewerFormat means that a later Muster stored something, which this one must leave alone. Users see its message.
var ErrNewerFormat = errors.New("upgrade Muster")

// NewerFormat is ErrNewerFormat for the thing of this name.
func NewerFormat(name string, found, known int) error {
	return fmt.Errorf("%s has format %d, and this Muster reads up to format %d; %w", name, found, known, ErrNewerFormat)
}
