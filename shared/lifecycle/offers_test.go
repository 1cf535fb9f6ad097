package lifecycle

import (
	"slices"
	"strings"
	"testing"

	"muster/shared/machine"
	"muster/shared/protocol"
)

// offered checks that exactly these requests are offered, and that each is accepted and changes something.
func offered(t *testing.T, v View, want string) {
	t.Helper()
	i := v.Instance
	command := func(kind protocol.CommandType) (Step, error) {
		return Admit(i, Deployment{ID: "d", Type: kind}, epoch), i.Takes(kind)
	}
	requests := map[string]func() (Step, error){
		"assign":          func() (Step, error) { return Assign(i, testStack(), []string{"w"}, "op", epoch) },
		"unassign":        func() (Step, error) { return Unassign(i, "op", epoch) },
		"deregister":      func() (Step, error) { return Deregister(v, i.Status == Deregistering, "op", epoch) },
		"setup":           func() (Step, error) { return command(protocol.Setup) },
		"execute_recipes": func() (Step, error) { return command(protocol.ExecuteRecipes) },
		"start":           func() (Step, error) { return Start(i, "asked", "op", epoch) },
		"stop":            func() (Step, error) { return Stop(i, false, "asked", "op", epoch) },
		"reboot":          func() (Step, error) { return Reboot(i, "asked", "op", epoch) },
		"delete":          func() (Step, error) { return Delete(i, "asked", "op", epoch) },
	}
	equal(t, "offered while "+string(i.Status), i.Offers(), strings.Fields(want)...)
	for name, request := range requests {
		step, err := request()
		acts := err == nil && (len(step.History) > 0 || len(step.Instance.Orders) > len(i.Orders))
		if listed := slices.Contains(i.Offers(), name); listed != acts {
			t.Errorf("%s while %s: offered %t, but acts %t (%v)", name, i.Status, listed, acts, err)
		}
	}
}

func launchedIn(status Status, spec machine.Spec) View {
	return View{Instance: Instance{
		ID: "i", Hostname: "web1", Status: status, LayerIDs: []string{"w"}, Launched: &Launched{Spec: spec, Machine: Machine{MachineID: "i-1"}, Request: Request{Want: status.heading()}},
	}}
}

func TestWhatIsOfferedIsWhatWouldBeAcceptedAndAct(t *testing.T) {
	registered := map[Status]string{
		Registering: "deregister", Unassigning: "deregister", Deregistering: "deregister", Registered: "assign deregister",
		RunningSetup: "unassign deregister", Assigning: "unassign deregister", ConnectionLost: "unassign deregister",
		SetupFailed: "setup unassign deregister", Online: "setup unassign deregister execute_recipes", Deleted: "",
	}
	launched := map[Status]string{
		Stopped: "start delete", StartFailed: "start stop delete", StopFailed: "start stop delete",
		Requested: "stop", Starting: "stop", Booting: "stop", RunningSetup: "stop", Rebooting: "stop", ConnectionLost: "stop",
		SetupFailed: "stop setup", Online: "stop reboot setup execute_recipes",
		ShuttingDown: "", Stopping: "", Terminating: "", Terminated: "", Deleted: "",
	}
	for status, want := range registered {
		offered(t, hostIn(t, status).view(), want)
	}
	for status, want := range launched {
		offered(t, launchedIn(status, machine.Spec{}), want)
	}
	for _, row := range transitions {
		_, one := registered[row.to]
		if _, other := launched[row.to]; !one && !other {
			t.Errorf("the status %s is not tested", row.to)
		}
	}
}

func TestWhatMoreThanTheStatusForbidsIsNotOffered(t *testing.T) {
	offered(t, launchedIn(Online, machine.Spec{DisableAPIStop: new(true)}), "reboot setup execute_recipes")
	offered(t, launchedIn(Stopped, machine.Spec{DisableAPITermination: new(true)}), "start")
	offered(t, hostIn(t, Registered).lose().is(ConnectionLost).view(), "deregister")
	full := hostIn(t, Online).view()
	full.Instance.Orders = slices.Repeat([]Order{{Type: protocol.ExecuteRecipes}}, maxQueue)
	offered(t, full, "unassign deregister")
}
