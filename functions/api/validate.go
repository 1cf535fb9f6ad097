package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/pattern"
	"muster/shared/protocol"
)

// The limits of a stack's definition. They keep its record, and every reply, within AWS's limits.
const (
	maxLayers       = 40
	maxTargetGroups = 10
	maxListEntries  = 200
	maxLayersBytes  = 256 << 10
	maxAllJSONBytes = 1 << 20
	maxSeconds      = 7 * 24 * 3600
)

var (
	// Names reach hosts' files, such as the motd, so they hold no control characters.
	displayName = pattern.New(`^[^\pC\s]((?:[^\pC]|[\x{200C}\x{200D}])*[^\pC\s])?$`).UpTo(128) // the joiners belong to scripts and emoji
	shortname   = pattern.New(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}$`)
	packageName = pattern.New(`^[A-Za-z0-9][A-Za-z0-9_.+:~=-]{0,199}$`)
	regionName  = pattern.New(`^[a-z0-9-]{1,40}$`)
)

// problems gathers all that is wrong with a request, so that it is reported at once.
type problems []string

func (p *problems) add(format string, args ...any) { *p = append(*p, fmt.Sprintf(format, args...)) }

func (p problems) err() error {
	const most = 30
	switch {
	case len(p) == 0:
		return nil
	case len(p) > most:
		return invalid("%s\nand %d more problems", strings.Join(p[:most], "\n"), len(p)-most)
	}
	return invalid("%s", strings.Join(p, "\n"))
}

func (d draft) validate() error {
	var p problems
	if !displayName.MatchString(d.Name) {
		p.add("the stack's name is %.140q; use 1 to 128 printable characters, with no space at either end", d.Name)
	}
	if !regionName.MatchString(d.Region) {
		p.add("the region %.60q is not a region's name, such as us-east-1", d.Region)
	}
	if d.Chef != "12" && d.Chef != "11.10" {
		p.add("Chef %.20q is not supported; use 12 or 11.10", d.Chef)
	}
	p.checkSettings(d.Settings)
	p.checkApps(d.Apps)
	p.checkKept("the stack", d.Kept)
	p.checkJSON("the stack's custom JSON", d.json[d.ID])
	if len(d.Layers) > maxLayers {
		p.add("the stack has %d layers; the limit is %d, so split it", len(d.Layers), maxLayers)
	}
	seen, jsonBytes := map[string]bool{}, len(d.json[d.ID])
	for _, l := range d.Layers {
		if seen[strings.ToLower(l.Shortname)] {
			p.add("two layers have the short name %s; rename one", l.Shortname)
		}
		seen[strings.ToLower(l.Shortname)] = true
		p.checkLayer(l)
		p.checkType(l, d.attributes[l.ID])
		p.checkJSON("the custom JSON of the layer "+l.Shortname, d.json[l.ID])
		jsonBytes += len(d.json[l.ID])
	}
	if jsonBytes > maxAllJSONBytes {
		p.add("the stack and its layers have %d KiB of custom JSON; the limit is %d KiB, so move bulky data into a cookbook", kib(jsonBytes), maxAllJSONBytes>>10)
	}
	if data, _ := json.Marshal(d.Layers); len(data) > maxLayersBytes {
		p.add("the layers' recipe and package lists come to %d KiB; the limit is %d KiB, so gather them in recipes", kib(len(data)), maxLayersBytes>>10)
	}
	return p.err()
}

func (p *problems) checkLayer(l lifecycle.Layer) {
	if !shortname.MatchString(l.Shortname) {
		p.add("the layer's short name is %.60q; use 1 to 200 letters, digits and _ . -, not starting with . or -", l.Shortname)
		return
	}
	if l.Name != l.Shortname && !displayName.MatchString(l.Name) {
		p.add("layers.%s.name is %.140q; use 1 to 128 printable characters, with no space at either end", l.Shortname, l.Name)
	}
	p.checkSeconds("layers."+l.Shortname+".shutdown-timeout", l.ShutdownSeconds)
	p.checkLoadScaling(l)
	p.checkKept("the layer "+l.Shortname, l.Kept)
	if len(l.TargetGroups) > maxTargetGroups {
		p.add("layers.%s.target-groups has %d entries; the limit is %d, so split the layer", l.Shortname, len(l.TargetGroups), maxTargetGroups)
	}
	for _, arn := range l.TargetGroups {
		if err := operator.CheckTargetGroup(arn); err != nil {
			p.add("layers.%s.target-groups: %v", l.Shortname, err)
		}
	}
	for _, name := range l.Packages {
		if !packageName.MatchString(name) {
			p.add("layers.%s.packages has %.60q, which is not a package's name", l.Shortname, name)
		}
	}
}

func (p *problems) checkSeconds(setting string, value int) {
	if value < 0 || value > maxSeconds {
		p.add("%s is %d seconds; use from 1 second to 7 days", setting, value)
	}
}

// times lists a stack's times under their names in the stack file.
func times(s lifecycle.Settings) map[string]int {
	return map[string]int{
		"settings.heartbeat": s.Heartbeat, "settings.silence-timeout": s.SilenceTimeout,
		"settings.answer-timeout": s.AnswerTimeout, "settings.run-timeout": s.RunTimeout,
		"settings.configure-wait": s.ConfigureWait, "settings.boot-timeout": s.BootTimeout, "settings.retention": s.Retention,
	}
}

func (p *problems) checkSettings(given lifecycle.Settings) {
	s := given.Filled()
	values := times(s)
	delete(values, "settings.retention")
	if s.Retention < lifecycle.MinRetention || s.Retention > lifecycle.MaxRetention {
		p.add("settings.retention is %d seconds; use from 1d to 3650d", s.Retention)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p.checkSeconds(name, values[name])
	}
	if s.SilenceTimeout < 3*s.Heartbeat {
		p.add("settings.silence-timeout (%d s) must be at least three times settings.heartbeat (%d s); raise the one or lower the other", s.SilenceTimeout, s.Heartbeat)
	}
	if s.ConfigureBy != lifecycle.ByDoorbell && s.ConfigureBy != lifecycle.ByHeartbeat {
		p.add("settings.configure-by is %.40q; use doorbell or heartbeat", s.ConfigureBy)
	}
	if s.ConfigureBy == lifecycle.ByHeartbeat && s.AnswerTimeout < 2*s.Heartbeat {
		p.add("with settings.configure-by: heartbeat, settings.answer-timeout (%d s) must be at least twice settings.heartbeat (%d s); raise the one or lower the other", s.AnswerTimeout, s.Heartbeat)
	}
	for _, name := range slices.Sorted(maps.Keys(given.Core)) {
		if _, known := s.Core[name]; !known {
			p.add("core setup has no step %.60q; its steps are %s", name, strings.Join(slices.Sorted(maps.Keys(s.Core)), ", "))
		}
	}
}

func (p *problems) checkJSON(what, text string) {
	if _, err := parseCustomJSON(text); err != nil {
		p.add("%s %v", what, err)
	}
}

// coreSteps lists the steps of core setup that a stack has switched on, in order.
func coreSteps(s lifecycle.Settings) []string {
	on, steps := s.Filled().Core, []string{}
	for _, step := range protocol.CoreSteps() {
		if on[step.Name] {
			steps = append(steps, step.Name)
		}
	}
	return steps
}
