package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

func (h Handler) arn(region, kind, id string) string {
	return fmt.Sprintf("arn:aws:opsworks:%s:%s:%s/%s", region, h.Account, kind, id)
}

// stackARN ends in a slash, as OpsWorks' did.
func (h Handler) stackARN(s lifecycle.Stack) string { return h.arn(s.Region, "stack", s.ID) + "/" }

func (h Handler) stack(ctx context.Context, id string) (lifecycle.Stack, error) {
	s, err := h.DB.Stack(ctx, id)
	return s, missing(err, "stack", id)
}

// newStack is the draft of a stack that is not stored yet.
func (c call) newStack(name, region string) draft {
	return draft{json: records.CustomJSON{}, attributes: map[string]attributes{}, Stack: lifecycle.Stack{
		ID: uuid.NewString(), Name: name, Region: cmp.Or(region, c.Region), Chef: defaultChef, CreatedAt: c.Now(),
	}}
}

func (c call) createStack(ctx context.Context, u update[operator.CreateStackRequest]) (operator.CreateStackResult, error) {
	r := u.request
	after := c.newStack(r.Name, r.Region)
	after.Kept = keepStackFields(nil, r.KeptStackFields)
	if err := after.set(r.CustomJson, r.ConfigurationManager, r.Settings); err != nil {
		return operator.CreateStackResult{}, err
	}
	if err := c.setCookbooksSource(ctx, &after, r.UseCustomCookbooks, u.sent); err != nil {
		return operator.CreateStackResult{}, err
	}
	if err := c.pinAgent(ctx, &after, lifecycle.AgentPin{}, r.AgentVersion); err != nil {
		return operator.CreateStackResult{}, err
	}
	c.did(after.ID, "created the stack %s", after.Name)
	return operator.CreateStackResult{StackId: after.ID}, c.save(ctx, draft{}, after)
}

func (c call) updateStack(ctx context.Context, u update[operator.UpdateStackRequest]) (operator.Empty, error) {
	r := u.request
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return operator.Empty{}, err
	}
	c.did(s.ID, "updated the stack %s", cmp.Or(r.Name, s.Name))
	return operator.Empty{}, c.edit(ctx, s, func(d *draft) error {
		d.Name, d.Kept = cmp.Or(r.Name, d.Name), keepStackFields(d.Kept, r.KeptStackFields)
		if err := c.setCookbooksSource(ctx, d, r.UseCustomCookbooks, u.sent); err != nil {
			return err
		}
		if err := c.pinAgent(ctx, d, d.Agent, *cmp.Or(r.AgentVersion, &s.Agent.Version)); err != nil {
			return err
		}
		return d.set(r.CustomJson, r.ConfigurationManager, d.patchSettings(u.sent))
	})
}

func (c call) deleteStack(ctx context.Context, r operator.DeleteStackRequest) (operator.Empty, error) {
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return operator.Empty{}, err
	}
	if databases, err := c.DB.Databases(ctx, s.ID); err != nil {
		return operator.Empty{}, err
	} else if len(databases) > 0 {
		return operator.Empty{}, invalid("cannot delete the stack %s: the database %s is registered with it; deregister that first", s.Name, databases[0].Identifier)
	}
	if len(s.Apps) > 0 {
		return operator.Empty{}, invalid("cannot delete the stack %s: it still has the app %s; delete its apps first", s.Name, s.Apps[0].Shortname)
	}
	if len(s.Layers) > 0 {
		return operator.Empty{}, invalid("cannot delete the stack %s: it still has the layer %s; delete its layers first", s.Name, s.Layers[0].Shortname)
	}
	return operator.Empty{}, c.fenced(ctx, s, func(row lifecycle.Row) error {
		return invalid("cannot delete the stack %s: it still has the instance %s; deregister or delete its instances first", s.Name, row.Peer.Hostname)
	}, func(tx *records.Tx, s lifecycle.Stack) { tx.DeleteStack(s) })
}

// stacksPerPage keeps a page of stacks with the largest custom JSON under Lambda's limit.
const stacksPerPage = 10

func (c call) describeStacks(ctx context.Context, r operator.DescribeStacksRequest) (result operator.DescribeStacksResult, err error) {
	page, err := pageOf(r.Page, stacksPerPage)
	if err != nil {
		return result, err
	}
	if len(r.StackIds)+len(r.Names) > stacksPerPage {
		return result, invalid("ask for at most %d stacks by name or ID at a time", stacksPerPage)
	}
	ids := r.StackIds
	for _, name := range r.Names {
		s, err := c.DB.StackNamed(ctx, name)
		if errors.Is(err, ports.ErrNotFound) {
			return result, notFound("there is no stack named %.80q; `muster stacks` lists them, and `muster apply` makes one", name)
		} else if err != nil {
			return result, err
		}
		ids = append(ids, s.ID)
	}
	if len(ids) == 0 {
		if ids, result.NextToken, err = c.DB.StackIDs(ctx, page); err != nil {
			return result, err
		}
	}
	result.Stacks, err = each(ids, func(id string) (operator.Stack, error) { return c.describeStack(ctx, id) })
	return result, err
}

func (c call) describeStack(ctx context.Context, id string) (operator.Stack, error) {
	s, err := c.stack(ctx, id)
	if err != nil {
		return operator.Stack{}, err
	}
	watch, err := c.DB.Watch(ctx, id)
	if err != nil {
		return operator.Stack{}, err
	}
	// A stack whose custom JSON is lost must still be found, or nothing could mend it.
	texts, err := c.DB.CustomJSON(ctx, s.JSONSHA256)
	if ports.IsLost(err) {
		watch.Alarm, err = "The server's copy of the custom JSON is missing or damaged; `muster apply` stores it again", nil
	}
	return operator.Stack{
		StackId: s.ID, Name: s.Name, Arn: c.stackARN(s), Region: s.Region, CustomJson: texts[s.ID],
		ConfigurationManager: operator.ConfigurationManager{Name: "Chef", Version: s.Chef},
		UseCustomCookbooks:   s.CookbooksSHA256 != "" || s.CookbooksSource.Use, CookbooksSha256: s.CookbooksSHA256,
		CustomCookbooksSource: describeCookbooksSource(s.CookbooksSource),
		CreatedAt:             operator.Time{Time: s.CreatedAt}, Alarm: watch.Alarm, LocalMachines: c.LocalMachines,
		KeptStackFields: kept[operator.KeptStackFields](s.Kept),
		AgentVersion:    s.Agent.Version, AgentReleaseId: s.Agent.ReleaseID,
		Settings: describeSettings(s.Settings.Filled()),
	}, err
}
