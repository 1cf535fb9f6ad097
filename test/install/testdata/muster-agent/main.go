// Command muster-agent is a bad release: as its version says, it crashes at once, or hangs and ignores SIGTERM.
package main

import (
	"os/signal"
	"syscall"
	"time"
)

var version string

func main() {
	if version == "crashes" {
		panic("a bad release")
	}
	signal.Ignore(syscall.SIGTERM)
	time.Sleep(time.Hour)
}
