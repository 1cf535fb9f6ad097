package facts

import (
	"fmt"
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
		"total": kB("MemTotal"), "free": kB("MemFree"), "buffers": kB("Buffers"), "cached": kB("Cached"),
		"swap": map[string]string{"total": kB("SwapTotal"), "free": kB("SwapFree"), "cached": kB("SwapCached")},
	}
}

var cpuFields = map[string]string{
	"vendor_id": "vendor_id", "model name": "model_name", "cpu MHz": "mhz", "cache size": "cache_size",
	"physical id": "physical_id", "core id": "core_id", "cpu cores": "cores",
}

func cpuFact() any {
	fact := map[string]any{"total": runtime.NumCPU()}
	sockets, current := map[string]bool{}, map[string]string{}
	for line := range strings.Lines(readText("/proc/cpuinfo")) {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "processor" {
			current = map[string]string{}
			fact[value] = current
		} else if name, ok := cpuFields[key]; ok {
			current[name] = value
		}
		if key == "physical id" {
			sockets[value] = true
		}
	}
	fact["real"] = max(1, len(sockets))
	return fact
}
