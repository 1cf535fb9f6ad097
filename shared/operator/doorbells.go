package operator

// The kinds of doorbell.
const (
	DoorbellLongPoll      = "long-poll"
	DoorbellSsm           = "ssm"
	DoorbellHeartbeatOnly = "heartbeat-only"
)

// The ping statuses. SSM has one more, Inactive.
const (
	PingOnline         = "Online"
	PingConnectionLost = "ConnectionLost"
	// PingNotRegistered is Muster's word for a host that SSM does not list.
	PingNotRegistered = "NotRegistered"
)

// Doorbell (Muster's own, as is all of this file) says how an instance hears that a command waits.
type Doorbell struct {
	InstanceId string
	Hostname   string
	Kind       string
	// ManagedId is the host's ID in SSM, mi-... or i-..., once it is known.
	ManagedId string `json:",omitempty"`
	// PingStatus is set where Kind is DoorbellSsm.
	PingStatus string `json:",omitempty"`
	// LastDeliveryError is that of the instance's newest command. A later ring may have got through.
	LastDeliveryError string `json:",omitempty"`
}

// DescribeDoorbellsRequest lists a stack's doorbells, in order of hostname.
type DescribeDoorbellsRequest struct {
	StackId string
	Page
}

// DescribeDoorbellsResult is one page of doorbells.
type DescribeDoorbellsResult struct {
	Doorbells []Doorbell
	NextToken string `json:",omitempty"`
}
