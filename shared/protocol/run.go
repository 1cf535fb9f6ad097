package protocol

import (
	"encoding/json"
	"time"
)

// Run is all that an agent needs to run one command. An instance without layers
// gets no recipes, cookbooks, custom JSON or saved node.
type Run struct {
	CommandID    string      `json:"command_id"`
	Type         CommandType `json:"type"`
	Cause        string      `json:"cause"`
	SentAt       time.Time   `json:"sent_at"`
	DeploymentID string      `json:"deployment_id,omitempty"`
	// By is the operator who asked for the command, or empty when Muster did.
	By string `json:"by,omitempty"`

	TimeoutSeconds int `json:"timeout_seconds"`
	// TimeoutSetting names the setting behind TimeoutSeconds, for the error message.
	TimeoutSetting string `json:"timeout_setting"`

	Stack Stack `json:"stack"`
	// Layers are all of the stack's. Self.LayerIDs says which this instance is in.
	Layers []Layer `json:"layers"`
	// Self is this instance as it is now. It replaces its own entry in the roster.
	Self Peer `json:"self"`
	// The stack's instances come as a blob that holds a gzipped Roster, or, when
	// Roster is nil, in Peers.
	Roster *Download `json:"roster,omitempty"`
	Peers  []Peer    `json:"peers,omitempty"`

	// Core lists the core setup steps that are switched on, from CoreSteps, and VolumesStep and UpdatesStep where they apply.
	Core []string `json:"core"`
	// Users are those who may log in to the stack's hosts.
	Users []User `json:"users,omitempty"`
	// Volumes are the instance's data volumes. If there are any, Core has VolumesStep.
	Volumes []Volume `json:"volumes,omitempty"`
	// Recipes is the whole run list, as cookbook::recipe or role[NAME].
	Recipes []string `json:"recipes,omitempty"`
	// Cookbooks is a gzipped tar with one top-level folder per cookbook. It holds
	// only folders, regular files and relative links that stay inside it.
	Cookbooks *Download `json:"cookbooks,omitempty"`
	// CookbookChanges are for a host that holds one of the stack's recent archives.
	CookbookChanges *CookbookChanges `json:"cookbook_changes,omitempty"`
	// ChefRepo is a gzipped ChefRepoBlob, and DataBagSecret opens its encrypted items.
	ChefRepo      *Download `json:"chef_repo,omitempty"`
	DataBagSecret string    `json:"data_bag_secret,omitempty"`
	// CustomJSON is the stack's, the layers' and the deployment's, already merged over the layers' attributes, and under the stack's secrets.
	CustomJSON json.RawMessage `json:"custom_json,omitempty"`
	// Node is the node that this instance last saved.
	Node *Download `json:"node,omitempty"`
	// Nodes is a gzipped Nodes, once any instance has saved one.
	Nodes     *Download  `json:"nodes,omitempty"`
	Databases []Database `json:"databases,omitempty"`
	// Apps are all of the stack's.
	Apps        []App        `json:"apps,omitempty"`
	HealthCheck *HealthCheck `json:"health_check,omitempty"`
	// Secrets are the values that must appear in no log, report or saved node.
	Secrets []string `json:"secrets,omitempty"`
	// WhyRun asks what would change. Nothing is changed, and no node is saved. A why-run of Converge may have
	// cookbooks that were never published, so it also leaves no history, last run or cookbooks on the host.
	WhyRun bool `json:"why_run,omitempty"`

	// Installs is what the run puts on the host, for the agent's Account. Its keys and values mean nothing to the agent.
	Installs map[string]string `json:"installs,omitempty"`
	// Program is what Exec runs: the program, and then its arguments.
	Program []string `json:"program,omitempty"`
	// RebootIfNeeded has Patch end with a reboot, on a host that needs one.
	RebootIfNeeded bool `json:"reboot_if_needed,omitempty"`
}

// Reboots reports whether the run, if all else goes well, ends with a reboot. needed is its Result.RebootNeeded.
// The agent then sends its StartRequest again once the host is back, to learn the health check.
func (r Run) Reboots(needed bool) bool {
	return !r.WhyRun && (r.Type == Reboot || r.Type == Patch && r.RebootIfNeeded && needed)
}

// Stack describes the stack to recipes.
type Stack struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	ARN    string `json:"arn"`
	Region string `json:"region"`
	// Chef is the dialect: "11.10", "12" or "18".
	Chef string `json:"chef"`
}

// Layer describes a layer to recipes and to core setup.
type Layer struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Shortname string   `json:"shortname"`
	Packages  []string `json:"packages,omitempty"`
	// Type is one of OpsWorks' built-in layer types, or empty for a custom layer.
	Type string `json:"type,omitempty"`
	// BuiltIn says that the layer runs its type's recipes from AWS's cookbooks.
	BuiltIn bool `json:"built_in,omitempty"`
	// RunList has the layer's Setup, Configure and Deploy lists, which a search shows as its hosts' run list.
	RunList []string `json:"run_list,omitempty"`
}

// Roster is a snapshot of a stack's instances, in order of hostname.
type Roster struct {
	Format int    `json:"format"`
	Peers  []Peer `json:"peers"`
}

// Peer is what the hosts of a stack know of one another.
type Peer struct {
	ID       string `json:"id"`
	Hostname string `json:"hostname"`
	Status   string `json:"status"`
	// LayerIDs are in the order in which they were assigned.
	LayerIDs     []string  `json:"layer_ids,omitempty"`
	PrivateIP    string    `json:"private_ip"`
	PublicIP     string    `json:"public_ip,omitempty"`
	OS           string    `json:"os,omitempty"`
	Architecture string    `json:"architecture,omitempty"`
	CPUs         int       `json:"cpus,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
	// Arrivals counts the times that the instance came online.
	Arrivals int `json:"arrivals,omitempty"`
	// EC2 is nil unless the instance has a machine that Muster launched.
	EC2 *EC2 `json:"ec2,omitempty"`
}

// EC2 is a launched machine as its peers see it.
type EC2 struct {
	InstanceID       string `json:"instance_id"`
	InstanceType     string `json:"instance_type,omitempty"`
	AMI              string `json:"ami,omitempty"`
	EBSOptimized     bool   `json:"ebs_optimized,omitempty"`
	AvailabilityZone string `json:"availability_zone,omitempty"`
	SubnetID         string `json:"subnet_id,omitempty"`
	PrivateDNS       string `json:"private_dns,omitempty"`
	PublicDNS        string `json:"public_dns,omitempty"`
	RootVolumeID     string `json:"root_volume_id,omitempty"`
	// Scaling is "timer", "load", or "" for a machine that runs around the clock.
	Scaling   string `json:"scaling,omitempty"`
	ElasticIP string `json:"elastic_ip,omitempty"`
}

// Volume is an EBS volume that has been attached to the host.
type Volume struct {
	// ID is EC2's, such as vol-0123456789abcdef0.
	ID string `json:"id"`
	// Device is the name under which it was attached, such as /dev/sdf. The host may call it something else.
	Device string `json:"device"`
	// MountPoint is empty for a volume that is left as it is.
	MountPoint string `json:"mount_point,omitempty"`
	// Unused vouches that the volume was made empty, and that no run has used it. EBS may show random
	// bytes on such a volume, so the agent then takes one without a signature for blank.
	Unused bool `json:"unused,omitempty"`
	// FileSystem is the type that is mounted. The agent fills it in for recipes.
	FileSystem string `json:"-"`
}

// VolumesStep is the step of core setup that mounts Run.Volumes. It cannot be switched off, and an agent that lacks it fails the run.
const VolumesStep = "volumes"

// UpdatesStep is the step of core setup that installs the host's updates. Only the Setup that follows a machine's start has it.
const UpdatesStep = "updates"

// CoreStep is one switchable step of core setup.
type CoreStep struct {
	Name string
	// Default says whether the step runs in a stack that does not mention it.
	// `core: opsworks` switches on all the others.
	Default bool
}

// CoreSteps lists the steps of core setup in the order in which they run.
func CoreSteps() []CoreStep {
	return []CoreStep{
		{"folders", true},
		{"service", true},
		{"hosts", true},
		{UsersStep, true},
		{"motd", true},
		{"opsworks-folders", false},
		{"opsworks-sysctl", false},
		{"opsworks-apt", false},
		{"opsworks-packages", false},
		{"ruby", true},
		{"layer-packages", true},
	}
}
