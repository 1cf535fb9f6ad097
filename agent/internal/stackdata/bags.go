package stackdata

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"muster/shared/ordered"
	"muster/shared/protocol"
)

var (
	bagName   = regexp.MustCompile(`^[A-Za-z0-9_-][A-Za-z0-9_.-]{0,199}$`)
	notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

const instanceBag = "aws_opsworks_instance"

func stackBags(run protocol.Run) map[string]map[string]any {
	layers := object{}
	for _, layer := range run.Layers {
		layers[layer.Shortname] = object{
			"layer_id": layer.ID, "name": layer.Name, "shortname": layer.Shortname, "type": cmp.Or(layer.Type, "custom"),
			"packages": list(layer.Packages), "volume_configurations": []object{},
		}
	}
	return map[string]map[string]any{
		instanceBag:          {},
		"aws_opsworks_layer": layers,
		"aws_opsworks_stack": {notInName.ReplaceAllString(run.Stack.Name, "_"): object{
			"stack_id": run.Stack.ID, "name": run.Stack.Name, "arn": run.Stack.ARN, "region": run.Stack.Region,
			"vpc_id": nil, "use_custom_cookbooks": run.Cookbooks != nil,
			// A host gets a published archive, and never learns where it came from.
			"custom_cookbooks_source": object{"type": "archive", "url": nil, "username": nil, "password": nil, "ssh_key": nil, "revision": nil},
		}},
		"aws_opsworks_command": {string(run.Type): object{
			"type": run.Type, "command_id": run.CommandID, "instance_id": run.Self.ID,
			"sent_at": timestamp(run.SentAt), "iam_user_arn": orNull(run.By), "args": commandArgs(run),
		}},
		"aws_opsworks_app":                   appItems(run),
		"aws_opsworks_user":                  userItems(run),
		"aws_opsworks_elastic_load_balancer": {},
		"aws_opsworks_rds_db_instance":       databaseItems(run),
		"aws_opsworks_ecs_cluster":           {},
	}
}

func instanceItem(run protocol.Run, peer protocol.Peer) object {
	ec2, class := ec2Of(peer)
	return object{
		"instance_id": peer.ID, "hostname": peer.Hostname, "status": peer.Status, "self": peer.ID == run.Self.ID,
		"layer_ids": list(peer.LayerIDs), "role": shortnames(run, peer),
		"private_ip": peer.PrivateIP, "public_ip": orNull(peer.PublicIP), "private_dns": cmp.Or(ec2.PrivateDNS, peer.Hostname),
		"architecture": orNull(peer.Architecture), "os": orNull(peer.OS), "ebs_optimized": ec2.EBSOptimized,
		"created_at": timestamp(peer.CreatedAt), "infrastructure_class": class,
		"public_dns": orNull(ec2.PublicDNS), "availability_zone": orNull(ec2.AvailabilityZone), "subnet_id": orNull(ec2.SubnetID),
		"ami_id": orNull(ec2.AMI), "instance_type": orNull(ec2.InstanceType), "ec2_instance_id": orNull(ec2.InstanceID),
		"root_device_volume_id": orNull(ec2.RootVolumeID), "auto_scaling_type": orNull(ec2.Scaling),
		"elastic_ip": orNull(ec2.ElasticIP), "virtualization_type": nil, "root_device_type": nil,
	}
}

// addCustomBags takes the bags at opsworks.data_bags.<bag>.<item>.
func (d Data) addCustomBags(custom *ordered.Object) error {
	bags := custom.At("opsworks", "data_bags")
	if given, _ := custom.At("opsworks").Get("data_bags"); bags == nil && given != nil {
		return errors.New("opsworks.data_bags in the custom JSON must be an object of bags")
	}
	const rule = "is not a valid name; use letters, digits, _, - and inner dots"
	for bag := range bags.All() {
		if !bagName.MatchString(bag) {
			return fmt.Errorf("the data bag %.80q %s", bag, rule)
		}
		if bags.At(bag) == nil {
			return fmt.Errorf("opsworks.data_bags.%s in the custom JSON must be an object of items", bag)
		}
		if d.bags[bag] == nil {
			d.bags[bag] = object{}
		}
		for name, item := range bags.At(bag).All() {
			if !bagName.MatchString(name) {
				return fmt.Errorf("the item %.80q of the data bag %s %s", name, bag, rule)
			}
			if d.bags[bag][name] = item; bags.At(bag, name) == nil {
				return fmt.Errorf("opsworks.data_bags.%s.%s in the custom JSON must be an object", bag, name)
			}
		}
	}
	return nil
}

// bag has the items of one, by name.
func (d Data) bag(name string) object {
	items := object{}
	if name == instanceBag {
		for _, peer := range d.run.Peers {
			items[peer.Hostname] = instanceItem(d.run, peer)
		}
	}
	return merge(items, d.bags[name])
}

// Bags has a function for each bag that makes its items, by id.
func (d Data) Bags() map[string]func() map[string]any {
	bags := map[string]func() map[string]any{}
	for bag := range d.bags {
		bags[bag] = func() map[string]any {
			items, named := object{}, d.bag(bag)
			for _, name := range slices.Sorted(maps.Keys(named)) { // two items may have one id
				id, item := withID(name, named[name])
				items[id] = item
			}
			return items
		}
	}
	return bags
}

// withID gives an item its name as its id, in its last member, unless it has one.
func withID(name string, item any) (id string, fields *ordered.Object) {
	if plain, ok := item.(object); ok {
		fields = &ordered.Object{}
		for _, key := range slices.Sorted(maps.Keys(plain)) {
			fields.Set(key, plain[key])
		}
	} else {
		fields, _ = ordered.From(item) // it came from JSON
	}
	if class, _ := fields.Get("json_class"); class == "Chef::DataBagItem" && fields.At("raw_data") != nil {
		fields = fields.At("raw_data") // knife wraps an item that it exports
	}
	if id, _ := fields.Get("id"); id != nil {
		return fmt.Sprint(id), fields
	}
	fields.Set("id", name)
	return name, fields
}
