package provider

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// generatedUnit controls an init script on a host that runs systemd. It goes through the unit that systemd makes
// from the script, which gives the daemon a control group and an environment of its own. That unit knows only
// whether systemd has run the script, so the script may have to say whether the daemon runs.
type generatedUnit struct {
	systemdUnit
	script initScript
}

// comesFromScript tells whether the unit is made from the script, or would be at systemd's next reload.
func comesFromScript(unit systemdUnit, script initScript) bool {
	return script.exists() && unit.file() == "" && (!unit.exists() || strings.Contains(unit.state["SourcePath"], "/init.d/"))
}

func newGeneratedUnit(unit systemdUnit, script initScript) generatedUnit {
	// Without these, the distribution's shell functions hand the script's work back to systemctl.
	script.hostTools = script.with("SYSTEMCTL_SKIP_REDIRECT", "1").with("_SYSTEMCTL_SKIP_REDIRECT", "1")
	return generatedUnit{unit, script}
}

func (g generatedUnit) refreshed() (initSystem, error) {
	unit, err := g.reloadIfStale()
	if err == nil && !unit.exists() { // this systemd makes no units from scripts
		return g.script, nil
	}
	return generatedUnit{unit, g.script}, err
}

func (g generatedUnit) can(verb string) bool {
	return verb == "restart" || g.state["CanReload"] == "yes" || g.script.can(verb)
}

var statusBranch = regexp.MustCompile(`(?m)^[\s\w|"'(-]*\bstatus["']?\s*[|)]`)

func (g generatedUnit) running() (bool, error) {
	if !g.active() {
		// Something else may have run the script. A process of a like name is too little to leave out a start.
		if g.Action == "start" && !g.script.service.Supports.Status && g.script.service.Pattern == "" {
			return false, nil
		}
		return g.script.running()
	}
	if g.state["SubState"] != "exited" || g.Action == "stop" {
		return true, nil
	}
	// The unit has no process left: its daemon has died, or the script never had one.
	if text, _ := os.ReadFile(g.script.path()); statusBranch.Match(text) {
		return statusSucceeds(g.script.hostTools, g.script.argv("status"))
	}
	return g.script.running()
}

// control runs the script itself for a daemon that systemd did not start, and so would leave alone.
func (g generatedUnit) control(verb string) error {
	switch {
	case verb == "stop" && !g.active(), verb == "reload" && (!g.active() || g.state["CanReload"] != "yes"):
		return g.script.control(verb)
	case verb == "restart" && !g.active():
		if running, err := g.script.running(); err != nil {
			return err
		} else if !running {
			break
		}
		// As in systemd's own restart, a stop that fails does not prevent the start.
		if err := g.script.control("stop"); err != nil {
			_, _ = fmt.Fprintf(g.Output, "WARN: %v\n", err)
		}
	}
	return g.systemdUnit.control(verb)
}

// planBoot goes by the script's links, from which systemd decides what to start at boot.
func (g generatedUnit) planBoot() ([]Step, error) {
	if g.Action == "enable" || g.Action == "disable" {
		return g.script.planBoot()
	}
	return g.systemdUnit.planBoot()
}
