package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"muster/events"
	"muster/functions/api"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
	"muster/test/memory"
)

const oneMoment invariant = "a backup has the records of one moment"

// backup has the records of one moment, and what the oracle knew of them then. The blobs are never lost, so it leaves those out.
type backup struct {
	operator.ExportRecordsResult
	backupState
}

// backupState is a state that a backup may have.
type backupState struct {
	records   map[string]string
	at        time.Duration
	books     books
	instances []instance
	// unbooked says that the books already had later commits, so the oracle could not go back to it.
	unbooked bool
}

// reading is a backup that is under way, page by page, through all the faults.
type reading struct {
	backup
	id    string
	tally records.Tally
	// frozen is the store as it was at the beginning, with the commits of handlers that were running then and kept no copies.
	frozen *memory.Store
	// moments has the state at the beginning, and after each such commit.
	moments []backupState
	// movedOn says that the store has had a commit that frozen has not.
	movedOn bool
}

func everything(s *memory.Store) (all []ports.Record) {
	for after, more := (ports.Key{}), true; more; more = after != (ports.Key{}) {
		var page []ports.Record
		page, after, _ = s.Scan(unseen, after, 1000) // it never fails
		all = append(all, page...)
	}
	return all
}

func byKey(all []operator.BackupRecord) map[string]string {
	found := map[string]string{}
	for _, r := range all {
		found[r.Partition+"/"+r.Sort] += string(r.Data)
	}
	return found
}

func (w *world) backUp() {
	if w.reading != nil {
		return
	}
	r := &reading{id: tell[operator.BeginBackupResult](w, "BeginBackup", operator.Empty{}).BackupId, frozen: memory.NewStore(func([]events.Event) {})}
	if r.id == "" {
		return
	}
	w.note("operator", "begins a backup")
	for _, record := range everything(w.store) {
		w.must(r.frozen.Commit(unseen, []ports.Write{{Key: record.Key, Data: record.Data}}, nil))
	}
	w.reading = r
	w.addMoment(r)
	w.readPage(r, operator.ExportRequest{BackupId: r.id})
}

func (w *world) addMoment(r *reading) {
	var all []operator.BackupRecord
	for request, more := (operator.ExportRequest{}), true; more; more = request.NextToken != "" {
		page, err := records.DB{Store: r.frozen}.ExportRecords(unseen, request, secrets{w}.Open)
		w.must(err)
		all, request.NextToken = append(all, page.Records...), page.NextToken
	}
	m := backupState{records: byKey(all), at: w.now(), books: w.oracle.clone(), unbooked: r.movedOn}
	for _, i := range w.oracle.all {
		m.instances = append(m.instances, *i)
	}
	r.moments = append(r.moments, m)
}

// backedUp matches a partition of every commit that matters to a backup.
var backedUp = regexp.MustCompile(`^(stack|instance|deployment|queue|app|volumes|addresses|activity)#`)

// committedWhileReading sorts a commit into those that the backup may have, and those that it must not.
func (w *world) committedWhileReading(ctx context.Context, writes []ports.Write) {
	r := w.reading
	if r == nil {
		return
	}
	changes, uncopied := false, false
	for _, write := range writes {
		if write.Action != ports.Check && backedUp.MatchString(write.Partition) && write.Sort != "preview" {
			_, err := w.store.Get(unseen, ports.Key{Partition: "snapshot#" + r.id, Sort: "copy#" + write.Partition + "\n" + write.Sort})
			changes, uncopied = true, uncopied || err != nil
		}
	}
	if i, ok := ctx.Value(invocationKey{}).(*invocation); !ok || !uncopied || i.began > r.moments[0].at {
		r.movedOn = r.movedOn || changes
		return
	}
	w.reached["a commit landed late in a snapshot"]++
	for _, write := range writes {
		if write.Expect = ports.AnyVersion; write.Action != ports.Check {
			w.must(r.frozen.Commit(unseen, []ports.Write{write}, nil))
		}
	}
	w.addMoment(r)
}

func (w *world) readPage(r *reading, request operator.ExportRequest) {
	w.after(w.between(0, 300*time.Millisecond), func() {
		w.serve(operation("ExportRecords", request), func(response api.Response) {
			var page operator.ExportRecordsResult
			switch {
			case w.reading != r: // a restore has come between
				return
			case response.Status != http.StatusOK:
				w.after(time.Second, func() { w.readPage(r, request) })
				return
			}
			if w.must(json.Unmarshal(response.Body, &page)); request.DigestOnly {
				r.tally.Confirm(page)
			} else {
				r.Records = append(r.Records, r.tally.Add(page)...)
				page.Source.Machines = append(r.Source.Machines, page.Source.Machines...)
				r.Source = page.Source
			}
			if request.NextToken = page.NextToken; page.Spoiled || page.NextToken == "" && request.DigestOnly {
				w.endBackup(r, page.Spoiled)
				return
			}
			request.DigestOnly = request.DigestOnly || page.NextToken == ""
			w.readPage(r, request)
		})
	})
}

func (w *world) endBackup(r *reading, spoiled bool) {
	w.reading = nil
	for more := true; more; {
		more = tell[operator.EndBackupResult](w, "EndBackup", operator.EndBackupRequest{BackupId: r.id}).More
	}
	got := byKey(r.Records)
	n := slices.IndexFunc(r.moments, func(m backupState) bool { return maps.Equal(m.records, got) })
	switch {
	case spoiled, !r.tally.Agrees() && len(r.moments) > 1:
		w.note("operator", "must begin the backup again")
		w.reached["a backup began again"]++
		w.backUp()
	case !r.tally.Agrees():
		w.breaks(oneMoment, "its two scans differ, though no commit landed late")
	case n < 0:
		w.breaks(oneMoment, "its %d records are not the %d of %.3f", len(got), len(r.moments[0].records), r.moments[0].at.Seconds())
	case !r.moments[n].unbooked:
		w.note("operator", "has a backup of %.3f", r.moments[n].at.Seconds())
		if r.backupState, w.backup = r.moments[n], &r.backup; r.movedOn {
			w.reached["backed up while records changed"]++
		}
	}
}

// scanInPieces gives a backup a small page. On AWS the partitions come in the order of a hash, and under muster serve in that of their names.
func (w *world) scanInPieces(after ports.Key) (page []ports.Record, next ports.Key) {
	compare := func(a, b ports.Key) (byHash int) {
		if !w.served {
			byHash = cmp.Compare(rankOf(1, a.Partition), rankOf(1, b.Partition))
		}
		return cmp.Or(byHash, strings.Compare(a.Partition, b.Partition), strings.Compare(a.Sort, b.Sort))
	}
	page = slices.DeleteFunc(everything(w.store), func(r ports.Record) bool { return after != (ports.Key{}) && compare(r.Key, after) <= 0 })
	slices.SortFunc(page, func(a, b ports.Record) int { return compare(a.Key, b.Key) })
	if size := 1 + w.random.IntN(30); size < len(page) {
		return page[:size], page[size-1].Key
	}
	return page, ports.Key{}
}

// backUpAndRestore is for a moment that no request of the operator's chose.
func (w *world) backUpAndRestore() {
	w.backUp()
	w.after(w.between(10*time.Second, time.Minute), func() {
		if w.backup != nil && w.rates != nil {
			w.restore()
		}
	})
}
