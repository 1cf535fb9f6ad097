package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"muster/shared/client"
	"muster/shared/operator"
	"muster/shared/protocol"
)

// stepLimit is below the sweep's minute, so that the sweep cannot hide that events are lost.
const stepLimit = 25 * time.Second

// trial is the smoke test's stack, and its one host.
type trial struct {
	api                    *client.Client
	name, stackID, tokenID string
	agent                  *agent
	// left is set once the agent has acknowledged Deregister, after which its key may be refused.
	left bool
}

// Smoke takes an agent through the lifecycle in a stack of its own, which it then deletes.
func (d Doctor) Smoke(ctx context.Context) {
	t := &trial{api: d.API, name: "smoke-" + strings.ToLower(rand.Text()[:8])}
	for _, step := range []struct {
		name string
		do   func(context.Context) error
	}{{"register", t.register}, {"assign", t.assign}, {"unassign", t.unassign}, {"deregister", t.deregister}} {
		began := time.Now()
		if err := step.do(ctx); err != nil {
			d.Report(Finding{Check: "smoke " + step.name, Verdict: Problem, Detail: err.Error()})
			break
		}
		d.Report(Finding{Check: "smoke " + step.name, Verdict: OK, Detail: time.Since(began).Round(10 * time.Millisecond).String()})
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepLimit)
	defer cancel()
	if err := t.remove(ctx); err != nil {
		d.Report(Finding{"smoke clean-up", Problem, err.Error(), "delete the stack " + t.name + " once the fault is mended"})
	}
}

func (t *trial) register(ctx context.Context) error {
	stack, err := t.api.ApplyStack(ctx, operator.ApplyStackRequest{Name: t.name, Layers: []operator.LayerSpec{{Shortname: "smoke"}}, IfVersion: new(int64(0))})
	if err != nil {
		return err
	}
	t.stackID = stack.StackId
	token, err := t.api.CreateJoinToken(ctx, operator.CreateJoinTokenRequest{StackId: t.stackID, ValidForSeconds: 300})
	if err != nil {
		return err
	}
	t.tokenID = token.TokenId
	registered, err := register(ctx, t.api, token.Token)
	if err != nil {
		return err
	}
	t.agent = registered
	return t.reach(ctx, "registered")
}

func (t *trial) instanceID() string { return t.agent.signature.InstanceID }

func (t *trial) assign(ctx context.Context) error {
	layers, err := t.api.DescribeLayers(ctx, operator.DescribeLayersRequest{StackId: t.stackID})
	if err != nil || len(layers) == 0 {
		return errors.Join(errors.New("the stack's layer cannot be found"), err)
	}
	if _, err := t.api.AssignInstance(ctx, operator.AssignInstanceRequest{InstanceId: t.instanceID(), LayerIds: []string{layers[0].LayerId}}); err != nil {
		return err
	}
	return t.reach(ctx, "online")
}

func (t *trial) unassign(ctx context.Context) error {
	if _, err := t.api.UnassignInstance(ctx, operator.UnassignInstanceRequest{InstanceId: t.instanceID()}); err != nil {
		return err
	}
	return t.reach(ctx, "registered")
}

func (t *trial) deregister(ctx context.Context) error {
	if _, err := t.api.DeregisterInstance(ctx, operator.DeregisterInstanceRequest{InstanceId: t.instanceID()}); err != nil {
		return err
	}
	return t.reach(ctx, "deleted")
}

// reach works until the host has the status, and has run every Configure that is due.
func (t *trial) reach(ctx context.Context, status string) error {
	for deadline := time.Now().Add(stepLimit); ; {
		if !t.left {
			ran, err := t.agent.work(ctx)
			if err != nil {
				return err
			}
			t.left = ran == protocol.Deregister
		}
		found, err := t.api.DescribeInstances(ctx, operator.DescribeInstancesRequest{InstanceIds: []string{t.instanceID()}, IncludeDeleted: true})
		if err != nil || len(found) == 0 {
			return errors.Join(errors.New("the host cannot be found"), err)
		}
		switch host := found[0]; {
		case host.Status == status && host.Behind == "":
			return nil
		case time.Now().After(deadline):
			return fmt.Errorf("after %s the host is %s; events do not seem to reach the lifecycle function, so check its log, the relay's, and the bus's rules",
				stepLimit, strings.TrimSuffix(host.Status+", "+host.Behind, ", "))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (t *trial) remove(ctx context.Context) error {
	if t.stackID == "" {
		return nil
	}
	if t.agent != nil {
		_, err := t.api.DeregisterInstance(ctx, operator.DeregisterInstanceRequest{InstanceId: t.instanceID(), Force: true})
		if gone := client.IsRefusal(err, operator.ValidationException) || client.IsRefusal(err, operator.ResourceNotFoundException); err != nil && !gone {
			return err
		}
	}
	if t.tokenID != "" {
		if err := t.api.DeleteJoinToken(ctx, operator.DeleteJoinTokenRequest{TokenId: t.tokenID}); err != nil {
			return err
		}
	}
	if _, err := t.api.ApplyStack(ctx, operator.ApplyStackRequest{Name: t.name}); err != nil {
		return err
	}
	return t.api.DeleteStack(ctx, operator.DeleteStackRequest{StackId: t.stackID})
}
