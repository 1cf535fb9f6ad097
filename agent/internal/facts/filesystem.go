package facts

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// filesystemFact goes by device, as Ohai 8 did. Of a device's mounts, the first is described.
func filesystemFact(mounts string) map[string]any {
	fact := map[string]any{}
	for line := range strings.Lines(mounts) {
		f := strings.Fields(line)
		if len(f) < 4 || fact[mountEscapes.Replace(f[0])] != nil {
			continue
		}
		device, path := mountEscapes.Replace(f[0]), mountEscapes.Replace(f[1])
		entry := map[string]any{"mount": path, "fs_type": f[2], "mount_options": strings.Split(f[3], ",")}
		// Asking a network file system for its size hangs if its server is away.
		if strings.HasPrefix(device, "/dev/") || f[2] == "tmpfs" || f[2] == "overlay" || f[2] == "zfs" {
			addUsage(entry, path)
		}
		fact[device] = entry
	}
	return fact
}

func addUsage(entry map[string]any, path string) {
	var s unix.Statfs_t
	if unix.Statfs(path, &s) != nil {
		return
	}
	number := func(n uint64) string { return strconv.FormatUint(n, 10) }
	kB := func(blocks uint64) string { return number(blocks * uint64(s.Bsize) / 1024) }
	used := s.Blocks - s.Bfree
	usable := max(1, used+s.Bavail)
	entry["kb_size"], entry["kb_used"], entry["kb_available"] = kB(s.Blocks), kB(used), kB(s.Bavail)
	entry["percent_used"] = fmt.Sprintf("%d%%", (100*used+usable-1)/usable)
	entry["total_inodes"], entry["inodes_used"], entry["inodes_available"] = number(s.Files), number(s.Files-s.Ffree), number(s.Ffree)
}
