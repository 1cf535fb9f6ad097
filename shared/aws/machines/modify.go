package machines

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"muster/shared/aws/fault"
	"muster/shared/machine"
	"muster/shared/ports"
)

// Modify implements ports.Machines.
func (e *EC2) Modify(ctx context.Context, seen machine.Machine, want machine.Spec, change machine.Change, join ports.Join) error {
	return failed("changing "+change.Field+" of", seen.InstanceID, e.modify(ctx, seen, want, change, join))
}

func (e *EC2) modify(ctx context.Context, seen machine.Machine, want machine.Spec, change machine.Change, join ports.Join) (err error) {
	type attribute = ec2.ModifyInstanceAttributeInput
	unsupported := &ports.Refusal{Code: "UnsupportedOperation", Message: cmp.Or(change.Reason, "it cannot be changed on an existing machine")}
	// To, unlike want, also has the value to which a removed field returns.
	id, flag := seen.InstanceID, &types.AttributeBooleanValue{Value: new(change.To == "true")}
	switch {
	case change.Kind != machine.InPlace && change.Kind != machine.Stopped:
		return unsupported
	case change.Resource != "":
		return e.retag(ctx, change)
	case strings.HasPrefix(change.Field, "metadata-options."):
		return e.setMetadata(ctx, id, want.Metadata(), change)
	}
	switch change.Field {
	case "instance-type":
		return e.set(ctx, id, attribute{InstanceType: &types.AttributeValue{Value: &change.To}})
	case "user-data", "user-data-base64":
		data, err := userData(e.options.Endpoint, "", join, want.Data())
		if err != nil {
			return err
		}
		// Here the SDK does the base64. A nil value would be left out, and not clear the data.
		return e.set(ctx, id, attribute{UserData: &types.SecureBlobAttributeValue{Value: append([]byte{}, data...)}})
	case "vpc-security-group-ids":
		return e.setOnInterface(ctx, seen, attribute{Groups: want.SecurityGroupIDs})
	case "source-dest-check":
		return e.setOnInterface(ctx, seen, attribute{SourceDestCheck: flag})
	case "iam-instance-profile":
		return e.setProfile(ctx, seen, profile(cmp.Or(want.IAMInstanceProfile, e.options.DefaultProfile)))
	case "monitoring":
		if *flag.Value {
			_, err = e.client.MonitorInstances(ctx, &ec2.MonitorInstancesInput{InstanceIds: []string{id}})
		} else {
			_, err = e.client.UnmonitorInstances(ctx, &ec2.UnmonitorInstancesInput{InstanceIds: []string{id}})
		}
		return err
	case "disable-api-termination":
		return e.protect(ctx, id, attribute{DisableApiTermination: flag})
	case "disable-api-stop":
		return e.protect(ctx, id, attribute{DisableApiStop: flag})
	case "instance-initiated-shutdown-behavior":
		return e.set(ctx, id, attribute{InstanceInitiatedShutdownBehavior: &types.AttributeValue{Value: &change.To}})
	case "root-block-device.delete-on-termination":
		return e.set(ctx, id, attribute{BlockDeviceMappings: []types.InstanceBlockDeviceMappingSpecification{{
			DeviceName: &seen.RootDeviceName, Ebs: &types.EbsInstanceBlockDeviceSpecification{DeleteOnTermination: flag.Value},
		}}})
	case "root-block-device.volume-size", "root-block-device.volume-type", "root-block-device.iops", "root-block-device.throughput":
		root := want.Root()
		_, err = e.client.ModifyVolume(ctx, &ec2.ModifyVolumeInput{
			VolumeId: &seen.RootVolumeID, Size: root.VolumeSize, VolumeType: types.VolumeType(root.VolumeType), Iops: root.IOPS, Throughput: root.Throughput,
		})
		return err
	}
	return unsupported
}

func (e *EC2) set(ctx context.Context, id string, attribute ec2.ModifyInstanceAttributeInput) error {
	attribute.InstanceId = &id
	_, err := e.client.ModifyInstanceAttribute(ctx, &attribute)
	return err
}

// protect succeeds on a spot machine, which has no protection to set or clear.
func (e *EC2) protect(ctx context.Context, id string, attribute ec2.ModifyInstanceAttributeInput) error {
	if err := e.set(ctx, id, attribute); !fault.Is(err, "UnsupportedOperation", "spot") {
		return err
	}
	return nil
}

// setOnInterface turns to the primary interface if the machine has several.
func (e *EC2) setOnInterface(ctx context.Context, seen machine.Machine, attribute ec2.ModifyInstanceAttributeInput) error {
	err := e.set(ctx, seen.InstanceID, attribute)
	if fault.Is(err, "InvalidInstanceID", "multiple interfaces") {
		_, err = e.client.ModifyNetworkInterfaceAttribute(ctx, &ec2.ModifyNetworkInterfaceAttributeInput{
			NetworkInterfaceId: &seen.PrimaryNetworkInterfaceID, Groups: attribute.Groups, SourceDestCheck: attribute.SourceDestCheck,
		})
	}
	return err
}

func (e *EC2) setProfile(ctx context.Context, seen machine.Machine, to *types.IamInstanceProfileSpecification) error {
	reply, err := e.client.DescribeIamInstanceProfileAssociations(ctx, &ec2.DescribeIamInstanceProfileAssociationsInput{
		Filters: []types.Filter{filter("instance-id", seen.InstanceID)},
	})
	if err != nil {
		return err
	}
	for _, a := range reply.IamInstanceProfileAssociations {
		if a.State == types.IamInstanceProfileAssociationStateAssociating || a.State == types.IamInstanceProfileAssociationStateDisassociating {
			return ports.ErrPropagating
		}
	}
	for _, a := range reply.IamInstanceProfileAssociations {
		if a.State != types.IamInstanceProfileAssociationStateAssociated {
			continue
		}
		if seen.InstanceState == machine.StateRunning {
			_, err = e.client.ReplaceIamInstanceProfileAssociation(ctx, &ec2.ReplaceIamInstanceProfileAssociationInput{AssociationId: a.AssociationId, IamInstanceProfile: to})
			return err
		}
		if _, err := e.client.DisassociateIamInstanceProfile(ctx, &ec2.DisassociateIamInstanceProfileInput{AssociationId: a.AssociationId}); err != nil {
			return err
		}
	}
	_, err = e.client.AssociateIamInstanceProfile(ctx, &ec2.AssociateIamInstanceProfileInput{InstanceId: &seen.InstanceID, IamInstanceProfile: to})
	return err
}

func (e *EC2) setMetadata(ctx context.Context, id string, want machine.MetadataOptions, change machine.Change) error {
	o := metadataOptions(want)
	input := &ec2.ModifyInstanceMetadataOptionsInput{
		InstanceId: &id, HttpEndpoint: o.HttpEndpoint, HttpTokens: o.HttpTokens, HttpProtocolIpv6: o.HttpProtocolIpv6,
		HttpPutResponseHopLimit: o.HttpPutResponseHopLimit, InstanceMetadataTags: o.InstanceMetadataTags,
	}
	_, err := e.client.ModifyInstanceMetadataOptions(ctx, input)
	// Where that option is the very change, dropping it would leave the plan as it is for ever.
	if refusesMetadataTags(err) && change.Field != "metadata-options.instance-metadata-tags" {
		input.InstanceMetadataTags = ""
		_, err = e.client.ModifyInstanceMetadataOptions(ctx, input)
	}
	return err
}

func (e *EC2) retag(ctx context.Context, change machine.Change) (err error) {
	resources := []string{change.Resource}
	if len(change.Remove) == 0 {
		_, err = e.client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: resources, Tags: tagList(change.Set)})
		return err
	}
	input := &ec2.DeleteTagsInput{Resources: resources}
	for _, key := range change.Remove {
		input.Tags = append(input.Tags, types.Tag{Key: &key})
	}
	_, err = e.client.DeleteTags(ctx, input)
	return err
}
