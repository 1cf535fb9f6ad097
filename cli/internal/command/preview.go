package command

import (
	"context"

	"muster/cli/internal/diffs"
	"muster/cli/internal/stackfile"
	"muster/shared/operator"
)

// preview has the online hosts do a why-run of a stack file's configuration, and groups what they report.
func (s *session) preview(ctx context.Context, stack *stackfile.Stack, stackID string, o *order) (*diffs.Summary, error) {
	if stackID == "" {
		s.say.Line("The stack does not exist yet, so it has no host to ask.")
		return new(diffs.Summarize(nil)), nil
	}
	if err := s.enterStack(ctx, stackID); err != nil {
		return nil, err
	}
	scope, err := s.fullScope(ctx, o)
	if err != nil {
		return nil, err
	}
	hosts, err := s.hostsWithin(ctx, scope)
	if err != nil {
		return nil, err
	}
	if !anyOnline(hosts) {
		s.say.Line("There is no online host to ask.")
		return new(noneOnline(hosts)), nil
	}
	if err := s.upload(ctx, stack); err != nil {
		return nil, err
	}
	if len(stack.Unread) > 0 {
		s.say.Line("For a secret that was not compared, the hosts use the stored value, or a stand-in if there is none.")
	}
	r := stack.Request
	created, err := s.api.PreviewStack(ctx, operator.PreviewStackRequest{
		Name: r.Name, CustomJson: r.CustomJson, ConfigurationManager: r.ConfigurationManager, Layers: r.Layers, Secrets: r.Secrets, CookbooksSha256: r.CookbooksSha256,
		ChefRepo: r.ChefRepo, DataBagSecret: r.DataBagSecret, InstanceIds: scope.InstanceIds, LayerIds: scope.LayerIds,
	})
	if err != nil {
		return nil, stack.Locate(err)
	}
	d, err := s.watch(ctx, s.watcher(), created.DeploymentId)
	if err == nil {
		err = s.group(ctx, &d)
	}
	return d.Hosts, err
}

// closePreview ends a preview that is followed again as plan --hosts would have.
func (s *session) closePreview(ctx context.Context, d *deployed) error {
	if err := s.showGroups(ctx, d, diffs.WhyRun); err != nil {
		return err
	}
	return failedHosts("preview", *d.Hosts)
}
