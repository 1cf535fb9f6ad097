package daemon

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"muster/agent/internal/client"
	"muster/agent/internal/core"
	"muster/agent/internal/facts"
	"muster/agent/internal/state"
	"muster/agent/internal/upgrade"
	"muster/agent/internal/worker"
	"muster/agent/loop"
	"muster/shared/protocol"
)

const runLock = "agent"

// needsOperator marks an error that starting the agent again cannot mend.
type needsOperator struct{ error }

// ExitCode is the process's exit status for an error of one of the commands.
func ExitCode(err error) int {
	if errors.Is(err, loop.ErrSwap) {
		return upgrade.ExitSwap
	}
	if release, ok := errors.AsType[*exec.ExitError](err); ok && release.ExitCode() == core.ExitNeedsOperator || errors.As(err, &needsOperator{}) {
		return core.ExitNeedsOperator
	}
	return 1
}

const registerHint = "run `muster-agent register --endpoint URL --token TOKEN`"

func cloned(id identity) error {
	return needsOperator{fmt.Errorf("this host is a clone: another machine has the key of %s; to join as an instance of its own, %s with a new --hostname",
		id.Hostname, registerHint)}
}

func registered(root state.Root) (identity, error) {
	id, err := loadIdentity(root)
	switch {
	case err != nil:
		return id, needsOperator{err}
	case id.InstanceID == "":
		return id, needsOperator{fmt.Errorf("this host is not registered in %s; %s", root.State(), registerHint)}
	case id.Cloned:
		return id, cloned(id)
	}
	return id, nil
}

func run(ctx context.Context, root state.Root, version string, out io.Writer) error {
	if _, err := registered(root); err != nil {
		return err
	}
	if err := root.Prepare(); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(out, nil))
	err := upgrade.Launch(ctx, root, log, func() error { return serve(ctx, root, version, log, out) })
	if !errors.Is(err, errRestart) {
		return err
	}
	select {
	case <-ctx.Done(): // it was stopped as well, so its next start is the reboot
		return nil
	default:
		return upgrade.StartAnew()
	}
}

// errRestart says that a local machine has stopped in order to reboot.
var errRestart = errors.New("the local machine reboots")

func serve(ctx context.Context, root state.Root, version string, log *slog.Logger, out io.Writer) error {
	unlock, err := root.Lock(runLock, time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	id, err := registered(root) // it may have changed before the lock was ours
	if err != nil {
		return err
	}
	if err := root.CheckFormats(); err != nil {
		return needsOperator{err}
	}
	known := id.EC2Machine
	machine, err := id.recognise(ctx, thisHost(root))
	if err != nil {
		return err
	}
	if id.EC2Machine != known {
		if err := id.save(root); err != nil {
			log.Warn("this host's EC2 instance ID is not stored until the agent next starts", "error", err)
		}
	}
	link, err := client.NewLink(id.Address)
	if err != nil {
		return needsOperator{err}
	}
	agent, err := upgrade.Installed()
	if err != nil {
		return err
	}
	bell, stopListening, err := listen(root)
	if err != nil {
		return err
	}
	defer func() { _ = stopListening() }()

	if err := worker.RestoreHosts(ctx, root, out); err != nil {
		log.Warn("the hosts block is not restored until the next command", "error", err)
	}

	follower := &upgrade.Follower{
		Root: root, Version: version, Log: log,
		Wake: func() { _ = ring(root) }, // or else the next heartbeat serves
		Fetch: func(ctx context.Context, from protocol.Download, file *os.File) error {
			return link.Fetch(ctx, from, protocol.MaxAgentBytes, file, out)
		},
	}
	// A run gets this, and never the key that signs.
	nodeKey := sha256.Sum256(append([]byte("node:"), id.Key.Seed()...))
	log.Info("started", "hostname", id.Hostname, "stack", id.StackName, "endpoint", id.Endpoint, "version", version)
	runner := worker.Runner{
		Settings: worker.Settings{Root: root, Address: id.Address, Agent: agent, Version: version, NodeKey: nodeKey[:]},
		Grace:    worker.Grace, Log: out,
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if !root.IsHost() && os.Getenv(protocol.LocalMachineVariable) == "1" {
		runner.Local = &worker.LocalMachine{Boot: rand.Text(), Restart: func() { stop(errRestart) }}
	}
	err = loop.Run(ctx, loop.Config{
		Server:  client.New(link, id.Key, id.InstanceID, machine),
		Runner:  runner,
		Machine: runner,
		Journal: journal{root.State(journalFile), log},
		Facts: func() protocol.Facts {
			now := hostFacts(id.Addresses, version)
			now.AgentProblem = follower.Problem()
			if full := root.CheckRoom(); full != nil {
				now.AgentProblem = full.Error()
			}
			return now
		},
		Held:   runner.Held,
		Room:   root.CheckRoom,
		Follow: follower.Follow,
		Usage:  (&facts.Meter{Proc: os.DirFS("/proc")}).Read,
		Bell:   bell,
		Log:    log,
	})
	follower.Close()
	switch {
	case errors.Is(err, loop.ErrRemoved):
		log.Info("deregistered; the agent stops", "stack", id.StackName)
		leaveSSM(context.WithoutCancel(ctx), root, out)
		return forget(root)
	case refusalCode(err) == protocol.CodeCloned:
		id.Cloned = true
		return errors.Join(cloned(id), id.save(root))
	case err == nil && errors.Is(context.Cause(ctx), errRestart):
		return errRestart
	}
	return err
}
