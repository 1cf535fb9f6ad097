package provider

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// bootHeader is the part of an init script from which update-rc.d learns its run levels.
var bootHeader = regexp.MustCompile(`(?mi)^#\s*Default-Start:[ \t]*\S`)

// planBoot changes the links in /etc/rc?.d, by which an init script is started at boot.
func (i initScript) planBoot() ([]Step, error) {
	enable := i.Action == "enable"
	if i.service.Init == "none" || !enable && i.Action != "disable" {
		return nil, fmt.Errorf("%w for a service that systemd does not control", i.unsupported())
	}
	chosen := enable && len(i.service.RunLevels) > 0
	if chosen && i.startsOnlyIn(i.service.RunLevels) || !chosen && (len(i.links("[2-5S]", "S")) > 0) == enable {
		return nil, nil
	}
	text, err := os.ReadFile(i.path())
	if err != nil && enable && !i.WhyRun {
		return nil, i.missing()
	}
	apply := func() error { return i.register(enable) }
	switch {
	case chosen:
		apply = func() error { return i.relink(i.service.RunLevels) }
	case i.service.Family != "debian" || bootHeader.Match(text):
	case enable: // update-rc.d once took these levels for a script without a header, and now refuses it
		apply = func() error { return i.relink([]int{2, 3, 4, 5}) }
	default:
		apply = func() error { return i.relink(nil) }
	}
	return []Step{{Says: i.Action + " " + i.name() + " at boot", Apply: apply}}, nil
}

// links lists the script's links. Both arguments are patterns: of run levels, and of S for start or K for kill.
func (i initScript) links(levels, kind string) []string {
	all, _ := filepath.Glob("/etc/rc" + levels + ".d/" + kind + "[0-9][0-9]*") // the pattern is well formed
	return slices.DeleteFunc(all, func(link string) bool { return filepath.Base(link)[3:] != i.name() })
}

func (i initScript) startsOnlyIn(levels []int) bool {
	for level := range 7 {
		if (len(i.links(strconv.Itoa(level), "S")) > 0) != slices.Contains(levels, level) {
			return false
		}
	}
	return true
}

// register leaves the links to the distribution's tool, which reads the script's header.
func (i initScript) register(enable bool) error {
	add, set := []string{"update-rc.d", i.name(), "defaults"}, []string{"update-rc.d", i.name(), i.Action}
	if i.service.Family != "debian" {
		add, set = []string{"chkconfig", "--add", i.name()}, []string{"chkconfig", i.name(), map[bool]string{true: "on", false: "off"}[enable]}
	}
	if enable {
		if err := i.run(add...); err != nil {
			return err
		}
	}
	return i.run(set...)
}

// relink starts the script in the given run levels, and stops it in the others.
func (i initScript) relink(levels []int) error {
	for _, link := range i.links("[0-6S]", "[SK]") {
		if err := os.Remove(link); err != nil {
			return err
		}
	}
	for level := range 7 {
		folder, order := fmt.Sprintf("/etc/rc%d.d", level), "K20"
		if slices.Contains(levels, level) {
			order = "S20"
		}
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if err := os.Symlink("../init.d/"+i.name(), filepath.Join(folder, order+i.name())); err != nil {
			return err
		}
	}
	return nil
}
