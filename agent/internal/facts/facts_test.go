package facts

import (
	"testing"
	"testing/fstest"
)

func TestPlatformHasOhaisNames(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"etc/os-release", "ID=debian\nVERSION_ID=\"12\"\n", "debian debian 12"},
		{"etc/os-release", "ID=\"amzn\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"2023\"\n", "amazon rhel 2023"},
		{"etc/os-release", "ID=rhel\nVERSION_ID=9.4\n", "redhat rhel 9.4"},
		{"etc/os-release", "ID=pop\nID_LIKE=\"ubuntu debian\"\nVERSION_ID=22.04\n", "pop debian 22.04"},
		{"etc/lsb-release", "DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE=14.04\n", "ubuntu debian 14.04"},
		{"etc/other", "", "linux linux "},
	} {
		p := readPlatform(fstest.MapFS{c.path: {Data: []byte(c.text)}})
		if got := p.name + " " + p.family + " " + p.version; got != c.want {
			t.Errorf("%q gives %q, want %q", c.text, got, c.want)
		}
	}
}

func TestQualify(t *testing.T) {
	const hosts = "127.0.0.1 localhost db1\n# 10.0.0.9 web1.old web1\n10.0.0.1 web1.example.com web1\n"
	for name, want := range map[string]string{"web1": "web1.example.com", "db1": "db1", "a.b": "a.b"} {
		if got := qualify(name, hosts); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
}

func TestDefaultRoute(t *testing.T) {
	link, gateway := defaultRoute("Iface Destination Gateway Flags RefCnt Use Metric Mask\n" +
		"docker0 000011AC 00000000 0001 0 0 0 0000FFFF\neth0 00000000 0100000A 0003 0 0 0 00000000\n")
	if link != "eth0" || gateway != "10.0.0.1" {
		t.Errorf("got %s via %s", link, gateway)
	}
}

func TestHostIsFilledIn(t *testing.T) {
	if h := Host(); h.Hostname == "" || h.Platform == "" || h.Architecture == "" || h.CPUs < 1 || h.MemoryKB < 1 || h.PrivateIP == "127.0.0.1" {
		t.Errorf("got %+v", h)
	}
}
