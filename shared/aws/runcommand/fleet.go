package runcommand

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"muster/shared/installation"
	"muster/shared/protocol"
)

// activationLifetime need only cover the moment between the reply and the host's use of it.
const activationLifetime = time.Hour

// Owner says whose hosts a Fleet enrols. A Fleet that only looks up and releases needs none.
type Owner struct {
	Installation, Account string
	// HostRole names the role that a host gets by an activation.
	HostRole string
}

// Fleet is a ports.Fleet on SSM and STS.
type Fleet struct {
	owner  Owner
	client *ssm.Client
	sts    sts.Options
}

// NewFleet returns the fleet of the configuration's region.
func NewFleet(config aws.Config, owner Owner) Fleet {
	return Fleet{owner: owner, client: ssm.NewFromConfig(config), sts: sts.NewFromConfig(config).Options()}
}

// Activate implements ports.Fleet.
func (f Fleet) Activate(ctx context.Context, instanceID, hostname string) (protocol.Activation, error) {
	made, err := f.client.CreateActivation(ctx, &ssm.CreateActivationInput{
		IamRole: &f.owner.HostRole, RegistrationLimit: new(int32(1)), ExpirationDate: new(time.Now().Add(activationLifetime)),
		DefaultInstanceName: &hostname, Description: new("Muster instance " + instanceID),
		Tags: []types.Tag{{Key: new(installation.Tag), Value: &f.owner.Installation}},
	}, once)
	if err != nil {
		return protocol.Activation{}, fmt.Errorf("making an SSM activation for %s: %w", hostname, err)
	}
	return protocol.Activation{ID: aws.ToString(made.ActivationId), Code: aws.ToString(made.ActivationCode)}, nil
}

func (f Fleet) nodes(ctx context.Context, key string, values ...string) (nodes []types.InstanceInformation, err error) {
	pages := ssm.NewDescribeInstanceInformationPaginator(f.client, &ssm.DescribeInstanceInformationInput{
		Filters: []types.InstanceInformationStringFilter{{Key: &key, Values: values}}, MaxResults: new(int32(nodesPerCall)),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("asking SSM for its nodes: %w", err)
		}
		nodes = append(nodes, page.InstanceInformationList...)
	}
	return nodes, nil
}

// NodeOf implements ports.Fleet.
func (f Fleet) NodeOf(ctx context.Context, activationID string) (string, error) {
	nodes, err := f.nodes(ctx, "ActivationIds", activationID)
	for _, node := range nodes {
		if aws.ToString(node.ActivationId) == activationID {
			return aws.ToString(node.InstanceId), nil
		}
	}
	return "", err
}

// Pings implements ports.Fleet.
func (f Fleet) Pings(ctx context.Context, nodeIDs []string) (map[string]string, error) {
	pings := map[string]string{}
	for some := range slices.Chunk(nodeIDs, nodesPerCall) {
		nodes, err := f.nodes(ctx, "InstanceIds", some...)
		if err != nil {
			return nil, err
		}
		for _, node := range nodes {
			pings[aws.ToString(node.InstanceId)] = string(node.PingStatus)
		}
	}
	return pings, nil
}

// Release implements ports.Fleet. The node goes first, while its activation surely still leads
// to it. If there was none, a second look finds a host that registered in between.
func (f Fleet) Release(ctx context.Context, activationID, nodeID string) error {
	found, err := f.deregister(ctx, activationID, nodeID)
	if err != nil {
		return err
	}
	_, err = f.client.DeleteActivation(ctx, &ssm.DeleteActivationInput{ActivationId: &activationID})
	if err != nil && !hasCode(err, "InvalidActivation", "InvalidActivationId") {
		return fmt.Errorf("deleting the SSM activation %s: %w", activationID, err)
	}
	if found {
		return nil
	}
	_, err = f.deregister(ctx, activationID, "")
	return err
}

func (f Fleet) deregister(ctx context.Context, activationID, nodeID string) (found bool, err error) {
	if nodeID == "" {
		if nodeID, err = f.NodeOf(ctx, activationID); nodeID == "" {
			return false, err
		}
	}
	_, err = f.client.DeregisterManagedInstance(ctx, &ssm.DeregisterManagedInstanceInput{InstanceId: &nodeID})
	if err != nil && !hasCode(err, "InvalidInstanceId") {
		return true, fmt.Errorf("deregistering %s from SSM: %w", nodeID, err)
	}
	return true, nil
}
