package daemon

import (
	"cmp"
	"regexp"

	"muster/agent/internal/facts"
	"muster/shared/protocol"
)

// addresses are what the operator said, in place of what the agent would find.
type addresses struct {
	Private string `json:"private_ip,omitempty"`
	Public  string `json:"public_ip,omitempty"`
}

var notPlain = regexp.MustCompile(`[^A-Za-z0-9._+/ -]+`)

func hostFacts(given addresses, version string) protocol.Facts {
	// An odd character in a release's name must not keep a host from joining.
	plain := func(text string) string { return notPlain.ReplaceAllString(text[:min(len(text), 64)], "-") }
	host := facts.Host()
	return protocol.Facts{
		PrivateIP: cmp.Or(given.Private, host.PrivateIP, "127.0.0.1"), PublicIP: given.Public,
		OSFamily: plain(host.PlatformFamily), OSName: plain(host.Platform), OSVersion: plain(host.PlatformVersion),
		Architecture: plain(host.Architecture), CPUs: host.CPUs, MemoryKB: host.MemoryKB, AgentVersion: plain(version),
	}
}
