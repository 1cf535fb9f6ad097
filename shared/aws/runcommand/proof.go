package runcommand

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"

	"muster/shared/pattern"
	"muster/shared/ports"
	"muster/shared/protocol"
)

var (
	// No one can make a role of this name, since a role's name cannot hold a colon.
	instanceIdentity = pattern.New(`^arn:aws[a-z-]*:(?:sts|iam)::(\d{12}):assumed-role/aws:ec2-instance/(i-[0-9a-f]{8,17})$`)
	// The whole header is matched, so that STS cannot read another list of signed headers in it than we do.
	authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=[\w/-]+, SignedHeaders=([a-z0-9;-]+), Signature=[0-9a-f]{64}$`)
	headerValue   = regexp.MustCompile(`^[!-~]+$`)
)

// Address implements ports.Fleet.
func (f Fleet) Address(ctx context.Context) (protocol.SSM, error) {
	endpoint, err := f.sts.EndpointResolverV2.ResolveEndpoint(ctx, sts.EndpointParameters{Region: &f.sts.Region, Endpoint: f.sts.BaseEndpoint})
	if err != nil {
		return protocol.SSM{}, fmt.Errorf("finding the endpoint of STS: %w", err)
	}
	return protocol.SSM{Region: f.sts.Region, STSEndpoint: strings.TrimSuffix(endpoint.URI.String(), "/") + "/"}, nil
}

func unproven(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ports.ErrUnproven, fmt.Sprintf(format, args...))
}

// Prove implements ports.Fleet. The host gives only a signature: the URL, the action and the
// instance's ID are ours, so a signature of anything else fails at STS.
func (f Fleet) Prove(ctx context.Context, instanceID string, proof protocol.EC2Proof) (string, error) {
	signed := authorization.FindStringSubmatch(proof.Authorization)
	if signed == nil || !headerValue.MatchString(proof.Date) || !headerValue.MatchString(proof.SecurityToken) {
		return "", unproven("the proof is not a SigV4 signature by temporary credentials")
	}
	if !slices.Contains(strings.Split(signed[1], ";"), strings.ToLower(protocol.ProofHeader)) {
		return "", unproven("the signature does not cover the header %s", protocol.ProofHeader)
	}
	arn, err := f.caller(ctx, instanceID, proof)
	if err != nil {
		return "", err
	}
	switch identity := instanceIdentity.FindStringSubmatch(arn); {
	case identity == nil:
		return "", unproven("it is signed by %.200s, and not with an instance's identity credentials", arn)
	case identity[1] != f.owner.Account:
		return "", unproven("%s is in the account %s, where this installation's Run Command cannot reach it; use a token made without --ssm", identity[2], identity[1])
	default:
		return identity[2], nil
	}
}

// caller asks STS who signed.
func (f Fleet) caller(ctx context.Context, instanceID string, proof protocol.EC2Proof) (arn string, err error) {
	address, err := f.Address(ctx)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.STSEndpoint, strings.NewReader(protocol.ProofBody))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", protocol.ProofContentType)
	request.Header.Set(protocol.ProofHeader, instanceID)
	request.Header.Set("Authorization", proof.Authorization)
	request.Header.Set("X-Amz-Date", proof.Date)
	request.Header.Set("X-Amz-Security-Token", proof.SecurityToken)
	response, err := http.DefaultTransport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return "", fmt.Errorf("asking STS who signed a proof: %w", err)
	}
	defer response.Body.Close()
	var reply struct {
		ARN  string `xml:"GetCallerIdentityResult>Arn"`
		Code string `xml:"Error>Code"`
	}
	err = xml.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&reply)
	switch {
	case err == nil && response.StatusCode == http.StatusOK:
		return reply.ARN, nil
	case err == nil && response.StatusCode/100 == 4 && !strings.HasPrefix(reply.Code, "Throttling"):
		return "", unproven("STS refused the signature (%.60s); check the host's clock", reply.Code)
	}
	return "", fmt.Errorf("asking STS who signed a proof: it answered %s %.60s", response.Status, reply.Code)
}
