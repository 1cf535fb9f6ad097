package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/jsii-runtime-go"

	"muster/shared/installation"
	"muster/shared/protocol"
)

// addHosts adds the doorbell, and the roles with which hosts' SSM agents hear it.
func (i *Installation) addHosts() {
	i.document = awsssm.NewCfnDocument(i.scope, jsii.String("Doorbell"), &awsssm.CfnDocumentProps{
		DocumentType: jsii.String("Command"), UpdateMethod: jsii.String("NewVersion"), Content: doorbell(),
	}).Ref()

	// AmazonSSMManagedInstanceCore would also let every host read Parameter Store.
	i.HostPolicy = i.newManagedPolicy("HostPolicy", "What the SSM agent needs to receive Run Command",
		allow("ssm:UpdateInstanceInformation", "ssm:ListInstanceAssociations").
			onAny(hostsComeLater, i.arn("ssm", "managed-instance/*"), i.arn("ec2", "instance/*")),
		allow("ssmmessages:CreateControlChannel", "ssmmessages:OpenControlChannel",
			"ec2messages:GetEndpoint", "ec2messages:GetMessages", "ec2messages:AcknowledgeMessage",
			"ec2messages:SendReply", "ec2messages:FailMessage", "ec2messages:DeleteMessage").
			onAny("SSM's two message services take no resource.", everything()))
	policies := &[]awsiam.IManagedPolicy{i.HostPolicy}

	i.hostRole = awsiam.NewRole(i.scope, jsii.String("OnPremisesHost"), &awsiam.RoleProps{
		Description: jsii.String("For hosts that Muster enrols through an SSM activation"), ManagedPolicies: policies,
		AssumedBy: service("ssm").WithConditions(&map[string]any{
			"StringEquals": map[string]any{"aws:SourceAccount": awscdk.Aws_ACCOUNT_ID()},
			"ArnLike":      map[string]any{"aws:SourceArn": i.arn("ssm", "*")},
		}),
	})
	i.InstanceProfile = awsiam.NewInstanceProfile(i.scope, jsii.String("InstanceProfile"), &awsiam.InstanceProfileProps{
		Role: awsiam.NewRole(i.scope, jsii.String("EC2Host"), &awsiam.RoleProps{
			Description: jsii.String("For EC2 hosts that Muster manages"), ManagedPolicies: policies, AssumedBy: service("ec2"),
		}),
	})
}

// doorbell is the SSM document. SSM pastes the parameter into the script, so it comes from a closed list.
func doorbell() map[string]any {
	return map[string]any{
		"schemaVersion": "2.2",
		"description":   "Tells the Muster agent that a command waits for it.",
		"parameters": map[string]any{
			installation.DocumentParameter: map[string]any{
				"type": "String", "description": "The type of the command that waits.",
				"allowedValues": names(protocol.CommandTypes()), "allowedPattern": "^[a-z_]+$",
			},
		},
		"mainSteps": []any{map[string]any{
			"action": "aws:runShellScript", "name": "ring",
			"inputs": map[string]any{
				"timeoutSeconds": "60",
				"runCommand": []string{
					`PATH="$PATH:/usr/local/bin"`,
					`echo "Ringing for {{ ` + installation.DocumentParameter + ` }}"`,
					// To SSM, some exit codes mean a reboot or a timeout.
					`muster-agent ring || exit 1`,
				},
			},
		}},
	}
}
