package operator

// StackRequest names the stack of DescribeStackSummary or DescribeStackProvisioningParameters.
type StackRequest struct{ StackId string }

// DescribeStackSummaryResult counts what a stack has.
type DescribeStackSummaryResult struct{ StackSummary StackSummary }

// StackSummary is those counts.
type StackSummary struct {
	StackId, Name, Arn     string
	LayersCount, AppsCount int
	// InstancesCount goes by status, written as RunningSetup for running_setup.
	InstancesCount map[string]int
}

// DescribeStackProvisioningParametersResult says what a host needs in order to join, but for a join token.
type DescribeStackProvisioningParametersResult struct {
	// AgentInstallerUrl leads to the current agent for amd64, which installs itself. It is relative to the endpoint.
	AgentInstallerUrl string `json:",omitempty"`
	Parameters        map[string]string
}

// GetHostnameSuggestionRequest names a layer.
type GetHostnameSuggestionRequest struct{ LayerId string }

// GetHostnameSuggestionResult is the name that CreateInstance would now choose.
type GetHostnameSuggestionResult struct{ LayerId, Hostname string }

// DescribeOperatingSystemsResult lists what an instance can be launched with.
type DescribeOperatingSystemsResult struct{ OperatingSystems []OperatingSystem }

// OperatingSystem is one such choice.
type OperatingSystem struct {
	Name, Id, Type        string
	ConfigurationManagers []ConfigurationManager
	Supported             bool
}

// DescribeServiceErrorsRequest lists the present faults of machines, by exactly one of its first three fields.
type DescribeServiceErrorsRequest struct {
	StackId         string   `json:",omitempty"`
	InstanceId      string   `json:",omitempty"`
	ServiceErrorIds []string `json:",omitempty"`
	Page
}

// DescribeServiceErrorsResult is one page of faults.
type DescribeServiceErrorsResult struct {
	ServiceErrors []ServiceError
	NextToken     string `json:",omitempty"`
}

// ServiceError says why a machine did not start, stop or change. Its Type is the instance's status.
type ServiceError struct {
	ServiceErrorId, StackId, InstanceId string
	Type, Message                       string
	CreatedAt                           Time
}
