package state

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// A run needs this much for its journal, log, data bags and result. Its recipes may need more.
const (
	leastBytes = 1 << 20
	leastFiles = 100
)

// CheckRoom says, in one line, which of the agent's disks is too full for a run.
func (r Root) CheckRoom() error {
	for _, dir := range []string{r.State(), r.Logs()} {
		var disk unix.Statfs_t
		if unix.Statfs(dir, &disk) != nil {
			continue // the run will say what is wrong
		}
		free := disk.Bavail
		if os.Geteuid() == 0 {
			free = disk.Bfree
		}
		// A file system that keeps no count gives a total of 0.
		if disk.Blocks > 0 && free*uint64(disk.Bsize) < leastBytes || disk.Files > 0 && disk.Ffree < leastFiles {
			return fmt.Errorf("the disk of %.200q is full; commands wait until it has room for %d MiB and %d files", dir, leastBytes>>20, leastFiles)
		}
	}
	return nil
}
