package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"muster/shared/machine"
)

// changes lists what is still to be made of the last update.
func (s *steering) changes() []machine.Change {
	l := s.l
	if !l.Changing || l.Failure != "" || s.view.Seen == nil {
		return nil
	}
	return slices.DeleteFunc(machine.Plan(l.Spec, l.Applied, *s.view.Seen), func(c machine.Change) bool {
		// If a machine that was launched from this very spec differs from it, another would too.
		futile := l.Launch.Revision == l.Revision && c.Kind != machine.InPlace
		return futile || slices.Contains(l.Made, changeKey(c))
	})
}

func changeKey(c machine.Change) string {
	if len(c.Remove) > 0 {
		return c.Field + " " + c.Resource + " removed"
	}
	return strings.TrimSpace(c.Field + " " + c.Resource)
}

// callOf is the same for the changes that one call makes together.
func callOf(c machine.Change) string {
	switch block, field, _ := strings.Cut(c.Field, "."); {
	case block == "metadata-options", slices.Contains([]string{"volume-size", "volume-type", "iops", "throughput"}, field):
		return block
	}
	return changeKey(c)
}

func (s *steering) modify(c machine.Change) {
	call := Call{Verb: ModifyMachine, Change: c}
	for _, other := range s.changes() {
		if callOf(other) == callOf(c) {
			call.makes = append(call.makes, changeKey(other))
		}
	}
	s.call(call)
}

// changeInPlace makes the next change, unless the machine must stop for some. Then all
// wait for that, as one of them might protect it from stopping.
func (s *steering) changeInPlace() bool {
	l, changes := s.l, s.changes()
	switch worst := machine.Worst(changes); {
	case !l.Changing || l.Failure != "" || s.view.Seen == nil:
		return false
	case worst == machine.Refused:
		c := changes[slices.IndexFunc(changes, func(c machine.Change) bool { return c.Kind == worst })]
		s.progress()
		l.Failure = fmt.Sprintf("cannot change %s: %s", c.Field, c.Reason)
		l.Turn.reset()
	case worst > machine.InPlace:
		return s.liftProtection()
	case worst == machine.InPlace:
		s.modify(changes[0])
	case l.NextLayerIDs != nil:
		return false
	default:
		s.progress()
		l.Applied, l.Changing = l.Spec, false
		l.MachineChange.reset()
	}
	return true
}

// changeIdleMachine makes the next change, of any kind, to a machine that serves nobody.
func (s *steering) changeIdleMachine() bool {
	changes := s.changes()
	switch worst := machine.Worst(changes); {
	case s.changeInPlace():
	case worst != machine.Stopped && worst != machine.Replace:
		return false
	case s.obstacle() != "":
		s.fail(s.obstacle())
	case worst == machine.Replace:
		s.ask(TerminateMachine)
	case s.state == machine.StateRunning:
		s.ask(StopMachine)
	default:
		s.modify(changes[slices.IndexFunc(changes, func(c machine.Change) bool { return c.Kind == worst })])
	}
	return true
}

// disrupt stops a machine that serves, in its turn, if a change or its deletion needs that.
func (s *steering) disrupt() bool {
	l, status := s.l, s.Instance.Status
	var fields []string
	for _, c := range s.changes() {
		if c.Kind > machine.InPlace {
			fields = append(fields, c.Field)
		}
	}
	if l.NextLayerIDs != nil && l.Failure == "" {
		fields = append(fields, "layers")
	}
	switch {
	case l.Want != WantDeleted && (len(fields) == 0 || status == Booting || status == RunningSetup):
		if l.Waiting != "" {
			s.progress()
			l.Turn.reset()
		}
		return false
	case s.obstacle() != "":
		s.fail(s.obstacle())
		return true
	case !s.takeTurn():
		return s.NeedsRows
	}
	if l.Want != WantDeleted {
		l.Cause = fmt.Sprintf("%s (%s)", l.Cause, strings.Join(fields, ", "))
	}
	s.stop(false)
	return true
}

// takeTurn reports whether the instance has its turn. It gets it when no other of its layers has one.
func (s *steering) takeTurn() bool {
	l := s.l
	if l.HasTurn {
		return true
	}
	if s.view.Rows == nil {
		s.NeedsRows = true
		return false
	}
	layers := slices.Concat(s.Instance.LayerIDs, l.NextLayerIDs)
	if l.Halted && !slices.ContainsFunc(s.view.Rows, func(r Row) bool { return r.Peer.ID == l.HaltedBy && r.status() == Online }) {
		return false
	}
	turn := Turn{HasTurn: true}
	for _, r := range s.view.Rows {
		other := r.Launched
		if other == nil || !other.HasTurn || !r.InAny(layers) {
			continue
		}
		turn = Turn{Waiting: "waiting for its turn, after " + r.Peer.Hostname}
		if other.Failed || other.Unasked {
			turn.Waiting = fmt.Sprintf("halted, because the change to %s failed; bring that instance online, or else stop it and apply again", r.Peer.Hostname)
			turn.Halted, turn.HaltedBy = true, r.Peer.ID
			break
		}
	}
	s.changed = s.changed || turn.Waiting != l.Waiting
	l.Turn = turn
	return l.HasTurn
}

// endTurn lets the next instance of the layers have its turn, unless this one has failed.
func (s *steering) endTurn() {
	if l := s.l; l.HasTurn && l.Failure == "" {
		s.progress()
		l.HasTurn = false
	}
}
