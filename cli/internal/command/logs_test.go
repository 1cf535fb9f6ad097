package command

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"muster/shared/operator"
)

// serveLog gives web1 one command, whose log comes in these chunks.
func serveLog(t *testing.T, chunks ...string) *server {
	t.Helper()
	replies := map[string][]string{"DescribeCommands": {`{"Commands": [{"CommandId": "c", "InstanceId": "1", "Type": "setup", "Status": "failed",
		"Failure": {"Message": "no\u001bc\u001b_x\u001b\\ luck"}}]}`}}
	log := operator.DescribeCommandLogResult{Complete: true}
	for i, chunk := range chunks {
		name, size := fmt.Sprint("chunk", i), int64(len(chunk))
		replies[name] = []string{chunk}
		blob := operator.Blob{Url: "/" + name, Sha256: fmt.Sprintf("%x", sha256.Sum256([]byte(chunk)))}
		log.Chunks, log.Size = append(log.Chunks, operator.LogChunk{Offset: log.Size, Size: size, Blob: blob}), log.Size+size
	}
	listing, err := json.Marshal(log)
	if err != nil {
		t.Fatal(err)
	}
	replies["DescribeCommandLog"] = []string{string(listing)}
	return serve(t, replies)
}

func TestLogsDropCodesThatChunksSplit(t *testing.T) {
	chunks := []string{"a\x1b[31", "mb\x1b]0;ti", "tle\x1b", "\\c\xc2", "\x9b2Jd\x1b", "ce \"Log\": \"\"\n"}
	serveLog(t, chunks...)
	for _, flags := range []string{"", " --follow"} {
		if out := muster(t, "logs web1 --command c"+flags, 0); !strings.Contains(out, "no luck\nabcde ") {
			t.Errorf("logs%s prints %q", flags, out)
		}
	}
	var entries []logEntry
	out := muster(t, "logs web1 --command c --json", 0)
	if err := json.Unmarshal([]byte(out), &entries); err != nil || len(entries) != 1 || entries[0].Log != strings.Join(chunks, "") {
		t.Errorf("logs --json prints %q, %v", out, err)
	}
}

// What is printed before the next chunk is asked for is not kept in memory.
func TestLogsPrintEachChunkBeforeFetchingTheNext(t *testing.T) {
	chunk := strings.Repeat("x", 100<<10)
	delete(serveLog(t, chunk, chunk).replies, "chunk1")
	for _, flags := range []string{"", " --follow", " --json", " --json --follow"} {
		if out := muster(t, "logs web1 --command c"+flags, 1); !strings.Contains(out, chunk) {
			t.Errorf("logs%s prints only %d bytes", flags, len(out))
		}
	}
}
