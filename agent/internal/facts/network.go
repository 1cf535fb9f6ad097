package facts

import (
	"cmp"
	"encoding/binary"
	"net"
	"strconv"
	"strings"
)

type network struct {
	// address and mac belong to the interface of the default route, or else to the first that is up.
	address, mac string
	// address6 is that interface's global IPv6 address, if it has one.
	address6 string
	fact     map[string]any
}

func (n network) addressOrLoopback() string { return cmp.Or(n.address, "127.0.0.1") }

func readNetwork() network {
	interfaces := map[string]any{}
	n := network{fact: map[string]any{"interfaces": interfaces}}
	preferred, gateway := defaultRoute(readText("/proc/net/route"))
	if preferred != "" {
		n.fact["default_interface"], n.fact["default_gateway"] = preferred, gateway
	}
	links, _ := net.Interfaces() // a sandbox may forbid netlink; then there are no addresses to offer
	for _, link := range links {
		addresses, first, first6 := describeAddresses(link)
		mac := strings.ToUpper(link.HardwareAddr.String())
		if mac != "" {
			addresses[mac] = map[string]string{"family": "lladdr"}
		}
		encapsulation := "Ethernet"
		if link.Flags&net.FlagLoopback != 0 {
			encapsulation = "Loopback"
		}
		state := "down"
		if link.Flags&net.FlagUp != 0 {
			state = "up"
		}
		interfaces[link.Name] = map[string]any{
			"mtu": strconv.Itoa(link.MTU), "state": state, "addresses": addresses,
			"flags": strings.Split(strings.ToUpper(link.Flags.String()), "|"), "encapsulation": encapsulation,
		}
		if first != "" && state == "up" && (n.address == "" || link.Name == preferred) {
			n.address, n.address6, n.mac = first, first6, mac
		}
	}
	return n
}

// describeAddresses also returns the first IPv4 and IPv6 addresses by which another host could reach this one.
func describeAddresses(link net.Interface) (described map[string]any, first, first6 string) {
	described = map[string]any{}
	addresses, _ := link.Addrs()
	for _, address := range addresses {
		subnet, ok := address.(*net.IPNet)
		if !ok {
			continue
		}
		bits, _ := subnet.Mask.Size()
		entry := map[string]string{"family": "inet6", "prefixlen": strconv.Itoa(bits), "scope": "Global"}
		if subnet.IP.IsLoopback() {
			entry["scope"] = "Node"
		} else if subnet.IP.IsLinkLocalUnicast() {
			entry["scope"] = "Link"
		}
		if subnet.IP.To4() != nil {
			entry["family"], entry["netmask"] = "inet", net.IP(subnet.Mask).String()
			if first == "" && subnet.IP.IsGlobalUnicast() {
				first = subnet.IP.String()
			}
		} else if first6 == "" && subnet.IP.IsGlobalUnicast() {
			first6 = subnet.IP.String()
		}
		described[subnet.IP.String()] = entry
	}
	return described, first, first6
}

// defaultRoute reads the text of /proc/net/route.
func defaultRoute(table string) (link, gateway string) {
	for line := range strings.Lines(table) {
		if f := strings.Fields(line); len(f) > 7 && f[1] == "00000000" && f[7] == "00000000" {
			number, _ := strconv.ParseUint(f[2], 16, 32)
			return f[0], net.IP(binary.NativeEndian.AppendUint32(nil, uint32(number))).String()
		}
	}
	return "", ""
}
