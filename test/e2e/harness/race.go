package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
)

// raceFlag builds the programs with the race detector if the test has it.
func raceFlag() string {
	info, ok := debug.ReadBuildInfo()
	return "-race=" + strconv.FormatBool(ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}))
}

// raceVariable has such programs write their reports to files, since a script may kill them or ignore their output.
func raceVariable() string {
	return "GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(binaries, "race")
}

// unlessRaces prints those reports, and turns the tests' result into a failure if there are any.
func unlessRaces(result int) int {
	reports, _ := filepath.Glob(filepath.Join(binaries, "race.*")) // the pattern is well formed
	for _, path := range reports {
		report, err := os.ReadFile(path)
		fmt.Fprintf(os.Stderr, "a program had a data race (%v):\n%s", err, report)
		result = 1
	}
	return result
}
