package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
)

// maxKeptBytes limits the kept fields of one stack, layer or instance.
const maxKeptBytes = 16 << 10

// keep lays the fields that are given over those that are stored. Each replaces the stored one whole.
func keep(stored lifecycle.Kept, given any) lifecycle.Kept {
	var fields lifecycle.Kept
	recode(given, &fields)
	if len(fields) == 0 {
		return stored
	}
	all := lifecycle.Kept{}
	maps.Copy(all, stored)
	maps.Copy(all, fields)
	return all
}

// keepStackFields is keep for a stack's fields, whose structures change only in the parts that are given.
func keepStackFields(stored lifecycle.Kept, given operator.KeptStackFields) lifecycle.Kept {
	old := kept[operator.KeptStackFields](stored)
	if len(given.Attributes) > 0 {
		given.Attributes = overlayTexts(old.Attributes, given.Attributes)
	}
	if now, was := given.ChefConfiguration, old.ChefConfiguration; now != nil && was != nil {
		given.ChefConfiguration = &operator.ChefConfiguration{
			ManageBerkshelf: cmp.Or(now.ManageBerkshelf, was.ManageBerkshelf), BerkshelfVersion: cmp.Or(now.BerkshelfVersion, was.BerkshelfVersion),
		}
	}
	return keep(stored, given)
}

// keepLayerFields does the same for a layer's.
func keepLayerFields(stored lifecycle.Kept, given operator.KeptLayerFields) lifecycle.Kept {
	old := kept[operator.KeptLayerFields](stored)
	if now, was := given.CloudWatchLogsConfiguration, old.CloudWatchLogsConfiguration; now != nil && was != nil {
		given.CloudWatchLogsConfiguration = &operator.CloudWatchLogsConfiguration{
			Enabled: cmp.Or(now.Enabled, was.Enabled), LogStreams: overlayList(was.LogStreams, now.LogStreams),
		}
	}
	return keep(stored, given)
}

// kept reads back what keep stored.
func kept[Fields any](stored lifecycle.Kept) (fields Fields) {
	recode(stored, &fields)
	return fields
}

// recode cannot fail, as it only goes between operator's types and JSON that is known to fit them.
func recode(from, to any) {
	data, _ := json.Marshal(from)
	_ = json.Unmarshal(data, to)
}

// keptDraining is the one kept field that lies within another.
type keptDraining struct {
	DelayUntilElbConnectionsDrained *bool `json:",omitempty"`
}

func (p *problems) checkKept(owner string, stored lifecycle.Kept) {
	if data, _ := json.Marshal(stored); len(data) > maxKeptBytes {
		p.add("Attributes and the other stored fields of %s come to %d KiB; the limit is %d KiB", owner, len(data)>>10, maxKeptBytes>>10)
	}
}

// keepInstanceFields checks and stores an instance's.
func (p *problems) keepInstanceFields(i *lifecycle.Instance, given operator.KeptInstanceFields, agentVersion string) {
	if agentVersion != "" && agentVersion != operator.InheritAgentVersion {
		p.add("an instance runs its stack's agent; give AgentVersion as %s, and pin the version with UpdateStack", operator.InheritAgentVersion)
	}
	i.Kept = keep(i.Kept, given)
	p.checkKept("the instance", i.Kept)
}

// withDefaults fills the blanks of a new instance from its stack and its layers.
func withDefaults(spec machine.Spec, s lifecycle.Stack, layerIDs []string) machine.Spec {
	given := func(text *string) string { return *cmp.Or(text, new("")) }
	stack := kept[operator.KeptStackFields](s.Kept)
	defaults := machine.Spec{KeyName: given(stack.DefaultSshKeyName), SubnetID: given(stack.DefaultSubnetId)}
	if spec.SubnetID == "" && defaults.SubnetID == "" { // a subnet has its own zone
		defaults.AvailabilityZone = given(stack.DefaultAvailabilityZone)
	}
	for _, id := range layerIDs {
		l, _ := s.Layer(id)
		layer := kept[operator.KeptLayerFields](l.Kept)
		defaults.IAMInstanceProfile = cmp.Or(defaults.IAMInstanceProfile, given(layer.CustomInstanceProfileArn))
		for _, group := range layer.CustomSecurityGroupIds {
			if !slices.Contains(defaults.SecurityGroupIDs, group) {
				defaults.SecurityGroupIDs = append(defaults.SecurityGroupIDs, group)
			}
		}
	}
	return machine.Overlay(defaults, spec)
}

// blockDevices is a spec's devices as OpsWorks wrote them.
func blockDevices(spec machine.Spec) (list []operator.BlockDeviceMapping) {
	if d := spec.RootBlockDevice; d != nil {
		list = append(list, operator.BlockDeviceMapping{DeviceName: operator.RootDevice, Ebs: &operator.EbsBlockDevice{
			Iops: d.IOPS, VolumeSize: d.VolumeSize, VolumeType: d.VolumeType, DeleteOnTermination: d.DeleteOnTermination,
		}})
	}
	for _, d := range spec.EBSBlockDevices {
		list = append(list, operator.BlockDeviceMapping{DeviceName: d.DeviceName, Ebs: &operator.EbsBlockDevice{
			SnapshotId: d.SnapshotID, Iops: d.IOPS, VolumeSize: d.VolumeSize, VolumeType: d.VolumeType, DeleteOnTermination: d.DeleteOnTermination,
		}})
	}
	for _, d := range spec.EphemeralBlockDevices {
		mapping := operator.BlockDeviceMapping{DeviceName: d.DeviceName, VirtualName: d.VirtualName}
		if d.NoDevice != nil && *d.NoDevice {
			mapping.NoDevice = new("")
		}
		list = append(list, mapping)
	}
	return list
}
