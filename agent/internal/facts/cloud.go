package facts

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"muster/agent/internal/ec2"
)

// ec2Paths is all that is ever asked for, so no credentials and no user data can reach a node.
var ec2Paths = strings.Fields(`ami-id ami-launch-index hostname instance-id instance-life-cycle instance-type local-hostname
	local-ipv4 mac placement/availability-zone placement/availability-zone-id placement/region public-hostname public-ipv4
	reservation-id security-groups services/domain services/partition`)

var interfacePaths = strings.Fields(`device-number interface-id local-ipv4s owner-id security-group-ids subnet-id
	subnet-ipv4-cidr-block vpc-id vpc-ipv4-cidr-block`)

// ec2Fact is nil off EC2.
func ec2Fact(ctx context.Context, root fs.FS) (map[string]any, error) {
	if !ec2.Hosts(root) || ec2.MetadataDisabled() {
		return nil, nil
	}
	service := ec2.NewMetadata()
	fact, err := readMetadata(ctx, service, "", ec2Paths)
	if err != nil {
		return nil, err
	}
	if groups, ok := fact["security_groups"].(string); ok {
		fact["security_groups"] = strings.Split(groups, "\n")
	}
	if region, ok := fact["placement_region"]; ok {
		fact["region"] = region
	}
	if mac, ok := fact["mac"].(string); ok {
		primary, err := readMetadata(ctx, service, "network/interfaces/macs/"+mac+"/", interfacePaths)
		if err != nil {
			return nil, err
		}
		fact["network_interfaces_macs"] = map[string]any{mac: primary}
	}
	return fact, nil
}

// readMetadata leaves out what the instance lacks, such as a public address.
func readMetadata(ctx context.Context, service ec2.Metadata, under string, paths []string) (map[string]any, error) {
	values := map[string]any{}
	for _, path := range paths {
		var refusal interface{ HTTPStatusCode() int }
		if data, err := service.Read(ctx, under+path); err == nil {
			values[strings.NewReplacer("-", "_", "/", "_").Replace(path)] = strings.TrimSpace(string(data))
		} else if !errors.As(err, &refusal) || refusal.HTTPStatusCode() != http.StatusNotFound {
			return nil, err
		}
	}
	return values, nil
}

func cloudFact(ctx context.Context, root fs.FS) (map[string]any, error) {
	instance, err := ec2Fact(ctx, root)
	if instance == nil {
		return nil, err
	}
	fact := map[string]any{"provider": "ec2"}
	for _, name := range []string{"public_ipv4", "public_hostname", "local_ipv4", "local_hostname"} {
		fact[name] = instance[name]
	}
	for list, name := range map[string]string{"public_ips": "public_ipv4", "private_ips": "local_ipv4"} {
		address, _ := instance[name].(string)
		fact[list] = strings.Fields(address)
	}
	return fact, nil
}

// cloudV2Fact is what later versions of Ohai call cloud.
func cloudV2Fact(ctx context.Context, root fs.FS) (map[string]any, error) {
	fact, err := cloudFact(ctx, root)
	if fact == nil {
		return nil, err
	}
	fact["public_ipv4_addrs"], fact["local_ipv4_addrs"] = fact["public_ips"], fact["private_ips"]
	delete(fact, "public_ips")
	delete(fact, "private_ips")
	return fact, nil
}
