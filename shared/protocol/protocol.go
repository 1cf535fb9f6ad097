// Package protocol is the contract between an agent and the control plane: the
// routes, their JSON bodies, request signatures and join tokens.
//
// Every call is a signed POST. A reply is HTTP 200 with the route's reply type,
// or another status with an [Error]. Both sides ignore fields that they do not
// know, so either can be upgraded first.
package protocol

import "time"

// Format is the version written in the blobs that this package describes.
const Format = 1

// The agent's routes, relative to the endpoint.
const (
	PathRegister  = "/agent/v1/register"  // RegisterRequest, RegisterReply
	PathHeartbeat = "/agent/v1/heartbeat" // HeartbeatRequest, HeartbeatReply
	PathWait      = "/agent/v1/wait"      // WaitRequest, WaitReply
	PathStart     = "/agent/v1/start"     // StartRequest, Run
	PathUpload    = "/agent/v1/upload"    // UploadRequest, Upload
	PathFinish    = "/agent/v1/finish"    // FinishRequest, an empty object
)

// Size limits, in bytes.
const (
	MaxRequestBytes  = 256 << 10
	MaxLogChunkBytes = 1 << 20
	MaxLogBytes      = 64 << 20
	MaxReportBytes   = 8 << 20
	MaxNodeBytes     = 8 << 20
	// A cookbook archive's own size, and the size and number of the files in it.
	MaxCookbookBytes         = 256 << 20
	MaxCookbookUnpackedBytes = 1 << 30
	MaxCookbookFiles         = 100_000
)

// RegisterRequest asks to join the token's stack. It is signed with the new key,
// under an empty instance ID. Sending it again with the same key gives the same
// instance and costs no further use of the token.
type RegisterRequest struct {
	Token     string `json:"token"`
	Hostname  string `json:"hostname"`
	PublicKey []byte `json:"public_key"` // Ed25519
	Facts     Facts  `json:"facts"`
	// InstanceID is set by a host that is registered already, and wants no second instance in another stack.
	InstanceID string `json:"instance_id,omitempty"`
}

// RegisterReply names the instance that the host now is.
type RegisterReply struct {
	InstanceID string `json:"instance_id"`
	StackID    string `json:"stack_id"`
	StackName  string `json:"stack_name"`
	Hostname   string `json:"hostname"`
	// SSM is set if the host should now send an EnrolRequest.
	SSM *SSM `json:"ssm,omitempty"`
}

// HeartbeatRequest shows that the agent is alive, and asks what it should do.
type HeartbeatRequest struct {
	// Running is the ID of the command that the agent is running, if any.
	Running string `json:"running,omitempty"`
	// Facts are sent when the agent starts, and again whenever they change.
	Facts *Facts `json:"facts,omitempty"`
	// Usage is sent once the agent has run long enough to know it.
	Usage *Usage `json:"usage,omitempty"`
	// Account answers HeartbeatReply.AccountWanted. It is sent only while no command is under way.
	Account *Account `json:"account,omitempty"`
}

// Account is what an agent knows to be on its host.
type Account struct {
	// For repeats the AccountWanted that it answers.
	For string `json:"for"`
	// Entries has, for each key that a Run.Installs has ever had, the last run that began with it.
	Entries map[string]AccountEntry `json:"entries,omitempty"`
}

// AccountEntry is one value of a Run.Installs, and how that run went.
type AccountEntry struct {
	Value     string `json:"value"`
	Succeeded bool   `json:"succeeded,omitempty"`
}

// HeartbeatReply tells the agent what to do next.
type HeartbeatReply struct {
	// Terminate says that the request's Running command is no longer wanted.
	Terminate bool `json:"terminate,omitempty"`
	// Next is the oldest command without a result. It may be the running one.
	Next            *Waiting `json:"next,omitempty"`
	IntervalSeconds int      `json:"interval_seconds"`
	// LongPoll says that PathWait is served. Elsewhere the doorbell comes from outside.
	LongPoll bool `json:"long_poll,omitempty"`
	// Ring goes into the next WaitRequest, so that no ring is lost in between.
	Ring string `json:"ring,omitempty"`
	// Agent is the release that the host should run, if its stack pins one.
	Agent *AgentRelease `json:"agent,omitempty"`
	// AccountWanted is set while the server is not sure what the host has, as after a restore.
	AccountWanted string `json:"account_wanted,omitempty"`
}

// Waiting names a command that has no result yet.
type Waiting struct {
	CommandID string      `json:"command_id"`
	Type      CommandType `json:"type"`
	// Started is set once the command was acknowledged. An agent whose journal does
	// not know such a command must not run it, and reports it as interrupted.
	Started bool `json:"started,omitempty"`
}

// WaitRequest is the long poll that stands for a doorbell. It returns when the
// bell has rung since Ring was given out, or after at most MaxWait.
type WaitRequest struct {
	Ring string `json:"ring"`
}

// MaxWait is the longest that the server holds a WaitRequest.
const MaxWait = 50 * time.Second

// WaitReply ends a long poll. After a ring the agent sends a heartbeat.
type WaitReply struct {
	Rung bool `json:"rung"`
	// Ring goes into the next WaitRequest.
	Ring string `json:"ring"`
}

// StartRequest acknowledges a command and fetches what it needs. It can be sent
// again after a lost reply, or for fresh URLs. The refusal CodeCommandGone means
// that the command must not run.
type StartRequest struct {
	CommandID string `json:"command_id"`
	Held      Held   `json:"held,omitzero"`
}

// Held names the blobs of which a host has a copy, each by its Download.SHA256. The run may then bring only what has changed.
type Held struct {
	Roster    string `json:"roster,omitempty"`
	Nodes     string `json:"nodes,omitempty"`
	Cookbooks string `json:"cookbooks,omitempty"`
}

// UploadKind says what a blob from an agent holds.
type UploadKind string

// What an agent may upload for a command that it has started and not yet finished.
const (
	UploadLog    UploadKind = "log"
	UploadReport UploadKind = "report"
	UploadNode   UploadKind = "node"
)

// UploadRequest asks where to put one blob.
type UploadRequest struct {
	CommandID string     `json:"command_id"`
	Kind      UploadKind `json:"kind"`
	// Offset numbers a log chunk by the place of its first byte. Chunks may overlap.
	Offset int64  `json:"offset,omitempty"`
	SHA256 string `json:"sha256"` // lower-case hex, as everywhere
	Size   int64  `json:"size"`
}

// Upload is where to PUT a blob, with which headers. The URL may be relative to the endpoint.
type Upload struct {
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Download is where to GET a blob, and what it must hash to. The URL may be
// relative to the endpoint, and lasts 15 minutes.
type Download struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
	// Changes, if set, make the roster or the nodes from the host's copy. A host that cannot apply them fetches the URL.
	Changes *Changes `json:"changes,omitempty"`
}

// FinishRequest delivers a result, after its blobs. The first result of a command stands.
type FinishRequest struct {
	CommandID string `json:"command_id"`
	Result    Result `json:"result"`
}

// Outcome says how a run ended.
type Outcome string

// The ways in which a run can end.
const (
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"      // also when something outside Muster killed it
	TimedOut    Outcome = "timed_out"   // it ran past Run.TimeoutSeconds
	Terminated  Outcome = "terminated"  // the control plane asked for that
	Interrupted Outcome = "interrupted" // the agent stopped or crashed during the run
)

// Result is the agent's account of one run.
type Result struct {
	Outcome  Outcome  `json:"outcome"`
	ExitCode int      `json:"exit_code"`
	Failure  *Failure `json:"failure,omitempty"`
	// Changed and Total count resources.
	Changed int `json:"changed"`
	Total   int `json:"total"`
	// Always counts those of Changed that have ChangedResource.Always. In a why-run, the others are drift.
	Always int `json:"always,omitempty"`
	// Rebooted says that the host has restarted, and RebootNeeded that Patch left it in need of that.
	Rebooted     bool `json:"rebooted,omitempty"`
	RebootNeeded bool `json:"reboot_needed,omitempty"`
	// The digests of the blobs that were uploaded for this run, if any.
	ReportSHA256 string `json:"report_sha256,omitempty"`
	NodeSHA256   string `json:"node_sha256,omitempty"`
}

// LocalMachineVariable, in the environment of an agent under --root, says that its process and that folder are all
// of its machine. Such an agent carries out Reboot by starting anew. Whoever launches the machine sets it to 1.
const LocalMachineVariable = "MUSTER_LOCAL_MACHINE"
