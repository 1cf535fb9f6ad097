package operator

import (
	"reflect"
	"slices"
)

// Operation is one row of the table below. The server's routes, the client, OpsWorks' protocol,
// the IAM policies and the table in docs/api.md all come from it.
type Operation struct {
	Name            string
	Request, Result reflect.Type
	Level           Level
	Traits          Traits
	// StackFields are the fields of the request that lead to a stack. The caller needs the Level in each stack that they lead to.
	// A request that gives none of them is about the whole installation, and is for admins unless a trait says otherwise.
	StackFields []string
}

// Typed is an Operation whose types the compiler checks.
type Typed[Request, Result any] struct{ Operation }

// Level is one of OpsWorks' permission levels. A caller has one in each stack, and an operation needs one.
type Level string

// The levels, from the lowest. LevelDeny refuses even an admin. LevelAdmin is above any stack.
const (
	LevelDeny   Level = "deny"
	LevelShow   Level = "show"
	LevelDeploy Level = "deploy"
	LevelManage Level = "manage"
	LevelAdmin  Level = "admin"
)

var ranks = []Level{LevelShow, LevelDeploy, LevelManage, LevelAdmin}

// Allows reports whether a caller who has the level may do what needs another.
func (l Level) Allows(needed Level) bool {
	return slices.Contains(ranks, needed) && slices.Index(ranks, l) >= slices.Index(ranks, needed)
}

// Traits are what else is true of an operation.
type Traits uint8

const (
	// InOpsWorks says that OpsWorks had the operation.
	InOpsWorks Traits = 1 << iota
	// InDeployerPolicy says that the deployers' IAM policy has it, beyond those that only read.
	InDeployerPolicy
	// Repeatable says that a client may send it again when the outcome is unknown, as it may any that only reads.
	Repeatable
	// Restores says that it is a step of a restore, and so runs while other changes are refused.
	Restores
	// ForEveryone says that any caller may send it without naming a stack. Its reply leaves out what the caller may not see.
	ForEveryone
	// InAnyStack says that the Level in any one stack is enough, as the request names none.
	InAnyStack
)

// Is reports whether the operation has a trait.
func (o Operation) Is(trait Traits) bool { return o.Traits&trait != 0 }

// The operations.
var (
	CreateStack           = define[CreateStackRequest, CreateStackResult]("CreateStack", LevelAdmin, InOpsWorks)
	CloneStack            = define[CloneStackRequest, CreateStackResult]("CloneStack", LevelAdmin, InOpsWorks, "SourceStackId")
	UpdateStack           = define[UpdateStackRequest, Empty]("UpdateStack", LevelManage, InOpsWorks, "StackId")
	DeleteStack           = define[DeleteStackRequest, Empty]("DeleteStack", LevelManage, InOpsWorks, "StackId")
	DescribeStacks        = define[DescribeStacksRequest, DescribeStacksResult]("DescribeStacks", LevelShow, InOpsWorks|ForEveryone, "StackIds", "Names")
	DescribeActivity      = define[DescribeActivityRequest, DescribeActivityResult]("DescribeActivity", LevelShow, 0, "StackId")
	ApplyStack            = define[ApplyStackRequest, ApplyStackResult]("ApplyStack", LevelManage, 0, "Name")
	CreateCookbooksUpload = define[CreateCookbooksUploadRequest, CreateCookbooksUploadResult]("CreateCookbooksUpload", LevelManage, Repeatable|InAnyStack)

	DescribeStackStatus   = define[DescribeStackStatusRequest, DescribeStackStatusResult]("DescribeStackStatus", LevelShow, 0, "StackId")
	PreviewStack          = define[PreviewStackRequest, CreateDeploymentResult]("PreviewStack", LevelManage, 0, "Name")
	RollbackConfiguration = define[RollbackConfigurationRequest, RollbackConfigurationResult]("RollbackConfiguration", LevelManage, 0, "StackId")

	CreateLayer    = define[CreateLayerRequest, CreateLayerResult]("CreateLayer", LevelManage, InOpsWorks, "StackId")
	UpdateLayer    = define[UpdateLayerRequest, Empty]("UpdateLayer", LevelManage, InOpsWorks, "LayerId")
	DeleteLayer    = define[DeleteLayerRequest, Empty]("DeleteLayer", LevelManage, InOpsWorks, "LayerId")
	DescribeLayers = define[DescribeLayersRequest, DescribeLayersResult]("DescribeLayers", LevelShow, InOpsWorks, "StackId", "LayerIds")

	CreateJoinToken    = define[CreateJoinTokenRequest, CreateJoinTokenResult]("CreateJoinToken", LevelManage, 0, "StackId")
	DescribeJoinTokens = define[DescribeJoinTokensRequest, DescribeJoinTokensResult]("DescribeJoinTokens", LevelShow, 0, "StackId")
	DeleteJoinToken    = define[DeleteJoinTokenRequest, Empty]("DeleteJoinToken", LevelManage, 0, "TokenId")

	CreateUserProfile     = define[UserProfileRequest, CreateUserProfileResult]("CreateUserProfile", LevelAdmin, InOpsWorks)
	UpdateUserProfile     = define[UserProfileRequest, Empty]("UpdateUserProfile", LevelAdmin, InOpsWorks)
	DeleteUserProfile     = define[DeleteUserProfileRequest, Empty]("DeleteUserProfile", LevelAdmin, InOpsWorks)
	DescribeUserProfiles  = define[DescribeUserProfilesRequest, DescribeUserProfilesResult]("DescribeUserProfiles", LevelAdmin, InOpsWorks)
	DescribeMyUserProfile = define[Empty, DescribeMyUserProfileResult]("DescribeMyUserProfile", LevelShow, InOpsWorks|ForEveryone)
	UpdateMyUserProfile   = define[UpdateMyUserProfileRequest, Empty]("UpdateMyUserProfile", LevelShow, InOpsWorks|ForEveryone)
	SetPermission         = define[SetPermissionRequest, Empty]("SetPermission", LevelManage, InOpsWorks, "StackId")
	DescribePermissions   = define[DescribePermissionsRequest, DescribePermissionsResult]("DescribePermissions", LevelManage, InOpsWorks|ForEveryone, "StackId")

	CreateAccessKey    = define[AccessKeyRequest, CreateAccessKeyResult]("CreateAccessKey", LevelAdmin, 0, "StackId")
	UpdateAccessKey    = define[UpdateAccessKeyRequest, AccessKey]("UpdateAccessKey", LevelAdmin, 0, "StackId")
	DeleteAccessKey    = define[DeleteAccessKeyRequest, AccessKey]("DeleteAccessKey", LevelAdmin, 0)
	DescribeAccessKeys = define[DescribeAccessKeysRequest, DescribeAccessKeysResult]("DescribeAccessKeys", LevelAdmin, 0)

	DescribeAgentVersions = define[DescribeAgentVersionsRequest, DescribeAgentVersionsResult]("DescribeAgentVersions", LevelShow, InOpsWorks|ForEveryone, "StackId")

	AssignInstance            = define[AssignInstanceRequest, Accepted]("AssignInstance", LevelManage, InOpsWorks|InDeployerPolicy, "InstanceId")
	UnassignInstance          = define[UnassignInstanceRequest, Accepted]("UnassignInstance", LevelManage, InOpsWorks|InDeployerPolicy, "InstanceId")
	DeregisterInstance        = define[DeregisterInstanceRequest, Accepted]("DeregisterInstance", LevelManage, InOpsWorks, "InstanceId")
	DescribeInstances         = define[DescribeInstancesRequest, DescribeInstancesResult]("DescribeInstances", LevelShow, InOpsWorks, "StackId", "LayerId", "InstanceIds")
	DescribeInstanceHistory   = define[DescribeInstanceHistoryRequest, DescribeInstanceHistoryResult]("DescribeInstanceHistory", LevelShow, 0, "InstanceId")
	DescribeInstanceSummaries = define[DescribeInstanceSummariesRequest, DescribeInstanceSummariesResult]("DescribeInstanceSummaries", LevelShow, 0, "StackId")
	DescribeInstanceUsage     = define[DescribeInstanceUsageRequest, DescribeInstanceUsageResult]("DescribeInstanceUsage", LevelShow, 0, "InstanceIds")
	DescribeDoorbells         = define[DescribeDoorbellsRequest, DescribeDoorbellsResult]("DescribeDoorbells", LevelShow, 0, "StackId")

	CreateInstance = define[CreateInstanceRequest, CreateInstanceResult]("CreateInstance", LevelManage, InOpsWorks, "StackId")
	UpdateInstance = define[UpdateInstanceRequest, Accepted]("UpdateInstance", LevelManage, InOpsWorks, "InstanceId")
	StartInstance  = define[StartInstanceRequest, Accepted]("StartInstance", LevelManage, InOpsWorks, "InstanceId")
	StopInstance   = define[StopInstanceRequest, Accepted]("StopInstance", LevelManage, InOpsWorks, "InstanceId")
	RebootInstance = define[RebootInstanceRequest, Accepted]("RebootInstance", LevelManage, InOpsWorks, "InstanceId")
	DeleteInstance = define[DeleteInstanceRequest, Accepted]("DeleteInstance", LevelManage, InOpsWorks, "InstanceId")
	StartStack     = define[StartStackRequest, Empty]("StartStack", LevelManage, InOpsWorks, "StackId")
	StopStack      = define[StopStackRequest, Empty]("StopStack", LevelManage, InOpsWorks, "StackId")

	SetTimeBasedAutoScaling      = define[TimeBasedAutoScalingConfiguration, Empty]("SetTimeBasedAutoScaling", LevelManage, InOpsWorks, "InstanceId")
	DescribeTimeBasedAutoScaling = define[DescribeTimeBasedAutoScalingRequest, DescribeTimeBasedAutoScalingResult]("DescribeTimeBasedAutoScaling", LevelShow, InOpsWorks, "InstanceIds")
	SetLoadBasedAutoScaling      = define[LoadBasedAutoScalingConfiguration, Empty]("SetLoadBasedAutoScaling", LevelManage, InOpsWorks, "LayerId")
	DescribeLoadBasedAutoScaling = define[DescribeLoadBasedAutoScalingRequest, DescribeLoadBasedAutoScalingResult]("DescribeLoadBasedAutoScaling", LevelShow, InOpsWorks, "LayerIds")

	RegisterRdsDbInstance   = define[RegisterRdsDbInstanceRequest, Empty]("RegisterRdsDbInstance", LevelManage, InOpsWorks, "StackId")
	UpdateRdsDbInstance     = define[UpdateRdsDbInstanceRequest, Empty]("UpdateRdsDbInstance", LevelManage, InOpsWorks, "RdsDbInstanceArn")
	DeregisterRdsDbInstance = define[DeregisterRdsDbInstanceRequest, Empty]("DeregisterRdsDbInstance", LevelManage, InOpsWorks, "RdsDbInstanceArn")
	DescribeRdsDbInstances  = define[DescribeRdsDbInstancesRequest, DescribeRdsDbInstancesResult]("DescribeRdsDbInstances", LevelShow, InOpsWorks, "StackId")

	RegisterVolume   = define[RegisterVolumeRequest, RegisterVolumeResult]("RegisterVolume", LevelManage, InOpsWorks, "StackId")
	UpdateVolume     = define[UpdateVolumeRequest, Empty]("UpdateVolume", LevelManage, InOpsWorks, "VolumeId")
	DeregisterVolume = define[VolumeRequest, Empty]("DeregisterVolume", LevelManage, InOpsWorks, "VolumeId")
	AssignVolume     = define[AssignVolumeRequest, Empty]("AssignVolume", LevelManage, InOpsWorks, "VolumeId", "InstanceId")
	UnassignVolume   = define[VolumeRequest, Empty]("UnassignVolume", LevelManage, InOpsWorks, "VolumeId")
	DescribeVolumes  = define[DescribeVolumesRequest, DescribeVolumesResult]("DescribeVolumes", LevelShow, InOpsWorks, "StackId", "InstanceId", "VolumeIds")

	RegisterElasticIp     = define[RegisterElasticIpRequest, RegisterElasticIpResult]("RegisterElasticIp", LevelManage, InOpsWorks, "StackId")
	UpdateElasticIp       = define[UpdateElasticIpRequest, Empty]("UpdateElasticIp", LevelManage, InOpsWorks, "ElasticIp")
	DeregisterElasticIp   = define[ElasticIpRequest, Empty]("DeregisterElasticIp", LevelManage, InOpsWorks, "ElasticIp")
	AssociateElasticIp    = define[AssociateElasticIpRequest, Empty]("AssociateElasticIp", LevelManage, InOpsWorks, "ElasticIp", "InstanceId")
	DisassociateElasticIp = define[ElasticIpRequest, Empty]("DisassociateElasticIp", LevelManage, InOpsWorks, "ElasticIp")
	DescribeElasticIps    = define[DescribeElasticIpsRequest, DescribeElasticIpsResult]("DescribeElasticIps", LevelShow, InOpsWorks, "StackId", "InstanceId", "Ips")

	CreateApp    = define[CreateAppRequest, CreateAppResult]("CreateApp", LevelManage, InOpsWorks, "StackId")
	UpdateApp    = define[UpdateAppRequest, Empty]("UpdateApp", LevelDeploy, InOpsWorks, "AppId")
	DeleteApp    = define[DeleteAppRequest, Empty]("DeleteApp", LevelManage, InOpsWorks, "AppId")
	DescribeApps = define[DescribeAppsRequest, DescribeAppsResult]("DescribeApps", LevelShow, InOpsWorks, "StackId", "AppIds")

	CancelDeployment    = define[CancelDeploymentRequest, Empty]("CancelDeployment", LevelDeploy, InDeployerPolicy, "DeploymentId")
	CreateDeployment    = define[CreateDeploymentRequest, CreateDeploymentResult]("CreateDeployment", LevelDeploy, InOpsWorks|InDeployerPolicy, "StackId", "AppId")
	DescribeDeployments = define[DescribeDeploymentsRequest, DescribeDeploymentsResult]("DescribeDeployments", LevelShow, InOpsWorks, "StackId", "AppId", "DeploymentIds")
	DescribeCommands    = define[DescribeCommandsRequest, DescribeCommandsResult]("DescribeCommands", LevelShow, InOpsWorks, "DeploymentId", "InstanceId", "CommandIds")
	DescribeCommandLog  = define[DescribeCommandLogRequest, DescribeCommandLogResult]("DescribeCommandLog", LevelShow, 0, "CommandId")

	DescribeDeploymentTargets = define[DescribeDeploymentTargetsRequest, DescribeDeploymentTargetsResult]("DescribeDeploymentTargets", LevelShow, 0, "DeploymentId")

	ExecuteProgram  = define[ExecuteProgramRequest, CreateDeploymentResult]("ExecuteProgram", LevelManage, 0, "StackId")
	PatchInstances  = define[PatchInstancesRequest, CreateDeploymentResult]("PatchInstances", LevelManage, 0, "StackId")
	RebootInstances = define[RebootInstancesRequest, CreateDeploymentResult]("RebootInstances", LevelManage, 0, "StackId")

	DescribeAlertDeliveries = define[StackRequest, AlertDeliveriesResult]("DescribeAlertDeliveries", LevelShow, 0, "StackId")
	SendTestAlert           = define[StackRequest, AlertDeliveriesResult]("SendTestAlert", LevelManage, 0, "StackId")

	TagResource   = define[TagResourceRequest, Empty]("TagResource", LevelManage, InOpsWorks, "ResourceArn")
	UntagResource = define[UntagResourceRequest, Empty]("UntagResource", LevelManage, InOpsWorks, "ResourceArn")
	ListTags      = define[ListTagsRequest, ListTagsResult]("ListTags", LevelShow, InOpsWorks, "ResourceArn")

	DescribeStackSummary                = define[StackRequest, DescribeStackSummaryResult]("DescribeStackSummary", LevelShow, InOpsWorks, "StackId")
	DescribeStackProvisioningParameters = define[StackRequest, DescribeStackProvisioningParametersResult]("DescribeStackProvisioningParameters", LevelShow, InOpsWorks, "StackId")
	GetHostnameSuggestion               = define[GetHostnameSuggestionRequest, GetHostnameSuggestionResult]("GetHostnameSuggestion", LevelManage, InOpsWorks, "LayerId")
	DescribeOperatingSystems            = define[Empty, DescribeOperatingSystemsResult]("DescribeOperatingSystems", LevelShow, InOpsWorks|ForEveryone)
	DescribeServiceErrors               = define[DescribeServiceErrorsRequest, DescribeServiceErrorsResult]("DescribeServiceErrors", LevelShow, InOpsWorks, "StackId", "InstanceId", "ServiceErrorIds")

	BeginBackup   = define[Empty, BeginBackupResult]("BeginBackup", LevelAdmin, Repeatable)
	EndBackup     = define[EndBackupRequest, EndBackupResult]("EndBackup", LevelAdmin, Repeatable)
	RecordBackup  = define[RecordBackupRequest, Empty]("RecordBackup", LevelAdmin, Repeatable)
	ExportRecords = define[ExportRequest, ExportRecordsResult]("ExportRecords", LevelAdmin, Repeatable)
	ExportBlobs   = define[ExportRequest, ExportBlobsResult]("ExportBlobs", LevelAdmin, Repeatable)
	BeginRestore  = define[BeginRestoreRequest, BeginRestoreResult]("BeginRestore", LevelAdmin, Restores|Repeatable)
	ClearRecords  = define[RestoreRequest, RestoreResult]("ClearRecords", LevelAdmin, Restores|Repeatable)
	ImportBlobs   = define[RestoreRequest, RestoreResult]("ImportBlobs", LevelAdmin, Restores|Repeatable)
	ImportRecords = define[RestoreRequest, RestoreResult]("ImportRecords", LevelAdmin, Restores|Repeatable)
	FinishRestore = define[RestoreRequest, RestoreResult]("FinishRestore", LevelAdmin, Restores|Repeatable)

	DescribeDamage       = define[DescribeDamageRequest, DescribeDamageResult]("DescribeDamage", LevelShow, 0, "StackId")
	DescribeInstallation = define[Empty, DescribeInstallationResult]("DescribeInstallation", LevelAdmin, 0)
	DescribeAccount      = define[Empty, DescribeAccountResult]("DescribeAccount", LevelAdmin, 0)
	DescribeDeadLetters  = define[DeadLettersRequest, DeadLettersResult]("DescribeDeadLetters", LevelAdmin, 0)
	RedriveDeadLetters   = define[DeadLettersRequest, DeadLettersResult]("RedriveDeadLetters", LevelAdmin, 0)
	DeleteDeadLetters    = define[DeadLettersRequest, DeadLettersResult]("DeleteDeadLetters", LevelAdmin, 0)
)

var operations []Operation

func define[Request, Result any](name string, level Level, traits Traits, stackFields ...string) Typed[Request, Result] {
	if OnlyReads(name) {
		traits |= Repeatable
	}
	o := Operation{name, reflect.TypeFor[Request](), reflect.TypeFor[Result](), level, traits, stackFields}
	operations = append(operations, o)
	return Typed[Request, Result]{o}
}

// Operations lists every operation.
func Operations() []Operation { return slices.Clone(operations) }
