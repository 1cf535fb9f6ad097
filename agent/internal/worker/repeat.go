package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"muster/agent/internal/cookbooks"
	"muster/agent/internal/environment"
	"muster/agent/internal/secret"
	"muster/agent/internal/state"
	"muster/shared/protocol"
)

const byHandDir = "run-by-hand"

// takeTurn waits for the lock that every run holds, whether the stack or a person started it.
func takeTurn(ctx context.Context, root state.Root, log io.Writer) (unlock func(), err error) {
	for patience := time.Duration(0); ctx.Err() == nil; patience = 200 * time.Millisecond {
		if unlock, err = root.Lock("command", patience); !errors.Is(err, state.ErrLocked) {
			return unlock, err
		}
		if patience == 0 {
			fmt.Fprintln(log, "muster: waiting for another run on this host to end")
		}
	}
	return nil, ctx.Err()
}

// Repeat runs the recipes of the run that choose returns, in this process, and tells the stack nothing.
// They get the host's present cookbooks, chef-repo, volumes and users, so that no revoked key comes back; core setup does not run.
func (s Settings) Repeat(ctx context.Context, log io.Writer, choose func([]Stored) (Stored, error)) error {
	unlock, err := takeTurn(ctx, s.Root, log)
	if err != nil {
		return err
	}
	defer unlock()
	history, err := History(s.Root)
	if err != nil {
		return err
	}
	chosen, err := choose(history)
	run := chosen.Run
	switch {
	case err != nil:
		return err
	case len(run.Recipes) == 0:
		return fmt.Errorf("the %s has no recipes to run; name another that list_commands shows", run.Type)
	case chosen.Filtered:
		return fmt.Errorf("the %s had secrets, which this host does not keep; have the stack send it again, with `muster run` or `muster deploy`", run.Type)
	}
	latest := history[len(history)-1].Run
	run.Users, run.Volumes = latest.Users, latest.Volumes
	var in inputs
	gone := errors.New("this host no longer has a good copy; run `muster setup`")
	for _, later := range slices.Backward(history) {
		if run.Cookbooks, run.ChefRepo = later.Run.Cookbooks, later.Run.ChefRepo; run.Cookbooks != nil {
			if in.cookbooks, err = cookbooks.Sync(s.Root.State("cookbooks"), run.Cookbooks.SHA256, log, func(*os.File) error { return gone }); err != nil {
				return err
			}
			break
		}
	}
	o := order{Settings: s, Run: run}
	if in.repo, err = o.chefRepo(func() ([]byte, error) { return nil, gone }); err != nil {
		return err
	}
	return o.repeat(ctx, in, log)
}

func (o order) repeat(ctx context.Context, in inputs, log io.Writer) error {
	o.byHand = true
	environment.SetForRun()
	defer os.RemoveAll(o.runDir(o.Run.CommandID))
	fmt.Fprint(log, heading(protocol.Run{Type: o.Run.Type, Self: o.Run.Self, Cause: "run_command", Cookbooks: o.Run.Cookbooks}))
	masked := secret.Set{}.Writer(log) // a run that had secrets is never repeated
	_, err := o.runRecipes(ctx, in, masked)
	_ = masked.Close() // a log that is lost does not undo the run
	code := 0
	if err != nil {
		code = 1
	}
	fmt.Fprintf(log, "muster: the run ended with the exit code %d\n", code)
	return err
}
