package operator

// DescribeInstallationResult (Muster's own, as is all of this file) is the control plane's account of its health.
type DescribeInstallationResult struct {
	Region, Account string
	// Checks are the api function's attempts to use its store, blobs, key and queues, and a look at the sweep.
	Checks []Check
	Queues []Queue
	// Backups is missing if the store cannot be read.
	Backups *Backups `json:",omitempty"`
}

// Check is one thing that was tried. It went well if Problem is empty.
type Check struct {
	Name    string
	Problem string `json:",omitempty"`
}

// DescribeAccountResult has what the installation depends on in its AWS account. Under `muster serve` it is empty.
type DescribeAccountResult struct {
	OnAws bool
	// Domain is the API's custom domain, if it has one.
	Domain string `json:",omitempty"`
	// LambdaConcurrency is how many invocations the account allows at once, less those that it has reserved.
	LambdaConcurrency Reading[int]
	// UnusableVolumeKey is the default EBS key, if it encrypts every new volume and is neither AWS's own nor in volume-keys.
	UnusableVolumeKey Reading[string]
	// HasSpotRole is about the service-linked role that spot machines need.
	HasSpotRole Reading[bool]
}

// Reading is a setting's value, or why it could not be read.
type Reading[T any] struct {
	Value   T
	Problem string `json:",omitempty"`
}

// Queue counts a queue's messages. The counts may lag by a minute.
type Queue struct {
	Name        string
	Waiting     int
	DeadLetters int
}

// DeadLetter is a message that failed too often.
type DeadLetter struct {
	MessageId string
	Queue     string
	SentAt    Time
	// Type is the event's, and empty if the message is none. Such a one cannot be sent again.
	Type       string `json:",omitempty"`
	StackId    string `json:",omitempty"`
	InstanceId string `json:",omitempty"`
	CommandId  string `json:",omitempty"`
	// Body is cut at 2 KiB.
	Body string
}

// DeadLettersRequest selects dead letters for DescribeDeadLetters, RedriveDeadLetters and DeleteDeadLetters.
// A field that is left out selects all.
type DeadLettersRequest struct {
	Queue      string   `json:",omitempty"`
	MessageIds []string `json:",omitempty"`
}

// DeadLettersResult lists the letters that were found, sent again or deleted. A queue has no order to page by,
// so More says that the call stopped at its limit of 200 letters or of time.
type DeadLettersResult struct {
	DeadLetters []DeadLetter
	More        bool `json:",omitempty"`
}

// DescribeDamageRequest (Muster's own) has the control plane read back what a stack's runs need.
type DescribeDamageRequest struct {
	StackId string
	Page
}

// DescribeDamageResult lists what is missing or damaged. A page may be empty, and still have a NextToken.
type DescribeDamageResult struct {
	Damage    []Damage
	NextToken string `json:",omitempty"`
}

// Damage is one such thing, and how to mend it.
type Damage struct{ What, Fix string }
