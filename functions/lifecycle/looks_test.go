package lifecycle

import (
	"errors"
	"testing"

	rules "muster/shared/lifecycle"
)

func TestHintsDuringALookShareTheNextAndSurviveItsFailure(t *testing.T) {
	var looks Looks
	failure, ended := errors.New("the store is away"), make(chan error)
	_ = looks.do("s", rules.StackHints{Other: true}, func(rules.StackHints) error {
		for _, hints := range []rules.StackHints{{Sweep: true}, {Departure: true}} {
			go func() { ended <- looks.do("s", hints, func(rules.StackHints) error { return failure }) }()
		}
		if err := <-ended; err != nil {
			t.Errorf("the handler that need not wait got %v", err)
		}
		return nil
	})
	if err := <-ended; !errors.Is(err, failure) {
		t.Errorf("the handler that waited got %v", err)
	}
	var next rules.StackHints
	_ = looks.do("s", rules.StackHints{}, func(hints rules.StackHints) error {
		next = hints
		return nil
	})
	if !next.Sweep || !next.Departure || next.Other {
		t.Errorf("the next look had the hints %+v", next)
	}
}
