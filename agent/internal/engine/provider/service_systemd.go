package provider

import (
	"cmp"
	"fmt"
	"maps"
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
	shown, err := h.read(unit.systemctl("show", "--property=Id,LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,FragmentPath,DropInPaths,SourcePath,CanReload", name)...)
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

// fileNames are the unit's own and, for an instance, its template's.
func (u systemdUnit) fileNames() []string {
	id := u.state["Id"]
	if id == "" || u.settings.User != "" {
		return nil
	}
	if template, _, ok := strings.Cut(id, "@"); ok {
		return []string{id, template + "@" + filepath.Ext(id)}
	}
	return []string{id}
}

// file is the unit file that systemd would read now, or nothing.
func (u systemdUnit) file() string {
	for _, name := range u.fileNames() {
		for _, folder := range unitFolders {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name)
			}
		}
	}
	return ""
}

// dropIns are those that systemd would read now. Of several with one name, the first wins.
func (u systemdUnit) dropIns() []string {
	names := u.fileNames()
	if len(names) > 0 {
		names = append(names, u.name+".service")
	}
	found := map[string]string{}
	for _, folder := range unitFolders {
		for _, name := range names {
			entries, _ := os.ReadDir(filepath.Join(folder, name+".d"))
			for _, entry := range entries {
				if filepath.Ext(entry.Name()) == ".conf" && found[entry.Name()] == "" {
					found[entry.Name()] = filepath.Join(folder, name+".d", entry.Name())
				}
			}
		}
	}
	return slices.Collect(maps.Values(found))
}

// stale tells whether systemd's idea of the unit may differ from the files. NeedDaemonReload covers the files that
// systemd has read, but neither a new one that outranks them nor a new folder of drop-ins.
func (u systemdUnit) stale() bool {
	if u.state["NeedDaemonReload"] == "yes" || !u.exists() {
		return true
	}
	loaded := append(strings.Fields(u.state["DropInPaths"]), u.state["FragmentPath"])
	return slices.ContainsFunc(append(u.dropIns(), u.file()), func(file string) bool {
		onDisk, err := os.Stat(file)
		return err == nil && !slices.ContainsFunc(loaded, func(path string) bool {
			read, _ := os.Stat(path)
			return os.SameFile(onDisk, read)
		})
	})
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
