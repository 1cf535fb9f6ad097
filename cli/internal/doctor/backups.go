package doctor

import (
	"fmt"
	"time"

	"muster/shared/operator"
)

func judgeBackups(b operator.Backups) Finding {
	const check = "backups"
	last := "no good one is known"
	if !b.LastAt.IsZero() {
		last = "the last good one is of " + b.LastAt.UTC().Format(time.RFC3339)
	}
	switch due := b.DueAt.UTC().Format(time.RFC3339); {
	case b.Problem != "":
		return Finding{check, Problem, fmt.Sprintf("%s; the last scheduled one failed: %s", last, b.Problem), "mend that; the server tries again within 10 minutes"}
	case b.Overdue:
		return Finding{check, Problem, fmt.Sprintf("%s; a scheduled one has been due since %s", last, due), "read the server's log, and check that its disk and that of --backup-dir have room"}
	case b.EverySeconds > 0:
		last += "; the next is due at " + due
	case b.LastAt.IsZero():
		last += "; `muster backup` makes one"
	}
	return Finding{Check: check, Verdict: OK, Detail: last}
}
