package access

import (
	"slices"
	"strings"

	"muster/shared/operator"
)

// needs says, apart from the product's own table, which level each operation takes. It follows OpsWorks' guide where that had the operation.
var needs = map[operator.Level]string{
	operator.LevelShow: `DescribeStacks DescribeActivity DescribeStackStatus DescribeLayers DescribeJoinTokens DescribeMyUserProfile UpdateMyUserProfile
		DescribeAgentVersions DescribeInstances DescribeInstanceHistory DescribeInstanceSummaries DescribeInstanceUsage DescribeDoorbells
		DescribeTimeBasedAutoScaling DescribeLoadBasedAutoScaling DescribeRdsDbInstances DescribeVolumes DescribeElasticIps DescribeApps
		DescribeDeployments DescribeCommands DescribeCommandLog DescribeDeploymentTargets ListTags DescribeStackSummary
		DescribeStackProvisioningParameters DescribeOperatingSystems DescribeServiceErrors DescribeDamage DescribeAlertDeliveries`,
	operator.LevelDeploy: `CreateDeployment CancelDeployment UpdateApp`,
	operator.LevelManage: `UpdateStack DeleteStack ApplyStack PreviewStack RollbackConfiguration CreateCookbooksUpload CreateLayer UpdateLayer DeleteLayer
		CreateJoinToken DeleteJoinToken SetPermission DescribePermissions AssignInstance UnassignInstance DeregisterInstance CreateInstance UpdateInstance
		StartInstance StopInstance RebootInstance DeleteInstance StartStack StopStack SetTimeBasedAutoScaling SetLoadBasedAutoScaling
		RegisterRdsDbInstance UpdateRdsDbInstance DeregisterRdsDbInstance RegisterVolume UpdateVolume DeregisterVolume AssignVolume UnassignVolume
		RegisterElasticIp UpdateElasticIp DeregisterElasticIp AssociateElasticIp DisassociateElasticIp CreateApp DeleteApp ExecuteProgram PatchInstances
		RebootInstances TagResource UntagResource GetHostnameSuggestion SendTestAlert`,
	operator.LevelAdmin: `CreateStack CloneStack CreateUserProfile UpdateUserProfile DeleteUserProfile DescribeUserProfiles
		CreateAccessKey UpdateAccessKey DeleteAccessKey DescribeAccessKeys ExportRecords ExportBlobs BeginRestore ClearRecords ImportBlobs ImportRecords
		BeginBackup EndBackup RecordBackup FinishRestore DescribeInstallation DescribeAccount DescribeDeadLetters RedriveDeadLetters DeleteDeadLetters`,
}

// withoutAStack may be sent by any caller without naming a stack.
const withoutAStack = "DescribeStacks DescribeMyUserProfile UpdateMyUserProfile DescribePermissions DescribeAgentVersions DescribeOperatingSystems"

func among(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

func levelOf(operation string) operator.Level {
	for level, list := range needs {
		if among(list, operation) {
			return level
		}
	}
	return ""
}

// place is what a request is about.
type place string

const (
	ownStack   place = "shop"
	otherStack place = "secret-stack"
	noStack    place = "no stack"
)

// allowed says what a kind of caller may do. The first five have their level in the stack shop. The others have a policy of the first release, or its key.
func allowed(caller, operation string, at place) bool {
	reads := strings.HasPrefix(operation, "Describe") || among("ListTags GetHostnameSuggestion", operation)
	switch caller {
	case "denied-admin":
		return at != ownStack
	case "admin":
		return true
	case "viewer":
		return reads
	case "deployer":
		return reads || among("CreateDeployment CancelDeployment AssignInstance UnassignInstance", operation)
	}
	if at == noStack && among(withoutAStack, operation) {
		return true
	}
	enough := map[string][]operator.Level{
		"show": {operator.LevelShow}, "deploy": {operator.LevelShow, operator.LevelDeploy}, "manage": {operator.LevelShow, operator.LevelDeploy, operator.LevelManage},
	}
	return slices.Contains(enough[caller], levelOf(operation)) && (at == ownStack || operation == "CreateCookbooksUpload")
}
