package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CronRuns tells whether a cron daemon is among the host's processes.
func CronRuns() bool {
	files, _ := filepath.Glob("/proc/[0-9]*/comm") // the pattern is well formed
	return slices.ContainsFunc(files, func(file string) bool {
		name, _ := os.ReadFile(file)
		return slices.Contains([]string{"cron", "crond"}, strings.TrimSpace(string(name)))
	})
}
