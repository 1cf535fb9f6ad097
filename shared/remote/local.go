package remote

import (
	"errors"
	"net/netip"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"muster/shared/pattern"
)

// oddHost matches what a resolver or an HTTP client may turn into any address: 127.1, 0x7f000001, or characters beyond ASCII.
var oddHost = pattern.New(`(^|\.)(\d+|0x[0-9a-f]*)$|[^\x00-\x7f]`)

// IsLocal reports whether a source's URL, by its text alone, may lead to the disk, the loopback or the link of the machine that reads it.
// It resolves no name.
func IsLocal(url string) bool {
	endpoint, err := transport.NewEndpoint(url)
	if url == "" || err != nil { // nothing can be read from it
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(strings.Trim(endpoint.Host, "[]")), ".")
	if endpoint.Protocol == "file" || host == "" || strings.HasSuffix("."+host, ".localhost") {
		return true
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return oddHost.MatchString(host)
	}
	address = address.WithZone("").Unmap()
	return address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsUnspecified()
}

func checkRedirect(from, to string) error {
	if IsLocal(to) && !IsLocal(from) {
		return errors.New("it is redirected to the control plane's own loopback or link")
	}
	return nil
}
