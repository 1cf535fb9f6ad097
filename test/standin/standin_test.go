package standin_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"muster/test/moto"
	"muster/test/standin"
)

const document = `{"parameters": {"type": {"allowedValues": ["setup"]}},
	"mainSteps": [{"action": "aws:runShellScript", "inputs": {"runCommand": ["ring {{ type }}"]}}]}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSendCommand(t *testing.T) {
	var ran []string
	s := standin.NewSSM(func(i standin.Invocation) { ran = append(ran, i.Scripts...) })
	must(t, s.AddDocument("bell", []byte(document)))
	var ids []string
	for i := range 52 {
		ids = append(ids, fmt.Sprintf("i-%017d", i))
		s.AddNode(ids[i], nil)
	}
	s.SetOnline(ids[51], false)
	client := ssm.NewFromConfig(moto.Config(t, s))
	for _, c := range []struct {
		document, value string
		ids             []string
		faults          standin.Faults
		refusal         string
		runs            int
	}{
		{"bell", "setup", ids[:50], standin.Faults{}, "", 50},
		{"bell", "setup", ids[:51], standin.Faults{}, "ValidationException", 0},
		{"bell", "setup", ids[50:], standin.Faults{}, "InvalidInstanceId", 0},
		{"bell", "setup", []string{ids[0], "i-ffffffff"}, standin.Faults{}, "InvalidInstanceId", 0},
		{"other", "setup", ids[:1], standin.Faults{}, "InvalidDocument", 0},
		{"bell", "reboot", ids[:1], standin.Faults{}, "InvalidParameters", 0},
		{"bell", "setup", ids[:1], standin.Faults{Throttle: 1}, "ThrottlingException", 0},
		{"bell", "setup", ids[:1], standin.Faults{Drop: 1}, "", 0},
		{"bell", "setup", ids[:1], standin.Faults{Double: 1}, "", 2},
	} {
		ran = nil
		s.SetFaults(c.faults)
		_, err := client.SendCommand(t.Context(), &ssm.SendCommandInput{
			DocumentName: &c.document, InstanceIds: c.ids, Parameters: map[string][]string{"type": {c.value}},
		})
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) || !slices.Equal(ran, slices.Repeat([]string{"ring setup"}, c.runs)) {
			t.Errorf("%+v: ran %q, error %v", c, ran, err)
		}
	}
	seen := 0
	for pages := ssm.NewDescribeInstanceInformationPaginator(client, &ssm.DescribeInstanceInformationInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		must(t, err)
		seen += len(page.InstanceInformationList)
	}
	if seen != len(ids) {
		t.Errorf("the pages list %d nodes of %d", seen, len(ids))
	}
}

func TestAnActivationIsUsedOnceAndItsNodeOutlivesIt(t *testing.T) {
	s, dir := standin.NewSSM(nil), t.TempDir()
	s.AddNode("i-00000001", nil)
	config := moto.Config(t, s)
	client := ssm.NewFromConfig(config)
	must(t, standin.WriteSSMAgent(dir, *config.BaseEndpoint))
	a, err := client.CreateActivation(t.Context(), &ssm.CreateActivationInput{IamRole: aws.String("host")})
	must(t, err)
	for _, wantOK := range []bool{true, false} {
		out, err := exec.Command(filepath.Join(dir, "amazon-ssm-agent"), "-register", "-code", *a.ActivationCode, "-id", *a.ActivationId, "-region", moto.Region).CombinedOutput()
		if (err == nil) != wantOK {
			t.Fatalf("registering: %v: %s", err, out)
		}
	}
	_, err = client.DeleteActivation(t.Context(), &ssm.DeleteActivationInput{ActivationId: a.ActivationId})
	must(t, err)
	found, err := client.DescribeInstanceInformation(t.Context(), &ssm.DescribeInstanceInformationInput{
		Filters: []types.InstanceInformationStringFilter{{Key: aws.String("ActivationIds"), Values: []string{*a.ActivationId}}},
	})
	if must(t, err); len(found.InstanceInformationList) != 1 {
		t.Fatalf("the activation has %d nodes", len(found.InstanceInformationList))
	}
	_, err = client.DeregisterManagedInstance(t.Context(), &ssm.DeregisterManagedInstanceInput{InstanceId: found.InstanceInformationList[0].InstanceId})
	if must(t, err); len(s.Nodes()) != 1 || len(s.Activations()) != 0 {
		t.Errorf("left: %v and %v", s.Nodes(), s.Activations())
	}
}

func TestSTSChecksTheSignature(t *testing.T) {
	const arn = "arn:aws:sts::123456789012:assumed-role/host/i-00000001"
	for secret, wantOK := range map[string]bool{"test": true, "another": false} {
		keys := &standin.Keys{}
		keys.Add(arn, aws.Credentials{AccessKeyID: "test", SecretAccessKey: secret})
		client := sts.NewFromConfig(moto.Config(t, standin.STS{Keys: keys}))
		who, err := client.GetCallerIdentity(t.Context(), nil)
		if (err == nil) != wantOK || wantOK && (*who.Arn != arn || *who.Account != "123456789012") {
			t.Errorf("with the secret %q: %+v, %v", secret, who, err)
		}
		presigned, err := sts.NewPresignClient(client).PresignGetCallerIdentity(t.Context(), nil)
		must(t, err)
		reply, err := http.Get(presigned.URL)
		must(t, err)
		if reply.Body.Close(); (reply.StatusCode == http.StatusOK) != wantOK {
			t.Errorf("presigned, with the secret %q: %s", secret, reply.Status)
		}
	}
}
