package web

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"muster/shared/installer"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// instanceActions are in the order of their buttons.
var instanceActions = []string{"assign", "start", "setup", "recipes", "reboot", "unassign", "stop", "deregister", "delete"}

var actions = map[string]action{
	"register": {Label: "Register a host", do: register},
	"setup":    {Label: "Run Setup again", Needs: "setup", do: setUp},
	"recipes":  {Label: "Run recipes", Needs: "execute_recipes", do: runRecipes},
	"deploy":   {Label: "Deploy", do: deploy},
	"rollback": {Label: "Roll back", Danger: true, do: rollBack},
	"cancel": {Label: "Halt the deployment", Danger: true, do: func(ctx context.Context, f *form) error {
		return f.api.CancelDeployment(ctx, operator.CancelDeploymentRequest{DeploymentId: f.Deployment.DeploymentId})
	}},
	"assign": {Label: "Assign", Needs: "assign", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.AssignInstance(ctx, operator.AssignInstanceRequest{InstanceId: id, LayerIds: f.PostForm["layer"]})
	})},
	"unassign": {Label: "Unassign", Danger: true, Needs: "unassign", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.UnassignInstance(ctx, operator.UnassignInstanceRequest{InstanceId: id})
	})},
	"deregister": {Label: "Deregister", Danger: true, Needs: "deregister", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.DeregisterInstance(ctx, operator.DeregisterInstanceRequest{InstanceId: id, Force: f.ticked("force")})
	})},
	"start": {Label: "Start", Needs: "start", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.StartInstance(ctx, operator.StartInstanceRequest{InstanceId: id, LocalConsent: operator.LocalConsent{AllowLocalMachines: f.ticked("local")}})
	})},
	"stop": {Label: "Stop", Danger: true, Needs: "stop", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.StopInstance(ctx, operator.StopInstanceRequest{InstanceId: id, Force: f.ticked("force")})
	})},
	"reboot": {Label: "Reboot", Danger: true, Needs: "reboot", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.RebootInstance(ctx, operator.RebootInstanceRequest{InstanceId: id})
	})},
	"delete": {Label: "Delete", Danger: true, Needs: "delete", do: onEach(func(ctx context.Context, f *form, id string) (operator.Accepted, error) {
		return f.api.DeleteInstance(ctx, operator.DeleteInstanceRequest{InstanceId: id})
	})},
}

// onEach asks the same for each instance. One refusal does not keep the others from it.
func onEach(ask func(ctx context.Context, f *form, id string) (operator.Accepted, error)) func(context.Context, *form) error {
	return func(ctx context.Context, f *form) error {
		var failures []error
		for _, i := range f.Instances {
			_, err := ask(ctx, f, i.InstanceId)
			if err == nil {
				f.Accepted = append(f.Accepted, i.Hostname)
			} else if failures = append(failures, err); !errors.As(err, new(*operator.Error)) {
				failures = append(failures, fmt.Errorf("stopped at %s", i.Hostname))
				break
			}
		}
		return errors.Join(failures...)
	}
}

func register(ctx context.Context, f *form) error {
	uses, err := strconv.Atoi(f.text("uses"))
	hostname := f.text("hostname")
	switch {
	case err != nil || uses < 1:
		return refuse("The number of hosts must be 1 or more.")
	case hostname != "" && uses > 1:
		return refuse("A hostname names one host, so the number of hosts must be 1.")
	case hostname != "" && protocol.CheckHostname(hostname) != nil:
		return refuse("A hostname is 1 to 63 letters, digits and inner dashes, and not localhost.")
	}
	endpoint, err := f.api.Endpoint()
	if err != nil {
		return err
	}
	release, err := f.api.StackAgent(ctx, f.Stack)
	if err != nil {
		return err
	}
	created, err := f.api.CreateJoinToken(ctx, operator.CreateJoinTokenRequest{StackId: f.Stack.StackId, Uses: uses, Ssm: f.ticked("ssm")})
	if err != nil {
		return err
	}
	token, err := protocol.ParseJoinToken(created.Token)
	f.Line, f.Token = installer.Line(endpoint.String(), release.Sha256, token, hostname), created.JoinToken
	return err
}

// OnLoopback says that no other machine can reach the server.
func (f *form) OnLoopback() bool {
	endpoint, err := f.api.Endpoint()
	return err == nil && protocol.IsLoopback(endpoint.Hostname())
}

// create sends a command to the form's instances or layers, and goes on to its page.
func (f *form) create(ctx context.Context, r operator.CreateDeploymentRequest) error {
	r.StackId, r.LayerIds, r.Comment, r.CustomJson = f.Stack.StackId, f.PostForm["layer"], f.text("comment"), f.text("json")
	r.InstanceIds = each(f.Instances, func(i operator.Instance) string { return i.InstanceId })
	created, err := f.api.CreateDeployment(ctx, r)
	f.Redirect = f.Base() + "/deployments/" + created.DeploymentId
	return err
}

func setUp(ctx context.Context, f *form) error {
	err := f.create(ctx, operator.CreateDeploymentRequest{Command: operator.DeploymentCommand{Name: "setup"}})
	if len(f.Instances) == 1 {
		f.Redirect = f.Base() + "/instances/" + f.Instances[0].InstanceId
	}
	return err
}

func runRecipes(ctx context.Context, f *form) error {
	recipes := strings.Fields(strings.ReplaceAll(f.text("recipes"), ",", " "))
	return f.create(ctx, operator.CreateDeploymentRequest{
		Command: operator.DeploymentCommand{Name: "execute_recipes", Args: map[string][]string{"recipes": recipes}}, WhyRun: f.ticked("why-run"),
	})
}

// rollBack holds only for the revision that the form showed.
func rollBack(ctx context.Context, f *form) error {
	if f.PostForm.Get("target") != f.App.RollbackRevision {
		return refuse("%s has been deployed since this was opened, so a rollback would now restore another revision. Cancel, and look again.", f.App.Shortname)
	}
	return deploy(ctx, f)
}

func deploy(ctx context.Context, f *form) error {
	r := operator.CreateDeploymentRequest{
		AppId: f.App.AppId, Command: operator.DeploymentCommand{Name: f.Name}, Revision: f.text("revision"), Rolling: operator.Rolling{Batch: f.text("batch")},
	}
	if f.ticked("migrate") {
		r.Command.Args = map[string][]string{"migrate": {"true"}}
	}
	return f.create(ctx, r)
}
