package operator

// The values of State (Muster's own, as is all of this file), which says how far something is on a host.
const (
	// StateUnknown is for a host that has not run it since an upgrade or a restore, or whose run never reported.
	StateUnknown    = "unknown"
	StateInstalling = "installing"
	StateInstalled  = "installed"
	StateFailed     = "failed"
	// StateNone is for an app that was never deployed to the host, and StateRemoved for one that was undeployed.
	StateNone    = "none"
	StateRemoved = "removed"
)

// Standing compares what a host has with what it should have.
type Standing struct {
	// Configuration is that of the host's last Setup or converge. It is nil for a host without layers.
	Configuration *HostConfiguration `json:",omitempty"`
	// Apps has each app of the stack, if the host's layers have Deploy recipes.
	Apps []HostApp `json:",omitempty"`

	// Behind, Failing and Unknown each have a phrase for every reason, such as "shop: has v1, not the pinned v2".
	Behind  []string `json:",omitempty"`
	Failing []string `json:",omitempty"`
	Unknown []string `json:",omitempty"`
	// Silent says that the agent has not been heard within settings.silence-timeout, whatever the host's status.
	Silent bool `json:",omitempty"`
	// CatchesUp says that the host missed a deployment, and makes it up once it is online.
	CatchesUp bool `json:",omitempty"`

	// Audit is the last since the host's configuration was installed, if there was one.
	Audit *Audit `json:",omitempty"`
	// NotAudited says why the host cannot be audited now.
	NotAudited string `json:",omitempty"`
}

// Drifted reports whether the last audit found drift.
func (s Standing) Drifted() bool { return s.Audit != nil && s.Audit.Drifted > 0 }

// AsDeclared reports whether the host is neither behind, failing, drifted nor silent.
func (s Standing) AsDeclared() bool {
	return len(s.Behind)+len(s.Failing) == 0 && !s.Drifted() && !s.Silent
}

// HostConfiguration is the configuration that a host has.
type HostConfiguration struct {
	State string
	// Number is 0 if the State is unknown, or if the host has a configuration that a restore has lost.
	Number int64 `json:",omitempty"`
	Behind bool  `json:",omitempty"`
}

// HostApp is the release of one app that a host has.
type HostApp struct {
	AppId string
	State string
	// Revision is the commit, or else the name of the archive. Ref is the branch or tag that the commit was resolved from.
	Revision string `json:",omitempty"`
	Ref      string `json:",omitempty"`
	// Pinned says that it is the pinned release, and Behind that the host should have that, and does not.
	// Ahead says that it was deployed after the pinned one, as to a canary.
	Pinned bool `json:",omitempty"`
	Behind bool `json:",omitempty"`
	Ahead  bool `json:",omitempty"`
}

// Audit is a why-run of the configuration that a host has.
type Audit struct {
	At Time
	// CommandId leads to the report, which has the diffs.
	CommandId string
	// Drifted counts the resources that would change, without those that change in every run.
	Drifted int
	// Failure says why the audit did not get to its end.
	Failure string `json:",omitempty"`
}

// Candidate is a configuration that is being rolled out, or whose rollout has halted.
type Candidate struct {
	Configuration int64
	// DeploymentId is its latest rollout.
	DeploymentId string
	Running      bool `json:",omitempty"`
}

// ReleaseCount is how many hosts have one release of an app, in one State.
type ReleaseCount struct {
	State    string
	Revision string `json:",omitempty"`
	Ref      string `json:",omitempty"`
	Pinned   bool   `json:",omitempty"`
	Hosts    int
}

// DescribeStackStatusRequest asks how a stack's hosts stand. It costs two reads a host.
type DescribeStackStatusRequest struct {
	StackId string
	Page
}

// DescribeStackStatusResult has one page of hosts, in order of hostname. The other fields are on every page.
type DescribeStackStatusResult struct {
	// Configuration is the number of the current one.
	Configuration int64
	Candidate     *Candidate `json:",omitempty"`
	Alarm         string     `json:",omitempty"`
	Layers        []LayerName
	Apps          []AppPin
	// RunningDeploymentIds are oldest first.
	RunningDeploymentIds []string `json:",omitempty"`
	// LastBackupAt is the moment of the installation's last good backup.
	LastBackupAt Time `json:",omitzero"`
	Instances    []InstanceSummary
	NextToken    string `json:",omitempty"`
}

// LayerName names a layer.
type LayerName struct{ LayerId, Shortname, Name string }

// AppPin names an app and its pinned release, as a HostApp would.
type AppPin struct {
	AppId, Shortname string
	Revision         string `json:",omitempty"`
	Ref              string `json:",omitempty"`
}

// CountReleases counts the hosts that have each release of an app, in the order in which they first appear.
func CountReleases(appID string, hosts []Standing) (counts []ReleaseCount) {
	places := map[ReleaseCount]int{}
	for _, host := range hosts {
		for _, app := range host.Apps {
			if app.AppId != appID {
				continue
			}
			key := ReleaseCount{State: app.State, Revision: app.Revision, Ref: app.Ref, Pinned: app.Pinned}
			if _, seen := places[key]; !seen {
				places[key], counts = len(counts), append(counts, key)
			}
			counts[places[key]].Hosts++
		}
	}
	return counts
}

// DescribeInstanceUsageRequest asks how busy some hosts have been. At most 100 go in one request.
type DescribeInstanceUsageRequest struct{ InstanceIds []string }

// DescribeInstanceUsageResult has the hosts in the order of the request.
type DescribeInstanceUsageResult struct{ Instances []InstanceUsage }

// InstanceUsage has one sample for each minute with a heartbeat, oldest first, for the hour up to the host's last.
type InstanceUsage struct {
	InstanceId string
	Samples    []UsageSample
}

// UsageSample has two percentages, and the one-minute load average.
type UsageSample struct {
	At                Time
	Cpu, Memory, Load float64
}
