package api

import (
	"cmp"
	"reflect"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/machine"
	"muster/shared/operator"
	"muster/shared/protocol"
	"muster/shared/records"
)

func (p *problems) checkHostname(name string) {
	if protocol.CheckHostname(name) != nil {
		p.add("%.80q cannot be a hostname; use 1 to 63 letters, digits and inner dashes, and not localhost", name)
	}
}

// maxSpecBytes keeps an instance's record, which has up to three specs, and a page of instances small.
const maxSpecBytes = 48 << 10

func (p *problems) checkLaunched(place string, spec machine.Spec, scaling string) {
	for _, v := range spec.Validate() {
		p.add("%sec2.%.400s", place, v)
	}
	if size := len(specJSON(spec)); size > maxSpecBytes {
		p.add("%sec2 comes to %d KiB; the limit is %d KiB, so shorten its user data or tags", place, kib(size), maxSpecBytes>>10)
	}
	if scaling != "" && scaling != lifecycle.ScalingTimer && scaling != lifecycle.ScalingLoad {
		p.add("%sAutoScalingType is %.40q; use timer or load, or leave it out", place, scaling)
	}
}

// specOf lays OpsWorks' fields over whole, or over present if the request has no Ec2.
func (p *problems) specOf(present machine.Spec, whole *machine.Spec, f operator.MachineFields) machine.Spec {
	named := machine.Spec{
		InstanceType: f.InstanceType, AMI: f.AmiId, KeyName: f.SshKeyName, AvailabilityZone: f.AvailabilityZone,
		SubnetID: f.SubnetId, Tenancy: f.Tenancy, EBSOptimized: f.EbsOptimized,
	}
	for n, m := range f.BlockDeviceMappings {
		switch ebs := m.Ebs; {
		case ebs == nil:
			device := machine.EphemeralDevice{DeviceName: m.DeviceName, VirtualName: m.VirtualName}
			if m.NoDevice != nil {
				device.NoDevice = new(true)
			}
			named.EphemeralBlockDevices = append(named.EphemeralBlockDevices, device)
		case m.NoDevice != nil || m.VirtualName != "":
			p.add("BlockDeviceMappings.%d has Ebs, and so takes neither NoDevice nor VirtualName", n)
		case m.DeviceName != operator.RootDevice:
			named.EBSBlockDevices = append(named.EBSBlockDevices, machine.EBSDevice{
				DeviceName: m.DeviceName, SnapshotID: ebs.SnapshotId,
				IOPS: ebs.Iops, VolumeSize: ebs.VolumeSize, VolumeType: ebs.VolumeType, DeleteOnTermination: ebs.DeleteOnTermination,
			})
		case ebs.SnapshotId != "":
			p.add("the %s comes from the image, and takes no SnapshotId", operator.RootDevice)
		default:
			named.RootBlockDevice = &machine.RootDevice{IOPS: ebs.Iops, VolumeSize: ebs.VolumeSize, VolumeType: ebs.VolumeType, DeleteOnTermination: ebs.DeleteOnTermination}
		}
	}
	if whole == nil {
		return machine.Overlay(present, named)
	}
	spec := machine.Overlay(*whole, named)
	if !reflect.DeepEqual(spec, machine.Overlay(named, *whole)) {
		p.add("Ec2 and a field such as InstanceType give different values for one input; leave one out")
	}
	return spec
}

// patchSpec is specOf for an update.
func (p *problems) patchSpec(present machine.Spec, u update[operator.UpdateInstanceRequest]) machine.Spec {
	r := u.request
	// An input that the request names starts out empty, so that an empty text clears it.
	for name, input := range map[string]*string{
		"SshKeyName": &present.KeyName, "AvailabilityZone": &present.AvailabilityZone, "SubnetId": &present.SubnetID, "Tenancy": &present.Tenancy,
	} {
		if u.sent.names(name) {
			*input = ""
		}
	}
	spec := p.specOf(present, r.Ec2, r.MachineFields)
	// Replies hide the user data, so a client that sends Ec2 back cannot repeat it.
	if ec2 := u.sent.at("Ec2"); !ec2.names("user-data") && !ec2.names("user-data-base64") {
		spec.UserData, spec.UserDataBase64 = present.UserData, present.UserDataBase64
	}
	return spec
}

// describeMachine adds what only a launched instance has.
func describeMachine(d *operator.Instance, i lifecycle.Instance) {
	l := i.Launched
	spec, o := l.Spec, l.Outputs
	if l.Known {
		spec = l.Applied // what the machine has, while a change is under way
	}
	d.InfrastructureClass, d.Ec2InstanceId, d.AutoScalingType, d.Ec2, d.Ec2Outputs = "ec2", l.MachineID, l.Scaling, &l.Spec, &o
	d.PrivateIp, d.PublicIp = i.Addresses()
	d.PrivateDns, d.PublicDns, d.RootDeviceVolumeId, d.SecurityGroupIds = o.PrivateDNS, o.PublicDNS, o.RootVolumeID, spec.SecurityGroupIDs
	d.MachineFields = operator.MachineFields{
		InstanceType: spec.InstanceType, AmiId: spec.AMI, SshKeyName: spec.KeyName, Tenancy: spec.Tenancy, EbsOptimized: spec.EBSOptimized,
		AvailabilityZone: cmp.Or(o.AvailabilityZone, spec.AvailabilityZone), SubnetId: cmp.Or(o.SubnetID, spec.SubnetID),
		BlockDeviceMappings: blockDevices(spec),
	}
	if strings.HasPrefix(spec.IAMInstanceProfile, "arn:") {
		d.InstanceProfileArn = spec.IAMInstanceProfile
	}
	d.UnderWay, d.Halted = i.UnderWay(), i.Halted()
	d.LastServiceErrorId = serviceErrorID(*d)
	// Whoever may only read must not see it: user data often holds secrets.
	if shown := l.Spec; len(shown.Data()) > 0 {
		shown.UserData, shown.UserDataBase64, d.Ec2 = "", "", &shown
		d.UserDataSha256 = records.Digest(l.Spec.Data())
	}
}
