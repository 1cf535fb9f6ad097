package contract

import (
	"errors"
	"slices"
	"testing"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// Street makes the nth door of a doorbell, with a host behind it, and a way to ask whether it has been rung.
type Street func(n int) (door ports.Door, rung func() bool)

// Doorbell tests a ports.Doorbell. Each call of open gives one that has never rung.
func Doorbell(t *testing.T, open func(*testing.T) (ports.Doorbell, Street)) {
	// ring rings count hosts, with a stranger before every so many, and checks that exactly those hosts hear.
	ring := func(t *testing.T, count, every int, stranger ports.Door) (strangers []error) {
		bell, street := open(t)
		var doors []ports.Door
		var heard []func() bool
		for n := range count {
			if every > 0 && n%every == 0 {
				doors = append(doors, stranger)
			}
			door, rung := street(n)
			doors, heard = append(doors, door), append(heard, rung)
		}
		_, disturbed := street(count)
		errs := bell.Ring(t.Context(), protocol.Setup, doors)
		if len(errs) != len(doors) {
			t.Fatalf("got %d outcomes for %d doors", len(errs), len(doors))
		}
		for n, door := range doors {
			if door == stranger {
				strangers = append(strangers, errs[n])
			} else if errs[n] != nil {
				t.Errorf("the door %v: %v", door, errs[n])
			}
		}
		if n := slices.IndexFunc(heard, func(rung func() bool) bool { return !rung() }); n >= 0 {
			t.Errorf("host %d heard nothing", n)
		}
		if disturbed() {
			t.Error("a host that was not named was rung")
		}
		return strangers
	}
	t.Run("no doors", func(t *testing.T) { ring(t, 0, 0, ports.Door{}) })
	t.Run("more doors than one call takes", func(t *testing.T) { ring(t, 120, 0, ports.Door{}) })
	t.Run("an unknown host stops no other", func(t *testing.T) {
		ring(t, 60, 25, ports.Door{InstanceID: "gone", NodeID: "mi-fffffffffffffffff"})
	})
	t.Run("a host without a node is no error", func(t *testing.T) {
		must(t, errors.Join(ring(t, 3, 2, ports.Door{InstanceID: "plain"})...))
	})
	t.Run("a door may be named twice", func(t *testing.T) {
		bell, street := open(t)
		door, rung := street(0)
		must(t, errors.Join(bell.Ring(t.Context(), protocol.Setup, []ports.Door{door, door})...))
		if !rung() {
			t.Error("the host heard nothing")
		}
	})
}
