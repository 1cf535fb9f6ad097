package stackdata

import (
	"cmp"
	"slices"

	"muster/shared/protocol"
)

// ec2Of returns a peer's EC2 fields, which are blank for a registered host, and its infrastructure class.
func ec2Of(peer protocol.Peer) (ec2 protocol.EC2, class string) {
	if peer.EC2 == nil {
		return ec2, "on-premises"
	}
	return *peer.EC2, "ec2"
}

func attributes(run protocol.Run, agentVersion string) object {
	layers := object{}
	for _, layer := range run.Layers {
		instances := object{}
		for _, peer := range run.Peers {
			if peer.Status == "online" && slices.Contains(peer.LayerIDs, layer.ID) {
				instances[peer.Hostname] = merge(machine(run, peer), object{
					"status": peer.Status, "elastic_ip": nil,
					"created_at": timestamp(peer.CreatedAt), "booted_at": timestamp(peer.CreatedAt),
				})
			}
		}
		layers[layer.Shortname] = object{"id": layer.ID, "name": layer.Name, "instances": instances}
	}
	return object{
		"opsworks": object{
			"activity":      run.Type,
			"sent_at":       run.SentAt.Unix(),
			"deployment":    orNull(run.DeploymentID),
			"agent_version": agentVersion,
			"valid_client_activities": []protocol.CommandType{
				protocol.Setup, protocol.Configure, protocol.Deploy, protocol.Undeploy, protocol.Shutdown, protocol.ExecuteRecipes,
			},
			"ruby_stack":         "ruby",
			"run_cookbook_tests": false,
			"instance": merge(machine(run, run.Self), object{
				"hostname": run.Self.Hostname, "layers": shortnames(run, run.Self), "architecture": orNull(run.Self.Architecture),
			}),
			"layers":       layers,
			"applications": applications(run),
			"stack": object{
				"id": run.Stack.ID, "name": run.Stack.Name, "vpc_id": nil,
				"elb-load-balancers": []object{}, "rds_instances": rdsInstances(run),
			},
			"rails_stack": object{"name": nil},
		},
		"deploy":                    deployments(run),
		"ssh_users":                 sshUsers(run),
		"opsworks_custom_cookbooks": object{"enabled": run.Cookbooks != nil, "recipes": list(run.Recipes)},
	}
}

// machine holds what an instance's own entry and its entries in layers have in common. A registered
// host's private name is its hostname, which the hosts block resolves.
func machine(run protocol.Run, peer protocol.Peer) object {
	ec2, class := ec2Of(peer)
	return object{
		"id": peer.ID, "ip": orNull(peer.PublicIP), "private_ip": peer.PrivateIP,
		"public_dns_name": orNull(ec2.PublicDNS), "private_dns_name": cmp.Or(ec2.PrivateDNS, peer.Hostname),
		"aws_instance_id": orNull(ec2.InstanceID), "instance_type": orNull(ec2.InstanceType),
		"availability_zone": orNull(ec2.AvailabilityZone), "region": run.Stack.Region,
		"backends": max(peer.CPUs, 1), "infrastructure_class": class,
	}
}
