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

func TestVersionHasItsPointRelease(t *testing.T) {
	for _, c := range []struct{ release, path, text, want string }{
		{"ID=debian\nVERSION_ID=12", "etc/debian_version", "12.5\n", "12.5"},
		{"ID=ubuntu\nVERSION_ID=22.04", "etc/debian_version", "bookworm/sid\n", "22.04"},
		{"ID=centos\nVERSION_ID=7", "etc/redhat-release", "CentOS Linux release 7.9.2009 (Core)\n", "7.9.2009"},
	} {
		root := fstest.MapFS{"etc/os-release": {Data: []byte(c.release)}, c.path: {Data: []byte(c.text)}}
		if got := readPlatform(root).version; got != c.want {
			t.Errorf("%q gives %s, want %s", c.release, got, c.want)
		}
	}
}

func TestUptime(t *testing.T) {
	for seconds, want := range map[int]string{5: "05 seconds", 3605: "01 hours 00 minutes 05 seconds", 86400: "1 day 00 hours 00 minutes 00 seconds"} {
		if got := describeUptime(seconds); got != want {
			t.Errorf("%d gives %q, want %q", seconds, got, want)
		}
	}
}

func TestFilesystemsGoByDevice(t *testing.T) {
	fact := filesystemFact("/dev/vda1 / ext4 rw,noatime 0 0\n/dev/vda1 /bound ext4 rw 0 0\nnas:/a /my\\040files nfs4 ro 0 0\n")
	disk, share := fact["/dev/vda1"].(map[string]any), fact["nas:/a"].(map[string]any)
	if disk["mount"] != "/" || disk["kb_size"] == nil || share["mount"] != "/my files" || share["fs_type"] != "nfs4" {
		t.Errorf("got %v", fact)
	}
}
