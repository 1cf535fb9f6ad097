package doctor

import (
	"strings"
	"testing"
	"time"

	"muster/shared/operator"
	"muster/shared/records"
)

func TestAScheduledBackupIsOverdueAnHourAfterItWasDue(t *testing.T) {
	due := time.Date(2020, 1, 2, 3, 0, 0, 0, time.UTC)
	for late, want := range map[time.Duration]Verdict{-time.Hour: OK, 59 * time.Minute: OK, 61 * time.Minute: Problem} {
		overdue := records.Backups{Every: time.Hour, DueAt: due}.Overdue(due.Add(late))
		got := judgeBackups(operator.Backups{EverySeconds: 3600, DueAt: operator.Time{Time: due}, Overdue: overdue})
		if got.Verdict != want || !strings.Contains(got.Detail, "2020-01-02T03:00:00Z") {
			t.Errorf("%s after it was due: %+v", late, got)
		}
	}
	if (records.Backups{}).Overdue(due) {
		t.Error("a backup is overdue without a schedule")
	}
}
