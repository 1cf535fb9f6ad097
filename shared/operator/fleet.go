package operator

import "muster/shared/protocol"

// Scope (Muster's own, as is all of this file) chooses the hosts of a deployment, and says how it goes through them.
// It has the named instances, or the online instances of the named layers, or else those of the stack.
type Scope struct {
	StackId     string
	InstanceIds []string `json:",omitempty"`
	LayerIds    []string `json:",omitempty"`
	Rolling     Rolling  `json:",omitzero"`
	Comment     string   `json:",omitempty"`
}

// ExecuteProgramRequest runs one program as root, without a shell. Its output is the command's log.
type ExecuteProgramRequest struct {
	Scope
	// Program is the program, and then its arguments.
	Program []string
}

// PatchInstancesRequest installs the updates that the hosts' package managers offer. Without a Batch, it goes one host at a time.
type PatchInstancesRequest struct {
	Scope
	// Reboot also reboots each host that needs it.
	Reboot bool `json:",omitempty"`
	// WhyRun only lists the updates, on all hosts at once.
	WhyRun bool `json:",omitempty"`
}

// RebootInstancesRequest has agents reboot their hosts. Without a Batch, it goes one host at a time.
type RebootInstancesRequest struct {
	Scope
	// Registered includes the registered hosts of the layers. Otherwise, such a host reboots only if it is named.
	Registered bool `json:",omitempty"`
}

// PreviewStackRequest runs a why-run of converge with a configuration that is not published. The
// configuration's fields are those of ApplyStackRequest. The cookbooks must have been uploaded.
type PreviewStackRequest struct {
	Name                 string
	CustomJson           string                `json:",omitempty"`
	ConfigurationManager *ConfigurationManager `json:",omitempty"`
	Layers               []LayerSpec           `json:",omitempty"`
	Secrets              []Secret              `json:",omitempty"`
	CookbooksSha256      string                `json:",omitempty"`
	ChefRepo             protocol.ChefRepo     `json:",omitzero"`
	DataBagSecret        string                `json:",omitempty"`
	// InstanceIds or LayerIds choose hosts as in a Scope.
	InstanceIds []string `json:",omitempty"`
	LayerIds    []string `json:",omitempty"`
}

// PlannedRollout is the converge that an ApplyStack starts, or would.
type PlannedRollout struct {
	// Configuration is the number of the one that is rolled out.
	Configuration int64
	// Resumes says that this is the candidate whose rollout had halted.
	Resumes bool `json:",omitempty"`
	Hosts   int
	Rolling Rolling
	// DeploymentId is empty in a dry run.
	DeploymentId string `json:",omitempty"`
}

// RollbackConfigurationRequest drops the stack's candidate, or else makes the configuration before the
// current one current. It then converges the hosts that differ, by default in the last rollout's batches.
type RollbackConfigurationRequest struct {
	StackId string
	Rolling Rolling `json:",omitzero"`
	DryRun  bool    `json:",omitempty"`
	// IfVersion, from a dry run's result, refuses the request if the stack has changed since.
	IfVersion *int64 `json:",omitempty"`
}

// RollbackConfigurationResult says what the rollback does, or would.
type RollbackConfigurationResult struct {
	// From and To are the numbers of configurations. DropsCandidate says that From was the candidate.
	From, To       int64
	DropsCandidate bool `json:",omitempty"`
	// Hostnames are the hosts that converge, in order. If there are none, there is no deployment.
	Hostnames    []string `json:",omitempty"`
	Rolling      Rolling
	Warnings     []string `json:",omitempty"`
	Version      int64
	DeploymentId string `json:",omitempty"`
}
