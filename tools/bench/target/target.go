// Package target says of each benchmark's figure whether it meets its target.
package target

import (
	"errors"
	"fmt"
	"slices"
)

// List remembers whether any target was missed.
type List struct{ missed bool }

// Judge prints one figure.
func (l *List) Judge(met bool, format string, values ...any) {
	verdict := "met   "
	if !met {
		verdict, l.missed = "MISSED", true
	}
	fmt.Println(verdict, fmt.Sprintf(format, values...))
}

// Err is nil if every target was met.
func (l *List) Err() error {
	if l.missed {
		return errors.New("a target was missed")
	}
	return nil
}

// Median needs at least one value.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
