package facts

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"muster/agent/internal/ec2"
)

func uptimeSeconds() int {
	whole, _, _ := strings.Cut(readText("/proc/uptime"), ".")
	seconds, _ := strconv.Atoi(whole)
	return seconds
}

func describeUptime(seconds int) string {
	text := fmt.Sprintf("%d days %02d hours %02d minutes %02d seconds", seconds/86400, seconds/3600%24, seconds/60%60, seconds%60)
	for _, empty := range []string{"0 days ", "00 hours ", "00 minutes "} {
		rest, ok := strings.CutPrefix(text, empty)
		if !ok {
			break
		}
		text = rest
	}
	return strings.Replace(" "+text, " 1 days", " 1 day", 1)[1:]
}

// shardSeed is a number of 28 bits that stays the same for a host, with which cookbooks spread work over a fleet.
func shardSeed(name, machineID string) uint32 {
	sum := sha256.Sum256([]byte(name + machineID))
	return binary.BigEndian.Uint32(sum[:]) >> 4
}

func initPackage() string { return cmp.Or(strings.TrimSpace(readText("/proc/1/comm")), "init") }

var hypervisors = map[string]string{
	"Xen": "xen", "QEMU": "kvm", "Google": "kvm", "VMware, Inc.": "vmware", "innotek GmbH": "vbox", "Microsoft Corporation": "hyperv",
}

// virtualizationFact names the innermost system, and is empty on bare metal.
func virtualizationFact(root fs.FS) map[string]any {
	read := func(path string) string { data, _ := fs.ReadFile(root, path); return strings.TrimSpace(string(data)) }
	machine := hypervisors[read("sys/class/dmi/id/sys_vendor")]
	if machine == "" && ec2.Hosts(root) && !strings.Contains(read("sys/class/dmi/id/product_name"), ".metal") {
		machine = "kvm"
	}
	container := read("run/systemd/container")
	if _, err := fs.Stat(root, ".dockerenv"); err == nil {
		container = "docker"
	}
	systems := map[string]string{}
	fact := map[string]any{"systems": systems}
	for _, system := range []string{machine, container} {
		if system != "" {
			fact["system"], fact["role"], systems[system] = system, "guest", "guest"
		}
	}
	return fact
}

func currentUser() string {
	for line := range strings.Lines(readText("/etc/passwd")) {
		if f := strings.Split(line, ":"); len(f) == 7 && f[2] == strconv.Itoa(os.Geteuid()) {
			return f[0]
		}
	}
	return ""
}

// kernelFact takes the text of /proc/modules.
func kernelFact(kernel kernelNames, loaded string) map[string]any {
	modules := map[string]any{}
	for line := range strings.Lines(loaded) {
		if f := strings.Fields(line); len(f) > 2 {
			modules[f[0]] = map[string]string{"size": f[1], "refcount": f[2]}
		}
	}
	return map[string]any{
		"name": kernel.name, "release": kernel.release, "version": kernel.version,
		"machine": kernel.machine, "processor": kernel.machine, "os": "GNU/Linux", "modules": modules,
	}
}

func shellsFact(list string) []string {
	shells := []string{}
	for line := range strings.Lines(list) {
		if strings.HasPrefix(line, "/") {
			shells = append(shells, strings.TrimSpace(line))
		}
	}
	return shells
}

func fipsFact(enabled string) map[string]any {
	return map[string]any{"kernel": map[string]bool{"enabled": strings.TrimSpace(enabled) == "1"}}
}

// keysFact has the public halves of sshd's host keys.
func keysFact(root fs.FS) map[string]any {
	ssh := map[string]string{}
	for _, kind := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
		data, _ := fs.ReadFile(root, "etc/ssh/ssh_host_"+kind+"_key.pub")
		if f := strings.Fields(string(data)); len(f) > 1 {
			ssh["host_"+kind+"_public"] = f[1]
			if kind == "ecdsa" {
				ssh["host_ecdsa_type"] = f[0]
			}
		}
	}
	return map[string]any{"ssh": ssh}
}
