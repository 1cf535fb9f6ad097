package local

import (
	"context"
	"crypto/rand"
	"sync"

	"muster/shared/ports"
	"muster/shared/protocol"
)

// Doorbell is a ports.Doorbell that ends agents' long polls. Its zero value is ready.
type Doorbell struct {
	mu    sync.Mutex
	bells map[string]*bell
}

// bell is the time between two rings. Its mark is random, so that a mark from
// before a restart counts as rung.
type bell struct {
	mark string
	rung chan struct{}
}

// Ring implements ports.Doorbell.
func (d *Doorbell) Ring(_ context.Context, _ protocol.CommandType, doors []ports.Door) []error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, door := range doors {
		if b := d.bells[door.InstanceID]; b != nil {
			close(b.rung)
			delete(d.bells, door.InstanceID)
		}
	}
	return make([]error, len(doors))
}

func (d *Doorbell) bell(instanceID string) *bell {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bells == nil {
		d.bells = map[string]*bell{}
	}
	if d.bells[instanceID] == nil {
		d.bells[instanceID] = &bell{mark: rand.Text(), rung: make(chan struct{})}
	}
	return d.bells[instanceID]
}

// Mark names the present moment, for Wait.
func (d *Doorbell) Mark(instanceID string) string { return d.bell(instanceID).mark }

// Wait returns true once the instance's bell has rung since the mark, or false when ctx ends.
func (d *Doorbell) Wait(ctx context.Context, instanceID, mark string) bool {
	b := d.bell(instanceID)
	if b.mark != mark {
		return true
	}
	select {
	case <-b.rung:
		return true
	case <-ctx.Done():
		return false
	}
}
