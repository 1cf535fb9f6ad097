package provider

import (
	"fmt"
	"os"
	"strings"

	"muster/agent/internal/engine/process"
)

// initScript controls a service through its script in /etc/init.d, or its init_command.
type initScript struct {
	hostTools
	service *service
}

func (initScript) String() string { return "init scripts" }

func (i initScript) name() string { return strings.TrimSuffix(i.service.Name, ".service") }

func (i initScript) path() string { return "/etc/init.d/" + i.name() }

func (i initScript) refreshed() (initSystem, error) { return i, nil }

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
