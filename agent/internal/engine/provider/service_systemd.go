package provider

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/agent/internal/engine/process"
)

// unitFolders hold the unit files that people and packages write. The first that has a unit wins.
var unitFolders = []string{"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system"}

// systemdUnit controls a service through systemctl.
type systemdUnit struct {
	hostTools
	name string
	// state is what systemd showed when the unit was loaded here.
	state map[string]string
}

func loadSystemdUnit(h hostTools, name string) (systemdUnit, error) {
	unit := systemdUnit{h, name, map[string]string{}}
	if unit.isTemplate() { // systemd shows only instances
		return unit, nil
	}
	shown, err := h.read(unit.systemctl("show", "--property=Id,LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,FragmentPath,SourcePath,CanReload", name)...)
	for line := range strings.Lines(shown) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		unit.state[key] = value
	}
	return unit, err
}

// asSystemdUser returns tools that reach the user's own instance of systemd.
func asSystemdUser(h hostTools, user process.Account) (hostTools, error) {
	uid, err := user.UID(-1)
	runtime := "/run/user/" + strconv.Itoa(uid)
	h.settings.User = user
	return h.with("XDG_RUNTIME_DIR", runtime).with("DBUS_SESSION_BUS_ADDRESS", "unix:path="+runtime+"/bus"), err
}

func (u systemdUnit) systemctl(arguments ...string) []string {
	return slices.Concat([]string{"systemctl"}, flagIf(u.settings.User != "", "--user"), arguments)
}

func (systemdUnit) String() string { return "systemd" }

func (u systemdUnit) isTemplate() bool {
	return strings.HasSuffix(strings.TrimSuffix(u.name, ".service"), "@")
}

func (u systemdUnit) exists() bool { return u.state["LoadState"] != "not-found" }

func (u systemdUnit) active() bool {
	return u.state["ActiveState"] == "active" || u.state["ActiveState"] == "reloading"
}

// file is the unit file that systemd would read now, or nothing.
func (u systemdUnit) file() string {
	id := u.state["Id"]
	if id == "" || u.settings.User != "" {
		return ""
	}
	names := []string{id}
	if template, _, ok := strings.Cut(id, "@"); ok {
		names = append(names, template+"@"+filepath.Ext(id))
	}
	for _, name := range names {
		for _, folder := range unitFolders {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name)
			}
		}
	}
	return ""
}

// stale tells whether systemd's idea of the unit may differ from the files. NeedDaemonReload covers only the
// files that systemd has read and their drop-ins, and not a new file that outranks them.
func (u systemdUnit) stale() bool {
	if u.state["NeedDaemonReload"] == "yes" || !u.exists() {
		return true
	}
	onDisk, err := os.Stat(u.file())
	loaded, _ := os.Stat(u.state["FragmentPath"])
	return err == nil && !os.SameFile(onDisk, loaded)
}

func (u systemdUnit) refreshed() (initSystem, error) { return u.reloadIfStale() }

func (u systemdUnit) reloadIfStale() (systemdUnit, error) {
	if !u.stale() {
		return u, nil
	}
	if err := u.run(u.systemctl("daemon-reload")...); err != nil {
		return u, err
	}
	return loadSystemdUnit(u.hostTools, u.name)
}

func (u systemdUnit) can(string) bool { return u.exists() }

// running counts a unit that is between two attempts to start as one to be stopped, and as one to be started.
func (u systemdUnit) running() (bool, error) {
	if u.isTemplate() {
		return false, fmt.Errorf("%s is a template: name one of its instances, after the @", u.name)
	}
	return u.active() || u.state["ActiveState"] == "activating" && u.Action == "stop", nil
}

func (u systemdUnit) control(verb string) error {
	// The daemon is dead although its unit is active, and systemd would take a start as done already.
	if verb == "start" && u.active() {
		verb = "restart"
	}
	return u.run(u.systemctl(verb, u.name)...)
}

// bootState is one of the answers of systemctl is-enabled, or nothing for a unit that has no file.
func (u systemdUnit) bootState() (string, error) {
	state := u.state["UnitFileState"]
	// is-enabled reads the files afresh, and looks at an init script's links.
	if !u.exists() && u.file() == "" || !u.stale() && !slices.Contains([]string{"", "generated", "bad", "alias"}, state) {
		return state, nil
	}
	answer, err := u.ask(u.systemctl("is-enabled", u.realName())...)
	if state = strings.TrimSpace(answer.Stdout); state == "" && answer.Status == 0 {
		state = "enabled"
	}
	return state, err
}

// realName differs from the name for an alias, which systemctl refuses to enable.
func (u systemdUnit) realName() string {
	if id := u.state["Id"]; id != "" && id != u.name+".service" {
		return id
	}
	return u.name
}

func (u systemdUnit) planBoot() ([]Step, error) {
	state, err := u.bootState()
	if err != nil {
		return nil, err
	}
	lasting, untilReboot := strings.CutSuffix(state, "-runtime")
	var needed bool
	switch u.Action {
	case "enable": // the other states have no links of their own to make
		needed = !slices.Contains([]string{"enabled", "static", "indirect", "generated", "alias", "transient"}, state)
	case "disable":
		needed = lasting == "enabled"
	case "mask":
		needed = state != "masked"
	case "unmask":
		needed = lasting == "masked"
	}
	if !needed {
		return nil, nil
	}
	argv := slices.Concat(u.systemctl(u.Action), flagIf(untilReboot && (u.Action == "disable" || u.Action == "unmask"), "--runtime"), []string{u.realName()})
	return []Step{u.step(fmt.Sprintf("%s %s, which is %s", u.Action, u.name, cmp.Or(state, "unknown to systemd")), argv...)}, nil
}
