package records

import (
	"context"
	"errors"
	"slices"
	"time"

	"muster/shared/lifecycle"
	"muster/shared/ports"
	"muster/shared/protocol"
)

// mostWritesToExpire is the most that expire adds to a commit.
const mostWritesToExpire = 3

// judge says which records have expired. It remembers what it reads for one run. A stale answer can
// only keep a record longer, and an owner that is missing is gone, since none is made after what it owns.
type judge struct {
	db  DB
	now time.Time

	stacks         map[string]lifecycle.Stack
	instances      map[string]lifecycle.Instance
	deployments    map[string]bool
	lastSetups     map[string]string
	configurations map[string]map[int64]bool
}

func newJudge(db DB, now time.Time) *judge {
	return &judge{db, now, map[string]lifecycle.Stack{}, map[string]lifecycle.Instance{}, map[string]bool{}, map[string]string{}, map[string]map[int64]bool{}}
}

// remembered gives the zero value for a record that is missing.
func remembered[T any](ctx context.Context, known map[string]T, id string, read func(context.Context, string) (T, error)) (T, error) {
	value, ok := known[id]
	if ok {
		return value, nil
	}
	value, err := read(ctx, id)
	if err = ports.UnlessMissing(err); err == nil {
		known[id] = value
	}
	return value, err
}

// past reports whether a time is past its stack's retention. A deleted stack has the default.
func (j *judge) past(ctx context.Context, stackID string, at time.Time) (bool, error) {
	if at.IsZero() || j.now.Sub(at) < lifecycle.MinRetention*time.Second {
		return false, nil
	}
	s, err := remembered(ctx, j.stacks, stackID, j.db.Stack)
	return err == nil && j.now.Sub(at) >= time.Duration(s.Settings.Filled().Retention)*time.Second, err
}

// pastFor is past for the stack of an instance. All that an instance has left behind is past.
func (j *judge) pastFor(ctx context.Context, instanceID string, at time.Time) (bool, error) {
	if j.now.Sub(at) < lifecycle.MinRetention*time.Second {
		return false, nil
	}
	i, err := remembered(ctx, j.instances, instanceID, j.db.Instance)
	if err != nil || i.ID == "" {
		return err == nil, err
	}
	return j.past(ctx, i.StackID, at)
}

// departed reports whether an instance is gone, or has been deleted for longer than the retention.
func (j *judge) departed(ctx context.Context, id string) (bool, error) {
	i, err := remembered(ctx, j.instances, id, j.db.Instance)
	if err != nil || i.Status != lifecycle.Deleted {
		return err == nil && i.ID == "", err
	}
	return j.past(ctx, i.StackID, i.Since)
}

// over reports whether a deployment is gone, or has expired.
func (j *judge) over(ctx context.Context, id string) (bool, error) {
	return remembered(ctx, j.deployments, id, func(ctx context.Context, id string) (bool, error) {
		d, err := j.db.Deployment(ctx, id)
		if err != nil {
			return errors.Is(err, ports.ErrNotFound), err
		}
		return j.past(ctx, d.StackID, d.EndedAt)
	})
}

// expire adds a record's deletion to a commit, if it has expired. A kind that is not named here never does.
func (j *judge) expire(ctx context.Context, tx *Tx, k kind, owner string, r ports.Record) (expired bool, err error) {
	switch k {
	case aChange:
		expired, err = judged(r, func(c lifecycle.StatusChange) (bool, error) { return j.changeExpired(ctx, owner, c) })
	case aCommand:
		expired, err = judged(r, func(c lifecycle.Command) (bool, error) { return j.commandExpired(ctx, c) })
	case anInstance:
		expired, err = judged(r, func(i lifecycle.Instance) (bool, error) { return j.instanceExpired(ctx, tx, i) })
	case aDeployment:
		expired, err = judged(r, func(d lifecycle.Deployment) (bool, error) {
			past, err := j.past(ctx, d.StackID, d.EndedAt)
			if j.deployments[d.ID] = past; past {
				tx.unlistDeployment(d)
			}
			return past, err
		})
	case aConfiguration:
		expired, err = judged(r, func(c lifecycle.Configuration) (bool, error) { return j.configurationExpired(ctx, c) })
	case aTarget:
		expired, err = j.over(ctx, owner)
	case aPreview:
		var d lifecycle.Deployment
		d, err = j.db.Deployment(ctx, owner)
		expired, err = d.Status != lifecycle.DeploymentRunning, ports.UnlessMissing(err)
	case anActivity:
		expired, err = judged(r, func(a Activity) (bool, error) { return j.past(ctx, owner, a.At) })
	case aToken:
		expired, err = judged(r, func(t lifecycle.Token) (bool, error) { return j.past(ctx, t.StackID, t.ExpiresAt) })
	case aReceipt:
		expired, err = judged(r, func(r Receipt) (bool, error) { return j.now.Sub(r.At) > ReceiptLifetime, nil })
	case aFormer, aDeclaration:
		expired, err = judged(r, func(id string) (bool, error) { return j.nameExpired(ctx, tx, rowKey(owner, r.Sort), id) })
	case aContact: // a last request can put one back just after its instance is deleted
		expired, err = judged(r, func(c lifecycle.Contact) (bool, error) {
			if past, err := j.past(ctx, owner, c.SeenAt); !past {
				return false, err
			}
			return j.departed(ctx, r.Sort)
		})
	case aWatch, aTurn: // likewise after a stack is deleted
		var s lifecycle.Stack
		s, err = remembered(ctx, j.stacks, owner, j.db.Stack)
		expired = s.ID == ""
	case aVolume, anAddress:
		expired, err = j.stackGone(ctx, owner)
	case ofAlerts:
		expired, err = j.alertsExpired(ctx, owner, r.Sort)
	case aClaim:
		expired, err = judged(r, func(c claim) (bool, error) { return j.stackGone(ctx, c.StackID) })
	case thePins:
		expired, err = j.appExpired(ctx, owner)
	case aQueue:
		expired, err = judged(r, func(q lifecycle.DeploymentQueue) (bool, error) {
			if _, err := j.db.Stack(ctx, owner); len(q.IDs) > 0 || !errors.Is(err, ports.ErrNotFound) {
				return false, ports.UnlessMissing(err)
			}
			return j.appExpired(ctx, owner)
		})
	case aLedger:
		if expired, err = j.db.ledgerReplaced(ctx, owner); !expired && err == nil {
			expired, err = j.appExpired(ctx, owner)
		}
	case ofSnapshot:
		var open snapshot
		open, err = j.db.openSnapshot(ctx)
		expired, err = err == nil && open.ID != owner, unlessOvertaken(err)
	case aRelease:
		expired, err = judged(r, func(release Release) (bool, error) { return j.releaseExpired(ctx, tx, release, r.Version) })
	}
	if expired && err == nil {
		tx.delete(r.Key, r.Version)
	}
	return expired, err
}

func judged[T any](r ports.Record, expired func(T) (bool, error)) (bool, error) {
	record, err := open[T](r)
	if err != nil {
		return false, err
	}
	return expired(record)
}

// changeExpired keeps the change that explains the present status.
func (j *judge) changeExpired(ctx context.Context, instanceID string, c lifecycle.StatusChange) (bool, error) {
	if past, err := j.pastFor(ctx, instanceID, c.At); !past {
		return false, err
	}
	i := j.instances[instanceID]
	return c.Sequence < i.Changes || i.ID == "" || i.Status == lifecycle.Deleted, nil
}

// commandExpired keeps an instance's last Setup, and a command for as long as its deployment.
func (j *judge) commandExpired(ctx context.Context, c lifecycle.Command) (bool, error) {
	instanceID := lifecycle.InstanceOf(c.ID)
	if c.Status == lifecycle.Pending {
		return j.departed(ctx, instanceID)
	}
	if past, err := j.pastFor(ctx, instanceID, c.EndedAt); !past {
		return false, err
	}
	if c.DeploymentID != "" {
		if over, err := j.over(ctx, c.DeploymentID); !over {
			return false, err
		}
	}
	if departed, err := j.departed(ctx, instanceID); departed || err != nil || c.Type != protocol.Setup || !c.Started() {
		return true, err
	}
	last, err := remembered(ctx, j.lastSetups, instanceID, j.db.lastSetup)
	return c.ID < last, err
}

// lastSetup is the ID of the newest Setup that started.
func (db DB) lastSetup(ctx context.Context, instanceID string) (string, error) {
	for page := (Page{Limit: 100}); ; {
		commands, next, err := db.Commands(ctx, instanceID, page)
		if n := slices.IndexFunc(commands, func(c lifecycle.Command) bool { return c.Type == protocol.Setup && c.Started() }); n >= 0 {
			return commands[n].ID, nil
		}
		if page.After = next; next == "" {
			return "", err
		}
	}
}

// instanceExpired leaves a stub of an instance that had a key, by which a host that comes back after years is told that it was deregistered.
func (j *judge) instanceExpired(ctx context.Context, tx *Tx, i lifecycle.Instance) (bool, error) {
	j.instances[i.ID] = i
	if departed, err := j.departed(ctx, i.ID); !departed {
		return false, err
	}
	if i.PublicKey != nil {
		stub := lifecycle.Instance{ID: i.ID, StackID: i.StackID, Hostname: i.Hostname, PublicKey: i.PublicKey, CreatedAt: i.CreatedAt, Status: i.Status, Since: i.Since}
		if !slices.Equal(encode(stub), encode(i)) {
			tx.put(instanceKey(i.ID), i.Version, stub)
		}
		return false, nil
	}
	// A deployment that has waited since then will yet read it.
	running, _, err := j.db.RunningDeploymentIDs(ctx, i.StackID, Page{Limit: 1})
	if err != nil || len(running) == 0 {
		return true, err
	}
	oldest, err := j.db.Deployment(ctx, running[0])
	return oldest.CreatedAt.After(i.Since), err
}

// nameExpired is for the records that lead from a hostname to an instance. They have no version to
// depend on, so the commit depends on there being no new instance of that name.
func (j *judge) nameExpired(ctx context.Context, tx *Tx, row ports.Key, instanceID string) (bool, error) {
	if departed, err := j.departed(ctx, instanceID); !departed {
		return false, err
	}
	if _, err := j.db.Store.Get(ctx, row); !errors.Is(err, ports.ErrNotFound) {
		return false, err
	}
	tx.write(ports.Write{Key: row, Action: ports.Check})
	return true, nil
}

// appExpired keeps a deleted app's pins and queue for as long as one of its deployments.
func (j *judge) appExpired(ctx context.Context, appID string) (bool, error) {
	pins, err := j.db.Pins(ctx, appID)
	if err != nil {
		return errors.Is(err, ports.ErrNotFound), ports.UnlessMissing(err)
	}
	// The stack is read afresh, as the app may be newer than what is remembered. It is read
	// before the deployments, as the commit that deletes an app also adds its last one.
	s, err := j.db.Stack(ctx, pins.StackID)
	if _, listed := s.App(appID); listed || ports.UnlessMissing(err) != nil {
		return false, ports.UnlessMissing(err)
	}
	deployments, _, err := j.db.AppDeploymentIDs(ctx, appID, Page{Limit: 1})
	return len(deployments) == 0, err
}

// releaseExpired takes two rounds. The first retires the release, so that no one can pin it while the second looks for pins.
func (j *judge) releaseExpired(ctx context.Context, tx *Tx, r Release, version int64) (bool, error) {
	needed, err := j.releaseNeeded(ctx, r)
	if err == nil && r.Retired == needed {
		r.Retired = !needed
		tx.put(releaseKey(r.ID()), version, r)
		return false, nil
	}
	return r.Retired, err
}

// releaseNeeded keeps one that is current or pinned, or whose successor is so new that a stack may want to go back.
func (j *judge) releaseNeeded(ctx context.Context, r Release) (bool, error) {
	current, err := j.db.CurrentReleaseID(ctx)
	if err != nil || current == r.ID() {
		return true, err
	}
	all, _, err := j.db.Releases(ctx, Page{})
	if !slices.ContainsFunc(all, func(other Release) bool {
		return (other.PublishedAt.After(r.PublishedAt) || other.ID() == current) && j.now.Sub(other.PublishedAt) >= lifecycle.DefaultRetention*time.Second
	}) || j.now.Sub(r.PublishedAt) < lifecycle.DefaultRetention*time.Second {
		return true, err
	}
	ids, _, err := j.db.StackIDs(ctx, Page{})
	for _, id := range ids {
		if s, err := remembered(ctx, j.stacks, id, j.db.Stack); err != nil || s.Agent.ReleaseID == r.ID() {
			return true, err
		}
	}
	return false, err
}
