package ssm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"muster/agent/internal/ec2"
	"muster/agent/internal/state"
	"muster/shared/protocol"
)

func onEC2(root state.Root) bool { return ec2.Hosts(os.DirFS(root.Path("/"))) }

// prove signs a request to STS with the credentials that every EC2 instance has, with or without a role.
func prove(ctx context.Context, at protocol.SSM, instanceID string) (protocol.EC2Proof, error) {
	credentials, err := identityCredentials(ctx, at.Region)
	if err != nil {
		return protocol.EC2Proof{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, at.STSEndpoint, strings.NewReader(protocol.ProofBody))
	if err != nil {
		return protocol.EC2Proof{}, err
	}
	request.Header.Set("Content-Type", protocol.ProofContentType)
	request.Header.Set(protocol.ProofHeader, instanceID)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(protocol.ProofBody)))
	err = v4.NewSigner().SignHTTP(ctx, credentials, request, digest, "sts", at.Region, time.Now())
	return protocol.EC2Proof{
		Authorization: request.Header.Get("Authorization"), Date: request.Header.Get("X-Amz-Date"),
		SecurityToken: request.Header.Get("X-Amz-Security-Token"),
	}, err
}

func identityCredentials(ctx context.Context, region string) (none aws.Credentials, err error) {
	if ec2.MetadataDisabled() {
		return none, errors.New("it is on EC2, and AWS_EC2_METADATA_DISABLED keeps it from proving which instance it is; unset that")
	}
	service := ec2.NewMetadata()
	here, err := service.Read(ctx, "placement/region")
	if err != nil {
		return none, err
	}
	if string(here) != region {
		return none, fmt.Errorf("it is in %.40s, and Muster's Run Command reaches only EC2 instances in %s; use a token made without --ssm", here, region)
	}
	data, err := service.Read(ctx, "identity-credentials/ec2/security-credentials/ec2-instance")
	if err != nil {
		return none, err
	}
	var given struct{ AccessKeyID, SecretAccessKey, Token string }
	if json.Unmarshal(data, &given) != nil || given.AccessKeyID == "" {
		return none, errors.New("EC2's metadata service gave no identity credentials")
	}
	return aws.Credentials{AccessKeyID: given.AccessKeyID, SecretAccessKey: given.SecretAccessKey, SessionToken: given.Token}, nil
}
