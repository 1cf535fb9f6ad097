package operator

import "muster/shared/protocol"

// Stack is a set of layers and instances that run one set of cookbooks.
type Stack struct {
	StackId               string
	Name                  string
	Arn                   string
	Region                string
	CustomJson            string `json:",omitempty"`
	ConfigurationManager  ConfigurationManager
	UseCustomCookbooks    bool
	CustomCookbooksSource CookbooksSource
	AgentVersion          string `json:",omitempty"`
	CreatedAt             Time
	KeptStackFields

	// Muster's own.
	// AgentReleaseId is the release that new hosts install. If it is empty, that is the current one.
	AgentReleaseId  string `json:",omitempty"`
	CookbooksSha256 string `json:",omitempty"`
	// Configuration is the number of the current one.
	Configuration int64      `json:",omitempty"`
	Candidate     *Candidate `json:",omitempty"`
	// Settings has every value filled in, defaults included.
	Settings Settings
	Notify   []Webhook `json:",omitempty"`
	// Alarm is set while most of the stack is silent, or its custom JSON cannot be read.
	Alarm string `json:",omitempty"`
	// LocalMachines says that starting a machine needs AllowLocalMachines.
	LocalMachines bool `json:",omitempty"`
}

// ConfigurationManager selects the dialect: Name is Chef, and Version is 11.10, 12 or 18.
type ConfigurationManager struct {
	Name    string `json:",omitempty"`
	Version string `json:",omitempty"`
}

// Settings are Muster's own settings of a stack. One that is left out has its default, or in an update keeps its value.
type Settings struct {
	// HeartbeatSeconds is the stack file's settings.heartbeat (60).
	HeartbeatSeconds int `json:",omitempty"`
	// SilenceTimeoutSeconds is settings.silence-timeout (300): silence for this long is connection_lost.
	SilenceTimeoutSeconds int `json:",omitempty"`
	// AnswerTimeoutSeconds is settings.answer-timeout (180): the wait for an agent to acknowledge a command.
	AnswerTimeoutSeconds int `json:",omitempty"`
	// RunTimeoutSeconds is settings.run-timeout (3600): the longest run of any command but Shutdown.
	RunTimeoutSeconds int `json:",omitempty"`
	// BootTimeoutSeconds is settings.boot-timeout: the wait for a launched machine's agent to check in.
	BootTimeoutSeconds int `json:",omitempty"`
	// RetentionSeconds is settings.retention (30 days): how long history, commands, logs, deployments and activity are kept.
	RetentionSeconds int `json:",omitempty"`
	// ConfigureWaitSeconds is settings.configure-wait (30): how long arrivals wait for instances still setting up.
	ConfigureWaitSeconds int `json:",omitempty"`
	// ConfigureBy is settings.configure-by: doorbell (the default), or heartbeat to spare the rings that are charged.
	ConfigureBy string `json:",omitempty"`
	// AuditSeconds is settings.audit: how often each host is audited for drift. Without it, audits run only when asked for.
	AuditSeconds int `json:",omitempty"`
	// Enforce is settings.enforce (false): a host on which an audit finds drift is converged.
	Enforce *bool `json:",omitempty"`
	// CatchUp is settings.catch-up (true): a host makes up the deployments that it missed.
	CatchUp *bool `json:",omitempty"`
	// Core switches steps of core setup on or off, by the names of protocol.CoreSteps.
	Core map[string]bool `json:",omitempty"`
}

// CreateStackRequest makes an empty stack. Names are unique, without regard to case.
type CreateStackRequest struct {
	KeptStackFields
	Name                 string
	Region               string                `json:",omitempty"`
	AgentVersion         string                `json:",omitempty"`
	CustomJson           *string               `json:",omitempty"`
	ConfigurationManager *ConfigurationManager `json:",omitempty"`
	Settings             *Settings             `json:",omitempty"` // Muster's own
	CookbooksFields
}

// CreateStackResult names the new stack.
type CreateStackResult struct{ StackId string }

// UpdateStackRequest changes the fields that it gives.
type UpdateStackRequest struct {
	KeptStackFields
	StackId              string
	Name                 string                `json:",omitempty"`
	AgentVersion         *string               `json:",omitempty"`
	CustomJson           *string               `json:",omitempty"`
	ConfigurationManager *ConfigurationManager `json:",omitempty"`
	Settings             *Settings             `json:",omitempty"` // Muster's own
	CookbooksFields
}

// DeleteStackRequest deletes a stack that has no layers and no instances.
type DeleteStackRequest struct{ StackId string }

// DescribeStacksRequest lists the named stacks, or all of them, in order of name.
type DescribeStacksRequest struct {
	StackIds []string `json:",omitempty"`
	Names    []string `json:",omitempty"` // Muster's own
	Page
}

// DescribeStacksResult is one page of stacks.
type DescribeStacksResult struct {
	Stacks    []Stack
	NextToken string `json:",omitempty"`
}

// ApplyStackRequest (Muster's own) makes the named stack, its layers and its
// cookbooks match the request, all at once or not at all. The stack is created if
// need be, and layers that are not listed are deleted. Instances follow in a commit
// each; repeating the request finishes what a fault or Remaining left.
type ApplyStackRequest struct {
	Name                 string
	AgentVersion         string                `json:",omitempty"`
	CustomJson           string                `json:",omitempty"`
	ConfigurationManager *ConfigurationManager `json:",omitempty"`
	Settings             Settings
	Layers               []LayerSpec `json:",omitempty"`
	// Secrets replace those of the stack's configuration. No reply shows them.
	Secrets []Secret `json:",omitempty"`
	// Notify replaces the stack's webhooks.
	Notify []WebhookSpec `json:",omitempty"`
	// Apps that are not listed are deleted, and undeployed.
	Apps []DeclaredApp `json:",omitempty"`
	// Instances are launched. Those that an earlier ApplyStack declared, and this one does not, are deleted.
	Instances []InstanceSpec `json:",omitempty"`
	// CookbooksSha256 names an archive that was uploaded through CreateCookbooksUpload.
	CookbooksSha256 string `json:",omitempty"`
	// ChefRepo replaces the stack's roles, environments and data bags. Layers may then list role[NAME].
	ChefRepo protocol.ChefRepo `json:",omitzero"`
	// DataBagSecret opens the encrypted items of ChefRepo. It is a secret, and takes the same stand-ins as the others.
	DataBagSecret string `json:",omitempty"`
	// Rollout makes a new configuration a candidate, which becomes current once a converge of the online hosts has passed.
	// Without a Batch, that goes one host at a time. A request whose configuration is the halted candidate's resumes its rollout, even without this.
	Rollout *Rolling `json:",omitempty"`
	// DryRun only lists the changes. It needs no upload, and checks recipes only
	// against cookbooks that were published before.
	DryRun bool `json:",omitempty"`
	// MissingBuiltIn lists the layer types' recipes that the archive lacks, so that a dry run's Runs are right before the upload.
	MissingBuiltIn []string `json:",omitempty"`
	// IfVersion, from a dry run's result, refuses the request if the stack has changed since.
	IfVersion *int64 `json:",omitempty"`
	// MayDisrupt, if given, refuses the request if it would stop, replace or delete an
	// instance, unless that Action is listed here under the hostname.
	MayDisrupt map[string]string `json:",omitzero"`
	LocalConsent
}

// ApplyStackResult lists what changed, or would.
type ApplyStackResult struct {
	StackId string `json:",omitempty"`
	// Version is the stack's before the request; 0 if there was none.
	Version int64
	Changes []Change
	// Runs are the recipes that the request runs. Other changes wait for each host's next command.
	Runs []PlannedRun `json:",omitempty"`
	// Warnings say what the request loses or sets off, beyond what Changes show.
	Warnings []string `json:",omitempty"`
	// Rollout is set if the request converges hosts.
	Rollout *PlannedRollout `json:",omitempty"`
	// DropsCandidate is the number of the halted candidate that the request drops.
	DropsCandidate int64 `json:",omitempty"`
	// UnderWay names the instances whose machines have yet to follow an earlier request.
	UnderWay []string `json:",omitempty"`
	// LocalMachines names the instances for which the request needs AllowLocalMachines.
	LocalMachines []string `json:",omitempty"`
	// Unread names the instances whose machines EC2 did not show in time. Their drift is not known.
	Unread []string `json:",omitempty"`
	// LayersLeft are not listed, but stay until the instances have left them. The next request then deletes them.
	LayersLeft []string `json:",omitempty"`
	// Remaining counts the changes for which there was no time. Send the request again, without IfVersion.
	Remaining int `json:",omitempty"`
}

// PlannedRun is one list of recipes that ApplyStack has some hosts run.
type PlannedRun struct {
	// Event is undeploy, converge, shutdown, setup or configure. A host may run Configure several times.
	Event string
	// App is the short name of the app that is undeployed.
	App     string `json:",omitempty"`
	Recipes []string
	Hosts   int
}

// Change is one thing that ApplyStack creates, updates or deletes.
type Change struct {
	Action string // Create, Update, Restart, Replace or Delete
	Kind   string // stack, layer, app, cookbooks, secrets, webhook or instance
	Name   string
	Fields []FieldChange `json:",omitempty"`
}

// FieldChange is one value that changes, under its name in the stack file.
type FieldChange struct {
	Field string
	From  string `json:",omitempty"`
	To    string `json:",omitempty"`
	// Action, for an instance's field, is what this field alone would cause.
	Action string `json:",omitempty"`
	// Drift says that the machine was changed outside Muster.
	Drift bool `json:",omitempty"`
}

// CreateCookbooksUploadRequest (Muster's own) asks where to put a cookbook archive.
type CreateCookbooksUploadRequest struct {
	Sha256 string
	Size   int64
}

// CreateCookbooksUploadResult is where to PUT the archive, with which headers. Url
// may be relative to the endpoint, and is empty if the server has the archive already.
type CreateCookbooksUploadResult struct {
	Url     string            `json:",omitempty"`
	Headers map[string]string `json:",omitempty"`
}
