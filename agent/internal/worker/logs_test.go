package worker

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"muster/agent/internal/state"
	"muster/shared/protocol"
)

func TestLogsAreNamedAfterTheirCommandAndTheNewestAreKept(t *testing.T) {
	r := Runner{Settings: Settings{Root: state.Root(t.TempDir())}}
	for i := range keptLogs + 2 {
		id := fmt.Sprintf("host-1.%02d", i)
		r.Note(id, "done")
		if err := os.Chtimes(r.blobPath(id, protocol.UploadLog), time.Time{}, time.Unix(int64(1000+i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	r.Discard("")
	logs, _ := filepath.Glob(r.Root.Logs() + "/runs/*")
	if len(logs) != keptLogs || filepath.Base(logs[0]) != "host-1.02.log" {
		t.Errorf("kept %v", logs)
	}
	for _, id := range []string{"", "..", "a/../.."} {
		if dir := r.runDir(id); filepath.Dir(dir) != r.Root.State("runs") {
			t.Errorf("the command %q would use %s", id, dir)
		}
	}
}
