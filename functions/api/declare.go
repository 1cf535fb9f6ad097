package api

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/records"
)

const applyCause = "the stack file was applied"

// rollout is what ApplyStack does about instances.
type rollout struct {
	call
	// stack is as it will be saved.
	stack   lifecycle.Stack
	changes []operator.Change
	moves   []move
	// starts are the instances that start, or that a schedule or load may start from now on.
	starts, underWay, unread []string
	// leaving are the instances that will run Shutdown, and arriving has the layers of each that will run Setup.
	leaving  []lifecycle.Instance
	arriving [][]string
	// offSchedule are the instances that their new schedule stops at once.
	offSchedule []string
	problems    problems
}

// declaration is one instance of the request.
type declaration struct {
	hostname string
	wish
	schedule lifecycle.Schedule
}

// declarations checks the request's instances, and returns them by lower-case hostname.
func declarations(s lifecycle.Stack, specs []operator.InstanceSpec) (map[string]declaration, error) {
	var p problems
	all := map[string]declaration{}
	for _, spec := range specs {
		if len(spec.Hostnames) == 0 {
			p.add("an entry of Instances has no Hostnames")
			continue
		}
		if len(all)+len(spec.Hostnames) > operator.MaxDeclared {
			return nil, invalid("the request has over the limit of %d instances; split the stack", operator.MaxDeclared)
		}
		place, want := "instances."+shorten(spec.Hostnames[0])+".", wish{spec: spec.Ec2, scaling: spec.AutoScalingType}
		p.checkLaunched(place, want.spec, want.scaling)
		schedule := p.overlaySchedule(place+"Schedule.", lifecycle.Schedule{}, spec.Schedule)
		if schedule != (lifecycle.Schedule{}) && want.scaling != lifecycle.ScalingTimer {
			p.add("%sSchedule needs the AutoScalingType timer", place)
		}
		for _, name := range spec.Layers {
			if n := slices.IndexFunc(s.Layers, func(l lifecycle.Layer) bool { return l.Shortname == name }); n >= 0 {
				want.layerIDs = append(want.layerIDs, s.Layers[n].ID)
			} else {
				p.add("%slayers has %.60q, which is not among the request's layers", place, name)
			}
		}
		for _, name := range spec.Hostnames {
			if _, twice := all[strings.ToLower(name)]; twice {
				p.add("two instances have the hostname %.80q; rename one", name)
			}
			p.checkHostname(name)
			all[strings.ToLower(name)] = declaration{name, want, schedule}
		}
	}
	return all, p.err()
}

// present reads a stack's rows, and the instances that a stack file made.
func (c call) present(ctx context.Context, stackID string) ([]lifecycle.Row, []lifecycle.Instance, error) {
	rows, _, err := c.DB.Rows(ctx, stackID, records.Page{})
	if err != nil {
		return nil, nil, err
	}
	declared, err := c.DB.Declared(ctx, stackID)
	if err != nil {
		return nil, nil, err
	}
	ours, err := c.launched(ctx, slices.DeleteFunc(slices.Clone(rows), func(row lifecycle.Row) bool { return !declared[row.Peer.ID] }))
	return rows, ours, err
}

// planRollout compares the wanted instances with the present ones and their machines. It writes nothing.
func (c call) planRollout(ctx context.Context, s lifecycle.Stack, wanted map[string]declaration, rows []lifecycle.Row, ours []lifecycle.Instance) (*rollout, error) {
	r := &rollout{call: c, stack: s}
	sights, err := r.lookAtAll(ctx, wanted, ours)
	if err != nil {
		return nil, err
	}
	missing := maps.Clone(wanted)
	for _, i := range ours {
		delete(missing, strings.ToLower(i.Hostname))
	}
	for _, row := range rows {
		if _, clash := missing[strings.ToLower(row.Peer.Hostname)]; clash {
			r.problems.add("the hostname %s is taken by an instance that no stack file made; choose another, or first deregister or delete that one", row.Peer.Hostname)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(missing)) {
		r.create(missing[key])
	}
	// One that has failed goes first, since it holds up the others of its layers.
	for _, failed := range []bool{true, false} {
		for _, i := range ours {
			if hasFailed(i) != failed {
				continue
			}
			if want, kept := wanted[strings.ToLower(i.Hostname)]; kept {
				r.update(i, want.wish, sights[i.ID])
				r.reschedule(i, want.schedule)
				r.foresee(i, want)
			} else {
				r.retire(i, sights[i.ID])
			}
		}
	}
	if len(r.problems) == 0 {
		r.problems.rehearseMoves(s, r.moves)
	}
	return r, r.problems.err()
}

func hasFailed(i lifecycle.Instance) bool { return i.Row().Launched.Failed }

// lookAtAll reads the machines that are to change first. For those that EC2 does not show in
// time, the records stand in, so that a large stack can still be applied.
func (r *rollout) lookAtAll(ctx context.Context, wanted map[string]declaration, ours []lifecycle.Instance) (map[string]*sight, error) {
	reading, cancel := context.WithTimeout(ctx, timeToRead-r.Now().Sub(r.arrived))
	defer cancel()
	var changing, others []lifecycle.Instance
	for _, i := range ours {
		if want, kept := wanted[strings.ToLower(i.Hostname)]; kept && want.recorded(i) {
			others = append(others, i)
		} else {
			changing = append(changing, i)
		}
	}
	type answer struct {
		seen *sight
		err  error
	}
	all := slices.Concat(changing, others)
	answers, _ := each(all, func(i lifecycle.Instance) (a answer, _ error) {
		a.seen, a.err = r.look(reading, i)
		a.err = cmp.Or(lateness(reading, a.err), a.err)
		return a, nil
	})
	sights := map[string]*sight{}
	for n, a := range answers {
		_, refused := errors.AsType[*operator.Error](a.err)
		switch i := all[n]; {
		case a.err == nil:
			sights[i.ID] = a.seen
		case refused, n < len(changing) && !errors.Is(a.err, context.DeadlineExceeded):
			return nil, a.err
		default:
			sights[i.ID], r.unread = assumed(i), append(r.unread, i.Hostname)
		}
	}
	return sights, ctx.Err()
}

// lateness is the context's error, if that may be what caused err.
func lateness(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return ctx.Err()
}

func (r *rollout) add(change operator.Change, i lifecycle.Instance, accept rule) {
	r.changes, r.moves = append(r.changes, change), append(r.moves, move{i, accept})
}

func (r *rollout) create(d declaration) {
	due, _ := lifecycle.LaunchedRow{Status: lifecycle.Stopped, Want: lifecycle.WantStopped, Scaling: d.scaling, Schedule: d.schedule}.Due(r.arrived)
	if r.starts = append(r.starts, d.hostname); d.scaling == "" || due {
		r.arriving = append(r.arriving, d.layerIDs)
	}
	change := operator.Change{Action: operator.Create, Kind: "instance", Name: d.hostname, Fields: differences(fields{}, d.fields(r.stack), true)}
	change.Fields = append(change.Fields, differences(scheduleFields(lifecycle.Schedule{}), scheduleFields(d.schedule), true)...)
	r.add(change, lifecycle.Instance{}, func(_ lifecycle.Instance, s lifecycle.Stack) ([]lifecycle.Step, error) {
		i := newLaunched(s.ID, d.hostname, d.layerIDs, d.spec, d.scaling)
		i.Launched.Schedule = d.schedule
		return one(lifecycle.Create(i, s, d.scaling == "", applyCause, r.by, r.Now()))
	})
}

// proceeds notes an instance that has been asked for the same, and is getting there.
func (r *rollout) proceeds(i lifecycle.Instance) bool {
	if i.UnderWay() == "" || i.Launched.Halted {
		return false
	}
	r.underWay = append(r.underWay, i.Hostname)
	return true
}

func (r *rollout) update(i lifecycle.Instance, want wish, seen *sight) {
	l := i.Launched
	if i.Status == lifecycle.Terminating || i.Status == lifecycle.Terminated {
		r.problems.add("%s is still being deleted; apply again once it is gone, and it will be created anew", i.Hostname)
		return
	}
	if want.recorded(i) && r.proceeds(i) {
		return
	}
	r.problems.checkChanges(i, want, seen)
	change := compare(i, want, seen, r.stack)
	lost := i.Status == lifecycle.Stopped && l.Unasked && want.scaling == "" && (seen == nil || change.Action == operator.Replace)
	// Muster neither sets up nor counts on a machine that somebody else has started.
	stray := i.Status == lifecycle.Stopped && !lost && seen != nil && seen.InstanceState == machine.StateRunning
	switch {
	case lost && seen != nil:
		change.Fields = append(change.Fields, operator.FieldChange{Field: "status", From: string(i.Status), To: string(lifecycle.Online)})
	case stray:
		if change.Action != operator.Replace {
			change.Action = operator.Restart
		}
		change.Fields = append(change.Fields, operator.FieldChange{Field: "instance-state", From: string(machine.StateRunning), To: string(machine.StateStopped), Drift: true})
	case !lost && i.Status == lifecycle.Stopped && seen == nil && l.MachineID != "":
		change.Fields = append(change.Fields, operator.FieldChange{Field: "machine", From: l.MachineID, To: "none until the next start, as it was terminated", Drift: true})
	case lost:
		change.Action = operator.Create
		change.Fields = append(change.Fields, operator.FieldChange{Field: "machine", To: "a new one, as the last was terminated", Drift: true})
	case l.Want == lifecycle.WantDeleted:
		change.Fields = append(change.Fields, operator.FieldChange{Field: "wanted", From: "deleted", To: "kept"})
	case i.Status == lifecycle.StartFailed && l.Want == lifecycle.WantRunning:
		change.Fields = append(change.Fields, operator.FieldChange{Field: "status", From: string(i.Status), To: string(lifecycle.Online)})
	case len(change.Fields) == 0:
		return
	}
	if lost || want.scaling != "" && l.Scaling == "" {
		r.starts = append(r.starts, i.Hostname)
	}
	disrupted := change.Disrupts() && !stray && i.Status != lifecycle.Stopped
	if disrupted {
		r.leaving = append(r.leaving, i)
	}
	if lost || l.Want != lifecycle.WantStopped && (disrupted || i.Status == lifecycle.StartFailed) {
		r.arriving = append(r.arriving, want.layerIDs)
	}
	r.add(change, i, func(i lifecycle.Instance, s lifecycle.Stack) ([]lifecycle.Step, error) {
		step, err := lifecycle.Update(i, s, want.spec, want.layerIDs, want.scaling, applyCause, r.by, r.Now())
		if err == nil && stray && step.Instance.Status == lifecycle.Stopped {
			step.Instance.Launched.Outputs.InstanceState = machine.StateRunning
			stop, err := lifecycle.Stop(step.Instance, false, applyCause, r.by, r.Now())
			return []lifecycle.Step{step, stop}, err
		}
		if err != nil || !lost || step.Instance.Status != lifecycle.Stopped {
			return one(step, err)
		}
		start, err := lifecycle.Start(step.Instance, applyCause, r.by, r.Now())
		return []lifecycle.Step{step, start}, err
	})
}

func (r *rollout) retire(i lifecycle.Instance, seen *sight) {
	if i.Launched.Want == lifecycle.WantDeleted && r.proceeds(i) {
		return
	}
	r.leaving = append(r.leaving, i)
	r.problems.checkTermination("delete", i, i.Launched.Spec, seen)
	r.add(operator.Change{Action: operator.Delete, Kind: "instance", Name: i.Hostname}, i, func(i lifecycle.Instance, _ lifecycle.Stack) ([]lifecycle.Step, error) {
		return one(lifecycle.Retire(i, "it is no longer in the stack file", r.by, r.Now()))
	})
}

// checkConsent refuses what the caller has not agreed to.
func (r *rollout) checkConsent(request operator.ApplyStackRequest) error {
	for _, change := range r.changes {
		if request.MayDisrupt != nil && change.Disrupts() && request.MayDisrupt[change.Name] != change.Action {
			return invalid("since the plan was made, %s has come to need the action %s; run `muster apply` again", change.Name, change.Action)
		}
	}
	if len(r.starts) == 0 {
		return nil
	}
	return r.allow(request.LocalConsent, "the instance "+r.starts[0])
}

// keepOccupied puts back the layers that after lacks and that the stack file's own instances
// have yet to leave, since those run their Shutdown recipes. It returns their short names.
func (d *draft) keepOccupied(before draft, ours []lifecycle.Instance) (kept []string) {
	for _, l := range before.Layers {
		occupied := slices.ContainsFunc(ours, func(i lifecycle.Instance) bool { return slices.Contains(i.LayerIDs, l.ID) })
		if _, stays := d.Layer(l.ID); occupied && !stays {
			d.Layers, kept = append(d.Layers, l), append(kept, l.Shortname)
			d.attributes[l.ID] = before.attributes[l.ID]
			if text, ok := before.json[l.ID]; ok {
				d.json[l.ID] = text
			}
		}
	}
	return kept
}
