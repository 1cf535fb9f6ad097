package sim

import (
	"crypto/ed25519"
	"maps"
	"slices"
	"time"

	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
)

// gap is the time from a backup to its restore, of which Muster knows nothing.
type gap struct{ from, to time.Duration }

func (o *oracle) forgot(at time.Duration) bool {
	return slices.ContainsFunc(o.gaps, func(g gap) bool { return g.from <= at && at <= g.to })
}

// wasLost reports whether a restore has taken a configuration with this stack file out of the records.
func (o *oracle) wasLost(file *artifact) bool { return slices.Contains(o.lost, file) }

// restore loses the store, with every handler that is at work, and fills a new one from the backup. The hosts stay as they are.
func (w *world) restore() {
	if w.down {
		return
	}
	b, o := w.backup, &w.oracle
	w.note("operator", "restores the backup of %.3f", b.at.Seconds())
	w.reached["restored"]++
	w.outages++
	w.reading = nil
	w.emptyStore()
	w.boot()
	o.restoring = true
	begin := operator.BeginRestoreRequest{RecordFormat: b.Source.RecordFormat, Origin: b.Source.Origin, Machines: len(b.Source.Machines), LeaveMachines: true}
	begun := tell[operator.BeginRestoreResult](w, "BeginRestore", begin)
	for some := range slices.Chunk(b.Records, 500) {
		tell[operator.RestoreResult](w, "ImportRecords", operator.RestoreRequest{RestoreId: begun.RestoreId, Records: some})
	}
	tell[operator.RestoreResult](w, "FinishRestore", operator.RestoreRequest{RestoreId: begun.RestoreId})
	o.restoring = false
	o.goBack(b)
	w.makeToken()
	w.tidyUp()
	o.compareSoon()
}

// goBack has the oracle believe the backup, as Muster now does.
func (o *oracle) goBack(b *backup) {
	for number, file := range o.files {
		if number > int64(len(b.books.files)) {
			o.lost = append(o.lost, file)
		}
	}
	o.books, o.gaps = b.books.clone(), append(o.gaps, gap{b.at, o.w.now()})
	for n, i := range o.all {
		if i.host, i.changing = nil, false; n >= len(b.instances) {
			i.Status = "deleted"
			continue
		}
		then := b.instances[n]
		i.askedAt, i.settledAt, i.decidedOnlineAt, i.setup = then.askedAt, then.settledAt, then.decidedOnlineAt, then.setup
		record, err := o.w.store.Get(unseen, ports.Key{Partition: "instance#" + i.ID, Sort: "instance"})
		if err != nil { // an earlier restore lost it
			continue
		}
		i.stored = readRecord[stored](o, ports.Write{Data: record.Data})
		for _, h := range o.w.hosts {
			if h.key.Public().(ed25519.PublicKey).Equal(ed25519.PublicKey(i.PublicKey)) && h.instanceID == i.ID {
				i.host = h
			}
		}
	}
}

// tidyUp does what the docs ask of an operator after a restore.
func (w *world) tidyUp() {
	o, c := &w.oracle, &w.cloud
	for _, h := range w.hosts {
		h.severedBy = ""
		i := o.instances[h.instanceID]
		if h.machineID == "" && (i == nil || i.host != h) {
			h.powerOff()
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.ever)) {
		l := c.ever[id]
		switch i := o.instances[l.instanceID]; {
		case i.Status == "deleted", i.Launched.MachineID != id, l.host.instanceID != "" && i.host != l.host:
			c.end(id)
			delete(c.targets, id)
		case i.Status == "stopped" && stateOf(c.truth.Machines[id]) != machine.StateStopped: // it was started after the backup
			c.end(id)
		}
	}
	for _, id := range w.unregistered() {
		delete(c.truth.Volumes, id)
		delete(c.truth.Addresses, id)
	}
	for _, i := range o.live() {
		if i.Launched == nil && (i.host == nil || !i.host.powered) {
			tell[operator.Accepted](w, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: i.ID, Force: true})
		}
	}
}
