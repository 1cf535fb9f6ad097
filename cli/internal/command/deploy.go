package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"muster/cli/internal/phrase"
	"muster/shared/operator"
)

// appCommand is a command that sends one app's deployment.
func (s *session) appCommand(cmd *cobra.Command, o *order) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes("stack's app", 1, 1), s.complete(s.appNames)
	s.orderFlags(cmd, o)
	cmd.Flags().StringSliceVar(&o.hosts, "host", nil, "run on these `hosts`")
	s.completeFlag(cmd, "host", s.hostNames)
	return s.inStack(cmd, func(ctx context.Context, args []string) (err error) {
		// A script's unset variable must not drop a safeguard.
		for _, name := range []string{"revision", "batch", "health-check"} {
			if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && flag.Value.String() == "" {
				return misuse(cmd, "--%s cannot be empty", name)
			}
		}
		if _, _, err := operator.ParseBatch(cmp.Or(o.rolling.Batch, "1")); err != nil {
			return misuse(cmd, "--batch %v", err)
		}
		if !cmd.Flags().Changed("max-failures") {
			o.rolling.MaxFailures = nil
		}
		if o.command.Name = cmd.Name(); o.migrate {
			o.command.Args = map[string][]string{"migrate": {"true"}}
		}
		if o.app, err = s.findApp(ctx, args[0]); err != nil {
			return err
		}
		return s.deploy(ctx, o)
	})
}

func rollingFlags(cmd *cobra.Command, r *operator.Rolling) {
	flags := cmd.Flags()
	flags.StringVar(&r.Batch, "batch", "", "deploy to this `many` hosts at a time, or to a share such as 25%, each out of its target groups")
	flags.StringVar(&r.HealthCheck, "health-check", "", "a URL or a shell `command` that must pass on each host, after its recipes")
	flags.Var((*seconds)(&r.HealthTimeoutSeconds), "health-timeout", "how long the health check may take to pass (default 30s)")
	r.MaxFailures = flags.Int("max-failures", 0, "go on after this `many` hosts have failed; one more halts the rest")
}

func deployCommand() *cobra.Command {
	o := &order{}
	cmd := &cobra.Command{
		Use: "deploy APP", Short: "Deploy an app, all at once or batch by batch",
		Long: "Deploy an app, by default to the online hosts of the layers that have Deploy recipes.\n" +
			"A flag that is left out has the value under the app's `deploy:` in the stack file.",
		Example: "  muster deploy shop --batch 25% --health-check http://localhost:8080/health --migrate --wait",
	}
	cmd.Flags().StringVar(&o.revision, "revision", "", "deploy this branch, tag or `commit`, and not the app's own")
	cmd.Flags().BoolVar(&o.migrate, "migrate", false, "have one host deploy and migrate, before any other")
	rollingFlags(cmd, &o.rolling)
	return new(session).appCommand(cmd, o)
}

func rollback() *cobra.Command {
	o := &order{}
	cmd := &cobra.Command{
		Use: "rollback APP", Short: "Restore an app's last good revision",
		Long: "After a failed deploy, put the hosts that it reached back on the pinned revision.\n" +
			"Otherwise go back to the good revision before that one. Migrations are not undone.",
	}
	rollingFlags(cmd, &o.rolling)
	return new(session).appCommand(cmd, o)
}

func undeploy() *cobra.Command {
	return new(session).appCommand(&cobra.Command{Use: "undeploy APP", Short: "Run an app's Undeploy, by default on every online host"}, &order{})
}

// createDeployment falls back on the user's own git for a repository that the control plane cannot reach.
func (s *session) createDeployment(ctx context.Context, o *order, request operator.CreateDeploymentRequest) (operator.CreateDeploymentResult, error) {
	request.AppId, request.Revision, request.Rolling = o.app.AppId, o.revision, o.rolling
	created, err := s.api.CreateDeployment(ctx, request)
	if refusal, ok := errors.AsType[*operator.Error](err); !ok || !strings.HasPrefix(refusal.Message, operator.Unresolved) {
		return created, err
	}
	revision := cmp.Or(o.revision, o.app.AppSource.Revision, "HEAD")
	if request.Revision = lookUp(ctx, o.app.AppSource.Url, revision); request.Revision == "" {
		return created, err
	}
	s.errs.Line("The server could not resolve %s; your own git says that it is %s.", revision, request.Revision)
	return s.api.CreateDeployment(ctx, request)
}

// lookUp returns the commit of a branch or a tag, or "" if git cannot tell. As on the server, a tag outranks a branch.
func lookUp(ctx context.Context, url, revision string) string {
	refs := []string{revision + "^{}", revision, "refs/tags/" + revision + "^{}", "refs/tags/" + revision, "refs/heads/" + revision}
	listing, err := exec.CommandContext(ctx, "git", append([]string{"ls-remote", "--", url}, refs...)...).Output()
	if err != nil {
		return ""
	}
	for _, ref := range refs {
		for line := range bytes.Lines(listing) {
			if commit, name, _ := strings.Cut(strings.TrimSpace(string(line)), "\t"); name == ref {
				return commit
			}
		}
	}
	return ""
}

// afterFailure adds to a failed deployment's error why it halted, and the way back.
func afterFailure(err error, d deployed, app operator.App) error {
	statuses := map[string]int{}
	for _, c := range d.Commands {
		statuses[c.Status]++
	}
	if d.Halted != "" {
		halt := fmt.Errorf("%s halted, and skipped %s: %s", d.Command.Name, phrase.Count(statuses["skipped"], "host"), d.Halted)
		if statuses["failed"] == 0 {
			err = nil
		}
		err = errors.Join(err, halt)
	}
	// After a deploy that reached no host, a rollback would go back past the pin.
	if d.Command.Name == "deploy" && app.PinnedRevision != "" && statuses["skipped"] < len(d.Commands) {
		err = fmt.Errorf("%w\n`muster rollback %s` restores the last good revision", err, app.Shortname)
	}
	return err
}

func cancelCommand() *cobra.Command {
	s := &session{}
	cmd := &cobra.Command{
		Use: "cancel APP|DEPLOYMENT", Short: "Cancel an app's running and queued deployments, or one by its ID",
		Long: "Cancel an app's running and queued deployments, or one by its ID.\nHosts that have started finish, and the others are skipped.",
		Args: takes("deployment or an app", 1, 1), ValidArgsFunction: s.complete(s.appNames),
	}
	s.waitFlags(cmd)
	return s.inStack(cmd, func(ctx context.Context, args []string) error {
		ids, err := s.cancellable(ctx, args[0])
		if err != nil {
			return err
		}
		for _, id := range ids { // newest first, so that no queued one starts
			if err := s.api.CancelDeployment(ctx, operator.CancelDeploymentRequest{DeploymentId: id}); err != nil {
				return err
			}
			s.say.Line("Cancelled the deployment %s; hosts that have started it will finish.", id)
		}
		err = s.waiting(ctx, func(ctx context.Context) (err error) {
			for n := len(ids) - 1; s.wait && n >= 0 && err == nil; n-- {
				_, _, err = s.watcher().Deployment(ctx, ids[n])
			}
			return err
		})
		if s.json {
			return errors.Join(err, s.out.JSON(struct{ DeploymentIds []string }{ids}))
		}
		return err
	})
}

// cancellable lists the running deployments that a name stands for, newest first.
func (s *session) cancellable(ctx context.Context, name string) ([]string, error) {
	app, err := s.findApp(ctx, name)
	if err != nil && uuid.Validate(name) == nil {
		return []string{name}, nil
	} else if err != nil {
		return nil, err
	}
	// An app's queue is far shorter than this.
	all, err := s.api.DescribeDeployments(ctx, operator.DescribeDeploymentsRequest{AppId: app.AppId, Page: operator.Page{MaxResults: 100}})
	all = slices.DeleteFunc(all, func(d operator.Deployment) bool { return d.Status != "running" })
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s has no running deployment; `muster deployments %s` lists those that have ended", app.Shortname, app.Shortname)
	}
	return each(all, func(d operator.Deployment) string { return d.DeploymentId }), err
}
