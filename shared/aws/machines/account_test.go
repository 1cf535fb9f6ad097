package machines

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"muster/shared/machine"
	"muster/shared/ports/contract"
	"muster/test/moto"
	"muster/test/standin"
)

// account is shared by the tests, as moto takes long to fill a new one. They do not run in parallel.
var account struct {
	*moto.Account
	// names has the IDs for which the tests write $NAME.
	names map[string]string
}

func TestMain(m *testing.M) {
	server, err := moto.Start()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer server.Stop()
	account.Account = server.NewAccount()
	m.Run()
}

func made[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

type cloud struct {
	*testing.T
	*EC2
	standin *standin.EC2
	config  aws.Config
	events  []string
}

func newCloud(t *testing.T) *cloud {
	c := &cloud{T: t}
	c.standin = standin.NewEC2(account.Account, func(_, state string) { c.events = append(c.events, state) })
	c.config = moto.Config(t, c.standin)
	c.EC2 = New(c.config, Options{Installation: "test", Endpoint: "http://127.0.0.1:1", DefaultProfile: "usual"})
	if account.names == nil {
		c.furnish()
	}
	return c
}

func (c *cloud) furnish() {
	ctx, names := c.Context(), map[string]string{}
	c.createProfile("usual")
	c.createProfile("other")
	vpc := made(c.client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).Vpc.VpcId
	names["VPC"] = *vpc
	names["SUBNET"] = *made(c.client.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: new("10.0.0.0/24")})).Subnet.SubnetId
	names["GROUP"] = *made(c.client.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: new("web"), Description: new("web")})).GroupId
	images := made(c.client.DescribeImages(ctx, &ec2.DescribeImagesInput{Filters: []types.Filter{filter("root-device-type", "ebs")}})).Images
	names["AMI"], names["OTHERAMI"], names["ROOTDEVICE"] = *images[0].ImageId, *images[1].ImageId, *images[0].RootDeviceName
	volume := made(c.client.CreateVolume(ctx, &ec2.CreateVolumeInput{AvailabilityZone: new("us-east-1a"), Size: new(int32(8))}))
	names["SNAPSHOT"] = *made(c.client.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{VolumeId: volume.VolumeId})).SnapshotId
	names["TEMPLATE"] = *made(c.client.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("web"), LaunchTemplateData: &types.RequestLaunchTemplateData{
		ImageId: images[0].ImageId, InstanceType: "c5.large", UserData: new("IyEvYmluL3No"),
		IamInstanceProfile: &types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: new("other")},
	}})).LaunchTemplate.LaunchTemplateId
	account.names = names
	c.standin.TakeCalls()
}

// createProfile spares the module IAM's client.
func (c *cloud) createProfile(name string) {
	request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/", strings.NewReader("Action=CreateInstanceProfile&Version=2010-05-08&InstanceProfileName="+name))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/iam/aws4_request, SignedHeaders=host, Signature=0")
	reply := httptest.NewRecorder()
	if account.ServeHTTP(reply, request); reply.Code != http.StatusOK {
		c.Fatal(reply.Body)
	}
}

func expand(text string, m machine.Machine) string {
	return os.Expand(text, func(name string) string {
		return map[string]string{"ID": m.InstanceID, "VOLUME": m.RootVolumeID}[name] + account.names[name]
	})
}

// spec lays the fields of JSON objects, with single quotes and no braces, over an image and a type.
func (c *cloud) spec(texts ...string) (s machine.Spec) {
	for _, text := range append([]string{`'ami':'$AMI','instance-type':'t3.micro'`}, texts...) {
		decoder := json.NewDecoder(strings.NewReader("{" + strings.ReplaceAll(expand(text, machine.Machine{}), "'", `"`) + "}"))
		decoder.DisallowUnknownFields()
		c.must(decoder.Decode(&s))
	}
	if found := s.Validate(); found != nil {
		c.Fatal(found)
	}
	return s
}

func (c *cloud) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cloud) create(spec machine.Spec) machine.Machine {
	c.Helper()
	id, err := c.Launch(c.Context(), contract.Launch(spec))
	c.must(err)
	return contract.Converge(c.T, c.EC2, id, spec, spec)
}

// writes shows the calls since the last look, other than reads. It shows the user's part of user
// data, and leaves out what every launch of the plain spec has, which TestBlankFieldsStayOut checks.
func (c *cloud) writes() (lines []string) {
	plain := expand(plainLaunch, machine.Machine{})
	for _, call := range c.standin.TakeCalls() {
		if strings.HasPrefix(call.Action, "Describe") {
			continue
		}
		words := []string{call.Action}
		for _, word := range showParams(call) {
			if call.Action != "RunInstances" || !slices.Contains(strings.Fields(plain), word) {
				words = append(words, word)
			}
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func showParams(call standin.EC2Call) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(call.Params)) {
		text := call.Params.Get(name)
		switch name {
		case "ClientToken", "AssociationId":
			text = "*"
		case "UserData", "UserData.Value":
			data := machine.Spec{UserDataBase64: text}.Data()
			if text = string(ownPart(data)); strings.Contains(string(data), contract.Join().Token) {
				text += "+installer"
			}
		}
		words = append(words, name+"="+text)
	}
	return words
}

const plainLaunch = `ClientToken=* IamInstanceProfile.Name=usual ImageId=$AMI InstanceType=t3.micro MaxCount=1 MinCount=1
TagSpecification.1.ResourceType=instance TagSpecification.1.Tag.1.Key=Name TagSpecification.1.Tag.1.Value=web1
TagSpecification.1.Tag.2.Key=muster:installation TagSpecification.1.Tag.2.Value=test
TagSpecification.1.Tag.3.Key=muster:instance TagSpecification.1.Tag.3.Value=instance1
TagSpecification.1.Tag.4.Key=muster:stack TagSpecification.1.Tag.4.Value=stack1
TagSpecification.2.ResourceType=volume TagSpecification.2.Tag.1.Key=muster:installation TagSpecification.2.Tag.1.Value=test
TagSpecification.2.Tag.2.Key=muster:instance TagSpecification.2.Tag.2.Value=instance1
TagSpecification.2.Tag.3.Key=muster:stack TagSpecification.2.Tag.3.Value=stack1 UserData=+installer`

func (c *cloud) wantWrites(m machine.Machine, want ...string) {
	c.Helper()
	if got, want := strings.Join(c.writes(), "\n"), expand(strings.Join(want, "\n"), m); got != want {
		c.Errorf("EC2 got\n%s\nwant\n%s", got, want)
	}
}
