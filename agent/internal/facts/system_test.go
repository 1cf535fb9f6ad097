package facts

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/fstest"
)

func TestSmallFactsHaveOhaisShape(t *testing.T) {
	root := fstest.MapFS{
		"etc/ssh/ssh_host_rsa_key.pub":    {Data: []byte("ssh-rsa AAAA root@web1\n")},
		"etc/ssh/ssh_host_rsa_key":        {Data: []byte("a private key\n")},
		"sys/block/xvda/size":             {Data: []byte("16\n")},
		"sys/block/xvda/queue/rotational": {Data: []byte("0\n")},
	}
	for want, fact := range map[string]any{
		`{"ssh":{"host_rsa_public":"AAAA"}}`:      keysFact(root),
		`{"xvda":{"rotational":"0","size":"16"}}`: blockDeviceFact(root),
		`["/bin/sh"]`:                                       shellsFact("# valid shells\n/bin/sh\n"),
		`{"kernel":{"enabled":true}}`:                       fipsFact("1\n"),
		`{"xfs":{"refcount":"1","size":"20"}}`:              kernelFact(kernelNames{}, "xfs 20 1 - Live 0x0\n")["modules"],
		`{"vim":{"arch":"amd64","version":"2:9"}}`:          parsePackages("installed\tvim\t2:9\tamd64\nconfig-files\ted\t1\tamd64\n"),
		`{"ed":{"arch":"x86","release":"3","version":"1"}}`: parsePackages("installed\ted\t1\tx86\t3\n"),
	} {
		if got, err := json.Marshal(fact); err != nil || string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestFilesystemViewsListEachSideOfAMount(t *testing.T) {
	views := filesystemViews("nas:/a /mnt/one nfs rw 0 0\nnas:/a /mnt/my\\040two nfs ro,hard 0 0\n")
	got := fmt.Sprint(views["by_device"]["nas:/a"]["mounts"], views["by_mountpoint"]["/mnt/my two"], views["by_pair"]["nas:/a,/mnt/one"])
	want := "[/mnt/one /mnt/my two] map[devices:[nas:/a] fs_type:nfs mount_options:[ro hard]] " +
		"map[device:nas:/a fs_type:nfs mount:/mnt/one mount_options:[rw]]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOSReleaseHasLowerCaseNames(t *testing.T) {
	root := fstest.MapFS{"etc/os-release": {Data: []byte("# a=b\nID=rocky\nID_LIKE=\"rhel fedora\"\n")}}
	if got, want := fmt.Sprint(osReleaseFact(root)), "map[id:rocky id_like:[rhel fedora]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
