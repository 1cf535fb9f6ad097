package provider

import (
	"cmp"
	"fmt"
	"strings"
)

// systemdUnit controls a service through systemctl.
type systemdUnit struct {
	hostTools
	name  string
	state map[string]string
}

func loadSystemdUnit(h hostTools, name string) (systemdUnit, error) {
	shown, err := h.read("systemctl", "show", "--property=LoadState,ActiveState,UnitFileState", name)
	unit := systemdUnit{h, name, map[string]string{}}
	for line := range strings.Lines(shown) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit.state[key] = value
	}
	return unit, err
}

func (systemdUnit) String() string { return "systemd" }

func (u systemdUnit) exists() bool { return u.state["LoadState"] != "not-found" }

func (u systemdUnit) can(string) bool { return u.exists() }

// running counts a unit that is between two attempts to start as one to be stopped, and as one to be started.
func (u systemdUnit) running() (bool, error) {
	state := u.state["ActiveState"]
	return state == "active" || state == "reloading" || state == "activating" && u.Action == "stop", nil
}

func (u systemdUnit) control(verb string) error { return u.run("systemctl", verb, u.name) }

func (u systemdUnit) planBoot() ([]Step, error) {
	state := u.state["UnitFileState"]
	// For a unit made from an init script, only is-enabled looks at the script's links.
	if u.exists() && (state == "" || state == "generated" || state == "bad" || state == "alias") {
		answer, err := u.ask("systemctl", "is-enabled", u.name)
		if err != nil {
			return nil, err
		}
		if state = strings.TrimSpace(answer.Stdout); state == "" && answer.Status == 0 {
			state = "enabled"
		}
	}
	var needed bool
	switch u.Action {
	case "enable": // the other states have no links of their own to make
		needed = !strings.Contains(" enabled static indirect generated alias transient ", " "+state+" ")
	case "disable":
		needed = state == "enabled"
	case "mask":
		needed = state != "masked"
	case "unmask":
		needed = state == "masked"
	}
	if !needed {
		return nil, nil
	}
	return []Step{u.step(fmt.Sprintf("%s %s, which is %s", u.Action, u.name, cmp.Or(state, "unknown to systemd")), "systemctl", u.Action, u.name)}, nil
}
