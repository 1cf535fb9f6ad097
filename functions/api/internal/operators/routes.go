package operators

import (
	"muster/shared/operator"
	"muster/shared/ports"
)

// routes gives each row of the table in shared/operator its handler.
var routes = []route{
	handleUpdate(operator.CreateStack, call.createStack),
	handleUpdate(operator.CloneStack, call.cloneStack),
	handleUpdate(operator.UpdateStack, call.updateStack),
	handle(operator.DeleteStack, call.deleteStack),
	handle(operator.DescribeStacks, call.describeStacks),
	handle(operator.DescribeActivity, call.describeActivity),
	handle(operator.ApplyStack, call.applyStack),
	handle(operator.CreateCookbooksUpload, call.createCookbooksUpload),

	handle(operator.DescribeStackStatus, call.describeStackStatus),
	handle(operator.PreviewStack, call.previewStack),
	handle(operator.RollbackConfiguration, call.rollbackConfiguration),

	handleUpdate(operator.CreateLayer, call.createLayer),
	handleUpdate(operator.UpdateLayer, call.updateLayer),
	handle(operator.DeleteLayer, call.deleteLayer),
	{operator.DescribeLayers.Operation, decoding(call.describeLayers)}, // see definition.DescribedLayer

	handle(operator.CreateJoinToken, call.createJoinToken),
	handle(operator.DescribeJoinTokens, call.describeJoinTokens),
	handle(operator.DeleteJoinToken, call.deleteJoinToken),

	handle(operator.CreateUserProfile, call.createUserProfile),
	handle(operator.UpdateUserProfile, call.updateUserProfile),
	handle(operator.DeleteUserProfile, call.deleteUserProfile),
	handle(operator.DescribeUserProfiles, call.describeUserProfiles),
	handle(operator.DescribeMyUserProfile, call.describeMyUserProfile),
	handle(operator.UpdateMyUserProfile, call.updateMyUserProfile),
	handle(operator.SetPermission, call.setPermission),
	handle(operator.DescribePermissions, call.describePermissions),

	handle(operator.CreateAccessKey, call.createAccessKey),
	handle(operator.UpdateAccessKey, call.updateAccessKey),
	handle(operator.DeleteAccessKey, call.deleteAccessKey),
	handle(operator.DescribeAccessKeys, call.describeAccessKeys),

	handle(operator.DescribeAgentVersions, call.describeAgentVersions),

	handle(operator.AssignInstance, call.assignInstance),
	handle(operator.UnassignInstance, call.unassignInstance),
	handle(operator.DeregisterInstance, call.deregisterInstance),
	handle(operator.DescribeInstances, call.describeInstances),
	handle(operator.DescribeInstanceHistory, call.describeInstanceHistory),
	handle(operator.DescribeInstanceSummaries, call.describeInstanceSummaries),
	handle(operator.DescribeInstanceUsage, call.describeInstanceUsage),
	handle(operator.DescribeDoorbells, call.describeDoorbells),

	handle(operator.CreateInstance, call.createInstance),
	handleUpdate(operator.UpdateInstance, call.updateInstance),
	handle(operator.StartInstance, call.startInstance),
	handle(operator.StopInstance, call.stopInstance),
	handle(operator.RebootInstance, call.rebootInstance),
	handle(operator.DeleteInstance, call.deleteInstance),
	handle(operator.StartStack, call.startStack),
	handle(operator.StopStack, call.stopStack),

	handle(operator.SetTimeBasedAutoScaling, call.setTimeBasedAutoScaling),
	handle(operator.DescribeTimeBasedAutoScaling, call.describeTimeBasedAutoScaling),
	handle(operator.SetLoadBasedAutoScaling, call.setLoadBasedAutoScaling),
	handle(operator.DescribeLoadBasedAutoScaling, call.describeLoadBasedAutoScaling),

	handle(operator.RegisterRdsDbInstance, call.registerRdsDbInstance),
	handle(operator.UpdateRdsDbInstance, call.updateRdsDbInstance),
	handle(operator.DeregisterRdsDbInstance, call.deregisterRdsDbInstance),
	handle(operator.DescribeRdsDbInstances, call.describeRdsDbInstances),

	handle(operator.RegisterVolume, call.registerVolume),
	handle(operator.UpdateVolume, call.updateVolume),
	handle(operator.DeregisterVolume, call.deregisterVolume),
	handle(operator.AssignVolume, call.assignVolume),
	handle(operator.UnassignVolume, call.unassignVolume),
	handle(operator.DescribeVolumes, call.describeVolumes),

	handle(operator.RegisterElasticIp, call.registerElasticIP),
	handle(operator.UpdateElasticIp, call.updateElasticIP),
	handle(operator.DeregisterElasticIp, call.deregisterElasticIP),
	handle(operator.AssociateElasticIp, call.associateElasticIP),
	handle(operator.DisassociateElasticIp, call.disassociateElasticIP),
	handle(operator.DescribeElasticIps, call.describeElasticIPs),

	handle(operator.CreateApp, call.createApp),
	handleUpdate(operator.UpdateApp, call.updateApp),
	handle(operator.DeleteApp, call.deleteApp),
	handle(operator.DescribeApps, call.describeApps),

	handle(operator.CancelDeployment, call.cancelDeployment),
	handle(operator.CreateDeployment, call.createDeployment),
	handle(operator.DescribeDeployments, call.describeDeployments),
	handle(operator.DescribeCommands, call.describeCommands),
	handle(operator.DescribeCommandLog, call.describeCommandLog),

	handle(operator.DescribeDeploymentTargets, call.describeDeploymentTargets),

	handle(operator.ExecuteProgram, call.executeProgram),
	handle(operator.PatchInstances, call.patchInstances),
	handle(operator.RebootInstances, call.rebootInstances),

	handle(operator.DescribeAlertDeliveries, call.describeAlertDeliveries),
	handle(operator.SendTestAlert, call.sendTestAlert),

	handle(operator.TagResource, call.tagResource),
	handle(operator.UntagResource, call.untagResource),
	handle(operator.ListTags, call.listTags),

	handle(operator.DescribeStackSummary, call.describeStackSummary),
	handle(operator.DescribeStackProvisioningParameters, call.describeStackProvisioningParameters),
	handle(operator.GetHostnameSuggestion, call.getHostnameSuggestion),
	handle(operator.DescribeOperatingSystems, call.describeOperatingSystems),
	handle(operator.DescribeServiceErrors, call.describeServiceErrors),

	handle(operator.BeginBackup, call.beginBackup),
	handle(operator.EndBackup, call.endBackup),
	handle(operator.RecordBackup, call.recordBackup),
	handle(operator.ExportRecords, call.exportRecords),
	handle(operator.ExportBlobs, call.exportBlobs),
	handle(operator.BeginRestore, call.beginRestore),
	handle(operator.ClearRecords, restoreStep(call.clearRecords)),
	handle(operator.ImportBlobs, restoreStep(call.importBlobs)),
	handle(operator.ImportRecords, restoreStep(call.importRecords)),
	handle(operator.FinishRestore, restoreStep(call.finishRestore)),

	handle(operator.DescribeDamage, call.describeDamage),
	handle(operator.DescribeAccount, call.describeAccount),
	handle(operator.DescribeInstallation, call.describeInstallation),
	handle(operator.DescribeDeadLetters, deadLetters(ports.Keep)),
	handle(operator.RedriveDeadLetters, deadLetters(ports.Resend)),
	handle(operator.DeleteDeadLetters, deadLetters(ports.Drop)),
}
