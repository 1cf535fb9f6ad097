package functions_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/events"
	"muster/functions/sweep"
	rules "muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/memory"
)

// lag is how many rounds a blob may outlast the period: one for its record, and two for itself.
const lag = 4

// days lets them pass, each with the hosts' heartbeats, a sweep, and a round of retention.
func (w *world) days(n int, hosts ...*agent) {
	w.t.Helper()
	for range n {
		w.now = w.now.Add(records.RoundInterval - time.Minute)
		for _, a := range hosts {
			a.next()
		}
		w.minute()
		for range 2 { // a run ends once it has deleted blobs
			w.must(sweep.Handler{DB: w.db, Now: w.clock}.Tidy(w.t.Context()))
		}
	}
}

// inMemory moves the records off the disk, for tests of many days.
func (w *world) inMemory() *world {
	page, _, err := w.db.Store.Scan(w.t.Context(), ports.Key{}, ports.MaxWrites)
	w.must(err)
	w.db.Store = memory.NewStore(func(batch []events.Event) { _ = w.stream.Send(w.t.Context(), batch, 0) })
	w.api.DB, w.compute.DB = w.db, w.db
	for _, r := range page {
		w.must(w.db.Store.Commit(w.t.Context(), []ports.Write{{Key: r.Key, Data: r.Data}}, nil))
	}
	return w
}

// stored has every record by its key, and every blob's key with no value.
func (w *world) stored() map[string]string {
	w.t.Helper()
	all := map[string]string{}
	for after, more := (ports.Key{}), true; more; more = after != (ports.Key{}) {
		page, next, err := w.db.Store.Scan(w.t.Context(), after, 1000)
		w.must(err)
		for _, r := range page {
			all[r.Partition+"/"+r.Sort] = string(r.Data)
		}
		after = next
	}
	blobs, err := w.db.Blobs.List(w.t.Context(), "")
	w.must(err)
	for _, key := range blobs {
		all["blob:"+key] = ""
	}
	return all
}

// holds counts the keys that have each text in them.
func (w *world) holds(want map[string]int) {
	w.t.Helper()
	got := map[string]int{}
	all := w.stored()
	for text := range want {
		got[text] = 0
		for key := range all {
			if strings.Contains(key, text) {
				got[text]++
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("stored (-want +got):\n%s", diff)
	}
}

// workAndLog is work that leaves a log and a saved node, which differs from run to run.
func (a *agent) workAndLog() *agent {
	a.t.Helper()
	for a.settle(); a.next() != nil; a.settle() {
		id := a.next().CommandID
		a.runs = append(a.runs, decoded[protocol.Run](a.world, a.post(protocol.PathStart, protocol.StartRequest{CommandID: id})))
		text := fmt.Appendf(nil, `{"normal": {"run": %q}}`, id)
		sha := records.Digest(text)
		a.must(a.db.Blobs.Put(a.t.Context(), records.LogChunk{CommandID: id, Size: int64(len(text)), SHA256: sha}.Key(), text))
		a.must(a.db.Blobs.Put(a.t.Context(), records.NodeKey(a.sig.InstanceID, sha), text))
		decoded[struct{}](a.world, a.post(protocol.PathFinish, protocol.FinishRequest{CommandID: id, Result: protocol.Result{Outcome: protocol.Succeeded, NodeSHA256: sha}}))
	}
	return a
}

func (s *shop) logAll() {
	for range 2 {
		for _, a := range s.hosts {
			a.workAndLog()
		}
		s.minutes(1)
	}
}

func TestAnIdleStackIsTheSameAfterAYearAsAfterTheRetention(t *testing.T) {
	s := addShop(newWorld(t).inMemory())
	for _, name := range []string{"web1", "web2"} {
		s.hosts = append(s.hosts, s.joined(name).workAndLog().assign("web").workAndLog())
	}
	for _, letter := range []string{"a", "b"} {
		ask[operator.Empty](s.world, "UpdateApp", operator.UpdateAppRequest{AppId: s.appID, AppSpec: operator.AppSpec{Description: &letter}})
		request := s.request("deploy", letter, operator.Rolling{})
		request.CustomJson = `{"deploy": "` + letter + `"}`
		s.send(request)
		s.logAll()
	}
	gone := s.joined("gone").workAndLog()
	ask[operator.Accepted](s.world, "DeregisterInstance", operator.DeregisterInstanceRequest{InstanceId: gone.sig.InstanceID, Force: true})
	other := ask[operator.CreateStackResult](s.world, "CreateStack", operator.CreateStackRequest{Name: "other"}).StackId
	ask[operator.CreateJoinTokenResult](s.world, "CreateJoinToken", operator.CreateJoinTokenRequest{StackId: other})
	ask[operator.Empty](s.world, "DeleteStack", operator.DeleteStackRequest{StackId: other})
	s.upload("name 'unused'")
	s.logAll()

	fresh := s.stored()
	s.days(29, s.hosts...)
	early := s.stored()
	for key := range fresh {
		if _, kept := early[key]; !kept && !strings.Contains(key, "/configuration#") && (!strings.HasPrefix(key, "blob:") || strings.HasPrefix(key, "blob:runs/")) {
			t.Errorf("%s went before its time", key)
		}
	}
	s.days(1+lag, s.hosts...)
	s.holds(map[string]int{
		"/configuration#": 1, "/history#": 2, "/command#": 2, "blob:runs/": 2, "deployment": 0, "activity#": 0, "tokens/": 0, "former#": 0, other: 0, gone.sig.InstanceID: 1,
		"blob:nodes/": 2, "blob:peers/": 1, "blob:rosters/": 1, "blob:json/": 1, "blob:cookbooks/": 2, "blob:apps/": 2,
	})
	settled := s.stored()
	s.days(365-30-lag, s.hosts...)
	later := s.stored()
	for key := range settled {
		// These are rewritten in place, and none can grow beyond a fixed size.
		if _, kept := later[key]; kept && (strings.HasPrefix(key, "contacts#") || strings.HasSuffix(key, "/watch") || key == "installation/round") {
			later[key] = settled[key]
		}
	}
	if diff := cmp.Diff(settled, later); diff != "" {
		t.Errorf("after a year (-before +after):\n%.3000s", diff)
	}

	// The lists have what is left, and all that is needed still works.
	web1 := s.hosts[0].is(rules.Online)
	history := ask[operator.DescribeInstanceHistoryResult](s.world, "DescribeInstanceHistory", operator.DescribeInstanceHistoryRequest{InstanceId: web1.sig.InstanceID, AfterSequence: 1}).History
	commands := ask[operator.DescribeCommandsResult](s.world, "DescribeCommands", operator.DescribeCommandsRequest{InstanceId: web1.sig.InstanceID}).Commands
	if len(history) != 1 || history[0].Status != "online" || len(commands) != 1 || commands[0].CommandId != web1.runs[1].CommandID {
		t.Fatalf("web1 has the history %+v and the commands %+v", history, commands)
	}
	if log := ask[operator.DescribeCommandLogResult](s.world, "DescribeCommandLog", operator.DescribeCommandLogRequest{CommandId: commands[0].CommandId}); log.Size == 0 {
		t.Error("the last Setup has lost its log")
	}
	for operation, request := range map[string]any{
		"DescribeDeployments": operator.DescribeDeploymentsRequest{AppId: s.appID}, "DescribeActivity": operator.DescribeActivityRequest{StackId: s.stackID},
	} {
		if reply := ask[json.RawMessage](s.world, operation, request); !strings.HasSuffix(string(reply), ":[]}") {
			t.Errorf("%s gave %s", operation, reply)
		}
	}
	gone.is(rules.Deleted).refused(gone.post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}), protocol.CodeRevoked)
	gone.refused(gone.register(s.token(1)), protocol.CodeRevoked)
	s.rollback()
	s.goes("web1=a web2=a")
	run := web1.last()
	for _, key := range []string{records.CookbooksKey(run.Cookbooks.SHA256), records.NodeKey(web1.sig.InstanceID, run.Node.SHA256), records.NodesKey(s.stackID, run.Nodes.SHA256)} {
		if _, ok := later["blob:"+key]; !ok {
			t.Errorf("a run needs %s, which is gone", key)
		}
	}
	s.addHost().is(rules.Online)
}

func TestABusyStackIsBoundedByItsOwnRetention(t *testing.T) {
	s := addShop(newWorld(t).inMemory())
	s.addHost()
	update := operator.UpdateStackRequest{StackId: s.stackID, Settings: &operator.Settings{RetentionSeconds: 3600}}
	s.refused(s.call("UpdateStack", update), "use from 1d to 3650d")
	update.Settings.RetentionSeconds = 2 * rules.MinRetention
	ask[operator.Empty](s.world, "UpdateStack", update)
	var sizes []int
	for day := range 20 {
		request := s.request("deploy", "a", operator.Rolling{})
		request.CustomJson = fmt.Sprintf(`{"day": %d}`, day)
		s.send(request)
		s.logAll()
		s.days(1, s.hosts...)
		sizes = append(sizes, len(s.stored()))
	}
	if slices.Max(sizes[10:]) != slices.Min(sizes[10:]) {
		t.Errorf("day by day, the store held %v", sizes)
	}
	ask[operator.Empty](s.world, "DeleteApp", operator.DeleteAppRequest{AppId: s.appID})
	s.logAll()
	s.days(3+lag, s.hosts...)
	s.holds(map[string]int{s.appID: 0, "blob:apps/": 0, "deployment": 0})
}

func TestADeletedMachineLeavesNothing(t *testing.T) {
	s := newSite(t).online(plain, "web1")
	id := s.instance("web1").ID
	s.request("web1", rules.Retire)
	s.run()
	s.has("web1", rules.Deleted, "")
	s.days(30 + lag)
	s.holds(map[string]int{id: 0, "web1": 0, "machine#": 0, "ticket#": 0})
}

// release publishes an agent whose binary is its version.
func (w *world) release(version string) {
	w.t.Helper()
	release := records.Release{Version: version, SHA256: map[string]string{"amd64": records.Digest([]byte(version))}, PublishedAt: w.now}
	var tx records.Tx
	tx.AddRelease(release)
	tx.MakeCurrent(release)
	w.must(errors.Join(w.db.PutBlob(w.t.Context(), records.AgentKey(release.SHA256["amd64"]), []byte(version)), w.db.Commit(w.t.Context(), &tx)))
}

func TestAnInstallLineKeepsItsAgentForAsLongAsItsToken(t *testing.T) {
	w := newWorld(t).inMemory()
	w.release("1")
	stack := ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "imaged", AgentVersion: rules.LatestAgent}).StackId
	token := ask[operator.CreateJoinTokenResult](w, "CreateJoinToken", operator.CreateJoinTokenRequest{StackId: stack, ValidForSeconds: 365 * 24 * 3600})
	w.days(1)
	w.release("2")
	w.days(31 + lag)
	binary := "blob:" + records.AgentKey(records.Digest([]byte("1")))
	w.holds(map[string]int{"release#1": 0, binary: 1})
	ask[operator.Empty](w, "DeleteJoinToken", operator.DeleteJoinTokenRequest{TokenId: token.TokenId})
	w.days(lag)
	w.holds(map[string]int{binary: 0})
}

func TestOnlyAgentReleasesThatNoOneNeedsAreDeleted(t *testing.T) {
	w := newWorld(t).inMemory()
	w.release("1")
	ask[operator.CreateStackResult](w, "CreateStack", operator.CreateStackRequest{Name: "pinned", AgentVersion: "1"})
	w.days(1)
	w.release("2")
	w.days(40)
	w.release("3")
	w.days(29)
	w.holds(map[string]int{"release#": 3, "blob:agents/": 3})
	w.days(1)
	w.refused(w.call("CreateStack", operator.CreateStackRequest{Name: "late", AgentVersion: "2"}), "no agent version")
	w.days(lag)
	w.holds(map[string]int{"release#1": 1, "release#2": 0, "release#3": 1, "blob:agents/": 2})
}

// watchedBlobs lets a test act before each step of a deletion.
type watchedBlobs struct {
	ports.Blobs
	before func(step string)
}

func (b watchedBlobs) Scan(ctx context.Context, prefix, after string, limit int) ([]ports.BlobInfo, error) {
	page, err := b.Blobs.Scan(ctx, prefix, after, limit)
	if prefix == "" && after == "" {
		b.before("the notice")
	}
	return page, err
}

func (b watchedBlobs) Delete(ctx context.Context, keys []string) error {
	if len(keys) > 0 {
		b.before("the deletion")
	}
	return b.Blobs.Delete(ctx, keys)
}

func TestABlobThatIsNamedAgainOutlivesItsDeletion(t *testing.T) {
	for step, wantErr := range map[string]error{"the notice": nil, "the deletion": ports.ErrConflict} {
		t.Run("just before "+step, func(t *testing.T) {
			w := newWorld(t)
			old := w.definition()
			w.days(1)
			next := old
			next.CookbooksSha256, next.CustomJson = w.upload("name 'shop'\nversion '2.0.0'"), ""
			stack, err := w.db.Stack(t.Context(), w.stackID)
			w.must(err)
			config, err := w.db.Configuration(t.Context(), stack)
			w.must(err)
			texts, err := w.db.CustomJSON(t.Context(), config.JSONSHA256)
			w.must(err)
			ask[operator.ApplyStackResult](w, "ApplyStack", next)
			w.days(1)

			collector, raced := w.db, false
			collector.Blobs = watchedBlobs{w.db.Blobs, func(now string) {
				if now != step {
					return
				}
				raced = true
				_, putErr := w.db.PutCustomJSON(t.Context(), texts)
				if _, keepErr := w.db.KeepCookbooks(t.Context(), old.CookbooksSha256); !errors.Is(putErr, wantErr) || !errors.Is(keepErr, wantErr) {
					t.Errorf("the writers got %v and %v, want %v", putErr, keepErr, wantErr)
				}
			}}
			w.now = w.now.Add(records.RoundInterval)
			w.must(collector.Tidy(t.Context(), w.clock))
			if !raced {
				t.Fatal("nothing was deleted")
			}
			if wantErr != nil { // the writers were told to try again, and now find the blobs gone
				w.holds(map[string]int{old.CookbooksSha256: 0, config.JSONSHA256: 0})
				w.refused(w.call("ApplyStack", old), "call CreateCookbooksUpload first")
				w.upload("name 'shop'")
			} else {
				w.holds(map[string]int{old.CookbooksSha256: 2, config.JSONSHA256: 1})
			}
			ask[operator.ApplyStackResult](w, "ApplyStack", old)
			w.days(lag)
			w.holds(map[string]int{old.CookbooksSha256: 2, config.JSONSHA256: 1, next.CookbooksSha256: 0})
		})
	}
}

// meteredStore counts the records that are read, and the commits.
type meteredStore struct {
	ports.Store
	gets, scanned, commits int
}

func (s *meteredStore) Get(ctx context.Context, key ports.Key) (ports.Record, error) {
	s.gets++
	return s.Store.Get(ctx, key)
}

func (s *meteredStore) Scan(ctx context.Context, after ports.Key, limit int) ([]ports.Record, ports.Key, error) {
	page, next, err := s.Store.Scan(ctx, after, limit)
	s.scanned += len(page)
	return page, next, err
}

func (s *meteredStore) Commit(ctx context.Context, writes []ports.Write, announce []events.Event) error {
	s.commits++
	return s.Store.Commit(ctx, writes, announce)
}

func TestRetentionIsBoundedInEachRunAndRestsBetweenRounds(t *testing.T) {
	w := newWorld(t)
	for range 60 {
		var tx records.Tx
		for tx.Room() > 0 {
			tx.AddActivity(records.Activity{StackID: w.stackID, At: w.now})
		}
		w.must(w.db.Commit(t.Context(), &tx))
	}
	w.now = w.now.Add(31 * records.RoundInterval)
	run := func() meteredStore {
		meter := &meteredStore{Store: w.db.Store}
		w.must(records.DB{Store: meter, Blobs: w.db.Blobs}.Tidy(t.Context(), w.clock))
		w.now = w.now.Add(time.Minute)
		return *meter
	}
	if first := run(); first.scanned != 5000 {
		t.Errorf("the first run read %d records", first.scanned)
	}
	run()
	w.holds(map[string]int{"activity#": 0})
	if idle := run(); idle.gets != 1 || idle.scanned+idle.commits > 0 {
		t.Errorf("between rounds, a run made %d reads and %d commits, and scanned %d records", idle.gets, idle.commits, idle.scanned)
	}
}

func TestARecordOfANewerFormatIsRefusedByNameAndLeftAlone(t *testing.T) {
	w := newWorld(t).withKey()
	a := w.joined("web1").work()
	w.upload("name 'unused'")
	key := ports.Key{Partition: "stack#" + w.stackID, Sort: "stack"}
	w.must(w.db.Store.Commit(t.Context(), []ports.Write{{Key: key, Expect: ports.AnyVersion, Data: []byte(`{"format":3,"record":["anything"]}`)}}, nil))
	before := w.stored()
	const want = "/stack has format 3, and this Muster reads up to format 2; upgrade Muster"
	w.refused(w.call("DescribeStacks", operator.Empty{}), want)
	w.refused(w.call("ApplyStack", w.definition()), want)
	w.refused(w.call("ExportRecords", operator.Empty{}), want)
	if reply := a.post(protocol.PathHeartbeat, protocol.HeartbeatRequest{}); reply.Status != 503 || !strings.Contains(string(reply.Body), want) {
		t.Errorf("the agent got %d: %s", reply.Status, reply.Body)
	}
	for range lag {
		w.now = w.now.Add(40 * records.RoundInterval)
		if err := w.db.Tidy(t.Context(), w.clock); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("retention gave %v", err)
		}
	}
	after := w.stored()
	maps.DeleteFunc(before, func(key, _ string) bool { return strings.HasPrefix(key, "contacts#") })
	for key, value := range before {
		if now, kept := after[key]; !kept || now != value {
			t.Errorf("%s was changed", key)
		}
	}
}
