package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/functions/api/internal/definition"
	"muster/shared/installation"
	"muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
)

func (c call) describeStackSummary(ctx context.Context, r operator.StackRequest) (result operator.DescribeStackSummaryResult, err error) {
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	rows, _, err := c.DB.Rows(ctx, s.ID, records.Page{})
	if err != nil {
		return result, err
	}
	counts := map[string]int{}
	for _, row := range rows {
		name := ""
		for word := range strings.SplitSeq(string(row.TrueStatus()), "_") {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
		counts[name]++
	}
	result.StackSummary = operator.StackSummary{StackId: s.ID, Name: s.Name, Arn: definition.StackARN(c.Account, s), LayersCount: len(s.Layers), AppsCount: len(s.Apps), InstancesCount: counts}
	return result, nil
}

func (c call) describeStackProvisioningParameters(ctx context.Context, r operator.StackRequest) (result operator.DescribeStackProvisioningParametersResult, err error) {
	s, err := c.stack(ctx, r.StackId)
	if err != nil {
		return result, err
	}
	result.Parameters = map[string]string{"stack_id": s.ID, "stack_name": s.Name, "region": s.Region}
	digest, err := c.DB.CurrentAgent(ctx, "amd64")
	if err != nil && !errors.Is(err, ports.ErrNotFound) {
		return result, err
	}
	if digest != "" {
		result.AgentInstallerUrl, result.Parameters["agent_sha256"] = operator.InstallPath+installation.AgentFile("amd64"), digest
	}
	return result, nil
}

func (c call) getHostnameSuggestion(ctx context.Context, r operator.GetHostnameSuggestionRequest) (result operator.GetHostnameSuggestionResult, err error) {
	s, layer, err := c.layer(ctx, r.LayerId)
	if err != nil {
		return result, err
	}
	name, err := c.freeHostname(ctx, s, lifecycle.Instance{LayerIDs: []string{layer.ID}})
	return operator.GetHostnameSuggestionResult{LayerId: layer.ID, Hostname: name}, err
}

func (c call) describeOperatingSystems(_ context.Context, _ operator.Empty) (result operator.DescribeOperatingSystemsResult, _ error) {
	var managers []operator.ConfigurationManager
	for _, dialect := range definition.Dialects {
		managers = append(managers, operator.ConfigurationManager{Name: "Chef", Version: dialect})
	}
	for _, system := range append([]machine.System{{ID: "Custom", Name: "Custom"}}, machine.Systems()...) {
		result.OperatingSystems = append(result.OperatingSystems, operator.OperatingSystem{
			Name: system.Name, Id: system.ID, Type: "Linux", Supported: true,
			ConfigurationManagers: managers,
		})
	}
	return result, nil
}

// serviceErrorID names the present fault of an instance's machine, or is "" if there is none.
func serviceErrorID(i operator.Instance) string {
	if status := lifecycle.Status(i.Status); i.Halted == "" && status != lifecycle.StartFailed && status != lifecycle.StopFailed {
		return ""
	}
	return fmt.Sprintf("%s.%d", i.InstanceId, i.StatusSequence)
}

func (c call) describeServiceErrors(ctx context.Context, r operator.DescribeServiceErrorsRequest) (result operator.DescribeServiceErrorsResult, err error) {
	err = cmp.Or(oneOf("StackId, InstanceId and ServiceErrorIds", r.StackId != "", r.InstanceId != "", len(r.ServiceErrorIds) > 0), fewIDs("ServiceErrorIds", r.ServiceErrorIds))
	if err != nil {
		return result, err
	}
	query := operator.DescribeInstancesRequest{StackId: r.StackId, Page: r.Page}
	if r.InstanceId != "" {
		query.InstanceIds = []string{r.InstanceId}
	}
	for _, id := range r.ServiceErrorIds {
		if instanceID, _, _ := strings.Cut(id, "."); !slices.Contains(query.InstanceIds, instanceID) {
			query.InstanceIds = append(query.InstanceIds, instanceID)
		}
	}
	found, err := c.describeInstances(ctx, query)
	result = operator.DescribeServiceErrorsResult{ServiceErrors: []operator.ServiceError{}, NextToken: found.NextToken}
	for _, i := range found.Instances {
		if id := i.LastServiceErrorId; id != "" && (len(r.ServiceErrorIds) == 0 || slices.Contains(r.ServiceErrorIds, id)) {
			result.ServiceErrors = append(result.ServiceErrors, operator.ServiceError{
				ServiceErrorId: id, StackId: i.StackId, InstanceId: i.InstanceId, Type: i.Status, Message: cmp.Or(i.Halted, i.StatusReason), CreatedAt: i.StatusSince,
			})
		}
	}
	return result, err
}

// managerOf finds the dialect that a request for agent versions asks about.
func (c call) managerOf(ctx context.Context, r operator.DescribeAgentVersionsRequest) (operator.ConfigurationManager, error) {
	d := definition.New("any", c.Region, c.fresh())
	if r.StackId != "" {
		s, err := c.stack(ctx, r.StackId)
		if err != nil {
			return operator.ConfigurationManager{}, err
		}
		config, err := c.DB.Configuration(ctx, s)
		if err != nil {
			return operator.ConfigurationManager{}, err
		}
		d.Chef = config.Chef
	}
	if err := d.Take(definition.StackSpec{Manager: r.ConfigurationManager}); err != nil {
		return operator.ConfigurationManager{}, err
	}
	return operator.ConfigurationManager{Name: "Chef", Version: d.Chef}, d.Validate()
}
