package local

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/events"
	"muster/shared/ports"
	"muster/shared/ports/contract"
)

func receiver(q *Queue) contract.Receiver {
	return func() (batch []events.Event) {
		<-q.ready
		for _, m := range q.take() {
			batch = append(batch, m.event)
		}
		return batch
	}
}

func TestQueue(t *testing.T) {
	q := NewQueue()
	contract.Queue(t, q, receiver(q))
}

func TestBacklog(t *testing.T) {
	q := NewQueue()
	contract.Backlog(t, q, q.bury, receiver(q))
}

func TestBus(t *testing.T) {
	bus, receivers := Bus{}, map[string]contract.Receiver{}
	for name := range ports.Routes() {
		q := NewQueue()
		bus[name], receivers[name] = q, receiver(q)
	}
	contract.Bus(t, bus, receivers)
}

func TestSecrets(t *testing.T) {
	open := func(path string) Secrets {
		s, err := OpenSecrets(path)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	path := filepath.Join(t.TempDir(), "key")
	first := open(path)
	contract.Secrets(t, first, open(path+"2"))

	sealed, _ := first.Seal(t.Context(), "shop", []byte("kept"))
	if got, err := open(path).Open(t.Context(), "shop", sealed); string(got) != "kept" {
		t.Errorf("after a restart: %q, %v", got, err)
	}
	if err := os.WriteFile(path, []byte("torn"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenSecrets(path); err == nil || !strings.Contains(err.Error(), "restore it") {
		t.Errorf("a damaged key file: %v", err)
	}
}
