// Package facts describes the host, under the names that Ohai gave to cookbooks.
//
// Everything comes from local files and system calls. Nothing here sends a packet.
package facts

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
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
		"root_group":       "root",
		"kernel": map[string]string{
			"name": kernel.name, "release": kernel.release, "version": kernel.version,
			"machine": kernel.machine, "os": "GNU/Linux",
		},
	}
	if _, domain, ok := strings.Cut(fqdn, "."); ok {
		all["domain"] = domain
	}
	return all
}

// costly holds the facts that are gathered only when a cookbook reads them.
var costly = map[string]func() any{
	"cpu":        cpuFact,
	"memory":     memoryFact,
	"etc":        etcFact,
	"network":    func() any { return readNetwork().fact },
	"ipaddress":  func() any { return readNetwork().addressOrLoopback() },
	"macaddress": func() any { return readNetwork().mac },
}

// LazyNames lists the facts that Lazy gathers.
func LazyNames() []string { return slices.Sorted(maps.Keys(costly)) }

// Lazy gathers one of the facts of LazyNames. It returns nil for any other name.
func Lazy(name string) any {
	if gather, ok := costly[name]; ok {
		return gather()
	}
	return nil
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
