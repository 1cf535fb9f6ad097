package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

// wish is what a request wants of a launched instance.
type wish struct {
	spec     machine.Spec
	layerIDs []string
	scaling  string
}

func wantedLayers(i lifecycle.Instance) []string {
	if next := i.Launched.NextLayerIDs; next != nil {
		return next
	}
	return i.LayerIDs
}

func specJSON(spec machine.Spec) string {
	data, _ := json.Marshal(spec) // strings, numbers and booleans cannot fail
	return string(data)
}

// recorded reports whether the instance has been asked for just this already.
func (w wish) recorded(i lifecycle.Instance) bool {
	l := i.Launched
	return specJSON(w.spec) == specJSON(l.Spec) && slices.Equal(w.layerIDs, wantedLayers(i)) && w.scaling == l.Scaling && l.Want != lifecycle.WantDeleted
}

// sight is a machine, and the spec that it was last brought to. A nil sight is no machine.
type sight struct {
	machine.Machine
	applied machine.Spec
}

// assumed takes the records' word for a machine that EC2 cannot show.
func assumed(i lifecycle.Instance) *sight {
	l := i.Launched
	spec := l.Applied
	if !l.Known {
		spec = l.Launch.Spec
	}
	return &sight{machine.Machine{Outputs: l.Outputs, Spec: spec}, spec}
}

// look reads a launched instance's machine.
func (c call) look(ctx context.Context, i lifecycle.Instance) (*sight, error) {
	switch l := i.Launched; {
	case l.MachineID == "" && (l.Launch.ClientToken == "" || i.Status == lifecycle.StartFailed):
		return nil, nil
	case !l.Known:
		return assumed(i), nil
	}
	seen, err := c.Machines.Read(ctx, i.Launched.MachineID)
	switch {
	case errors.Is(err, ports.ErrNotFound):
		return nil, nil
	case ports.IsRefusal(err):
		return nil, invalid("EC2 refuses to show the machine of %s: %v", i.Hostname, err)
	case err != nil:
		return nil, fmt.Errorf("reading the machine of %s: %w", i.Hostname, err)
	}
	return &sight{seen, i.Launched.Applied}, nil
}

func (s *sight) plan(want machine.Spec) []machine.Change {
	if s == nil {
		return nil
	}
	return machine.Plan(want, s.applied, s.Machine)
}

func isOn(flag *bool) bool { return flag != nil && *flag }

// checkChanges finds what EC2 would refuse, before a machine is taken down for it.
func (p *problems) checkChanges(i lifecycle.Instance, want wish, seen *sight) {
	plan := seen.plan(want.spec)
	for _, change := range plan {
		if change.Kind == machine.Refused {
			p.add("cannot change ec2.%s of %s from %s to %s: %s", change.Field, i.Hostname, change.From, change.To, change.Reason)
		}
	}
	switch action := actionOf(i, plan, want.layerIDs); {
	case action == operator.Replace:
		p.checkTermination("replace", i, want.spec, seen)
	case action != operator.Restart || seen == nil:
	case isOn(want.spec.DisableAPIStop), seen.keeps("disable-api-stop", seen.Spec.DisableAPIStop, want.spec):
		p.add("cannot stop %s for this change: it has disable-api-stop; set that to false", i.Hostname)
	}
}

// keeps reports whether the machine has a protection that want does not lift.
func (s *sight) keeps(field string, has *bool, want machine.Spec) bool {
	return isOn(has) && !slices.ContainsFunc(s.plan(want), func(c machine.Change) bool { return c.Field == field && c.To == "false" })
}

func (p *problems) checkTermination(verb string, i lifecycle.Instance, spec machine.Spec, seen *sight) {
	const refusal = "cannot %s %s: its machine is protected by %s; first give the instance %[3]s: false, or force-destroy: true"
	switch {
	case seen == nil, !seen.Protected(), spec.Forced():
	case seen.keeps("disable-api-termination", seen.Spec.DisableAPITermination, spec):
		p.add(refusal, verb, i.Hostname, "disable-api-termination")
	case seen.keeps("disable-api-stop", seen.Spec.DisableAPIStop, spec):
		p.add(refusal, verb, i.Hostname, "disable-api-stop")
	}
}

// actionFor is what one kind of change means to an instance. A stopped one is not stopped again.
func actionFor(i lifecycle.Instance, kind machine.Kind) string {
	switch {
	case kind == machine.Replace:
		return operator.Replace
	case kind == machine.Stopped && i.Status != lifecycle.Stopped:
		return operator.Restart
	}
	return operator.Update
}

func actionOf(i lifecycle.Instance, plan []machine.Change, layerIDs []string) string {
	kind := machine.Worst(plan)
	if !slices.Equal(layerIDs, i.LayerIDs) {
		kind = max(kind, machine.Stopped)
	}
	return actionFor(i, kind)
}

// specFields flattens a spec, with user data as a digest.
func specFields(spec machine.Spec) fields {
	f := fields{}
	var add func(path string, value any)
	add = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				add(path+"."+key, inner)
			}
		case string:
			f[path] = value
		default:
			f.addJSON(path, value)
		}
	}
	var object map[string]any
	_ = json.Unmarshal([]byte(specJSON(spec)), &object) // it has just been encoded
	add("ec2", object)
	for _, name := range []string{"ec2.user-data", "ec2.user-data-base64"} {
		if f[name] != "" {
			f[name] = "sha256:" + records.Digest(spec.Data())[:16]
		}
	}
	return f
}

func (w wish) fields(s lifecycle.Stack) fields {
	f := specFields(w.spec)
	names := make([]string, len(w.layerIDs))
	for n, id := range w.layerIDs {
		layer, _ := s.Layer(id)
		names[n] = layer.Shortname
	}
	f["layers"], f["scaling"] = strings.Join(names, ", "), strings.Replace(w.scaling, lifecycle.ScalingTimer, "time", 1)
	return f
}

// compare lists what the machine needs, and then what changes only in the records.
func compare(i lifecycle.Instance, want wish, seen *sight, s lifecycle.Stack) operator.Change {
	plan := seen.plan(want.spec)
	change := operator.Change{Action: actionOf(i, plan, want.layerIDs), Kind: "instance", Name: i.Hostname}
	for _, c := range plan {
		field := operator.FieldChange{Field: "ec2." + c.Field, From: shorten(c.From), To: shorten(c.To), Action: actionFor(i, c.Kind), Drift: c.Drift}
		if !slices.Contains(change.Fields, field) { // each volume has a change of its own
			change.Fields = append(change.Fields, field)
		}
	}
	present := wish{i.Launched.Spec, i.LayerIDs, i.Launched.Scaling}
	if slices.Equal(want.layerIDs, i.LayerIDs) {
		present.layerIDs = wantedLayers(i)
	}
	for _, field := range differences(present.fields(s), want.fields(s), false) {
		if field.Field == "layers" {
			field.Action = actionOf(i, nil, want.layerIDs)
		}
		if !slices.ContainsFunc(plan, func(c machine.Change) bool { return strings.HasPrefix(field.Field+".", "ec2."+c.Field+".") }) {
			change.Fields = append(change.Fields, field)
		}
	}
	return change
}
