package runcommand

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"muster/shared/ports"
	"muster/shared/ports/contract"
	"muster/shared/protocol"
	"muster/test/moto"
	"muster/test/standin"
)

const document = `{"parameters": {"type": {"allowedValues": ["setup"]}},
	"mainSteps": [{"action": "aws:runShellScript", "inputs": {"runCommand": ["ring {{ type }}"]}}]}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDoorbell(t *testing.T) (Doorbell, *standin.SSM, contract.Street) {
	var rung sync.Map
	service := standin.NewSSM(func(i standin.Invocation) {
		if i.MaxErrors != "100%" || !slices.Equal(i.Scripts, []string{"ring setup"}) {
			t.Errorf("got the invocation %+v", i)
		}
		rung.Store(i.Node.ID, true)
	})
	must(t, service.AddDocument("bell", []byte(document)))
	return NewDoorbell(moto.Config(t, service), "bell"), service, func(n int) (ports.Door, func() bool) {
		id := fmt.Sprintf("i-%017x", n)
		service.AddNode(id, nil)
		return ports.Door{InstanceID: fmt.Sprint(n), NodeID: id}, func() bool { _, ok := rung.Load(id); return ok }
	}
}

func doorsOf(street contract.Street, count int) []ports.Door {
	doors := make([]ports.Door, count)
	for n := range doors {
		doors[n], _ = street(n)
	}
	return doors
}

func TestDoorbell(t *testing.T) {
	contract.Doorbell(t, func(t *testing.T) (ports.Doorbell, contract.Street) {
		bell, _, street := openDoorbell(t)
		return bell, street
	})
}

func TestOneCallReachesFiftyHosts(t *testing.T) {
	bell, service, street := openDoorbell(t)
	bell.Ring(t.Context(), protocol.Setup, doorsOf(street, 101))
	if calls := service.Counts().Sent; calls != 3 {
		t.Errorf("101 hosts took %d calls", calls)
	}
}

func TestOnlyTheUnreachableHostGetsAnError(t *testing.T) {
	bell, service, street := openDoorbell(t)
	doors := doorsOf(street, 50)
	service.SetOnline(doors[17].NodeID, false)
	for n, err := range bell.Ring(t.Context(), protocol.Setup, doors) {
		if (err != nil) != (n == 17) || err != nil && !strings.Contains(err.Error(), doors[17].NodeID+" (InvalidInstanceId)") {
			t.Errorf("door %d: %v", n, err)
		}
	}
}

func TestAThrottledCallIsNeitherSplitNorRepeated(t *testing.T) {
	bell, service, street := openDoorbell(t)
	service.SetFaults(standin.Faults{Throttle: 1})
	for n, err := range bell.Ring(t.Context(), protocol.Setup, doorsOf(street, 8)) {
		if err == nil || !strings.Contains(err.Error(), "Throttling") {
			t.Errorf("door %d: %v", n, err)
		}
	}
	if calls := service.Counts().Throttled; calls != 1 {
		t.Errorf("got %d calls", calls)
	}
}
