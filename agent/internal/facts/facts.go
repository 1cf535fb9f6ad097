// Package facts describes the host, under the names that Ohai gave to cookbooks.
//
// Nearly everything comes from local files and system calls. Only the facts about EC2 send packets, and only on EC2.
package facts

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/agent/internal/ec2"
)

// Summary is what the control plane records about a host.
type Summary struct {
	Hostname string
	// PrivateIP is empty if the host has only loopback.
	PrivateIP       string
	Platform        string
	PlatformFamily  string
	PlatformVersion string
	// Architecture is the kernel's name for it, such as x86_64 or aarch64.
	Architecture string
	CPUs         int
	MemoryKB     int64
}

// Host returns the summary of this host.
func Host() Summary {
	kernel, platform := uname(), readPlatform(os.DirFS("/"))
	short, _, _ := strings.Cut(kernel.node, ".")
	return Summary{
		Hostname:        short,
		PrivateIP:       readNetwork().address,
		Platform:        platform.name,
		PlatformFamily:  platform.family,
		PlatformVersion: platform.version,
		Architecture:    kernel.machine,
		CPUs:            runtime.NumCPU(),
		MemoryKB:        readMemory()["MemTotal"],
	}
}

// Cheap returns the facts that are gathered for every run.
func Cheap() map[string]any {
	kernel, platform := uname(), readPlatform(os.DirFS("/"))
	short, _, _ := strings.Cut(kernel.node, ".")
	hosts, _ := os.ReadFile("/etc/hosts") // without it, the kernel's name stands
	fqdn := qualify(kernel.node, string(hosts))
	all := map[string]any{
		"hostname":         short,
		"machinename":      kernel.node,
		"fqdn":             fqdn,
		"os":               strings.ToLower(kernel.name),
		"os_version":       kernel.release,
		"platform":         platform.name,
		"platform_family":  platform.family,
		"platform_version": platform.version,
		"lsb":              platform.lsb,
		"ohai_time":        float64(time.Now().UnixMicro()) / 1e6,
		"root_group":       "root",
		"command":          map[string]string{"ps": "ps -ef"},
	}
	if _, domain, ok := strings.Cut(fqdn, "."); ok {
		all["domain"] = domain
	}
	return all
}

// costly holds the facts that are gathered only when a cookbook reads them.
var costly = map[string]func() any{
	"filesystem":     func() any { return filesystemFact(readText("/proc/self/mounts")) },
	"filesystem2":    func() any { return filesystemViews(readText("/proc/self/mounts")) },
	"os_release":     func() any { return osReleaseFact(os.DirFS("/")) },
	"shard_seed":     func() any { return shardSeed(uname().node, readText("/etc/machine-id")) },
	"uptime":         func() any { return describeUptime(uptimeSeconds()) },
	"uptime_seconds": func() any { return uptimeSeconds() },
	"init_package":   func() any { return initPackage() },
	"current_user":   func() any { return currentUser() },
	"virtualization": func() any { return virtualizationFact(os.DirFS("/")) },
	"kernel":         func() any { return kernelFact(uname(), readText("/proc/modules")) },
	"shells":         func() any { return shellsFact(readText("/etc/shells")) },
	"machine_id":     func() any { return strings.TrimSpace(readText("/etc/machine-id")) },
	"keys":           func() any { return keysFact(os.DirFS("/")) },
	"block_device":   func() any { return blockDeviceFact(os.DirFS("/")) },
	"fips":           func() any { return fipsFact(readText("/proc/sys/crypto/fips_enabled")) },
	"time":           func() any { return map[string]string{"timezone": time.Now().Format("MST")} },
	"ip6address":     func() any { return cmp.Or(readNetwork().address6, "::1") },
	"cpu":            cpuFact,
	"memory":         memoryFact,
	"etc":            etcFact,
	"network":        func() any { return readNetwork().fact },
	"ipaddress":      func() any { return readNetwork().addressOrLoopback() },
	"macaddress":     func() any { return readNetwork().mac },
}

// remote holds the facts that only an EC2 instance has.
var remote = map[string]func(context.Context, fs.FS) (map[string]any, error){"ec2": ec2Fact, "cloud": cloudFact, "cloud_v2": cloudV2Fact}

// LazyNames lists the facts that Lazy gathers on this host.
func LazyNames() []string {
	names := append(slices.Sorted(maps.Keys(costly)), "packages")
	if ec2.Hosts(os.DirFS("/")) && !ec2.MetadataDisabled() {
		names = append(names, slices.Sorted(maps.Keys(remote))...)
	}
	return names
}

// Lazy gathers one of the facts of LazyNames. It returns nil for any other name.
func Lazy(ctx context.Context, name string) (any, error) {
	if gather, ok := costly[name]; ok {
		return gather(), nil
	}
	if name == "packages" {
		return packagesFact(ctx), nil
	}
	if gather, ok := remote[name]; ok {
		return gather(ctx, os.DirFS("/"))
	}
	return nil, nil
}

type kernelNames struct{ name, node, release, version, machine string }

func uname() kernelNames {
	var u unix.Utsname
	_ = unix.Uname(&u) // fails only for a bad pointer
	text := unix.ByteSliceToString
	return kernelNames{text(u.Sysname[:]), text(u.Nodename[:]), text(u.Release[:]), text(u.Version[:]), text(u.Machine[:])}
}

// qualify finds the host's canonical name in the text of /etc/hosts. DNS is not asked, since it may hang.
func qualify(name, hosts string) string {
	if strings.Contains(name, ".") {
		return name
	}
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(fields[1:], name) && strings.HasPrefix(fields[1], name+".") {
			return fields[1]
		}
	}
	return name
}

// readText returns a file's text, or nothing: a fact that the host does not offer is left out.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
