package protocol

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// ParseEndpoint checks the URL of a control plane, and returns it without a final slash.
func ParseEndpoint(endpoint string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(endpoint, "/"))
	if err != nil || u.Host == "" {
		return nil, fmt.Errorf("the endpoint %q is not a URL such as https://muster.example.com:7450", endpoint)
	}
	return u, CheckTransport(u)
}

// CheckTransport refuses a URL that would carry Muster's traffic in the clear:
// anything but HTTPS, or HTTP to loopback.
func CheckTransport(u *url.URL) error {
	if u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u.Hostname()) {
		return nil
	}
	return fmt.Errorf("refusing %s://%s: plain HTTP is allowed only on loopback; use https", u.Scheme, u.Host)
}

// IsLoopback reports whether host, a name or an address, can only be this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
