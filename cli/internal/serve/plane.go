package serve

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"muster/cli/internal/accesskey"
	"muster/events"
	"muster/functions/compute"
	"muster/functions/dispatch"
	"muster/functions/lifecycle"
	"muster/functions/notify"
	"muster/functions/relay"
	"muster/functions/sweep"
	"muster/shared/installation"
	rules "muster/shared/lifecycle"
	"muster/shared/local"
	"muster/shared/ports"
	"muster/shared/records"
)

// lifecycleWorkers mostly wait for the disk, and the more of them wait, the more commits share a sync.
const lifecycleWorkers = 128

// plane is the handlers, wired to the local adapters as the CDK app wires them to AWS.
type plane struct {
	store                           *local.Store
	blobs                           *local.Blobs
	doorbell                        local.Doorbell
	secrets                         local.Secrets
	stream, toLifecycle, toDispatch *local.Queue
	toCompute                       *local.Queue
	machines                        *local.Machines
	key                             accesskey.Key
	sweepInterval                   time.Duration
	crowding                        crowding
}

func openPlane(dir string, sweepInterval time.Duration) (*plane, error) {
	p := &plane{stream: local.NewQueue(), toLifecycle: local.NewQueue(), toDispatch: local.NewQueue(), sweepInterval: sweepInterval}
	p.toCompute = local.NewQueue()
	var err error
	p.store, err = local.OpenStore(filepath.Join(dir, "muster.db"), func(batch []events.Event) {
		_ = p.stream.Send(context.Background(), batch, 0) // a queue in memory takes everything
	})
	if err != nil {
		return nil, err
	}
	if p.key, err = accesskey.Load(filepath.Join(dir, "credentials")); err == nil {
		p.blobs, err = local.OpenBlobs(filepath.Join(dir, "blobs"), p.key.Derive("blob URLs"), now)
	}
	if err == nil {
		p.secrets, err = local.OpenSecrets(filepath.Join(dir, "secrets.key"))
	}
	if err != nil {
		return nil, errors.Join(err, p.store.Close())
	}
	return p, nil
}

func now() time.Time { return time.Now().UTC() }

func (p *plane) db() records.DB { return records.DB{Store: p.store, Blobs: p.blobs} }

func (p *plane) backlogs() map[string]ports.Backlog {
	return map[string]ports.Backlog{
		installation.Relay: p.stream, ports.LifecycleQueue: p.toLifecycle, ports.DispatchQueue: p.toDispatch, ports.ComputeQueue: p.toCompute,
	}
}

func (p *plane) close() {
	if err := p.store.Close(); err != nil {
		slog.Error("closing the store failed", "error", err)
	}
}

// start runs the handlers until ctx ends, and returns a function that waits for that.
func (p *plane) start(ctx context.Context, caFingerprint string) (wait func()) {
	toLifecycle, toDispatch := p.toLifecycle, p.toDispatch
	bus := local.Bus{ports.LifecycleQueue: toLifecycle, ports.DispatchQueue: toDispatch, ports.ComputeQueue: p.toCompute}
	advance := lifecycle.Handler{DB: p.db(), Queue: toLifecycle, Now: now, Plane: rules.Plane{SweepInterval: p.sweepInterval, StartedAt: now()}}
	advance.Looks, advance.Load = &lifecycle.Looks{}, p.crowding.load
	machines := compute.Handler{
		DB: p.db(), Machines: p.machines, Balancers: &local.Balancers{}, Volumes: local.Resources{}, Addresses: local.Resources{Machines: p.machines}, Secrets: p.secrets,
		Queue: p.toCompute, Plane: advance.Plane, Now: now, CAFingerprint: caFingerprint,
	}

	var running sync.WaitGroup
	bus[ports.NotifyFunction] = invoker{&running, notify.Handler{DB: p.db(), Secrets: p.secrets, Queue: toLifecycle, Now: now}}
	running.Go(func() { p.stream.Feed(ctx, relay.Handler{Bus: bus}) })
	running.Go(func() { toDispatch.Feed(ctx, dispatch.Handler{DB: p.db(), Doorbell: &p.doorbell}) })
	running.Go(func() { p.toCompute.Feed(ctx, machines) })
	for range lifecycleWorkers {
		running.Go(func() { toLifecycle.Feed(ctx, advance) })
	}
	running.Go(func() { p.sweep(ctx, sweep.Handler{DB: p.db(), Queue: toLifecycle, Compute: p.toCompute, Now: now}) })
	return running.Wait
}

// invoker gives each event a goroutine, as Lambda gives it an invocation, so that a receiver that hangs holds up nothing else.
type invoker struct {
	running *sync.WaitGroup
	handler notify.Handler
}

func (i invoker) Send(ctx context.Context, batch []events.Event, _ time.Duration) error {
	for _, e := range batch {
		i.running.Go(func() {
			if err := i.handler.Deliver(ctx, e); err != nil && ctx.Err() == nil {
				slog.Warn("an alert will wait for the next sweep", "error", err)
			}
		})
	}
	return nil
}

// sweep runs at once, to pick up what was under way at the last stop, and then at each interval.
func (p *plane) sweep(ctx context.Context, handler sweep.Handler) {
	ticker := time.NewTicker(p.sweepInterval)
	defer ticker.Stop()
	for {
		if err := errors.Join(handler.Run(ctx), handler.Tidy(ctx)); err != nil {
			slog.Error("the sweep failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
