package facts

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

type mount struct{ device, path, kind, options string }

func parseMounts(text string) (mounts []mount) {
	for line := range strings.Lines(text) {
		if f := strings.Fields(line); len(f) >= 4 {
			mounts = append(mounts, mount{mountEscapes.Replace(f[0]), mountEscapes.Replace(f[1]), f[2], f[3]})
		}
	}
	return mounts
}

func (m mount) describe() map[string]any {
	entry := map[string]any{"fs_type": m.kind, "mount_options": strings.Split(m.options, ",")}
	// Asking a network file system for its size hangs if its server is away.
	if strings.HasPrefix(m.device, "/dev/") || m.kind == "tmpfs" || m.kind == "overlay" || m.kind == "zfs" {
		addUsage(entry, m.path)
	}
	return entry
}

// filesystemFact goes by device, as Ohai 8 did. Of a device's mounts, the first is described.
func filesystemFact(mounts string) map[string]any {
	fact := map[string]any{}
	for _, m := range parseMounts(mounts) {
		if fact[m.device] == nil {
			entry := m.describe()
			entry["mount"], fact[m.device] = m.path, entry
		}
	}
	return fact
}

// filesystemViews is Ohai 8's filesystem2, which later became filesystem. Of several mounts under one key, the last is described.
func filesystemViews(mounts string) map[string]map[string]map[string]any {
	byDevice, byPath, byPair := map[string]map[string]any{}, map[string]map[string]any{}, map[string]map[string]any{}
	for _, m := range parseMounts(mounts) {
		entry := m.describe()
		list := func(view map[string]map[string]any, key, field, item string) {
			items, _ := view[key][field].([]string)
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
			view[key] = maps.Clone(entry)
			view[key][field] = items
		}
		list(byDevice, m.device, "mounts", m.path)
		list(byPath, m.path, "devices", m.device)
		entry["device"], entry["mount"] = m.device, m.path
		byPair[m.device+","+m.path] = entry
	}
	return map[string]map[string]map[string]any{"by_device": byDevice, "by_mountpoint": byPath, "by_pair": byPair}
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
