package facts

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// readMemory returns the figures of /proc/meminfo, in kB.
func readMemory() map[string]int64 {
	figures := map[string]int64{}
	for line := range strings.Lines(readText("/proc/meminfo")) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			figures[strings.TrimSuffix(fields[0], ":")], _ = strconv.ParseInt(fields[1], 10, 64)
		}
	}
	return figures
}

func memoryFact() any {
	figures := readMemory()
	kB := func(name string) string { return fmt.Sprintf("%dkB", figures[name]) }
	return map[string]any{
		"total": kB("MemTotal"), "free": kB("MemFree"), "available": kB("MemAvailable"), "active": kB("Active"),
		"inactive": kB("Inactive"), "dirty": kB("Dirty"), "slab": kB("Slab"), "buffers": kB("Buffers"), "cached": kB("Cached"),
		"swap": map[string]string{"total": kB("SwapTotal"), "free": kB("SwapFree"), "cached": kB("SwapCached")},
	}
}

var cpuFields = map[string]string{
	"vendor_id": "vendor_id", "model name": "model_name", "cpu MHz": "mhz", "cache size": "cache_size",
	"physical id": "physical_id", "core id": "core_id", "cpu cores": "cores", "cpu family": "family", "model": "model", "stepping": "stepping",
}

func cpuFact() any {
	fact := map[string]any{"total": runtime.NumCPU()}
	sockets, cores, current := map[string]bool{}, map[[2]any]bool{}, map[string]any{}
	for line := range strings.Lines(readText("/proc/cpuinfo")) {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "processor" {
			current = map[string]any{}
			fact[value] = current
		} else if name, ok := cpuFields[key]; ok {
			current[name] = value
		}
		switch key {
		case "physical id":
			sockets[value] = true
		case "core id":
			cores[[2]any{current["physical_id"], value}] = true
		case "flags", "Features":
			current["flags"] = strings.Fields(value)
		}
	}
	fact["real"], fact["cores"] = max(1, len(sockets)), cmp.Or(len(cores), runtime.NumCPU())
	return fact
}

var blockDeviceFiles = strings.Fields(`size removable device/model device/rev device/state device/timeout device/vendor
	queue/rotational queue/physical_block_size queue/logical_block_size`)

func blockDeviceFact(root fs.FS) map[string]any {
	fact := map[string]any{}
	devices, _ := fs.ReadDir(root, "sys/block")
	for _, device := range devices {
		fields := map[string]string{}
		for _, file := range blockDeviceFiles {
			if data, err := fs.ReadFile(root, path.Join("sys/block", device.Name(), file)); err == nil {
				fields[path.Base(file)] = strings.TrimSpace(string(data))
			}
		}
		fact[device.Name()] = fields
	}
	return fact
}
