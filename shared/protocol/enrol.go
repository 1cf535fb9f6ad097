package protocol

// PathEnrol takes an EnrolRequest, and gives an EnrolReply.
const PathEnrol = "/agent/v1/enrol"

// SSM tells a host where the Systems Manager is that it should enrol with.
type SSM struct {
	Region string `json:"region"`
	// STSEndpoint is the URL that an EC2Proof is signed for. Only the server calls it.
	STSEndpoint string `json:"sts_endpoint"`
}

// EnrolRequest gives Run Command a way to the host. With a proof, the host is known by
// its EC2 ID. Without one it gets an activation, and any earlier one is withdrawn.
type EnrolRequest struct {
	EC2 *EC2Proof `json:"ec2,omitempty"`
	// UsedActivationID is the activation with which the host has registered, if any.
	// If that is still the instance's, nothing changes.
	UsedActivationID string `json:"used_activation_id,omitempty"`
}

// EnrolReply has an Activation if the host must now register with it.
type EnrolReply struct {
	Activation    *Activation `json:"activation,omitempty"`
	EC2InstanceID string      `json:"ec2_instance_id,omitempty"`
}

// Activation lets one host register with SSM, once. The code is a secret, which the server does not keep.
type Activation struct {
	ID   string `json:"id"`
	Code string `json:"code"`
}

// EC2Proof is what SigV4 adds to a POST of ProofBody, with ProofContentType and ProofHeader,
// when it is signed with an EC2 instance's identity credentials.
type EC2Proof struct {
	Authorization string `json:"authorization"`
	Date          string `json:"date"`
	SecurityToken string `json:"security_token"`
}

// The request to STS that an EC2Proof signs.
const (
	ProofBody        = "Action=GetCallerIdentity&Version=2011-06-15"
	ProofContentType = "application/x-www-form-urlencoded"
	// ProofHeader holds the Muster instance's ID, so that a proof is of no use to another instance.
	ProofHeader = "X-Muster-Instance"
)
