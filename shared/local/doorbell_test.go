package local

import (
	"context"
	"strconv"
	"testing"

	"muster/shared/ports"
	"muster/shared/ports/contract"
)

func TestDoorbell(t *testing.T) {
	contract.Doorbell(t, func(t *testing.T) (ports.Doorbell, contract.Street) {
		var bell Doorbell
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		return &bell, func(n int) (ports.Door, func() bool) {
			id := strconv.Itoa(n)
			mark := bell.Mark(id)
			return ports.Door{InstanceID: id}, func() bool { return bell.Wait(ended, id, mark) }
		}
	})
}
