package stackdata

import (
	"cmp"
	"slices"

	"muster/shared/ordered"
	"muster/shared/protocol"
)

// ec2Of returns a peer's EC2 fields, which are blank for a registered host, and its infrastructure class.
func ec2Of(peer protocol.Peer) (ec2 protocol.EC2, class string) {
	if peer.EC2 == nil {
		return ec2, "on-premises"
	}
	return *peer.EC2, "ec2"
}

// layersNamed returns the layer with a short name, or else those that the node lists under their type's name.
func layersNamed(run protocol.Run, name string) []protocol.Layer {
	if n := slices.IndexFunc(run.Layers, func(l protocol.Layer) bool { return l.Shortname == name }); n >= 0 {
		return run.Layers[n : n+1]
	}
	return ofType(run, name)
}

// Instances has the online instances under a name in node[:opsworks][:layers], by hostname.
func (d Data) Instances(layer string) map[string]any {
	instances := object{}
	for _, peer := range online(d.run, layersNamed(d.run, layer)) {
		ec2, _ := ec2Of(peer)
		fields, created := machine(d.run, peer), timestamp(peer.CreatedAt)
		fields["status"], fields["elastic_ip"], fields["created_at"], fields["booted_at"] = peer.Status, orNull(ec2.ElasticIP), created, created
		instances[peer.Hostname] = fields
	}
	return instances
}

// layerEntry describes the layers of one name as one, without their instances.
func layerEntry(run protocol.Run, name string) object {
	first := layersNamed(run, name)[0]
	return object{"id": first.ID, "name": first.Name, "instances": object{}}
}

// rubyStack is the recipe that AWS's `dependencies`, and so every built-in deploy, includes for a Ruby. `ruby` downloads one
// that AWS built for systems of its time, so it runs only if a version is asked for. The other name includes nothing new.
func rubyStack(custom *ordered.Object) string {
	if version, _ := custom.At("opsworks").Get("ruby_version"); version != nil {
		return "ruby"
	}
	return "dependencies"
}

// fallback holds the values that any cookbook's default must beat.
func fallback(run protocol.Run, builtIn bool) object {
	return object{
		"opsworks": object{"rails_stack": object{"name": nil}},
		"deploy":   deployTree(run, func(app protocol.App) object { return deployFallback(run, app, builtIn) }),
	}
}

func attributes(run protocol.Run, agentVersion string, custom *ordered.Object) object {
	layers := object{}
	for _, layer := range run.Layers {
		layers[layer.Shortname] = layerEntry(run, layer.Shortname)
	}
	for _, name := range typeNames(run, run.Layers) {
		layers[name] = layerEntry(run, name)
	}
	return merge(computed(run), object{
		"opsworks": object{
			"activity":      run.Type,
			"sent_at":       run.SentAt.Unix(),
			"deployment":    orNull(run.DeploymentID),
			"agent_version": agentVersion,
			"valid_client_activities": []protocol.CommandType{
				protocol.Setup, protocol.Configure, protocol.Deploy, protocol.Undeploy, protocol.Shutdown, protocol.ExecuteRecipes,
			},
			"ruby_stack":         rubyStack(custom),
			"run_cookbook_tests": false,
			"instance": merge(machine(run, run.Self), object{
				"hostname": run.Self.Hostname, "architecture": orNull(run.Self.Architecture),
				"layers": append(shortnames(run, run.Self), typeNames(run, LayersOf(run, run.Self))...),
			}),
			"layers":       layers,
			"applications": applications(run),
			"stack": object{
				"id": run.Stack.ID, "name": run.Stack.Name, "vpc_id": nil,
				"elb-load-balancers": []object{}, "rds_instances": rdsInstances(run),
			},
		},
		"deploy":                    deployTree(run, func(app protocol.App) object { return deployGiven(run, app, custom) }),
		"ebs":                       ebs(run),
		"ssh_users":                 sshUsers(run),
		"opsworks_custom_cookbooks": object{"enabled": run.Cookbooks != nil, "recipes": list(run.Recipes)},
	})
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
		"backends": weight(peer), "infrastructure_class": class,
	}
}

// ebs lists the instance's volumes by device. One that is not mounted yet shows the file system that a blank one gets.
func ebs(run protocol.Run) object {
	devices := object{}
	for _, v := range run.Volumes {
		if v.MountPoint != "" {
			v.FileSystem = cmp.Or(v.FileSystem, "xfs")
		}
		devices[v.Device] = object{"mount_point": orNull(v.MountPoint), "volume_id": v.ID, "fstype": orNull(v.FileSystem)}
	}
	return object{"devices": devices, "raids": object{}}
}
