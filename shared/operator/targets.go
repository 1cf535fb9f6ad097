package operator

// DeploymentTarget (Muster's own, as is all of this file) is how far one instance has come in a deployment.
type DeploymentTarget struct {
	InstanceId string
	// CommandId is empty until the command is issued.
	CommandId string `json:",omitempty"`
	// Status is the command's.
	Status string
}

// DescribeDeploymentTargetsRequest lists the instances that a deployment has reached, at far fewer reads than DescribeCommands.
type DescribeDeploymentTargetsRequest struct {
	DeploymentId string
	Page
}

// DescribeDeploymentTargetsResult is one page of targets.
type DescribeDeploymentTargetsResult struct {
	Targets   []DeploymentTarget
	NextToken string `json:",omitempty"`
}
