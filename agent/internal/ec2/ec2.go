// Package ec2 tells whether the host is an EC2 instance, and reads an instance's metadata.
package ec2

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// Hosts goes by the firmware alone, so that no other host ever calls the metadata address.
// Nitro names its vendor, and Xen marks its BIOS.
func Hosts(root fs.FS) bool {
	dmi := func(name string) string {
		data, _ := fs.ReadFile(root, "sys/class/dmi/id/"+name) // a machine without DMI is not on EC2
		return strings.TrimSpace(string(data))
	}
	return dmi("sys_vendor") == "Amazon EC2" || dmi("sys_vendor") == "Xen" && strings.HasSuffix(dmi("bios_version"), ".amazon")
}

// MetadataDisabled reports whether AWS_EC2_METADATA_DISABLED forbids asking.
func MetadataDisabled() bool {
	return strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true")
}

// Metadata is the instance's metadata service, by IMDSv2 only.
type Metadata struct{ client *imds.Client }

// NewMetadata sends nothing. Use it only where Hosts is true.
func NewMetadata() Metadata {
	// The host's proxy would answer with its own metadata, if any.
	direct := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = nil })
	return Metadata{imds.New(imds.Options{EnableFallback: aws.FalseTernary, HTTPClient: direct})}
}

// Read returns what lies at a path under meta-data/.
func (m Metadata) Read(ctx context.Context, path string) ([]byte, error) {
	reply, err := m.client.GetMetadata(ctx, &imds.GetMetadataInput{Path: path})
	if err != nil {
		return nil, fmt.Errorf("reading %s from EC2's metadata service: %w", path, err)
	}
	defer reply.Content.Close()
	return io.ReadAll(reply.Content)
}
