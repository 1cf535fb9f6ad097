package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/events"
	"muster/functions/api"
	"muster/shared/client"
	"muster/shared/lifecycle"
	"muster/shared/local"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/records"
	"muster/test/memory"
)

const passphrase = "correct horse"

func init() { workFactor = 2 }

// installation is the real api function, behind a door that a test can watch.
type installation struct {
	*testing.T
	db  records.DB
	api *client.Client
	// lacks is an operation that the server does not know.
	lacks string

	mu sync.Mutex
	// before sees each request first. If it says so, the request fails.
	before func(path string, body []byte) (fail bool)
}

func (i *installation) must(err error) {
	i.Helper()
	if err != nil {
		i.Fatal(err)
	}
}

func empty(t *testing.T) *installation {
	i := &installation{T: t}
	blobs, err := local.OpenBlobs(t.TempDir(), []byte("key"), time.Now)
	i.must(err)
	secrets, err := local.OpenSecrets(filepath.Join(t.TempDir(), "key"))
	i.must(err)
	i.db = records.DB{Store: memory.NewStore(func([]events.Event) {}), Blobs: blobs}
	handler := api.Handler{DB: i.db, Secrets: secrets, Now: time.Now}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		i.mu.Lock()
		fail := i.before != nil && i.before(r.URL.Path, body)
		i.mu.Unlock()
		if i.lacks != "" {
			r.URL.Path = strings.Replace(r.URL.Path, i.lacks, "Unknown", 1)
		}
		switch {
		case fail:
			http.Error(w, "cut off", http.StatusBadRequest)
		case strings.HasPrefix(r.URL.Path, local.BlobsPath):
			blobs.ServeHTTP(w, r)
		default:
			reply := handler.Serve(r.Context(), api.Request{Method: r.Method, Path: r.URL.Path, Body: body, Caller: "admin"})
			if len(reply.Body) > 3<<20 { // a Lambda's 6 MB must hold it as a JSON string
				t.Errorf("the reply to %s has %d bytes", r.URL.Path, len(reply.Body))
			}
			w.WriteHeader(reply.Status)
			_, _ = w.Write(reply.Body)
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ACCESS_KEY_ID", "unused")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "unused")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	i.api, err = client.New(t.Context(), client.Config{Endpoint: server.URL})
	i.must(err)
	return i
}

func (i *installation) watch(before func(path string, body []byte) bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.before = before
}

// fill adds a stack, entries of activity of a size, and blobs.
func (i *installation) fill(entries, size, blobs int) *installation {
	var tx records.Tx
	tx.PutStack(lifecycle.Stack{}, lifecycle.Stack{ID: "s", Name: "shop"})
	i.must(i.db.Commit(i.Context(), &tx))
	for range entries {
		i.note(strings.Repeat("x", size))
	}
	for n := range blobs {
		data := bytes.Repeat([]byte(rand.Text()), n*n)
		i.must(i.db.PutBlob(i.Context(), records.AgentKey(records.Digest(data)), data))
	}
	return i
}

func (i *installation) note(summary string) {
	var tx records.Tx
	tx.AddActivity(records.Activity{StackID: "s", Summary: summary})
	i.must(i.db.Commit(i.Context(), &tx))
}

func (i *installation) save() string {
	path := filepath.Join(i.TempDir(), "backup")
	_, err := Save(i.Context(), i.api, path, passphrase)
	i.must(err)
	return path
}

func (i *installation) restore(path string) error {
	file, err := Open(i.Context(), path, passphrase)
	if err == nil {
		defer file.Close()
		_, err = file.Restore(i.Context(), i.api, false)
	}
	return err
}

// contents has the digest of each record and blob, but for the note of a restore.
func (i *installation) contents() map[string]string {
	all := map[string]string{}
	for after, more := (ports.Key{}), true; more; more = after != (ports.Key{}) {
		page, next, err := i.db.Store.Scan(i.Context(), after, 1000)
		i.must(err)
		for _, r := range page {
			all[r.Partition+"/"+r.Sort] = records.Digest(r.Data)
		}
		after = next
	}
	keys, err := i.db.Blobs.List(i.Context(), "")
	i.must(err)
	for _, key := range keys {
		blob, err := i.db.Blobs.Open(i.Context(), key)
		i.must(err)
		data, err := io.ReadAll(blob)
		i.must(errors.Join(err, blob.Close()))
		all[key] = records.Digest(data)
	}
	// These record the backup and the restore themselves.
	delete(all, "installation/snapshot")
	delete(all, "installation/restore")
	delete(all, "stack#s/watch")
	return all
}

func (i *installation) equals(other *installation) {
	i.Helper()
	if got, want := i.contents(), other.contents(); !maps.Equal(got, want) {
		i.Fatalf("it holds %d things, which are not the %d of the original", len(got), len(want))
	}
}

func TestManyPagesComeBackAsTheyWere(t *testing.T) {
	from, to := empty(t).fill(1100, 10, 120), empty(t)
	for range 15 {
		from.note(strings.Repeat("y", 370<<10))
	}
	to.must(to.restore(from.save()))
	to.equals(from)
}

func TestARestoreThatIsCutOffAtAnyCallCanBeRunAgainEvenWithAnotherFile(t *testing.T) {
	from := empty(t).fill(3, 10, 2)
	path, other := from.save(), empty(t).fill(5, 20, 2).save()
	for cut := 1; ; cut++ {
		to, calls := empty(t), 0
		to.watch(func(string, []byte) bool { calls++; return calls >= cut })
		err := to.restore(other)
		if err == nil {
			if cut < 7 {
				t.Fatalf("a restore made only %d calls", calls)
			}
			return
		}
		to.watch(nil)
		if _, err := to.api.DescribeStacks(t.Context(), operator.DescribeStacksRequest{}); cut > 1 && !strings.Contains(fmt.Sprint(err), "was interrupted") {
			t.Errorf("after a cut at call %d, a listing gave %v", cut, err)
		}
		to.must(to.restore(path))
		got := to.contents()
		for key, want := range from.contents() {
			if got[key] != want {
				t.Errorf("after a cut at call %d, %s differs", cut, key)
			}
			delete(got, key)
		}
		for key := range got { // the other file's blobs are left to retention
			if !strings.HasPrefix(key, "agents/") {
				t.Errorf("after a cut at call %d, %s is left over", cut, key)
			}
		}
	}
}

func TestABadFileIsRefusedBeforeAnyCall(t *testing.T) {
	good, err := os.ReadFile(empty(t).fill(3, 10, 3).save())
	to := empty(t)
	to.must(err)
	to.watch(func(path string, _ []byte) bool { t.Errorf("%s was called", path); return true })
	path := filepath.Join(t.TempDir(), "backup")
	refused := func(data []byte, want string) {
		t.Helper()
		to.must(os.WriteFile(path, data, 0o600))
		if err := to.restore(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%d of %d bytes gave %v, want %q", len(data), len(good), err, want)
		}
	}
	refused(nil, "is not a backup")
	refused(bytes.Replace(good, []byte("backup 1"), []byte("backup 2"), 1), "has format 2, and this Muster reads up to format 1")
	refused(append(bytes.Clone(good), 0), "damaged or cut short")
	for n := len(good) - 1; n > 20; n -= 13 {
		refused(good[:n], "damaged or cut short")
		flipped := bytes.Clone(good)
		flipped[n] ^= 1
		refused(flipped, "") // in the header, that looks like another passphrase
	}
	to.must(os.WriteFile(path, good, 0o600))
	if _, err := Open(t.Context(), path, "wrong"); !strings.Contains(fmt.Sprint(err), "the passphrase does not open") {
		t.Errorf("a wrong passphrase gave %v", err)
	}
}

func (i *installation) commit(write func(*records.Tx)) {
	var tx records.Tx
	write(&tx)
	i.must(i.db.Commit(i.Context(), &tx))
}

// users puts or deletes the profiles from one number up to another.
func (i *installation) users(from, to int, name string) {
	i.commit(func(tx *records.Tx) {
		for n := from; n < to; n++ {
			p, err := i.db.Profile(i.Context(), fmt.Sprintf("user%04d", n))
			i.must(ports.UnlessMissing(err))
			if p.ARN, p.SSHName = fmt.Sprintf("user%04d", n), name; name == "" {
				tx.DeleteProfile(p)
			} else {
				tx.PutProfile(p)
			}
		}
	})
}

func TestABackupHasTheMomentOfItsBeginningWhateverChangesBetweenItsPages(t *testing.T) {
	from, to := empty(t).fill(1100, 10, 1), empty(t)
	for n := 0; n < 990; n += ports.MaxWrites {
		from.users(n, n+ports.MaxWrites, "before")
	}
	want, page := from.contents(), 0
	from.watch(func(path string, _ []byte) bool {
		if page++; strings.HasSuffix(path, "ExportRecords") && page < 9 {
			from.users(99*page, 99*page+ports.MaxWrites, "") // which leaves no room for the copies
			from.users(99*page-5, 99*page+5, "after")
			from.users(2000+page, 2001+page, "new")
			from.note("later")
		}
		return false
	})
	to.must(to.restore(from.save()))
	if got := to.contents(); !maps.Equal(got, want) || maps.Equal(from.contents(), want) {
		t.Errorf("it restored %d things, which are not the %d of the beginning, or nothing changed", len(got), len(want))
	}
	for key := range from.contents() {
		if strings.HasPrefix(key, "snapshot#") {
			t.Fatalf("%q is left", key)
		}
	}
}

func (i *installation) endLease() {
	r, err := i.db.Store.Get(i.Context(), ports.Key{Partition: "installation", Sort: "snapshot"})
	i.must(err)
	r.Data = regexp.MustCompile(`"until":"\d{4}`).ReplaceAll(r.Data, []byte(`"until":"1996`))
	i.must(i.db.Store.Commit(i.Context(), []ports.Write{{Key: r.Key, Expect: r.Version, Data: r.Data}}, nil))
}

// failing is a store in which a commit of the greatest size loses its race.
type failing struct{ ports.Store }

func (f failing) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	if len(writes) == ports.MaxWrites && writes[0].Partition == "users" {
		return ports.ErrConflict
	}
	return f.Store.Commit(ctx, writes, announce)
}

func TestASnapshotThatCannotBeTrustedLeavesTheOldFile(t *testing.T) {
	for name, mishap := range map[string]func(*installation){
		"a commit that began before it lands between its scans": func(i *installation) {
			i.must(i.db.Store.Commit(i.Context(), []ports.Write{{Key: ports.Key{Partition: "stacks", Sort: "shop"}, Action: ports.Delete, Expect: ports.AnyVersion}}, nil))
		},
		"a commit fails after its copies were made": func(i *installation) {
			var tx records.Tx
			for n := range ports.MaxWrites {
				tx.PutProfile(lifecycle.Profile{ARN: fmt.Sprint(n)})
			}
			if err := (records.DB{Store: failing{i.db.Store}}).Commit(i.Context(), &tx); !errors.Is(err, ports.ErrConflict) {
				i.Errorf("the commit gave %v", err)
			}
		},
		"its lease runs out": func(i *installation) {
			i.endLease()
			i.note("this closes it")
		},
	} {
		i := empty(t).fill(1, 1, 1)
		path := i.save()
		once := sync.OnceFunc(func() { mishap(i) })
		i.watch(func(_ string, body []byte) bool {
			if bytes.Contains(body, []byte("DigestOnly")) {
				once()
			}
			return false
		})
		before, _ := os.ReadFile(path)
		if _, err := Save(t.Context(), i.api, path, passphrase); !errors.Is(err, ErrBusy) {
			t.Errorf("when %s: got %v", name, err)
		}
		after, _ := os.ReadFile(path)
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 || !bytes.Equal(before, after) {
			t.Errorf("when %s, the folder has %v, or the file was replaced", name, files)
		}
		i.save()
	}
}

// overtaken is a store in which another commit makes the first change to the snapshot's record just before.
type overtaken struct{ ports.Store }

func (o overtaken) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	if writes[0].Sort == "snapshot" {
		_ = o.Store.Commit(ctx, writes, nil)
	}
	return o.Store.Commit(ctx, writes, announce)
}

func TestNoCommitFailsForTheSnapshotOfAKilledBackup(t *testing.T) {
	i := empty(t).fill(1, 1, 1)
	_, err := i.api.BeginBackup(t.Context())
	i.must(err)
	i.endLease()
	var tx records.Tx
	tx.AddActivity(records.Activity{StackID: "s"})
	i.must(records.DB{Store: overtaken{i.db.Store}}.Commit(t.Context(), &tx))
	for key := range i.contents() {
		if strings.HasPrefix(key, "snapshot#") {
			t.Errorf("it made the copy %q", key)
		}
	}
	i.save()
}

func TestOfBackupsThatBeginAtOnceOneHasTheSnapshotAndTheOthersWait(t *testing.T) {
	i := empty(t)
	if id, err := (records.DB{Store: overtaken{i.db.Store}}).BeginSnapshot(t.Context()); id != "" || err != nil {
		t.Errorf("the loser got %q, %v", id, err)
	}
}

func TestAServerOfAnOlderReleaseIsNamedWithTheFix(t *testing.T) {
	i := empty(t)
	i.lacks = "BeginBackup"
	_, err := Save(t.Context(), i.api, filepath.Join(t.TempDir(), "backup"), passphrase)
	if !strings.Contains(fmt.Sprint(err), "with the muster of the server's release") || errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestABackupWaitsForAnothersSnapshot(t *testing.T) {
	i := empty(t).fill(1, 1, 1)
	other, err := i.api.BeginBackup(t.Context())
	i.must(err)
	if _, err := Save(t.Context(), i.api, filepath.Join(t.TempDir(), "backup"), passphrase); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
	i.must(i.api.EndBackup(t.Context(), operator.EndBackupRequest{BackupId: other.BackupId}))
	i.save()
}

func TestABlobThatRetentionTakesAfterItWasListedIsLeftOut(t *testing.T) {
	from, to := empty(t).fill(1, 1, 3), empty(t)
	key := records.ReportKey("old", records.Digest([]byte("{}")))
	from.must(from.db.Blobs.Put(t.Context(), key, []byte("{}")))
	from.watch(func(path string, _ []byte) bool {
		if strings.HasPrefix(path, local.BlobsPath) {
			from.must(from.db.Blobs.Delete(t.Context(), []string{key}))
		}
		return false
	})
	to.must(to.restore(from.save()))
	to.equals(from)
}

func TestADamagedBlobFailsTheBackupByName(t *testing.T) {
	i := empty(t).fill(0, 0, 0)
	key := records.CookbooksKey(records.Digest([]byte("good")))
	i.must(i.db.Blobs.Put(t.Context(), key, []byte("rotten")))
	if _, err := Save(t.Context(), i.api, filepath.Join(t.TempDir(), "backup"), passphrase); !strings.Contains(fmt.Sprint(err), key) {
		t.Errorf("got %v", err)
	}
}
