package runcommand

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/test/moto"
	"muster/test/standin"
)

const (
	account = "111122223333"
	ec2ID   = "i-0123456789abcdef0"
)

type signing struct{ arn, instance, body, secret string }

func goodSigning() signing {
	return signing{"arn:aws:sts::" + account + ":assumed-role/aws:ec2-instance/" + ec2ID, "web1", protocol.ProofBody, "secret"}
}

func (s signing) proof(t *testing.T, fleet Fleet) protocol.EC2Proof {
	at, err := fleet.Address(t.Context())
	must(t, err)
	request, err := http.NewRequest(http.MethodPost, at.STSEndpoint, strings.NewReader(s.body))
	must(t, err)
	request.Header.Set("Content-Type", protocol.ProofContentType)
	if s.instance != "" {
		request.Header.Set(protocol.ProofHeader, s.instance)
	}
	credentials := aws.Credentials{AccessKeyID: "ASIATEST", SecretAccessKey: s.secret, SessionToken: "token"}
	must(t, v4.NewSigner().SignHTTP(t.Context(), credentials, request, fmt.Sprintf("%x", sha256.Sum256([]byte(s.body))), "sts", at.Region, time.Now()))
	return protocol.EC2Proof{Authorization: request.Header.Get("Authorization"), Date: request.Header.Get("X-Amz-Date"), SecurityToken: "token"}
}

func TestOnlyAnInstancesOwnIdentityProvesItsID(t *testing.T) {
	for name, c := range map[string]struct {
		spoil   func(*signing)
		refusal string
	}{
		"good":                    {func(*signing) {}, ""},
		"another Muster instance": {func(s *signing) { s.instance = "web2" }, "STS refused"},
		"no Muster instance":      {func(s *signing) { s.instance = "" }, "does not cover"},
		"another action":          {func(s *signing) { s.body = "Action=GetSessionToken&Version=2011-06-15" }, "STS refused"},
		"a wrong key":             {func(s *signing) { s.secret = "guess" }, "STS refused"},
		"another account":         {func(s *signing) { s.arn = strings.Replace(s.arn, account, "999988887777", 1) }, "in the account 999988887777"},
		"a role's session name":   {func(s *signing) { s.arn = strings.Replace(s.arn, "aws:ec2-instance", "web", 1) }, "not with an instance's identity"},
	} {
		t.Run(name, func(t *testing.T) {
			s := goodSigning()
			c.spoil(&s)
			var keys standin.Keys
			keys.Add(s.arn, aws.Credentials{AccessKeyID: "ASIATEST", SecretAccessKey: "secret", SessionToken: "token"})
			fleet := NewFleet(moto.Config(t, standin.STS{Keys: &keys}), Owner{Account: account})
			id, err := fleet.Prove(t.Context(), "web1", s.proof(t, fleet))
			if c.refusal == "" && (err != nil || id != ec2ID) ||
				c.refusal != "" && (!errors.Is(err, ports.ErrUnproven) || !strings.Contains(err.Error(), c.refusal) || id != "") {
				t.Errorf("got %q, %v; want the refusal %q", id, err, c.refusal)
			}
		})
	}
}

func TestAnOutageOfSTSIsNoRefusal(t *testing.T) {
	down := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	fleet := NewFleet(moto.Config(t, down), Owner{Account: account})
	if _, err := fleet.Prove(t.Context(), "web1", goodSigning().proof(t, fleet)); err == nil || errors.Is(err, ports.ErrUnproven) {
		t.Errorf("got %v", err)
	}
}

func TestProofsGoToTheRegionsOwnSTS(t *testing.T) {
	at, err := NewFleet(aws.Config{Region: "eu-west-1"}, Owner{}).Address(t.Context())
	if want := (protocol.SSM{Region: "eu-west-1", STSEndpoint: "https://sts.eu-west-1.amazonaws.com/"}); err != nil || at != want {
		t.Errorf("got %+v, %v", at, err)
	}
}
