package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"muster/agent/internal/engine/process"
)

// initScript controls a service through its script in /etc/init.d, or its init_command.
type initScript struct {
	hostTools
	service *service
}

func (initScript) String() string { return "init scripts" }

func (i initScript) path() string { return "/etc/init.d/" + i.service.Name }

// exists is false for the Simple provider, which has only the recipe's commands.
func (i initScript) exists() bool {
	_, err := os.Stat(i.path())
	return i.service.Script != nil || err == nil && i.service.Init != "none"
}

func (i initScript) argv(verb string) []string {
	if i.service.Script != nil {
		return process.Split(i.service.Script.Text + " " + verb)
	}
	return []string{i.path(), verb}
}

func (i initScript) can(verb string) bool {
	return i.service.Init != "none" && (verb == "restart" && i.service.Supports.Restart || verb == "reload" && i.service.Supports.Reload)
}

func (i initScript) running() (bool, error) {
	switch {
	case i.exists() && i.service.Supports.Status:
		return statusSucceeds(i.hostTools, i.argv("status"))
	case !i.exists() && i.service.Start == nil && i.service.Stop == nil && i.service.Reload == nil:
		return false, nil // a process of a like name is not a service that nothing could control
	}
	return i.service.hasProcess()
}

func (i initScript) control(verb string) error {
	if i.service.Init == "none" {
		return fmt.Errorf("the Simple provider needs a %s_command", verb)
	}
	if !i.exists() {
		return fmt.Errorf("%w, or give a %s_command", i.missing(), verb)
	}
	return i.run(i.argv(verb)...)
}

func (i initScript) missing() error {
	return fmt.Errorf("there is no %s, and systemd is not running: install the service first", i.path())
}

func (i initScript) planBoot() ([]Step, error) {
	name, enable := i.service.Name, i.Action == "enable"
	if i.service.Init == "none" || !enable && i.Action != "disable" {
		return nil, fmt.Errorf("%w for a service that systemd does not control", i.unsupported())
	}
	links, err := filepath.Glob("/etc/rc[2-5S].d/S[0-9][0-9]*")
	if err != nil || slices.ContainsFunc(links, func(link string) bool { return filepath.Base(link)[3:] == name }) == enable {
		return nil, err
	}
	if _, err := os.Stat(i.path()); err != nil && enable && !i.WhyRun {
		return nil, i.missing()
	}
	commands := [][]string{{"update-rc.d", name, "defaults"}, {"update-rc.d", name, i.Action}}
	if i.service.Family != "debian" {
		commands = [][]string{{"chkconfig", "--add", name}, {"chkconfig", name, map[bool]string{true: "on", false: "off"}[enable]}}
	}
	return []Step{{Says: i.Action + " " + name + " at boot", Apply: func() error {
		if enable {
			if err := i.run(commands[0]...); err != nil {
				return err
			}
		}
		return i.run(commands[1]...)
	}}}, nil
}
